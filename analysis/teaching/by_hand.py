"""by-hand.csv, in which a person enters marks and comments. Rows are only ever added to it."""

import codecs
import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from analysis.errors import Problem, suggestion
from analysis.exhibits.tables import to_csv
from analysis.formats import printable, quoted
from analysis.inputs.cells import spelling
from analysis.inputs.readers.delimited import decode
from analysis.inputs.sheet import Sheet, read_sheet
from analysis.inputs.sources import WORKBOOK_SUFFIXES, Source
from analysis.progress import log
from analysis.teaching.grades import TOTAL, Component, HandMarks
from analysis.teaching.roster import Student
from analysis.teaching.spreadsheets import for_excel, may_be_same_id

FILE = "by-hand.csv"
ID, NAME, COMMENTS = "id", "name", "comments"
MARK = re.compile(r"(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
MOST_ERRORS = 10
T = TypeVar("T")


def read_hand_marks(
    path: Path, students: Sequence[Student], components: Sequence[Component], left: Collection[str]
) -> dict[str, HandMarks]:
    """The entries of each student who has a row. The rows of those who have `left` are ignored.

    Raises:
        Problem: Some entries are bad. Each is named by its cell.
    """
    if not (sheet := _read(path)):
        return {}
    maxima = {each.column: each.points for each in components}
    maxima[TOTAL] = sum(maxima.values())
    topics = {COMMENTS: ""} | {f"{each.question} {COMMENTS}": each.question for each in components}
    _check_columns(sheet, [*maxima, *topics])

    found: dict[str, HandMarks] = {}
    errors: list[Problem] = []
    for at, row in enumerate(_rows(sheet, [ID, NAME, *maxima, *topics])):
        marks = {name: _number(row[name]) for name in maxima if name in row}
        own = HandMarks(marks, {topics[name]: row[name] for name in topics if name in row})
        causes = {
            name: f"is not a mark from 0 to {maxima[name]:g}."
            for name, mark in marks.items()
            if not mark <= maxima[name]
        }
        typed_id, is_blank = row.get(ID, ""), own == HandMarks()
        if not (id := _whose(typed_id, row.get(NAME, ""), students)):
            if not is_blank and not any(may_be_same_id(other, typed_id) for other in left):
                causes[ID] = "is not the id of one student. Enter it in full, as text."
        elif id not in found:
            found[id] = own
        elif not is_blank or found[id] != own:  # Either row may be another's, with an altered id.
            causes[ID] = "is in two rows. Keep one, or restore an id that has lost its zeros."
        errors += [sheet.problem(at, sheet.require(name), why) for name, why in causes.items()]
    if errors:
        more = [f"There are {len(errors):,} bad entries in all."] if errors[MOST_ERRORS:] else []
        raise Problem("\n".join([*map(str, errors[:MOST_ERRORS]), *more]))
    return found


def _rows(sheet: Sheet, names: Sequence[str]) -> list[dict[str, str]]:
    """Each row's filled cells in these columns."""
    cells = {name: sheet.cells(column) for name in names if (column := sheet.find(name))}
    return [{n: cells[n][at] for n in cells if cells[n][at]} for at in range(len(sheet))]


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if MARK.fullmatch(cell) else math.nan


def _read(path: Path) -> Sheet | None:
    if not path.exists():
        return None
    for other in (path.with_suffix(suffix) for suffix in (*WORKBOOK_SUFFIXES, ".ods", ".numbers")):
        if other.exists() and other.stat().st_mtime > path.stat().st_mtime:
            raise Problem(f"{other} is newer than {FILE}. Save it as CSV, in place of that file.")
    return read_sheet(Source.of_file(path.name, path), [ID], one_column=True)


def _check_columns(sheet: Sheet, known: Sequence[str]) -> None:
    """A marker may keep columns of their own, but marks under a mistyped name would be lost."""
    ours = {sheet.require(ID), *map(sheet.find, [NAME, *known])}
    unknown = [name for name in sheet.columns if name not in ours and any(sheet.cells(name))]
    absent = [name for name in known if not sheet.find(name) and COMMENTS not in name.split()[1:]]
    for name in unknown:
        if hint := suggestion(name.lower(), absent):
            raise Problem(f"{FILE} has a column {name!r}, which is no question's id.{hint}")
    if unknown:
        log.warning(f"These columns of {FILE} are not read: {quoted(unknown)}.")


def _whose(id: str, name: str, students: Sequence[Student]) -> str:
    """A spreadsheet may have saved two ids alike, as 007 and 7. The name then tells them apart."""
    possible = [each for each in students if may_be_same_id(each.id.strip(), id)]
    named = [each for each in possible if spelling(each.name) == spelling(name.removeprefix("'"))]
    exact = [each for each in named or possible if each.id == id]
    return next((found[0].id for found in (possible, named, exact) if len(found) == 1), "")


def shared_by_groups(
    entries: Mapping[str, HandMarks], groups: Mapping[str, Sequence[str]]
) -> dict[str, HandMarks]:
    """An entry for a member counts for the members who have none, unless the group's differ."""
    shared = {}
    for id, group in groups.items():
        own, members = entries.get(id, HandMarks()), [entries.get(m, HandMarks()) for m in group]
        marks = _unanimous([member.marks for member in members]) | dict(own.marks)
        comments = _unanimous([member.comments for member in members]) | dict(own.comments)
        shared[id] = HandMarks(marks, comments)
    return shared


def _unanimous(rows: Sequence[Mapping[str, T]]) -> dict[str, T]:
    values = defaultdict(set)
    for row in rows:
        for column, value in row.items():
            values[column].add(value)
    return {column: found.pop() for column, found in values.items() if len(found) == 1}


def add_rows(path: Path, students: Sequence[Student], components: Sequence[Component]) -> None:
    """Add these students in the file's own layout, or start the file with them."""
    if not students:
        return
    rows = [{ID: student.id, NAME: printable(student.name)} for student in students]
    if not path.exists():
        written = (each.column for each in components if not each.is_automatic)
        header = [ID, NAME, *written, COMMENTS]
        content = for_excel([header, *([row.get(name, "") for name in header] for row in rows)])
    else:
        source = Source.of_file(path.name, path)
        text, delimiter = decode(source)[0], read_sheet(source, [ID], one_column=True).delimiter[0]
        lines = csv.reader(io.StringIO(text.decode(), newline=""), delimiter=delimiter)
        header = next(names for line in lines if ID in (names := list(map(spelling, line))))
        ending = "\r\n" if b"\r\n" in text else "\n"
        text += b"" if text.endswith((b"\n", b"\r")) else ending.encode()
        cells = ([row.get(name, "") for name in header] for row in rows)
        text += to_csv(cells, delimiter=delimiter, lineterminator=ending)
        needs_mark = source.content.startswith(codecs.BOM_UTF8) or not text.isascii()
        content = codecs.BOM_UTF8 + text if needs_mark else text
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)
