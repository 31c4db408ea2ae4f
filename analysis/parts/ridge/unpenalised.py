"""Question 1c: what goes wrong at λ = 0, and why."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.dataset import Dataset
from analysis.methods.ridge import Recipe, fit, learning_curve, singular_values
from analysis.methods.ridge.risk import prepared
from analysis.methods.ridge.study import Study, ratio, without_rounding
from analysis.parts.ridge.certainty import estimate_bias_variance
from analysis.parts.ridge.forecast import predictions
from analysis.parts.ridge.plan import Shape
from analysis.parts.ridge.sizes import sweep_sizes

SEVERE = 3.0  # This is a multiple of the test MSE of the best positive λ.
NOTICEABLE = 0.1  # This is a relative rise.
NEAR = 0.15  # This is a share of the number of unknowns.
MOST_REPEATS = 25  # They are enough for a median, and nearly square fits are slow.


@dataclass(frozen=True)
class Diagnosis:
    name: str
    rows: int
    unknowns: int
    singular: Floats  # These are the non-zero singular values, largest first.
    train_mse: float
    test_mse: float
    norm: float
    penalised_test_mse: float  # This is at the best positive λ.
    penalised_norm: float
    inverted_mse: float | None  # This is the test MSE from inverting XᵀX regardless, if that runs.
    variance: float | None  # This is the variance term of the expected test MSE.

    @property
    def weakest_share(self) -> float:
        """The share of Σ 1/σ² that comes from the smallest singular value."""
        return self.smallest**-2.0 / self.amplification if self.rank else 0.0

    @property
    def rank(self) -> int:
        return len(self.singular)

    @property
    def is_singular(self) -> bool:
        return self.rank < self.unknowns

    @property
    def is_left_of_peak(self) -> bool:
        """Whether it has clearly fewer rows than unknowns."""
        return self.rows < (1 - NEAR) * self.unknowns

    @property
    def smallest(self) -> float:
        return float(self.singular[-1]) if self.rank else 0.0

    @property
    def amplification(self) -> float:
        """Σ 1/σ²: the weights' total variance per unit of noise variance."""
        return float(np.sum(self.singular**-2.0))

    @property
    def interpolates(self) -> bool:
        return self.train_mse == 0

    @property
    def excess(self) -> float:
        return ratio(self.test_mse, self.penalised_test_mse)

    @property
    def variance_explains_harm(self) -> bool:
        return (self.variance or 0) > (self.test_mse - self.penalised_test_mse) / 2

    @property
    def harm(self) -> str:
        if self.excess <= 1 + NOTICEABLE:
            return "none"
        return "severe" if self.excess >= SEVERE else "mild"


def diagnose(data: Dataset, study: Study) -> Diagnosis:
    recipe = study.recipe
    best = study.best_from(int(study.lambdas[0] == 0))
    path = fit(data.X, data.y, [0, best.penalty], recipe=recipe)
    split = estimate_bias_variance(data, np.zeros(1), recipe)
    counts_intercept = recipe.intercept == "penalised"
    norms = np.hypot(np.linalg.norm(path.weights, axis=0), counts_intercept * path.intercepts)
    return Diagnosis(
        name=data.name,
        rows=study.rows,
        unknowns=study.features + counts_intercept,
        singular=singular_values(data.X, recipe),
        train_mse=float(without_rounding(path.train_mse, data.y)[0]),
        test_mse=float(without_rounding(path.mse(data.X_test, data.y_test), data.y)[0]),
        norm=float(norms[0]),
        penalised_test_mse=best.test_mse,
        penalised_norm=float(norms[1]),
        inverted_mse=_by_inverting(data, recipe),
        variance=float(without_rounding(split.variance, data.y)[0]) if split else None,
    )


def _by_inverting(data: Dataset, recipe: Recipe) -> float | None:
    """What a careless program prints. It is rounding error, so it differs between machines."""
    A, B = (prepared(X, data.X, recipe.intercept) for X in (data.X, data.X_test))
    level = data.y.mean() if recipe.intercept == "free" else 0.0
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        weights = np.linalg.inv(A.T @ A) @ A.T @ (data.y - level)
        mse = float(np.mean((B @ weights + level - data.y_test) ** 2))
        return mse if np.isfinite(mse) else None
    return None


@dataclass(frozen=True)
class Peak:
    """The median test MSE at λ = 0 against the number of rows."""

    sizes: Ints
    median: Floats
    repeats: int
    square: int  # This size has as many rows as fitted numbers.
    predicted: Floats

    @property
    def size(self) -> int:
        return int(self.sizes[self.median.argmax()])

    @property
    def spans_square(self) -> bool:
        """Whether the sizes reach far enough to both sides of the square to show a peak there."""
        return bool(self.sizes[0] < self.square < self.sizes[-1] / (1 + NEAR))

    @property
    def is_near_square(self) -> bool:
        stands_out = self.median.max() > (1 + NOTICEABLE) * max(self.median[0], self.median[-1])
        is_near = abs(self.size - self.square) <= NEAR * self.square
        return bool(self.spans_square and stands_out and is_near)


def sweep(data: Dataset, recipe: Recipe, repeats: int, seed: int) -> Peak:
    square = data.X.shape[1] + (recipe.intercept != "none")
    sizes = sweep_sizes(Shape(*data.X.shape), square)
    repeats = min(repeats, MOST_REPEATS)
    curves = learning_curve(
        data.X, data.y, data.X_test, data.y_test, [0], sizes, repeats, recipe=recipe, seed=seed
    )
    median = np.median(without_rounding(curves[:, :, 0], data.y), axis=0)
    predicted = predictions(data, sizes, [0.0], recipe)[0]
    return Peak(sizes, median, repeats, square, predicted)
