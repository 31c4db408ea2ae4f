"""Dense solvers that minimise ‖Aw − y‖² + λ‖w‖² for every λ, where A is (n, p).

The fast ones solve the normal equations (AᵀA + λI)w = Aᵀy, or take w = Aᵀx with (AAᵀ + λI)x = y if
A is wide. Either product squares the condition number, so beside the weights, (p, L), they return
whether each λ's can be trusted, (L,).

The SVD takes the rest. With A = U diag(σ) Vᵀ, the weights are w = V diag(σ/(σ² + λ)) Uᵀy; see
Hastie, Tibshirani and Friedman (2009), "The Elements of Statistical Learning".
"""

import ctypes
import re
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import cython_lapack, lapack, qr, svd

from analysis.methods.arrays import Bools, Floats

EPSILON = float(np.finfo(float).eps)
TRUSTED_CONDITION = 1e8  # A solution keeps about half of its 16 digits at this condition number.
TRUSTED_RESIDUAL = 1e-10  # A residual below this share of yᵀy is mostly the Gram matrix's rounding.
FEW_PENALTIES = 4  # Up to here, one Cholesky factor each beats one tridiagonal form for all.
SIMILAR_SCALES = 1e3  # The usual SVD serves for columns whose norms are within this ratio.
RANK_MARGIN = 32  # A pivot within this many times its expected rounding error counts as 0.

# LAPACK applies reflections in blocks, as large as the workspace that it is given allows.
REDUCTION_BLOCK = 8  # dsytrd needs this many for each row.
ROTATION_BLOCK = 16  # dormqr needs this many for each vector, and the table below.
ROTATION_TABLE = 65 * 64  # This is TSIZE in dormqr, the room for a block's triangular factor.
# These ask dgejsv to pivot rows too, and neither to drop, transpose nor perturb anything.
JACOBI_OPTIONS = {"joba": 2, "jobr": 0, "jobt": 0, "jobp": 0}
FEWEST_UNLOCKED_ROWS = 64  # A smaller matrix is reduced before another thread could wake.
DSYTRD_SIGNATURE = rb"void \(char \*, int \*, \w+_d \*, int \*, (\w+_d \*, ){4}int \*, int \*\)"


