"""A score on a harder split of the rows, and what it says about the score on random ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Bools, Floats
from analysis.methods.columns import Column, Examples
from analysis.methods.intervals import Intervals
from analysis.methods.scores import Comparison
from analysis.methods.splitting import SplitOrder

COLLAPSE = 1.5  # An error that is this many times as large is another answer altogether.
NOTABLY = 1.15  # One that is less than this many times as large is much the same.
LOST = 0.15  # So is a gain that differs by less than this.
WANDERS = 0.8
NEGLIGIBLE = 0.02  # Errors that differ by this share of the baseline's are much the same too.


@dataclass(frozen=True)
class Rescoring:
    """The models' errors with whole groups or the last rows held out, beside the usual ones."""

    order: SplitOrder  # It is random for groups.
    position: int | None  # This is that of the key or the time column, if there is one.
    column: str
    known: Floats  # These are that column's distinct values.
    comparison: Comparison
    at_random: Comparison
    serial: float  # This is the rank correlation of each label with the next in the file.

    @property
    def held_out(self) -> str:
        if self.order is SplitOrder.RANDOM:
            return "groups"
        return SplitOrder.LATEST if self.column else SplitOrder.LAST

    @property
    def phrase(self) -> str:
        """What a message calls the rows that were held out."""
        if self.order is SplitOrder.RANDOM:
            return f"new values of {self.column!r}"
        return f"the latest rows by {self.column!r}" if self.column else "the last rows"

    @property
    def flattery(self) -> float:
        """How many times the error on random rows this split's is, or 1 if that may be chance."""
        harder, usual = self.comparison.score.mae, self.at_random
        easier = max(usual.score.mae.value, usual.on_folds[usual.model].mae.value)
        spread = usual.baseline.mae.value
        is_clear = harder.value - harder.margin / 2 > easier + NEGLIGIBLE * spread
        return harder.value / (easier or NEGLIGIBLE * spread or 1) if is_clear else 1.0

    @property
    def loses_gain(self) -> bool:
        """Whether this split takes away half of a clear gain."""
        usual = self.at_random
        return usual.gain >= LOST and usual.gain_is_clear and self.comparison.gain <= usual.gain / 2

    @property
    def is_harder(self) -> bool:
        return self.flattery >= NOTABLY or self.loses_gain

    @property
    def collapses(self) -> bool:
        return self.flattery >= COLLAPSE or self.loses_gain

    @property
    def is_series(self) -> bool:
        """Whether the labels wander from row to row, and no gain is left on the last ones."""
        return self.serial >= WANDERS and self.loses_gain and not self.comparison.gain_is_clear

    def is_in_runs(self, examples: Examples) -> bool:
        """Whether the rows of each group lie together in the file."""
        changes = np.diff(examples.columns[self.position or 0].values)
        return bool(np.count_nonzero(changes) < 2 * len(self.known))

    def applies_to(self, columns: Sequence[Column]) -> Bools:
        """Which of these rows are of a new group or a later time, as far as a column can show."""
        if self.position is None:
            return np.zeros(len(columns[0].values), bool)
        values = columns[self.position].values
        if self.order is SplitOrder.LATEST:
            return values > np.nanmax(self.known)
        return ~np.isin(values, self.known) & ~np.isnan(values)

    def widen(self, ends: Floats, predicted: Floats, rows: Bools) -> Floats:
        """The ends of intervals, (2, n), with those of these rows wide enough for this split."""
        score = self.comparison.score
        low, high = Intervals.learn(score.actual, score.predicted)(predicted)
        return np.where(rows, [np.minimum(ends[0], low), np.maximum(ends[1], high)], ends)
