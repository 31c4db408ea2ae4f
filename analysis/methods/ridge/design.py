"""The design matrix: X and y with their preprocessing, and the fits that are made from them.

Every row is augmented to z = [x, indicators of its missing values, 1, y], and Z is a matrix of such
rows. Imputing, centring and scaling are then one linear map from Z to the prepared rows [A | y],
where A has a column for each of the p unknowns. That map can be learned from, and applied to, the
Gram matrix ZᵀZ alone. So each fold is prepared from its own training rows without another pass.

A fit is kept as its residual coefficients: the vector v for which z·v is the prediction less the
label. The sum of its squared errors on any rows is then vᵀ(ZᵀZ)v.

Below, `index` holds the positions of some rows and `gram` is their ZᵀZ. Weights have the shape
(p, L), and coefficients (width, L).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from analysis.methods.arrays import Floats, Ints, Matrix, dense, is_sparse
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import solvers
from analysis.methods.threads import in_parallel

CHUNK_ROWS = 2048
SHORTEST_CHUNK = 256  # Below this many rows, a chunk saves no memory worth the extra calls.
PIECE_CELLS, MOST_PIECES = 500_000, 8  # A pass over the rows is shared out in such pieces.
MEDIAN_ROWS = 256  # The medians need only be rough, so they come from at most this many rows.
# A loss below this share of the terms that it is summed from has lost too many digits.
TRUSTED_LOSS = 1e-6
CONSTANT = 1e-13  # A variance this small beside the mean square is rounding.

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    """What is done to X before fitting. All of it is learned from the training rows alone.

    Attributes:
        intercept: "none" fits no intercept, "penalised" adds a column of ones that is penalised
            like any other, and "free" fits an intercept that is not penalised.
        scale: Whether each column is scaled to unit variance.
        fill: Whether NaN is replaced by its column's mean. Otherwise NaN is refused.

    Raises:
        ValueError: The intercept is none of those three.

    Example:
        >>> from analysis.methods.ridge import fit
        >>> recipe = Recipe("free", fill=True)
        >>> path = fit([[1], [np.nan], [3]], [12, 14, 16], [0], recipe=recipe)
        >>> path.weights, path.intercepts
        (array([[2.]]), array([10.]))
    """

    intercept: Intercept = "none"
    scale: bool = False
    fill: bool = False

    def __post_init__(self) -> None:
        if self.intercept not in get_args(Intercept):
            raise ValueError(f"intercept must be one of {get_args(Intercept)}: {self.intercept!r}")

    @property
    def learned(self) -> bool:
        """Whether the preparation depends on which rows are used for training."""
        return self.intercept == "free" or self.scale or self.fill


NO_PREPROCESSING = Recipe()


class Preparation:
    """The map from augmented rows to [A | y]. This one leaves them as they are."""

    def apply(self, rows: Floats) -> Floats:
        return rows

    def apply_to_gram(self, gram: Floats) -> Floats:
        """The Gram matrix of [A | y]."""
        return self.apply(self.apply(gram).T).T

    def coefficients(self, weights: Floats, of_label: float = 0.0) -> Floats:
        """The matrix V for which Z @ V is A @ weights + of_label * y."""
        return np.concatenate([weights, np.full((1, weights.shape[1]), of_label)])

    def residual_coefficients(self, weights: Floats) -> Floats:
        return self.coefficients(weights, -1.0)


class LearnedPreparation(Preparation):
    """The map that imputes, centres and scales, from the sums of Z's columns and their squares."""

    def __init__(self, design: "Design", sums: Floats, squares: Floats) -> None:
        d, n, recipe = design.X.shape[1], sums[-2], design.recipe
        present = np.full(d, n)
        present[design.incomplete] -= sums[d:-2]
        means = sums[:d] / np.maximum(present, 1)
        spread = squares[:d] - present * means**2
        varies = spread > CONSTANT * squares[:d]

        free = recipe.intercept == "free"
        self.incomplete, self.fill = design.incomplete, means[design.incomplete]
        self.centre = np.append(means, sums[-1] / n) if free else -design.shift
        self.factor = np.where(free, varies, present > 0).astype(float)
        if recipe.scale:
            self.factor[varies] = np.sqrt(n / spread[varies])
        self.keeps_ones = recipe.intercept == "penalised"

    def apply(self, rows: Floats) -> Floats:
        d, ones = len(self.factor), rows[:, -2:-1]
        prepared = np.empty((len(rows), d + self.keeps_ones + 1))
        prepared[:, :d] = rows[:, :d] - ones * self.centre[:-1]
        prepared[:, self.incomplete] += rows[:, d:-2] * self.fill
        prepared[:, :d] *= self.factor
        prepared[:, d:-1] = ones
        prepared[:, -1] = rows[:, -1] - ones[:, 0] * self.centre[-1]
        return prepared

    def coefficients(self, weights: Floats, of_label: float = 0.0) -> Floats:
        d = len(self.factor)
        V = np.empty((d + len(self.incomplete) + 2, weights.shape[1]))
        slopes = np.multiply(weights[:d], self.factor[:, None], out=V[:d])
        V[d:-2] = slopes[self.incomplete] * self.fill[:, None]
        V[-2] = weights[d:].sum(axis=0) - of_label * self.centre[-1] - self.centre[:-1] @ slopes
        V[-1] = of_label
        return V


