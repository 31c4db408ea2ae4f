"""Question 3: the learning curves that theory predicts, compared with those measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.dataset import Dataset
from analysis.methods.ridge import Recipe
from analysis.methods.ridge.learning_study import Learning, learn
from analysis.methods.ridge.risk import FEWEST_RESIDUAL_DF, predict_error
from analysis.methods.ridge.study import without_rounding

AGREEMENT = 0.15  # A prediction whose median error is below this is said to agree.
MANY_FEATURES, MANY_ROWS_EACH = 50, 5  # With fewer, a limit for large matrices is a loose guide.


@dataclass(frozen=True)
class WorstMiss:
    """The point at which the prediction is furthest from the measurement."""

    penalty: float
    size: int
    predicted: float
    measured: float


@dataclass(frozen=True)
class HighestStart:
    """The curve that is highest with the fewest rows, and how much of that is a constant offset."""

    penalty: float
    mse: float
    offset: float  # This is the mean square of the average error over the test rows.
    with_free_intercept: float
    mean_label: float

    @property
    def is_mostly_offset(self) -> bool:
        return self.penalty > 0 and self.with_free_intercept < self.mse / 2 < self.offset


@dataclass(frozen=True)
class TheoryCurves:
    curves: Floats  # Its shape is (curves, sizes), with NaN where theory gives no finite error.
    median_error: float  # This is relative to the measured values.
    worst: WorstMiss | None  # It is None if the training rows are too few to predict anything.
    start: HighestStart
    is_large: bool  # The training file is large enough for the theory to be expected to hold.

    @property
    def exists(self) -> bool:
        return self.worst is not None

    @property
    def agrees(self) -> bool:
        return self.median_error < AGREEMENT


def predictions(data: Dataset, sizes: Ints, lambdas: Sequence[float], recipe: Recipe) -> Floats:
    """The theory's test MSE, (lambdas, sizes). It is all NaN if the noise cannot be estimated."""
    if len(data.y) < data.X.shape[1] + 1 + FEWEST_RESIDUAL_DF:
        return np.full((len(lambdas), len(sizes)), np.nan)
    return np.array(
        [predict_error(data.X, data.y, sizes, lam, recipe.intercept) for lam in lambdas]
    )


def forecast(data: Dataset, learning: Learning, recipe: Recipe, seed: int) -> TheoryCurves:
    """Predict the learning curves from the training rows, and compare them with those measured."""
    sizes, lambdas = learning.sizes, [curve.penalty for curve in learning.curves]
    curves = predictions(data, sizes, lambdas, recipe)
    start = _start(data, learning, recipe, seed)
    if np.isnan(curves).all():
        return TheoryCurves(curves, np.nan, None, start, is_large=False)
    curves = np.where(np.isnan(curves), np.nan, without_rounding(curves, data.y))
    measured = np.array([curve.mean for curve in learning.curves])
    scale = np.where(measured > 0, measured, np.maximum(curves, 1e-300))
    errors = np.abs(curves - measured) / scale
    row, column = np.unravel_index(np.nanargmax(errors), errors.shape)
    worst = WorstMiss(lambdas[row], int(sizes[column]), curves[row, column], measured[row, column])
    is_large = MANY_FEATURES <= data.X.shape[1] <= len(data.y) / MANY_ROWS_EACH
    return TheoryCurves(curves, float(np.nanmedian(errors)), worst, start, is_large)


def _start(data: Dataset, learning: Learning, recipe: Recipe, seed: int) -> HighestStart:
    def at_start(rows: Dataset, recipe: Recipe) -> float:
        again = learn(rows, [highest.penalty], learning.sizes[:1], recipe, learning.repeats, seed)
        return again.curves[0].first

    # A linear model's error at the mean test row is its mean error over all of them.
    highest = learning.worst_at(0)
    centre = replace(data, X_test=data.X_test.mean(axis=0)[None], y_test=data.y_test.mean()[None])
    offset, freed = at_start(centre, recipe), at_start(data, Recipe("free"))
    return HighestStart(highest.penalty, highest.first, offset, freed, float(data.y.mean()))
