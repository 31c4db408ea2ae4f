"""The rows as the solvers see them.

Every row is widened to z = [x, marks of its gaps, 1, y], and Z is a matrix of such rows. Filling
gaps, centring and scaling are then one linear map from Z to the prepared rows [A | y], where A has
a column for each of the p unknowns. That map can be learned from, and applied to, the Gram matrix
ZᵀZ alone. So each fold is prepared from its own training rows without another pass over them.

A fit is kept as its residual coefficients: the vector v for which z·v is the prediction less the
label. The sum of its squared errors on any rows is then vᵀ(ZᵀZ)v.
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


AS_GIVEN = Recipe()


class Preparation:
    """The map from widened rows to [A | y]. This one leaves them as they are."""

    def apply(self, rows: Floats) -> Floats:
        """Return the prepared form, (k, p + 1), of the widened `rows`, (k, width)."""
        return rows

    def apply_to_gram(self, gram: Floats) -> Floats:
        """Return the Gram matrix of [A | y], (p + 1, p + 1), from `gram`, which is that of Z."""
        return self.apply(self.apply(gram).T).T

    def coefficients(self, weights: Floats, of_label: float = 0.0) -> Floats:
        """Express combinations of the prepared columns in terms of the widened rows.

        Args:
            weights: The weights of the columns of A in each of L combinations, (p, L).
            of_label: The weight of y in all of them.

        Returns:
            The matrix V, (width, L), for which Z @ V holds the combinations.
        """
        return np.concatenate([weights, np.full((1, weights.shape[1]), of_label)])

    def residual_coefficients(self, weights: Floats) -> Floats:
        """Return V, (width, L), for which z @ V is the error of each fit's `weights`, (p, L)."""
        return self.coefficients(weights, -1.0)


class LearnedPreparation(Preparation):
    """The map that fills, centres and scales by the statistics of some training rows.

    Args:
        design: The layout of the widened rows, and the recipe.
        sums: The sum of each widened column over the training rows, (width,).
        squares: The sum of each one's squares, (width,).
    """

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
        """Return the widened `rows`, (k, width), filled, centred and scaled, (k, p + 1)."""
        d, ones = len(self.factor), rows[:, -2:-1]
        prepared = np.empty((len(rows), d + self.keeps_ones + 1))
        prepared[:, :d] = rows[:, :d] - ones * self.centre[:-1]
        prepared[:, self.gappy] += rows[:, d:-2] * self.fill
        prepared[:, :d] *= self.factor
        prepared[:, d:-1] = ones
        prepared[:, -1] = rows[:, -1] - ones[:, 0] * self.centre[-1]
        return prepared

    def coefficients(self, weights: Floats, of_label: float = 0.0) -> Floats:
        """Fold the preparation into the `weights`, (p, L), and `of_label`, and return V."""
        d = len(self.factor)
        V = np.empty((d + len(self.gappy) + 2, weights.shape[1]))
        slopes = np.multiply(weights[:d], self.factor[:, None], out=V[:d])
        V[d:-2] = slopes[self.gappy] * self.fill[:, None]
        V[-2] = weights[d:].sum(axis=0) - of_label * self.centre[-1] - self.centre[:-1] @ slopes
        V[-1] = of_label
        return V


