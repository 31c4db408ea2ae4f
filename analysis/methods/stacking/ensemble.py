"""The ensemble: members fitted to all the rows, under weights that held-out folds chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.stacking.members import KINDS, Members
from analysis.methods.stacking.weights import weigh
from analysis.methods.columns import Column, Examples
from analysis.methods.losses import Loss, possible
from analysis.methods.splitting import Fold
from analysis.progress import tracked

PIECES = 5  # The weights are themselves cross-validated, in this many folds.
FLEXIBLE = np.array([kind not in ("constant", "linear") for kind in KINDS])
USUAL = FLEXIBLE / FLEXIBLE.sum()


@dataclass(frozen=True)
class Ensemble:
    """A fitted model, which `train` makes."""

    members: Members
    weights: Floats
    labels: Floats  # The training labels show what predictions are possible.
    loss: Loss
    seed: int

    def __call__(self, columns: Sequence[Column]) -> Floats:
        return possible(self.weights @ self.members(columns), self.labels)

    @one_blas_thread()
    def refitted(self, examples: Examples) -> "Ensemble":
        """The ensemble with the same weights, and members fitted to other rows."""
        members = Members(examples, self.loss, self.seed)
        return replace(self, members=members, labels=examples.labels)

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each kind of member."""
        return {kind: float(self.weights[np.equal(KINDS, kind)].sum()) for kind in KINDS}


@one_blas_thread()
def train(
    examples: Examples, folds: Sequence[Fold], loss: Loss, seed: int
) -> tuple[Ensemble, Floats]:
    """Fit the members to each fold to weigh them, and then to all the rows.

    Also returns the predictions for the scored rows of one fold after another. Each of those is
    made by members and weights that did not see its row.
    """
    by_fold, every_row = [], np.arange(len(examples))
    # The last round fits all the rows, and leaves its members to the ensemble.
    for fitted, scored in tracked([*folds, (every_row, every_row[:0])], "Fitting the ensemble"):
        members = Members(examples.take(fitted), loss, seed)
        by_fold.append(members(examples.take(scored).columns))
    apart = np.hstack(by_fold)
    labels = examples.labels[np.hstack([scored for _, scored in folds])]
    unseen = USUAL @ apart
    if len(labels) > 1:
        for rows in np.array_split(np.arange(len(labels)), PIECES):
            weights = weigh(np.delete(apart, rows, axis=1), np.delete(labels, rows), USUAL, loss)
            unseen[rows] = weights @ apart[:, rows]
    weights = weigh(apart, labels, USUAL, loss)
    ensemble = Ensemble(members, weights, examples.labels, loss, seed)
    return ensemble, possible(unseen, examples.labels)
