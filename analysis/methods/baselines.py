"""Simple models that a useful one has to beat: a constant, the last value, and plain ridge."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.methods import ridge
from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats
from analysis.methods.columns import Column, Examples, Fit, Predictor
from analysis.methods.encoding import encode, moments, plan, scales
from analysis.methods.scores import Candidate
from analysis.methods.screening.times import find_series
from analysis.methods.splitting import Fold, SplitOrder, Splitter
from analysis.methods.target import Loss, best_constant

PENALTIES = np.logspace(-3, 7, 31)
FOLDS = 5
MOST_LEVELS = 100  # Rarer levels share one indicator, which keeps the fit quick.
RECIPE = ridge.Recipe("free", fill=True)


def rules_of_thumb(
    columns: Sequence[Column], loss: Loss, order: SplitOrder, time_column: int | None
) -> dict[Candidate, Fit]:
    """The best constant and, where later rows are scored, the last known value."""
    rules: dict[Candidate, Fit] = {
        Candidate.MEAN if loss == "squared" else Candidate.MEDIAN: partial(constant, loss)
    }
    if order is SplitOrder.LATEST:
        rules[Candidate.LAST_VALUE] = partial(
            last_value, time_column, series_of(columns, time_column)
        )
    return rules


def series_of(columns: Sequence[Column], time_column: int | None) -> int | None:
    return None if time_column is None else find_series(columns, columns[time_column].values)


def on_folds(
    examples: Examples,
    splitter: Splitter,
    folds: Sequence[Fold],
    loss: Loss,
    time_column: int | None,
) -> dict[Candidate, Floats]:
    """Each rule of thumb's predictions for the scored rows of one fold after another."""
    rules = rules_of_thumb(examples.columns, loss, splitter.order, time_column)
    return {name: out_of_fold(fit, examples, folds) for name, fit in rules.items()}


def out_of_fold(fit: Fit, examples: Examples, folds: Sequence[Fold]) -> Floats:
    return np.hstack([fit(examples.view(on))(examples.view(held).columns) for on, held in folds])


def constant(loss: Loss, examples: Examples) -> Predictor:
    """Always predict the one value with the least loss."""
    value = best_constant(loss, examples.labels)
    return lambda columns: np.full(len(columns[0].values), value)


def last_value(time_column: int | None, series: int | None, examples: Examples) -> Predictor:
    """Predict the latest known label, of each level of the `series` column if there is one.

    The two columns are given by position. With no time column, the last row is the latest. A row
    of no known series gets the mean label at the latest time.
    """
    times = np.arange(len(examples), dtype=float)
    if time_column is not None:
        times = np.nan_to_num(examples.columns[time_column].values, nan=-np.inf)
    overall = examples.labels[times == times.max()].mean()

    def levels(columns: Sequence[Column]) -> list[float]:
        rows = len(columns[0].values)
        return [np.nan] * rows if series is None else columns[series].values.tolist()

    in_order = examples.view(np.argsort(times, kind="stable"))
    pairs = zip(levels(in_order.columns), in_order.labels, strict=True)
    latest = {level: label for level, label in pairs if not np.isnan(level)}
    return lambda columns: np.array([latest.get(level, overall) for level in levels(columns)])


class Linear:
    """A ridge model of numbers at unit variance, and of a 0/1 feature for each common level.

    Cross-validation chooses its penalty. With no usable column, the mean label is predicted.
    """

    def __init__(self, examples: Examples) -> None:
        self._mean = float(examples.labels.mean())
        self._encodings = plan(examples.columns, most_levels=MOST_LEVELS)
        self._path = None
        if len(examples) > 2 and any(each.width for each in self._encodings):
            columns, y = clipped(examples.columns), examples.labels
            self._scales = scales(self._encodings, moments(columns, self._encodings)[1])
            X = encode(columns, self._encodings, self._scales)
            scores = ridge.cross_validate(
                X, y, PENALTIES, min(FOLDS, len(y)), recipe=RECIPE, seed=0
            )
            self._path = ridge.fit(X, y, [scores.best_lambda], recipe=RECIPE)

    def __call__(self, columns: Sequence[Column]) -> Floats:
        if self._path is None:
            return np.full(len(columns[0].values), self._mean)
        return self._path.predict(encode(clipped(columns), self._encodings, self._scales))[:, 0]


def clipped(columns: Sequence[Column]) -> list[Column]:
    ends = -GREATEST_MAGNITUDE, GREATEST_MAGNITUDE
    return [replace(column, values=column.values.clip(*ends)) for column in columns]
