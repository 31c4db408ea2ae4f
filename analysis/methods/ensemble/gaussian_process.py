"""Gaussian process regression that learns how much each feature matters.

It is the mean of a Gaussian process. Two rows x and z have the covariance

    s (1 + r) exp(−r) + Σ bⱼ xⱼ zⱼ,  where r² = Σ aⱼ (xⱼ − zⱼ)²,

which is a Matérn 3/2 kernel for the curves plus a linear one for the trends. Rough curves have the
Matérn 1/2 kernel s exp(−r). The scales a, b and s and the variance of the noise climb the marginal
likelihood, as in chapter 5 of Rasmussen and Williams (2006), "Gaussian Processes for Machine
Learning".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from analysis.methods.arrays import Floats, Ints
from analysis.methods.ensemble.optimisers import AdamW

# Each step of learning sees this many rows. It costs their cube, so only the last steps see many.
MOST_BATCH = 450
SMOOTH_BATCHES = (200,) * 8 + (300,) * 8 + (MOST_BATCH,) * 5
ROUGH_BATCHES = (128,) * 8 + (256,) * 8
FAINT_NOISE, FURTHER_BATCHES = 0.02, (MOST_BATCH,) * 12  # A close fit gains from finer scales.
BLOCK = 256  # The covariances of this many rows with the known ones fit in the processor's cache.
MOST_ROWS = 2500  # More rows than this are cut in two, and each half is solved apart.
RATE, MOMENTUM = 0.5, 0.75
PRIOR = 0.15  # This is the precision of the belief that the features' log scales are alike.
LEAST_DISTANCE = 1e-3  # The rough kernel has a corner at 0, where its slope is not defined.
LEAST_NOISE = 1e-5  # This share of the labels' variance keeps the covariance invertible.


@dataclass(frozen=True)
class Covariance:
    """The kernel's scales, for labels of unit variance."""

    curves: Floats  # Each coordinate has a weight a in the distance.
    trends: Floats  # Each coordinate has a weight b in the linear kernel.
    signal: float  # This is the variance s of the curves.
    noise: float  # This is the variance of the noise.
    is_rough: bool

    @classmethod
    def of(cls, logs: Floats, block: Ints, is_rough: bool) -> "Covariance":
        """The `logs` are of a for each block, then of b for each, then of s and of the noise.

        `block` gives the block of each coordinate.
        """
        scales = np.exp(logs.astype(float))
        curves, trends = scales[:-2].reshape(2, -1)
        return cls(curves[block], trends[block], scales[-2], scales[-1] + LEAST_NOISE, is_rough)

    def distances(self, X: Floats, Z: Floats) -> Floats:
        """The distance r between each row of `X` and each row of `Z`."""
        A, B = X * np.sqrt(self.curves), Z * np.sqrt(self.curves)
        # The squared lengths ride along as two more coordinates, so one product does it all.
        left = np.column_stack([-2 * A, np.sum(A**2, axis=1), np.ones(len(A))])
        squares = left @ np.column_stack([B, np.ones(len(B)), np.sum(B**2, axis=1)]).T
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    def of_curves(self, r: Floats) -> tuple[Floats, Floats]:
        """The covariance of the curves at these distances, and s exp(−r)."""
        decay = np.log(self.signal) - r
        np.exp(decay, out=decay)
        return decay if self.is_rough else decay * (1 + r), decay

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        """The covariances, without noise."""
        return self.of_curves(self.distances(X, Z))[0] + (X * self.trends) @ Z.T


