"""One-hot encoding and scaling of typed columns, for a linear model. No label is used."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.methods.arrays import CELLS_PER_ENTRY, Floats, Ints, Matrix, filled
from analysis.methods.calendar import DAY
from analysis.methods.columns import Column
from analysis.methods.levels import common_levels
from analysis.methods.roles import Role, basic_role
from analysis.methods.threads import in_parallel

MOST_LEVELS = 1000  # A column's rarer levels share one indicator.
FEW_FEATURES = 64  # A matrix this narrow is quicker dense, however empty it is.
SMALL_MATRIX, SMALL_FACTOR = 10**6, 5  # One with fewer cells may be this many times as wide.
BLOCK = 2048  # This many rows are filled at a time, so that they fit in the processor's cache.
ONE_FEATURE = {Role.NUMBER, Role.DATE, Role.FLAG}


@dataclass(frozen=True)
class Encoded:
    """How one column becomes features."""

    name: str
    use: Role
    missing: int  # This many training rows have no value.
    levels: tuple[str, ...] = ()  # Each gets an indicator. A missing value is the level "".
    pooled: int = 0  # This many rare levels share one more indicator.

    @property
    def width(self) -> int:
        """The number of features that the column gives."""
        return len(self.levels) + bool(self.pooled) or int(self.use in ONE_FEATURE)


def plan(
    columns: Sequence[Column], keep: Collection[str] = (), most_levels: int = MOST_LEVELS
) -> list[Encoded]:
    """Decide how each column is encoded. A text column named in `keep` is never an identifier."""

    def planned(column: Column) -> Encoded:
        missing = int(np.count_nonzero(np.isnan(column.values)))
        use = basic_role(column, missing)
        if column.name in keep and use in (Role.FLAG, Role.IDENTIFIER):
            use = Role.CATEGORY
        levels, pooled = _levels(column, most_levels) if use == Role.CATEGORY else ((), 0)
        return Encoded(column.name, use, missing, levels, pooled)

    return [planned(column) for column in columns]


def _codes(column: Column) -> Ints:
    return np.nan_to_num(column.values, nan=len(column.levels)).astype(np.int64)


def _levels(column: Column, most: int) -> tuple[tuple[str, ...], int]:
    codes, names = _codes(column), (*column.levels, "")
    common = np.flatnonzero(common_levels(codes, most))
    return tuple(names[code] for code in common), len(np.unique(codes)) - len(common)


@dataclass(frozen=True)
class _ColumnFeatures:
    """What one column gives: a value for each row, or the one indicator that each row sets."""

    span: slice  # These are its positions among all the features.
    values: Floats
    slots: Ints | None = None  # A row of an unseen level has the value 0, in the slot 0.


def _features(columns: Sequence[Column], encodings: Sequence[Encoded]) -> Iterator[_ColumnFeatures]:
    start = 0
    for column, encoding in zip(columns, encodings, strict=True):
        span = slice(start, start := start + encoding.width)
        if encoding.use == Role.CATEGORY:
            position = {level: j for j, level in enumerate(encoding.levels)}
            slots = np.array([position.get(level, len(position)) for level in (*column.levels, "")])
            is_known, codes = slots < encoding.width, _codes(column)
            yield _ColumnFeatures(span, is_known.astype(float)[codes], (slots * is_known)[codes])
        elif encoding.use == Role.FLAG:
            yield _ColumnFeatures(span, np.where(np.isnan(column.values), 0.0, 1.0))
        elif encoding.width:
            is_date = encoding.use == Role.DATE
            yield _ColumnFeatures(span, column.values / DAY if is_date else column.values)


def encode(columns: Sequence[Column], encodings: Sequence[Encoded], divisors: Floats) -> Matrix:
    """The matrix of features, each divided by its divisor. It is sparse if most are indicators.

    Missing numbers stay NaN, for each fold to fill from its own rows.
    """
    features, n, d = list(_features(columns, encodings)), len(columns[0].values), len(divisors)
    starts = np.array([each.span.start for each in features], dtype=np.int32)

    def values(rows: slice) -> Floats:
        """Each row has one entry for each column, whether that is a number or a category."""
        return np.array([each.values[rows] for each in features]).T

    def places(rows: slice) -> Any:
        found = np.tile(starts, (len(range(n)[rows]), 1))
        for j, each in enumerate(features):
            found[:, j] += 0 if each.slots is None else each.slots[rows]
        return found

    few = FEW_FEATURES * (SMALL_FACTOR if n * d < SMALL_MATRIX else 1)
    if d > max(few, CELLS_PER_ENTRY * len(features)):
        from scipy.sparse import csr_array

        at = places(slice(None)).ravel()
        ends = np.arange(0, len(at) + 1, len(features), dtype=np.int32)
        return csr_array((values(slice(None)).ravel() / divisors[at], at, ends), (n, d))
    X = np.zeros((n, d))

    def fill(rows: slice) -> None:
        if d == len(features):
            np.divide(values(rows), divisors, out=X[rows])
        else:
            at = places(rows)
            np.put_along_axis(X[rows], at, values(rows) / divisors[at], axis=1)

    blocks = (slice(first, first + BLOCK) for first in range(0, n, BLOCK))
    list(in_parallel(fill, blocks, X.size))
    return X


def weighted_sum(
    columns: Sequence[Column], encodings: Sequence[Encoded], weights: Floats, means: Floats
) -> Floats:
    """Multiply undivided features by their weights, without building their matrix.

    A feature's mean stands in for its missing values.
    """
    total = np.zeros(len(columns[0].values))
    for each in _features(columns, encodings):
        values = np.where(np.isnan(each.values), means[each.span.start], each.values)
        total += values * weights[each.span][0 if each.slots is None else each.slots]
    return total


def moments(columns: Sequence[Column], encodings: Sequence[Encoded]) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation, once its missing values are filled."""
    means, variances = np.empty((2, sum(encoding.width for encoding in encodings)))
    n = len(columns[0].values)
    for each in _features(columns, encodings):
        if each.slots is None:
            present = filled(each.values)
            means[each.span] = mean = present.mean()
            variances[each.span] = (centred := present - mean) @ centred / n
        else:
            counts = np.bincount(each.slots, each.values, len(means[each.span]))
            means[each.span] = shares = counts / n
            variances[each.span] = shares * (1 - shares)
    return means, np.sqrt(variances)


def scales(encodings: Sequence[Encoded], deviations: Floats) -> Floats:
    """What each feature is divided by.

    Indicators stay 0 or 1. At unit variance, a rare level would escape the penalty.
    """
    is_measured = [each.use in (Role.NUMBER, Role.DATE) for each in encodings]
    measured = np.repeat(is_measured, [each.width for each in encodings])
    return np.where(measured & (deviations > 0), deviations, 1.0)
