"""Test error against the number of training rows."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, Ints, Sparse, one_blas_thread
from analysis.methods.ridge.design import AS_GIVEN, Recipe, penalties
from analysis.methods.ridge.storage import design_of
from analysis.methods.threads import in_parallel
from analysis.progress import tracked


@one_blas_thread()
def learning_curve(
    X: ArrayLike | Sparse,
    y: ArrayLike,
    X_test: ArrayLike | Sparse,
    y_test: ArrayLike,
    lambdas: ArrayLike,
    sizes: ArrayLike,
    repeats: int = 100,
    *,
    recipe: Recipe = AS_GIVEN,
    seed: int = 0,
) -> Floats:
    """Measure the test error of fits to random subsets of the training rows.

    Each repeat shuffles the rows once and grows its subset from size to size, so that a subset's
    Gram matrix is the last one plus a few rows.

    Args:
        X: The training rows, (n, d), dense or sparse.
        y: Their labels, (n,).
        X_test: The test rows, (m, d), dense or sparse.
        y_test: Their labels, (m,).
        lambdas: The penalties, (L,), none below 0.
        sizes: The sizes of the subsets, (S,), which are whole numbers that rise from 1 to n.
        repeats: How many subsets of each size are drawn.
        recipe: What is done to X first. It is learned afresh from each subset.
        seed: The seed of the shuffles.

    Returns:
        The test MSE of every fit, (repeats, S, L).

    Raises:
        ValueError: The shapes disagree, a value is not finite, or a penalty, a size or the number
            of repeats is out of range.

    Example:
        >>> X, y = np.ones((9, 1)), np.full(9, 10.0)
        >>> curves = learning_curve(X, y, X, y, lambdas=[1], sizes=[1, 4, 9], repeats=5)
        >>> curves.shape, curves.mean(axis=0).ravel()
        ((5, 3, 1), array([25.,  4.,  1.]))
    """
    train, lambdas, sizes = design_of(X, y, recipe), penalties(lambdas), np.atleast_1d(sizes)
    test, n = design_of(X_test, y_test, recipe), len(train.y)
    if test.features != train.features:
        raise ValueError(f"X_test has {test.features} columns, and X has {train.features}")
    if not np.array_equal(test.columns, train.columns):
        test = design_of(X_test, y_test, recipe, train.columns)
    if sizes.dtype.kind not in "iu" or (np.diff(sizes, prepend=0) <= 0).any() or sizes[-1] > n:
        raise ValueError(f"sizes must be whole numbers that rise, from 1 to the {n} rows")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1: got {repeats}")
    train.align(test)
    test_gram = test.shared_gram(test.everything)

    def curve(order: Ints) -> Floats:
        gram, seen, fits = None, 0, []
        for size in sizes.tolist():
            if size >= train.rows_for_gram:
                added = train.gram(order[seen:size])
                gram, seen = added if gram is None else gram + added, size
            fits.append(train.solve(order[:size], lambdas, gram))
        return test.mse(test.everything, np.hstack(fits), test_gram).reshape(len(sizes), -1)

    rng = np.random.default_rng(seed)
    orders = (rng.permutation(n) for _ in range(repeats))
    curves = in_parallel(curve, orders, train.cells * int(sizes[-1]) // n)
    return np.array(list(tracked(curves, "Fitting the learning curves", repeats)))
