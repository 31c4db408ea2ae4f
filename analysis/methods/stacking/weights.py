"""How much each member counts, from its errors on rows that it had not seen."""

import numpy as np
from scipy.optimize import nnls

from analysis.methods.arrays import Floats
from analysis.methods.losses import Loss

BELIEF = 50  # The weights are pulled towards the usual ones as if by this many rows.
SUM_TO_ONE = 1e3  # This is the weight of the equation that makes the weights add up to 1.
REWEIGHTINGS = 12


def weigh(predictions: Floats, labels: Floats, usual: Floats, loss: Loss) -> Floats:
    """The weights, not negative and adding up to 1, of the average that errs least.

    The `predictions` are (members, rows). The `usual` weights are assumed when the rows cannot
    tell. Absolute loss is reached by iteratively reweighted least squares.
    """
    errors = (predictions - labels).T
    errors /= np.abs(errors).max() or 1
    weights, pull = usual, np.sqrt(BELIEF / len(labels))
    for _ in range(REWEIGHTINGS if loss == "absolute" else 1):
        rows = errors
        if loss == "absolute":
            sizes = np.abs(errors @ weights)
            rows = errors / np.sqrt(sizes.clip(np.median(sizes) / 10 + 1e-12))[:, None]
        norms = np.linalg.norm(rows, axis=0)
        rows = rows / max(norms.min(), 1e-6 * norms.max(), 1e-300)
        system = np.vstack([rows, pull * np.eye(len(usual)), np.full(len(usual), SUM_TO_ONE)])
        weights = nnls(system, np.hstack([np.zeros(len(rows)), pull * usual, SUM_TO_ONE]))[0]
    return weights / weights.sum()
