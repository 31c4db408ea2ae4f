"""The table's ridge model: the choice of λ, the coefficients and the learning curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, Predictor
from analysis.methods.dataset import Dataset
from analysis.methods.encoding import Encoded, encode, moments, scales, weighted_sum
from analysis.methods.intercept import Intercept
from analysis.methods.paired import mean_of
from analysis.methods.ridge import Recipe, fit, influences, predict_folds, score_folds
from analysis.methods.ridge.learning_study import Learning, learn
from analysis.methods.ridge.solvers import TRUSTED_CONDITION
from analysis.methods.ridge.study import Method, Study, study, without_rounding
from analysis.methods.roles import Role
from analysis.methods.splitting import Fold, SplitOrder, Splitter
from analysis.parts.tabular.partition import Partition

PER_DECADE = 10
DECADES = (-6, 4)  # The grid of λ spans these decades around the size of XᵀX's diagonal.
FURTHER_DECADES = 6
STILL_FALLING = 0.999  # The error must fall this far over a decade, or rounding would pick the λ.
SIZES = 12
CURVE_WORK = 4e9  # This many multiplications bound the default number of repeats.
ROW_OVERHEAD = 100  # Gathering a cell costs about as much as this many multiplications.
ENOUGH_ROWS, ENOUGH_PER_FEATURE = 20_000, 100  # Past both, ridge has little left to learn.
COEFFICIENTS_SHOWN = 12


@dataclass(frozen=True)
class RidgeSettings:
    """A value of None is chosen from the data."""

    lambdas: Sequence[float] | None = None
    folds: int = 10
    repeats: int | None = None
    intercept: Intercept = "free"
    scale: bool = True


@dataclass(frozen=True)
class Coefficient:
    column: Encoded
    level: str | None  # It is None for a number, and for a category's pooled levels.
    per_unit: float
    per_deviation: float
    margin: float = np.inf  # This is half the width of the interval for `per_deviation`.

    @property
    def label(self) -> str:
        if self.column.use == Role.FLAG:
            return f"{self.column.name}: (filled)"
        if self.column.use != Role.CATEGORY:
            return self.column.name
        level = "(rare levels)" if self.level is None else self.level or "(empty)"
        return f"{self.column.name}: {level}"

    @property
    def margin_per_unit(self) -> float:
        return self.margin * abs(self.per_unit / self.per_deviation) if self.per_deviation else 0

    @property
    def is_clear(self) -> bool:
        return abs(self.per_deviation) > self.margin


@dataclass(frozen=True)
class RidgeModel:
    """Ridge regression at every λ. Throughout, each feature has been divided by its scale."""

    encodings: Sequence[Encoded]
    scales: Floats
    means: Floats
    deviations: Floats
    data: Dataset
    method: Method
    study: Study

    def __call__(self, columns: Sequence[Column]) -> Floats:
        """The predictions at the chosen λ."""
        at = self.study.validated.index
        return self.share_of(range(len(columns)))(columns) + self.study.intercepts[at]

    def share_of(self, positions: Sequence[int]) -> Predictor:
        """What the columns at these positions add to a prediction. It is given only those."""
        encodings = [self.encodings[at] for at in positions]
        features = np.concatenate([np.arange(*self._edges[at : at + 2]) for at in positions])
        weights, means = self._weights[features], self.means[features] * self.scales[features]
        return lambda columns: weighted_sum(columns, encodings, weights, means)

    @cached_property
    def _edges(self) -> Ints:
        return np.cumsum([0, *(encoding.width for encoding in self.encodings)])

    @cached_property
    def _weights(self) -> Floats:
        return self.study.weights[:, self.study.validated.index] / self.scales

    def refitted(self, examples: Examples) -> Predictor:
        """The model at the chosen λ, fitted to other rows."""
        X = encode(examples.columns, self.encodings, self.scales)
        path = fit(X, examples.labels, [self.study.validated.penalty], recipe=self.study.recipe)
        return lambda columns: path.predict(encode(columns, self.encodings, self.scales))[:, 0]

    def out_of_fold(self, folds: Sequence[Fold]) -> list[Floats]:
        """The predictions at the chosen λ for each fold of the training rows."""
        penalty = self.study.validated.penalty
        return predict_folds(self.data.X, self.data.y, penalty, folds, self.study.recipe)


def fit_ridge(
    name: str, rows: Partition, encodings: Sequence[Encoded], settings: RidgeSettings
) -> RidgeModel:
    """Study the given λ, or a grid that is widened if the error still falls at its lower end."""
    train, test = rows.train.examples, rows.test.examples
    means, deviations = moments(train.columns, encodings)
    divisors = scales(encodings, deviations) if settings.scale else np.ones(len(deviations))
    X, X_test = (encode(each.columns, encodings, divisors) for each in (train, test))
    data = Dataset(name, X, train.labels, X_test, test.labels)
    splitter = rows.train.splitter

    def over(lambdas: Floats) -> RidgeModel:
        seed = splitter.seed if splitter.order is SplitOrder.RANDOM else None
        method = Method(lambdas, settings.folds, Recipe(settings.intercept, fill=True), seed)
        found, folds = _validated(data, method, splitter)
        as_set = replace(method, folds=folds, recipe=replace(method.recipe, scale=settings.scale))
        return RidgeModel(
            encodings=encodings,
            scales=divisors,
            means=means / divisors,
            deviations=deviations / divisors,
            data=data,
            method=as_set,
            study=found,
        )

    if settings.lambdas:
        return over(np.array(settings.lambdas))
    squares = len(train) * (deviations / divisors)[deviations > 0] ** 2  # This is XᵀX's diagonal.
    diagonal = np.log10(squares).round(9)
    low, high = int(np.floor(diagonal.min())) + DECADES[0], int(diagonal.max()) + 1 + DECADES[1]
    # The 0/1 features are collinear, and a smaller λ would take the slow solver.
    if settings.scale:
        low = max(low, int(np.ceil(np.log10(2 * squares.sum() / TRUSTED_CONDITION))))
    ridge = over(_log_grid(low, high))
    scores = ridge.study.cv_mse
    if ridge.study.validated.index == 0 and scores[0] < STILL_FALLING * scores[PER_DECADE]:
        return over(_log_grid(low - FURTHER_DECADES, high))
    return ridge


def _validated(data: Dataset, method: Method, splitter: Splitter) -> tuple[Study, int]:
    """The study and its number of folds. The quick solver makes only the plainest folds."""
    if splitter.order is not SplitOrder.LATEST and splitter.group_count == len(data.y):
        return study(data, method), method.folds
    folds = splitter.folds(method.folds)
    scores = score_folds(data.X, data.y, method.lambdas, folds, method.recipe)
    found = study(data, replace(method, folds=2))
    return replace(found, cv_mse=without_rounding(np.mean(scores, axis=0), data.y)), len(scores)


def _log_grid(low: int, high: int) -> Floats:
    """Rounded to three digits, so that the λ that is printed is the λ that was used."""
    exact = np.logspace(low, high, (high - low) * PER_DECADE + 1)
    return np.array([float(f"{value:.3g}") for value in exact])


def coefficients(ridge: RidgeModel, clusters: Ints) -> list[Coefficient]:
    """All of them, the largest first. Those that are shown have an interval."""
    weights, deviations = ridge.study.weights[:, ridge.study.validated.index], ridge.deviations
    order = np.argsort(-np.abs(weights * deviations), kind="stable")
    shown = order[:COEFFICIENTS_SHOWN]
    margins = np.full(len(order), np.inf)
    margins[shown] = _margins(ridge, shown, clusters) * deviations[shown]
    slots = [(c, level) for c in ridge.encodings for level in (*c.levels, None)[: c.width]]
    sizes = np.transpose([weights / ridge.scales, weights * deviations, margins]).tolist()
    return [Coefficient(*slots[at], *sizes[at]) for at in order]


def _margins(ridge: RidgeModel, chosen: Ints, clusters: Ints) -> Floats:
    data, penalty = ridge.data, ridge.study.validated.penalty
    moves = influences(data.X, data.y, penalty, ridge.study.recipe, chosen)
    # Rows that all stand alone need no gathering.
    shared = clusters if np.bincount(clusters).max() > 1 else None
    return np.array([mean_of(each, shared).margin for each in moves.T])


def learning_curves(ridge: RidgeModel, repeats: int | None, seed: int) -> Learning:
    """Test MSE against the number of training rows, at the chosen λ and on either side of it."""
    d = ridge.data.X.shape[1]
    n = min(len(ridge.data.y), max(ENOUGH_ROWS, ENOUGH_PER_FEATURE * d))
    sizes = np.unique(np.geomspace(max(min(10, n // 2), n // 100, 1), n, SIZES).round()).astype(int)
    work = n * d * (d + ROW_OVERHEAD) + 3 * d * np.sum(np.minimum(sizes, d) ** 2.0)
    chosen = ridge.study.validated.penalty
    around = {float(f"{chosen * factor:.3g}") for factor in (0.01, 100)}
    repeats = repeats or int(np.clip(CURVE_WORK / work, 3, 100))
    return learn(ridge.data, sorted(around | {chosen}), sizes, ridge.study.recipe, repeats, seed)
