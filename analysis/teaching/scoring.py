"""Scores an answer sheet against its key, and finds the likely cause of wrong answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.engine.edition import RECORD, Issued
from analysis.engine.settings import Marking
from analysis.errors import Problem
from analysis.exhibits.marks import Value
from analysis.inputs.sources import Source
from analysis.teaching.answer_matching import is_right, parse_numbers
from analysis.teaching.answer_sheets import read_answers
from analysis.teaching.archives import files_under
from analysis.teaching.contests import HiddenLabels
from analysis.teaching.key import SHEET, EditionKey, Item, Question, load

# A cause must explain this share of the answers that it bears on. A few may match by chance.
EXPLAINED = 0.75


@dataclass(frozen=True)
class MarkedAnswer:
    """One row of a sheet. The item holds the answer that it was compared with."""

    item: Item
    typed: str
    is_right: bool | None  # None leaves an answer that cannot be read to a person.


@dataclass(frozen=True)
class Score:
    """One question of a sheet, marked."""

    answers: Sequence[MarkedAnswer]
    convention: str = ""  # It was marked under this accepted convention, if not under the key's.
    cause: str = ""  # This is the likely cause of its wrong answers.
    explained: Sequence[str] = ()  # If it was worked out for only some items, it fits these.

    @property
    def rows_right(self) -> int:
        return sum(bool(answer.is_right) for answer in self.answers)

    @property
    def unreadable(self) -> list[MarkedAnswer]:
        return [answer for answer in self.answers if answer.is_right is None]

    @property
    def has_wrong(self) -> bool:
        return any(answer.is_right is False for answer in self.answers if answer.typed)

    @property
    def share(self) -> float:
        return self.rows_right / len(self.answers)


@dataclass(frozen=True)
class Scorer:
    """The key for one set of issued data, read from its folder and ready to mark work."""

    student: str  # This is the id of the student who was issued it, unless the whole class was.
    questions: Mapping[str, Question]
    as_issued: Mapping[str, Question]  # These lack the instructor's corrections.
    labels: Sequence[HiddenLabels]
    issued: Sequence[str]  # These are the names of its data files.
    rules: Marking

    @classmethod
    def read(cls, folder: Path, key: EditionKey, rules: Marking) -> "Scorer":
        """An answer that the instructor has corrected in the key's own sheet counts."""
        path, items = folder / SHEET, key.items
        sheet = read_answers(Source.of_file(str(path), path), items).answers if items else {}
        questions = {
            id: replace(each, items=[_corrected(item, sheet, path, rules) for item in each.items])
            for id, each in key.questions.items()
        }
        labels = [HiddenLabels.read(contest, list(files_under(folder))) for contest in key.contests]
        issued = list(load(Issued, folder / RECORD).files)
        student = key.student.id if key.student else ""
        return cls(student, questions, key.questions, labels, issued, rules)

    @property
    def items(self) -> list[Item]:
        return [item for question in self.questions.values() for item in question.items]

    def rows_right(self, sheet: Mapping[str, str]) -> int:
        return sum(self._score(each, sheet).rows_right for each in self.questions.values())

    def scores(self, sheet: Mapping[str, str]) -> dict[str, Score]:
        """Each question's score, with the likely cause of its wrong answers if one is known."""
        scores = {id: self._score(question, sheet) for id, question in self.questions.items()}
        for id, score in scores.items():
            score = self._diagnosed(self.questions[id], score, sheet)
            scores[id] = replace(score, cause=score.cause or _fallback_cause(score, scores))
        return scores

    def _score(self, question: Question, sheet: Mapping[str, str]) -> Score:
        """All of a question is marked under one convention, the one that suits it best."""
        accepted = [
            replace(self._against(values, question, sheet), convention=name)
            for name, values in question.conventions.items()
            if name in self.rules.accept
        ]
        usual = self._against([None] * len(question.items), question, sheet)
        return max([usual, *accepted], key=lambda score: score.rows_right)

    def _against(
        self, values: Sequence[Value | None], question: Question, sheet: Mapping[str, str]
    ) -> Score:
        answers = []
        for item, value in zip(question.items, values, strict=True):
            item = item if value is None else replace(item, answer=value)
            typed = sheet.get(item.id, "")
            answers.append(MarkedAnswer(item, typed, is_right(typed, item, self.rules.rounding)))
        return Score(answers)

    def _diagnosed(self, question: Question, score: Score, sheet: Mapping[str, str]) -> Score:
        """With the common mistake that explains most answers. Of equal ones, the first is taken."""
        if not score.has_wrong:
            return score
        conventions = {
            f"it follows another convention than the handout's ({name})": values
            for name, values in question.conventions.items()
        }
        for causes in (question.slips, conventions):
            # A part may work out its mistakes for a few items only, to save time.
            rows = [
                at
                for at, answer in enumerate(score.answers)
                if answer.typed and any(values[at] is not None for values in causes.values())
            ]
            few = replace(question, items=[question.items[at] for at in rows])
            tried = {
                cause: self._against([values[at] for at in rows], few, sheet)
                for cause, values in causes.items()
            }
            best = max(tried, key=lambda cause: tried[cause].rows_right, default="")
            right = sum(bool(score.answers[at].is_right) for at in rows)
            most_wrong_ones = (right + len(rows) + 1) / 2
            if best and tried[best].rows_right >= max(EXPLAINED * len(rows), most_wrong_ones):
                fitting = [answer.item.id for answer in tried[best].answers if answer.is_right]
                is_partial = len(rows) < sum(bool(answer.typed) for answer in score.answers)
                return replace(score, cause=best, explained=fitting if is_partial else ())
        return score


def _corrected(item: Item, sheet: Mapping[str, str], path: Path, rules: Marking) -> Item:
    """A spreadsheet may have rounded the key's own sheet, and that corrects nothing."""
    if is_right(cell := sheet.get(item.id, ""), item, rules.rounding):
        return item
    if cell and isinstance(item.answer, str):
        return replace(item, answer=cell)
    if not (numbers := parse_numbers(cell)):
        raise Problem(f"{path} has no answer for {item.id}. Put it back.")
    value, unit = numbers[0].value, numbers[0].last_place
    its_own_rounding = min(unit / 2 / abs(value), rules.rounding) if value else 0.0
    return replace(item, answer=value, within=max(item.within, its_own_rounding))


def _fallback_cause(score: Score, scores: Mapping[str, Score]) -> str:
    """The cause that the part gives under `otherwise`, if the answers bear it out."""
    causes = dict.fromkeys(pair for a in score.answers for pair in a.item.otherwise.items())
    for earlier, cause in causes:
        rows = [a for a in score.answers if a.typed and a.item.otherwise.get(earlier) == cause]
        wrong = sum(answer.is_right is False for answer in rows)
        is_earlier_right = earlier in scores and scores[earlier].share == 1
        if is_earlier_right and wrong >= max(EXPLAINED * len(rows), 1):
            return cause
    return ""
