"""Questions 2c and 2d: how cross-validation's choice varies with row order and fold count."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.dataset import Dataset
from analysis.methods.ridge import leave_one_out
from analysis.methods.ridge.study import (
    Choice,
    Method,
    Study,
    ratio,
    validation_scores,
    without_rounding,
)

RESHUFFLES = 15
FOLD_COUNTS = (2, 5, 10)
NOTABLE_RISE = 0.02  # A relative change in MSE of this size is worth a reader's notice.


@dataclass(frozen=True)
class Stability:
    study: Study
    reshuffled: tuple[Choice, ...]
    by_folds: dict[int, Choice]  # A set is never cut into more folds than it has rows.
    one_out: Choice
    sorted_cv_mse: float  # This is the least CV MSE when the rows are first sorted by label.

    @property
    def name(self) -> str:
        return self.study.name

    @property
    def least_penalty(self) -> float:
        return min(choice.penalty for choice in self.reshuffled)

    @property
    def greatest_penalty(self) -> float:
        return max(choice.penalty for choice in self.reshuffled)

    @property
    def spread(self) -> float:
        return self.greatest_penalty - self.least_penalty

    @property
    def mean_regret(self) -> float:
        return float(np.mean([self.study.regret(choice) for choice in self.reshuffled]))

    @property
    def worst_split(self) -> Choice:
        return max(self.reshuffled, key=self.study.regret)

    @property
    def worst_split_regret(self) -> float:
        return self.study.regret(self.worst_split)

    @property
    def best_split(self) -> Choice:
        return min(self.reshuffled, key=self.study.regret)

    @property
    def luck(self) -> float:
        """How much more regret the unluckiest split has than the luckiest."""
        least = self.study.regret(self.best_split)
        return self.worst_split_regret - least if least < np.inf else 0.0

    @property
    def worst_fold_count(self) -> int:
        """The number of folds with the worst regret. Leave-one-out has one for each row."""
        by_count = self.by_folds | {self.study.rows: self.one_out}
        return max(by_count, key=lambda count: self.study.regret(by_count[count]))

    @property
    def has_one_worst_count(self) -> bool:
        counts = self.by_folds | {self.study.rows: self.one_out}
        return [self.study.regret(each) for each in counts.values()].count(self.scheme_regret) == 1

    @property
    def sorting_rise(self) -> float:
        """How much sorting the rows by label raises the least CV MSE, as a share of it."""
        return ratio(self.sorted_cv_mse, self.study.validated.cv_mse) - 1

    @property
    def schemes(self) -> list[Choice]:
        """The choice with each number of folds, ending with leave-one-out."""
        return [*self.by_folds.values(), self.one_out]

    @property
    def scheme_regret(self) -> float:
        """The worst regret among the fold counts."""
        return max(map(self.study.regret, self.schemes))

    @property
    def halving_inflates_score(self) -> bool:
        """Whether two folds give a higher CV MSE than leave-one-out."""
        return self.schemes[0].cv_mse > self.one_out.cv_mse

    @property
    def order_matters(self) -> bool:
        return self.sorted_cv_mse > (1 + NOTABLE_RISE) * self.study.validated.cv_mse

    @property
    def score_error(self) -> float:
        """How far the winning score is from the test MSE that it estimates."""
        return abs(self.study.validated.cv_mse - self.study.validated.test_mse)


def probe(data: Dataset, study: Study, method: Method, seed: int) -> Stability:
    def choose(variant: Method) -> Choice:
        return replace(study, cv_mse=validation_scores(data, variant)).validated

    seeds = np.random.default_rng(seed).integers(2**32, size=RESHUFFLES).tolist()
    one_out = leave_one_out(data.X, data.y, method.lambdas, intercept=method.recipe.intercept)
    by_label = np.argsort(data.y, kind="stable")
    ordered = replace(data, X=data.X[by_label], y=data.y[by_label])
    return Stability(
        study=study,
        reshuffled=tuple(choose(replace(method, shuffle_seed=s)) for s in seeds),
        by_folds={k: choose(replace(method, folds=k)) for k in FOLD_COUNTS if k <= study.rows},
        one_out=replace(study, cv_mse=without_rounding(one_out.mse, data.y)).validated,
        sorted_cv_mse=float(validation_scores(ordered, method).min()),
    )
