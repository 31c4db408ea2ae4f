"""Checks the likelihood results against SciPy's densities and its general optimiser."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from analysis import Check
from analysis.methods.arrays import Floats
from analysis.methods.likelihood import linear_system, maximise
from analysis.parts.likelihood.experiments import Example, draw

ROUNDING, SEARCH = 1e-9, 1e-6  # These are the tolerances for algebra and for the optimiser.
SHAPES = [(40, 2, 3.0), (40, 5, 2.0), (200, 3, 0.2), (3, 6, 3.0)]  # Each is n, d and the size of β.
IN_BALL = "The β of the proposition lies in the ball, and a general optimiser finds no higher Q"
FREE = "A general optimiser finds no higher Q than that of Aβ = b"
KERNEL = "The kernel of A has the stated size, and adding from it gives more solutions"
Objective = Callable[[Floats], float]


def check_likelihood(example: Example, seed: int) -> list[Check]:
    rng = np.random.default_rng(seed)
    samples = [draw(rng, n, size * rng.normal(size=d)) for n, d, size in SHAPES]
    samples.append((example.X, example.y))
    found = [_discrepancies(X, y, rng.standard_normal(X.shape[1:])) for X, y in samples]
    in_ball, free, kernel = np.max(found, axis=0).tolist()
    on = f"on {len(samples)} samples, one with fewer points than dimensions"
    return [
        Check("likelihood-i", "prp-multiplier", IN_BALL, on, in_ball, SEARCH),
        Check("likelihood-ii", "thm-system", FREE, on, free, SEARCH),
        Check("likelihood-ii", "cor-solutions", KERNEL, on, kernel, ROUNDING),
    ]


def _discrepancies(X: Floats, y: Floats, anywhere: Floats) -> list[float]:
    """How far each of the three claims is from holding on one sample."""
    features, spread = norm.logpdf(X).sum(axis=1), np.linalg.norm(X, axis=1)

    def Q(beta: Floats) -> float:
        return float(np.mean(features + norm.logpdf(y, X @ beta, spread)))

    (A, b), optima = linear_system(X, y), maximise(X, y)
    shifted = optima.free + optima.kernel @ anywhere[: optima.kernel.shape[1]]
    best = optima.constrained
    outside = np.linalg.norm(best) - 1
    residual = np.abs(A @ best + optima.multiplier * best - b).max()
    kernel_shortfall = abs(len(b) - np.linalg.matrix_rank(X) - optima.kernel.shape[1])
    return [
        max(abs(Q(best) - _search(Q, len(b), within_ball=True)), outside, residual),
        abs(Q(optima.free) - _search(Q, len(b), within_ball=False)),
        max(np.abs(A @ shifted - b).max(), abs(Q(shifted) - Q(optima.free)), kernel_shortfall),
    ]


def _search(Q: Objective, d: int, within_ball: bool) -> float:
    ball = {"type": "ineq", "fun": lambda beta: 1 - beta @ beta, "jac": lambda beta: -2 * beta}
    found = minimize(
        lambda beta: -Q(beta),
        np.zeros(d),
        method="SLSQP",
        constraints=[ball] if within_ball else [],
        options={"ftol": 1e-12, "maxiter": 200},
    )
    return Q(found.x / max(np.linalg.norm(found.x), 1) if within_ball else found.x)
