"""Reads the roster: each student's id, and the other names that a course site may use."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import Problem
from analysis.formats import quoted
from analysis.inputs.sheet import Sheet, read_sheet
from analysis.inputs.sources import Source

# An id names a folder, so it must be a name that every system allows, and none of our files'.
SAFE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.@+' -]{0,99}(?<![. ])")
OUR_FILES = re.compile(r".*\.(pdf|json|csv)")
FIRST_NAME = r"(first|given)[ _]?name|first|forename"
LAST_NAME = r"(last|family)[ _]?name|last|surname"
FULL_NAME = r"((full|student)[ _]?)?name|student"
OTHER_IDS = re.compile(r"mail|login|user|\bsid\b|(\b|_)id\b|number")


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    other_ids: Sequence[str] = ()  # These are e-mail addresses, logins and the like.


def read_roster(path: Path) -> list[Student]:
    """The students in a table with an `id` column, in its order."""
    if path.is_dir():
        raise Problem(f"{path} is a folder. Give --roster a table with a column called id.")
    sheet = read_sheet(Source.of_file(path.name, path), ["id"], alone=["id", "ID", "Id"])
    if not (column := sheet.find("id")):
        raise Problem(
            f"{path.name} has no column called id. Give that name to the one with the students' "
            f"ids. It has {quoted(list(sheet.columns), 12)}."
        )
    others = [name for name in sheet.columns if name != column and OTHER_IDS.search(name.lower())]
    students: dict[str, Student] = {}
    for row, name in enumerate(_names(sheet)):
        id = unicodedata.normalize("NFC", sheet.columns[column][row].as_py())
        id = re.sub(r"^(\d+)\.0$", r"\1", id)  # pandas writes 7 as 7.0 beside a missing value.
        if not id and name == "Points Possible":  # Canvas puts this row in its gradebook.
            continue
        if not id:
            raise sheet.problem(row, column, "holds no id. Fill it in, or remove the row.")
        if not SAFE_ID.fullmatch(id.casefold()) or OUR_FILES.fullmatch(id.casefold()):
            cause = "cannot name a folder. Use letters and digits, with . _ - or @ between them."
            raise sheet.problem(row, column, cause)
        if id.casefold() in students:
            raise sheet.problem(row, column, "is on the roster twice. Keep one row for it.")
        cells = (sheet.columns[other][row].as_py() for other in others)
        students[id.casefold()] = Student(id, name, tuple(filter(None, cells)))
    return list(students.values())


def _names(sheet: Sheet) -> list[str]:
    def column(pattern: str) -> str | None:
        return next((name for name in sheet.columns if re.fullmatch(pattern, name.lower())), None)

    first, last = column(FIRST_NAME), column(LAST_NAME)
    names = [first, last] if first and last else [column(FULL_NAME)]
    pieces = [sheet.columns[name].to_pylist() for name in names if name]
    return [" ".join(piece[row] for piece in pieces).strip() for row in range(len(sheet))]
