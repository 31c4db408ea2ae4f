"""Confidence intervals for errors, and for the paired difference between two models' errors.

Rows that share a number in `clusters` do not err independently, and count as one observation.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats, Ints

CONFIDENCE = 0.95


class Side(StrEnum):
    """Where an interval lies relative to a mark."""

    BELOW = "below"
    STRADDLES = "straddles"
    ABOVE = "above"


@dataclass(frozen=True)
class Estimate:
    """A mean, with its confidence interval at the level `CONFIDENCE`."""

    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """The distance from the mean to the further end of the interval."""
        return max(self.high - self.value, self.value - self.low)

    def side_of(self, mark: float) -> Side:
        """An interval that touches the mark straddles it."""
        if self.high < mark:
            return Side.BELOW
        return Side.ABOVE if self.low > mark else Side.STRADDLES


def mae(actual: Floats, predicted: Floats, clusters: Ints | None = None) -> Estimate:
    """The mean absolute error, with an interval that stops at 0."""
    estimate = mean_of(np.abs(predicted - actual), clusters)
    return Estimate(estimate.value, max(estimate.low, 0.0), estimate.high)


def difference(
    actual: Floats, first: Floats, second: Floats, clusters: Ints | None = None
) -> Estimate:
    """The first model's mean absolute error less the second's.

    The errors are subtracted row by row, as in a paired t-test. An outlying label costs both models
    alike, and so cancels.
    """
    return mean_of(np.abs(first - actual) - np.abs(second - actual), clusters)


def rmse(actual: Floats, predicted: Floats, clusters: Ints | None = None) -> Estimate:
    squared = mean_of((predicted - actual) ** 2, clusters)
    return Estimate(squared.value**0.5, max(squared.low, 0.0) ** 0.5, squared.high**0.5)


def rmse_difference(
    actual: Floats, first: Floats, second: Floats, clusters: Ints | None = None
) -> Estimate:
    """The first model's RMSE less the second's.

    The difference of two roots is the difference of their squares over their sum.
    """
    squares = (first - actual) ** 2, (second - actual) ** 2
    total = sum(each.mean() ** 0.5 for each in squares) or 1.0
    return mean_of((squares[0] - squares[1]) / total, clusters)


def mean_of(values: Floats, clusters: Ints | None = None) -> Estimate:
    """A mean with Student's t interval, which has no ends if there is a single observation."""
    from scipy.special import stdtrit  # A cached result should load without SciPy.

    mean = float(values.mean())
    totals = values - mean
    if clusters is not None:
        totals = np.bincount(np.unique(clusters, return_inverse=True)[1], totals).astype(float)
    if (count := len(totals)) < 2:
        return Estimate(mean, -np.inf, np.inf)
    error = totals.std(ddof=1) * count**0.5 / len(values)
    margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
    return Estimate(mean, mean - margin, mean + margin)
