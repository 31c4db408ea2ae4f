"""Choosing the penalty from the training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, Ints, one_blas_thread
from analysis.methods.ridge import solvers
from analysis.methods.ridge.design import AS_GIVEN, Design, Intercept, Recipe, penalties, shorten

TRUSTED_REMAINDER = 1e-3  # of a column's sum of squares, once a fold is subtracted from it


@dataclass(frozen=True)
class Validation:
    lambdas: Floats  # (L,)
    fold_mse: Floats  # (folds, L)

    @property
    def mse(self) -> Floats:
        """The mean of the folds' errors, one per λ."""
        return self.fold_mse.mean(axis=0)

    @property
    def best_index(self) -> int:
        return best_index(self.lambdas, self.mse)

    @property
    def best_lambda(self) -> float:
        return float(self.lambdas[self.best_index])


def best_index(lambdas: Floats, mse: Floats) -> int:
    """Where the error is least. A tie goes to the smaller λ, and NaN sorts last."""
    return int(np.lexsort((lambdas, mse))[0])


@one_blas_thread()
def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    lambdas: ArrayLike,
    folds: int = 10,
    *,
    recipe: Recipe = AS_GIVEN,
    seed: int | None = None,
) -> Validation:
    """Score each λ on every fold after fitting it to the others.

    Folds are contiguous, the first n mod `folds` of them one row longer. With a `seed`, the
    rows are shuffled first.
    """
    design, lambdas = Design(X, y, recipe), penalties(lambdas)
    n = len(design.y)
    if not isinstance(folds, Integral) or not 2 <= folds <= n:
        raise ValueError(f"folds must be a whole number from 2 to the {n} rows: got {folds!r}")
    order = design.everything if seed is None else np.random.default_rng(seed).permutation(n)
    held = [np.sort(fold) for fold in np.array_split(order, folds)]
    if n - len(held[0]) >= design.unknowns:
        scores = _by_gram(design, held, lambdas)
    elif not recipe.learned:
        scores = _by_kernel(design, held, lambdas)
    else:
        scores = (_by_refitting(design, fold, lambdas) for fold in held)
    return Validation(lambdas, np.array(list(scores)))


def _by_refitting(design: Design, fold: Ints, lambdas: Floats) -> Floats:
    return design.mse(fold, design.solve(np.delete(design.everything, fold), lambdas))


def _by_gram(design: Design, held: list[Ints], lambdas: Floats) -> Iterator[Floats]:
    """One pass over the rows: a fold's training Gram matrix is the total less its own."""
    tall = len(held[-1]) >= design.width  # otherwise the folds' matrices would outgrow X
    blocks = [design.gram(fold) for fold in held] if tall else []
    total = sum(blocks[1:], blocks[0]) if tall else design.gram(design.everything)
    factors = cache(lambda: [design.factor(fold) for fold in held])

    def factor_without(k: int) -> Floats:
        return shorten(np.vstack(factors()[:k] + factors()[k + 1 :]))

    for k, fold in enumerate(held):
        train = np.delete(design.everything, fold)
        gram = total - (blocks[k] if tall else design.gram(fold))
        if (gram.diagonal() < TRUSTED_REMAINDER * total.diagonal()).any():
            others = blocks[:k] + blocks[k + 1 :]
            gram = sum(others[1:], others[0]) if tall else design.gram(train)
        errors = design.solve(train, lambdas, gram, partial(factor_without, k) if tall else None)
        yield design.mse(fold, errors, blocks[k] if tall else None)


def _by_kernel(design: Design, held: list[Ints], lambdas: Floats) -> Iterator[Floats]:
    """With more columns than rows, every fold reads from one n × n matrix of inner products."""
    X, y = np.asarray(design.X, dtype=float), design.y.astype(float)
    kernel = X @ X.T + (design.recipe.intercept == "penalised")
    for fold in held:
        train = np.delete(design.everything, fold)
        dual, trusted = solvers.solve_shifted(kernel[train][:, train], y[train], lambdas)
        mse = np.mean((kernel[fold][:, train] @ dual - y[fold, None]) ** 2, axis=0)
        if not trusted.all():
            mse[~trusted] = _by_refitting(design, fold, lambdas[~trusted])
        yield mse


@one_blas_thread()
def leave_one_out(
    X: ArrayLike, y: ArrayLike, lambdas: ArrayLike, *, intercept: Intercept = "none"
) -> Validation:
    """Cross-validation with one row per fold, from a single decomposition.

    Row i's held-out residual is its training residual over 1 − hᵢᵢ, for the hat matrix H.
    """
    design, lambdas = Design(X, y, Recipe(intercept)), penalties(lambdas)
    n = len(design.y)
    if n < 2:
        raise ValueError("leaving one out needs at least 2 rows")
    rows, _ = design.prepared(design.everything)
    U, singular, _ = solvers.decompose(rows[:, :-1], n)
    projected = U.T @ rows[:, -1]
    inverse = 1 / (singular[:, None] ** 2 + lambdas)
    residual, slack = U @ (inverse * projected[:, None]), U**2 @ inverse
    # Where a row alone spans a direction, both terms carry a factor λ, which cancels even at 0.
    outside = 1 - (intercept == "free") / n - np.sum(U**2, axis=1)
    shared = outside > 1e-10
    residual[shared] = (rows[:, -1] - U @ projected)[shared, None] + lambdas * residual[shared]
    slack[shared] = outside[shared, None] + lambdas * slack[shared]
    return Validation(lambdas, (residual / slack) ** 2)
