"""Detection of target leakage: a column, or a formula in a few, that is the target again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.screening.association import (
    correlation,
    explained_by_levels,
    find_formula,
    rank_correlations,
    ranks,
)
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.groups import could_be_a_group
from analysis.methods.screening.times import find_series

GIVES_AWAY = 0.99  # One column seldom explains this share of the variance unless it is a copy.
IN_STEP = 0.8  # Two series that merely share a trend have changes that agree less than this.
# A formula in up to so many columns is suspect if it leaves at most this share of the variance.
FORMULAS = ((3, 0.005), (np.inf, 1e-4))
FEWEST_ROWS = 20


@dataclass(frozen=True)
class RankedLabels:
    """The labels, with what the test of every column needs to know of them."""

    values: Floats

    @cached_property
    def outcomes(self) -> Floats:
        return np.unique(self.values)

    @cached_property
    def ranks(self) -> Floats:
        return ranks(self.values)


def worth_testing(columns: Sequence[Column], among: Sequence[int], y: Floats) -> list[int]:
    """Leaves out the complete columns of numbers whose order has little to do with the labels'."""
    if len(np.unique(y)) < len(y) / 2:  # Many ties would hide a leak from a rank correlation.
        return list(among)
    sizes = np.abs(rank_correlations([columns[at] for at in among], y))
    is_plain = (
        columns[at].kind is not Kind.TEXT and columns[at].values.sum() < np.inf for at in among
    )
    return [
        at
        for at, size, plain in zip(among, sizes, is_plain, strict=True)
        if size > 0.5 or not plain
    ]


def share_given_away(column: Column, labels: RankedLabels, times: Floats | None) -> float:
    """The share of the labels' variance that a column explains, or 0 if it is too small to suspect.

    The column is tried along a line, in logs, in ranks and by its levels.
    """
    x, y, filled = column.values, labels.values, ~np.isnan(column.values)
    if len(y) < FEWEST_ROWS:
        return 0.0
    if column.kind is Kind.TEXT:
        # A key or the name of a series is known beforehand. Rescoring shows what it carries.
        is_series = times is not None and find_series([column], times) is not None
        is_key = could_be_a_group(x) and len(labels.outcomes) > 2
        share = 0.0 if is_series or is_key else explained_by_levels(x, y)
    elif filled.mean() < 0.5:
        share = explained_by_levels(filled.astype(float), y)
    else:
        share = _share_along_a_curve(x[filled], labels if filled.all() else RankedLabels(y[filled]))
        if times is not None and share >= GIVES_AWAY:
            order = np.argsort(times, kind="stable")
            steps = (ranks(np.diff(values[order])) for values in (x, y))
            if not (correlation(*steps) ** 2 >= IN_STEP or len(labels.outcomes) == 2):
                return 0.0
    return min(share, 1.0) if share >= GIVES_AWAY else 0.0


def formula_for(columns: Sequence[Column], y: Floats) -> Finding | None:
    """Several columns whose weighted sum or whose product is almost exactly the target."""
    numbers = [column for column in columns if column.kind is Kind.NUMBER]
    if len(y) < max(FEWEST_ROWS, len(numbers)):
        return None
    forms = [(numbers, y)]
    if y.min() > 0:
        positive = (c for c in numbers if np.fmin.reduce(c.values) > 0)
        forms.append(([replace(c, values=np.log(c.values)) for c in positive], np.log(y)))
    for (terms, target), (most, goal) in product(forms, FORMULAS):
        names, share = find_formula(terms, target, goal)
        if 1 < len(names) <= most:
            return Finding(Cause.FORMULA, "", share, others=names)
    return None


def _share_along_a_curve(x: Floats, labels: RankedLabels) -> float:
    y = labels.values
    if len(outcomes := labels.outcomes) == 2:
        low, high = sorted((x[y == outcome] for outcome in outcomes), key=np.min)
        return float(min(len(low), len(high)) >= FEWEST_ROWS and low.max() < high.min())
    in_ranks = correlation(ranks(x), labels.ranks) ** 2
    if in_ranks < 0.5:  # A single outlier can make any two columns lie along a line.
        return 0.0
    forms = [[values, *([np.log(values)] if values.min() > 0 else [])] for values in (x, y)]
    return max(in_ranks, *(correlation(a, b) ** 2 for a in forms[0] for b in forms[1]))
