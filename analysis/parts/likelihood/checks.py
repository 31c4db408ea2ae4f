"""What the likelihood proofs are checked against: SciPy's optimiser, and drawn samples."""

import math
from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from analysis import Check
from analysis.methods.arrays import Floats
from analysis.methods.likelihood import linear_system, log_likelihood, loss, maximise
from analysis.parts.likelihood.experiments import Example, draw

ROUNDING, SEARCH = 1e-9, 1e-6  # These are the tolerances for algebra and for the optimiser.
SHAPES = [(40, 2, 3.0), (40, 5, 2.0), (200, 3, 0.2), (3, 6, 3.0)]  # Each is n, d and the size of β.
IN_BALL = "The β of the proposition lies in the ball, and a general optimiser finds no higher Q"
FREE = "A general optimiser finds no higher Q than that of Aβ = b"
KERNEL = "The kernel of A has the stated size, and adding from it gives more solutions"
SYMBOL_SHAPES = [(5, 3), (2, 4), (7, 2)]  # One sample has fewer points than dimensions.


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
    from scipy.stats import norm  # It is slow to load, and a cached result imports this module.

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


def _search(Q: Callable[[Floats], float], d: int, within_ball: bool) -> float:
    from scipy.optimize import minimize

    ball = {"type": "ineq", "fun": lambda beta: 1 - beta @ beta, "jac": lambda beta: -2 * beta}
    found = minimize(
        lambda beta: -Q(beta),
        np.zeros(d),
        method="SLSQP",
        constraints=[ball] if within_ball else [],
        options={"ftol": 1e-12, "maxiter": 200},
    )
    return Q(found.x / max(np.linalg.norm(found.x), 1) if within_ball else found.x)


def symbols(example: Example, seed: int) -> list[dict[str, Any]]:
    """One sample, keyed by TeX, for each drawn data set and for the three-point example.

    Q, J, A and b are those that the solver uses. The density and C come from the standard
    library's normal distribution, which knows nothing of the derivation.
    """
    rng = np.random.default_rng(seed)
    data = [draw(rng, n, rng.normal(size=d)) for n, d in SYMBOL_SHAPES]
    return [_sample(X, y) for X, y in [*data, (example.X, example.y)]]


def _sample(X: Floats, y: Floats) -> dict[str, Any]:
    (n, d), (A, b) = X.shape, linear_system(X, y)
    rank, origin = int(np.linalg.matrix_rank(X)), np.zeros(d)
    values, vectors = np.linalg.eigh(A)
    densities = [_density(origin, *point) for point in zip(X, y, strict=True)]
    return {
        "n": n,
        "d": d,
        "x_i": X,
        "y_i": y,
        r"f_\beta(x, y)": _density,
        r"Q(\beta)": partial(log_likelihood, X=X, y=y),
        r"J(\beta)": partial(_loss, X, y),
        "A": A,
        "b": b,
        "C": np.log(densities).mean() + loss(origin, X, y),
        "k": rank,
        "a_j": values[-rank:],
        "v_j": vectors.T[-rank:],
        "c_j": vectors.T[-rank:] @ b,
        r"w(\mu)": partial(_shrunk, A, b),
    }


def _density(beta: Floats, x: Floats, y: float) -> float:
    label = NormalDist(float(x @ beta), math.hypot(*x))
    return math.prod(map(NormalDist().pdf, x)) * label.pdf(y)


def _loss(X: Floats, y: Floats, beta: Floats | float) -> float:
    """The 0 of J(0) stands for the zero vector."""
    return loss(np.broadcast_to(beta, X.shape[1:]), X, y)


def _shrunk(A: Floats, b: Floats, multiplier: float) -> Floats:
    return np.linalg.lstsq(A + multiplier * np.eye(len(b)), b, rcond=1e-10)[0].astype(float)
