"""Solve (S + λI)x = b for every λ at once, knowing S only by its products with vectors.

S is symmetric and positive semi-definite, with p rows. Lanczos's recurrence builds unit vectors
v₁ = b/‖b‖, v₂, … in whose basis S is a tridiagonal matrix T, with diagonal α and off-diagonal β. A
shift changes only T's diagonal, so one basis serves every λ; see Jegerlehner (1996), "Krylov Space
Solvers for Shifted Linear Systems". Factoring T + λI as it grows gives conjugate gradients:

    pivot       dⱼ   = αⱼ + λ − βⱼ₋₁²/dⱼ₋₁
    ratio       lⱼ   = −βⱼ/dⱼ
    residual    zⱼ₊₁ = lⱼ zⱼ, from z₁ = ‖b‖, so that ‖b − (S + λI)x‖ = |zⱼ₊₁| after j steps
    direction   qⱼ   = vⱼ + lⱼ₋₁ qⱼ₋₁
    solution    x    = Σ (zⱼ/dⱼ) qⱼ

The last two lines are applied to a block of steps by one matrix product, and the block is then
dropped. If b lies in the range of S, so does x, which at λ = 0 makes it the solution of least norm.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy.linalg import lapack

from analysis.methods.arrays import Bools, Floats
from analysis.methods.ridge.solvers import EPSILON, TRUSTED_CONDITION

BLOCK = 32  # This many steps are taken between two updates of the solutions.
PRODUCT_ROUNDING = 2 * EPSILON  # The product Sx is off by about this share of ‖S‖‖x‖.
# If S + λI is singular, the residual falls only to the rounding and then grows. So a λ that is too
# small to rule that out stops this many times above it.
SINGULAR_MARGIN = 4

Product = Callable[[Floats], Floats]


def solve(
    times: Product, b: Floats, lambdas: Floats, noise: float, steps: int, hidden: float = np.inf
) -> tuple[Floats, Bools]:
    """The solutions, (L, p), and whether each was found, (L,).

    A λ is done when its residual is no more than rounding. It is given up when the steps run out,
    or when T shows that S + λI is too ill conditioned.

    Args:
        lambdas: The shifts, best in rising order.
        noise: The norm of the error in b.
        steps: About how many products may be taken.
        hidden: The size of the least eigenvalue that S is suspected to have, other than 0. T is
            slow to show an eigenvalue that has little share in b.
    """
    solutions, found = np.zeros((len(lambdas), len(b))), np.zeros(len(lambdas), dtype=bool)
    if (length := float(np.linalg.norm(b))) <= noise:
        return solutions, ~found
    # Larger λ converge sooner, so the arrays are cut from the end and need no copying.
    x, shifts, is_open = solutions, lambdas, ~found
    z, coupling = np.full(len(lambdas), length), np.zeros(len(lambdas))  # The latter is −βⱼ²/dⱼ.
    diagonal = off = carried = np.empty(0)  # The last is lⱼ qⱼ, from the end of the last block.
    for basis, alphas, betas in islice(_blocks(times, b / length), max(steps // BLOCK, 1)):
        before = len(diagonal)
        diagonal, off = np.append(diagonal, alphas), np.append(off, betas)
        norm = float(diagonal.max() + off.max())  # This is within a factor of 2 of ‖T‖.
        floor = norm / TRUSTED_CONDITION
        sound = _steps_above(floor, diagonal, off) - before if hidden > floor else 0
        rounding = noise + (PRODUCT_ROUNDING * norm * np.sqrt(np.vecdot(x, x)) if before else 0)
        enough = rounding * np.where(shifts > floor, 1, SINGULAR_MARGIN)

        # Past its last sound step a λ may divide by 0, and those steps are then masked.
        with np.errstate(all="ignore"):
            pivots = alphas[:, None] + shifts
            for pivot, beta in zip(pivots, betas.tolist(), strict=True):
                pivot += coupling
                coupling = -beta * beta / pivot
            ratios = -betas[:, None] / pivots
            residuals = np.cumprod(np.vstack([z, ratios]), axis=0)
            gains = residuals[:-1] / pivots
        step = np.arange(len(alphas))[:, None]
        is_sound = is_open & ((shifts > floor) | (step < sound))
        is_small = is_sound & (np.abs(residuals[1:]) <= enough)
        is_done = is_small.any(axis=0)
        is_taken = is_sound & (step <= np.where(is_done, is_small.argmax(axis=0), BLOCK))
        gains, ratios = np.where(is_taken, gains, 0.0), np.where(is_taken, ratios, 0.0)

        for j in range(len(gains) - 2, -1, -1):  # From the gains of the q to those of the v.
            gains[j] += ratios[j] * gains[j + 1]
        if before:
            x += gains.T @ basis
            x += gains[0, :, None] * carried
        else:
            np.matmul(gains.T, basis, out=x)
        found[: len(x)] |= is_done

        if not (is_open := is_sound[-1] & ~is_done).any():
            break
        kept = slice(np.flatnonzero(is_open)[-1] + 1)
        x, shifts, is_open, z, coupling = (
            each[kept] for each in (x, shifts, is_open, residuals[-1], coupling)
        )
        shares = np.cumprod(ratios[::-1, kept], axis=0)[::-1]
        carried = shares.T @ basis + (shares[0, :, None] * carried[kept] if before else 0)
    return solutions, found


def _blocks(times: Product, v: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield the next vectors, (k, p), with their α and β, each (k,), until none is left.

    The vectors are not kept orthogonal. That delays convergence, but costs less than it saves.
    """
    previous, beta = v, 0.0
    while True:
        basis, alphas, betas = np.empty((BLOCK, len(v))), np.empty(BLOCK), np.empty(BLOCK)
        for j in range(BLOCK):
            basis[j], w = v, times(v)
            w -= beta * previous
            alphas[j] = alpha = w @ v
            w -= alpha * v
            betas[j] = beta = float(w @ w) ** 0.5
            if beta == 0:
                yield basis[: j + 1], alphas[: j + 1], betas[: j + 1]
                return
            w *= 1 / beta
            previous, v = v, w
        yield basis, alphas, betas


def _steps_above(floor: float, diagonal: Floats, off: Floats) -> int:
    """For how many steps T's eigenvalues all stay above the floor, by Cholesky's test."""
    failed_at = lapack.dpttrf(diagonal - floor, off[: max(len(off) - 1, 1)])[2]
    return int(failed_at - 1 if failed_at else len(diagonal))