class GaussianProcess:
    """A fitted Gaussian process. Points come as `blocks` of coordinates that share a scale."""

    def __init__(
        self, blocks: Sequence[Floats], y: Floats, seed: int, is_rough: bool = False
    ) -> None:
        X = np.hstack(blocks)
        block = np.repeat(np.arange(len(blocks)), [each.shape[1] for each in blocks])
        self._centre, self._spread = y.mean(), y.std() or 1.0
        y = (y - self._centre) / self._spread
        scales = _learn(X, y, block, len(blocks), seed, is_rough)
        self.noise_deviation = self._spread * scales.noise**0.5
        self._solved = _solve(scales, X, y)

    def __call__(self, blocks: Sequence[Floats]) -> Floats:
        return self._centre + self._spread * self._solved(np.hstack(blocks))


def likelihood_gradient(logs: Floats, X: Floats, y: Floats, block: Ints, is_rough: bool) -> Floats:
    """The gradient of the log marginal likelihood in the `logs`, ½ tr((ααᵀ − K⁻¹) dK)."""
    scales, count = Covariance.of(logs, block, is_rough), len(logs) // 2 - 1
    r = scales.distances(X, X)
    curved, decay = scales.of_curves(r)
    K = curved + (X * scales.trends) @ X.T
    K.flat[:: len(y) + 1] += scales.noise
    upper = lapack.dpotri(lapack.dpotrf(K.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse = upper + upper.T
    inverse.flat[:: len(y) + 1] /= 2
    alpha = inverse @ y
    W = np.outer(alpha, alpha) - inverse
    M = W * (decay / np.maximum(r, LEAST_DISTANCE) if is_rough else decay)
    of_curves = scales.curves * (np.sum(X * (M @ X), axis=0) - M.sum(axis=0) @ X**2)
    of_trends = scales.trends * np.sum(X * (W @ X), axis=0)
    by_block = [np.bincount(block, gradient, count) for gradient in (of_curves, of_trends)]
    of_variances = [np.vdot(W, curved), (scales.noise - LEAST_NOISE) * np.trace(W)]
    return np.concatenate([*by_block, of_variances]) / 2


def _learn(X: Floats, y: Floats, block: Ints, count: int, seed: int, is_rough: bool) -> Covariance:
    logs = np.log([*[0.5 / count] * count, *[0.2 / count] * count, 0.5, 0.1]).astype(np.float32)
    rng = np.random.default_rng(seed)

    def climb(batches: Sequence[int]) -> None:
        optimiser = AdamW(logs, 0, MOMENTUM)
        for step, size in enumerate(batches):
            rows = _batch(X, np.exp(logs[:count])[block], size, rng)
            gradient = likelihood_gradient(logs.astype(float), X[rows], y[rows], block, is_rough)
            gradient *= min(len(y), MOST_BATCH) / len(rows)
            scales = logs[:-2].reshape(2, -1)
            gradient[:-2] -= PRIOR * (scales - scales.mean(axis=1, keepdims=True)).ravel()
            rate = RATE * min(1, 2 * (1 - step / len(batches)))
            optimiser.step(-gradient.astype(np.float32), rate)

    climb(ROUGH_BATCHES if is_rough else SMOOTH_BATCHES)
    if not is_rough and np.exp(logs[-1]) < FAINT_NOISE:
        climb(FURTHER_BATCHES)
    return Covariance.of(logs.astype(float), block, is_rough)


def _batch(X: Floats, weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Half are the neighbours of one row, since random rows lie too far apart to show detail."""
    rows = rng.choice(len(X), min(len(X), MOST_ROWS), replace=False)
    near = np.argsort((X[rows] - X[rows[0]]) ** 2 @ weights, kind="stable")[: size // 2]
    return np.hstack([rows[near], np.delete(rows, near)])[:size]


@dataclass(frozen=True)
class _Exact:
    scales: Covariance
    points: Floats
    centre: float
    dual: Floats

    def __call__(self, X: Floats) -> Floats:
        scales, pieces = self.scales, np.array_split(X, len(X) // BLOCK + 1)
        curves = [scales.of_curves(scales.distances(x, self.points))[0] @ self.dual for x in pieces]
        return self.centre + np.hstack(curves) + X @ (scales.trends * (self.dual @ self.points))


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
