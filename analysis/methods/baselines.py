"""Rules of thumb that a useful model has to beat."""

from collections.abc import Sequence

import numpy as np

from analysis.methods.columns import Column, Examples, Predictor
from analysis.methods.losses import Loss, best_constant


def constant(loss: Loss, examples: Examples) -> Predictor:
    """Always predict the one value with the least loss."""
    value = best_constant(loss, examples.labels)
    return lambda columns: np.full(len(columns[0].values), value)


def last_value(clock: int, series: int | None, examples: Examples) -> Predictor:
    """Predict the latest known label, of each level of the `series` column if there is one.

    The two columns are given by position. A row of no known series gets the mean label at the
    latest time.
    """
    times = np.nan_to_num(examples.columns[clock].values, nan=-np.inf)
    overall = examples.labels[times == times.max()].mean()

    def levels(columns: Sequence[Column]) -> list[float]:
        rows = len(columns[0].values)
        return [np.nan] * rows if series is None else columns[series].values.tolist()

    in_order = examples.take(np.argsort(times, kind="stable"))
    pairs = zip(levels(in_order.columns), in_order.labels, strict=True)
    latest = {level: label for level, label in pairs if not np.isnan(level)}
    return lambda columns: np.array([latest.get(level, overall) for level in levels(columns)])
