"""Measures of association between columns: correlation, twins and collinearity."""

from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Kind
from analysis.methods.screening.findings import Cause, Finding
from analysis.progress import tracked

SAMPLE = 5000  # This many rows are enough to judge an association by.
CHANCE = 1e-4  # Every column is tested, so a pattern must be this unlikely to count.
TWINS = 0.95  # Columns with a rank correlation of this size cannot be varied apart.
BLOCK = 256  # The correlations of this many columns with the others are held at a time.

NEARLY = 0.95  # The other columns explain at least this share of such a column's variance.
EXACT = 1e-5  # A smaller share than this is left only by rounding.
FLOOR = 1e-9  # This keeps the correlations invertible.
ROWS_PER_COLUMN = 3  # With fewer rows, any column can be made from the others.
MOST_SETS = 12
SMOOTH = 0.6  # A parabola explains at least this share of the effect of a true measurement.
ENOUGH = 1.5  # Partners are added until they leave at most this many times what all columns do.


def sample(rows: int) -> Ints:
    """The positions of at most `SAMPLE` of that many rows, in order."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:SAMPLE])


def level_numbers(values: Floats) -> Ints:
    """Number the distinct values from 0 in order. A missing value comes last."""
    return np.unique(values, return_inverse=True)[1]


def ranks(values: Floats) -> Floats:
    """Equal values share a rank, and NaN stays NaN."""
    level = level_numbers(values)
    counts = np.bincount(level)
    return np.where(np.isnan(values), np.nan, (np.cumsum(counts) - (counts - 1) / 2)[level])


def standardised(values: Floats) -> Floats:
    """The values at mean 0 and variance 1, with 0 for a missing value or a constant."""
    is_finite = np.isfinite(values)
    filled = values[is_finite]
    if len(filled) < 2 or (least := filled.min()) == (greatest := filled.max()):
        return np.zeros(len(values))
    mean = filled.sum() / len(filled)
    centred = np.where(is_finite, values - mean, 0)
    centred /= max(greatest - mean, mean - least)  # Very large or small squares would overflow.
    return centred / (centred @ centred / len(values)) ** 0.5


def correlation(first: Floats, second: Floats) -> float:
    """The correlation over the rows that have both values."""
    both = np.isfinite(first) & np.isfinite(second)
    return float(standardised(first[both]) @ standardised(second[both]) / max(both.sum(), 1))


def rank_correlations(columns: Sequence[Column], y: Floats) -> Floats:
    """Each column's rank correlation with `y`, roughly: ties and gaps are ranked by position."""
    ordered, places = standardised(ranks(y)), standardised(np.arange(len(y), dtype=float))
    blocks = (columns[start : start + BLOCK] for start in range(0, len(columns), BLOCK))
    found = (ordered[np.argsort([c.values for c in block])] @ places for block in blocks)
    return np.hstack([[], *found]) / len(y)


def explained_by_levels(values: Floats, y: Floats) -> float:
    """The share of the variance of `y` that the levels in `values` explain (adjusted R²).

    A missing value is a level too. The share is 0 unless an F test rules chance out.
    """
    from scipy.special import fdtrc  # A cached result should load without SciPy.

    level, y = level_numbers(values), standardised(y)
    n, k = len(y), level.max() + 1
    if not 1 < k < n - 1 or not y.any():
        return 0.0
    within = np.mean((y - (np.bincount(level, y) / np.bincount(level))[level]) ** 2)
    ratio = (1 - within) / (k - 1) / max(within / (n - k), 1e-30)
    return float(1 - within * (n - 1) / (n - k)) if fdtrc(k - 1, n - k, ratio) < CHANCE else 0.0


def jumps_about(values: Floats, y: Floats, smooth: float = SMOOTH) -> bool:
    """Neighbouring values of a measurement have like effects, and those of a code do not."""
    level = level_numbers(values)
    if level.max() < 3:
        return False
    means = np.bincount(level, y) / np.bincount(level)
    place = standardised(level.astype(float))
    parabola = np.polyval(np.polyfit(place, means[level], 2), place)
    is_rough = np.mean(np.diff(means) ** 2) > means.var()
    return bool(is_rough and parabola.var() < smooth * means[level].var())


def linear_residuals(columns: Sequence[Column], y: Floats) -> Floats:
    """What least squares on the numbers leaves of the standardised `y`, if the rows are enough."""
    y, numbers = standardised(y), measured(columns)
    if not numbers or len(y) < 2 * len(numbers):
        return y
    X = np.column_stack([standardised(columns[at].values) for at in numbers])
    left = y - X @ np.linalg.lstsq(X, y)[0]
    return left if left.var() > 1e-12 else 0 * left


