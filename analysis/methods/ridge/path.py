"""One training set, fitted at every penalty."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, Matrix, Sparse, is_sparse, one_blas_thread
from analysis.methods.ridge.design import AS_GIVEN, CHUNK_ROWS, Design, Recipe, penalties, real
from analysis.methods.ridge.solvers import decompose
from analysis.methods.ridge.storage import design_of


@dataclass(frozen=True)
class RidgePath:
    """The fits at L penalties, in the units of X and y whatever the recipe.

    Attributes:
        lambdas: The penalties, (L,).
        weights: The weight of each feature at each penalty, (d, L).
        intercepts: The intercept at each penalty, (L,).
        train_mse: The mean squared error on the training rows, (L,).
        fill: What stands in for NaN in each column, (d,), or None if the recipe fills no gaps.
    """

    lambdas: Floats
    weights: Floats
    intercepts: Floats
    train_mse: Floats
    fill: Floats | None

    @one_blas_thread()
    def predict(self, X: ArrayLike | Sparse) -> Floats:
        """Predict the labels of some rows at every penalty.

        Args:
            X: The rows, (m, d), dense or sparse.

        Returns:
            The predictions, (m, L).

        Raises:
            ValueError: X has another shape, or holds infinity or a NaN that is not to be filled.
        """
        X = _in_rows(X)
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
        """Score some rows at every penalty.

        Args:
            X: The rows, (m, d), dense or sparse.
            y: Their labels, (m,).

        Returns:
            The mean squared errors, (L,).

        Raises:
            ValueError: `predict` refuses X, or y is not one finite label for each row.
        """
        X, y = _in_rows(X), np.asarray(y, dtype=float)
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
    X: ArrayLike | Sparse, y: ArrayLike, lambdas: ArrayLike, *, recipe: Recipe = AS_GIVEN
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
    design, lambdas = design_of(X, y, recipe), penalties(lambdas)
    rows, d = design.everything, design.X.shape[1]
    gram = design.shared_gram(rows)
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
def singular_values(X: Floats, recipe: Recipe = AS_GIVEN) -> Floats:
    """Find the singular values of the matrix that a fit would be made to.

    Args:
        X: The rows, (n, d).
        recipe: What is done to X first.

    Returns:
        The singular values that are not zero, (rank,), largest first.

    Raises:
        ValueError: X is empty, is not a matrix, or is not finite.
    """
    design = Design(X, np.zeros(len(X)), recipe)
    return decompose(design.prepared(design.everything)[0][:, :-1], len(X))[1]


def _in_rows(X: ArrayLike | Sparse) -> Matrix:
    if not is_sparse(X):
        return real(X)
    from analysis.methods.ridge.sparse import canonical

    return canonical(X)
