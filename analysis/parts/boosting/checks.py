"""What the boosting proofs are checked against: a numerical search, and real runs' values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from analysis import Check
from analysis.methods.arrays import Floats
from analysis.methods.boosting import Classifier, WeightedVote, boost, error_rate
from analysis.parts.boosting.run import POINTS, BoostingRun

SEARCHED_ROUNDS = 10
# The printed sums are evaluated term by term, so only a short run can have all the points.
POINTS_AND_ROUNDS = [(16, 6), (12, 1), (24, 3), (10, 4), (POINTS, 2)]


def check_boosting(run: BoostingRun) -> list[Check]:
    """The one claim that is argued in words, against a search that knows nothing of it."""
    steps = run.ensemble.rounds[:SEARCHED_ROUNDS]
    claim = "The algorithm’s α is the one that a numerical search finds to minimise the normaliser"
    on = f"in the first {len(steps)} rounds"
    worst = max(abs(step.alpha - _best_alpha(step.error)) for step in steps)
    return [Check("boosting-iii", "cor-alpha", claim, on, worst, tolerance=1e-5)]


def _best_alpha(error: float) -> float:
    # It is slow to load, and a cached result imports this module.
    from scipy.optimize import minimize_scalar

    search = minimize_scalar(
        lambda alpha: (1 - error) * np.exp(-alpha) + error * np.exp(alpha),
        bounds=(0, 20),
        options={"xatol": 1e-9},
    )
    return float(search.x)


def symbols(run: BoostingRun) -> list[dict[str, Any]]:
    """One sample, keyed by TeX, for each short run that has a round with a finite vote."""
    samples = (_sample(run.X[:m], run.y[:m], rounds) for m, rounds in POINTS_AND_ROUNDS)
    return [sample for sample in samples if sample["T"]]


def _sample(X: Floats, y: Floats, most_rounds: int) -> dict[str, Any]:
    ensemble = boost(X, y, most_rounds)
    T = sum(step.error > 0 for step in ensemble.rounds)
    # The hardest points stand first and last, so that a sum which misses an end shows it.
    order = np.roll(np.argsort(ensemble.log_weights, kind="stable"), 1)
    X, y = X[order], y[order]
    # An ensemble keeps only its last weights, so the run is stopped after each round in turn.
    stages = [boost(X, y, t) for t in range(T + 1)]
    rounds = stages[-1].rounds
    return {
        "m": len(y),
        "T": int(T),
        "x_i": X,
        "y_i": y,
        "f_t(x)": [partial(_at_point, step.classifier) for step in rounds],
        r"\varepsilon_t": np.array([step.error for step in rounds]),
        r"\alpha_t": np.array([step.alpha for step in rounds]),
        "Z_t": np.array([step.normaliser for step in rounds]),
        "D_t(i)": np.exp([stage.log_weights for stage in stages]),
        "g(x)": partial(_at_point, stages[-1].scores),
        "g_t(x)": partial(_early_vote, stages[-1]),
        r"\mathrm{err}(g)": partial(_training_error, X, y),
    }


def _at_point(classifier: Classifier, x: Floats) -> float:
    return float(classifier(x[None])[0])


def _early_vote(ensemble: WeightedVote, t: int, x: Floats) -> float:
    if not 0 <= t <= len(ensemble.rounds):
        raise ValueError(f"there is no round {t}")
    return _at_point(replace(ensemble, rounds=ensemble.rounds[:t]).scores, x)


def _training_error(X: Floats, y: Floats, vote: Callable[[Floats], float]) -> float:
    return error_rate(np.array([vote(x) for x in X]), y)