class Design:
    """X and y under a recipe. Rows are widened in chunks, so that X is never copied whole.

    Args:
        X: The rows, (n, d).
        y: Their labels, (n,).
        recipe: What is done to X before fitting.
        columns: The positions of the columns to use, in order, if not all of them.

    Attributes:
        features: The number of columns in the X that was given.
        columns: The positions of those that are used. Elsewhere, X and d mean only these.
        gappy: The positions of the columns that have gaps to fill.
        shift: What is subtracted from every [x, y] as it is widened, (d + 1,).
        everything: The positions of all the rows, (n,).
        unknowns: The number p of penalised weights.
        cells: How many numbers X holds.
        rows_for_gram: From this many rows, a fit is better made from their Gram matrix.

    Raises:
        ValueError: The shapes disagree or are empty, or a value is complex, too large to square, or
            a NaN that the recipe does not fill.
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, recipe: Recipe, columns: Ints | None = None
    ) -> None:
        given: Matrix = X if is_sparse(X) else real(X)
        self.y, self.recipe = real(y), recipe
        if given.ndim != 2 or self.y.shape != given.shape[:1] or 0 in given.shape:
            raise ValueError(
                f"X must be (n, d) and y (n,), not empty: got {given.shape} and {self.y.shape}"
            )
        self.features: int = given.shape[1]
        self.X, self.columns = self._stored(given, columns)
        self.everything = np.arange(len(self.y))
        self.cells: int = self.X.size
        with np.errstate(over="ignore", invalid="ignore"):
            squares, self.gappy = self._squares()
            if not np.isfinite(squares + np.square(self.y, dtype=float).sum()):
                raise ValueError("X and y must be finite (no NaN or infinity) and below 1e150")
        self.shift = self._typical_row() if recipe.learned else np.zeros(self.X.shape[1] + 1)
        self.unknowns: int = self.X.shape[1] + (recipe.intercept == "penalised")
        self.rows_for_gram = self.unknowns

    def _stored(self, X: Matrix, columns: Ints | None) -> tuple[Matrix, Ints]:
        if columns is None or len(columns) == X.shape[1]:
            return X, np.arange(X.shape[1])
        return X[:, columns], columns

    def _squares(self) -> tuple[float, Ints]:
        """Return the sum of X's squares but for gaps to fill, and the columns that have those."""

        def of_piece(X: Floats) -> tuple[float, Ints]:
            with np.errstate(over="ignore", invalid="ignore"):  # Each thread has its own state.
                squares = np.einsum("ij,ij->j", X, X, dtype=float)
                gappy = np.flatnonzero(np.isnan(squares) & self.recipe.fill)
                squares[gappy] = [np.nansum(np.square(X[:, j], dtype=float)) for j in gappy]
                return float(squares.sum()), gappy

        sums, gappy = zip(*self._in_pieces(of_piece, self.X), strict=True)
        return sum(sums), reduce(np.union1d, gappy)

    def _typical_row(self) -> Floats:
        return typical_row(self.X, self.y)

    def _in_pieces(self, work: Callable[[Any], T], rows: Any, shortest: int = 1) -> Iterator[T]:
        """Do the work on each piece of some rows, or of their positions."""
        count = min(self.cells // PIECE_CELLS, len(rows) // shortest, MOST_PIECES)
        if count < 2:
            return iter([work(rows)])
        return in_parallel(work, np.array_split(rows, count), self.cells)

    def means(self) -> Floats:
        """Return the mean of each column's filled cells, (d,), or 0 if it has none."""
        means = self.X.mean(axis=0, dtype=float)
        for j in self.gappy:
            present = self.X[~np.isnan(self.X[:, j]), j]
            means[j] = present.mean(dtype=float) if len(present) else 0.0
        return means

    @property
    def width(self) -> int:
        """The length of a widened row. It has marks and a 1 only if the recipe needs them."""
        if self.recipe.learned:
            return self.X.shape[1] + len(self.gappy) + 2
        return self.unknowns + 1

    def align(self, other: "Design") -> None:
        """Give this design and `other` one layout, so that fits made here can be scored there."""
        self.gappy = other.gappy = np.union1d(self.gappy, other.gappy)
        other.shift = self.shift

    def rows(self, index: Ints) -> Floats:
        """Return the widened rows Z, (k, width), at the positions `index`, (k,)."""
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
        if len(self.gappy):
            Z[:, d:-2] = gaps = np.isnan(Z[:, self.gappy])
            Z[:, self.gappy] = np.where(gaps, 0.0, Z[:, self.gappy])
        return Z

    def chunks(self, index: Ints, size: int = 0) -> Iterator[Floats]:
        """Yield the widened rows at the positions `index`, (k,), `size` or a few at a time."""
        size = size or min(CHUNK_ROWS, max(len(self.y) // 10, SHORTEST_CHUNK))
        return (self.rows(index[start : start + size]) for start in range(0, len(index), size))

    def gram(self, index: Ints) -> Floats:
        """Return ZᵀZ, (width, width), for the rows at the positions `index`, (k,)."""
        chunks = self.chunks(index)
        first = next(chunks)
        gram = first.T @ first
        for Z in chunks:
            gram += Z.T @ Z
        return gram

    def shared_gram(self, index: Ints) -> Floats | None:
        """Do what `gram` does with `index` on several cores, or return None for too few rows."""
        if len(index) < self.rows_for_gram:
            return None
        grams = self._in_pieces(self.gram, index, 4 * self.rows_for_gram)
        return sum(grams, next(grams))

    def times(self, index: Ints, coefficients: Floats) -> Floats:
        """Return the rows at the positions `index`, (k,), times the `coefficients`, (width, L)."""

        def of_piece(piece: Ints) -> list[Floats]:
            return [Z @ coefficients for Z in self.chunks(piece)]

        return np.vstack([each for piece in self._in_pieces(of_piece, index) for each in piece])

    def factor(self, index: Ints) -> Floats:
        """Return at most `width` rows with the same Gram matrix as the rows at `index`, (k,).

        They come from a QR decomposition, which loses none of the accuracy that forming ZᵀZ does.
        """
        R = np.empty((0, self.width))
        for Z in self.chunks(index, max(CHUNK_ROWS, 4 * self.width)):
            R = shorten(np.vstack([R, dense(Z)]))
        return R

    def _preparation(self, sums: Callable[[], tuple[Floats, Floats]]) -> Preparation:
        return LearnedPreparation(self, *sums()) if self.recipe.learned else Preparation()

    def preparation(self, gram: Floats) -> Preparation:
        """Return the preparation of the rows whose Gram matrix is `gram`, (width, width)."""
        return self._preparation(lambda: (gram[-2], gram.diagonal()))

    def prepared(self, index: Ints) -> tuple[Floats, Preparation]:
        """Prepare some rows by their own statistics.

        Args:
            index: The positions of the rows, (k,).

        Returns:
            The rows [A | y], (k, p + 1), and the preparation that made them.
        """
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
        """Fit some rows at every penalty, by the fast route where it can be trusted.

        Args:
            index: The positions of the training rows, (k,).
            lambdas: The penalties, (L,).
            gram: The Gram matrix of those rows, (width, width), if it is known.
            factor: A faster way to get `self.factor(index)`, if there is one. It is called only if
                the safe route is needed.

        Returns:
            The residual coefficients of the fits, (width, L).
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
            weights[:, ~trusted] = solvers.solve_safely(rows, lambdas[~trusted], len(index))
        return preparation.residual_coefficients(weights)

    def mse(self, index: Ints, coefficients: Floats, gram: Floats | None = None) -> Floats:
        """Score some fits on some rows.

        Args:
            index: The positions of the rows, (k,).
            coefficients: The residual coefficients of the fits, (width, L).
            gram: The Gram matrix of those rows, (width, width), if it is known. It saves a pass
                over them, except for fits so close that the terms of vᵀ(ZᵀZ)v cancel.

        Returns:
            The mean squared error of each fit, (L,).
        """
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


def typical_row(X: Floats, y: Floats) -> Floats:
    """Return rough medians, (d + 1,), of the columns of `X`, (n, d), and of `y`, (n,).

    Subtracting them first keeps a large offset out of the Gram matrix.
    """
    step = len(y) // MEDIAN_ROWS + 1
    ranked = np.sort(np.column_stack([X[::step], y[::step]]).astype(float), axis=0)
    middle = np.isfinite(ranked).sum(axis=0) // 2
    typical = ranked[middle, np.arange(len(middle))]
    for j in np.flatnonzero(np.isnan(typical)):
        typical[j] = np.nan_to_num(np.fmax.reduce(X[:, j]))
    return typical


def shorten(rows: Floats) -> Floats:
    """Return at most c rows with the same Gram matrix as `rows`, (k, c), by a QR decomposition."""
    if len(rows) <= rows.shape[1]:
        return rows
    return qr(rows, mode="raw", check_finite=False)[1]


def penalties(lambdas: ArrayLike) -> Floats:
    """Return `lambdas`, which is one number or a sequence of L, as an array of floats, (L,).

    Raises:
        ValueError: There are none, or one is negative or not finite.
    """
    values = np.atleast_1d(real(lambdas)).astype(float)
    if values.ndim != 1 or not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("lambdas must be one or more finite numbers, none below 0")
    return values


def real(values: ArrayLike) -> Floats:
    """Return the `values` as an array. Integers and float32 stay so, and widen chunk by chunk.

    Raises:
        ValueError: They are complex.
    """
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("complex numbers cannot be fitted")
    return array if array.dtype.kind in "biuf" and array.itemsize <= 8 else array.astype(float)
