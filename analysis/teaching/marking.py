"""Marking one sheet against its key, and saying what probably went wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.core.marks import Value
from analysis.core.settings import Marking
from analysis.errors import Problem
from analysis.inputs.sources import Source
from analysis.teaching.key import SHEET, EditionKey, Item, Question
from analysis.teaching.sheets import read_answers
from analysis.teaching.typed import matches, readings

# A slip must explain this share of a question's answers. One or two may match by chance.
EXPLAINED = 0.75


@dataclass(frozen=True)
class Verdict:
    """One row of a sheet, marked."""

    item: Item
    typed: str
    right: Value
    is_right: bool


@dataclass(frozen=True)
class Marked:
    """One question of a sheet, marked."""

    verdicts: Sequence[Verdict]
    convention: str = ""  # It was marked under this accepted convention, if not under the key's.
    cause: str = ""  # This is the likely cause of its wrong answers.

    @property
    def right(self) -> int:
        return sum(verdict.is_right for verdict in self.verdicts)

    @property
    def share(self) -> float:
        return self.right / len(self.verdicts)


@dataclass(frozen=True)
class Marker:
    """One edition's key, ready to mark sheets."""

    key: EditionKey
    answers: Mapping[str, Value]
    rules: Marking

    @classmethod
    def read(cls, folder: Path, key: EditionKey, rules: Marking) -> "Marker":
        """The right answers come from the key's own sheet, so that a correction there counts."""
        items = [item for question in key.questions.values() for item in question.items]
        path, answers = folder / SHEET, {}
        file = Source.of_file(str(path), path)
        typed = read_answers(file, [item.id for item in items]) if items else {}
        for item in items:
            numbers = readings(cell := typed.get(item.id, ""))
            if not (cell if item.is_text else numbers):
                raise Problem(f"{path} has no answer for {item.id}. Put it back.")
            answers[item.id] = cell if item.is_text else numbers[0].value
        return cls(key, answers, rules)

    def mark(self, sheet: Mapping[str, str]) -> dict[str, Marked]:
        """Each question of the sheet. All of a question is marked under one convention."""
        marked = {}
        for id, question in self.key.questions.items():
            accepted = {n: v for n, v in question.conventions.items() if n in self.rules.accept}
            ways = [self._under(question, v, sheet, n) for n, v in accepted.items()]
            marked[id] = max([self._under(question, (), sheet), *ways], key=lambda way: way.right)
        return marked

    def diagnose(self, sheet: Mapping[str, str]) -> dict[str, Marked]:
        """The same, with the likely cause of each question's wrong answers if one is known."""
        marked = self.mark(sheet)
        return {
            id: replace(each, cause=self._slip(id, each, sheet) or _otherwise(each, marked))
            for id, each in marked.items()
        }

    def _under(
        self,
        question: Question,
        values: Sequence[Value | None],
        sheet: Mapping[str, str],
        convention: str = "",
    ) -> Marked:
        verdicts = []
        for item, other in zip(question.items, values or [None] * len(question.items), strict=True):
            typed, right = sheet.get(item.id, ""), self.answers[item.id] if other is None else other
            verdicts.append(
                Verdict(item, typed, right, matches(typed, right, item, self.rules.rounding))
            )
        return Marked(verdicts, convention)

    def _slip(self, id: str, marked: Marked, sheet: Mapping[str, str]) -> str:
        """The slip that explains most answers. Of equally good ones, the part's first wins."""
        question, given = self.key.questions[id], sum(bool(v.typed) for v in marked.verdicts)
        if marked.right == given:
            return ""
        unaccepted = {
            f"it follows another convention than the handout's ({name})": values
            for name, values in question.conventions.items()
        }
        explained = {
            cause: self._under(question, values, sheet).right
            for cause, values in {**question.slips, **unaccepted}.items()
        }
        best = max(explained, key=explained.__getitem__, default="")
        enough = max(EXPLAINED * given, (marked.right + given + 1) / 2)
        return best if best and explained[best] >= enough else ""


def _otherwise(question: Marked, marked: Mapping[str, Marked]) -> str:
    """The part's cause for rows that are mostly wrong while another question is right."""
    causes = {pair: None for v in question.verdicts for pair in v.item.otherwise.items()}
    for other, cause in causes:
        rows = [v for v in question.verdicts if v.typed and v.item.otherwise.get(other) == cause]
        is_mostly_wrong = 2 * sum(verdict.is_right for verdict in rows) < len(rows)
        if is_mostly_wrong and other in marked and marked[other].share == 1:
            return cause
    return ""
