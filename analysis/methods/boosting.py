"""AdaBoost over any pool of classifiers, with decision stumps supplied.

There are m rows xᵢ of d features, with labels yᵢ = ±1 and weights D(i) that sum to 1. Each round
picks the classifier f whose weighted error ε is least, gives it the vote α = ½ ln((1 − ε)/ε),
multiplies D(i) by exp(−α yᵢ f(xᵢ)), and divides the weights by their sum Z. The score g(x) is the
sum of α f(x) over the rounds, and its sign is the prediction.

The method is from Freund and Schapire (1997), "A Decision-Theoretic Generalization of On-Line
Learning and an Application to Boosting", in the form of Schapire and Singer (1999), "Improved
Boosting Algorithms Using Confidence-Rated Predictions".
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.methods.arrays import Floats

# A classifier takes rows, (m, d), and gives votes of ±1, (m,).
Classifier = Callable[[Floats], Floats]
# A pool takes the signed weights D(i)·yᵢ, (m,), and gives its member with the least error.
Pool = Callable[[Floats], Classifier]
Stop = Literal["rounds", "perfect", "stalled"]
NO_EDGE = 1e-12  # An error this near ½ counts as ½.


@dataclass(frozen=True)
class Stump:
    """A classifier that votes `sign` where one feature is above a threshold, and else −`sign`."""

    feature: int
    threshold: float
    sign: float

    def __call__(self, X: Floats) -> Floats:
        return np.where(X[:, self.feature] > self.threshold, self.sign, -self.sign)


def stumps(X: Floats) -> Pool:
    """The pool of every stump. One sort serves all rounds, so each round then costs O(md)."""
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
    """Make a pool of the given classifiers.

    Args:
        classifiers: Functions from rows, (m, d), to votes of ±1, (m,).
        X: The training rows, (m, d).

    Returns:
        A function from the signed weights D(i)·yᵢ, (m,), to the classifier with the least error.

    Example:
        >>> X, y = np.array([[1.0], [2.0], [3.0]]), np.array([-1, 1, 1])
        >>> pool = listed([Stump(0, 2.5, 1.0), Stump(0, 1.5, 1.0)], X)
        >>> boost(X, y, rounds=5, pool=pool).rounds[0].classifier
        Stump(feature=0, threshold=1.5, sign=1.0)
    """
    votes = np.array([classifier(X) for classifier in classifiers], dtype=float)
    return lambda signed: classifiers[int((votes @ signed).argmax())]


@dataclass(frozen=True)
class Round:
    """What one round of boosting chose.

    Attributes:
        classifier: The classifier f.
        error: Its weighted error ε.
        alpha: Its vote α, which is infinite if ε is 0.
        normaliser: The sum Z of the updated weights. It is added up, not taken from a formula.
    """

    classifier: Classifier
    error: float
    alpha: float
    normaliser: float


@dataclass(frozen=True)
class WeightedVote:
    """The outcome of boosting.

    Attributes:
        rounds: The rounds, in order.
        log_weights: ln D after the last round with a finite α, (m,).
        stop: Why boosting ended. It is "rounds" if all were run, "perfect" if a classifier made no
            mistake, and "stalled" if none did better than chance.
    """

    rounds: tuple[Round, ...]
    log_weights: Floats
    stop: Stop

    def staged_scores(self, X: Floats) -> Iterator[Floats]:
        """Yield the scores g, (n,), of the rows `X`, (n, d), after each round in turn."""
        scores = np.zeros(len(X))
        for step in self.rounds:
            scores = scores + step.alpha * step.classifier(X)
            yield scores

    def scores(self, X: Floats) -> Floats:
        """Return the final scores g, (n,), of the rows `X`, (n, d). The sign is the prediction."""
        return sum((step.alpha * step.classifier(X) for step in self.rounds), np.zeros(len(X)))


def error_rate(scores: Floats, y: Floats) -> float:
    """A score of 0 has no sign, so it counts as a mistake."""
    return float(np.mean(y * scores <= 0))


def vote_weight(log_right: float, log_wrong: float) -> float:
    """α, from ln(1 − ε) and ln ε."""
    return (log_right - log_wrong) / 2


def boost(X: Floats, y: Floats, rounds: int, pool: Pool | None = None) -> WeightedVote:
    """Run AdaBoost.

    The weights are kept as logarithms, since over thousands of rounds they pass below any float.

    Args:
        X: The training rows, (m, d).
        y: Their labels, each −1 or +1, (m,).
        rounds: The most rounds to run.
        pool: Where the classifiers come from, such as `listed(...)`. The default is `stumps(X)`.

    Returns:
        The rounds that were run, and why they ended.

    Raises:
        ValueError: The shapes disagree, X is empty or not finite, or a label is not ±1.

    Example:
        >>> X, y = np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([1, -1, -1, 1])
        >>> ensemble = boost(X, y, rounds=3)
        >>> np.sign(ensemble.scores(X)), ensemble.stop
        (array([ 1., -1., -1.,  1.]), 'rounds')
    """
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
            return WeightedVote(
                (*done, Round(classifier, 0.0, np.inf, 0.0)), log_weights, "perfect"
            )
        log_wrong = _log_sum_exp(log_weights[margins < 0])
        if np.exp(log_wrong) >= 0.5 - NO_EDGE:
            return WeightedVote(tuple(done), log_weights, "stalled")
        alpha = vote_weight(float(np.log1p(-np.exp(log_wrong))), log_wrong)
        log_weights = log_weights - alpha * margins
        log_normaliser = _log_sum_exp(log_weights)
        log_weights -= log_normaliser
        done.append(Round(classifier, np.exp(log_wrong), alpha, np.exp(log_normaliser)))
    return WeightedVote(tuple(done), log_weights, "rounds")


def _log_sum_exp(logs: Floats) -> float:
    largest = logs.max()
    return float(largest + np.log(np.exp(logs - largest).sum()))
