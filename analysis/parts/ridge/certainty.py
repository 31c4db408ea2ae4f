"""Confidence intervals on a data set's results, and the bias and variance in its test MSE."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.dataset import Dataset
from analysis.methods.paired import CONFIDENCE, Estimate, mean_of
from analysis.methods.ridge import Recipe, cross_validate, singular_values
from analysis.methods.ridge.risk import (
    FEWEST_RESIDUAL_DF,
    BiasVariance,
    LeastSquares,
    bias_variance,
    with_ones,
)
from analysis.methods.ridge.study import Choice, Study, ratio, without_rounding
from analysis.methods.shift import Shift

MOST_COMPARED, DRAWS = 25, 400


@dataclass(frozen=True)
class Certainty:
    """Differences are taken row by row over the test rows, with simultaneous 95% intervals."""

    study: Study
    as_good: tuple[float, float]  # No λ between these two is clearly worse than the best.
    gain: Estimate  # This is the mean's test MSE less that of the best λ.
    loss: Estimate  # This is the test MSE of CV's λ less that of the best.
    cv_error: Floats  # At each λ, this is the standard error of the mean of the folds' MSEs.
    offsets: Floats  # At each λ, this is the mean prediction less the mean test label.
    split: BiasVariance | None  # It is None if the test rows are too few to estimate the noise.
    shift: Shift
    degrees_of_freedom: Floats  # At each λ, this is the trace of the hat matrix.

    @property
    def name(self) -> str:
        return self.study.name

    @property
    def is_shifted(self) -> bool:
        return bool(self.shift.kinds)

    @property
    def gains_clearly(self) -> bool:
        return self.gain.low > 0

    @property
    def against_mean(self) -> str:
        """How the best λ compares with always predicting the mean."""
        return "better" if self.gains_clearly else "worse" if self.gain.high < 0 else "unclear"

    @property
    def loses_clearly(self) -> bool:
        return self.loss.low > 0

    @property
    def chosen_cv_error(self) -> float:
        return float(self.cv_error[self.study.validated.index])

    @property
    def one_standard_error(self) -> Choice:
        """The largest λ whose CV MSE is within a standard error of the least."""
        bound = self.study.validated.cv_mse + self.chosen_cv_error
        return self.study.at(int(np.flatnonzero(self.study.cv_mse <= bound)[-1]))

    @property
    def width(self) -> float:
        return self.as_good[1] - self.as_good[0]

    def offset_share(self, index: int) -> float:
        """The share of the test MSE at this λ that is one constant error in every prediction."""
        mse = self.study.test_mse[index]
        return min(float(self.offsets[index] ** 2 / mse), 1.0) if mse else 0.0

    @property
    def best_offset_share(self) -> float:
        return self.offset_share(self.study.hindsight.index)

    @property
    def above_floor(self) -> float:
        """The least test MSE as a multiple of the noise floor."""
        return ratio(self.study.hindsight.test_mse, self.split.noise) if self.split else 1.0

    @property
    def trades_variance_for_bias(self) -> bool:
        """Whether the three terms dip as test MSE does: through less variance, then more bias."""
        if not self.split or self.is_shifted or not self.study.has_inner_minimum:
            return False
        bias, variance, least = self.split.bias, self.split.variance, self.split.total.argmin()
        is_variance = variance[0] - variance[least] > max(bias[0] - bias[least], 0)
        return bool(is_variance and least < len(bias) - 1)


def estimate_bias_variance(data: Dataset, lambdas: Floats, recipe: Recipe) -> BiasVariance | None:
    """The test file's own least-squares fit stands in for the true function, if it has the rows."""
    truth = LeastSquares.of(with_ones(data.X_test), data.y_test)
    if truth.residual_df < FEWEST_RESIDUAL_DF:
        return None
    raw = bias_variance(data.X, data.X_test, truth, lambdas, recipe.intercept)
    noise, bias, variance = (without_rounding(np.array(t), data.y) for t in vars(raw).values())
    return BiasVariance(float(noise), bias, variance)


def assess(data: Dataset, study: Study, folds: int, shift: Shift) -> Certainty:
    errors = data.X_test @ study.weights + study.intercepts - data.y_test[:, None]
    squares, best = without_rounding(errors**2, data.y), study.hindsight.index

    of_mean = without_rounding((data.y_test - data.y.mean()) ** 2, data.y)
    some = np.linspace(0, len(study.lambdas) - 1, MOST_COMPARED).round().astype(int)
    compared = squares[:, np.union1d(some, [best, study.validated.index])]
    widening = _simultaneous(np.column_stack([compared, of_mean]))

    def against_best(others: Floats) -> Estimate:
        alone = mean_of(others - squares[:, best])
        margin = widening * alone.margin
        return Estimate(alone.value, alone.value - margin, alone.value + margin)

    def last_as_good(step: int) -> float:
        at = best
        while 0 <= at + step < len(study.lambdas) and against_best(squares[:, at + step]).low <= 0:
            at += step
        return float(study.lambdas[at])

    scores = cross_validate(data.X, data.y, study.lambdas, folds, recipe=study.recipe).fold_mse
    strengths = singular_values(data.X, study.recipe)[:, None] ** 2
    is_free = study.recipe.intercept == "free"
    return Certainty(
        study=study,
        as_good=(last_as_good(-1), last_as_good(1)),
        gain=against_best(of_mean),
        loss=against_best(squares[:, study.validated.index]),
        cv_error=without_rounding(scores, data.y).std(axis=0, ddof=1) / np.sqrt(folds),
        offsets=errors.mean(axis=0),
        split=estimate_bias_variance(data, study.lambdas, study.recipe),
        shift=shift,
        degrees_of_freedom=(strengths / (strengths + study.lambdas)).sum(axis=0) + is_free,
    )


def _simultaneous(squares: Floats) -> float:
    """How much wider an interval must be to hold for every pair of these columns at once.

    The best λ is picked on the test rows, so an interval for one fixed pair would be too narrow.
    The largest t statistic is simulated, as in Tukey's method.
    """
    centred = squares - squares.mean(axis=0)
    draws = np.random.default_rng(0).normal(size=(DRAWS, len(centred))) @ centred
    products = centred.T @ centred
    variances = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    first, second = np.nonzero(variances > 1e-12 * products.diagonal().max())
    statistics = (draws[:, first] - draws[:, second]) / np.sqrt(variances[first, second])
    largest = np.quantile(statistics.max(axis=1, initial=0), CONFIDENCE)
    return max(float(largest / NormalDist().inv_cdf((1 + CONFIDENCE) / 2)), 1.0)
