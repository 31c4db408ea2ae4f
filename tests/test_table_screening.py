"""The look at a table finds each kind of fault, and finds none in a clean table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.engine.templates import Templates
from analysis.methods.columns import Column, Examples, Kind, take
from analysis.methods.intervals import Intervals
from analysis.methods.paired import Estimate, mean_of, rmse, rmse_difference
from analysis.methods.screening.association import find_collinear, ranks, twin_sets
from analysis.methods.screening.codes import missing_codes
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.groups import copies, merge_groups
from analysis.methods.screening.outliers import find_outliers
from analysis.methods.screening.screen import ColumnOptions, screen
from analysis.methods.screening.times import find_time_column
from analysis.methods.splitting import SplitOrder, Splitter
from analysis.parts.tabular.cautions import cautions_for
from analysis.project.layout import starter_files
from tests.regressor_tables import DAY, TABLES, number, numbers, text

N = 400
seeds = st.integers(0, 10_000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def found(columns, y, new=(), **options):
    findings = screen(
        Examples(columns, np.asarray(y, float)), ColumnOptions(**options), new
    ).findings
    return {(finding.cause, finding.column) for finding in findings}


@given(seeds, st.sampled_from(SplitOrder), st.integers(2, 6), st.integers(20, 90))
def test_no_split_parts_a_group_loses_a_row_or_looks_ahead(seed, order, count, rows):
    rng = np.random.default_rng(seed)
    groups = rng.integers(rows // 2, size=rows)
    times = rng.permutation(rows)[groups].astype(float)
    splitter = Splitter(groups, order, times, seed)
    held, folds = splitter.hold_out(rows // 5), splitter.folds(count)
    assert sorted(np.hstack(held)) == list(range(rows))
    for fitted, scored in [held, *folds]:
        assert len(fitted) and len(scored) and set(groups[fitted]).isdisjoint(groups[scored])
        assert order is not SplitOrder.LATEST or times[fitted].max() < times[scored].min()
    scored = np.hstack([scored for _, scored in folds])
    assert len(set(scored)) == len(scored) and (order is SplitOrder.LATEST or len(scored) == rows)


@settings(max_examples=8)
@given(st.lists(st.integers(1, 60), min_size=10, max_size=20), st.booleans())
def test_a_large_set_is_as_likely_to_be_held_out_as_a_small_one(sizes, in_folds):
    groups = np.repeat(np.arange(len(sizes) + 1), [*sizes, 400])
    splitters = (Splitter(groups, seed=seed) for seed in range(500))
    held = (s.folds(4)[0] if in_folds else s.hold_out(len(groups) // 4) for s in splitters)
    shares = np.bincount(np.hstack([np.unique(groups[rows]) for _, rows in held])) / 500
    assert shares == pytest.approx(shares.mean(), abs=0.08)
    assert shares.mean() == pytest.approx(0.25, abs=0.05)


@given(seeds, st.integers(5, 150))
def test_a_yes_or_no_target_has_the_same_share_on_each_side(seed, count):
    is_yes = np.random.default_rng(seed).permutation(300) < count
    splitter = Splitter(np.arange(300), seed=seed, strata=is_yes)
    for _, held in [splitter.hold_out(60), *splitter.folds(5)]:
        assert abs(is_yes[held].sum() - count / 5) <= 1


@settings(max_examples=40)
@given(seeds, st.sampled_from(list(TABLES)), st.sampled_from([40, 150, 600]))
def test_a_clean_table_and_new_rows_like_it_give_no_caution(seed, kind, rows):
    table = TABLES[kind](rows + rows // 2, np.random.default_rng(seed))
    known, new = table.take(slice(rows)), table.take(slice(rows, None))
    assert found(known.columns, known.labels, new.columns) == set()
    assert found(known.columns, known.labels) == set()


@pytest.mark.parametrize(
    ("low", "high", "code"),
    [
        (5, 15, -999),
        (2, 1500, -200),
        (-3, 45, -200),
        (18, 90, 999),
        (1, 5, 99),
        (1, 400, -1),
        (-40, 40, -99.9),
        (0, 900, 9999),
    ],
)
def test_missing_codes_are_found(rng, low, high, code):
    values = np.append(rng.integers(low, high + 1, N), [code] * 6).astype(float)
    assert missing_codes(values) == (code,)


@pytest.mark.parametrize(
    "values",
    [
        [99, 199, 299, 999] * 9,
        range(1000),
        [*range(100)] * 3,
        [*range(-1, 30)] * 5,
        [0, 999] * 9,
        range(-200, 201, 10),
        [1, 5, 20, 100, 400, 999] * 5,
    ],
)
def test_real_values_are_no_missing_codes(values):
    assert missing_codes(np.array(values, float)) == ()


def test_several_codes_in_one_column_are_found(rng):
    values = np.append(rng.uniform(1, 9, N), [998, 999, -999] * 3)
    assert set(missing_codes(values)) == {998, 999, -999}


@pytest.mark.parametrize("form", [lambda y: 1.2 * y, np.log, lambda y: -(y**4), ranks])
def test_a_leak_is_found_in_any_form_unless_it_is_kept(rng, form):
    x, y = rng.normal(size=N), rng.lognormal(size=N)
    columns = [number(x), number(form(y * rng.lognormal(0, 0.01, N)) + 0.5, "leak")]
    assert found(columns, y) == {(Cause.LEAK, "leak")}
    assert found(columns, y, columns) == {(Cause.KNOWN_LEAK, "leak")}
    assert found(columns, y, keep=["leak"]) == set()


def test_a_category_or_a_threshold_can_give_a_yes_or_no_away(rng):
    x, z = rng.normal(size=(2, N))
    assert found([number(z), text(1 * (x > 0), "told")], x > 0) == {(Cause.LEAK, "told")}
    assert found([number(z), number(x, "told")], x > 0) == {(Cause.LEAK, "told")}


def test_two_series_that_only_share_a_trend_are_no_leak(rng):
    time_column = Column("t", Kind.TIMESTAMP, np.arange(N) * float(DAY))
    x, y = np.arange(N) + rng.normal(size=(2, N))
    assert found([time_column, number(x), number(rng.normal(size=N), "z")], y) == set()


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_counter_of_a_sorted_file_is_found(rng, shuffled):
    counter = 1001 + (np.arange(N) if shuffled else np.cumsum(rng.integers(1, 4, N)))
    table = Examples(
        [number(counter, "n"), number(rng.normal(size=N))], np.sort(rng.normal(size=N))
    )
    table = table.take(rng.permutation(N) if shuffled else slice(None))
    assert found(table.columns, table.labels) == {(Cause.ROW_COUNTER, "n")}


def test_codes_are_told_from_counts_by_their_effects(rng):
    level, e = rng.integers(12, size=N), rng.normal(size=N)
    columns = [number(100 + 3 * level, "c"), number(rng.normal(size=N))]
    assert (Cause.CATEGORY_CODE, "c") in found(columns, rng.normal(0, 4, 12)[level] + e)
    for smooth in (level, (level - 5) ** 2 / 4, 6 * (level > 6)):
        assert found(columns, smooth + e) == set()


def test_copies_are_found_under_new_ids_but_not_among_coarse_columns(rng):
    row = np.tile(np.arange(N // 2), 2)
    ids = [text(np.arange(N)), number(rng.choice(10**6, N, replace=False), "ref")]
    x, y = rng.normal(size=(2, N))
    assert len(set(copies(Examples([*ids, number(x[row])], y[row])))) == N // 2
    coarse = [number(rng.integers(3, size=N)) for _ in range(3)]
    assert len(set(copies(Examples(coarse, rng.integers(2, size=N).astype(float))))) == N


def test_copies_join_their_groups():
    row_groups = merge_groups(np.array([0, 1, 1, 3, 4, 5]), np.array([7, 7, 8, 8, np.nan, np.nan]))
    assert len(set(row_groups[:4])) == 1 and len(set(row_groups)) == 3
    assert len(set(merge_groups(np.array([3, 4, 5]), np.array([9.0, 7, 8])))) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x * 1000, Cause.UNITS),
        (lambda x: x / 1000, Cause.UNITS),
        (lambda x: x * 2.2, Cause.UNITS),
        (lambda x: x[:1] * 1000, Cause.UNITS),
        (lambda x: x * np.nan, Cause.LACKING),
        (lambda x: np.where(np.arange(N) % 3, x, np.nan), Cause.EMPTIER),
        (lambda x: x + 9 * (np.arange(N) % 4 == 0), Cause.OUT_OF_RANGE),
    ],
)
def test_new_rows_that_differ_are_named(rng, change, cause):
    x, new = rng.uniform(1, 5, (2, N))
    assert found([number(x)], x + rng.normal(size=N), [number(change(new))]) == {(cause, "x")}


def test_groups_are_taken_when_the_new_rows_have_others(rng):
    level = np.arange(N) % 40
    y = rng.normal(0, 2, 40)[level] + rng.normal(size=N)
    both = [text(np.append(level, level + 40), "patient"), number(rng.normal(size=2 * N))]
    known, new = take(both, slice(N)), take(both, slice(N, None))
    assert found(known, y, known) == set()
    screening = screen(Examples(known, y), ColumnOptions(), new)
    assert screening.splitter(Examples(known, y), 0).group_count == 40


@pytest.mark.parametrize(
    ("name", "values", "is_time"),
    [
        ("year", np.tile(np.arange(1990, 2010), 5), True),
        ("day", np.arange(100), True),
        ("year", np.random.default_rng(0).integers(1990, 2010, 100), False),
        ("year", np.repeat([2007, 2008, 2009], 30), False),
        ("month", np.repeat(np.arange(12), 9), False),
        ("height", np.arange(100), False),
    ],
)
def test_a_number_is_a_time_only_by_its_name_and_order(name, values, is_time):
    assert (find_time_column([number(values, name)]) == 0) == is_time


def test_collinear_columns_are_named_together_once(rng):
    a, b, c = rng.normal(size=(3, N))
    columns = [number(v, name) for v, name in zip((a, b, c, a + b / 50), "abcd", strict=True)]
    (only,) = find_collinear(columns)
    assert {only.column, *only.others} == set("abd") and only.size > 0.999
    assert twin_sets(columns, range(4)) == [(0, 3), (1,), (2,)]


@given(seeds)
def test_each_exact_sum_is_named_with_its_own_terms_alone(seed):
    a, b, c, d, e = np.random.default_rng(seed).normal(size=(5, N))
    d += a + b + c  # It is the likeliest first partner of the one sum, and belongs to the other.
    table = dict(zip("abcde", (a, b, c, d, e), strict=True)) | {"abc": a + b + c, "de": d + e}
    sets = find_collinear([number(values, name) for name, values in table.items()])
    assert {frozenset({each.column, *each.others}) for each in sets} == {
        frozenset({"a", "b", "c", "abc"}),
        frozenset({"d", "e", "de"}),
    }


@pytest.mark.parametrize("combine", [np.subtract, np.multiply])
def test_a_leak_over_two_columns_is_found(rng, combine):
    a, x = rng.lognormal(3, 0.5, (2, N))
    b = a * rng.lognormal(-1, 0.2, N) if combine is np.subtract else rng.lognormal(size=N)
    columns = [number(values, name) for name, values in {"a": a, "x": x, "b": b}.items()]
    labels = combine(a, b) * rng.lognormal(0, 0.01, N)
    (only,) = screen(Examples(columns, labels), ColumnOptions()).findings
    assert (only.cause, only.others) == (Cause.FORMULA, ("a", "b"))
    assert found(columns, labels, keep=["a", "b"]) == set()


def test_class_codes_are_told_from_ratings_by_the_order_of_their_rows(rng):
    level, e = rng.binomial(4, 0.5, N), rng.normal(size=(3, N))
    assert found(numbers(rng.normal(0, 3, (5, 3))[level] + e.T), level) == {(Cause.CLASS_CODES, "")}
    assert found(numbers((level + e).T), level + 1) == set()


@given(seeds, st.sampled_from([30, 300, 3000]))
def test_one_wild_row_is_named_and_ordinary_errors_are_not(seed, rows):
    x, e = np.random.default_rng(seed).normal(size=(2, rows))
    for actual, predicted in ((x + e, x), (np.exp(x + e / 3), np.exp(x))):
        assert find_outliers(actual, predicted, "squared", str) is None
        actual[7] = 100 * actual.max()
        assert find_outliers(actual, predicted, "squared", str).others == ("7",)


def test_copies_do_not_narrow_an_interval(rng):
    values = rng.normal(size=30)
    repeated = mean_of(np.repeat(values, 5), np.repeat(np.arange(30), 5))
    assert (repeated.low, repeated.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    actual, first, second = rng.normal(size=(3, 30))
    gap = rmse(actual, first).value - rmse(actual, second).value
    assert rmse_difference(actual, first, second).value == pytest.approx(gap)


def test_intervals_cover_small_and_large_predictions_alike(rng):
    predicted = rng.uniform(1, 100, 8000)
    actual = predicted * rng.lognormal(0, 0.3, 8000)
    covered = Intervals.learn(actual[:2000], predicted[:2000]).cover(actual, predicted)[2000:]
    for rows in (predicted[2000:] < 40, predicted[2000:] > 60):
        assert covered[rows].mean() == pytest.approx(0.9, abs=0.03)


def test_every_cause_but_a_possible_group_has_a_caution_with_words():
    templates, mae = Templates(starter_files()), Estimate(2, 1, 3)
    findings = [Finding(c, "a_b", 0.5, 2, ("c",)) for c in Cause if c is not Cause.GROUP]
    cautions = cautions_for(findings, "y", mae, dict.fromkeys(Cause, mae), "predict")
    assert len(cautions) == len(Cause) - 1
    for caution in cautions:
        templates.fill_caution(caution, "table")
        assert caution.topic and caution.text.endswith(".") and "&#" not in caution.text
