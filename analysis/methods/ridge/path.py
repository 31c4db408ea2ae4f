"""One training set, fitted at every penalty."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.ridge.design import AS_GIVEN, CHUNK_ROWS, Design, Recipe, penalties
from analysis.methods.ridge.solvers import decompose


@dataclass(frozen=True)
class RidgePath:
    """Fits in the units of X and y, whatever the recipe."""

    lambdas: Floats  # (L,)
    weights: Floats  # (d, L)
    intercepts: Floats  # (L,)
    train_mse: Floats  # (L,)
    fill: Floats | None  # (d,): what stands in for NaN, if the recipe fills gaps

    @one_blas_thread()
    def predict(self, X: ArrayLike) -> Floats:
        """Predictions, (n, L)."""
        X = np.asarray(X, dtype=float)
        if X.ndim != 2 or X.shape[1] != len(self.weights):
            raise ValueError(f"X must be (n, {len(self.weights)}): got {X.shape}")
        if self.fill is not None:
            X = np.where(np.isnan(X), self.fill, X)
        if not np.isfinite(X).all():
            raise ValueError("X must be finite (no NaN or infinity)")
        return X @ self.weights + self.intercepts

    def mse(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """The mean squared error on these rows, (L,)."""
        X, y = np.asarray(X), np.asarray(y, dtype=float)
        if y.shape != X.shape[:1] or not len(y) or not np.isfinite(y).all():
            raise ValueError(f"y must hold one finite label for each of the {len(X)} rows")
        total = np.zeros(len(self.lambdas))
        for start in range(0, len(y), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            residuals = self.predict(X[rows]) - y[rows, None]
            total += np.einsum("ij,ij->j", residuals, residuals)
        return total / len(y)


@one_blas_thread()
def fit(X: ArrayLike, y: ArrayLike, lambdas: ArrayLike, *, recipe: Recipe = AS_GIVEN) -> RidgePath:
    """Minimise ‖Xw − y‖² + λ‖w‖² for each λ; at λ = 0, take the minimiser of least norm."""
    design, lambdas = Design(X, y, recipe), penalties(lambdas)
    rows, d = design.everything, design.X.shape[1]
    gram = design.gram(rows) if len(rows) >= design.unknowns else None
    errors = design.solve(rows, lambdas, gram)
    weights = errors[:d]
    offsets = errors[-2] if len(errors) > d + 1 else 0.0
    return RidgePath(
        lambdas=lambdas,
        weights=weights,
        intercepts=offsets + design.shift[-1] - design.shift[:-1] @ weights,
        train_mse=design.mse(rows, errors, gram),
        fill=_means(design) if recipe.fill else None,
    )


@one_blas_thread()
def singular_values(X: Floats, recipe: Recipe = AS_GIVEN) -> Floats:
    """The non-zero singular values of X as the recipe prepares it, largest first."""
    design = Design(X, np.zeros(len(X)), recipe)
    return decompose(design.prepared(design.everything)[0][:, :-1], len(X))[1]


def _means(design: Design) -> Floats:
    means = design.X.mean(axis=0, dtype=float)
    for j in design.gappy:
        present = design.X[~np.isnan(design.X[:, j]), j]
        means[j] = present.mean(dtype=float) if len(present) else 0.0
    return means
