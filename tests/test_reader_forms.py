"""Text tables as R, numpy, UCI and people write them."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from analysis import limits
from analysis.errors import Problem
from analysis.inputs.kinds import read_column
from analysis.methods.columns import Kind
from tests.reading import NAMES, VALUES, cells, matrix, read, rows


def savetxt(values=VALUES, **options):
    np.savetxt(saved := io.StringIO(), values, **options)
    return saved.getvalue()


def column(*values):
    sheet = read("k,v\n" + "".join(f'{i},"{value}"\n' for i, value in enumerate(values)))
    return read_column([(sheet, "v")]), sheet.notes


FORMS = {
    "comments": "# station 4, north field, 2020\n# by hand\na,b,y\n" + rows(),
    "comments with no space": "#made, by, hand\n#in 2020\na,b,y\n" + rows(),
    "comments that look like data": "# 1,2,3\na,b,y\n" + rows(),
    "many comments": "# one; two; three\n" * 200 + "a,b,y\n" + rows(),
    "comments padded by a spreadsheet": "# note,,\na,b,y\n" + rows() + "# end,,\n",
    "comments between rows": "a,b,y\n" + rows("{},{},{}\n# run {n}, checked"),
    "comments with a stray quote": '# pipes, "5 wide\na,b,y\n' + rows(),
    "savetxt": savetxt(header="a b y"),
    "savetxt, commas": savetxt(header="a,b,y", delimiter=","),
    "savetxt, tabs": savetxt(header="a\tb\ty", delimiter="\t"),
    "savetxt, commas in the header only": savetxt(header="a,b,y"),
    "savetxt, commas and spaces in the header": savetxt(header="a, b, y"),
    "savetxt, spaces in the header only": savetxt(header="a b y", delimiter=","),
    "savetxt, a title": savetxt(header="yields in spring\na b y"),
    "savetxt, a label": savetxt(header="columns: a b y"),
    "savetxt, a footer": savetxt(header="a b y", footer="the end\nof 4 rows in all\nn 4"),
    "savetxt, no mark": savetxt(header="a b y", comments=""),
    "savetxt, a bare mark": savetxt(header="a b y", comments="#"),
    "savetxt, percent marks": savetxt(header="a b y", footer="the end", comments="% "),
    "savetxt, aligned": savetxt(header="   a     b     y", fmt="%8.2f"),
    "write.table": '"a" "b" "y"\n' + rows('"{n}" {} {} {}'),
    "write.table, empty rows": '"a" "b" "y"\n' + rows('"{n}" {} {} {}') + "\n\n",
    "write.table, bare": "a b y\n" + rows("{n} {} {} {}"),
    "write.table, tabs": '"a"\t"b"\t"y"\n' + rows('"{n}"\t{}\t{}\t{}'),
    "write.table, commas": '"a","b","y"\n' + rows('"{n}",{},{},{}'),
    "write.table, named rows": '"a" "b" "y"\n' + rows('"Mazda RX{n}, red" {} {} {}'),
    "write.table, decimal commas": '"a" "b" "y"\n' + rows('"{n}" {} {} {}').replace(".", ","),
    "write.csv": '"","a","b","y"\n' + rows('"{n}",{},{},{}'),
    "write.csv, named rows": '"","a","b","y"\n' + rows('"Fiat X{n}",{},{},{}'),
    "write.csv2": '"";"a";"b";"y"\n' + rows('"{n}";{};{};{}').replace(".", ","),
    "prostate.data": "\ta\tb\ty\n" + rows("{n}\t{:6}\t{:6}\t{}"),
    "SAheart.data": "row.names,a,b,y\n" + rows("{n},{},{:6},{}"),
    "aligned": "      a       b       y\n" + rows("{:7} {:7} {:7}  ").replace("\n", "\r\n"),
    "aligned by tabs": "a\tb\ty\n" + rows("{}\t{}\t{}").replace("11.5\t", "11.5\t\t"),
    "spaces and a tab": "a b\ty\n" + rows("{}   {}\t{}"),
    "a title of two lines": '"Yields\nspring",,\na,b,y\n' + rows(),
    "a title wider than the table": "Yields of the north field\na b y\n" + rows("{} {} {}"),
    "a title that starts with a number": "2020 yields\na b y\n" + rows("{} {} {}"),
    "Markdown": "```md\n| a | b | y |\n|---|---|---|\n" + rows("| {} | {} | {} |") + "```\n",
    "underlined": "a b y\n-----\n" + rows("{} {} {}") + "\x1a",
    "a padded source below": "a,b,y\n" + rows() + ",,\nSource: the farm,,\nIn kg,,\n",
    "a source below": "a,b,y\n" + rows() + "\nSource: the farm\n",
}


@pytest.mark.parametrize("expected", [(), ["y"]])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(form, expected):
    sheet = read(FORMS[form], expected=expected)
    assert [sheet.find(name) for name in NAMES] == list(sheet.columns)
    assert_array_equal(matrix(sheet), VALUES)


@pytest.mark.parametrize(
    "content",
    [
        savetxt(),
        savetxt(header="yields of the north field", footer="end"),
        "|1x3 Cross validator\n" + rows("{}, {}, {}"),
        rows("{} {} {}").replace(".", ","),
        rows(" {:7} {:7}\t{}"),
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(content):
    assert_array_equal(matrix(read(content)), VALUES)


@pytest.mark.parametrize(
    "content",
    [
        "Plot yields here\na b y\n" + rows("{} {} {}"),
        savetxt(header="a b y\nm s kg"),
    ],
)
def test_an_expected_name_picks_the_header(content):
    assert list(read(content, expected=["y"]).columns) == NAMES


@pytest.mark.parametrize("expected", [(), ["y"]])
@pytest.mark.parametrize(
    "table",
    [
        {"#": ["1", "2", "3"], "name": ["Al", "Bo", "Cy"], "y": ["4", "5", "6"]},
        {"#": ["1", "2", "3"], "name": ["Al", "Bo", "Cy"], "y": ["yes", "no", "no"]},
        {"# of rooms": ["1", "2", "3"], "y": ["4", "5", "6"]},
        {"% fat": ["1", "2", "3"], "y": ["4", "5", "6"]},
        {"# beds": ["1", "2", "3"], "# baths": ["1", "1", "2"], "y": ["4", "5", "6"]},
        {"#id": ["1", "2", "3"], "y": ["4", "5", "6"]},
        {"colour": ["#ff0000", "#00ff00", "red"], "y": ["4", "5", "6"]},
        {"rank": ["# 1", "# 2", "# 3"], "y": ["4", "5", "6"]},
        {"key": ["#", "a", "#"], "y": ["4", "5", "6"]},
        {"key": ["# 1", "b", "c"], "kind": ["u", "v", "w"], "y": ["4", "", "6"]},
        {"x": ["#N/A", "2", "3"], "y": ["4", "5", "6"]},
        {"city name": ["New York", "Los Angeles", "San Jose"], "y": ["4", "5", "6"]},
        {"at": ["1 200", "2 500", "3 100"], "y": ["4", "5", "6"]},
        {"the note": ["a  b", "c  d", "e  f"], "y": ["4", "5", "6"]},
    ],
)
@pytest.mark.parametrize("delimiter", ",\t;")
def test_no_name_or_row_is_taken_for_layout(table, delimiter, expected):
    lines = [table, *zip(*table.values(), strict=True)]
    assert cells(read("\n".join(map(delimiter.join, lines)), expected=expected)) == table


def test_a_first_row_of_data_may_start_with_a_hash():
    assert cells(read("# 1,4.5\n# 2,5.5\n"))["column 1"] == ["# 1", "# 2"]
    assert cells(read("#f00,4.5\nred,5.5\nblue,1.5"))["column 1"] == ["#f00", "red", "blue"]


def test_a_faulty_first_row_does_not_displace_a_header_with_a_hash():
    found = cells(read("# of rooms,y\nthree,4\n2,5\n1,6\n", expected=["y"]))
    assert found["# of rooms"] == ["three", "2", "1"]


def test_a_name_is_found_with_or_without_its_hash():
    assert read("# rooms,y\n1,2\n3,4\n").find("# rooms") == "rooms"


def test_auto_mpg():
    sheet = read(
        '18.0   8   130.0      3504.\t"chevrolet chevelle malibu"\n'
        '25.0   4   ?          2046.\t"ford pinto"\n'
        '14.0   8   160.0      3609.\t"plymouth \'cuda  340"\n',
        "auto-mpg.data",
    )
    assert_array_equal(sheet.numbers("column 3", allow_missing=True), [130, np.nan, 160])
    assert cells(sheet)["column 5"][1:] == ["ford pinto", "plymouth 'cuda  340"]


def test_a_table_of_words_without_a_header():
    assert len(read("p,x,y\ne,x,y\ne,b,n\np,x,n\n", expected=["y"])) == 4


def test_quotes_as_r_escapes_them():
    assert cells(read('"a" "y"\n"1" "5\\" pipe" 2\n"2" "b" 3\n'))["a"] == ['5" pipe', "b"]


@pytest.mark.parametrize("label", ["", '"{n}" '])
def test_timestamps_as_r_leaves_them_without_quotes(label):
    lines = rows(label + '"k{n}" 2024-01-0{n} 08:15:00 {}')
    found = cells(read('"key" "at" "y"\n' + lines))
    assert [column[0] for column in found.values()] == ["k1", "2024-01-01 08:15:00", "10.5"]


def test_a_date_and_a_time_with_a_name_each_stay_apart():
    found = cells(read('"day" "at" "y"\n' + rows('"{n}" "2024-01-0{n}" "08:15" {}')))
    assert [column[0] for column in found.values()] == ["2024-01-01", "08:15", "10.5"]


def test_two_spaces_can_be_an_empty_cell():
    assert cells(read("a b y\n1  3\n4 5 6\n"))["b"] == ["", "5"]


def test_an_unnamed_column_of_dates_is_kept():
    assert len(read(",a,y\n2024-01-01,1,2\n2024-01-02,3,4\n").columns) == 3


def test_skipped_comments_are_noted():
    assert read(savetxt(header="From the field in May\na b y", footer="end")).notes == [
        "Skipped row 1, a comment: # From the field in May",
        "Skipped row 7, a comment: # end",
        "Took the column names from the comment in row 2.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y,\n" + rows("{},{},{},{n}"), "row 2, column 'column 4'.*has no name"),
        ("a,,y\n" + rows(), "row 2, column 'column 2'.*has no name"),
        ("a,y\n12,1,2\n7,3,4\n30,5,6\n", "row 1: the header has 2 names, and the rows have 3"),
        ("a,b,y,z\n" + rows(), "row 1: the header has 4 names, and the rows have 3"),
        ("# c\n" * 70 + "a,b,y\n" + rows() + "1,2\n", "row 76, column 3: the row has 2 cells"),
        ('"Two\nlines",,\na,b,y\n' + rows() + "1,x,2\n", "row 7, column 'b': 'x'"),
        ('a,b,y\n1,"x\ny",2\n1,"2,3\n4,5,6\n', "row 3: a quotation mark"),
        ('a,b,y\n1,2,"3\n4,5,6\n7,8,"9"\n', "row 2: a quotation mark"),
        ('a,b,y\n1,2,"3\n' + "4,5,6\n" * 2_000_000, "row 2: a quotation mark"),
        ("a,b,y\n" + rows() + "#3,2\n", "row 6, column 3: the row has 2 cells"),
        ("a,b,y\n" + rows() + "# 1,2,3\n", "row 6, column 'a': '# 1' is not a number"),
        ("a,b,y\n" + rows() + "12.5\n", "row 6, column 2: the row has 1 cell"),
        ("a y\nFiat X 1 2\nVolvo 3 4\nSaab 5 6\n", "row 2, column 4: the row has 4 cells"),
        ("id,a,y\n" + rows("{n},{},{},{}"), "row 1: the header has 3 names"),
        ("a y\n12 1 2\n7 3 4\n30 5 6\n", "row 1: the header has 2 names"),
        ('"a","y"\n' + rows('"{}","{}","{}"'), "row 1: the header has 2 names"),
        ("y\n1\n2\n", "has one column"),
        ("k,y\nOslo,1\nBern,2\nRome\n", "row 4, column 2: the row has 1 cell"),
        (("1," * limits.COLUMNS + "1\n") * 2, "50,001 columns"),
    ],
    ids=range(19),
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(Problem, match=message):
        matrix(read(content))


WORDS = st.text("ab #,;|\t\"'\né", max_size=8).map(str.strip)


@given(
    st.lists(st.tuples(WORDS, WORDS), min_size=3, max_size=10),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_comes_back_as_written(pairs, delimiter, quoting):
    table = [[first, f"{n}.5", second] for n, (first, second) in enumerate(pairs)]
    csv.writer(saved := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(
        [["a", "y", "b"], *table]
    )
    found = cells(read(saved.getvalue(), expected=["y"]))
    assert [list(row) for row in zip(*found.values(), strict=True)] == table


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=2, max_size=6),
    st.sampled_from([" ", "   ", "\t", ",", ", ", ";"]),
    st.sampled_from([" ", ",", ", ", "\t"]),
    st.lists(st.sampled_from(["run", "of the day", "May, June", "a; b", "n = 4"]), max_size=3),
)
def test_whatever_savetxt_writes_comes_back(values, delimiter, between_names, remarks):
    header = "\n".join([*remarks, between_names.join(NAMES)])
    text = savetxt(values, delimiter=delimiter, header=header, footer="\n".join(remarks))
    sheet = read(text, expected=["y"])
    assert list(sheet.columns) == NAMES
    assert_array_equal(matrix(sheet), values)


@given(st.text('a1 .#,;\t"\n\r', max_size=40))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        sheet = read(text)
    except Problem as problem:
        assert str(problem).startswith("t.csv")
    else:
        assert {len(column) for column in sheet.columns.values()} == {len(sheet)}


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("20141013T000000", "2014-10-13T00:00"),
        ("20141013T081500Z", "2014-10-13T08:15"),
        ("20141013", "2014-10-13T00:00"),
        ("20141013.0", "2014-10-13T00:00"),
        ("20141013081500", "2014-10-13T08:15"),
    ],
)
def test_compact_dates(cell, meant):
    found, _ = column(cell, "")
    assert found.kind == Kind.TIMESTAMP
    assert_array_equal(found.values, [np.datetime64(meant, "s").astype(float), np.nan])


def test_numbers_that_only_resemble_dates_stay_numbers():
    assert column(*range(20210100, 20210200))[0].kind == Kind.NUMBER


def test_a_time_is_read_in_hours():
    found, notes = column("08:30", "23:15:36", "12:30 AM", "1:45 p.m.", "8pm", "NA")
    assert_allclose(found.values, [8.5, 23.26, 0.5, 13.75, 20, np.nan])
    assert notes == ["Read v as a time in hours, so that 8:30 is 8.5."]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*range(20210201, 20210220), 20210230], "row 21.*not a date"),
        ([*["08:30"] * 9, "noon"], "row 11.*not a time"),
        (["59:30", "1:02:10"], "row 2.*hours or minutes"),
        (["1", "#DIV/0!", "#REF!", "#DIV/0!", "2"], "row 3.*'#DIV/0!' is not a number"),
    ],
)
def test_a_doubtful_cell_is_named(values, message):
    with pytest.raises(Problem, match=message):
        column(*values)
