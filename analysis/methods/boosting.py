"""AdaBoost over any pool of classifiers, with decision stumps supplied."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.methods.arrays import Floats

Classifier = Callable[[Floats], Floats]  # rows (m, d) to votes of ±1 (m,)
Pool = Callable[[Floats], Classifier]  # from D(i)·yᵢ to the member with the least weighted error
Stop = Literal["rounds", "perfect", "stalled"]
NO_EDGE = 1e-12  # an error this near ½ is ½


@dataclass(frozen=True)
class Stump:
    feature: int
    threshold: float
    sign: float  # the vote above the threshold

    def __call__(self, X: Floats) -> Floats:
        return np.where(X[:, self.feature] > self.threshold, self.sign, -self.sign)


def stumps(X: Floats) -> Pool:
    """Every threshold on every feature, both ways round. One sort serves all rounds."""
    order = np.argsort(X.T, axis=1, kind="stable")
    ranked = np.take_along_axis(X.T.astype(float), order, axis=1)
    above = np.column_stack([ranked[:, 1:], np.full(len(ranked), np.inf)])
    can_cut = ranked < above
    midpoints = ranked / 2 + above / 2
    thresholds = np.where((midpoints < above) | np.isinf(above), midpoints, ranked)

    def best(signed: Floats) -> Classifier:
        edges = signed.sum() - 2 * np.cumsum(signed[order], axis=1)
        place = np.unravel_index(np.where(can_cut, np.abs(edges), -1).argmax(), edges.shape)
        return Stump(int(place[0]), float(thresholds[place]), 1.0 if edges[place] >= 0 else -1.0)

    return best


def listed(classifiers: Sequence[Classifier], X: Floats) -> Pool:
    votes = np.array([classifier(X) for classifier in classifiers], dtype=float)
    return lambda signed: classifiers[int((votes @ signed).argmax())]


@dataclass(frozen=True)
class Round:
    classifier: Classifier
    error: float  # ε
    alpha: float
    normaliser: float  # Z, as summed from the weights


@dataclass(frozen=True)
class Ensemble:
    rounds: tuple[Round, ...]
    log_weights: Floats  # ln D after the last round with a finite α
    stop: Stop

    def staged_scores(self, X: Floats) -> Iterator[Floats]:
        """g after each round in turn."""
        scores = np.zeros(len(X))
        for step in self.rounds:
            scores = scores + step.alpha * step.classifier(X)
            yield scores

    def scores(self, X: Floats) -> Floats:
        return sum((step.alpha * step.classifier(X) for step in self.rounds), np.zeros(len(X)))


def error_rate(scores: Floats, y: Floats) -> float:
    """A score of 0 has no sign, so it counts as a mistake."""
    return float(np.mean(y * scores <= 0))


def vote_weight(log_right: float, log_wrong: float) -> float:
    return (log_right - log_wrong) / 2


def boost(X: Floats, y: Floats, rounds: int, pool: Pool | None = None) -> Ensemble:
    """Weights are kept as logarithms, since over thousands of rounds they pass below any float."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size or not np.isfinite(X).all():
        raise ValueError("X must be a finite (m, d) array and y must be (m,)")
    if not (np.abs(y) == 1).all():
        raise ValueError("every label must be −1 or +1")
    choose = pool or stumps(X)
    log_weights = np.full(len(y), -np.log(len(y)))
    done: list[Round] = []
    for _ in range(rounds):
        classifier = choose(np.exp(log_weights) * y)
        margins = y * classifier(X)
        if (margins > 0).all():
            return Ensemble((*done, Round(classifier, 0.0, np.inf, 0.0)), log_weights, "perfect")
        log_wrong = _log_sum(log_weights[margins < 0])
        if np.exp(log_wrong) >= 0.5 - NO_EDGE:
            return Ensemble(tuple(done), log_weights, "stalled")
        alpha = vote_weight(float(np.log1p(-np.exp(log_wrong))), log_wrong)
        log_weights = log_weights - alpha * margins
        log_normaliser = _log_sum(log_weights)
        log_weights -= log_normaliser
        done.append(Round(classifier, np.exp(log_wrong), alpha, np.exp(log_normaliser)))
    return Ensemble(tuple(done), log_weights, "rounds")


def _log_sum(logs: Floats) -> float:
    largest = logs.max()
    return float(largest + np.log(np.exp(logs - largest).sum()))
