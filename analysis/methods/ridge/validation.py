"""Cross-validation of the penalty: k-fold, leave-one-out, and on folds that the caller has cut.

See Stone (1974), "Cross-Validatory Choice and Assessment of Statistical Predictions".
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.arrays import Floats, Ints, Matrix, Sparse, dense, is_sparse, one_blas_thread
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import solvers
from analysis.methods.ridge.design import NO_PREPROCESSING, Design, Recipe, as_penalties, qr_factor
from analysis.methods.ridge.path import design_of
from analysis.methods.splitting import Fold
from analysis.methods.threads import in_parallel
from analysis.progress import tracked

# If taking a fold away leaves less than this share of a column's sum of squares, too many digits
# have cancelled, and the other folds are added up afresh.
TRUSTED_REMAINDER = 1e-3
EXACT_FIT = 1e-10  # A row whose 1 − h at λ = 0 is below this is fitted exactly, but for rounding.
CHUNKED_CONDITION = 1e3  # Up to this ratio of singular values, AV/σ is as good as U.

Scorer = Callable[[int], Floats]  # It gives the errors, (L,), on the fold at a position.


@dataclass(frozen=True)
class Validation:
    """The held-out errors at L penalties.

    Attributes:
        lambdas: The penalties, (L,).
        fold_mse: The mean squared error on each fold of the fit to the others, (folds, L).
    """

    lambdas: Floats
    fold_mse: Floats

    @property
    def mse(self) -> Floats:
        """The mean of the folds' errors, (L,)."""
        return self.fold_mse.mean(axis=0)

    @property
    def best_index(self) -> int:
        """The position of the penalty with the least error. A tie goes to the smaller λ."""
        return best_index(self.lambdas, self.mse)

    @property
    def best_lambda(self) -> float:
        """The penalty with the least error."""
        return float(self.lambdas[self.best_index])


def best_index(lambdas: Floats, mse: Floats) -> int:
    """The position of the least MSE. A tie goes to the smaller λ, and NaN sorts last."""
    return int(np.lexsort((lambdas, mse))[0])


@one_blas_thread()
def cross_validate(
    X: ArrayLike | Sparse,
    y: ArrayLike,
    lambdas: ArrayLike,
    folds: int = 10,
    *,
    recipe: Recipe = NO_PREPROCESSING,
    seed: int | None = None,
) -> Validation:
    """Score each λ on every fold after fitting it to the others.

    Args:
        X: The rows, (n, d), dense or sparse. Integers and float32 give the float64 answer.
        y: Their labels, (n,).
        lambdas: The penalties, (L,), none below 0.
        folds: The number of folds, from 2 to n. The first n mod `folds` are one row longer.
        recipe: What is done to X first. It is learned afresh from each fold's training rows.
        seed: The seed that shuffles the rows. Without one, the folds are contiguous.

    Returns:
        The errors by fold and penalty, their means, and the best penalty.

    Raises:
        ValueError: The shapes disagree, a value is not finite, a penalty is negative, or the number
            of folds is out of range.

    Example:
        >>> scores = cross_validate(np.ones((4, 1)), [1, 1, 3, 3], lambdas=[0, 2], folds=2)
        >>> scores.mse, scores.best_lambda
        (array([4.  , 3.25]), 2.0)
    """
    design, lambdas = design_of(X, y, recipe), as_penalties(lambdas)
    n = len(design.y)
    if not isinstance(folds, Integral) or not 2 <= folds <= n:
        raise ValueError(f"folds must be a whole number from 2 to the {n} rows: got {folds!r}")
    if seed is None:
        held = np.array_split(design.all_rows, folds)
    else:
        held = list(map(np.sort, np.array_split(np.random.default_rng(seed).permutation(n), folds)))
    scores = in_parallel(_scorer(design, held, lambdas), range(folds), design.cells)
    return Validation(lambdas, np.array(list(tracked(scores, "Cross-validating", folds))))