def with_repeats(columns: Sequence[Column]) -> list[int]:
    """The positions of the columns, other than times, in which some value occurs twice."""
    ordered = np.sort([column.values for column in columns])
    repeats = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    return [at for at in np.flatnonzero(repeats).tolist() if not columns[at].kind.is_time]


def measured(columns: Sequence[Column]) -> list[int]:
    """The positions of the columns that hold numbers or times, not all of them equal."""
    numbers = ((at, c.values) for at, c in enumerate(columns) if c.kind is not Kind.TEXT)
    return [at for at, x in numbers if len(x) and np.fmin.reduce(x) < np.fmax.reduce(x)]


def twin_sets(columns: Sequence[Column], among: Sequence[int]) -> list[tuple[int, ...]]:
    """Partition the positions `among` into sets of twins, which order the rows nearly alike.

    The first column of a set is a twin of all the rest.
    """
    rows, numbers = sample(len(columns[0].values)), set(measured(columns))
    Z = np.zeros((len(among), len(rows)), dtype=np.float32)
    for j, at in enumerate(among):
        Z[j] = standardised(ranks(columns[at].values[rows])) if at in numbers else 0
    found, is_waiting = [], np.ones(len(among), dtype=bool)
    for start in tracked(range(0, len(among), BLOCK), "Looking for twins among the columns"):
        alike = np.abs(Z[start : start + BLOCK] @ Z[start:].T) >= TWINS * len(rows)
        for j, is_twin in enumerate(alike, start):
            if is_waiting[j]:
                is_waiting[j] = False
                twins = start + np.flatnonzero(is_twin & is_waiting[start:])
                is_waiting[twins] = False
                found.append((among[j], *(among[twin] for twin in twins.tolist())))
    return found


def find_collinear(columns: Sequence[Column]) -> list[Finding]:
    """The closest sets of nearly collinear `columns`, each with no column that it can spare."""
    names, correlations, rows = _correlations(columns)
    found = list[Finding]()
    while len(names) > 1 and len(found) < MOST_SETS:
        left = (rows - 1) / (rows - len(names)) / np.linalg.inv(correlations).diagonal()
        if 1 - left[at := int(left.argmin())] < NEARLY:
            break
        partners, share = _partners(correlations, at, min(ENOUGH * left[at], 1 - NEARLY))
        others = tuple(names[other] for other in partners)
        found.append(Finding(Cause.COLLINEAR, names.pop(at), share, others=others))
        correlations = np.delete(np.delete(correlations, at, 0), at, 1)
    return found


def find_formula(
    columns: Sequence[Column], y: Floats, goal: float
) -> tuple[tuple[str, ...], float]:
    """The columns of a linear formula that leaves at most `goal` of y, and what it explains."""
    if not np.ptp(y):
        return (), 0.0
    names, correlations, rows = _correlations([Column("", Kind.NUMBER, y), *columns])
    if len(names) < 2 or (left := 1 / np.linalg.inv(correlations)[0, 0]) > goal:
        return (), 0.0
    by_chance = (rows - 1) / (rows - len(names))
    partners, share = _partners(correlations, 0, min(ENOUGH * by_chance * left, goal))
    return tuple(names[at] for at in partners), share


def _correlations(columns: Sequence[Column]) -> tuple[list[str], Floats, int]:
    """The names of the columns of numbers, their correlations, and the rows that those rest on."""
    rows = sample(len(columns[0].values))
    if len(rows) < ROWS_PER_COLUMN * sum(column.kind is not Kind.TEXT for column in columns):
        return [], np.empty((0, 0)), len(rows)
    columns = [column.take(rows) for column in columns]
    numbers = [columns[at] for at in measured(columns)]
    Z = np.array([standardised(column.values) for column in numbers]).reshape(-1, len(rows))
    return (
        [column.name for column in numbers],
        Z @ Z.T / len(rows) + FLOOR * np.eye(len(Z)),
        len(rows),
    )


def _partners(correlations: Floats, at: int, goal: float) -> tuple[list[int], float]:
    """Stepwise selection of columns that leave no more than the goal of the one `at`."""
    left, partners, goal = correlations.copy(), list[int](), max(goal, EXACT)
    while left[at, at] > goal and len(partners) < len(left) - 1:
        gains = left[at] ** 2 / left.diagonal().clip(FLOOR)
        gains[[at, *partners]] = -1
        partners.append(best := int(gains.argmax()))
        left -= np.outer(left[best], left[best]) / max(left[best, best], FLOOR)
    while True:  # An early choice may have been made needless by the later ones.
        inverse = np.linalg.inv(correlations[np.ix_([at, *partners], [at, *partners])])
        precisions = inverse[0, 0] - inverse[0, 1:] ** 2 / inverse.diagonal()[1:]
        if len(partners) < 2 or precisions.max() * goal < 1:
            return sorted(partners), float(1 - 1 / inverse[0, 0])
        del partners[precisions.argmax()]
