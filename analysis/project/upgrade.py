"""A project's copies of the starter's files. Those that were never edited follow the package.

A project records the digest of each copy that it was given. Projects of format 1 have no record,
so the package carries theirs. `_quarto.yml` counts from the line `QUARTO_HALF` down, because
nearly everyone edits the settings above it.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from analysis.formats import quoted
from analysis.progress import log
from analysis.project.config import read_config
from analysis.project.layout import CONFIG, STARTER, TEMPLATES, Project, starter_files, write_all

RECORD = ".workings-copies.json"
FORMAT_1 = Path(__file__).with_name("copies-format-1.json")
ENTRY = re.compile(rb'("(?:[^"\\\n]|\\.)*"): *"([0-9a-f]{64})"')
QUARTO_HALF = b"# The rest is for Quarto."
Entry = tuple[str, str]  # This is the name of a file, and its digest.


def with_record(copies: Mapping[str, bytes], earlier: Iterable[Entry] = ()) -> dict[str, bytes]:
    """The files to write into a project, and their record."""
    digests = dict(earlier) | {name: _digest(name, content) for name, content in copies.items()}
    return {**copies, RECORD: json.dumps(digests, indent=1, sort_keys=True).encode()}


def follow_package(project: Project) -> None:
    """Replace each unedited copy that the package has since changed."""
    if not (root := project.root) or root == STARTER:
        return
    record = _entries(root / RECORD)
    given, newer = {*record, *_entries(FORMAT_1)}, {}
    for name, latest in starter_files().items():
        if (root / name).is_file():
            digest = _digest(name, copy := (root / name).read_bytes())
            if (name, digest) in given:
                record.append((name, digest))  # Of two entries for one file, this one is right.
                if digest != _digest(name, latest):
                    newer[name] = _split(name, copy)[0] + _split(name, latest)[1]
    if newer:
        log.info(f"Updated the files that you had not edited: {quoted(list(newer), 3)}")
    if has_conflict := (root / RECORD).is_file() and b"<<<<<<<" in (root / RECORD).read_bytes():
        log.info(f"Resolved the merge conflict in {RECORD}. Commit that file as it now is.")
    if newer or has_conflict:
        write_all(root, with_record(newer, record))
        complete(project)


def complete(project: Project) -> None:
    """Copy in whatever the project lacks of what Quarto reads for itself."""
    root = project.root or STARTER
    lacking = {
        name: content
        for name, content in starter_files().items()
        if not (name.startswith(TEMPLATES) and name.endswith(".md") and "/style/" not in name)
        and not (root / name).exists()
    }
    if read_config(project.config)[project.config].keys() == {"workings"}:
        lacking[CONFIG] = with_quarto_half(project.config.read_bytes())
    if lacking and root != STARTER:
        write_all(root, with_record(lacking, _entries(root / RECORD)))


def with_quarto_half(settings: bytes) -> bytes:
    """A `_quarto.yml` of settings alone, followed by what plain `quarto render` needs."""
    return settings + b"\n" + _split(CONFIG, (STARTER / CONFIG).read_bytes())[1]


def _entries(record: Path) -> list[Entry]:
    """They are picked out one by one, so that both sides of a merge conflict count."""
    found = ENTRY.findall(record.read_bytes()) if record.is_file() else []
    return [(json.loads(name), digest.decode()) for name, digest in found]


def _split(name: str, content: bytes) -> tuple[bytes, bytes]:
    """What is the user's to set, and what was copied."""
    start = max(content.find(QUARTO_HALF), 0) if name == CONFIG else 0
    return content[:start], content[start:]


def _digest(name: str, content: bytes) -> str:
    """Git may have changed the line endings, which is no edit."""
    return hashlib.sha256(_split(name, content)[1].replace(b"\r\n", b"\n")).hexdigest()
