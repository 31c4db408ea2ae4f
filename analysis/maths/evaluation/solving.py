"""Moves drawn values until they meet equations, which chance alone would never do."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np

from analysis.maths.evaluation.arithmetic import SNAP, ZERO, Value, entries, from_floats

MOST_ROUNDS = 12
NUDGE = Decimal("1e-8")
SETTLED = 1e-15


def solve(residuals: Callable[[Value], Value], start: Value) -> bool:
    """Run Newton's method from the vector `start`, and return whether the residuals vanish.

    The last call of `residuals` is at the solution. Each entry moves in proportion to its size,
    so that weights which must sum to 1 are rescaled and keep their signs.
    """
    guess, missed = start, residuals(start)
    for _ in range(MOST_ROUNDS if len(start) else 0):
        nudges = NUDGE * from_floats(np.eye(len(guess)))
        slopes = [entries((residuals(guess + nudge[:, None]) - missed) / NUDGE) for nudge in nudges]
        jacobian, target = np.array(slopes, dtype=float).T, missed.astype(float)[:, 0]
        if not max(abs(jacobian).max(), abs(target).max()) < 1e100:
            return False
        weights = np.sqrt(abs(guess.astype(float)))[:, 0]
        weights[weights == 0] = 1
        heights = abs(jacobian) @ weights + 1e-100
        scaled = jacobian * weights / heights[:, None]
        guess = guess - from_floats(weights * np.linalg.lstsq(scaled, target / heights, 1e-7)[0])
        # An entry on its way to 0 would never arrive.
        guess[abs(guess) < SNAP * (abs(start) + NUDGE)] = ZERO
        missed = residuals(guess)
        # What is left must be no more than rounding the entries to floats could cause.
        if (abs(missed.astype(float)) <= SETTLED * abs(jacobian) @ abs(guess.astype(float))).all():
            return True
    return False
