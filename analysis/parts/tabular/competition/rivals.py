"""The simpler models beside ours, each as a careful student would first try it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from analysis.methods import baselines, calendar
from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats
from analysis.methods.columns import Column, Examples, Fit, Kind, Predictor
from analysis.methods.roles import content_order, infer_roles
from analysis.methods.scores import Candidate
from analysis.methods.target import Loss
from analysis.methods.threads import one_openmp_thread

MOST_NATIVE_LEVELS = 255  # This is scikit-learn's limit for a categorical feature.


def rivals(seed: int) -> dict[Candidate, Fit]:
    return {
        Candidate.RIDGE: ridge,
        Candidate.SQUARED_BOOSTING: partial(boosting, "squared", seed),
        Candidate.ABSOLUTE_BOOSTING: partial(boosting, "absolute", seed),
    }


def ridge(train: Examples) -> Predictor:
    order = content_order(train.columns)  # Even the rounding then ignores the columns' order.
    model = baselines.Linear(Examples(_with_calendar(train.columns, order), train.labels))
    return lambda columns: model(_with_calendar(columns, order))


def boosting(loss: Loss, seed: int, train: Examples) -> Predictor:
    """scikit-learn's defaults."""
    used = [c.position for c in infer_roles(train.columns, drop_redundant=False) if c.used]
    if not (known := _with_calendar(train.columns, used)):
        return baselines.constant(loss, train)
    native = [c.kind is Kind.TEXT and len(np.unique(c.values)) <= MOST_NATIVE_LEVELS for c in known]
    model = HistGradientBoostingRegressor(
        loss=f"{loss}_error", categorical_features=native, random_state=seed
    )
    labels = train.labels.clip(-GREATEST_MAGNITUDE, GREATEST_MAGNITUDE)
    with one_openmp_thread():
        model.fit(np.transpose([column.values for column in known]), labels)

    def predict(columns: Sequence[Column]) -> Floats:
        with one_openmp_thread():
            return model.predict(np.transpose([c.values for c in _with_calendar(columns, used)]))

    return predict


def _with_calendar(columns: Sequence[Column], positions: Sequence[int]) -> list[Column]:
    """Those columns, followed by each timestamp's hour, weekday and month."""
    chosen = baselines.clipped([columns[at] for at in positions])
    for column in [each for each in chosen if each.kind.is_time]:
        hour = np.floor(calendar.hour_of_day(column.values))
        parts = hour, calendar.weekday(column.values), calendar.month(column.values)
        chosen += [Column(column.name, Kind.NUMBER, part) for part in parts]
    return chosen
