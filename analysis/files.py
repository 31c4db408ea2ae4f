"""Walking a folder, writing files, and telling whether a file has been written since."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


def walk(
    root: Path, skips: Callable[[Path], object] = lambda _: False, follow_links: bool = False
) -> Iterator[Path]:
    """The files under `root`, in order, without hidden ones and the subfolders that it `skips`."""
    visited = set[str]()  # A link may lead back up the tree.
    for name, folders, files in os.walk(root, followlinks=follow_links):
        if (real := os.path.realpath(name)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and not skips(Path(name, f)))
        yield from (Path(name, file) for file in sorted(files) if file[0] != ".")


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


class Signature(NamedTuple):
    """What changes whenever a file is written or replaced."""

    size: int
    modified: int
    changed: int
    inode: int


Snapshot = Mapping[Path, Signature]


def snapshot(files: Iterable[Path]) -> Snapshot:
    """The signature of each of these files that exists."""
    signatures = {}
    for file in files:
        with suppress(OSError):
            s = file.stat()
            signatures[file] = Signature(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino)
    return signatures


def is_unchanged(earlier: Snapshot) -> bool:
    return snapshot(earlier) == earlier


PACKAGE = Path(__file__).parent
# The package takes this before it loads any other module.
PACKAGE_AT_START = snapshot(PACKAGE.rglob("*.py"))