def _scorer(design: Design, held: list[Ints], lambdas: Floats) -> Scorer:
    if len(design.y) - len(held[0]) < design.rows_for_gram:
        if design.recipe.learned or is_sparse(design.X):
            return lambda k: _by_refitting(design, held[k], lambdas)
        return _by_kernel(design, held, lambdas)
    # The Gram matrices of shorter folds would together outgrow X.
    if len(held[-1]) > design.rows_for_gram + len(design.incomplete):
        return _by_fold_grams(design, held, lambdas)
    return _by_total_gram(design, held, lambdas)


def _by_refitting(design: Design, fold: Ints, lambdas: Floats) -> Floats:
    return design.mse(fold, design.solve(np.delete(design.all_rows, fold), lambdas))


def _by_total_gram(design: Design, held: list[Ints], lambdas: Floats) -> Scorer:
    """A fold's training Gram matrix is the total less its own."""
    total: Matrix = design.parallel_gram(design.all_rows)

    def score(k: int) -> Floats:
        train = np.delete(design.all_rows, held[k])
        gram = total - design.gram(held[k])
        if _has_cancelled(gram, total):
            gram = design.gram(train)
        return design.mse(held[k], design.solve(train, lambdas, gram))

    return score


def _by_fold_grams(design: Design, held: list[Ints], lambdas: Floats) -> Scorer:
    """The same in one pass over the rows, by keeping each fold's Gram matrix."""
    grams: list[Matrix] = []
    total: Matrix = 0
    computed = in_parallel(design.gram, held, design.cells)
    for gram in tracked(computed, "Multiplying the rows", len(held)):
        grams.append(gram)
        total = total + gram  # This is done while the threads work on the next folds.
    factors, lock = cache(lambda: [design.factor(fold) for fold in held]), Lock()

    def factor_without(k: int) -> Floats:
        with lock:  # Otherwise each thread would factor every fold.
            others = factors()[:k] + factors()[k + 1 :]
        return qr_factor(np.vstack(others))

    def score(k: int) -> Floats:
        train = np.delete(design.all_rows, held[k])
        gram = total - grams[k]
        if _has_cancelled(gram, total):
            others = grams[:k] + grams[k + 1 :]
            gram = sum(others[1:], others[0])
        coefficients = design.solve(train, lambdas, gram, partial(factor_without, k))
        return design.mse(held[k], coefficients, grams[k])

    return score


def _has_cancelled(remainder: Matrix, total: Matrix) -> bool:
    return (remainder.diagonal() < TRUSTED_REMAINDER * total.diagonal()).any()


def _by_kernel(design: Design, held: list[Ints], lambdas: Floats) -> Scorer:
    """With more columns than rows, every fold reads from one n × n matrix of inner products."""
    X, y = np.asarray(design.X, dtype=float), design.y.astype(float)
    kernel = X @ X.T + (design.recipe.intercept == "penalised")

    def score(k: int) -> Floats:
        fold, train = held[k], np.delete(design.all_rows, held[k])
        dual, trusted = solvers.solve_shifted(kernel[train][:, train], y[train], lambdas)
        mse = np.mean((kernel[fold][:, train] @ dual - y[fold, None]) ** 2, axis=0)
        if not trusted.all():
            mse[~trusted] = _by_refitting(design, fold, lambdas[~trusted])
        return mse

    return score


