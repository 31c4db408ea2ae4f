"""The files of a new project."""

from analysis.engine.loader import find_parts
from analysis.project.layout import CONFIG, DOCUMENT, STARTER, Project, starter_files
from analysis.project.upgrade import with_quarto_half, with_record

FIRST_QUESTION = STARTER / "examples" / "first-question"
GUIDE = "data/README.md"


def new_project(empty: bool) -> dict[str, bytes]:
    """A copy of the starter or, if `empty`, a new assignment with one small question."""
    copies = starter_files()
    if not empty:
        return with_record(copies) | {GUIDE: (STARTER / GUIDE).read_bytes()}
    known = find_parts(Project(None))
    general = {name: copies[name] for name in copies if known.keys().isdisjoint(name.split("/"))}
    del general[DOCUMENT]
    own = {
        file.relative_to(FIRST_QUESTION).as_posix(): file.read_bytes()
        for pattern in (CONFIG, DOCUMENT, "data/*.csv", "parts/*.py", "templates/*/*.md")
        for file in FIRST_QUESTION.glob(pattern)
    }
    own[CONFIG] = with_quarto_half(own[CONFIG])
    return with_record(general) | own
