"""The preview's file watcher. It follows every file, as the user's code may read any of them.

It polls the files themselves, which takes a millisecond or two, and waits for no events. So a
save by renaming, a folder that is replaced, a link and a network drive need no rules of their own.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from analysis.files import snapshot, walk
from analysis.project.layout import Project, is_foreign

# Logs, compiled code and editors' backups are nobody's input.
IGNORED = re.compile(r"^(~\$|#|nohup\.out$)|(\.log|\.pyc|~)$")
PAUSE = 0.05  # These are the least seconds between polls.
IDLE = 30  # A pause is at least this many times as long as a poll takes.
# A poll reads only so much. Any further file counts as changed when it is written to no effect.
MOST_BYTES = 2**25


class Watcher:
    """Follows a project, and the folder or zip of its `data`, which need not exist yet."""

    def __init__(self, project: Project, data: Path) -> None:
        self._folders = [data.absolute(), *filter(None, [project.root])]
        self._known: dict[Path, tuple[object, object]] = {}  # Each has a signature and a digest.
        self.changes(at_once=True)

    def changes(self, at_once: bool = False) -> set[Path]:
        """The files that were added, removed or changed since the last poll.

        Unless `at_once`, it does not poll again until it has paused, so it is cheap to call.
        """
        if not at_once and time.monotonic() < self._next_poll:
            return set()
        start = time.thread_time()
        present = snapshot(self._files())
        self._next_poll: float = time.monotonic() + max(PAUSE, IDLE * (time.thread_time() - start))
        changed = self._known.keys() - present.keys()
        for file in changed:
            del self._known[file]
        budget = MOST_BYTES
        for file, found in sorted(present.items(), key=lambda entry: entry[1].size):
            earlier, digest = self._known.get(file, (None, None))
            if earlier != found and not _is_our_output(file):
                budget -= found.size
                self._known[file] = found, (budget > 0 and _digest(file)) or found
                if self._known[file][1] != digest:
                    changed.add(file)
        return changed

    def _files(self) -> Iterator[Path]:
        for place in self._folders:
            files = walk(place, is_foreign, follow_links=True) if place.is_dir() else [place]
            yield from (file for file in files if not IGNORED.search(file.name))


def _is_our_output(file: Path) -> bool:
    """Whether what the preview prints has been redirected to this file."""
    with suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(stream)) for stream in (1, 2))
    return False


def _digest(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file():  # Reading a named pipe would never end.
            return hashlib.sha256(file.read_bytes()).digest()
    return None