def solve_by_gram(gram: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """Solve through AᵀA, given the Gram matrix of [A | y]."""
    weights, trusted = solve_shifted(gram[:-1, :-1], gram[:-1, -1], lambdas)
    return weights, trusted & leaves_a_residual(gram[:, -1], weights, lambdas)


def leaves_a_residual(moments: Floats, weights: Floats, lambdas: Floats) -> Bools:
    """Which fits err by more than the normal equations' rounding. `moments` is [Aᵀy, yᵀy]."""
    explained = moments[:-1] @ weights + lambdas * np.einsum("ij,ij->j", weights, weights)
    return moments[-1] - explained >= TRUSTED_RESIDUAL * moments[-1]


def solve_by_kernel(rows: Floats, lambdas: Floats, is_centred: bool) -> tuple[Floats, Bools]:
    """Solve through AAᵀ, which is the smaller product when n < p, given the rows [A | y]."""
    A = rows[:, :-1]
    kernel = A @ A.T
    if is_centred:  # Its eigenvector of ones has no share in y, so that eigenvalue need not be 0.
        kernel += kernel.trace() / len(A) ** 2
    dual, trusted = solve_shifted(kernel, rows[:, -1], lambdas)
    return A.T @ dual, trusted


def solve_by_svd(rows: Floats, lambdas: Floats, n: int) -> Floats:
    """Any rows with the Gram matrix of [A | y] will do. At λ = 0, w has the least norm."""
    U, singular, V = compact_svd(rows[:, :-1], n)
    gain = singular[:, None] / (singular[:, None] ** 2 + lambdas)
    return V @ (gain * (U.T @ rows[:, -1])[:, None])


def compact_svd(A: Floats, n: int) -> tuple[Floats, Floats, Floats]:
    """U, σ and V of A = U diag(σ) Vᵀ, cut to its rank, even if the columns' units differ.

    A pivoted QR decomposition finds the rank, allowing for the rounding of the n rows that A stands
    for. If the columns' norms are far apart, the rest is done by the method of Drmač and Veselić
    (2008), "New Fast and Accurate Jacobi SVD Algorithm I".
    """
    norms = np.sqrt(np.einsum("ij,ij->j", A, A))
    # The rank is decided on unit columns: a small unit is not a dependence.
    Q, R, order = qr(
        A / np.where(norms > 0, norms, 1), mode="economic", pivoting=True, check_finite=False
    )
    rounding = EPSILON * np.sqrt(max(n, A.shape[1]))
    rank = int((np.abs(R.diagonal()) > RANK_MARGIN * rounding).sum())
    if rank == 0:
        return Q[:, :0], np.empty(0), np.empty((A.shape[1], 0))
    core = R[:rank, np.argsort(order)] * norms
    if norms.max() <= SIMILAR_SCALES * norms[norms > 0].min():
        V, singular, Ut = svd(core.T, full_matrices=False, check_finite=False)
        return Q[:, :rank] @ Ut.T, singular, V
    # Jacobi's method with row pivoting keeps small singular values to full relative accuracy.
    singular, V, U, scaling, *_ = lapack.dgejsv(core.T, **JACOBI_OPTIONS)
    return Q[:, :rank] @ U, singular * (scaling[0] / scaling[1]), V


def solve_shifted(S: Floats, b: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """Solve (S + λI)x = b for a positive semi-definite S. An ill-conditioned λ gets x = 0."""
    if len(lambdas) <= FEW_PENALTIES or len(S) == 1:
        return _by_cholesky(S, b, lambdas)
    return _by_tridiagonal(S, b, lambdas)


def _by_cholesky(S: Floats, b: Floats, lambdas: Floats) -> tuple[Floats, Bools]:
    """Factor each S + λI. A λ that is large beside the trace needs no estimate of the condition."""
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
    """Write S = QTQᵀ, with Q orthogonal and T tridiagonal, so that x = Q(T + λI)⁻¹Qᵀb.

    That costs a fraction of an eigendecomposition, and each T + λI is then solved in O(p) steps. Q
    is never formed: LAPACK keeps it as a product of Householder reflections.
    """
    p = len(S)
    packed, diagonal, off, tau = tridiagonal_form(S)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotate(vectors: Floats, transpose: str) -> Floats:
        # Blocks do not pay for a single vector, and the least workspace turns them off.
        work = ROTATION_BLOCK * vectors.shape[1] + ROTATION_TABLE if vectors.shape[1] > 1 else 1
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
        # The three flags let LAPACK overwrite its arguments.
        stacked = lapack.dptsv(middle, beside[:-1], right, True, True, True)[2]
        solutions[:, trusted] = rotate(stacked.reshape(count, p).T, "N")
    return solutions, trusted


def tridiagonal_form(S: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """LAPACK's dsytrd: Q's packed reflections, T's diagonal and off-diagonal, and their factors.

    SciPy's wrapper keeps Python's lock, so folds could only take turns at it. SciPy also exports
    the routine for Cython, and ctypes lets go of the lock around a call to that.
    """
    p = len(S)
    if p < FEWEST_UNLOCKED_ROWS or not (routine := _dsytrd()):
        return lapack.dsytrd(S.T, lower=1, lwork=REDUCTION_BLOCK * p)[:4]
    form = np.array(S.T, dtype=float, order="F"), np.empty(p), np.empty(p - 1), np.empty(p - 1)
    work = np.empty(REDUCTION_BLOCK * p)
    size, room, info = (ctypes.byref(ctypes.c_int(value)) for value in (p, len(work), 0))
    packed, *vectors = (array.ctypes.data for array in (*form, work))
    routine(b"L", size, packed, size, *vectors, room, info)
    return form


@cache
def _dsytrd() -> Callable[..., None] | None:
    """The routine, or None if this build of SciPy declares it with other types."""
    capsule, api = cython_lapack.__pyx_capi__["dsytrd"], ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    opening = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    if not re.fullmatch(DSYTRD_SIGNATURE, declared := name_of(capsule)):
        return None
    address = opening(("PyCapsule_GetPointer", api))(capsule, declared)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 10)(address)
