"""Numbering the levels of a category."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats, Ints


@dataclass(frozen=True)
class Levels:
    """Numbers the values seen in training from 1, and any other 0. NaN is a level too."""

    known: Floats  # The distinct values are in order, with infinity for a missing one.

    @classmethod
    def learn(cls, values: Floats) -> "Levels":
        return cls(np.unique(np.nan_to_num(values, nan=np.inf)))

    def __call__(self, values: Floats) -> Ints:
        values = np.nan_to_num(values, nan=np.inf)
        at = np.searchsorted(self.known, values).clip(max=len(self.known) - 1)
        return np.where(self.known[at] == values, at + 1, 0)


def common_levels(codes: Ints, most: int) -> Ints:
    """A lookup from each level number to its rank by frequency, from 1.

    It gives 0 for a level that is unseen, seen once, or not among the `most` commonest.
    """
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    slots = np.zeros(len(counts), dtype=np.int64)
    slots[common] = np.arange(1, len(common) + 1)
    return slots
