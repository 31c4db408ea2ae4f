"""Reads a student's answer sheet, so leniently that one faulty row spoils no other."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from analysis import limits
from analysis.errors import Problem
from analysis.inputs.readers.delimited import DELIMITERS, decode
from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import TEXT_SUFFIXES, Source
from analysis.teaching.key import ANSWER, COLUMNS, ITEM, Item

LONGEST_LINE = 10_000
CUT_NUMBER = re.compile(r"[-+−]?\d+,\d+%?")
TextRows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class AnswerSheet:
    """Two are equal if they give the same answers, and a blank one is false."""

    answers: Mapping[str, str]
    joined: Sequence[str] = field(default=(), compare=False)  # A decimal comma had cut these.

    def __bool__(self) -> bool:
        return bool(self.answers)


def read_answers(file: Source, items: Sequence[Item]) -> AnswerSheet:
    """What the sheet gives for each of these items that it answers.

    Rows may be in any order, with others among them, and columns may be moved or added.
    """
    if _unpacked_size(file) > limits.SHEET_BYTES:
        raise Problem(f"{file.name} is too large for an answer sheet.")
    known = {item.id.casefold(): item for item in items}

    def found(rows: TextRows) -> int:
        return sum(cell.casefold() in known for row in rows for cell in row)

    rows, delimiter = max(_candidate_parses(file, known), key=lambda parse: found(parse[0]))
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


def _candidate_parses(file: Source, ids: Iterable[str]) -> list[tuple[TextRows, str]]:
    if file.suffix not in TEXT_SUFFIXES:
        sheet = read_sheet(file, COLUMNS)
        columns = (cells.to_pylist() for cells in sheet.columns.values())
        return [([list(sheet.columns), *zip(*columns, strict=True)], "")]
    text = decode(file)[0].decode()
    may_be_sheet = any(map(text.casefold().__contains__, ids))  # Most long files are predictions.
    lines = [line[:LONGEST_LINE] for line in text.splitlines()] if may_be_sheet else []
    # A cell may run over several lines, but a stray quotation mark must spoil no other row.
    groupings = [lines], [[line] for line in lines]
    return [
        ([row for group in groups for row in _rows(group, delimiter)], delimiter)
        for groups in groupings
        for delimiter in (*DELIMITERS, ":", "=")
    ]


def _rows(lines: Sequence[str], delimiter: str) -> TextRows:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _answers(file: Source, rows: TextRows, known: dict[str, Item], delimiter: str) -> AnswerSheet:
    """Columns are counted from the item's, since pandas and R may put row numbers before it."""
    places = ((row, at) for row in rows for at, cell in enumerate(row) if cell.casefold() in known)
    answered = [(known[row[at].casefold()], row, at) for row, at in places]
    headers = ([cell.casefold().removesuffix("s") for cell in row] for row in rows)
    header = next((names for names in headers if {ITEM, ANSWER} <= set(names)), [])

    shift = header.index(ANSWER) - header.index(ITEM) if header else 1
    given = [(item, row[at + shift :][:1]) for item, row, at in answered]
    is_last = not (header and any(header[header.index(ANSWER) + 1 :]))
    if is_last or not any(any(cells) for _, cells in given):  # The answers may lie further right.
        given = [(item, _own_cells(row[at + shift :], item)) for item, row, at in answered]
    # A spreadsheet pads the header to the widest row, so it has cut no number.
    is_typed = delimiter == "," and header[-1:] != [""]
    joined = _cut_at_commas(given) if is_typed else []
    answers: dict[str, str] = {}
    for item, cells in given:
        cell = ",".join(cells[: 2 if item.id in joined else 1])
        # The letters of several choices are cut in the same way.
        if delimiter == "," and len(cells) > 1 and all(map(str.isalpha, cells)):
            cell = ", ".join(cells) if max(map(len, cells)) == 1 else cell
        if cell and answers.setdefault(item.id, cell) != cell:
            raise Problem(f"{file.name} gives two different answers for {item.id}.")
    return AnswerSheet(answers, joined)


def _own_cells(cells: Sequence[str], item: Item) -> Sequence[str]:
    """The cells that hold anything but the item's own words, perhaps a little garbled."""
    ours = item.id.casefold(), item.asked.casefold()
    return [cell for cell in cells if cell and not get_close_matches(cell.casefold(), ours, 1, 0.9)]


def _cut_at_commas(given: Sequence[tuple[Item, Sequence[str]]]) -> list[str]:
    """The items whose numbers someone typed into a text editor with a decimal comma.

    A decimal point anywhere, or digits after a whole answer, shows a further column instead.
    """
    cut = [(item, cells) for item, cells in given if CUT_NUMBER.fullmatch(",".join(cells[:2]))]
    has_points = any(re.search(r"\.\d", cells[0]) for _, cells in given if cells)
    has_column = any(item.exact and cells[1].strip("0") for item, cells in cut)
    return [] if has_points or has_column else [item.id for item, _ in cut]
