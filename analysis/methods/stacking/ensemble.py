"""Fits the stacked ensemble, whose members are weighted by their out-of-fold errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.columns import Column, Examples
from analysis.methods.splitting import Fold
from analysis.methods.stacking.members import KINDS, BaseModels
from analysis.methods.target import Loss, possible
from analysis.progress import tracked

PIECES = 5  # The weights are themselves cross-validated, in this many folds.
FLEXIBLE = np.array([kind not in ("constant", "linear") for kind in KINDS])
USUAL = FLEXIBLE / FLEXIBLE.sum()

PRIOR_ROWS = 50  # The weights are pulled towards the usual ones as if by this many rows.
SUM_TO_ONE = 1e3  # This is the weight of the equation that makes the weights add up to 1.
REWEIGHTINGS = 12


@dataclass(frozen=True)
class StackedEnsemble:
    """A fitted model, which `train` makes."""

    members: BaseModels
    weights: Floats
    labels: Floats  # The training labels show what predictions are possible.
    loss: Loss
    seed: int

    def __call__(self, columns: Sequence[Column]) -> Floats:
        return possible(self.weights @ self.members(columns), self.labels)

    @one_blas_thread()
    def refitted(self, examples: Examples) -> "StackedEnsemble":
        """The ensemble with the same weights, and members fitted to other rows."""
        members = BaseModels(examples, self.loss, self.seed)
        return replace(self, members=members, labels=examples.labels)

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each kind of member."""
        return {kind: float(self.weights[np.equal(KINDS, kind)].sum()) for kind in KINDS}


@one_blas_thread()
def train(
    examples: Examples, folds: Sequence[Fold], loss: Loss, seed: int
) -> tuple[StackedEnsemble, Floats]:
    """Fit the members to each fold to weigh them, and then to all the rows.

    Also returns the predictions for the scored rows of one fold after another. Each of those is
    made by members and weights that did not see its row.
    """
    by_fold, every_row = [], np.arange(len(examples))
    # The last round fits all the rows, and leaves its members to the ensemble.
    for fitted, scored in tracked([*folds, (every_row, every_row[:0])], "Fitting the ensemble"):
        members = BaseModels(examples.take(fitted), loss, seed)
        by_fold.append(members(examples.take(scored).columns))
    apart = np.hstack(by_fold)
    labels = examples.labels[np.hstack([scored for _, scored in folds])]
    unseen = USUAL @ apart
    if len(labels) > 1:
        for rows in np.array_split(np.arange(len(labels)), PIECES):
            weights = weigh(np.delete(apart, rows, axis=1), np.delete(labels, rows), USUAL, loss)
            unseen[rows] = weights @ apart[:, rows]
    weights = weigh(apart, labels, USUAL, loss)
    ensemble = StackedEnsemble(members, weights, examples.labels, loss, seed)
    return ensemble, possible(unseen, examples.labels)


def weigh(predictions: Floats, labels: Floats, usual: Floats, loss: Loss) -> Floats:
    """The weights, not negative and adding up to 1, of the average that errs least.

    The `predictions` are (members, rows). The `usual` weights are assumed when the rows cannot
    tell. Absolute loss is reached by iteratively reweighted least squares.
    """
    errors = (predictions - labels).T
    errors /= np.abs(errors).max() or 1
    weights, pull = usual, np.sqrt(PRIOR_ROWS / len(labels))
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