class Design:
    """X and y under a recipe. Rows are augmented in chunks, so that X is never copied whole.

    Attributes:
        features: The number of columns in the X that was given.
        columns: The positions of those that are used. Elsewhere, X and d mean only these.
        incomplete: The positions of the columns that have missing values to impute.
        shift: What is subtracted from every [x, y] as it is augmented, (d + 1,).
        unknowns: The number p of penalised weights.
        rows_for_gram: From this many rows, a fit is better made from their Gram matrix.
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, recipe: Recipe, columns: Ints | None = None
    ) -> None:
        given: Matrix = X if is_sparse(X) else as_real(X)
        self.y, self.recipe = as_real(y), recipe
        if given.ndim != 2 or self.y.shape != given.shape[:1] or 0 in given.shape:
            raise ValueError(
                f"X must be (n, d) and y (n,), not empty: got {given.shape} and {self.y.shape}"
            )
        self.features: int = given.shape[1]
        self.X, self.columns = self._stored(given, columns)
        self.all_rows = np.arange(len(self.y))
        self.cells: int = self.X.size
        with np.errstate(over="ignore", invalid="ignore"):
            squares, self.incomplete = self._squares()
            if not np.isfinite(squares + np.square(self.y, dtype=float).sum()):
                raise ValueError("X and y must be finite (no NaN or infinity) and below 1e150")
        self.shift = self._rough_medians() if recipe.learned else np.zeros(self.X.shape[1] + 1)
        self.unknowns: int = self.X.shape[1] + (recipe.intercept == "penalised")
        self.rows_for_gram = self.unknowns

    def _stored(self, X: Matrix, columns: Ints | None) -> tuple[Matrix, Ints]:
        if columns is None or len(columns) == X.shape[1]:
            return X, np.arange(X.shape[1])
        return X[:, columns], columns

    def _squares(self) -> tuple[float, Ints]:
        """The sum of X's squares without the values to impute, and the columns that have those."""

        def of_piece(X: Floats) -> tuple[float, Ints]:
            with np.errstate(over="ignore", invalid="ignore"):  # Each thread has its own state.
                squares = np.einsum("ij,ij->j", X, X, dtype=float)
                incomplete = np.flatnonzero(np.isnan(squares) & self.recipe.fill)
                squares[incomplete] = [
                    np.nansum(np.square(X[:, j], dtype=float)) for j in incomplete
                ]
                return float(squares.sum()), incomplete

        sums, incomplete = zip(*self._in_pieces(of_piece, self.X), strict=True)
        return sum(sums), reduce(np.union1d, incomplete)

    def _rough_medians(self) -> Floats:
        return rough_medians(self.X, self.y)

    def _in_pieces(self, work: Callable[[Any], T], rows: Any, shortest: int = 1) -> Iterator[T]:
        """Do the work on each piece of some rows, or of their positions."""
        count = min(self.cells // PIECE_CELLS, len(rows) // shortest, MOST_PIECES)
        if count < 2:
            return iter([work(rows)])
        return in_parallel(work, np.array_split(rows, count), self.cells)

    def means(self) -> Floats:
        """Each column's mean without its missing values, or 0 if all are missing."""
        means = self.X.mean(axis=0, dtype=float)
        for j in self.incomplete:
            present = self.X[~np.isnan(self.X[:, j]), j]
            means[j] = present.mean(dtype=float) if len(present) else 0.0
        return means

    @property
    def width(self) -> int:
        """The length of z. It has indicators and a 1 only if the recipe needs them."""
        if self.recipe.learned:
            return self.X.shape[1] + len(self.incomplete) + 2
        return self.unknowns + 1

    def align(self, other: "Design") -> None:
        """Give this design and `other` one layout, so that fits made here can be scored there."""
        self.incomplete = other.incomplete = np.union1d(self.incomplete, other.incomplete)
        other.shift = self.shift

    def rows(self, index: Ints) -> Floats:
        """The augmented rows Z."""
        d = self.X.shape[1]
        Z = np.empty((len(index), self.width))
        # A long run of rows is read where it lies.
        is_run = len(index) > SHORTEST_CHUNK and (np.diff(index) == 1).all()
        rows = self.X[index[0] : index[-1] + 1] if is_run else self.X[index]
        if self.recipe.learned:
            np.subtract(rows, self.shift[:-1], out=Z[:, :d])
            Z[:, -2], Z[:, -1] = 1.0, self.y[index] - self.shift[-1]
        else:
            Z[:, :d], Z[:, d:-1], Z[:, -1] = rows, 1.0, self.y[index]
        if len(self.incomplete):
            Z[:, d:-2] = missing = np.isnan(Z[:, self.incomplete])
            Z[:, self.incomplete] = np.where(missing, 0.0, Z[:, self.incomplete])
        return Z

    def chunks(self, index: Ints, size: int = 0) -> Iterator[Floats]:
        size = size or min(CHUNK_ROWS, max(len(self.y) // 10, SHORTEST_CHUNK))
        return (self.rows(index[start : start + size]) for start in range(0, len(index), size))

    def gram(self, index: Ints) -> Floats:
        chunks = self.chunks(index)
        first = next(chunks)
        gram = first.T @ first
        for Z in chunks:
            gram += Z.T @ Z
        return gram

    def parallel_gram(self, index: Ints) -> Floats | None:
        """The same on several cores, or None if the rows are too few for it to pay."""
        if len(index) < self.rows_for_gram:
            return None
        grams = self._in_pieces(self.gram, index, 4 * self.rows_for_gram)
        return sum(grams, next(grams))

    def times(self, index: Ints, coefficients: Floats) -> Floats:

        def of_piece(piece: Ints) -> list[Floats]:
            return [Z @ coefficients for Z in self.chunks(piece)]

        return np.vstack([each for piece in self._in_pieces(of_piece, index) for each in piece])

    def factor(self, index: Ints) -> Floats:
        """The R of Z's QR decomposition. It has Z's Gram matrix, and loses no accuracy to it."""
        R = np.empty((0, self.width))
        for Z in self.chunks(index, max(CHUNK_ROWS, 4 * self.width)):
            R = qr_factor(np.vstack([R, dense(Z)]))
        return R

    def _preparation(self, sums: Callable[[], tuple[Floats, Floats]]) -> Preparation:
        return LearnedPreparation(self, *sums()) if self.recipe.learned else Preparation()

    def preparation(self, gram: Floats) -> Preparation:
        return self._preparation(lambda: (gram[-2], gram.diagonal()))

    def prepared(self, index: Ints) -> tuple[Floats, Preparation]:
        """The rows [A | y] as their own statistics prepare them, and that preparation."""
        Z = dense(self.rows(index))
        preparation = self._preparation(lambda: (Z.sum(axis=0), np.einsum("ij,ij->j", Z, Z)))
        return preparation.apply(Z), preparation

    def solve(
        self,
        index: Ints,
        lambdas: Floats,
        gram: Floats | None = None,
        factor: Callable[[], Floats] | None = None,
    ) -> Floats:
        """The residual coefficients at every λ, from the normal equations or else from the SVD.

        `factor` is a faster way to get `self.factor(index)`, which only the SVD needs.
        """
        if len(index) < self.unknowns:
            rows, preparation = self.prepared(index)
            is_centred = self.recipe.intercept == "free"
            weights, trusted = solvers.solve_by_kernel(rows, lambdas, is_centred)
        else:
            G = dense(self.gram(index) if gram is None else gram)
            preparation = self.preparation(G)
            weights, trusted = solvers.solve_by_gram(preparation.apply_to_gram(G), lambdas)
        if not trusted.all():
            rows = preparation.apply(factor() if factor else self.factor(index))
            weights[:, ~trusted] = solvers.solve_by_svd(rows, lambdas[~trusted], len(index))
        return preparation.residual_coefficients(weights)

    def mse(self, index: Ints, coefficients: Floats, gram: Floats | None = None) -> Floats:
        """A known `gram` saves a pass over the rows, unless the terms of vᵀ(ZᵀZ)v cancel."""
        loss = np.zeros(coefficients.shape[1])
        redo = np.ones(len(loss), dtype=bool)
        if gram is not None:
            loss = np.einsum("ij,ij->j", coefficients, gram @ coefficients)
            redo = loss < TRUSTED_LOSS * (np.sqrt(gram.diagonal()) @ np.abs(coefficients)) ** 2
        if redo.any():
            wanted, loss[redo] = coefficients if redo.all() else coefficients[:, redo], 0.0
            for Z in self.chunks(index):
                residuals = Z @ wanted
                loss[redo] += np.einsum("ij,ij->j", residuals, residuals)
        return loss / len(index)


def rough_medians(X: Floats, y: Floats) -> Floats:
    """Rough medians of [X | y]. Subtracting them keeps a large offset out of the Gram matrix."""
    step = len(y) // MEDIAN_ROWS + 1
    ranked = np.sort(np.column_stack([X[::step], y[::step]]).astype(float), axis=0)
    middle = np.isfinite(ranked).sum(axis=0) // 2
    medians = ranked[middle, np.arange(len(middle))]
    for j in np.flatnonzero(np.isnan(medians)):
        medians[j] = np.nan_to_num(np.fmax.reduce(X[:, j]))
    return medians


def qr_factor(rows: Floats) -> Floats:
    """The R of a QR decomposition, or the rows themselves if they are as few."""
    if len(rows) <= rows.shape[1]:
        return rows
    return qr(rows, mode="raw", check_finite=False)[1]


def as_penalties(lambdas: ArrayLike) -> Floats:
    values = np.atleast_1d(as_real(lambdas)).astype(float)
    if values.ndim != 1 or not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("lambdas must be one or more finite numbers, none below 0")
    return values


def as_real(values: ArrayLike) -> Floats:
    """Integers and float32 keep their type here, and become float64 chunk by chunk."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("complex numbers cannot be fitted")
    return array if array.dtype.kind in "biuf" and array.itemsize <= 8 else array.astype(float)
