"""Out-of-fold target encoding of categories, and of pairs of categories.

A quick first model makes a guess at each label. A row's residual is its label less that guess, in
units of the typical error. A group of k rows is encoded by the sum of their residuals over k + s,
where the smoothing s shrinks small groups towards 0. This is the target encoding of Micci-Barreca
(2001), "A Preprocessing Scheme for High-Cardinality Categorical Attributes in Classification and
Prediction Problems", applied to residuals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import combinations

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.ensemble.settings import GroupSettings
from analysis.methods.levels import Levels

RESIDUAL_LIMIT = 2.5  # Residuals stop here, so that one outlier cannot colour its whole group.
BANDS = 10  # The typical error is measured in this many bands of the guess.
LEVEL_BITS = 26  # Two level numbers of this size fit exactly in one float.


@dataclass(frozen=True)
class Grouping:
    """Rows grouped by one or two categories. Group 0 is for combinations never seen."""

    members: tuple[int, ...]  # These are the positions of those categories among the codes.
    levels: Levels  # It numbers the combinations that were seen.
    residual: Floats  # Each group has a mean residual, shrunk towards 0.
    guess: Floats  # Each group has a mean guess.

    def __call__(self, codes: Sequence[Ints], guess: Floats) -> list[Floats]:
        """Two features of new rows: the group's residual, and the guess less the group's mean."""
        group = self.levels(_key(codes, self.members))
        return [self.residual[group], guess - self.guess[group]]


def learn_groupings(
    codes: Sequence[Ints], labels: Floats, guess: Floats, settings: GroupSettings, seed: int
) -> tuple[list[Grouping], list[Floats]]:
    """Group the rows by every category, and by the most informative pairs of categories.

    Also returns the training rows' two features for each grouping. A training row's encoding comes
    from the other folds only. Were its own label in the mean, the trees would learn to trust that
    mean far more than it deserves on new rows.
    """
    residual = _scaled_residuals(labels, guess)
    folds, smoothing = settings.folds, settings.smoothing
    fold = np.random.default_rng(seed).permutation(len(labels)) % folds

    def learn(members: tuple[int, ...]) -> tuple[Grouping, list[Floats]]:
        known, group = np.unique(_key(codes, members), return_inverse=True)
        group += 1
        cell = group * folds + fold

        def sums(values: Floats | None) -> tuple[Floats, Floats]:
            """The sum over each group, and for each row over its group's other folds."""
            total = np.bincount(group, values).astype(np.float64)
            return total, total[group] - np.bincount(cell, values)[cell]

        (size, other_size), (total, other_total) = sums(None), sums(residual)
        guesses = np.bincount(group, guess)
        mean_guess = guesses / np.where(size > 0, size, np.nan)
        # A new row is not in its group's mean guess, so a training row is left out of it too.
        fellows = np.where(size > 1, size - 1, np.nan)[group]
        features = [
            other_total / (other_size + smoothing),
            guess - (guesses[group] - guess) / fellows,
        ]
        return Grouping(members, Levels(known), total / (size + smoothing), mean_guess), features

    def strength(learnt: tuple[Grouping, list[Floats]]) -> float:
        return float(learnt[1][0] @ residual)

    singles = [learn((at,)) for at in range(len(codes))]
    strongest = nlargest(settings.paired_categories, singles, key=strength)
    candidates = combinations([grouping.members[0] for grouping, _ in strongest], 2)
    kept = singles + nlargest(settings.pairs, map(learn, candidates), key=strength)
    return [grouping for grouping, _ in kept], [each for _, features in kept for each in features]


def _key(codes: Sequence[Ints], members: tuple[int, ...]) -> Floats:
    """One exact float for each combination of levels."""
    return np.sum(
        [codes[at] * 2.0 ** (LEVEL_BITS * place) for place, at in enumerate(members)], axis=0
    )


def _scaled_residuals(labels: Floats, guess: Floats) -> Floats:
    """Each residual in units of the typical error at that size of guess."""
    residual = labels - guess
    band = np.searchsorted(np.quantile(guess, np.arange(1, BANDS) / BANDS), guess)
    typical = np.empty_like(residual)
    for each in np.unique(band):
        typical[band == each] = np.median(np.abs(residual[band == each]))
    scaled = np.clip(residual / np.maximum(typical, 1e-9), -RESIDUAL_LIMIT, RESIDUAL_LIMIT)
    return scaled - scaled.mean()
