"""The rows as the solvers see them.

Every row is widened to z = [x, marks of its gaps, 1, y]. Filling gaps, centring and scaling are
then one linear map of z, which can be learned from, and applied to, a Gram matrix alone. That
is how each fold is prepared from its own training rows without another pass over them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from analysis.methods.arrays import Floats, Ints
from analysis.methods.ridge import solvers

Intercept = Literal["penalised", "free", "none"]

CHUNK_ROWS = 2048
TRUSTED_LOSS = 1e-6  # of the terms that it is summed from; below this, too many digits cancelled
CONSTANT = 1e-13  # a variance this small beside the mean square is rounding


@dataclass(frozen=True)
class Recipe:
    """What is done to X before fitting. All of it is learned from the training rows alone."""

    intercept: Intercept = "none"
    scale: bool = False  # to unit variance
    fill: bool = False  # NaN becomes the column's mean

    def __post_init__(self) -> None:
        if self.intercept not in get_args(Intercept):
            raise ValueError(f"intercept must be one of {get_args(Intercept)}: {self.intercept!r}")

    @property
    def learned(self) -> bool:
        return self.intercept == "free" or self.scale or self.fill


AS_GIVEN = Recipe()


class Preparation:
    """The map from widened rows to [A | y]. This one leaves them as they are."""

    def apply(self, rows: Floats) -> Floats:
        return rows

    def errors(self, weights: Floats) -> Floats:
        """V such that z @ V is the prediction minus the label, one column per λ."""
        return np.concatenate([weights, np.full((1, weights.shape[1]), -1.0)])


class LearnedPreparation(Preparation):
    def __init__(self, design: "Design", sums: Floats, squares: Floats) -> None:
        d, n, recipe = design.X.shape[1], sums[-2], design.recipe
        present = np.full(d, n)
        present[design.gappy] -= sums[d:-2]
        means = sums[:d] / np.maximum(present, 1)
        spread = squares[:d] - present * means**2
        varies = spread > CONSTANT * squares[:d]

        free = recipe.intercept == "free"
        self.gappy, self.fill = design.gappy, means[design.gappy]
        self.centre = np.append(means, sums[-1] / n) if free else -design.shift
        self.factor = np.where(free, varies, present > 0).astype(float)
        if recipe.scale:
            self.factor[varies] = np.sqrt(n / spread[varies])
        self.keeps_ones = recipe.intercept == "penalised"

    def apply(self, rows: Floats) -> Floats:
        d, ones = len(self.factor), rows[:, -2:-1]
        prepared = np.empty((len(rows), d + self.keeps_ones + 1))
        prepared[:, :d] = rows[:, :d] - ones * self.centre[:-1]
        prepared[:, self.gappy] += rows[:, d:-2] * self.fill
        prepared[:, :d] *= self.factor
        prepared[:, d:-1] = ones
        prepared[:, -1] = rows[:, -1] - ones[:, 0] * self.centre[-1]
        return prepared

    def errors(self, weights: Floats) -> Floats:
        d = len(self.factor)
        slopes = weights[:d] * self.factor[:, None]
        offset = weights[d:].sum(axis=0) + self.centre[-1] - self.centre[:-1] @ slopes
        return super().errors(np.vstack([slopes, slopes[self.gappy] * self.fill[:, None], offset]))


class Design:
    """X and y under a recipe. Rows are widened in chunks, so that X is never copied whole."""

    def __init__(self, X: ArrayLike, y: ArrayLike, recipe: Recipe) -> None:
        self.X, self.y, self.recipe = _real(X), _real(y), recipe
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1] or 0 in self.X.shape:
            raise ValueError(
                f"X must be (n, d) and y (n,), not empty: got {self.X.shape} and {self.y.shape}"
            )
        with np.errstate(over="ignore", invalid="ignore"):
            squares = np.einsum("ij,ij->j", self.X, self.X, dtype=float)
            gaps = np.isnan(squares) & recipe.fill
            squares[gaps] = [np.nansum(self.X[:, j] ** 2) for j in np.flatnonzero(gaps)]
            if not np.isfinite(squares.sum() + np.square(self.y, dtype=float).sum()):
                raise ValueError("X and y must be finite (no NaN or infinity) and below 1e150")
        self.gappy: Ints = np.flatnonzero(gaps)
        self.shift = self._typical_row()
        self.everything = np.arange(len(self.y))
        self.unknowns = self.X.shape[1] + (recipe.intercept == "penalised")

    @property
    def width(self) -> int:
        if self.recipe.learned:
            return self.X.shape[1] + len(self.gappy) + 2
        return self.unknowns + 1

    def align(self, other: "Design") -> None:
        """Give both one layout, so that fits made here can be scored there."""
        self.gappy = other.gappy = np.union1d(self.gappy, other.gappy)
        other.shift = self.shift

    def _typical_row(self) -> Floats:
        """Subtracting medians first keeps a large offset out of the Gram matrix."""
        if not self.recipe.learned:
            return np.zeros(self.X.shape[1] + 1)
        step = len(self.y) // 256 + 1
        ranked = np.sort(np.column_stack([self.X[::step], self.y[::step]]).astype(float), axis=0)
        middle = np.isfinite(ranked).sum(axis=0) // 2
        typical = ranked[middle, np.arange(len(middle))]
        for j in np.flatnonzero(np.isnan(typical)):
            typical[j] = np.nan_to_num(np.fmax.reduce(self.X[:, j]))
        return typical

    def rows(self, index: Ints) -> Floats:
        d = self.X.shape[1]
        Z = np.empty((len(index), self.width))
        Z[:, :d], Z[:, d:-1], Z[:, -1] = self.X[index], 1.0, self.y[index]
        if self.recipe.learned:
            Z[:, :d] -= self.shift[:-1]
            Z[:, -1] -= self.shift[-1]
            Z[:, d:-2] = gaps = np.isnan(Z[:, self.gappy])
            Z[:, self.gappy] = np.where(gaps, 0.0, Z[:, self.gappy])
        return Z

    def _chunks(self, index: Ints, size: int = 0) -> Iterator[Floats]:
        size = size or min(CHUNK_ROWS, max(len(self.y) // 10, 256))
        return (self.rows(index[start : start + size]) for start in range(0, len(index), size))

    def gram(self, index: Ints) -> Floats:
        chunks = self._chunks(index)
        first = next(chunks)
        gram = first.T @ first
        for Z in chunks:
            gram += Z.T @ Z
        return gram

    def factor(self, index: Ints) -> Floats:
        """At most `width` rows with the Gram matrix of these, at no loss of accuracy."""
        R = np.empty((0, self.width))
        for Z in self._chunks(index, max(CHUNK_ROWS, 4 * self.width)):
            R = shorten(np.vstack([R, Z]))
        return R

    def _preparation(self, sums: Callable[[], tuple[Floats, Floats]]) -> Preparation:
        return LearnedPreparation(self, *sums()) if self.recipe.learned else Preparation()

    def prepared(self, index: Ints) -> tuple[Floats, Preparation]:
        Z = self.rows(index)
        preparation = self._preparation(lambda: (Z.sum(axis=0), np.einsum("ij,ij->j", Z, Z)))
        return preparation.apply(Z), preparation

    def solve(
        self,
        index: Ints,
        lambdas: Floats,
        gram: Floats | None = None,
        factor: Callable[[], Floats] | None = None,
    ) -> Floats:
        """Fit these rows, as `Preparation.errors`. Pass their Gram matrix or factor if known."""
        if len(index) < self.unknowns:
            rows, preparation = self.prepared(index)
            weights, trusted = solvers.solve_by_kernel(rows, lambdas)
        else:
            G = self.gram(index) if gram is None else gram
            preparation = self._preparation(lambda: (G[-2], G.diagonal()))
            prepared = preparation.apply(preparation.apply(G).T).T
            weights, trusted = solvers.solve_by_gram(prepared, lambdas)
        if not trusted.all():
            rows = preparation.apply(factor() if factor else self.factor(index))
            weights[:, ~trusted] = solvers.solve_safely(rows, lambdas[~trusted], len(index))
        return preparation.errors(weights)

    def mse(self, index: Ints, errors: Floats, gram: Floats | None = None) -> Floats:
        """The mean squared error on these rows of each fit; faster given their Gram matrix."""
        loss = np.zeros(errors.shape[1])
        redo = np.ones(len(loss), dtype=bool)
        if gram is not None:
            loss = np.einsum("ij,ij->j", errors, gram @ errors)
            redo = loss < TRUSTED_LOSS * (np.sqrt(gram.diagonal()) @ np.abs(errors)) ** 2
        if redo.any():
            wanted, loss[redo] = errors[:, redo], 0.0
            for Z in self._chunks(index):
                residuals = Z @ wanted
                loss[redo] += np.einsum("ij,ij->j", residuals, residuals)
        return loss / len(index)


def shorten(rows: Floats) -> Floats:
    """The triangular factor of tall rows: no more rows than columns, the same Gram matrix."""
    if len(rows) <= rows.shape[1]:
        return rows
    return qr(rows, mode="raw", check_finite=False)[1]


def penalties(lambdas: ArrayLike) -> Floats:
    values = np.atleast_1d(_real(lambdas)).astype(float)
    if values.ndim != 1 or not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("lambdas must be one or more finite numbers, none below 0")
    return values


def _real(values: ArrayLike) -> Floats:
    """Integers and float32 stay as they are here, and widen to float64 chunk by chunk."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("complex numbers cannot be fitted")
    return array if array.dtype.kind in "biuf" and array.itemsize <= 8 else array.astype(float)
