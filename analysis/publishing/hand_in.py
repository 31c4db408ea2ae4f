"""The files that each course asks its students to hand in."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator

from analysis.engine.results import Results
from analysis.engine.settings import Course
from analysis.errors import Problem
from analysis.files import PACKAGE
from analysis.publishing.archive import PDF, members_of
from analysis.publishing.build import build_files
from analysis.publishing.draft import Draft
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.outputs import as_zip
from analysis.publishing.pages import ends_nearly_blank, page_list
from analysis.publishing.quarto import render
from analysis.publishing.trial import try_out

SPACINGS = (1.0, 0.88, 1.12)  # These multiply the gaps between lines and between paragraphs.


def file_stem(name: str) -> str:
    """Ada Lovelace becomes Ada_Lovelace; nothing that could lead out of a folder survives."""
    joined = re.sub("['’]", "", unicodedata.normalize("NFC", name))
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c == "-" else " " for c in joined)
    if not (stem := "_".join(kept.split())[:60].strip("-_")):
        raise Problem(f'--name must be a name, as in "Ada Lovelace", not {name!r}.')
    return stem


def hand_ins(results: Results, stem: str) -> Iterator[tuple[str, Results, dict[str, bytes]]]:
    """Each course's name, its share of the results, and its files."""
    if not results.parts:
        raise Problem("No part has its data, so there is nothing to hand in.")
    courses = dict(results.settings.courses)
    if rest := [n for n in results.parts if all(n not in c.parts for c in courses.values())]:
        courses["other parts"] = Course(tuple(rest), f"{{name}}_{rest[0]}.zip")
    for name, course in courses.items():
        if (share := results.only(course.parts)).parts:
            yield name, share, _files(with_maths_checked(share), name, course, stem)


def _files(results: Results, name: str, course: Course, stem: str) -> dict[str, bytes]:
    file = course.file.replace("{name}", stem)
    if file.endswith(".zip"):
        members = members_of(results, course, Draft(results).own_chunks)
        within = f"courses.{name}." if name in results.settings.courses else ""
        try_out(file, members, results, setting=f"workings.{within}include")
        return {file: as_zip(members | {PDF: _pdf(results, course)})}
    pdf = _pdf(results, course)
    made = {name: content for each in results.outcomes for name, content in each.files.items()}
    return {file: pdf, f"{file.removesuffix('.pdf')}_pages.txt": page_list(pdf).encode(), **made}


def _pdf(results: Results, course: Course) -> bytes:
    """Other line spacings are tried if only a few lines run over onto the last page."""
    tried = []
    for spacing in SPACINGS:
        built = build_files(results, course.title, spacing)
        tried += render(results.project, built, ["pdf"]).values()
        if not ends_nearly_blank(tried[-1]):
            return tried[-1]
    return tried[0]


def listing(zipped: bytes) -> list[str]:
    """The name of each file in a hand-in's zip. The modules of Workings are only counted."""
    names = sorted(zipfile.ZipFile(io.BytesIO(zipped)).namelist())
    own = [name for name in names if not name.startswith(f"{PACKAGE.name}/")]
    ours = f"{PACKAGE.name}/ ({len(names) - len(own)} modules of Workings)"
    return own if own == names else [*own, ours]
