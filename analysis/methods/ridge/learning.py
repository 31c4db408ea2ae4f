"""Test error against the number of training rows."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.ridge.design import AS_GIVEN, Design, Recipe, penalties


@one_blas_thread()
def learning_curve(
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
    lambdas: ArrayLike,
    sizes: ArrayLike,
    repeats: int = 100,
    *,
    recipe: Recipe = AS_GIVEN,
    seed: int = 0,
) -> Floats:
    """Test MSE, (repeats, sizes, L), of fits to random subsets of the training rows.

    Each repeat shuffles the rows once and grows its subset from size to size, so that a subset's
    Gram matrix is the last one plus a few rows.
    """
    train, lambdas, sizes = Design(X, y, recipe), penalties(lambdas), np.atleast_1d(sizes)
    test, (n, d) = Design(X_test, y_test, recipe), train.X.shape
    if test.X.shape[1] != d:
        raise ValueError(f"X_test has {test.X.shape[1]} columns, and X has {d}")
    if sizes.dtype.kind not in "iu" or (np.diff(sizes, prepend=0) <= 0).any() or sizes[-1] > n:
        raise ValueError(f"sizes must be whole numbers that rise, from 1 to the {n} rows")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1: got {repeats}")
    train.align(test)
    test_gram = test.gram(test.everything) if len(test.y) > test.width else None

    rng = np.random.default_rng(seed)
    curves = np.empty((repeats, len(sizes), len(lambdas)))
    for curve in curves:
        order, gram, seen, fits = rng.permutation(n), None, 0, []
        for size in sizes.tolist():
            if size >= train.unknowns:
                added = train.gram(order[seen:size])
                gram, seen = added if gram is None else gram + added, size
            fits.append(train.solve(order[:size], lambdas, gram))
        curve[:] = test.mse(test.everything, np.hstack(fits), test_gram).reshape(curve.shape)
    return curves
