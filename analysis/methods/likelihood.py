"""Maximum likelihood when Y given X = x is normal with mean xᵀβ and variance ‖x‖².

For n rows xᵢ of d standard normal features, the mean log-likelihood is Q(β) = C − J(β), where C
does not depend on β and J is half the mean of (yᵢ − xᵢᵀβ)²/‖xᵢ‖². The gradient of J is Aβ − b,
where A is the mean of xᵢxᵢᵀ/‖xᵢ‖² and b is the mean of yᵢxᵢ/‖xᵢ‖². This is weighted least squares,
as in Aitken (1936), "On Least Squares and Linear Combination of Observations".

Over the ball ‖β‖ ≤ 1, the maximiser solves (A + μI)β = b for the least μ ≥ 0 that puts β in the
ball. That is the subproblem of Moré and Sorensen (1983), "Computing a Trust Region Step".
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from analysis.methods.arrays import Floats

RANK_MARGIN = 10  # An eigenvalue within this many times its expected rounding error counts as 0.


def _squared_lengths(X: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", X, X, dtype=float)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError("every row of X must be finite and not zero")
    return lengths


def loss(beta: Floats, X: Floats, y: Floats) -> float:
    """J, the weighted squared error that the maximum likelihood estimate minimises."""
    return float(np.mean((y - X @ beta) ** 2 / _squared_lengths(X)) / 2)


def log_likelihood(beta: Floats, X: Floats, y: Floats) -> float:
    """Q = C − J, the mean log-density of the rows and their labels."""
    lengths = _squared_lengths(X)
    constant = -(X.shape[1] + 1) / 2 * np.log(2 * np.pi) - np.mean(lengths + np.log(lengths)) / 2
    return float(constant) - loss(beta, X, y)


def linear_system(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A and b of the equations Aβ = b, which the maximisers of Q solve."""
    lengths = np.sqrt(_squared_lengths(X))
    directions = X / lengths[:, None]
    return directions.T @ directions / len(y), directions.T @ (y / lengths) / len(y)


@dataclass(frozen=True)
class Optima:
    """The maximisers of Q, without and with the constraint ‖β‖ ≤ 1.

    Attributes:
        free: The shortest solution of Aβ = b, (d,).
        kernel: A basis of the null space of A, (d, d − rank). Adding any mix of its columns to
            `free` gives the other solutions.
        constrained: The maximiser of Q over the ball, (d,).
        multiplier: The μ for which `constrained` solves (A + μI)β = b.
    """

    free: Floats
    kernel: Floats
    constrained: Floats
    multiplier: float


def maximise(X: Floats, y: Floats) -> Optima:
    """Maximise the likelihood, both over all β and over the ball ‖β‖ ≤ 1.

    Args:
        X: The rows, (n, d). They need not span all d directions.
        y: Their labels, (n,).

    Returns:
        Both maximisers, the directions in which the free one is not unique, and the multiplier.

    Raises:
        ValueError: A row of X is zero or not finite.

    Example:
        >>> optima = maximise(np.eye(2), np.array([3.0, 4.0]))
        >>> optima.free, optima.constrained, round(optima.multiplier, 6)
        (array([3., 4.]), array([0.6, 0.8]), 2.0)
    """
    A, b = linear_system(X, y)
    values, vectors = np.linalg.eigh(A)
    kept = values > RANK_MARGIN * len(b) * np.finfo(float).eps * values[-1]
    values, basis = values[kept], vectors[:, kept]
    along = basis.T @ b
    shrunk, multiplier = onto_ball(values, along)
    return Optima(basis @ (along / values), vectors[:, ~kept], basis @ shrunk, multiplier)


def onto_ball(values: Floats, along: Floats) -> tuple[Floats, float]:
    """β and the least μ ≥ 0 for which the solution of (A + μI)β = b has ‖β‖ ≤ 1.

    `values` are A's positive eigenvalues. Both b, as `along`, and β are in the basis of their
    eigenvectors. ‖β‖ falls as μ rises, and is below ½ at μ = 2‖b‖, so Brent's method has a bracket.
    """

    def excess(multiplier: float) -> float:
        return float(np.linalg.norm(along / (values + multiplier))) - 1

    root = brentq(excess, 0, 2 * np.linalg.norm(along), xtol=1e-300) if excess(0) > 0 else 0.0
    return along / (values + root), float(root)
