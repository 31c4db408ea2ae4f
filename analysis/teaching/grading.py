"""Marks one student's submission: finds the answer sheet and predictions, and scores them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any, Generic, NamedTuple, Self, TypeVar

from analysis import limits
from analysis.errors import Problem, described
from analysis.formats import quoted
from analysis.inputs.sources import TABLE_SUFFIXES, TEXT_SUFFIXES, WORKBOOK_SUFFIXES, Source
from analysis.teaching.answer_matching import is_right
from analysis.teaching.answer_sheets import AnswerSheet, read_answers
from analysis.teaching.archives import TooLarge, unzip_all
from analysis.teaching.contests import Entry, HiddenLabels
from analysis.teaching.key import PAPER, SHEET
from analysis.teaching.scoring import Score, Scorer
from analysis.teaching.sites import original_name

READABLE = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
# A file of one of these kinds may hold the answers, whatever it is called.
UNREADABLE = (
    *(suffix for suffix in TABLE_SUFFIXES if suffix not in READABLE),
    *(".ods", ".numbers", ".xlsb", ".7z", ".rar", ".tar", ".gz", ".tgz"),
)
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
class StudentResult:
    status: Status
    notes: Sequence[str]
    files: Sequence[str] = ()  # These were marked.
    documents: Sequence[Sequence[Source]] = ()  # Each upload has its PDFs, the latest first.
    sheet: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, Score] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    # Each question that a program marks has the share of its points, unless a person must decide.
    shares: Mapping[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class FileSearch(Generic[T]):
    """Tries each of a student's files as the file `wanted`, which people and sites rename."""

    wanted: str
    questions: Sequence[str]  # It answers these.
    summary: Callable[[T], str]
    versions: dict[str, T] = field(default_factory=dict)  # What each readable file holds.
    faults: dict[str, str] = field(default_factory=dict)  # Why each of the others is not it.
    named: list[str] = field(default_factory=list)  # These are called something like `wanted`.

    def run(self, files: Sequence[Source], read: Callable[[Source], T], most_bytes: int) -> Self:
        word = PurePosixPath(self.wanted).stem.removesuffix("s")
        for file in (file for file in files if _suffix(file) in (*READABLE, *UNREADABLE)):
            if word in original_name(file.filename).lower():
                self.named.append(file.name)
            try:
                if _suffix(file) in UNREADABLE:
                    raise Problem(f"{file.name} is not a CSV file, an Excel workbook or a zip.")
                if file.size > most_bytes:
                    raise Problem(f"{file.name} is too large to be {self.wanted}.")
                self.versions[file.name] = read(file)
            except Problem as fault:
                self.faults[file.name] = str(fault)
            except Exception as error:  # Whatever one file does to a reader, the class is marked.
                self.faults[file.name] = f"{file.name} cannot be read. {described(error)}"
        return self

    def outcome(self, strays: Sequence[str]) -> tuple[Status, str]:
        """Whether it can be marked, and a note. The `strays` are files that nothing explains."""
        # The blank sheet that was issued often comes back beside the filled one.
        filled = {name: version for name, version in self.versions.items() if version}
        faults = [self.faults[name] for name in self.named if name in self.faults]
        if any(version != self.found for version in filled.values()):
            each = "; ".join(f"{name} has {self.summary(held)}" for name, held in filled.items())
            return Status.DOUBLED, f"There are different versions of {self.wanted}: {each}."
        if len(filled) > 1:
            faults.insert(0, f"The same {self.wanted} was handed in more than once.")
        if filled:
            return Status.MARKED, " ".join(faults)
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


class SearchResult(NamedTuple):
    search: FileSearch[Any]
    status: Status
    note: str


def mark_submission(uploads: Sequence[Sequence[Source]], scorer: Scorer) -> StudentResult:
    """Mark the files of a student's uploads, the latest first. A fault in them is never raised.

    Each file that is asked for is taken from the latest upload that has it.
    """
    if not uploads:
        return StudentResult(Status.MISSING, ["No file was found under this student's id or name."])
    try:
        opened = [_opened(files) for files in uploads]
    except TooLarge as fault:
        return StudentResult(Status.UNREADABLE, [str(fault)])
    files, zip_faults = opened[0]
    outcomes, notes = _search(files, scorer), list(zip_faults)
    for earlier, faults in opened[1:]:
        if zip_faults:  # What seems absent may be in a zip that did not open.
            break
        for at, (search, status, note) in enumerate(_search(earlier, scorer)):
            if outcomes[at].status is Status.INCOMPLETE and status is not Status.INCOMPLETE:
                source = f"No later upload has {search.wanted}, so an earlier one's counts."
                outcomes[at] = SearchResult(search, status, f"{source} {note}".strip())
        if any(outcome.status is Status.INCOMPLETE for outcome in outcomes):
            notes += (zip_faults := faults)
    notes += [outcome.note for outcome in outcomes if outcome.note]
    documents = [list(filter(_is_pdf, files)) for files, _ in opened]

    seen = {outcome.status for outcome in outcomes}
    if seen == {Status.INCOMPLETE} or (zip_faults and Status.INCOMPLETE in seen):
        if files:
            notes.append(f"It holds {quoted([file.filename for file in files], 4)}.")
        return StudentResult(Status.UNREADABLE, notes, documents=documents)
    return replace(_scored(outcomes, notes, scorer), documents=documents)


