"""Reading an answer sheet. One faulty row must not cost a student all the others."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Sequence

from analysis import limits
from analysis.errors import Problem
from analysis.inputs.delimited import DELIMITERS, decode
from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import TEXT_SUFFIXES, Source
from analysis.teaching.key import ANSWER, COLUMNS, ITEM

LONGEST_LINE = 10_000
Rows = Sequence[Sequence[str]]


def read_answers(file: Source, items: Collection[str]) -> dict[str, str]:
    """What the sheet gives for each of these items that it answers.

    Rows may be in any order, with others among them, and columns may be moved or added.

    Raises:
        Problem: The file is not a sheet of these items, or it gives two answers to one.
    """
    if _unpacked_size(file) > limits.SHEET_BYTES:
        raise Problem(f"{file.name} is too large for an answer sheet.")
    known = {item.casefold(): item for item in items}

    def found(rows: Rows) -> int:
        return sum(cell.casefold() in known for row in rows for cell in row)

    rows, delimiter = max(_ways_to_cut(file), key=lambda way: found(way[0]))
    if not found(rows):
        raise Problem(f"{file.name} has none of the items of the sheet that was issued.")
    return _answers(file, rows, known, delimiter)


def _unpacked_size(file: Source) -> int:
    if file.size > limits.SHEET_BYTES or file.suffix in TEXT_SUFFIXES:
        return file.size
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as workbook:
            return sum(member.file_size for member in workbook.infolist())
    except zipfile.BadZipFile:
        return file.size


def _ways_to_cut(file: Source) -> list[tuple[Rows, str]]:
    if file.suffix not in TEXT_SUFFIXES:
        sheet = read_sheet(file, COLUMNS)
        columns = (cells.to_pylist() for cells in sheet.columns.values())
        return [([list(sheet.columns), *zip(*columns, strict=True)], "")]
    lines = [line[:LONGEST_LINE] for line in decode(file)[0].decode().splitlines()]
    # A cell may run over several lines, but a stray quotation mark must spoil no other row.
    groupings = [lines], [[line] for line in lines]
    return [
        ([row for group in groups for row in _rows(group, delimiter)], delimiter)
        for groups in groupings
        for delimiter in DELIMITERS
    ]


def _rows(lines: Sequence[str], delimiter: str) -> Rows:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _answers(file: Source, rows: Rows, known: dict[str, str], delimiter: str) -> dict[str, str]:
    headers = ([cell.casefold().removesuffix("s") for cell in row] for row in rows)
    header = next((names for names in headers if {ITEM, ANSWER} <= set(names)), None)
    answers: dict[str, str] = {}
    for row in rows:
        if item := next((known[cell.casefold()] for cell in row if cell.casefold() in known), ""):
            typed = _answer(row, header or _usual_header(row), delimiter)
            if typed and answers.setdefault(item, typed) != typed:
                raise Problem(f"{file.name} gives two different answers for {item}.")
    return answers


def _usual_header(row: Sequence[str]) -> list[str]:
    """Without a header, the answer follows the item and perhaps its description."""
    is_described = len(row) > 1 and len(row[1].split()) > 2
    return list(COLUMNS) if is_described else [ITEM, ANSWER]


def _answer(row: Sequence[str], header: Sequence[str], delimiter: str) -> str:
    at = header.index(ANSWER)
    if any(header[at + 1 :]):
        return row[at] if at < len(row) else ""
    # Someone who types into a text editor may add a separator, or cut a number at its comma.
    first, second = [*filter(None, row[at:]), "", ""][:2]
    is_cut = delimiter == "," and re.fullmatch(r"[-+−]?\d+,\d+%?", f"{first},{second}")
    return f"{first},{second}" if is_cut else first
