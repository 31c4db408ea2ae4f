"""The instructor's key, as it is stored. It is plain data, so the marks need no part's code.

    key/class.json            the secret, the questions with their points, and what was issued
    key/roster-N.json         each export of a course site that the class was issued with
    key/ID/answers.csv        the right answers; an instructor may correct them here
    key/ID/marking.json       how each is compared, and what common mistakes give, if that is quick
    key/ID/edition.json       a copy of the record that the student has
    key/ID/…                  the hidden files

Without a roster there is one edition, whose files lie beside class.json.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from analysis.engine.edition import changed_since
from analysis.engine.settings import Marking
from analysis.errors import Problem
from analysis.exhibits.marks import Contest, Lazy, Mark, Value
from analysis.exhibits.tables import to_csv
from analysis.formats import quoted
from analysis.teaching.roster import Roster, Student

ISSUE = "issue"  # This folder beside the key holds what the students get.
CLASS, MARKING, SHEET = "class.json", "marking.json", "answers.csv"
PAPER, ROSTER = "questions.pdf", "roster-{:03}.json"
ITEM, ANSWER = "item", "answer"
COLUMNS = (ITEM, "asked", ANSWER)
T = TypeVar("T")


@dataclass(frozen=True)
class ClassKey:
    secret: str  # All that is random in the data follows from this.
    has_roster: bool
    parts: Sequence[str]
    settings: Mapping[str, str]  # Each has a digest.
    data: Mapping[str, str]  # Each file that the instructor gave has its SHA-256.
    points: Mapping[str, float]  # The questions are in the handout's order.
    format: Literal[1, 2] = 2  # In format 1, all the parts draw from one random stream.
    by_hand: Mapping[str, float] = field(default_factory=dict)  # See `marking.by_hand`.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The handout has these.
    written: Mapping[str, Any] = field(default_factory=dict)  # These are the parts' settings.

    def refuse_other_points(self, rules: Marking, folder: Path) -> None:
        """Raise Problem if the settings give other points than the key in this folder."""
        for setting in ("points", "by_hand"):
            if changed := changed_since(getattr(self, setting), getattr(rules, setting)):
                raise Problem(
                    f"The handout gave other points for {quoted(changed)} than workings.marking."
                    f"{setting} does. Restore them there, or change them in {folder / CLASS} too."
                )


@dataclass(frozen=True)
class Item:
    """One row of the sheet. `analysis.mark` explains the fields."""

    id: str
    asked: str
    answer: Value
    exact: bool
    within: float
    otherwise: Mapping[str, str]
    choices: Sequence[str] = ()
    takes_several: bool = False


@dataclass(frozen=True)
class Question:
    """The rows of one question, and a value for each row under every other way of working."""

    items: Sequence[Item]
    slips: Mapping[str, Sequence[Value | None]]  # None stands for the right value.
    conventions: Mapping[str, Sequence[Value | None]]
    is_deferred: bool = False  # The part has more of these values, which it gives on request.


@dataclass(frozen=True)
class EditionKey:
    student: Student | None
    place: int  # This is the student's place in the order in which editions were issued.
    questions: Mapping[str, Question]
    contests: Sequence[Contest]

    @property
    def items(self) -> list[Item]:
        return [item for question in self.questions.values() for item in question.items]

    @property
    def choices(self) -> dict[str, Sequence[str]]:
        return {item.id: list(item.choices) for item in self.items if item.choices}

    def by_hand(self, questions: Iterable[str]) -> list[str]:
        """Those of the questions that no program marks."""
        marked = {*self.questions, *(contest.question for contest in self.contests)}
        return [question for question in questions if question not in marked]


def edition_key(
    student: Student | None, place: int, marks: Sequence[Mark], contests: Sequence[Contest]
) -> EditionKey:
    """The key for these marks, of which those of one question must lie together."""
    questions = {}
    for question, group in groupby(marks, lambda mark: mark.question):
        own = list(group)
        items = [_item(f"{question}.{n}", mark) for n, mark in enumerate(own, 1)]
        others = ([mark.slips for mark in own], [mark.conventions for mark in own])
        is_deferred = any(callable(row) for rows in others for row in rows)
        slips, conventions = map(_by_name, others)
        questions[question] = Question(items, slips, conventions, is_deferred)
    return EditionKey(student, place, questions, contests)


def _item(id: str, mark: Mark) -> Item:
    tolerance, choices = (mark.exact, mark.within), (mark.choices, mark.takes_several)
    return Item(id, mark.asked, mark.value, *tolerance, mark.otherwise, *choices)


def _by_name(rows: Sequence[Mapping[str, Value] | Lazy]) -> dict[str, list[Value | None]]:
    known = [{} if callable(row) else row for row in rows]
    names = dict.fromkeys(name for row in known for name in row)
    return {name: [row.get(name) for row in known] for name in names}


def sheet(key: EditionKey, filled: bool) -> bytes:
    """answers.csv, blank or with the right answer in each row."""
    rows = ((item.id, item.asked, item.answer if filled else "") for item in key.items)
    return to_csv([COLUMNS, *rows])


def dump(record: Any, indent: int | None = 1) -> bytes:
    """A record as the JSON that `load` reads."""
    return json.dumps(record, default=vars, indent=indent).encode()


def load(kind: type[T], path: Path) -> T:
    """The record in a file of the key. Raises Problem if the file is damaged."""
    try:
        return TypeAdapter(kind).validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"{name}: " for name in fault["loc"])
        raise Problem(f"{path} is damaged ({place}{fault['msg']}). Restore it.") from None


def rosters_in(folder: Path) -> list[Roster]:
    """The exports that the class was issued with, the latest last."""
    return [load(Roster, file) for file in sorted(folder.glob(ROSTER.replace("{:03}", "*")))]


def editions_in(folder: Path) -> dict[Path, EditionKey]:
    """The keys in this folder and in its students' folders, in the order of their issue."""
    files = [*folder.glob(MARKING), *folder.glob(f"[!.]*/{MARKING}")]
    keys = {file.parent: load(EditionKey, file) for file in files}
    return dict(sorted(keys.items(), key=lambda entry: entry[1].place))
