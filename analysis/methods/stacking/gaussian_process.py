"""Gaussian process regression that learns how much each feature matters.

It is the mean of a Gaussian process. Two rows x and z have the covariance

    s (1 + r) exp(−r) + Σ bⱼ xⱼ zⱼ,  where r² = Σ aⱼ (xⱼ − zⱼ)²,

which is a Matérn 3/2 kernel for the curves plus a linear one for the trends. The scales a, b and s
and the variance of the noise climb the marginal likelihood, as in chapter 5 of Rasmussen and
Williams (2006), "Gaussian Processes for Machine Learning".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from analysis.methods.arrays import Floats, Ints
from analysis.methods.trees_and_networks.optimisers import AdamW

BATCH = 450  # Each step of learning sees this many random rows, since it costs their cube.
MOST_ROWS = 2500  # More rows than this are cut in two, and each half is solved apart.
STEPS, RATE = 30, 0.35
PRIOR = 0.15  # This is the precision of the belief that the features' log scales are alike.
LEAST_NOISE = 1e-5  # This share of the labels' variance keeps the covariance invertible.


@dataclass(frozen=True)
class Covariance:
    """The kernel's scales, for labels of unit variance."""

    curves: Floats  # Each coordinate has a weight a in the distance.
    trends: Floats  # Each coordinate has a weight b in the linear kernel.
    signal: float  # This is the variance s of the curves.
    noise: float  # This is the variance of the noise.

    @classmethod
    def of(cls, logs: Floats, block: Ints) -> "Covariance":
        """The `logs` are of a for each block, then of b for each, then of s and of the noise.

        `block` gives the block of each coordinate.
        """
        scales = np.exp(logs.astype(float))
        curves, trends = scales[:-2].reshape(2, -1)
        return cls(curves[block], trends[block], scales[-2], scales[-1] + LEAST_NOISE)

    def distances(self, X: Floats, Z: Floats) -> Floats:
        """The distance r between each row of `X` and each row of `Z`."""
        squares = (X * (-2 * self.curves)) @ Z.T
        squares += (X**2 @ self.curves)[:, None]
        squares += Z**2 @ self.curves
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        """The covariances, without noise."""
        r = self.distances(X, Z)
        return self.signal * (1 + r) * np.exp(-r) + (X * self.trends) @ Z.T


class GaussianProcess:
    """A fitted Gaussian process. Points come as `blocks` of coordinates that share a scale."""

    def __init__(self, blocks: Sequence[Floats], y: Floats, seed: int) -> None:
        X = np.hstack(blocks)
        block = np.repeat(np.arange(len(blocks)), [each.shape[1] for each in blocks])
        self._centre, self._spread = y.mean(), y.std() or 1.0
        y = (y - self._centre) / self._spread
        self._solved = _solve(_learn(X, y, block, len(blocks), seed), X, y)

    def __call__(self, blocks: Sequence[Floats]) -> Floats:
        return self._centre + self._spread * self._solved(np.hstack(blocks))


def likelihood_gradient(logs: Floats, X: Floats, y: Floats, block: Ints) -> Floats:
    """The gradient of the log marginal likelihood in the `logs`, ½ tr((ααᵀ − K⁻¹) dK)."""
    scales, count = Covariance.of(logs, block), len(logs) // 2 - 1
    r = scales.distances(X, X)
    decay = scales.signal * np.exp(-r)
    curved = decay * (1 + r)
    K = curved + (X * scales.trends) @ X.T
    K.flat[:: len(y) + 1] += scales.noise
    upper = lapack.dpotri(lapack.dpotrf(K.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse = upper + upper.T
    inverse.flat[:: len(y) + 1] /= 2
    alpha = inverse @ y
    W = np.outer(alpha, alpha) - inverse
    M = W * decay
    of_curves = scales.curves * (np.sum(X * (M @ X), axis=0) - M.sum(axis=0) @ X**2)
    of_trends = scales.trends * np.sum(X * (W @ X), axis=0)
    by_block = [np.bincount(block, gradient, count) for gradient in (of_curves, of_trends)]
    of_variances = [np.vdot(W, curved), (scales.noise - LEAST_NOISE) * np.trace(W)]
    return np.concatenate([*by_block, of_variances]) / 2


def _learn(X: Floats, y: Floats, block: Ints, count: int, seed: int) -> Covariance:
    logs = np.log([*[0.5 / count] * count, *[0.2 / count] * count, 0.5, 0.1]).astype(np.float32)
    optimiser, rng = AdamW(logs, weight_decay=0), np.random.default_rng(seed)
    for step in range(STEPS):
        rows = rng.choice(len(y), min(BATCH, len(y)), replace=False)
        gradient = likelihood_gradient(logs.astype(float), X[rows], y[rows], block)
        of_features = logs[:-2].reshape(2, -1)
        gradient[:-2] -= PRIOR * (of_features - of_features.mean(axis=1, keepdims=True)).ravel()
        optimiser.step(-gradient.astype(np.float32), RATE * min(1, 2 * (1 - step / STEPS)))
    return Covariance.of(logs.astype(float), block)


@dataclass(frozen=True)
class _Exact:
    scales: Covariance
    points: Floats
    centre: float
    dual: Floats

    def __call__(self, X: Floats) -> Floats:
        pieces = np.array_split(X, len(X) // BATCH + 1)
        return self.centre + np.hstack([self.scales(x, self.points) @ self.dual for x in pieces])


@dataclass(frozen=True)
class _Halves:
    direction: Floats
    cut: float
    below: Callable[[Floats], Floats]
    above: Callable[[Floats], Floats]

    def __call__(self, X: Floats) -> Floats:
        low, predicted = X @ self.direction <= self.cut, np.empty(len(X))
        predicted[low], predicted[~low] = self.below(X[low]), self.above(X[~low])
        return predicted


def _solve(scales: Covariance, X: Floats, y: Floats) -> Callable[[Floats], Floats]:
    """Solve exactly or, with too many rows, cut them across the direction of greatest spread."""
    if len(y) <= MOST_ROWS:
        K = scales(X, X)
        K.flat[:: len(y) + 1] += scales.noise
        factor = cho_factor(K.T, overwrite_a=True, check_finite=False)
        return _Exact(scales, X, y.mean(), cho_solve(factor, y - y.mean(), check_finite=False))
    stretch = np.sqrt(scales.curves)
    centred = (X - X.mean(axis=0)) * stretch
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1] * stretch
    along = X @ direction
    low, high = np.array_split(np.argsort(along, kind="stable"), 2)
    halves = (_solve(scales, X[rows], y[rows]) for rows in (low, high))
    return _Halves(direction, along[low[-1]], *halves)
