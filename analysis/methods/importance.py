"""Permutation importance and partial dependence of a fitted model's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, Kind, Predictor, take
from analysis.methods.paired import Estimate, difference

TwinSet = tuple[int, ...]  # These are the positions of columns that are varied together.
CELLS = 2_000_000  # This many cells are predicted at once, since each call has a cost per column.
STEPS = 12
MOST_LEVELS, LEVELS_SHOWN = 50, 8  # Of the levels tried, those at the two ends are shown.
STEADY = 0.8  # An effect has a direction if this share of its movement is not undone.
TAIL = 0.02  # An effect is not drawn beyond this quantile, where rows are too few.


@dataclass(frozen=True)
class PartialDependence:
    """The mean prediction as one column is set to each of k values, the others left as they are."""

    column: Column  # It holds those values, in rising order of value or of effect.
    predictions: Floats
    omits_levels: bool = False  # A category may have rarer levels that were not tried.

    @property
    def names(self) -> list[str]:
        """The k values of a category or a time, as text."""
        values = self.column.values
        if self.column.kind is Kind.TEXT:
            return ["(empty)" if np.isnan(at) else self.column.levels[int(at)] for at in values]
        start = len("2000-") if self.column.kind is Kind.YEARLESS else 0
        return [str(day)[start:] for day in values.astype("M8[s]").astype("M8[D]")]

    @property
    def ends(self) -> list[float]:
        """The first and the last value of a number, to four digits."""
        return [float(f"{value:.4g}") for value in self.column.values[[0, -1]]]

    @property
    def shape(self) -> str:
        """How the prediction goes with a number or a time: "rises", "falls" or "turns"."""
        steps = np.diff(self.predictions)
        if abs(steps.sum()) < STEADY * np.abs(steps).sum():
            return "turns"
        return "rises" if steps.sum() > 0 else "falls"


def importances(
    predict: Predictor, sample: Examples, twin_sets: Sequence[TwinSet], clusters: Ints | None = None
) -> dict[TwinSet, Estimate]:
    """The rise in MAE when each set of columns is shuffled, on rows that the model has not seen."""
    intact, donors = predict(sample.columns), np.random.default_rng(0).permutation(len(sample))
    shuffled = _with_donors(
        predict, sample.columns, sample.columns, [(b, donors) for b in twin_sets]
    )
    return {
        twin_set: difference(sample.labels, predicted, intact, clusters)
        for twin_set, predicted in zip(twin_sets, shuffled, strict=True)
    }


def effect(
    predict: Predictor,
    columns: Sequence[Column],
    twin_set: TwinSet,
    rows: int,
    is_flag: bool = False,
) -> PartialDependence:
    """The partial dependence of Friedman (2001) on the first of some twins, averaged over `rows`.

    It is traced at the column's quantiles, or at the lowest and highest of its common levels. The
    twins move with it, so that no impossible row is made. With `is_flag`, the column is text that
    differs from row to row, and is tried only as filled or empty.
    """
    rng, column = np.random.default_rng(0), columns[twin_set[0]]
    if is_flag:
        column = replace(column, values=0 * column.values, levels=("(filled)",))
    values, filled = column.values, column.values[~np.isnan(column.values)]
    if column.kind is Kind.TEXT:
        levels, counts = np.unique(values, return_counts=True)
        counts[np.isnan(levels) & (counts < 2 * TAIL * len(values)) & (not is_flag)] = 0
        tried = levels[np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.sum(counts > 0))]]
    elif len(tried := np.unique(filled)) > STEPS:
        tried = np.unique(np.quantile(filled, np.linspace(TAIL, 1 - TAIL, STEPS), method="nearest"))
    chosen = rng.permutation(len(values))[:rows]
    pools = (_having(values, value, is_near=len(twin_set) > 1) for value in tried)
    swaps = [(twin_set, rng.choice(pool, len(chosen))) for pool in pools]
    means = np.mean(_with_donors(predict, take(columns, chosen), columns, swaps), axis=1)
    if column.kind is not Kind.TEXT:
        return PartialDependence(replace(column, values=tried), means)
    order = np.argsort(means, kind="stable")
    order = np.delete(order, slice(LEVELS_SHOWN // 2, -LEVELS_SHOWN // 2))
    omits_levels = np.count_nonzero(~np.isnan(tried)) < len(column.levels)
    return PartialDependence(replace(column, values=tried[order]), means[order], bool(omits_levels))


def _having(values: Floats, value: float, is_near: bool) -> Ints:
    """Twins vary at one value, so theirs come from all the rows near it and not from just one."""
    if np.isnan(value):
        return np.flatnonzero(np.isnan(values))
    distances = np.abs(values - value)
    return np.flatnonzero(distances <= (np.nanquantile(distances, 2 * TAIL) if is_near else 0))


def _with_donors(
    predict: Predictor,
    columns: Sequence[Column],
    source: Sequence[Column],
    swaps: Sequence[tuple[TwinSet, Ints]],
) -> list[Floats]:
    """Predict once for each swap, with its columns' values taken from those rows of the source."""
    rows = len(columns[0].values)
    at_once, found = max(CELLS // (rows * len(columns)), 1), list[Floats]()
    for start in range(0, len(swaps), at_once):
        batch = swaps[start : start + at_once]
        copies = [
            replace(c, values=np.hstack([s.values[d] if at in b else c.values for b, d in batch]))
            for at, (c, s) in enumerate(zip(columns, source, strict=True))
        ]
        found.extend(predict(copies).reshape(len(batch), rows))
    return found
