"""Scores students' predictions against the hidden labels, and ranks them on a leaderboard."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from analysis.errors import Problem
from analysis.exhibits.marks import Contest
from analysis.formats import quoted
from analysis.inputs.sheet import Sheet, read_sheet
from analysis.inputs.sources import Source
from analysis.methods import paired
from analysis.methods.arrays import Floats
from analysis.methods.paired import Estimate, Side

MEASURES = {"absolute": "MAE", "squared": "RMSE"}


@dataclass(frozen=True)
class HiddenLabels:
    """The true values for one student's test rows, or for the whole class's."""

    contest: Contest
    id_name: str
    name: str
    ids: Sequence[str]
    values: Floats

    @classmethod
    def read(cls, contest: Contest, files: Sequence[Source]) -> "HiddenLabels":
        if not (found := [file for file in files if file.is_called(contest.labels)]):
            raise Problem(f"The key lacks {contest.labels}, the labels of {contest.question}.")
        sheet = read_sheet(found[0], ["id"])
        if len(sheet.columns) != 2:
            raise Problem(f"{found[0].name} must have two columns: the id and the label.")
        id_name, name = sorted(sheet.columns, key=lambda column: column != sheet.find("id"))
        return cls(contest, id_name, name, _ids(sheet, id_name), sheet.numbers(name))

    def error(self, predicted: Floats) -> Estimate:
        """The error of predictions that are in the order of the labels."""
        measure = paired.mae if self.contest.loss == "absolute" else paired.rmse
        return measure(self.values, predicted)

    @cached_property
    def constant_error(self) -> float:
        """The error of the best constant prediction."""
        best = np.median if self.contest.loss == "absolute" else np.mean
        return self.error(np.full(len(self.values), best(self.values))).value

    def entry(self, file: Source) -> "Entry":
        """The predictions in a student's file, which must give one for each id, in any order."""
        sheet = read_sheet(file, [self.id_name, self.name])
        id_name = sheet.find(self.id_name) if sheet.has_header else next(iter(sheet.columns))
        others = [name for name in sheet.columns if name != id_name]
        if not id_name or not (name := others[0] if len(others) == 1 else sheet.find(self.name)):
            raise Problem(
                f"{file.name} must have the columns {self.id_name} and {self.name}, and has "
                f"{quoted(list(sheet.columns))}."
            )
        rows = {id: row for row, id in enumerate(_ids(sheet, id_name))}
        if lacking := [id for id in self.ids if id not in rows]:
            cause = f"lacks the ids {quoted(lacking, 3)}"
            if len(lacking) == len(self.ids):
                cause = "has none of the ids of the test rows that this student was issued"
            raise Problem(f"{file.name} {cause}.")
        if len(rows) < len(sheet):
            raise Problem(f"{file.name} gives some ids more than once.")
        return Entry(self, sheet.numbers(name)[[rows[id] for id in self.ids]])


def _ids(sheet: Sheet, name: str) -> list[str]:
    """A number that went through an array of floats, as 7.0 or 7.0e+00, is still the id 7."""
    as_float = re.compile(r"\d+\.\d*(e\+?\d{1,2})?", re.IGNORECASE)
    ids = sheet.columns[name].to_pylist()
    return [f"{float(id):.17g}" if as_float.fullmatch(id) else id for id in ids]


@dataclass(frozen=True, eq=False)
class Entry:
    """One student's predictions."""

    labels: HiddenLabels
    predicted: Floats

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and np.array_equal(self.predicted, other.predicted)

    @cached_property
    def error(self) -> Estimate:
        return self.labels.error(self.predicted)

    @property
    def share(self) -> float:
        """The share of the question's points that it earns."""
        best, worst = self.labels.contest.pass_mark, self.labels.constant_error
        if (error := self.error.value) <= best:
            return 1.0
        return (worst - error) / (worst - best) if error < worst else 0.0

    def minus(self, other: "Entry") -> Estimate:
        """This error less the other's. On the same labels, the rows are compared in pairs."""
        if np.array_equal(actual := self.labels.values, other.labels.values):
            is_absolute = self.labels.contest.loss == "absolute"
            subtract = paired.difference if is_absolute else paired.rmse_difference
            return subtract(actual, self.predicted, other.predicted)
        difference = self.error.value - other.error.value
        margin = float(np.hypot(self.error.margin, other.error.margin))
        return Estimate(difference, difference - margin, difference + margin)


@dataclass(frozen=True)
class Standing:
    """A line of the leaderboard. The ranks from `best` to `worst` are within noise of its own."""

    id: str
    entry: Entry
    rank: int
    best: int
    worst: int
    difference: Estimate | None  # This is its error minus that of the line above.


def standings(entries: Mapping[str, Entry]) -> list[Standing]:
    """The entries from best to worst. Equal errors share a rank."""
    ids = sorted(entries, key=lambda id: entries[id].error.value)
    ranked = [entries[id] for id in ids]
    differences = {(i, j): ranked[j].minus(ranked[i]) for i, j in combinations(range(len(ids)), 2)}
    clear = [pair for pair in differences if differences[pair].side_of(0) is Side.ABOVE]
    return [
        Standing(
            id,
            entry,
            rank=1 + sum(other.error.value < entry.error.value for other in ranked),
            best=1 + sum(behind == place for _, behind in clear),
            worst=len(ids) - sum(ahead == place for ahead, _ in clear),
            difference=differences.get((place - 1, place)),
        )
        for place, (id, entry) in enumerate(zip(ids, ranked, strict=True))
    ]


def leaderboard(lines: Sequence[Standing]) -> list[Sequence[Any]]:
    def short(value: float) -> float:
        return float(f"{value:.6g}")

    measure = MEASURES[lines[0].entry.labels.contest.loss].lower()
    header = ["rank", "id", measure, "margin", "gap", "gap_margin", "gap_is", "best_rank"]
    rows: list[Sequence[Any]] = [[*header, "worst_rank"]]
    for line in lines:
        error, difference = line.entry.error, line.difference
        above: list[Any] = ["", "", ""]
        if difference:
            verdict = "clear" if difference.side_of(0) is Side.ABOVE else "within noise"
            above = [short(difference.value), short(difference.margin), verdict]
        scores = short(error.value), short(error.margin)
        rows.append([line.rank, line.id, *scores, *above, line.best, line.worst])
    return rows
