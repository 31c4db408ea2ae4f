"""The values that the symbols of the likelihood proofs have on samples from the model."""

import math
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.likelihood import linear_system, log_likelihood, loss
from analysis.parts.likelihood.experiments import Example, draw

SHAPES = [(5, 3), (2, 4), (7, 2)]  # One sample has fewer points than dimensions.


def symbols(example: Example, seed: int) -> list[dict[str, Any]]:
    """One sample, keyed by TeX, for each drawn data set and for the three-point example.

    Q, J, A and b are those that the solver uses. The density and C come from the standard
    library's normal distribution, which knows nothing of the derivation.
    """
    rng = np.random.default_rng(seed)
    data = [draw(rng, n, rng.normal(size=d)) for n, d in SHAPES]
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
