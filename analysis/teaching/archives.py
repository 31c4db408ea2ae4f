"""Reads students' files and zips in memory, within limits. Nothing is extracted or run."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from analysis import limits
from analysis.errors import Problem
from analysis.files import walk
from analysis.inputs.sources import DAMAGE, Source

DEEPEST = 3  # Zips may lie inside zips this many times.
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__", "site-packages"}


class TooLarge(Problem):
    """A student's archives are past the limits."""


def is_archive(file: Source) -> bool:
    return file.filename.lower().endswith(".zip")


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in CLUTTER


def files_under(path: Path) -> Iterator[Source]:
    """The files in a folder or zip. A link might lead to the key, so it is passed over."""
    if path.is_file():
        whole = Source.of_file(path.name, path)
        yield from members(whole, named_after="") if is_archive(whole) else [whole]
        return
    for file in walk(path, skips=lambda folder: not _is_wanted(folder.name)):
        if _is_wanted(file.name) and file.is_file() and not file.is_symlink():
            yield Source.of_file(file.relative_to(path).as_posix(), file)


def members(archive: Source, named_after: str | None = None) -> list[Source]:
    """The files in a zip. Their names start with the zip's, unless `named_after` says otherwise."""
    try:
        stream = archive.opener()
        # Moving about in a member of another zip would unpack it again and again.
        is_member = isinstance(stream, zipfile.ZipExtFile)
        opened = zipfile.ZipFile(io.BytesIO(stream.read()) if is_member else stream)
    except (*DAMAGE, ValueError):
        raise Problem(f"{archive.name} is damaged, or is not a zip file.") from None
    prefix, found = archive.name if named_after is None else named_after, []
    copies = Counter[PurePosixPath]()
    for member in opened.infolist():
        steps = [step for step in member.filename.replace("\\", "/").split("/") if step.strip(".")]
        if steps and not member.is_dir() and all(map(_is_wanted, steps)):
            path = PurePosixPath(prefix, *steps)
            copies[path] += 1  # A zip may hold two files of one name.
            path = path.with_stem(f"{path.stem} ({copies[path]})") if copies[path] > 1 else path
            found.append(Source(path.as_posix(), member.file_size, partial(opened.open, member)))
    return found


def unzip_all(files: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """The files with each zip replaced by its members, and why any zip could not be opened.

    Raises `TooLarge` before more than the limits allow has been unpacked.
    """
    found, faults, unpacked = [], [], 0
    waiting = [(file, 0) for file in files]
    for file, depth in waiting:
        if not is_archive(file):
            found.append(file)
            continue
        _refuse(file, file.size, 0)
        try:
            inside = members(file) if depth < DEEPEST else []
        except Problem as fault:
            faults.append(str(fault))
            continue
        unpacked += sum(member.size for member in inside)
        waiting += [(member, depth + 1) for member in inside]
        _refuse(file, unpacked, len(waiting))
    return found, faults


def _refuse(archive: Source, size: int, count: int) -> None:
    if size > limits.SUBMISSION_BYTES or count > limits.SUBMISSION_FILES:
        raise TooLarge(
            f"{archive.name} is too large: a submission may unpack to "
            f"{limits.SUBMISSION_BYTES / 1e6:g} MB and {limits.SUBMISSION_FILES:,} files."
        )
