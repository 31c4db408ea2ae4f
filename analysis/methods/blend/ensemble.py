"""The ensemble: members fitted to all the rows, under weights that held-out folds chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.blend.members import KINDS, Members
from analysis.methods.blend.weights import weigh
from analysis.methods.columns import Column, Examples
from analysis.methods.losses import Loss, possible
from analysis.methods.splitting import Fold

PIECES = 5
FLEXIBLE = np.array([kind not in ("constant", "linear") for kind in KINDS])
USUAL = FLEXIBLE / FLEXIBLE.sum()


@dataclass(frozen=True)
class Ensemble:
    """A fitted model, which `train` makes.

    Attributes:
        members: The fitted members.
        weights: The weight of each, (k,).
        labels: The training labels, (n,), which show what predictions are possible.
        loss: What the predictions make small.
        seed: The seed of every random choice.
    """

    members: Members
    weights: Floats
    labels: Floats
    loss: Loss
    seed: int

    def __call__(self, columns: Sequence[Column]) -> Floats:
        """Return the predictions, (n,), for n rows in the same `columns` as the training rows."""
        return possible(self.weights @ self.members(columns), self.labels)

    @one_blas_thread()
    def refitted(self, examples: Examples) -> "Ensemble":
        """Return the ensemble with the same weights, and members fitted to other `examples`."""
        return replace(
            self, members=Members(examples, self.loss, self.seed), labels=examples.labels
        )

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each kind of member."""
        return {kind: float(self.weights[np.equal(KINDS, kind)].sum()) for kind in KINDS}


@one_blas_thread()
def train(
    examples: Examples, folds: Sequence[Fold], loss: Loss, seed: int
) -> tuple[Ensemble, Floats]:
    """Fit the members to each fold to weigh them, and then to all the rows.

    Args:
        examples: The training rows.
        folds: The rows to fit and the rows to score, for each fold.
        loss: What the predictions should make small.
        seed: The seed of every random choice.

    Returns:
        The ensemble, and its predictions for the scored rows of one fold after another. Each of
        those is made by members and weights that did not see its row.
    """
    apart = np.hstack(
        [
            Members(examples.take(fitted), loss, seed)(examples.take(scored).columns)
            for fitted, scored in folds
        ]
    )
    labels = examples.labels[np.hstack([scored for _, scored in folds])]
    unseen = USUAL @ apart
    for rows in np.array_split(np.arange(len(labels)), PIECES) if len(labels) > 1 else ():
        weights = weigh(np.delete(apart, rows, axis=1), np.delete(labels, rows), USUAL, loss)
        unseen[rows] = weights @ apart[:, rows]
    members, weights = Members(examples, loss, seed), weigh(apart, labels, USUAL, loss)
    return Ensemble(members, weights, examples.labels, loss, seed), possible(
        unseen, examples.labels
    )
