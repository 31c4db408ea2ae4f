"""Minimise ‖Aw − y‖² + λ‖w‖² for every λ, by a fast route and a safe one.

The fast route goes through AᵀA or AAᵀ, which squares the condition number, so it also says
for which λ it can be trusted. The safe route works on A itself and takes the rest.
"""

import numpy as np
from scipy.linalg import lapack, qr, svd

from analysis.methods.arrays import Bools, Floats

EPSILON = float(np.finfo(float).eps)
TRUSTED_CONDITION = 1e8
TRUSTED_RESIDUAL = 1e-10  # of yᵀy; a closer fit than this is mostly the Gram matrix's rounding
FEW_PENALTIES = 4  # up to here, one Cholesky factor each beats one tridiagonal form for all
SIMILAR_SCALES = 1e3


def solve_by_gram(gram: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """Weights (p, L) from the Gram matrix of [A | y], and which of them to trust."""
    moment, total = gram[:-1, -1], gram[-1, -1]
    weights, trusted = solve_shifted(gram[:-1, :-1], moment, lambdas)
    residual = total - moment @ weights - lambdas * (weights * weights).sum(axis=0)
    return weights, trusted & (residual >= TRUSTED_RESIDUAL * total)


def solve_by_kernel(rows: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """The same from the rows [A | y], when they are fewer than the columns."""
    A = rows[:, :-1]
    dual, trusted = solve_shifted(A @ A.T, rows[:, -1], lambdas)
    return A.T @ dual, trusted


def solve_safely(rows: Floats, lambdas: Floats, n: int) -> Floats:
    """Weights (p, L) from any `rows` with the Gram matrix of the n rows [A | y]."""
    U, singular, V = decompose(rows[:, :-1], n)
    gain = singular[:, None] / (singular[:, None] ** 2 + lambdas)
    return V @ (gain * (U.T @ rows[:, -1])[:, None])


def decompose(A: Floats, n: int) -> tuple[Floats, Floats, Floats]:
    """A = U diag(σ) Vᵀ, cut to its rank, with σ accurate even if the columns' units differ."""
    norms = np.sqrt(np.einsum("ij,ij->j", A, A))
    # The rank is decided on unit columns: a small unit is not a dependence.
    Q, R, order = qr(
        A / np.where(norms > 0, norms, 1), mode="economic", pivoting=True, check_finite=False
    )
    rank = int((np.abs(R.diagonal()) > 32 * EPSILON * np.sqrt(max(n, A.shape[1]))).sum())
    if rank == 0:
        return Q[:, :0], np.empty(0), np.empty((A.shape[1], 0))
    core = R[:rank, np.argsort(order)] * norms
    if norms.max() <= SIMILAR_SCALES * norms[norms > 0].min():
        V, singular, Ut = svd(core.T, full_matrices=False, check_finite=False)
        return Q[:, :rank] @ Ut.T, singular, V
    # Jacobi's method with row pivoting keeps small singular values to full relative accuracy.
    singular, V, U, scaling, *_ = lapack.dgejsv(core.T, joba=2, jobr=0, jobt=0, jobp=0)
    return Q[:, :rank] @ U, singular * (scaling[0] / scaling[1]), V


def solve_shifted(S: Floats, b: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """Solve (S + λI)x = b for each λ that leaves it well conditioned; other columns are 0."""
    if len(lambdas) <= FEW_PENALTIES or len(S) == 1:
        return _by_cholesky(S, b, lambdas)
    return _by_tridiagonal(S, b, lambdas)


def _by_cholesky(S: Floats, b: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    solutions = np.zeros((len(S), len(lambdas)))
    trusted = np.zeros(len(lambdas), dtype=bool)
    trace = float(S.trace())
    for j, penalty in enumerate(lambdas.tolist()):
        shifted = S.copy()
        shifted.ravel()[:: len(S) + 1] += penalty
        factor, solution, failed = lapack.dposv(shifted.T, b, lower=1, overwrite_a=1)
        if not failed and (
            trace < TRUSTED_CONDITION * penalty
            or lapack.dpocon(factor, trace + penalty, uplo="L")[0] * TRUSTED_CONDITION > 1
        ):
            solutions[:, j], trusted[j] = solution, True
    return solutions, trusted


def _by_tridiagonal(S: Floats, b: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """S = QTQᵀ costs a fraction of an eigendecomposition, and each T + λI then costs O(p)."""
    p = len(S)
    packed, diagonal, off, tau, _ = lapack.dsytrd(S.T, lower=1, lwork=8 * p)  # blocks of 8
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotate(vectors: Floats, transpose: str) -> Floats:
        # The room given decides whether LAPACK works in blocks, which pays only for many vectors.
        work = 16 * vectors.shape[1] + 4160 if vectors.shape[1] > 1 else 1
        vectors[1:] = lapack.dormqr("L", transpose, reflectors, tau, vectors[1:], work)[0]
        return vectors

    # T − floor·I has a Cholesky factor exactly when every eigenvalue is above the floor.
    floor = float(diagonal.sum()) / TRUSTED_CONDITION
    well_posed = floor > 0 and lapack.dpttrf(diagonal - floor, off)[2] == 0
    trusted = (lambdas > floor) | well_posed
    solutions = np.zeros((p, len(lambdas)))
    if count := int(trusted.sum()):
        # All the systems are solved as one, joined by zeros on the off-diagonal.
        systems = np.zeros((3, count, p))
        systems[0], systems[1, :, :-1] = diagonal + lambdas[trusted, None], off
        systems[2] = rotate(b[:, None].copy(), "T").T
        middle, beside, right = systems.reshape(3, -1)
        stacked = lapack.dptsv(middle, beside[:-1], right, True, True, True)[2]  # in place
        solutions[:, trusted] = rotate(stacked.reshape(count, p).T, "N")
    return solutions, trusted
