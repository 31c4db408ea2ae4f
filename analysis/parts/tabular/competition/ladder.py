"""Scores simpler models beside ours, each as a careful student would first try it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from analysis.methods import baselines, calendar
from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats
from analysis.methods.baselines import Linear
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.paired import difference, mae
from analysis.methods.screening.times import find_series
from analysis.methods.threads import run_jobs
from analysis.methods.trees_and_networks.roles import content_order, infer_roles
from analysis.parts.tabular.competition.result import LadderModel, Rung
from analysis.parts.tabular.competition.split import Split

MOST_NATIVE_LEVELS = 255  # This is scikit-learn's limit for a categorical feature.


def predict_by_rivals(
    split: Split, time_column: int | None, seed: int, workers: int
) -> dict[LadderModel, Floats]:
    """`time_column` is the position of the time column, if the held-out rows are the latest."""
    seen, new = split.seen, split.held_out
    table = plain_table(seen, new)
    jobs = [partial(boosting, table, loss, seed) for loss in ("absolute_error", "squared_error")]
    absolute, squared = run_jobs(jobs, workers)
    predictions = {LadderModel.MEDIAN: median(table)}
    if time_column is not None:
        series = find_series(seen.columns, seen.columns[time_column].values)
        last_value = baselines.last_value(time_column, series, seen)
        predictions[LadderModel.LAST_VALUE] = last_value(new.columns)
    return predictions | {
        LadderModel.RIDGE: ridge(seen, new),
        LadderModel.SQUARED_BOOSTING: squared,
        LadderModel.ABSOLUTE_BOOSTING: absolute,
    }


def rungs(split: Split, by_rivals: dict[LadderModel, Floats], ours: Floats) -> tuple[Rung, ...]:
    actual, clusters = split.held_out.labels, split.clusters
    return tuple(
        Rung(model, mae(actual, predicted, clusters), difference(actual, predicted, ours, clusters))
        for model, predicted in (by_rivals | {LadderModel.OURS: ours}).items()
    )


@dataclass(frozen=True)
class PlainTable:
    """The columns as they come, with each timestamp's hour, weekday and month added."""

    train: Floats  # Its shape is (rows, features).
    labels: Floats
    new: Floats
    is_text: list[bool]


def plain_table(train: Examples, new: Examples) -> PlainTable:
    column_roles = infer_roles(train.columns, drop_redundant=False)
    used = [each.position for each in column_roles if each.used]

    def matrix(examples: Examples) -> Floats:
        features = [each for at in used for each in _plain(examples.columns[at])]
        X = np.reshape(features, (len(features), len(examples))).T
        return X.clip(-GREATEST_MAGNITUDE, GREATEST_MAGNITUDE)

    samples = [train.columns[at].take(slice(0)) for at in used]
    is_text = [column.kind is Kind.TEXT for column in samples for _ in _plain(column)]
    return PlainTable(matrix(train), train.labels, matrix(new), is_text)


def median(table: PlainTable) -> Floats:
    return np.full(len(table.new), np.median(table.labels))


def boosting(table: PlainTable, loss: str, seed: int) -> Floats:
    """scikit-learn's defaults."""
    if not table.is_text:
        mean = np.full(len(table.new), table.labels.mean())
        return median(table) if loss == "absolute_error" else mean
    native = [
        text and len(np.unique(feature)) <= MOST_NATIVE_LEVELS
        for text, feature in zip(table.is_text, table.train.T, strict=True)
    ]
    model = HistGradientBoostingRegressor(
        loss=loss, categorical_features=native, random_state=seed % 2**32
    )
    labels = table.labels.clip(-GREATEST_MAGNITUDE, GREATEST_MAGNITUDE)
    return model.fit(table.train, labels).predict(table.new)


def ridge(train: Examples, new: Examples) -> Floats:
    """The linear model, given the same hour, weekday and month as the boosting."""
    order = content_order(train.columns)  # Even the rounding then ignores the columns' order.

    def widened(examples: Examples) -> list[Column]:
        columns = [examples.columns[at] for at in order]
        times = (Column(c.name, Kind.NUMBER, part) for c in columns for part in _plain(c)[1:])
        return [*columns, *times]

    return Linear(Examples(widened(train), train.labels))(widened(new))


def _plain(column: Column) -> Sequence[Floats]:
    values = column.values
    if column.kind not in (Kind.TIMESTAMP, Kind.YEARLESS):
        return [values]
    hour = np.floor(calendar.hour_of_day(values))
    return [values, hour, calendar.weekday(values), calendar.month(values)]
