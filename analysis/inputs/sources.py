"""Finds the user's files in a folder, its subfolders or a zip, and reads them within limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from analysis import limits
from analysis.errors import Problem, suggestion

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".arff", ".parquet")
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError)
CLUTTER = {"readme.md", "readme.txt", "thumbs.db", "desktop.ini", "__macosx", "_output"}
SUBFOLDER_DEPTH = 3
SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class Source:
    """One file, read at most once, so that its digest and its cells are of the same bytes.

    A compressed table, such as `a.csv.gz`, has the suffix and the content of the table inside.
    """

    name: str
    size: int
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, len(content), partial(io.BytesIO, content))

    @classmethod
    def of_file(cls, name: str, path: Path) -> "Source":
        return cls(name, path.stat().st_size, lambda: path.open("rb"))

    @cached_property
    def filename(self) -> str:
        return _as_path(self.name).name

    @property
    def suffix(self) -> str:
        """The ending that gives the content's format, in lower case."""
        return _uncompressed(self.filename).suffix

    @property
    def is_table(self) -> bool:
        return self.suffix in TABLE_SUFFIXES

    def is_called(self, name: str) -> bool:
        """Whether this is the file meant by `name`, ignoring letter case.

        A table may come in any format, so `a.xlsx` is called `a.csv`. Any other file needs its
        exact name.
        """
        own, wanted = _uncompressed(self.filename), _uncompressed(name)
        if self.is_table and wanted.suffix in (*TABLE_SUFFIXES, ""):
            return own.stem == wanted.stem
        return own.name == wanted.name

    @cached_property
    def content(self) -> bytes:
        """The file's bytes. A file that is damaged or past a limit raises a `Problem`."""
        refuse_bytes(self.name, self.size)
        try:
            if self.is_table:
                self._refuse_large_table()
            with self._open() as stream:
                return stream.read()
        except DAMAGE as error:
            if isinstance(error, OSError) and error.errno:  # The system failed, not the archive.
                raise
            raise Problem(f"{self.name} cannot be unzipped ({error}). Unzip it by hand.") from None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def _decompressor(self) -> Callable[..., Any] | None:
        return DECOMPRESSORS.get(_as_path(self.name).suffix.lower()) if self.is_table else None

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with self.opener() as stream:
            yield self._decompressor(stream) if self._decompressor else stream

    def _refuse_large_table(self) -> None:
        with self._open() as stream:
            head = stream.read(SAMPLE_BYTES)
            # A compressed file's size is learnt by running through it, which takes no memory.
            size = stream.seek(limits.BYTES + 1) if self._decompressor else self.size
        refuse_bytes(self.name, size)
        lines, delimiters = head.count(b"\n"), max(map(head.count, b",;\t|"))
        cells = lines + delimiters if 2 * delimiters >= lines else len(head.split())
        refuse_cells(self.name, int(0.95 * cells * size / max(len(head), 1)))


@dataclass(frozen=True)
class InputRecord:
    """What the report says of a file that it read."""

    name: str
    rows: int
    columns: int
    sha256: str
    notes: tuple[str, ...]


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


@lru_cache
def _uncompressed(name: str) -> PurePosixPath:
    """The name in lower case, without the ending that compressing a table adds."""
    path = _as_path(name.casefold())
    inner = PurePosixPath(path.stem)
    return inner if path.suffix in DECOMPRESSORS and inner.suffix in TABLE_SUFFIXES else path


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


def refuse_shape(name: str, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise Problem(f"{name} has {columns:,} columns, past the limit of {limits.COLUMNS:,}.")
    refuse_cells(name, rows * columns)


def find_sources(path: Path) -> list[Source]:
    """Return every file at `path`, with each zip replaced by its members.

    Subfolders count only when the folder itself holds no table. Hidden files and folders are
    left out.

    Raises:
        Problem: The path does not exist, or a zip is damaged or past the limit.
    """
    if not path.exists():
        raise Problem(f"{path} does not exist.")
    if path.is_file():
        return list(_unpack(path, path.name))
    sources: list[Source] = []
    level = [path]
    for _ in range(SUBFOLDER_DEPTH + 1):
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
        yield Source.of_file(name, path)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise Problem(f"{path} is damaged, or not a zip file. Download it again.") from None
    refuse_bytes(name, sum(member.file_size for member in members))
    for member in members:
        if not member.is_dir() and all(map(_wanted, _as_path(member.filename).parts)):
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
