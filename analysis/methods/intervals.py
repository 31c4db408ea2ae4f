"""Prediction intervals, sized by a model's out-of-fold errors."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Bools, Floats
from analysis.methods.target import is_yes_or_no, possible

COVERAGE = 0.9
ROWS_PER_BAND, MOST_BANDS = 120, 10


@dataclass(frozen=True)
class Intervals:
    """An interval is the prediction plus two multiples of the usual error at that prediction."""

    centres: Floats  # These are the middles of some bands of the predictions.
    spreads: Floats  # This is the mean absolute error in each band.
    multiples: tuple[float, float]  # These give the lower end, at most 0, and the upper end.
    labels: Floats  # The least, a middle and the greatest label show what values are possible.

    @classmethod
    def learn(cls, actual: Floats, predicted: Floats) -> "Intervals":
        count = int(np.clip(len(actual) // ROWS_PER_BAND, 1, MOST_BANDS))
        bands = np.array_split(np.argsort(predicted, kind="stable"), count)
        sizes = np.abs(actual - predicted)
        spreads = np.array([sizes[rows].mean() for rows in bands])
        centres = np.array([np.median(predicted[rows]) for rows in bands])
        floor = sizes.mean() / 100 or 1.0
        labels = np.quantile(np.unique(actual), [0, 0.5, 1], method="lower")
        return cls(centres, spreads.clip(floor), (0, 0), labels).widened(actual, predicted)

    def widened(self, actual: Floats, predicted: Floats) -> "Intervals":
        """Intervals that are wide enough for these errors too."""
        scaled = (actual - predicted) / np.interp(predicted, self.centres, self.spreads)
        # A new error falls in each of the n + 1 intervals between the known ones equally often.
        tails = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
        low, high = np.quantile(scaled, tails, method="weibull").tolist()
        return replace(self, multiples=(min(low, self.multiples[0]), max(high, self.multiples[1])))

    def __call__(self, predicted: Floats) -> tuple[Floats, Floats]:
        """The lower and the upper ends."""
        spread = np.interp(predicted, self.centres, self.spreads)
        low, high = (possible(predicted + each * spread, self.labels) for each in self.multiples)
        if is_yes_or_no(self.labels):  # The interval leaves out an outcome that is unlikely.
            return (predicted > COVERAGE).astype(float), (predicted >= 1 - COVERAGE).astype(float)
        return np.minimum(low, predicted), np.maximum(high, predicted)

    def cover(self, actual: Floats, predicted: Floats) -> Bools:
        low, high = self(predicted)
        return (low <= actual) & (actual <= high)
