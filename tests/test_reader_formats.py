"""Workbooks, ARFF, Parquet, compressed files, and how files are found."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, time, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from analysis import limits
from analysis.errors import Problem
from analysis.inputs.kinds import read_column
from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import Source, find_sources, pick
from analysis.methods.columns import Kind
from tests.conftest import SHARED
from tests.reading import NAMES, VALUES, cells, matrix, read, rows

CASES = SHARED / "cases" / "files"
CLEAN = ("a,b,y\n" + rows()).encode()
ARFF = """% Weather, as 'Weka' has it
@RELATION weather
@attribute 'wind speed' REAL
@ATTRIBUTE "sky, at noon"\t{'very clear', rain}
@attribute grade{1,2,3}
% @attribute dropped numeric
@attribute y numeric

@DATA
% the first week
1.5, 'very clear', 1, 2
?,?,2,3 % a gap

2.5,'it\\'s "wet", 5%',3,4
%
"""


def workbook(*table):
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    return book


def saved(book, replacing=(b"", b"")):
    """The workbook's bytes, with the changes to its XML that another program would make."""
    book.save(original := io.BytesIO())
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v />").replace(*replacing))
    return changed.getvalue()


def parquet(**columns):
    pa.parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_hidden_sheets_are_skipped():
    book = workbook(NAMES, *VALUES)
    hidden = book.create_sheet("lookup", 0)
    hidden.append(["k", "v"])
    hidden.append([1, "=A2"])
    hidden.sheet_state, book.active = "hidden", 1
    sheet = read(saved(book), "t.xlsx")
    assert_array_equal(matrix(sheet), VALUES)
    assert sheet.notes == ["Skipped hidden sheets: 'lookup'."]


def test_a_far_cell_that_is_only_formatted_does_not_count():
    book = workbook(NAMES, *VALUES)
    book.active["XFD1048576"].number_format = "0.0"
    assert_array_equal(matrix(read(saved(book), "t.xlsx")), VALUES)


def test_an_error_cell_is_named():
    sheet = read(saved(workbook(NAMES, *VALUES, [1, "#DIV/0!", 2])), "t.xlsx")
    with pytest.raises(Problem, match=r"t.xlsx, row 6, column 'b': '#DIV/0!' is not a number"):
        read_column([(sheet, "b")])


@pytest.mark.parametrize("stored", [b"<v />", b"", b"<v>0</v>"])
def test_formulas_without_values_are_refused(stored):
    book = workbook(NAMES, [1, "=A2*2", 3], [2, "=A3*2", 4])
    with pytest.raises(Problem, match="row 2, column B: the workbook holds a formula here, but no"):
        read(saved(book, (b"<v />", stored)), "t.xlsx")


def test_formulas_with_values_are_read():
    book = workbook(NAMES, [1, "=1+1", 3], [2, "=1+1", 4])
    assert cells(read(saved(book, (b"<v />", b"<v>2</v>")), "t.xlsx"))["b"] == ["2", "2"]


def test_times_in_a_workbook():
    sheet = read(saved(workbook(["at", "y"], [time(8, 30), 1], [time(20, 15), 2])), "t.xlsx")
    assert_array_equal(read_column([(sheet, "at")]).values, [8.5, 20.25])


@pytest.mark.parametrize(("newline", "name"), [("\n", "t.arff"), ("\r\n", "t.dat")])
def test_arff(newline, name):
    sheet = read(ARFF.replace("\n", newline), name)
    assert cells(sheet) == {
        "wind speed": ["1.5", "", "2.5"],
        "sky, at noon": ["very clear", "", 'it\'s "wet", 5%'],
        "grade": ["1", "2", "3"],
        "y": ["2", "3", "4"],
    }
    assert list(sheet.row_numbers) == [11, 12, 14]
    assert read_column([(sheet, "grade")]).kind == Kind.TEXT


