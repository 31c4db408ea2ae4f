"""The numbers of rows at which a set's random subsets are drawn, from its shape alone."""

import numpy as np

from analysis.methods.arrays import Ints
from analysis.parts.ridge.plan import Shape

ROUND = np.outer(10 ** np.arange(9), [1, 2, 5]).ravel()
STEPS = 20  # A learning curve takes about this many up to twice the features, and as many in all.
SWEEP = np.array([*range(10, 160, 10), 175, 200, 250])  # These are percentages of the features.
FEWEST = 2  # A free intercept uses up one row.


def curve_sizes(shape: Shape) -> Ints:
    """Question 3's sizes. The steps are short while the rows are about as many as the features."""
    knee = min(2 * shape.features, shape.rows)
    short, long = _round(knee / STEPS), _round(shape.rows / STEPS)
    early, late = np.arange(short, knee, short), np.arange(long, shape.rows, long)
    between = ROUND[(knee <= ROUND) & (long > ROUND)]
    sizes = np.concatenate([early, between, late[late >= knee], [shape.rows]])
    return sizes[sizes >= FEWEST]


def near_square(shape: Shape) -> slice | None:
    """Where among those a bump would be, if that stretch is short enough to need a closer look."""
    sizes = curve_sizes(shape)
    near = np.flatnonzero((shape.features / 2 <= sizes) & (sizes <= 3 * shape.features))
    is_cramped = len(near) > 2 and sizes[near[-1]] <= shape.rows / 2
    return slice(near[0], near[-1] + 1) if is_cramped else None


def tabulated(shape: Shape) -> Ints:
    """The positions of the few sizes that the printed table lists."""
    width = min(shape.features, shape.rows / 2)
    wanted = [0, *(width * np.array([0.5, 1, 1.5, 2])), shape.rows / 2, shape.rows]
    return np.unique(np.abs(curve_sizes(shape)[:, None] - wanted).argmin(axis=0))


def sweep_sizes(shape: Shape, square: int) -> Ints:
    """Question 1c's sizes, which lie on both sides of `square` as far as the rows allow."""
    width = max(min(shape.features, shape.rows), 4)
    around = square + width // 20 * np.array([-1, 0, 1])
    sizes = np.union1d(width * SWEEP // 100, around).clip(FEWEST, shape.rows)
    # Of two sizes that would print as one point, such as 100 and 101, the larger stays.
    return sizes[np.append(np.diff(sizes) > width // 100, True)]


def _round(step: float) -> int:
    return int(ROUND[np.abs(np.log(ROUND / step)).argmin()])
