"""Fits the baselines, ridge and the ensemble to the same folds and training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.methods import baselines
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Examples, Predictor, name_at
from analysis.methods.screening.times import find_series
from analysis.methods.splitting import Order
from analysis.methods.target import possible
from analysis.parts.tabular.table.inputs import Plan
from analysis.parts.tabular.table.partition import Partition, Rows
from analysis.parts.tabular.table.ridge_model import Line
from analysis.parts.tabular.table.scores import Comparison, Model, Scored

Fit = Callable[[Examples], Predictor]


@dataclass(frozen=True)
class Contest:
    """A comparison, with the fitted models behind it."""

    rows: Partition
    line: Line
    comparison: Comparison
    scored: Ints  # These are the training rows that the folds scored, in that order.
    predict: Predictor  # This is the recommended model, fitted to the training rows.
    refit: Fit
    series: str  # The last known value is that of each level of this column.
    shares: dict[str, float]  # These are the ensemble's weights.


def compare(rows: Partition, line: Line, clock: int | None, plan: Plan) -> Contest:
    """Score every model out of fold, which picks one, and on the test rows, which judge it."""
    train, folds = rows.train.examples, rows.train.splitter.folds_to_compare()
    constant = Model.MEAN if plan.loss == "squared" else Model.MEDIAN
    fits: dict[Model, Fit] = {constant: partial(baselines.constant, plan.loss)}
    series, width = None, 1
    if rows.order is Order.LATEST and clock is not None and line.encodings[clock].width:
        series = find_series(train.columns, train.columns[clock].values)
        fits[Model.LAST_VALUE] = partial(baselines.last_value, clock, series)
        width += max(clock, series or 0)
    fitted = {model: fit(train) for model, fit in fits.items()}
    narrow = Examples(train.columns[:width], train.labels)  # The rules read no further.
    unseen = {
        model: np.hstack([fit(narrow.take(on))(narrow.take(held).columns) for on, held in folds])
        for model, fit in fits.items()
    }

    fitted[Model.RIDGE] = _bounded(line, train)
    fits[Model.RIDGE] = lambda examples: _bounded(line.refitted(examples), examples)
    by_fold = zip(line.out_of_fold(folds), folds, strict=True)
    unseen[Model.RIDGE] = np.hstack([possible(each, train.labels[on]) for each, (on, _) in by_fold])
    shares = {}
    if not plan.is_quick:
        from analysis.methods.stacking import ensemble  # The quick study does without scikit-learn.

        seed = rows.train.splitter.seed
        best, unseen[Model.ENSEMBLE] = ensemble.train(train, folds, plan.loss, seed)
        fitted[Model.ENSEMBLE], fits[Model.ENSEMBLE], shares = best, best.refitted, best.shares

    def scores(on: Rows, at: Ints | slice, predictions: dict[Model, Floats]) -> dict[Model, Scored]:
        labels, clusters = on.examples.labels[at], on.splitter.take(at).clusters
        return {m: Scored(m, labels, p, clusters, plan.loss) for m, p in predictions.items()}

    scored = np.hstack([held for _, held in folds])
    tested = {model: predict(rows.test.examples.columns) for model, predict in fitted.items()}
    found = Comparison(
        scores(rows.train, scored, unseen), scores(rows.test, slice(None), tested), len(folds)
    )
    return Contest(
        rows=rows,
        line=line,
        comparison=found,
        scored=scored,
        predict=fitted[found.model],
        refit=fits[found.model],
        series=name_at(train.columns, series),
        shares=shares,
    )


def _bounded(predict: Predictor, examples: Examples) -> Predictor:
    return lambda columns: possible(predict(columns), examples.labels)