def test_parquet():
    content = parquet(
        size=pa.array([0.1, None], pa.float32()),
        day=[datetime(1970, 1, 2), None],
        wait=[timedelta(minutes=2), None],
        grade=pa.array(["1", "2"]).dictionary_encode(),
        __index_level_0__=[7, 3],
    )
    sheet = read(content, "t.parquet")
    size, day, wait, grade = (read_column([(sheet, name)]) for name in sheet.columns)
    assert_array_equal(
        [size.values, day.values, wait.values], [[0.1, np.nan], [86400, np.nan], [120, np.nan]]
    )
    assert grade.levels == ("1", "2")


@given(st.lists(st.floats(-1e40, 1e40), min_size=1, max_size=5))
def test_parquet_numbers_come_back_bit_for_bit(values):
    assert_array_equal(read(parquet(x=values, y=values), "t.parquet").numbers("x"), values)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", ARFF + "1,rain\n", "row 16, column 3: the row has 2 cells"),
        ("t.arff", ARFF + "{0 1, 3 2}\n", "sparse"),
        ("t.arff", CLEAN, "not ARFF"),
        ("t.parquet", CLEAN, "not a Parquet file"),
        ("t.parquet", parquet(x=[[1], [2]], y=[1, 2]), "column 'x': its cells are list"),
        ("t.xls", CLEAN, "not a workbook"),
        ("t.csv.gz", CLEAN, "cannot be unzipped"),
        ("t.csv.gz", gzip.compress(CLEAN)[:-9], "cannot be unzipped"),
    ],
    ids=range(8),
)
def test_a_faulty_file_is_named(name, content, message):
    with pytest.raises(Problem, match=f"{name}.*{message}"):
        read(content, name)


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_a_compressed_table_is_the_table_inside(ending, module):
    source = Source.of_bytes(f"T.csv.{ending}", module.compress(CLEAN))
    assert (source.suffix, source.content) == (".csv", CLEAN)
    assert source.is_called("t.csv")


@pytest.mark.parametrize(
    ("name", "content", "limit", "message"),
    [
        ("t.csv.gz", gzip.compress(b"1,2\n" * 10_000), "BYTES", "GB unpacked"),
        ("t.csv.gz", gzip.compress(b"1,2\n" * 10_000), "CELLS", "1,000 cells"),
        ("t.txt", b"1 2 3 4\n" * 500, "CELLS", "1,000 cells"),
    ],
    ids=range(3),
)
def test_limits_hold_before_the_content_is_read(monkeypatch, name, content, limit, message):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(Problem, match=message):
        _ = Source.of_bytes(name, content).content


def test_the_cell_limit_holds_for_parquet(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    with pytest.raises(Problem, match="1,000 cells"):
        read(parquet(x=[0] * 501, y=[0] * 501), "t.parquet")


def test_a_file_that_is_no_table_is_found_by_its_exact_name(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 10)
    names = ["in/Notes.JSON", "notes.csv", "notes.npz", "old-notes.json"]
    sources = [Source.of_bytes(name, b"[" + b"1," * 99 + b"1]") for name in names]
    assert pick(sources, ["notes.json", "notes.xlsx"]) == sources[:2]
    assert len(sources[0].content) == 201


def test_a_download_holds_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "iris.zip", "w") as archive:
        for name in ("iris.data", "iris.names", "Index", "README.txt", ".checkpoints/iris.csv"):
            archive.writestr(f"d/{name}", CLEAN)
    tables = [source for source in find_sources(tmp_path / "iris.zip") if source.is_table]
    assert [table.filename for table in tables] == ["iris.data"]


@pytest.mark.skipif(not CASES.is_dir(), reason="the cases are not in ../shared/cases")
@pytest.mark.parametrize("name", ["old.xls", "plots.parquet", "plots.arff", "row-names.txt"])
def test_other_programs_files_give_the_same_table(name):
    clean, found = (read_sheet(find_sources(CASES / n)[0]) for n in ("plots.data", name))
    assert list(found.columns) == list(clean.columns)
    assert_array_equal(matrix(found), matrix(clean))
