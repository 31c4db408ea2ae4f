"""One student's result: finding their sheet and predictions among their files, and marking them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any, Generic, TypeVar

from analysis import limits
from analysis.errors import Problem, described
from analysis.formats import quoted
from analysis.inputs.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, Source
from analysis.teaching.answer_matching import readings
from analysis.teaching.answer_sheets import read_answers
from analysis.teaching.archives import TooLarge, opened
from analysis.teaching.contests import Entry, Labels
from analysis.teaching.key import SHEET
from analysis.teaching.names import own_name
from analysis.teaching.scoring import Score, Scorer

READABLE = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
# A file of one of these kinds may hold the answers, whatever it is called.
UNREADABLE = (".ods", ".numbers", ".xlsb", ".parquet", ".7z", ".rar", ".tar", ".gz", ".tgz")
SUSPECT = {*READABLE, *UNREADABLE} - {".txt"}
T = TypeVar("T")


class Status(StrEnum):
    """A student has the first of these that is true of any file that is asked for."""

    MISSING = "missing"
    UNREADABLE = "unreadable"
    DOUBLED = "doubled"
    INCOMPLETE = "incomplete"
    MARKED = "marked"
    RECEIVED = "received"  # Every question is marked by hand.


@dataclass(frozen=True)
class Result:
    """What one student handed in, and what it earns."""

    status: Status
    notes: Sequence[str]
    files: Sequence[str] = ()  # These were marked.
    sheet: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, Score] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    # Each question that a program marks has the share of its points, unless a person must decide.
    shares: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Search(Generic[T]):
    """Each of a student's files, tried as the file `wanted`. People and course sites rename it."""

    wanted: str
    questions: Sequence[str]  # It answers these.
    versions: Mapping[str, T]  # Each file that could be read has what it holds.
    faults: Mapping[str, str]  # Each of the others has the reason.
    named: Sequence[str]  # These files are called something like `wanted`.
    summary: Callable[[T], str]

    def outcome(self, strays: Sequence[str]) -> tuple[Status, str]:
        """Whether it can be marked, and a note. The `strays` are files that nothing explains."""
        # The blank sheet that was issued often comes back beside the filled one.
        filled = {name: version for name, version in self.versions.items() if version}
        faults = [self.faults[name] for name in self.named if name in self.faults]
        if any(version != self.found for version in filled.values()):
            each = "; ".join(f"{name} has {self.summary(held)}" for name, held in filled.items())
            return Status.DOUBLED, f"There are different versions of {self.wanted}: {each}."
        if filled:
            twice = [f"The same {self.wanted} was handed in more than once."] * (len(filled) > 1)
            return Status.MARKED, " ".join([*twice, *faults])
        if faults:
            return Status.UNREADABLE, " ".join(faults)
        absent = f"{self.wanted} is blank." if self.versions else f"No {self.wanted} was found."
        if strays:
            return Status.UNREADABLE, " ".join([absent, *(self.faults[s] for s in strays[:3])])
        return Status.INCOMPLETE, absent

    @property
    def file(self) -> str:
        return next((name for name, version in self.versions.items() if version), "")

    @property
    def found(self) -> T:
        return self.versions[self.file]


