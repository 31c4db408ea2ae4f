"""The regularisation path: one training set, fitted at every penalty."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import (
    CELLS_PER_ENTRY,
    Floats,
    Ints,
    Matrix,
    Sparse,
    is_sparse,
    one_blas_thread,
)
from analysis.methods.ridge.design import (
    CHUNK_ROWS,
    NO_PREPROCESSING,
    Design,
    Recipe,
    as_penalties,
    as_real,
)
from analysis.methods.ridge.solvers import compact_svd

FEW_CELLS = 200_000  # A matrix this small is quicker dense, however empty it is.


@dataclass(frozen=True)
class RidgePath:
    """The fits at L penalties, in the units of X and y whatever the recipe.

    Attributes:
        lambdas: The penalties, (L,).
        weights: The weight of each feature at each penalty, (d, L).
        intercepts: The intercept at each penalty, (L,).
        train_mse: The mean squared error on the training rows, (L,).
        fill: What stands in for NaN in each column, (d,), or None if the recipe refuses NaN.
    """

    lambdas: Floats
    weights: Floats
    intercepts: Floats
    train_mse: Floats
    fill: Floats | None

    @one_blas_thread()
    def predict(self, X: ArrayLike | Sparse) -> Floats:
        """Predict the labels of the rows `X`, (m, d), dense or sparse, at every penalty, (m, L).

        Raises:
            ValueError: X has another shape, or holds infinity or a NaN that is not to be filled.
        """
        X = _as_matrix(X)
        if X.ndim != 2 or X.shape[1] != len(self.weights):
            raise ValueError(f"X must be (n, {len(self.weights)}): got {X.shape}")
        cells = X.data if is_sparse(X) else np.asarray(X, dtype=float)
        if not np.isfinite(cells).all():
            if self.fill is not None:
                fill = self.fill[X.indices] if is_sparse(X) else self.fill
                cells = np.where(np.isnan(cells), fill, cells)
            if not np.isfinite(cells).all():
                raise ValueError("X must be finite (no NaN or infinity)")
        filled = type(X)((cells, X.indices, X.indptr), X.shape) if is_sparse(X) else cells
        return filled @ self.weights + self.intercepts

    def mse(self, X: ArrayLike | Sparse, y: ArrayLike) -> Floats:
        """Return the mean squared errors, (L,), on the rows `X`, (m, d), with labels `y`, (m,).

        Raises:
            ValueError: `predict` refuses X, or y is not one finite label for each row.
        """
        X, y = _as_matrix(X), np.asarray(y, dtype=float)
        if y.shape != X.shape[:1] or not len(y) or not np.isfinite(y).all():
            raise ValueError(f"y must hold one finite label for each of the {X.shape[0]} rows")
        total = np.zeros(len(self.lambdas))
        for start in range(0, len(y), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            residuals = self.predict(X[rows]) - y[rows, None]
            total += np.einsum("ij,ij->j", residuals, residuals)
        return total / len(y)


@one_blas_thread()
def fit(
    X: ArrayLike | Sparse, y: ArrayLike, lambdas: ArrayLike, *, recipe: Recipe = NO_PREPROCESSING
) -> RidgePath:
    """Find the weights w that minimise ‖Xw − y‖² + λ‖w‖², for each λ.

    At λ = 0 the minimiser may not be unique, and the one of least norm is taken.

    Args:
        X: The training rows, (n, d), dense or sparse. Integers and float32 give the float64 answer.
        y: Their labels, (n,).
        lambdas: The penalties, (L,), none below 0.
        recipe: What is done to X first. By default there is no intercept and nothing is scaled.

    Returns:
        The weights, intercepts and training errors, with methods to predict and score new rows.

    Raises:
        ValueError: The shapes disagree, a value is not finite, or a penalty is negative.

    Example:
        >>> path = fit([[1], [2]], [2, 4], lambdas=[0, 5])
        >>> path.weights, path.predict([[10]])
        (array([[2., 1.]]), array([[20., 10.]]))
    """
    design, lambdas = design_of(X, y, recipe), as_penalties(lambdas)
    rows, d = design.all_rows, design.X.shape[1]
    gram = design.parallel_gram(rows)
    coefficients = design.solve(rows, lambdas, gram)
    offsets = coefficients[-2] if len(coefficients) > d + 1 else 0.0

    def for_every_feature(values: Floats) -> Floats:
        if d == design.features:
            return values
        spread = np.zeros((design.features, *values.shape[1:]))
        spread[design.columns] = values
        return spread

    return RidgePath(
        lambdas=lambdas,
        weights=for_every_feature(coefficients[:d]),
        intercepts=offsets + design.shift[-1] - design.shift[:-1] @ coefficients[:d],
        train_mse=design.mse(rows, coefficients, gram),
        fill=for_every_feature(design.means()) if recipe.fill else None,
    )


@one_blas_thread()
def singular_values(X: Floats, recipe: Recipe = NO_PREPROCESSING) -> Floats:
    """The non-zero singular values of the prepared rows, largest first."""
    design = Design(X, np.zeros(len(X)), recipe)
    return compact_svd(design.prepared(design.all_rows)[0][:, :-1], len(X))[1]


def design_of(
    X: ArrayLike | Sparse, y: ArrayLike, recipe: Recipe, columns: Ints | None = None
) -> Design:
    """The design of these rows, which is sparse only if that pays."""
    if not is_sparse(X):
        return Design(X, y, recipe, columns)
    from analysis.methods.ridge.sparse import SparseDesign  # Dense work need not load it.

    stored: Sparse = X
    if prod(stored.shape) <= max(FEW_CELLS, CELLS_PER_ENTRY * stored.nnz):
        return Design(stored.toarray(), y, recipe, columns)
    return SparseDesign(stored, y, recipe, columns)


def _as_matrix(X: ArrayLike | Sparse) -> Matrix:
    if not is_sparse(X):
        return as_real(X)
    from analysis.methods.ridge.sparse import canonical

    return canonical(X)
