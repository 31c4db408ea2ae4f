"""A three-point example of the constrained optimum, and a simulation of three estimators."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.likelihood import Optima, linear_system, loss, maximise

TRUTH = np.array([0.6, -0.6])
SIZES = np.array([10, 20, 50, 100, 200, 500, 1000])
REPEATS = 300


def draw(rng: np.random.Generator, n: int, beta: Floats) -> tuple[Floats, Floats]:
    X = rng.normal(size=(n, len(beta)))
    return X, rng.normal(X @ beta, np.linalg.norm(X, axis=1))


@dataclass(frozen=True)
class Example:
    X: Floats
    y: Floats
    optima: Optima

    @property
    def rescaled(self) -> Floats:
        return self.optima.free / np.linalg.norm(self.optima.free)

    def loss(self, beta: Floats) -> float:
        return loss(beta, self.X, self.y)

    def contour(self, through: Floats, angles: Floats) -> Floats:
        """Points (2, angles) of the ellipse on which J is what it is at `through`."""
        values, vectors = np.linalg.eigh(linear_system(self.X, self.y)[0])
        radii = np.sqrt(2 * (self.loss(through) - self.loss(self.optima.free)) / values)
        return self.optima.free[:, None] + (vectors * radii) @ [np.cos(angles), np.sin(angles)]


def three_points() -> Example:
    X, y = np.array([[1.0, 0], [1, 0], [0, 1]]), np.ones(3)
    return Example(X, y, maximise(X, y))


@dataclass(frozen=True)
class Accuracy:
    """The mean of ‖estimate − β‖² against n."""

    sizes: Ints
    unweighted: Floats
    weighted: Floats
    constrained: Floats

    truth, repeats = TRUTH, REPEATS

    @property
    def weighted_rate(self) -> Floats:
        return len(self.truth) ** 2 / self.sizes

    @property
    def unweighted_rate(self) -> Floats:
        return len(self.truth) * (len(self.truth) + 2) / self.sizes

    @property
    def ball_helps_at_first(self) -> bool:
        return bool(self.constrained[0] < min(self.weighted[0], self.unweighted[0]))

    @property
    def weights_always_help(self) -> bool:
        return bool((self.weighted < self.unweighted).all())


def accuracy(seed: int) -> Accuracy:
    rng = np.random.default_rng(seed)

    def errors(n: int) -> Floats:
        X, y = draw(rng, n, TRUTH)
        optima, unweighted = maximise(X, y), np.linalg.lstsq(X, y)[0]
        return np.sum(([unweighted, optima.free, optima.constrained] - TRUTH) ** 2, axis=1)

    means = [np.mean([errors(n) for _ in range(REPEATS)], axis=0) for n in SIZES]
    return Accuracy(SIZES, *np.transpose(means))


@dataclass(frozen=True)
class Likelihood:
    example: Example
    accuracy: Accuracy
