"""Learning curves: test MSE against the number of training rows, and what each curve shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, Ints, Sparse, one_blas_thread
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.design import NO_PREPROCESSING, Recipe, as_penalties
from analysis.methods.ridge.path import design_of
from analysis.methods.ridge.study import without_rounding
from analysis.methods.threads import in_parallel
from analysis.progress import tracked

BAND = (10, 90)  # These are percentiles.
VISIBLE = 0.02  # A relative change of this size shows in a figure.
STANDARD_ERRORS = 3  # A rise of this many is more than chance.


@one_blas_thread()
def learning_curve(
    X: ArrayLike | Sparse,
    y: ArrayLike,
    X_test: ArrayLike | Sparse,
    y_test: ArrayLike,
    lambdas: ArrayLike,
    sizes: ArrayLike,
    repeats: int = 100,
    *,
    recipe: Recipe = NO_PREPROCESSING,
    seed: int = 0,
) -> Floats:
    """Measure the test error of fits to random subsets of the training rows.

    Each repeat shuffles the rows once and grows its subset from size to size, so that a subset's
    Gram matrix is the last one plus a few rows.

    Args:
        X: The training rows, (n, d), dense or sparse.
        y: Their labels, (n,).
        X_test: The test rows, (m, d), dense or sparse.
        y_test: Their labels, (m,).
        lambdas: The penalties, (L,), none below 0.
        sizes: The sizes of the subsets, (S,), which are whole numbers that rise from 1 to n.
        repeats: How many subsets of each size are drawn.
        recipe: What is done to X first. It is learned afresh from each subset.
        seed: The seed of the shuffles.

    Returns:
        The test MSE of every fit, (repeats, S, L).

    Raises:
        ValueError: The shapes disagree, a value is not finite, or a penalty, a size or the number
            of repeats is out of range.

    Example:
        >>> X, y = np.ones((9, 1)), np.full(9, 10.0)
        >>> curves = learning_curve(X, y, X, y, lambdas=[1], sizes=[1, 4, 9], repeats=5)
        >>> curves.shape, curves.mean(axis=0).ravel()
        ((5, 3, 1), array([25.,  4.,  1.]))
    """
    train, lambdas, sizes = design_of(X, y, recipe), as_penalties(lambdas), np.atleast_1d(sizes)
    test, n = design_of(X_test, y_test, recipe), len(train.y)
    if test.features != train.features:
        raise ValueError(f"X_test has {test.features} columns, and X has {train.features}")
    if not np.array_equal(test.columns, train.columns):
        test = design_of(X_test, y_test, recipe, train.columns)
    if sizes.dtype.kind not in "iu" or (np.diff(sizes, prepend=0) <= 0).any() or sizes[-1] > n:
        raise ValueError(f"sizes must be whole numbers that rise, from 1 to the {n} rows")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1: got {repeats}")
    train.align(test)
    test_gram = test.parallel_gram(test.all_rows)

    def curve(order: Ints) -> Floats:
        gram, seen, fits = None, 0, []
        for size in sizes.tolist():
            if size >= train.rows_for_gram:
                added = train.gram(order[seen:size])
                gram, seen = added if gram is None else gram + added, size
            fits.append(train.solve(order[:size], lambdas, gram))
        return test.mse(test.all_rows, np.hstack(fits), test_gram).reshape(len(sizes), -1)

    rng = np.random.default_rng(seed)
    orders = (rng.permutation(n) for _ in range(repeats))
    curves = in_parallel(curve, orders, train.cells * int(sizes[-1]) // n)
    return np.array(list(tracked(curves, "Fitting the learning curves", repeats)))


@dataclass(frozen=True)
class Bump:
    """A rise in a learning curve that is more than chance."""

    start: int
    start_mse: float
    peak: int
    peak_mse: float


@dataclass(frozen=True)
class Curve:
    penalty: float
    sizes: Ints
    mean: Floats
    low: Floats
    high: Floats
    bump: Bump | None

    @property
    def first(self) -> float:
        return float(self.mean[0])

    @property
    def last(self) -> float:
        return float(self.mean[-1])

    @property
    def improves(self) -> bool:
        return self.last < (1 - VISIBLE) * self.first

    @property
    def worsens(self) -> bool:
        return self.last > (1 + VISIBLE) * self.first

    @property
    def lowest(self) -> int:
        """The index of the size with the least mean error."""
        return int(self.mean.argmin())

    @property
    def rises_again(self) -> bool:
        return min(self.first, self.last) > (1 + VISIBLE) * float(self.mean[self.lowest])

    @property
    def still_falling(self) -> bool:
        return self.last < (1 - VISIBLE) * float(self.mean[self.halfway])

    @property
    def halfway(self) -> int:
        """The index of the size nearest to half the largest."""
        return int(np.abs(self.sizes - self.sizes[-1] / 2).argmin())

    def bumps_near(self, size: int) -> bool:
        return self.bump is not None and size / 2 <= self.bump.peak <= 1.5 * size


@dataclass(frozen=True)
class Learning:
    curves: tuple[Curve, ...]
    repeats: int

    @property
    def sizes(self) -> Ints:
        return self.curves[0].sizes

    def best_at(self, index: int) -> Curve:
        return min(self.curves, key=lambda curve: curve.mean[index])

    @property
    def leads_from(self) -> int:
        """The size from which the curve that ends lowest is the lowest at every size."""
        others = [at for at in range(len(self.sizes)) if self.best_at(at) is not self.best_at(-1)]
        return int(self.sizes[max(others, default=-1) + 1])

    def worst_at(self, index: int) -> Curve:
        return max(self.curves, key=lambda curve: curve.mean[index])

    def ties_at(self, index: int) -> bool:
        return bool(self.best_at(index).mean[index] == self.worst_at(index).mean[index])

    @property
    def earlier_leaders(self) -> list[tuple[float, int, int]]:
        """Each λ that is best before the last one is, with the first and last size of its lead."""
        runs = groupby(range(len(self.sizes)), key=lambda at: self.best_at(at).penalty)
        sizes = [(penalty, self.sizes[list(run)]) for penalty, run in runs][:-1]
        return [] if self.ties_at(-1) else [(p, int(run[0]), int(run[-1])) for p, run in sizes]

    def gap_at(self, index: int) -> float:
        return float(self.worst_at(index).mean[index] - self.best_at(index).mean[index])

    @property
    def converges(self) -> bool:
        return self.gap_at(-1) < self.gap_at(0) / 2


def learn(
    data: Dataset, lambdas: Sequence[float], sizes: Ints, recipe: Recipe, repeats: int, seed: int
) -> Learning:
    draws = learning_curve(
        data.X, data.y, data.X_test, data.y_test, lambdas, sizes, repeats, recipe=recipe, seed=seed
    )
    by_penalty = np.moveaxis(without_rounding(draws, data.y), 2, 0)
    curves = []
    for penalty, mse in zip(lambdas, by_penalty, strict=True):
        low, high = np.percentile(mse, BAND, axis=0)
        curves.append(Curve(penalty, sizes, mse.mean(axis=0), low, high, _bump(sizes, mse)))
    return Learning(tuple(curves), repeats)


def _bump(sizes: Ints, mse: Floats) -> Bump | None:
    mean = mse.mean(axis=0)
    peak = int((mean - np.minimum.accumulate(mean)).argmax())
    start = int(mean[: peak + 1].argmin())
    if mean[peak] <= (1 + VISIBLE) * mean[start] or mean[-1] >= (1 - VISIBLE) * mean[peak]:
        return None
    # Each rise is scaled to at most 1, or one wild subset would hide a bump that all of them show.
    rises = (mse[:, peak] - mse[:, start]) / np.maximum(mse[:, peak] + mse[:, start], 1e-300)
    chance = STANDARD_ERRORS * rises.std(ddof=1) / np.sqrt(len(mse)) if len(mse) > 2 else np.inf
    bump = Bump(int(sizes[start]), float(mean[start]), int(sizes[peak]), float(mean[peak]))
    return bump if rises.mean() > chance else None
