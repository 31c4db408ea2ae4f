"""The derivation against SciPy's densities and its general optimiser, which know none of it."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from analysis.exhibits.checks import Check
from analysis.methods.arrays import Floats
from analysis.methods.likelihood import linear_system, maximise
from analysis.parts.likelihood.experiments import Example, draw

ROUNDING, SEARCH = 1e-9, 1e-6
SHAPES = [(40, 2, 3.0), (40, 5, 2.0), (200, 3, 0.2), (3, 6, 3.0)]  # Each is n, d and the size of β.
Objective = Callable[[Floats], float]


def check_likelihood(example: Example, seed: int) -> list[Check]:
    rng = np.random.default_rng(seed)
    samples = [draw(rng, n, size * rng.normal(size=d)) for n, d, size in SHAPES]
    samples.append((example.X, example.y))
    gaps = np.max([_gaps(X, y, rng.standard_normal(X.shape[1:])) for X, y in samples], axis=0)
    on = f"on {len(samples)} samples, one with fewer points than dimensions"
    claims = [
        (
            "i",
            "prp-multiplier",
            "The β of the proposition lies in the ball, and a general optimiser finds no higher Q",
            SEARCH,
        ),
        ("ii", "thm-system", "A general optimiser finds no higher Q than that of Aβ = b", SEARCH),
        (
            "ii",
            "cor-solutions",
            "The kernel of A has the stated size, and adding from it gives more solutions",
            ROUNDING,
        ),
    ]
    return [
        Check(f"likelihood-{part}", proof, claim, on, float(gap), tolerance)
        for (part, proof, claim, tolerance), gap in zip(claims, gaps, strict=True)
    ]


def _gaps(X: Floats, y: Floats, anywhere: Floats) -> list[float]:
    features, spread = norm.logpdf(X).sum(axis=1), np.linalg.norm(X, axis=1)

    def Q(beta: Floats) -> float:
        return float(np.mean(features + norm.logpdf(y, X @ beta, spread)))

    (A, b), optima = linear_system(X, y), maximise(X, y)
    shifted = optima.free + optima.kernel @ anywhere[: optima.kernel.shape[1]]
    best = optima.constrained
    outside = np.linalg.norm(best) - 1
    unbalanced = np.abs(A @ best + optima.multiplier * best - b).max()
    overlooked = abs(len(b) - np.linalg.matrix_rank(X) - optima.kernel.shape[1])
    return [
        max(abs(Q(best) - _search(Q, len(b), within_ball=True)), outside, unbalanced),
        abs(Q(optima.free) - _search(Q, len(b), within_ball=False)),
        max(np.abs(A @ shifted - b).max(), abs(Q(shifted) - Q(optima.free)), overlooked),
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