def holds_pdf(uploads: Sequence[Sequence[Source]]) -> bool:
    with suppress(TooLarge):
        return any(_is_pdf(file) for files in uploads for file in _opened(files)[0])
    return False


def _opened(files: Sequence[Source]) -> tuple[list[Source], list[str]]:
    files, faults = unzip_all(files)
    return [f for f in files if original_name(f.filename)], faults  # Blackboard adds a receipt.


def _is_pdf(file: Source) -> bool:
    return _suffix(file) == ".pdf" and original_name(file.filename) != PAPER


def _search(files: Sequence[Source], scorer: Scorer) -> list[SearchResult]:
    """Look for each file that is asked for."""
    files = [file for file in files if original_name(file.filename) not in scorer.issued]
    searches: list[FileSearch[Any]] = [_for_sheet(files, scorer)] if scorer.items else []
    searches += [_for_predictions(files, labels) for labels in scorer.labels]
    explained = {name for search in searches for name in (*search.versions, *search.named)}
    strays = [f.name for f in files if f.name not in explained and _suffix(f) in SUSPECT]
    return [SearchResult(search, *search.outcome(strays)) for search in searches]


def _scored(outcomes: Sequence[SearchResult], notes: list[str], scorer: Scorer) -> StudentResult:
    """An absent file earns nothing. Whatever is unreadable or doubled is left for a person."""
    files, sheet, entries = [], AnswerSheet({}), {}
    shares: dict[str, float] = {}
    for search, status, _ in outcomes:
        if status is Status.INCOMPLETE:
            shares |= dict.fromkeys(search.questions, 0.0)
        elif status is Status.MARKED:
            files.append(search.file)
            if search.wanted == SHEET:
                sheet = search.found
            else:
                entries[search.questions[0]] = search.found
    scores = scorer.scores(sheet.answers) if sheet else {}
    shares |= {question: entry.share for question, entry in entries.items()}
    shares |= {question: score.share for question, score in scores.items() if not score.unreadable}

    statuses = [outcome.status for outcome in outcomes]
    if sheet.joined:
        notes.append(f"A comma was read as a decimal comma in {quoted(sheet.joined)}.")
    if unreadable := [answer for score in scores.values() for answer in score.unreadable]:
        shown = ", ".join(f"{each.item.id} ({each.typed[:40]!r})" for each in unreadable[:3])
        more = f" and {len(unreadable) - 3} more" if unreadable[3:] else ""
        notes.append(f"The program leaves {shown}{more} for a person to read.")
        statuses.append(Status.UNREADABLE)
    worst = min(statuses, key=list(Status).index, default=Status.RECEIVED)
    return StudentResult(
        worst, notes, files, sheet=sheet.answers, scores=scores, entries=entries, shares=shares
    )


def _for_sheet(files: Sequence[Source], scorer: Scorer) -> FileSearch[AnswerSheet]:
    def read(file: Source) -> AnswerSheet:
        sheet = read_answers(file, scorer.items)
        given = [(typed, item) for item in scorer.items if (typed := sheet.answers.get(item.id))]
        # Prose that mentions the items is not a second version of the sheet.
        if given and all(is_right(typed, item, rounding=0) is None for typed, item in given):
            example = given[0][0][:40]
            raise Problem(f"{file.name} has no answer that can be read. The first is {example!r}.")
        return sheet

    def summary(sheet: AnswerSheet) -> str:
        return f"{scorer.rows_right(sheet.answers)} of {len(scorer.items)} right"

    return FileSearch(SHEET, list(scorer.questions), summary).run(files, read, limits.SHEET_BYTES)


def _for_predictions(files: Sequence[Source], labels: HiddenLabels) -> FileSearch[Entry]:
    def summary(entry: Entry) -> str:
        return f"an error of {entry.error.value:.6g}"

    most_bytes = min(1000 * len(labels.ids) + 100_000, limits.SUBMISSION_BYTES)
    search = FileSearch(labels.contest.file, [labels.contest.question], summary)
    return search.run(files, labels.entry, most_bytes)


def _suffix(file: Source) -> str:
    return PurePosixPath(file.filename).suffix.lower()
