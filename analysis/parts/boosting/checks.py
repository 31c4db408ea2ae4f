"""The one claim about boosting that is argued in words, against a search that knows none of it."""

import numpy as np
from scipy.optimize import minimize_scalar

from analysis.exhibits.checks import Check
from analysis.parts.boosting.run import Run

SEARCHED_ROUNDS = 10


def check_boosting(run: Run) -> list[Check]:
    steps = run.ensemble.rounds[:SEARCHED_ROUNDS]
    claim = "The algorithm’s α is the one that a numerical search finds to minimise the normaliser"
    gap = max(abs(step.alpha - _best_alpha(step.error)) for step in steps)
    return [
        Check("boosting-iii", "cor-alpha", claim, f"in the first {len(steps)} rounds", gap, 1e-5)
    ]


def _best_alpha(error: float) -> float:
    search = minimize_scalar(
        lambda alpha: (1 - error) * np.exp(-alpha) + error * np.exp(alpha),
        bounds=(0, 20),
        options={"xatol": 1e-9},
    )
    return float(search.x)
