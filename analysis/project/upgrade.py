"""Upgrading a project: its unedited copies of the package's files follow the package.

A project records the digest of each copy that it was given. Projects of format 1 have no record,
so the package carries theirs. `_quarto.yml` counts from the line `QUARTO_HALF` down, because
nearly everyone edits the settings above it.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from analysis.files import write_all
from analysis.formats import quoted
from analysis.progress import log
from analysis.project.layout import (
    CONFIG,
    DOCUMENT,
    EXTENSION,
    STARTER,
    STYLE,
    extension_files,
    starter_files,
)

RECORD = ".workings-copies.json"
FORMAT_1 = Path(__file__).with_name("copies-format-1.json")
ENTRY = re.compile(rb'("(?:[^"\\\n]|\\.)*"): *"([0-9a-f]{64})"')
QUARTO_HALF = b"# The rest is for Quarto."
STYLESHEET, FONT = f"{STYLE}/report.css", f"{STYLE}/math.woff2"
OVERRIDES = {STYLESHEET, f"{STYLE}/typst-template.typ"}  # The extension applies these itself.
UNMOVED = {f"{STYLE}/{name}" for name in ("_extension.yml", "hook.lua", "LICENSE")}
OLD_HOOK = "_hook.lua"
Entry = tuple[str, str]  # This is the name of a file, and its digest.


def with_record(copies: Mapping[str, bytes], earlier: Iterable[Entry] = ()) -> dict[str, bytes]:
    """The files to write into a project, and their record."""
    digests = dict(earlier) | {name: _digest(name, content) for name, content in copies.items()}
    return {**copies, RECORD: json.dumps(digests, indent=1, sort_keys=True).encode()}


def add_copies(root: Path, copies: Mapping[str, bytes]) -> None:
    write_all(root, with_record(copies, _entries(root / RECORD)))


def upgrade(root: Path) -> None:
    """Replace each unedited copy that the package has since changed, and the whole extension."""
    if root == STARTER:
        return
    record, extension = _entries(root / RECORD), extension_files()
    # Before there was an extension, its files lay among the user's.
    moved = {name.replace(EXTENSION, STYLE): name for name in extension}
    latest = starter_files() | extension | {old: extension[new] for old, new in moved.items()}
    moved[OLD_HOOK] = f"{EXTENSION}/hook.lua"

    present = {n: (root / n).read_bytes() for n in {*latest, *moved} if (root / n).is_file()}
    digests = {name: _digest(name, content) for name, content in present.items()}
    unedited = dict(digests.items() & {*record, *_entries(FORMAT_1)})
    staying = _staying({n: present[n] for n in moved if n in present and n not in unedited}, root)
    obsolete = {old: new for old, new in moved.items() if old in present and old not in staying}

    following = {*unedited, *(staying - present.keys())} - obsolete.keys()
    if staying - OVERRIDES - {FONT}:
        following.discard(CONFIG)  # The package's Quarto half would not load those files.
    if obsolete or staying - OVERRIDES or (root / EXTENSION).is_dir():
        following |= extension.keys()
    outdated = sorted(n for n in following if digests.get(n) != _digest(n, latest[n]))
    for name in outdated:
        if name in present and name not in unedited:
            write_all(root, {(backup := f"{STYLE}/{Path(name).name}.bak"): present[name]})
            log.warning(f"Workings replaces {name}, so your version of it is now {backup}.")

    if updated := [name for name in outdated if name in unedited]:
        log.info(f"Updated the files that you had not edited: {quoted(updated, 3)}")
    if has_conflict := (root / RECORD).is_file() and b"<<<<<<<" in (root / RECORD).read_bytes():
        log.info(f"Resolved the merge conflict in {RECORD}. Commit that file as it now is.")
    if outdated or has_conflict:
        copies = {n: _split(n, present.get(n, b""))[0] + _split(n, latest[n])[1] for n in outdated}
        write_all(root, with_record(copies, [*record, *unedited.items()]))
    if obsolete:
        _move_to_extension(root, obsolete)


def _staying(edited: Mapping[str, bytes], root: Path) -> set[str]:
    """Which files cannot be left to the extension: these `edited` ones, and all that they load."""
    style_is_named = f"{STYLE}/".encode() in (root / CONFIG).read_bytes()
    if style_is_named and edited.keys() - OVERRIDES - {OLD_HOOK}:
        return {*edited, *(name.replace(EXTENSION, STYLE) for name in extension_files())} - UNMOVED
    if re.search(rb"url\(.?math\.woff2", edited.get(STYLESHEET, b"")):
        return {*edited, FONT}
    return {*edited}


def _move_to_extension(root: Path, obsolete: Mapping[str, str]) -> None:
    """Wherever the user's own options name one of these files, they now name the extension's."""
    for file in filter(Path.is_file, [*root.glob("_quarto*.y*ml*"), root / DOCUMENT]):
        text = typed = file.read_bytes()
        for old, new in obsolete.items():
            text = re.sub(rb"(?<![\w-])%b\b" % re.escape(old.encode()), new.encode(), text)
        if text != typed:
            file.write_bytes(text)
    # A Quarto that is running the old hook will run it again when it ends.
    in_use = {OLD_HOOK} if "QUARTO_PROJECT_INPUT_FILES" in os.environ else set()
    for name in obsolete.keys() - in_use:
        (root / name).unlink()
    with suppress(OSError):
        (root / STYLE).rmdir()
    if obsolete.keys() - {OLD_HOOK}:
        log.info(f"Moved the filters, hook and styles that you had not edited to {EXTENSION}/.")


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
