"""One data set's training, test and CV error at every λ, and the two ways to choose a λ."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.design import Recipe
from analysis.methods.ridge.path import fit
from analysis.methods.ridge.validation import best_index, cross_validate

WORTHWHILE = 0.01  # This is a share of the error of predicting the mean.
FAR = 2.0  # Chance seldom explains a ratio of errors as large as this.


@dataclass(frozen=True)
class Method:
    lambdas: Floats
    folds: int
    recipe: Recipe
    shuffle_seed: int | None = None

    @property
    def step(self) -> float | None:
        """The step from each λ to the next, if there are several steps and they are all equal."""
        steps = np.diff(self.lambdas)
        return float(steps[0]) if len(steps) > 1 and np.allclose(steps, steps[0], atol=0) else None

    @property
    def zoom_start(self) -> int:
        """Where a graph that leaves out λ = 0 begins: at 1, unless that leaves no curve to draw."""
        start = int(np.searchsorted(self.lambdas, 1))
        if start < len(self.lambdas) - 1:
            return start
        return 1 if self.lambdas[0] == 0 and len(self.lambdas) > 2 else 0


@dataclass(frozen=True)
class Choice:
    index: int
    penalty: float
    train_mse: float
    test_mse: float
    cv_mse: float


@dataclass(frozen=True)
class Study:
    name: str
    recipe: Recipe
    rows: int
    test_rows: int
    features: int
    lambdas: Floats
    weights: Floats  # Its shape is (features, L).
    intercepts: Floats
    train_mse: Floats
    test_mse: Floats
    cv_mse: Floats
    mean_mse: float  # This is the test MSE of predicting the training labels' mean.

    def at(self, index: int) -> Choice:
        curves = (self.lambdas, self.train_mse, self.test_mse, self.cv_mse)
        return Choice(index % len(self.lambdas), *(float(curve[index]) for curve in curves))

    def chosen_by(self, scores: Floats, start: int = 0) -> Choice:
        return self.at(start + best_index(self.lambdas[start:], scores[start:]))

    def best_from(self, start: int) -> Choice:
        return self.chosen_by(self.test_mse, start)

    @property
    def hindsight(self) -> Choice:
        return self.best_from(0)

    @property
    def validated(self) -> Choice:
        return self.chosen_by(self.cv_mse)

    def regret(self, choice: Choice) -> float:
        """Test MSE lost by this choice, relative to the best in hindsight."""
        return ratio(choice.test_mse, self.hindsight.test_mse) - 1

    @property
    def cv_regret(self) -> float:
        return self.regret(self.validated)

    def gain(self, choice: Choice) -> float:
        """The share of the mean's test MSE that this choice removes."""
        return 1 - ratio(choice.test_mse, self.mean_mse)

    @property
    def best_gain(self) -> float:
        return self.gain(self.hindsight)

    def learns_nothing(self, choice: Choice) -> bool:
        return self.gain(choice) < WORTHWHILE

    def at_upper_edge(self, choice: Choice) -> bool:
        return choice.index == len(self.lambdas) - 1

    def at_lower_edge(self, choice: Choice) -> bool:
        """The first λ is an edge only if there are smaller ones to try."""
        return choice.index == 0 and choice.penalty > 0 and not self.is_flat

    def at_edge(self, choice: Choice) -> bool:
        return self.at_upper_edge(choice) or self.at_lower_edge(choice)

    @property
    def is_flat(self) -> bool:
        return bool(np.ptp(self.test_mse) == 0 and np.ptp(self.cv_mse) == 0)

    @property
    def has_inner_minimum(self) -> bool:
        return self.hindsight.test_mse < min(self.test_mse[0], self.test_mse[-1])

    @property
    def test_far_below_training(self) -> bool:
        return FAR * self.validated.test_mse < self.validated.train_mse

    @property
    def test_far_above_validation(self) -> bool:
        return self.validated.test_mse > FAR * self.validated.cv_mse


def ratio(top: float, bottom: float) -> float:
    if top == bottom:
        return 1.0
    return top / bottom if bottom else float("inf")


def without_rounding(mse: Floats, y: Floats) -> Floats:
    """Errors that are only rounding become 0, so that they tie and are the same everywhere."""
    return np.where(mse > 1e-18 * y.var() + 1e-24 * y.mean() ** 2, mse, 0.0)


def validation_scores(data: Dataset, method: Method) -> Floats:
    validation = cross_validate(
        data.X, data.y, method.lambdas, method.folds, recipe=method.recipe, seed=method.shuffle_seed
    )
    return without_rounding(validation.mse, data.y)


def study(data: Dataset, method: Method) -> Study:
    path = fit(data.X, data.y, method.lambdas, recipe=method.recipe)
    return Study(
        name=data.name,
        recipe=method.recipe,
        rows=len(data.y),
        test_rows=len(data.y_test),
        features=data.X.shape[1],
        lambdas=method.lambdas,
        weights=path.weights,
        intercepts=path.intercepts,
        train_mse=without_rounding(path.train_mse, data.y),
        test_mse=without_rounding(path.mse(data.X_test, data.y_test), data.y),
        cv_mse=validation_scores(data, method),
        mean_mse=float(without_rounding(np.mean((data.y_test - data.y.mean()) ** 2), data.y)),
    )
