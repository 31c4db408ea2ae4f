"""Slow, obvious ridge regression that shares no solver with the package, and inputs for it."""

import mpmath
import numpy as np
from hypothesis import strategies as st

from analysis import Recipe

LAMBDAS = [0, 1e-3, 0.5, 1, 25, 150]
intercepts = st.sampled_from(["none", "free", "penalised"])
recipes = st.builds(Recipe, intercepts, st.booleans(), st.booleans())


def prepare(X, X_new, y, recipe):
    """The training and new rows as the recipe describes them, and the labels' offset."""
    X, X_new = np.array(X, dtype=float), np.array(X_new, dtype=float)
    for j in range(X.shape[1]):
        seen = X[~np.isnan(X[:, j]), j]
        if not len(seen):
            X[:, j] = X_new[:, j] = 0
            continue
        constant = seen.min() == seen.max()
        mean = seen[0] if constant else seen.mean()
        X[np.isnan(X[:, j]), j] = X_new[np.isnan(X_new[:, j]), j] = mean
        centre = mean if recipe.intercept == "free" else 0
        scale = X[:, j].std() if recipe.scale and not constant else 1
        X[:, j], X_new[:, j] = (X[:, j] - centre) / scale, (X_new[:, j] - centre) / scale
    if recipe.intercept == "penalised":
        X, X_new = (np.column_stack([np.ones(len(A)), A]) for A in (X, X_new))
    return X, X_new, np.mean(y) if recipe.intercept == "free" else 0


def predict(X, y, X_new, lambdas, recipe):
    X, X_new, offset = prepare(X, X_new, y, recipe)
    d = X.shape[1]
    padded = np.concatenate([y - offset, np.zeros(d)])
    weights = [
        np.linalg.lstsq(np.vstack([X, np.sqrt(lam) * np.eye(d)]), padded, rcond=1e-11)[0]
        for lam in lambdas
    ]
    return X_new @ np.transpose(weights) + offset


def cross_validate(X, y, lambdas, folds, recipe):
    scores = []
    for fold in np.array_split(np.arange(len(y)), folds):
        rest = np.setdiff1d(np.arange(len(y)), fold)
        predicted = predict(X[rest], y[rest], X[fold], lambdas, recipe)
        scores.append(np.mean((predicted - y[fold, None]) ** 2, axis=0))
    return np.mean(scores, axis=0)


@mpmath.workdps(150)
def cross_validate_precisely(X, y, lambdas, folds):
    """In 150 digits, where a penalty of 1e-70 stands in for the limit at 0."""
    scores = np.zeros(len(lambdas))
    for fold in np.array_split(np.arange(len(y)), folds):
        rest = np.setdiff1d(np.arange(len(y)), fold)
        A, b, B, c = (mpmath.matrix(M.tolist()) for M in (X[rest], y[rest], X[fold], y[fold]))
        gram, moment = A.T * A, A.T * b
        for j, lam in enumerate(lambdas):
            shift = mpmath.eye(A.cols) * (mpmath.mpf(float(lam)) or mpmath.mpf("1e-70"))
            residual = B * mpmath.lu_solve(gram + shift, moment) - c
            scores[j] += float(mpmath.norm(residual) ** 2 / len(fold))
    return scores / folds


def hard_cases(seed=0):
    """Name to (X, y): data on which the normal equations go wrong."""
    rng = np.random.default_rng(seed)
    X, noise = rng.random((60, 6)), rng.normal(size=60)
    signal = X @ rng.random(6)
    one_hot = np.eye(4)[rng.integers(4, size=60)]
    scales = np.logspace(-6, 6, 6)
    wide = rng.random((15, 24))
    outlier = X.copy()
    outlier[7, 2] = 1e9
    return {
        "duplicated columns": (np.hstack([X, X[:, :2]]), signal + noise),
        "one-hot columns": (np.hstack([np.ones((60, 1)), one_hot, X]), signal + noise),
        "a column mean of 10⁶": (np.hstack([np.ones((60, 1)), X + 1e6]), signal + noise),
        "scales from 10⁻⁶ to 10⁶": (X * rng.permutation(scales), signal + noise),
        "mixed scales, duplicated": (np.hstack([X * scales, X * scales]), signal + noise),
        "mixed scales, wide": (wide * rng.permutation(np.logspace(-6, 6, 24)), noise[:15]),
        "duplicated rows, wide": (np.vstack([wide, wide[:5]]), noise[:20]),
        "polynomial features": (np.vander(X[:, 0], 12), np.sin(6 * X[:, 0]) + noise / 10),
        "almost noiseless labels": (X, signal + 1e-8 * noise),
        "one wild value": (outlier, signal + noise),
    }
