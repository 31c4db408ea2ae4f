"""Maximum likelihood when Y given X = x is normal with mean xᵀβ and variance ‖x‖²."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from analysis.methods.arrays import Floats


def _squared_lengths(X: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", X, X, dtype=float)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError("every row of X must be finite and not zero")
    return lengths


def loss(beta: Floats, X: Floats, y: Floats) -> float:
    """J, the part of the mean log-likelihood that depends on β, with its sign changed."""
    return float(np.mean((y - X @ beta) ** 2 / _squared_lengths(X)) / 2)


def log_likelihood(beta: Floats, X: Floats, y: Floats) -> float:
    """Q = C − J."""
    lengths = _squared_lengths(X)
    constant = -(X.shape[1] + 1) / 2 * np.log(2 * np.pi) - np.mean(lengths + np.log(lengths)) / 2
    return float(constant) - loss(beta, X, y)


def linear_system(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A and b."""
    lengths = np.sqrt(_squared_lengths(X))
    directions = X / lengths[:, None]
    return directions.T @ directions / len(y), directions.T @ (y / lengths) / len(y)


@dataclass(frozen=True)
class Optima:
    free: Floats  # A⁺b: of all the solutions of Aβ = b, the shortest
    kernel: Floats  # (d, d − rank): adding any mix of its columns gives the others
    constrained: Floats  # the maximiser of Q over ‖β‖ ≤ 1
    multiplier: float  # μ, for which (A + μI)β = b


def maximise(X: Floats, y: Floats) -> Optima:
    A, b = linear_system(X, y)
    values, vectors = np.linalg.eigh(A)
    kept = values > 10 * len(b) * np.finfo(float).eps * values[-1]
    values, basis = values[kept], vectors[:, kept]
    along = basis.T @ b
    shrunk, multiplier = onto_ball(values, along)
    return Optima(basis @ (along / values), vectors[:, ~kept], basis @ shrunk, multiplier)


def onto_ball(values: Floats, along: Floats) -> tuple[Floats, float]:
    """In A's eigenbasis: the least μ ≥ 0 that brings ‖β‖ down to 1, and that β."""

    def excess(multiplier: float) -> float:
        return float(np.linalg.norm(along / (values + multiplier))) - 1

    root = brentq(excess, 0, 2 * np.linalg.norm(along), xtol=1e-300) if excess(0) > 0 else 0.0
    return along / (values + root), float(root)
