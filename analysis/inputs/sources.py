"""Which files the user gave: loose in a folder, in its subfolders, or still zipped."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

from analysis import limits
from analysis.errors import Problem, suggestion

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
CLUTTER = {"readme.md", "thumbs.db", "desktop.ini", "__macosx", "_output"}
DEPTH = 3  # of subfolders searched
SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class Source:
    """One file, read at most once, so that its digest and its cells are of the same bytes."""

    name: str
    size: int
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, len(content), partial(io.BytesIO, content))

    @property
    def filename(self) -> str:
        return PurePosixPath(self.name.replace("\\", "/")).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.filename).suffix.lower()

    @property
    def is_table(self) -> bool:
        return self.suffix in TABLE_SUFFIXES

    def is_called(self, name: str) -> bool:
        stem = PurePosixPath(self.filename).stem
        return self.is_table and stem.casefold() == PurePosixPath(name).stem.casefold()

    @cached_property
    def content(self) -> bytes:
        refuse_bytes(self.name, self.size)
        try:
            with self.opener() as stream:
                head = stream.read(SAMPLE_BYTES)
            separators = max(map(head.count, b",;\t")) + head.count(b"\n")
            refuse_cells(self.name, int(0.95 * separators * self.size / max(len(head), 1)))
            with self.opener() as stream:
                return stream.read()
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise Problem(f"{self.name} cannot be unzipped ({error}). Unzip it by hand.") from None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def refuse_bytes(name: str, size: int) -> None:
    if size > limits.BYTES:
        raise Problem(
            f"{name} is {size / 1e9:,.2f} GB unpacked, past the limit of "
            f"{limits.BYTES / 1e9:g} GB. Use a subset of its rows."
        )


def refuse_cells(name: str, cells: int) -> None:
    if cells > limits.CELLS:
        raise Problem(
            f"{name} has more than the limit of {limits.CELLS:,} cells. Use a subset of its rows."
        )


def find_sources(path: Path) -> list[Source]:
    """Every file at `path`. Subfolders count only when the folder itself holds no table."""
    if not path.exists():
        raise Problem(f"{path} does not exist.")
    if path.is_file():
        return list(_unpack(path, path.name))
    sources: list[Source] = []
    level = [path]
    for _ in range(DEPTH + 1):
        entries = [p for folder in level for p in sorted(folder.iterdir()) if _wanted(p.name)]
        level = [entry for entry in entries if entry.is_dir()]
        for file in (entry for entry in entries if entry not in level):
            sources += _unpack(file, file.relative_to(path).as_posix())
        if any(source.is_table for source in sources):
            break
    return sources


def _wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in CLUTTER


def _unpack(path: Path, name: str) -> Iterator[Source]:
    if path.suffix.lower() != ".zip":
        yield Source(name, path.stat().st_size, lambda: path.open("rb"))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise Problem(f"{path} is damaged, or not a zip file. Download it again.") from None
    refuse_bytes(name, sum(member.file_size for member in members))
    for member in members:
        if not member.is_dir() and _wanted(PurePosixPath(member.filename).name):
            opener = partial(_open_member, path, member)
            yield Source(f"{name}/{member.filename}", member.file_size, opener)


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(member)


def pick(sources: Sequence[Source], names: Sequence[str]) -> list[Source]:
    """The files with these names, in order: all of them, or none if none is there."""
    found = {name: [source for source in sources if source.is_called(name)] for name in names}
    missing = [name for name, copies in found.items() if not copies]
    if len(missing) == len(names):
        return []
    if missing:
        spare = [s.filename for s in sources if not any(map(s.is_called, names))]
        hint = suggestion(missing[0], spare).replace("Did you mean", "Is it misnamed as")
        raise Problem(
            f"Missing from the data: {', '.join(missing)}.{hint} "
            f"These files are needed together: {', '.join(names)}."
        )
    for first, *others in found.values():
        for other in others:
            if other.sha256 != first.sha256:
                raise Problem(f"{first.name} and {other.name} differ. Keep only one of them.")
    return [copies[0] for copies in found.values()]
