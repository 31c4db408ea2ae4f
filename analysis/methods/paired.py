"""Absolute errors with their uncertainty. Two models are compared row by row."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats

CONFIDENCE = 0.95


class Side(StrEnum):
    """Where an interval lies relative to a mark."""

    BELOW = "below"
    STRADDLES = "straddles"
    ABOVE = "above"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def side_of(self, mark: float) -> Side:
        if self.high < mark:
            return Side.BELOW
        return Side.ABOVE if self.low > mark else Side.STRADDLES


def mae(actual: Floats, predicted: Floats) -> Estimate:
    estimate = mean_of(np.abs(predicted - actual))
    return Estimate(estimate.value, max(estimate.low, 0.0), estimate.high)


def difference(actual: Floats, first: Floats, second: Floats) -> Estimate:
    """The first's MAE less the second's. A wild label costs both alike, and so cancels."""
    return mean_of(np.abs(first - actual) - np.abs(second - actual))


def mean_of(values: Floats) -> Estimate:
    """With Student's t interval."""
    from scipy.special import stdtrit  # reading a stored result should not pay for scipy

    rows, mean = len(values), float(values.mean())
    margin = float(stdtrit(rows - 1, (1 + CONFIDENCE) / 2) * values.std(ddof=1) / rows**0.5)
    return Estimate(mean, mean - margin, mean + margin)
