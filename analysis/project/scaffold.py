"""Scaffolding: the files of a new project, and those that plain `quarto render` needs in any."""

from pathlib import Path

from analysis.project.config import read_config
from analysis.project.layout import (
    BIBLIOGRAPHY,
    CONFIG,
    DOCUMENT,
    STARTER,
    extension_files,
    starter_files,
)
from analysis.project.upgrade import add_copies, with_quarto_half, with_record

FIRST_QUESTION = STARTER / "examples" / "first-question"
GUIDE = "data/README.md"


def new_project(empty: bool) -> dict[str, bytes]:
    """A copy of the starter or, if `empty`, a new assignment with one small question."""
    starter = starter_files()
    if not empty:
        return with_record(starter | extension_files()) | {GUIDE: (STARTER / GUIDE).read_bytes()}
    own = {
        file.relative_to(FIRST_QUESTION).as_posix(): file.read_bytes()
        for pattern in (DOCUMENT, "data/*.csv", "parts/*.py", "templates/*/*.md")
        for file in FIRST_QUESTION.glob(pattern)
    }
    config = with_quarto_half((FIRST_QUESTION / CONFIG).read_bytes())
    return own | with_record(
        {CONFIG: config, BIBLIOGRAPHY: starter[BIBLIOGRAPHY]} | extension_files()
    )


def complete(root: Path) -> None:
    """Copy in whatever the project lacks of what Quarto reads for itself."""
    starter = starter_files()
    needed = {name: starter[name] for name in (DOCUMENT, BIBLIOGRAPHY)} | extension_files()
    lacking = {name: content for name, content in needed.items() if not (root / name).exists()}
    if read_config(root / CONFIG)[root / CONFIG].keys() == {"workings"}:
        lacking[CONFIG] = with_quarto_half((root / CONFIG).read_bytes())
    if lacking and root != STARTER:
        add_copies(root, lacking)