@one_blas_thread()
def leave_one_out(
    X: ArrayLike | Sparse, y: ArrayLike, lambdas: ArrayLike, *, intercept: Intercept = "none"
) -> Validation:
    """Cross-validate with one row in each fold, from a single decomposition.

    Row i's held-out residual is rᵢ/(1 − hᵢ), where rᵢ is its residual in the fit to all rows and hᵢ
    is its entry on the diagonal of the hat matrix; see Rifkin and Lippert (2007), "Notes on
    Regularized Least Squares". With the prepared rows written as U diag(σ) Vᵀ, and c = Uᵀy,

        rᵢ     = (y − Uc)ᵢ     + λ Σₖ Uᵢₖ cₖ/(σₖ² + λ)
        1 − hᵢ = (1 − Σₖ Uᵢₖ²) + λ Σₖ Uᵢₖ²/(σₖ² + λ)

    and a free intercept takes a further 1/n from the second line's first term. If row i is not a
    combination of the other rows, as is usual when d ≥ n, least squares fits it exactly and both
    first terms are 0. The ratio would then be 0/0 at λ = 0, so for such a row λ is cancelled and
    the two sums are divided directly.

    Args:
        X: The rows, (n, d), dense or sparse.
        y: Their labels, (n,).
        lambdas: The penalties, (L,), none below 0.
        intercept: "none", "penalised" or "free", as in `Recipe`. Scaling and filling are not
            offered, because they would differ from fold to fold.

    Returns:
        The same as `cross_validate` with n folds.

    Raises:
        ValueError: There are fewer than 2 rows, the shapes disagree, a value is not finite, a
            penalty is negative, or the intercept is unknown.

    Example:
        >>> scores = leave_one_out(np.ones((3, 1)), [0, 3, 6], lambdas=[0, 1])
        >>> scores.mse, scores.best_lambda
        (array([13.5       , 11.66666667]), 1.0)
    """
    design, lambdas = design_of(X, y, Recipe(intercept)), as_penalties(lambdas)
    n = len(design.y)
    if n < 2:
        raise ValueError("leaving one out needs at least 2 rows")
    pieces, singular, projected = _svd_in_pieces(design)
    inverse, errors = 1 / (singular[:, None] ** 2 + lambdas), []
    for U, labels in pieces:
        residual, one_less_h = U @ (inverse * projected[:, None]), U**2 @ inverse
        # So far these are the two sums, which is all that an exactly fitted row needs.
        at_zero = 1 - (intercept == "free") / n - np.sum(U**2, axis=1)
        inexact = at_zero > EXACT_FIT
        residual[inexact] = (labels - U @ projected)[inexact, None] + lambdas * residual[inexact]
        one_less_h[inexact] = at_zero[inexact, None] + lambdas * one_less_h[inexact]
        errors.append((residual / one_less_h) ** 2)
    return Validation(lambdas, np.vstack(errors))


def _svd_in_pieces(design: Design) -> tuple[Iterable[tuple[Floats, Floats]], Floats, Floats]:
    """Return the rows of U with their labels, in pieces, then σ and c.

    Tall, sparse rows are never dense all at once, unless they are too ill conditioned for that.
    """
    all_rows, n = design.all_rows, len(design.y)
    if is_sparse(design.X) and n > 4 * design.width:
        preparation = design.preparation(dense(design.gram(all_rows)))
        short = preparation.apply(design.factor(all_rows))
        U, singular, V = solvers.compact_svd(short[:, :-1], n)
        if (singular * CHUNKED_CONDITION > singular[:1]).all():
            chunks = (preparation.apply(dense(Z)) for Z in design.chunks(all_rows))
            pieces = ((rows[:, :-1] @ (V / singular), rows[:, -1]) for rows in chunks)
            return pieces, singular, U.T @ short[:, -1]
    rows, _ = design.prepared(all_rows)
    U, singular, _ = solvers.compact_svd(rows[:, :-1], n)
    return [(U, rows[:, -1])], singular, U.T @ rows[:, -1]


@one_blas_thread()
def score_folds(
    X: Matrix, y: Floats, lambdas: Floats, folds: Sequence[Fold], recipe: Recipe
) -> Floats:
    """The MSEs, (folds, L), on given folds, which may move forward in time or hold out groups."""
    design = design_of(X, y, recipe)
    return np.array([design.mse(*fit) for fit in _fit_folds(design, lambdas, folds)])


@one_blas_thread()
def predict_folds(
    X: Matrix, y: Floats, penalty: float, folds: Sequence[Fold], recipe: Recipe
) -> list[Floats]:
    """The predictions at one penalty for the scored rows of each fold."""
    design = design_of(X, y, recipe)
    fits = _fit_folds(design, np.array([penalty]), folds)
    return [y[scored] + design.times(scored, fit)[:, 0] for scored, fit in fits]


def _fit_folds(
    design: Design, lambdas: Floats, folds: Sequence[Fold]
) -> Iterator[tuple[Ints, Floats]]:
    for fitted, scored in tracked(folds, "Fitting ridge to the folds"):
        rows = np.sort(fitted)  # Memory is read faster in order.
        yield scored, design.solve(rows, lambdas, design.parallel_gram(rows))
