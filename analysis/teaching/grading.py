"""One student's result: finding their sheet and predictions among their files, and marking them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any, Generic, TypeVar

from analysis import limits
from analysis.errors import Problem, described, some
from analysis.inputs.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, Source
from analysis.teaching.archives import TooLarge, opened
from analysis.teaching.contests import Entry, Labels
from analysis.teaching.key import SHEET
from analysis.teaching.marking import Marked, Marker
from analysis.teaching.names import own_name
from analysis.teaching.sheets import read_answers

READABLE = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
WRITTEN_WORK = (".pdf", ".doc", ".docx", ".html", ".md", ".qmd", ".tex", ".py", ".ipynb", ".r")
T = TypeVar("T")


class Status(StrEnum):
    """A student has the first of these that is true of any of their files."""

    MISSING = "missing"
    UNREADABLE = "unreadable"
    DOUBLED = "doubled"
    INCOMPLETE = "incomplete"
    MARKED = "marked"
    RECEIVED = "received"  # Every question is marked by hand.


@dataclass(frozen=True)
class Found(Generic[T]):
    """What came of looking for one of the files that are asked for."""

    status: Status
    note: str = ""
    content: T | None = None


@dataclass(frozen=True)
class Result:
    """What one student handed in, and what it earns."""

    status: Status
    notes: Sequence[str]
    sheet: Mapping[str, str] = field(default_factory=dict)
    marked: Mapping[str, Marked] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    # Each question that a program marks has the share of its points, unless a person must decide.
    shares: Mapping[str, float] = field(default_factory=dict)


def result_of(files: Sequence[Source], marker: Marker, labels: Sequence[Labels]) -> Result:
    """Mark one student's files. No fault in them is raised: the result tells of it."""
    if not files:
        return Result(Status.MISSING, ["Nothing was handed in."])
    try:
        inside = opened(files)
    except TooLarge as fault:
        return Result(Status.UNREADABLE, [str(fault)])
    files = [file for file in inside.files if own_name(file.filename)]  # Blackboard adds a receipt.

    sheet = _sheet(files, marker) if marker.answers else Found(Status.MARKED, "", {})
    entries = {own.contest.question: _entry(files, own) for own in labels}
    pieces: list[Found[Any]] = [*([sheet] if marker.answers else []), *entries.values()]
    absent = [piece.status is Status.INCOMPLETE for piece in pieces]
    notes = [*inside.faults, *filter(None, (piece.note for piece in pieces))]
    # What seems absent may be in a zip that did not open, or in a form that is not recognised.
    if any(absent) and (inside.faults or all(absent)):
        held = f"It holds {some([file.filename for file in files], 4)}." if files else ""
        return Result(Status.UNREADABLE, [*notes, *filter(None, [held])])

    marked = marker.diagnose(sheet.content) if sheet.content is not None else {}
    scored = {id: entry.content for id, entry in entries.items() if entry.content}
    shares = {id: 0.0 for id, entry in entries.items() if entry.status is Status.INCOMPLETE}
    shares |= dict.fromkeys(marker.key.questions if sheet.status is Status.INCOMPLETE else (), 0.0)
    shares |= {id: question.share for id, question in marked.items()}
    shares |= {id: entry.share for id, entry in scored.items()}
    status = min((p.status for p in pieces), key=list(Status).index, default=Status.RECEIVED)
    return Result(status, notes, sheet.content or {}, marked, scored, shares)


def _sheet(files: Sequence[Source], marker: Marker) -> Found[dict[str, str]]:
    def read(file: Source) -> dict[str, str]:
        return read_answers(file, marker.answers)

    sheets, faults = _read_each(files, SHEET, read, limits.SHEET_BYTES)
    # The blank sheet that was issued often comes back beside the filled one.
    filled = {name: sheet for name, sheet in sheets.items() if sheet}
    if sheets and not filled and not faults:
        return Found(Status.INCOMPLETE, f"{next(iter(sheets))} is blank.")

    def score(sheet: dict[str, str]) -> str:
        right = sum(question.right for question in marker.mark(sheet).values())
        return f"{right} of {len(marker.answers)} right"

    return _only(filled, faults, SHEET, lambda sheet: sorted(sheet.items()), score)


def _entry(files: Sequence[Source], labels: Labels) -> Found[Entry]:
    name, room = labels.contest.file, 100 * len(labels.ids) + 10_000
    entries, faults = _read_each(files, name, labels.entry, room)
    return _only(
        entries,
        faults,
        name,
        lambda entry: entry.predicted.tobytes(),
        lambda entry: f"an error of {entry.error.value:.4g}",
    )


def _read_each(
    files: Sequence[Source], name: str, read: Callable[[Source], T], largest: int
) -> tuple[dict[str, T], list[str]]:
    """What each file gives that `read` accepts, and why each that is called like `name` does not.

    A file is known by what it holds, since people and course sites rename it.
    """
    word, contents, faults = PurePosixPath(name).stem.removesuffix("s"), {}, []
    for file in files:
        suffix = PurePosixPath(file.filename).suffix.lower()
        is_named = word in own_name(file.filename).lower() and suffix not in WRITTEN_WORK
        try:
            if suffix not in READABLE:
                raise Problem(f"{file.name} is neither CSV nor an Excel workbook.")
            if file.size > (limits.SUBMISSION_BYTES if is_named else largest):
                raise Problem(f"{file.name} is too large.")
            contents[file.name] = read(file)
        except Problem as fault:
            faults += [str(fault)] if is_named else []
        except Exception as error:  # Whatever one file does to a reader, the class is still marked.
            faults += [f"{file.name} cannot be read. {described(error)}"] if is_named else []
    return contents, faults


def _only(
    contents: Mapping[str, T],
    faults: Sequence[str],
    name: str,
    essence: Callable[[T], object],
    score: Callable[[T], str],
) -> Found[T]:
    """The one version of a file. Copies that say the same are one version."""
    if len({repr(essence(content)) for content in contents.values()}) > 1:
        versions = "; ".join(f"{file} has {score(content)}" for file, content in contents.items())
        return Found(Status.DOUBLED, f"There are different versions of {name}: {versions}.")
    if contents:
        twice = [f"The same {name} was handed in more than once."] * (len(contents) > 1)
        return Found(Status.MARKED, " ".join([*twice, *faults]), next(iter(contents.values())))
    if faults:
        return Found(Status.UNREADABLE, " ".join(faults))
    return Found(Status.INCOMPLETE, f"No {name} was found.")
