"""A snapshot of some files, which tells whether any of them has been written since."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Signature(NamedTuple):
    """What changes whenever a file is written or replaced."""

    size: int
    modified: int
    changed: int
    inode: int


def signature(file: Path) -> Signature | None:
    with suppress(OSError):
        found = file.stat()
        return Signature(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)
    return None


@dataclass(frozen=True)
class Snapshot:
    signatures: Mapping[Path, Signature | None]

    @classmethod
    def of(cls, files: Iterable[Path]) -> "Snapshot":
        return cls({file: signature(file) for file in files})

    def is_current(self) -> bool:
        return self == Snapshot.of(self.signatures)


# The package takes this before it loads any other module.
PACKAGE_AT_START = Snapshot.of(Path(__file__).parent.rglob("*.py"))
