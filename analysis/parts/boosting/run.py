"""Stumps boosted on generated points, with the error and its two bounds after each round."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.boosting import WeightedVote, boost, error_rate

POINTS, TEST_POINTS, FEATURES, ROUNDS = 200, 2000, 3, 400


@dataclass(frozen=True)
class BoostingRun:
    X: Floats
    y: Floats
    ensemble: WeightedVote
    train_error: Floats
    test_error: Floats

    test_points = TEST_POINTS

    @property
    def errors(self) -> Floats:
        return np.array([step.error for step in self.ensemble.rounds])

    @property
    def normalisers(self) -> Floats:
        return np.array([step.normaliser for step in self.ensemble.rounds])

    @property
    def product_bound(self) -> Floats:
        return self.normalisers.cumprod()

    @property
    def exponential_bound(self) -> Floats:
        return np.exp(-2 * np.cumsum((0.5 - self.errors) ** 2))

    @property
    def first_perfect(self) -> int | None:
        """The first round with no training error."""
        return _first_round(self.train_error == 0)

    @property
    def relapses(self) -> int:
        """How many rounds after the first perfect one have a training error again."""
        return int(np.count_nonzero(self.train_error[self.first_perfect or len(self.errors) :]))

    @property
    def first_guaranteed(self) -> int | None:
        """The first round at which the product of normalisers leaves no room for a mistake."""
        return _first_round(self.product_bound < 1 / len(self.y))

    @property
    def test_exceeds_bound(self) -> bool:
        return bool(self.test_error[-1] > self.product_bound[-1])


def _first_round(reached: np.ndarray) -> int | None:
    return int(reached.argmax()) + 1 if reached.any() else None


def run_boosting(seed: int) -> BoostingRun:
    """No stump can draw a sphere, but a weighted vote of many can."""
    X = np.random.default_rng(seed).normal(size=(POINTS + TEST_POINTS, FEATURES))
    radius = np.linalg.norm(X, axis=1)
    y = np.where(radius > np.median(radius), 1.0, -1.0)
    ensemble = boost(X[:POINTS], y[:POINTS], ROUNDS)
    errors = [
        (error_rate(g[:POINTS], y[:POINTS]), error_rate(g[POINTS:], y[POINTS:]))
        for g in ensemble.staged_scores(X)
    ]
    return BoostingRun(X[:POINTS], y[:POINTS], ensemble, *np.transpose(errors))
