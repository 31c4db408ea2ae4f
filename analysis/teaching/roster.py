"""Reads the roster, which is a table with an `id` column or a course site's own export."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.engine.cache import fingerprint
from analysis.errors import Problem
from analysis.formats import joined, quoted
from analysis.inputs.sheet import Sheet, read_sheet
from analysis.inputs.sources import Source
from analysis.teaching.sites import GRADEBOOKS, Site, matching, site_of
from analysis.teaching.spreadsheets import DATE, SCIENTIFIC

# An id names a folder, so it must be a name that every system allows, and none of our files'.
SAFE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.@+' -]{0,99}(?<![. ])")
OUR_FILES = re.compile(r".*\.(pdf|json|csv)")
HEADER_NAMES = ["id", "Identifier", "Username", "OrgDefinedId", "Org Defined ID"]
FIRST_NAME = r"(first|given)[ _]?name|first|forename"
LAST_NAME = r"(last|family)[ _]?name|last|surname"
FULL_NAME = r"((full|student)[ _]?)?name|student"
GROUP = r"(group|team)([ _]?name)?"
OTHER_IDS = r".*(mail|login|user|\bsid\b|(\b|_|defined)id\b|number|identifier).*"
# Brightspace and Moodle put these before an id. pandas writes 7 as 7.0 beside a missing value.
AROUND_ID = re.compile(r"^#|^Participant ?(?=\d)|^(\d+)\.0$")
POINTS_POSSIBLE = "Points Possible"  # This row of Canvas's export has each column's maximum.
TEST_STUDENT = ("Student, Test", "Test Student")
Row = Mapping[str, str]


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    other_ids: Sequence[str] = ()  # These are e-mail addresses, logins and the like.
    group: str = ""
    site_id: str = ""  # The roster's site puts this in the names of a download.


@dataclass(frozen=True)
class Roster:
    """The students in order. A site's export also keeps its cells, for the upload to that site."""

    students: Sequence[Student]
    site: Site | None = None
    rows: Sequence[Row] = ()  # There is one for each student.
    points_possible: Row | None = None


def as_file_name(id: str) -> str:
    """Without a roster, an id comes from a file's name, and may hold anything."""
    if SAFE_ID.fullmatch(id.casefold()):
        return id
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', id)[:40]}-{fingerprint(id)[:6]}"


def read_roster(path: Path) -> Roster:
    """Raises Problem at an id that is absent, repeated, mangled or unfit to name a folder."""
    if path.is_dir():
        raise Problem(f"{path} is a folder. Give --roster a table with a column called id.")
    sheet = read_sheet(Source.of_file(path.name, path), HEADER_NAMES, one_column=True)
    site = site_of(sheet.columns)
    patterns = GRADEBOOKS[site].ids if site else ()
    site_columns = [name for pattern in patterns for name in matching(pattern, sheet.columns)]
    if not (id_columns := [column] if (column := sheet.find("id")) else site_columns):
        raise Problem(
            f"{path.name} has no column called id, and is not an export of "
            f"{joined(list(Site), 'or')}. Give that name to the column with the students' ids. "
            f"It has {quoted(list(sheet.columns), 12)}."
        )
    cells = zip(*map(sheet.cells, sheet.columns), strict=True)
    rows = [dict(zip(sheet.columns, row, strict=True)) for row in cells]
    students: dict[str, Student] = {}
    own_rows = []
    for at, row in enumerate(rows):
        column = next((name for name in id_columns if _bare(row[name])), id_columns[0])
        student = _student(row, column, site, site_columns)
        # Canvas describes its columns above the students, and lists a test student below them.
        is_canvas_own = student.name in TEST_STUDENT if student.id else not students
        if (site is Site.CANVAS and is_canvas_own) or student.name == POINTS_POSSIBLE:
            continue
        _refuse_faulty_id(student.id, students, sheet, at, column)
        students[student.id.casefold()] = student
        own_rows.append(row)
    maxima = next((row for row in rows if POINTS_POSSIBLE in row.values()), None)
    return Roster(list(students.values()), site, own_rows if site else (), maxima)


def _bare(cell: str) -> str:
    return AROUND_ID.sub(r"\1", unicodedata.normalize("NFC", cell))


def _student(row: Row, id_column: str, site: Site | None, site_columns: Sequence[str]) -> Student:
    def cells(pattern: str) -> list[str]:
        return [row[column] for column in matching(pattern, row)]

    first, last = cells(FIRST_NAME), cells(LAST_NAME)
    name = f"{first[0]} {last[0]}".strip() if first and last else "".join(cells(FULL_NAME)[:1])
    with_marks = matching(GRADEBOOKS[site].marks, row) if site else []
    others = (c for c in matching(OTHER_IDS, row) if c not in (id_column, *with_marks))
    return Student(
        _bare(row[id_column]),
        name,
        other_ids=tuple(filter(None, (_bare(row[column]) for column in others))),
        group="".join(cells(GROUP)[:1]),
        # Brightspace's downloads have a number that none of its exports has.
        site_id="" if site in (None, Site.BRIGHTSPACE) else f"{site} {_bare(row[site_columns[0]])}",
    )


def _refuse_faulty_id(
    id: str, earlier: Mapping[str, Student], sheet: Sheet, row: int, column: str
) -> None:
    if not id:
        cause = "holds no id. Fill it in, or remove the row."
    elif SCIENTIFIC.fullmatch(id) or DATE.fullmatch(id):
        cause = "is what a spreadsheet has made of an id. Use the roster as it was exported."
    elif not SAFE_ID.fullmatch(id.casefold()) or OUR_FILES.fullmatch(id.casefold()):
        cause = "cannot name a folder. Use letters and digits, with . _ - or @ between them."
    elif id.casefold() in earlier:
        cause = "is on the roster twice. Keep one row for it."
    else:
        return
    raise sheet.problem(row, column, cause)
