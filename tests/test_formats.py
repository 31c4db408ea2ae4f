import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import formats
from analysis.engine.filters import text
from analysis.exhibits.tables import Table, to_csv


@given(st.floats(1e-12, 1e12), st.floats(1e-15, 1))
def test_different_numbers_never_print_alike(value, step):
    other = value * (1 + step)
    assert (formats.apart(value, other) == formats.apart(other, value)) == (value == other)


@given(st.floats(1e-13, 1 - 1e-13))
def test_a_share_never_rounds_to_none_or_all(share):
    assert 0 < float(formats.percent(share).removesuffix("%")) < 100


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (formats.number(6.25803), "6.258"),
        (formats.number(-0.001234), "−0.00123"),
        (formats.number(1.5e9), "1.500\u00a0×\u00a010⁹"),
        (formats.give_or_take(348.893, 39.2), "349\u00a0±\u00a039"),
        (formats.give_or_take(-0.5123, 0.554), "−0.51\u00a0±\u00a00.55"),
        (formats.give_or_take(0.2543, 0.2498), "0.254\u00a0±\u00a00.250"),
        (formats.give_or_take(1304000.442, 52100), "1,304,000\u00a0±\u00a052,000"),
        (formats.exact(1000.0), "1,000"),
        (formats.exact(1e-6), "10⁻⁶"),
        (formats.percent(0.05), "5%"),
        (formats.percent(0.0366), "3.7%"),
        (formats.apart(4.16001, 4.16004), "4.16001"),
    ],
)
def test_examples(written, expected):
    assert written == expected


def test_a_column_aligns_on_the_point():
    table = Table("t", "", {"v": "number"}, [(1234.5,), (0.0123,), (0,)])
    assert table.formatted() == [["1,234.5000", "0.0123", "0.0000"]]


def test_a_column_of_shares_rounds_nothing_to_none_or_all():
    table = Table("t", "", {"v": "percent"}, [(0,), (1e-7,), (0.99999,), (1,)])
    assert table.formatted() == [["0.00%", "< 0.01%", "> 99.99%", "100.00%"]]


def test_exported_text_is_never_a_formula():
    row = next(csv.reader(io.StringIO(to_csv([["=1+1", "@a", -1.5, "a,b"]]).decode())))
    assert row == ["'=1+1", "'@a", "-1.5", "a,b"]


def test_a_template_cannot_print_a_bare_float():
    with pytest.raises(TypeError, match="needs a filter"):
        text(1.5)
