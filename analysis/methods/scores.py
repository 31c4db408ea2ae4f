"""The scores of the candidate models, and the rule that recommends one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.paired import Estimate, Side, difference, mae, mean_of, rmse, rmse_difference
from analysis.methods.screening.association import ranks
from analysis.methods.splitting import Fold, Splitter
from analysis.methods.target import Loss, losses

WORTHWHILE = 0.01  # A model must remove this share of a simpler one's error to be preferred.


class Candidate(StrEnum):
    """The simplest comes first."""

    MEAN = "mean"
    MEDIAN = "median"
    LAST_VALUE = "last value"
    RIDGE = "ridge"
    SQUARED_BOOSTING = "squared-error boosting"
    ABSOLUTE_BOOSTING = "absolute-error boosting"
    ENSEMBLE = "ensemble"

    @property
    def is_baseline(self) -> bool:
        return self in (Candidate.MEAN, Candidate.MEDIAN, Candidate.LAST_VALUE)

    @property
    def phrase(self) -> str:
        """What a sentence calls it."""
        if self is Candidate.RIDGE:
            return "ridge regression"
        name = "last known value" if self is Candidate.LAST_VALUE else self.value
        return name if name.endswith("boosting") else f"the {name}"


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's predictions for rows that it had not seen."""

    model: Candidate
    actual: Floats
    predicted: Floats
    clusters: Ints
    loss: Loss

    @property
    def rmse(self) -> Estimate:
        return rmse(self.actual, self.predicted, self.clusters)

    @property
    def mae(self) -> Estimate:
        return mae(self.actual, self.predicted, self.clusters)

    @property
    def error(self) -> Estimate:
        """The RMSE or the MAE, whichever goes with the loss."""
        return self.rmse if self.loss == "squared" else self.mae

    @property
    def sizes(self) -> Floats:
        return np.abs(self.predicted - self.actual)

    @property
    def losses(self) -> Floats:
        return losses(self.loss, self.actual, self.predicted)

    @property
    def median_error(self) -> float:
        return float(np.median(self.sizes))

    @property
    def bias(self) -> Estimate:
        """How far the actual values lie above the predictions, on average."""
        return mean_of(self.actual - self.predicted, self.clusters)

    @property
    def is_biased(self) -> bool:
        is_large = abs(self.bias.value) > self.sizes.mean() / 4
        return is_large and self.bias.side_of(0) is not Side.STRADDLES

    @property
    def accuracy(self) -> float:
        return float(np.mean((self.predicted > 0.5) == self.actual))

    @property
    def auc(self) -> float | None:
        """The chance that a yes gets a higher probability than a no, if there are both."""
        yes = self.actual == 1
        if not (pairs := yes.sum() * (~yes).sum()):
            return None
        return float((ranks(self.predicted)[yes].sum() - yes.sum() * (yes.sum() + 1) / 2) / pairs)

    def behind(self, other: "Scored") -> Estimate:
        """Its error less the other's, row by row."""
        compare = rmse_difference if self.loss == "squared" else difference
        return compare(self.actual, self.predicted, other.predicted, self.clusters)

    def gain_on(self, other: "Scored") -> float:
        """The share of the other's loss that it removes."""
        ours, theirs = self.losses.mean(), other.losses.mean()
        if ours == theirs:
            return 0.0
        return float(1 - ours / theirs) if theirs else -np.inf


@dataclass(frozen=True)
class Comparison:
    """Each model on the same folds of the training rows, and on the test rows."""

    on_folds: dict[Candidate, Scored]
    on_test: dict[Candidate, Scored]
    folds: int

    @classmethod
    def of_folds(
        cls,
        predicted: Mapping[Candidate, Floats],
        labels: Floats,
        splitter: Splitter,
        folds: Sequence[Fold],
        loss: Loss,
    ) -> "Comparison":
        """A comparison of out-of-fold predictions, in which the folds are the test rows too."""
        scored = np.hstack([held for _, held in folds])
        actual, clusters = labels[scored], splitter.take(scored).clusters
        scores = {m: Scored(m, actual, each, clusters, loss) for m, each in predicted.items()}
        return cls(scores, scores, len(folds))

    @cached_property
    def model(self) -> Candidate:
        """The simplest model that the folds find about as good as the best.

        The plainest guess, which in time is the last known value, is also kept if it is behind by
        less than a standard error, since the best of several models is often only the luckiest.
        """
        best = min(self.on_folds.values(), key=lambda each: each.losses.mean())
        simple = [each for each in self.on_folds.values() if each.model.is_baseline]

        def is_enough(each: Scored) -> bool:
            excess = each.behind(best)
            chance = excess.margin / 2 if each in simple[-1:] and excess.margin < np.inf else 0
            return excess.value <= max(WORTHWHILE * best.error.value, chance)

        models = [each for each in self.on_folds.values() if not each.model.is_baseline]
        in_turn = [*sorted(simple, key=lambda each: each.losses.mean()), *models]
        return next(filter(is_enough, in_turn)).model

    @property
    def score(self) -> Scored:
        return self.on_test[self.model]

    @property
    def baseline(self) -> Scored:
        """The rule of thumb that does best on the test rows, and so is the hardest to beat."""
        simple = (each for each in self.on_test.values() if each.model.is_baseline)
        return min(simple, key=lambda each: each.losses.mean())

    @property
    def gain(self) -> float:
        return self.score.gain_on(self.baseline)

    @property
    def is_behind_baseline(self) -> bool:
        """Whether a model is recommended that did worse on the test rows than a rule of thumb."""
        return not self.model.is_baseline and self.gain < 0

    @property
    def gain_is_clear(self) -> bool:
        return self.baseline.behind(self.score).side_of(0) is Side.ABOVE

    @property
    def upset(self) -> Scored | None:
        """The best model on the test rows, if it clearly beats the recommended one there."""
        best = min(self.on_test.values(), key=lambda each: each.losses.mean())
        return best if self.score.behind(best).side_of(0) is Side.ABOVE else None

    def rivals(self, side: str) -> list[str]:
        """The other models whose error on the folds lies on that side of the recommended one's."""
        ours = self.on_folds[self.model]
        others = (each for each in self.on_folds.values() if each is not ours)
        return [each.model.phrase for each in others if each.behind(ours).side_of(0) == side]
