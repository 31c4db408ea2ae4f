"""Detection of outliers: a few rows that make most of a model's error."""

from collections.abc import Callable

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.target import Loss, Target, losses, suits_a_log

# A share of the rows, but at most so many of them, must make this share of the error.
RULES = ((0.02, 5, 0.5), (0.005, np.inf, 0.8))
OUTLIER_FACTOR = 20  # Each one's loss must also be this many times the mean loss of the others.
OUTLIER_LOG_FACTOR = 8  # On a log scale, one must err this many times as far as the median row.
NAMED = 5


def find_outliers(
    actual: Floats, predicted: Floats, loss: Loss, place: Callable[[int], str]
) -> Finding | None:
    """Their number and share of the error. `place` names a row, given its position."""
    errors = losses(loss, actual, predicted)
    worst = np.argsort(-errors, kind="stable")
    if len(errors) < OUTLIER_FACTOR or not errors.any():
        return None
    shares = np.cumsum(errors[worst]) / errors.sum()
    for share_of_rows, most, share_of_error in RULES:
        allowed = max(min(share_of_rows * len(errors), most), 1)
        count = int(np.searchsorted(shares, share_of_error)) + 1
        usual = errors[worst[count:]].mean() if count <= allowed else np.inf
        are_far_worse = errors[worst[count - 1]] > OUTLIER_FACTOR * usual
        if are_far_worse and _stands_out(actual, predicted, worst[:count]):
            places = tuple(place(int(row)) for row in worst[: min(count, NAMED)])
            return Finding(Cause.OUTLIERS, "", float(shares[count - 1]), count, places)
    return None


def _stands_out(actual: Floats, predicted: Floats, rows: Ints) -> bool:
    """A skewed target errs most at its largest values, so its errors are judged as ratios."""
    if not suits_a_log(actual):
        return True
    scale = Target(actual, log=True)
    sizes = np.abs(scale.encode(actual) - scale.encode(predicted))
    return bool(sizes[rows].max() > OUTLIER_LOG_FACTOR * np.median(sizes))