def result_of(files: Sequence[Source], scorer: Scorer) -> Result:
    """Mark one student's files. No fault in them is raised: the result tells of it."""
    if not files:
        return Result(Status.MISSING, ["No file was found under this student's id or name."])
    try:
        inside = opened(files)
    except TooLarge as fault:
        return Result(Status.UNREADABLE, [str(fault)])
    files = [file for file in inside.files if own_name(file.filename)]  # Blackboard adds a receipt.
    tried = [file for file in files if own_name(file.filename) not in scorer.issued]
    searches: list[Search[Any]] = [_for_sheet(tried, scorer)] if scorer.items else []
    searches += [_for_predictions(tried, labels) for labels in scorer.labels]

    explained = {name for search in searches for name in (*search.versions, *search.named)}
    strays = [f.name for f in tried if f.name not in explained and _suffix(f) in SUSPECT]
    outcomes = [search.outcome(strays) for search in searches]
    statuses = [status for status, _ in outcomes]
    notes = [*inside.faults, *(note for _, note in outcomes if note)]
    # What seems absent may be in a zip that did not open, or in a form that is not recognised.
    if Status.INCOMPLETE in statuses and (inside.faults or {*statuses} == {Status.INCOMPLETE}):
        held = [f"It holds {quoted([file.filename for file in files], 4)}."] if files else []
        return Result(Status.UNREADABLE, [*notes, *held])

    marked = [search for search, s in zip(searches, statuses, strict=True) if s is Status.MARKED]
    absent = [
        search for search, s in zip(searches, statuses, strict=True) if s is Status.INCOMPLETE
    ]
    sheet: Mapping[str, str] = next(
        (search.found for search in marked if search.wanted == SHEET), {}
    )
    scores = scorer.scores(sheet) if sheet else {}
    entries = {search.questions[0]: search.found for search in marked if search.wanted != SHEET}
    shares = {question: 0.0 for search in absent for question in search.questions}
    shares |= {question: each.share for question, each in {**scores, **entries}.items()}
    if words := _not_numbers(sheet, scorer):
        notes.append(f"These answers are not one number, and earn nothing: {quoted(words, 3)}.")
    status = min(statuses, key=list(Status).index, default=Status.RECEIVED)
    return Result(status, notes, [s.file for s in marked], sheet, scores, entries, shares)


def _not_numbers(sheet: Mapping[str, str], scorer: Scorer) -> list[str]:
    numeric = (item.id for item in scorer.items if not isinstance(item.answer, str))
    return [id for id in numeric if id in sheet and not readings(sheet[id])]


def _for_sheet(files: Sequence[Source], scorer: Scorer) -> Search[dict[str, str]]:
    def read(file: Source) -> dict[str, str]:
        sheet = read_answers(file, scorer.items)
        if sheet and len(_not_numbers(sheet, scorer)) == len(sheet):
            example = next(iter(sheet.values()))[:40]
            raise Problem(f"{file.name} has no answer that is a number. The first is {example!r}.")
        return sheet

    def summary(sheet: dict[str, str]) -> str:
        return f"{scorer.rows_right(sheet)} of {len(scorer.items)} right"

    tried = _try_each(files, SHEET, read, limits.SHEET_BYTES)
    return Search(SHEET, list(scorer.questions), *tried, summary)


def _for_predictions(files: Sequence[Source], labels: Labels) -> Search[Entry]:
    contest, room = labels.contest, 1000 * len(labels.ids) + 100_000
    tried = _try_each(files, contest.file, labels.entry, min(room, limits.SUBMISSION_BYTES))
    return Search(
        contest.file,
        [contest.question],
        *tried,
        lambda entry: f"an error of {entry.error.value:.6g}",
    )


def _try_each(
    files: Sequence[Source], wanted: str, read: Callable[[Source], T], largest: int
) -> tuple[dict[str, T], dict[str, str], list[str]]:
    """The `versions`, `faults` and `named` files of a `Search`."""
    word, versions, faults = PurePosixPath(wanted).stem.removesuffix("s"), {}, {}
    tables = [file for file in files if _suffix(file) in (*READABLE, *UNREADABLE)]
    for file in tables:
        try:
            if _suffix(file) in UNREADABLE:
                raise Problem(f"{file.name} is not a CSV file, an Excel workbook or a zip.")
            if file.size > largest:
                raise Problem(f"{file.name} is too large to be {wanted}.")
            versions[file.name] = read(file)
        except Problem as fault:
            faults[file.name] = str(fault)
        except Exception as error:  # Whatever one file does to a reader, the class is still marked.
            faults[file.name] = f"{file.name} cannot be read. {described(error)}"
    return versions, faults, [f.name for f in tables if word in own_name(f.filename).lower()]


def _suffix(file: Source) -> str:
    return PurePosixPath(file.filename).suffix.lower()
