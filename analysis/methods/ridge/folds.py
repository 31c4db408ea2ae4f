"""Fits to folds that the caller has cut, which may move forward in time or hold out groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.methods.arrays import Floats, Ints, Matrix, one_blas_thread
from analysis.methods.ridge.design import Design, Recipe
from analysis.methods.ridge.storage import design_of
from analysis.methods.splitting import Fold
from analysis.progress import tracked


@one_blas_thread()
def score_folds(
    X: Matrix, y: Floats, lambdas: Floats, folds: Sequence[Fold], recipe: Recipe
) -> Floats:
    """Score each λ on every fold.

    Args:
        X: The rows, (n, d), dense or sparse.
        y: Their labels, (n,).
        lambdas: The penalties, (L,).
        folds: The positions of the rows to fit and of the rows to score, for each fold.
        recipe: What is done to X first. It is learned afresh from each fold's training rows.

    Returns:
        The mean squared errors, (folds, L).
    """
    design = design_of(X, y, recipe)
    return np.array([design.mse(*fit) for fit in _fits(design, lambdas, folds)])


@one_blas_thread()
def predict_folds(
    X: Matrix, y: Floats, penalty: float, folds: Sequence[Fold], recipe: Recipe
) -> list[Floats]:
    """Return the predictions at one `penalty` for the scored rows of each of the `folds`.

    `X`, `y` and the `recipe` are as for `score_folds`.
    """
    design = design_of(X, y, recipe)
    fits = _fits(design, np.array([penalty]), folds)
    return [y[scored] + design.times(scored, fit)[:, 0] for scored, fit in fits]


def _fits(design: Design, lambdas: Floats, folds: Sequence[Fold]) -> Iterator[tuple[Ints, Floats]]:
    for fitted, scored in tracked(folds, "Fitting ridge to the folds"):
        rows = np.sort(fitted)  # Memory is read faster in order.
        yield scored, design.solve(rows, lambdas, design.shared_gram(rows))
