"""Noticing which of a report's files have changed.

It looks at the files themselves, which takes a millisecond or two, and waits for no events. So a
save by renaming, a folder that is replaced, a link and a network drive need no rules of their own.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from analysis.core import reads
from analysis.core.project import ASSETS, Project, own_files
from analysis.inputs.sources import SUBFOLDER_DEPTH, TABLE_SUFFIXES

# Plain text is left out, as it may well be a log of this very preview.
CODE_AND_TABLES = {".py", ".json", *TABLE_SUFFIXES} - {".txt"}
FOLLOWED = re.compile(
    "|".join([ASSETS.pattern, *(rf"\{ending}$" for ending in CODE_AND_TABLES)]), re.IGNORECASE
)
PAUSE = 0.05  # These are the least seconds between looks.
IDLE = 30  # A pause is at least this many times as long as a look takes.
MOST_BYTES = 2**22  # A larger file counts as changed whenever it is written, even to no effect.


class Watcher:
    """Follows a project's documents, code and data.

    Args:
        project: The project.
        data: The folder or zip that holds the data. It need not exist yet.
    """

    def __init__(self, project: Project, data: Path) -> None:
        self._root, self.data, self._also = project.root, data.absolute(), set[Path]()
        self._known: dict[Path, tuple[object, object]] = {}  # Each has a stamp and a digest.
        self.changes(at_once=True)

    def follow(self, files: Iterable[Path], read_since: float) -> None:
        """Follow these too. One that was written after that time is reported as changed."""
        self._also |= (new := set(files) - self._also)
        for file, found in _looked_at(new - self._known.keys()):
            if found.st_ctime < read_since:
                self._known[file] = _stamp(found), _digest(file, found)

    def changes(self, at_once: bool = False) -> set[Path]:
        """The files that were added, removed or changed since the last look.

        Unless `at_once`, it does not look again until it has paused, so it is cheap to call.
        """
        if not at_once and time.monotonic() < self._next_look:
            return set()
        start = time.thread_time()
        own = own_files(self._root, FOLLOWED) if self._root else ()
        present = dict(_looked_at([*own, *self._data_files(), *self._also]))
        self._next_look: float = time.monotonic() + max(PAUSE, IDLE * (time.thread_time() - start))
        changed = self._known.keys() - present.keys()
        for file in changed:
            del self._known[file]
        for file, found in present.items():
            stamp, digest = self._known.get(file, (None, None))
            if stamp != _stamp(found):
                self._known[file] = _stamp(found), _digest(file, found)
                changed |= {file} if self._known[file][1] != digest else set()
        return changed

    def _data_files(self) -> Iterator[Path]:
        if not self.data.is_dir():
            yield self.data
        for name, folders, files in os.walk(self.data, followlinks=True):
            is_deepest = len(Path(name).parts) - len(self.data.parts) == SUBFOLDER_DEPTH
            folders[:] = [] if is_deepest else filter(_may_be_data, folders)
            yield from (Path(name, file) for file in files if _may_be_data(file))


def _may_be_data(name: str) -> bool:
    is_ours = name in ("_output", "__pycache__", "nohup.out") or name.endswith(".log")
    return not (is_ours or name.startswith((".", "~$")))


def _looked_at(files: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    for file in files:
        with suppress(OSError):  # It may have gone just now, or not be there yet.
            yield file, file.stat()


def _stamp(found: os.stat_result) -> tuple[int, ...]:
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


def _digest(file: Path, found: os.stat_result) -> object:
    with suppress(OSError):
        if found.st_size <= MOST_BYTES:
            return reads.digests([file])[file]
    return _stamp(found)
