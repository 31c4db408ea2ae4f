import io
import zipfile
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from analysis import Data, limits
from analysis.engine.results import files_by_part
from analysis.errors import Problem
from analysis.inputs.kinds import read_column
from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import Source, find_sources
from analysis.methods.columns import Kind
from analysis.parts.ridge.files import read_course
from tests.editions import before_running
from tests.reading import matrix
from tests.reading import read as sheet

CLEAN = "x1,x2,y\n0.5,-2,10.25\n1.5,3,1e-05\n2.25,4,1234.5\n"
VALUES = [[0.5, -2, 10.25], [1.5, 3, 1e-5], [2.25, 4, 1234.5]]
LINES = CLEAN.splitlines()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def column(*cells, delimiter=",", categories=()):
    found = sheet(
        f"k{delimiter}v\n" + "".join(f'{i}{delimiter}"{c}"\n' for i, c in enumerate(cells))
    )
    return read_column([(found, "v")], categories)


FORMS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no final newline": CLEAN.rstrip(),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing columns in the header only": CLEAN.replace("y\n", "y,,\n"),
    "trailing columns in the rows only": "x1,x2,y\n" + ",\n".join(LINES[1:]) + ",\n",
    "row numbers": "\n".join(f"{i - 1 if i else ''},{line}" for i, line in enumerate(LINES)),
    "row numbers, read and saved again": "\n".join(
        f"{f'{i},{i}' if i else ',Unnamed: 0'},{line}" for i, line in enumerate(LINES)
    ),
    "no header": "\n".join(LINES[1:]),
    "pandas' default header": "\n".join(["0,1,2", *LINES[1:]]),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": "\n".join(LINES[1:]).replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces between": CLEAN.replace(",", " "),
    "spaces around": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in LINES),
    "spaces before quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in LINES),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "title": "Données, 2018\n\n" + CLEAN,
    "title padded by a spreadsheet": "Results,,\n,,\n" + CLEAN,
    "Excel's separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": ("Données\n" + CLEAN).encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(form):
    assert_array_equal(matrix(sheet(FORMS[form])), VALUES)


