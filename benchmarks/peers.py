"""Cross-validated MSE for every λ, as other libraries give it, on contiguous folds."""

from collections.abc import Callable

import numpy as np
from himalaya.kernel_ridge import solve_kernel_ridge_cv_eigenvalues
from himalaya.ridge import solve_ridge_cv_svd
from sklearn.linear_model import Ridge, ridge_regression
from sklearn.model_selection import GridSearchCV, KFold

from analysis.methods.arrays import Floats, Matrix

Peer = Callable[[Floats, Floats, Floats, int], Floats]


def tiled(solver: str) -> Peer:
    """One penalty for each copy of the target."""

    def run(X: Floats, y: Floats, lambdas: Floats, folds: int) -> Floats:
        scores = []
        for train, held in KFold(folds).split(X):
            targets = np.tile(y[train, None], len(lambdas))
            weights = ridge_regression(X[train], targets, lambdas, solver=solver, check_input=False)
            scores.append(np.mean((X[held] @ weights.T - y[held, None]) ** 2, axis=0))
        return np.mean(scores, axis=0)

    return run


def himalaya(X: Floats, y: Floats, lambdas: Floats, folds: int) -> Floats:
    """It reports only the best score, so the curve is collected from its scoring function."""
    scores = []

    def score(actual: Floats, predicted: Floats) -> Floats:
        scores.append(np.mean((predicted - actual) ** 2, axis=-2))
        return -scores[-1]

    options = {"alphas": lambdas, "cv": KFold(folds), "score_func": score, "warn": False}
    if len(X) < X.shape[1]:
        del options["warn"]
        solve_kernel_ridge_cv_eigenvalues(X @ X.T, y[:, None], **options)
    else:
        solve_ridge_cv_svd(X, y[:, None], **options)
    return np.mean(scores, axis=0)[:, 0]


def grid_search(
    X: Matrix, y: Floats, lambdas: Floats, folds: int, intercept: bool = False
) -> Floats:
    search = GridSearchCV(
        Ridge(fit_intercept=intercept),
        {"alpha": lambdas},
        scoring="neg_mean_squared_error",
        cv=KFold(folds),
        refit=False,
    )
    return -search.fit(X, y).cv_results_["mean_test_score"]


PEERS: dict[str, Peer] = {
    "scikit-learn, SVD": tiled("svd"),
    "scikit-learn, Cholesky": tiled("cholesky"),
    "himalaya": himalaya,
}
