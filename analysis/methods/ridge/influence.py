"""Influence functions: how far each row moves the weights, which gives their standard errors.

A row a with the error e moves them by (AᵀA + λI)⁻¹a e, where A holds the n prepared rows. The fit
uses up tr(A(AᵀA + λI)⁻¹Aᵀ) degrees of freedom, and shrinks its own errors accordingly.
"""

from typing import Any

import numpy as np

from analysis.methods.arrays import Floats, Ints, Matrix, dense, is_sparse, one_blas_thread
from analysis.methods.ridge.design import Design, Recipe
from analysis.methods.ridge.path import design_of

JITTER = 1e-10  # This share of the diagonal is added to λ, so that even λ = 0 has an inverse.
MOST_INVERTED = 1200  # With more sparse columns than this, conjugate gradients are quicker.
PROBES = 8  # The trace of a matrix that is never formed is estimated from this many vectors.
SEED = 1989  # Generated data often has the seed 0, and signs from that would follow its levels.
TOLERANCE = 1e-6  # This share of a right-hand side may be left in its residual.


@one_blas_thread()
def influences(X: Matrix, y: Floats, penalty: float, recipe: Recipe, chosen: Ints) -> Floats:
    """Each row's influence, (n, k), on the k `chosen` weights of the prepared columns.

    It is scaled so that the standard error of a column's mean is that of its weight.
    """
    design, n = design_of(X, y, recipe, np.arange(X.shape[1])), len(y)
    rows = design.all_rows
    gram = design.parallel_gram(rows)
    fitted = design.solve(rows, np.array([penalty]), gram)
    is_large = is_sparse(design.X) and design.unknowns > MOST_INVERTED
    if n < design.unknowns and not is_large:  # A(AᵀA + λI)⁻¹ is also (AAᵀ + λI)⁻¹A.
        A = design.prepared(rows)[0][:, :-1]
        inverse, model_df = _inverted(A @ A.T, penalty)
        products = np.hstack([inverse @ A[:, chosen], design.times(rows, fitted)])
    else:
        invert = _by_iteration if is_large else _by_gram
        columns, model_df = invert(design, gram, penalty, chosen)
        products = design.times(rows, np.hstack([columns, fitted]))
    residual_share = max(1 - (model_df + 1) / n, 1 / n)
    return products[:, :-1] * (products[:, -1:] * (-n / np.sqrt(residual_share)))


def _inverted(S: Floats, penalty: float) -> tuple[Floats, float]:
    inverse: Any = np.linalg.inv(S + np.diag(penalty + JITTER * S.diagonal() + 1e-100))
    return inverse, float(np.vdot(inverse, S))


def _by_gram(design: Design, gram: Matrix, penalty: float, chosen: Ints) -> tuple[Floats, float]:
    """Return the chosen columns of (AᵀA + λI)⁻¹ in terms of the augmented rows, and the trace."""
    G = dense(design.gram(design.all_rows) if gram is None else gram)
    preparation = design.preparation(G)
    inverse, model_df = _inverted(preparation.apply_to_gram(G)[:-1, :-1], penalty)
    return preparation.coefficients(inverse[:, chosen]), model_df


def _by_iteration(
    design: Design, gram: Matrix, penalty: float, chosen: Ints
) -> tuple[Floats, float]:
    """Do the same by conjugate gradients, with the trace estimated from vectors of random signs.

    See Hutchinson (1989), "A Stochastic Estimator of the Trace of the Influence Matrix for
    Laplacian Smoothing Splines".
    """
    from scipy.sparse.linalg import LinearOperator, cg

    from analysis.methods.ridge.sparse import SparseDesign

    assert isinstance(design, SparseDesign)
    equations, used, preparation, _ = design.equations(design.all_rows, gram)
    shift, shape = penalty + JITTER * equations.sizes, (len(used), len(used))
    shifted = LinearOperator(shape, lambda v: equations.times(v) + shift * v, dtype=float)
    scaling = LinearOperator(shape, lambda v: v / (equations.sizes + shift), dtype=float)

    def solved(b: Floats) -> Floats:
        return cg(shifted, b, rtol=TOLERANCE, M=scaling)[0]

    signs = np.random.default_rng(SEED).choice([-1.0, 1.0], (PROBES, len(design.y)))
    probes = preparation.apply(signs @ design.rows(design.all_rows))[:, used]
    columns = np.zeros((design.unknowns, len(chosen)))
    columns[used] = np.transpose([solved(1.0 * (used == j)) for j in chosen])
    model_df = float(np.mean([probe @ solved(probe) for probe in probes]))
    return preparation.coefficients(columns), model_df