def test_a_workbook_reads_as_the_clean_file():
    rows = [[None, "Title"], [], *([None, *row] for row in [["x1", "x2", "y"], *VALUES])]
    found = sheet(workbook(rows), "t.xlsx")
    assert list(found.columns) == ["x1", "x2", "y"]
    assert_array_equal(matrix(found), VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_survive_each_encoding(encoding):
    assert list(sheet("größe,coût €\n1,2\n".encode(encoding)).columns) == ["größe", "coût €"]


@given(
    st.lists(st.tuples(*[st.floats(-1e40, 1e40)] * 3), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_numbers_come_back_bit_for_bit(rows, marks, newline):
    delimiter, mark = marks
    lines = [delimiter.join(repr(v).replace(".", mark) for v in row) for row in rows]
    assert_array_equal(matrix(sheet(newline.join([delimiter.join("abc"), *lines]))), rows)


def test_what_is_skipped_is_noted():
    notes = sheet("My data\n,a,b,\n0,1,2,\n\n1,3,4,\n").record.notes
    assert notes == (
        "Skipped row 1, a title: My data",
        "Skipped empty columns: 1.",
        "Skipped empty rows: 1.",
        "Skipped an unnamed column of row numbers.",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1.5", "high"), r"t.csv, row 3, column 'x1': 'high' is not a number"),
        ("Title\n\n" + CLEAN.replace("\n1.5", "\n\n?x"), r"row 6, column 'x1': '\?x'"),
        ("0.5,oops,1.5\n1.5,2.5,3.5\n2.5,3.5,4.5", r"row 1, column 'column 2': 'oops'"),
        (CLEAN.replace(",3,", ",,"), r"row 3, column 'x2': the cell holds no number"),
        (CLEAN.replace(",3,", ",-Inf,"), r"row 3, column 'x2': '-Inf' is infinite"),
        (CLEAN.replace(",3,", ",1e999,"), r"row 3, column 'x2': '1e999' is infinite"),
        (CLEAN.replace(",3,", ","), r"row 3, column 3: the row has 2 cells, and the others have 3"),
        (CLEAN.replace(",3,", ",3,3,"), r"row 3, column 4: the row has 4 cells"),
        (CLEAN.replace("1e-05", '"1'), r"row 3: a quotation mark"),
        (CLEAN.replace("x2,", ""), r"row 1: the header has 2 names, and the rows have 3"),
        (CLEAN.replace("x2", "x1"), r"two columns are called 'x1'"),
        (CLEAN + "Total,5,1244.75\n", r"row 5, column 'x1': 'Total' starts a row of totals"),
        ("a;b\n1.234;5\n2.000;6\n", r"row 2, column 'a': '1.234' could hold a decimal mark or"),
        ("a\tb\n1,234\t5\n2,000\t6\n", r"row 2, column 'a': '1,234' could hold a decimal mark or"),
        ("x1,x2\n", "a header and no rows"),
        ("", "is empty"),
        ("名前,値段、。\n1,2".encode("cp932"), "Save it as CSV UTF-8"),
        (b"\x00\x01\x02PK", "not a text table"),
    ],
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(Problem, match=message):
        matrix(sheet(content))


def test_a_workbook_with_two_tables_is_ambiguous():
    with pytest.raises(Problem, match="must hold one table, and has 2"):
        sheet(workbook(VALUES, VALUES), "t.xlsx")


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1,234.5", "2,000"], ",", [1234.5, 2000]),
        (["1,234", "12"], ",", [1234, 12]),
        (["1.234,5", "2.000"], ";", [1234.5, 2000]),
        (["1\u00a0234,5", "7"], ";", [1234.5, 7]),
        (["0,5", "1,234"], ",", [0.5, 1.234]),
        (["$1,200", "($5)", "−$3"], ",", [1200, -5, -3]),
        (["12 %", "NA", "", "7.5%"], ",", [12, np.nan, np.nan, 7.5]),
        (["68 km", "1,200km", "", "0.5 km"], ",", [68, 1200, np.nan, 0.5]),
        (["1043 m2", "7,5 m2"], ";", [1043, 7.5]),
        (["USD 51.23", "USD 4"], ",", [51.23, 4]),
        (["$68.0M", "$1.5M"], ",", [68, 1.5]),
        (["1e2", "3e2", "NA"], ",", [100, 300, np.nan]),
        (["1"] * 500 + ["1.5"], ",", [1] * 500 + [1.5]),
    ],
)
def test_numbers_as_people_write_them(cells, delimiter, expected):
    assert_array_equal(column(*cells, delimiter=delimiter).values, expected)


@pytest.mark.parametrize(
    "cell",
    [
        "2020-02-29 20:15:00",
        "2020-02-29T20:15Z",
        "2/29/2020 8:15 PM",
        "29/02/20 20:15",
        "29.2.2020 20:15",
        "Feb 29, 2020 20:15",
    ],
)
def test_timestamps(cell):
    assert column(cell).values[0] == datetime(2020, 2, 29, 20, 15, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("cell", ["2020-02", "Feb-20", "February 2020"])
def test_a_month_is_its_first_day(cell):
    assert column(cell).values[0] == datetime(2020, 2, 1, tzinfo=UTC).timestamp()


def test_a_timestamp_may_lack_its_year():
    found = column("02-29 08:15:00", "", "03-01 08:15:00")
    assert found.kind == Kind.YEARLESS
    assert found.values[2] - found.values[0] == 86400


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "row 2.*day or its month first"),
        (["2023-02-01", "2023-02-02", "2023-02-30"], "row 4.*not a date"),
        ([*map(str, range(100)), *["tbd", "n.a.", "--", "unknown"] * 9], "row 102.*not a number"),
        (["1 km", "2 km", "3", "4", "5", "6"], "row 2.*not a number"),
        ([*map(str, range(10, 20)), "145"], "row 12.*the sum of the column"),
        (["1", "2", "3", "four"], "row 5.*'four' is not a number.*categories"),
    ],
)
def test_a_doubtful_column_is_not_guessed(cells, message):
    with pytest.raises(Problem, match=message):
        column(*cells)


def test_files_must_agree_on_a_unit():
    with pytest.raises(Problem, match="different units: 'km', 'mi'"):
        read_column([(sheet(f"k,v\n1,5 {unit}\n"), "v") for unit in ("km", "mi")])


@pytest.mark.parametrize("cells", [["5", "07", "120"], [*["07", "12"] * 150, "1.5"]])
def test_a_padded_cell_does_not_make_measurements_into_codes(cells):
    assert_array_equal(column(*cells).values, list(map(float, cells)))


def test_categories():
    assert column("Card", "card", "card.", "card", "a", "A", "").levels == ("A", "a", "card")
    assert column(*["1", "2", "3+"] * 5).levels == ("1", "2", "3+")
    assert column("02134", "10001").levels == ("02134", "10001")
    assert column("5 km", "5 mi", "6 km").kind == Kind.TEXT
    assert column("10", "20", categories=["V"]).kind == Kind.TEXT


def same_course(first, second):
    for name, data in first.datasets.items():
        for field in ("X", "y", "X_test", "y_test"):
            assert_array_equal(getattr(second.datasets[name], field), getattr(data, field))


def course_in(place):
    data = Data(files_by_part(before_running(parts=["ridge"]), find_sources(place))["ridge"])
    return read_course(data), data.records()


def test_a_folder_as_people_keep_it(data, tmp_path):
    clean = course_in(data)[0]
    test = data / "test-100-10.csv"
    test.write_text(
        "\n".join(",".join(line.split(",")[::-1]) for line in test.read_text().upper().split())
    )
    train = data / "train-100-100.csv"
    train.write_text(train.read_text().partition("\n")[2])
    train.rename(data / "Train-100-100.CSV")
    (data / "train-50(1000)-100.csv").write_text("left over from last year")
    with zipfile.ZipFile(tmp_path / "hw 1.zip", "w") as archive:
        for file in data.iterdir():
            archive.write(file, f"HW1/{file.name}")
            archive.writestr(f"__MACOSX/HW1/._{file.name}", "junk")
    for place in (data, tmp_path / "hw 1.zip"):
        found, records = course_in(place)
        same_course(clean, found)
        assert any("Did not read" in note for file in records for note in file.notes)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("train-1000-100.csv", lambda t: t[: t.rindex("\n", 0, -1)], "999 rows.*says 1,000"),
        ("test-100-10.csv", lambda t: t.replace("x3", "z"), "lacks 'x3' and adds 'z'"),
        ("train-100-10.csv", lambda t: t.replace("\n", ",7\n"), "12 columns.*10 features"),
    ],
)
def test_a_course_file_must_be_what_its_name_says(data, name, change, message):
    (data / name).write_text(change((data / name).read_text()))
    with pytest.raises(Problem, match=message):
        course_in(data)


def test_two_different_copies_are_ambiguous(data):
    (data / "test-100-10.txt").write_text("x,y\n1,2")
    with pytest.raises(Problem, match=r"test-100-10.csv and test-100-10.txt differ"):
        course_in(data)


def test_limits_are_enforced_before_reading():
    class Endless(io.BytesIO):
        def read(self, size=-1):
            assert size > 0, "the whole file was read"
            return b"1,2\n" * (size // 4)

    for size, message in [
        (limits.BYTES + 1, "past the limit of 4 GB"),
        (10**9, "200,000,000 cells"),
    ]:
        with pytest.raises(Problem, match=message):
            read_sheet(Source("big.csv", size, Endless))


def test_a_workbook_with_one_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(saved := io.BytesIO())
    with pytest.raises(Problem, match="200,000,000 cells"):
        sheet(saved.getvalue(), "t.xlsx")
