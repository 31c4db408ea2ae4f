"""Fits the baselines, ridge and the ensemble to the same folds and training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.methods import baselines
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Examples, Predictor, name_at
from analysis.methods.screening.times import find_series
from analysis.methods.splitting import Fold, SplitOrder
from analysis.methods.target import possible
from analysis.parts.tabular.table.inputs import TableSettings
from analysis.parts.tabular.table.partition import Partition
from analysis.parts.tabular.table.ridge_model import RidgeModel
from analysis.parts.tabular.table.scores import Candidate, Comparison, Scored

Fit = Callable[[Examples], Predictor]


@dataclass(frozen=True)
class FittedModels:
    """A comparison, with the fitted models behind it."""

    rows: Partition
    ridge: RidgeModel
    comparison: Comparison
    scored: Ints  # These are the training rows that the folds scored, in that order.
    predict: Predictor  # This is the recommended model, fitted to the training rows.
    refit: Fit
    series: str  # The last known value is that of each level of this column.
    shares: dict[str, float]  # These are the ensemble's weights.


@dataclass(frozen=True)
class _Fitted:
    predict: Predictor
    refit: Fit
    out_of_fold: Floats


def compare(
    rows: Partition, ridge: RidgeModel, time_column: int | None, settings: TableSettings
) -> FittedModels:
    """Score every model out of fold, which picks one, and on the test rows, which judge it."""
    train, splitter, loss = rows.train.examples, rows.train.splitter, settings.loss
    folds, series = splitter.folds_to_compare(), None
    constant = Candidate.MEAN if loss == "squared" else Candidate.MEDIAN
    fits = {constant: _fit_baseline(partial(baselines.constant, loss), train, folds, width=1)}
    is_in_time = rows.order is SplitOrder.LATEST
    if is_in_time and time_column is not None and ridge.encodings[time_column].width:
        series = find_series(train.columns, train.columns[time_column].values)
        rule = partial(baselines.last_value, time_column, series)
        width = max(time_column, series or 0) + 1
        fits[Candidate.LAST_VALUE] = _fit_baseline(rule, train, folds, width)
    fits[Candidate.RIDGE] = _fit_of_ridge(ridge, train, folds)
    shares = {}
    if not settings.is_quick:
        from analysis.methods.stacking import ensemble  # The quick study does without scikit-learn.

        stacked, out_of_fold = ensemble.train(train, folds, loss, splitter.seed)
        fits[Candidate.ENSEMBLE] = _Fitted(stacked, stacked.refitted, out_of_fold)
        shares = stacked.shares

    scored, test = np.hstack([held for _, held in folds]), rows.test.examples
    labels, clusters = train.labels[scored], splitter.take(scored).clusters
    on_folds, on_test, test_clusters = {}, {}, rows.test.splitter.clusters
    for model, fit in fits.items():
        on_folds[model] = Scored(model, labels, fit.out_of_fold, clusters, loss)
        on_test[model] = Scored(model, test.labels, fit.predict(test.columns), test_clusters, loss)
    comparison = Comparison(on_folds, on_test, len(folds))
    return FittedModels(
        rows=rows,
        ridge=ridge,
        comparison=comparison,
        scored=scored,
        predict=fits[comparison.model].predict,
        refit=fits[comparison.model].refit,
        series=name_at(train.columns, series),
        shares=shares,
    )


def _fit_baseline(fit: Fit, train: Examples, folds: Sequence[Fold], width: int) -> _Fitted:
    """A baseline reads only the first `width` columns, so the folds need not copy the rest."""
    narrow = Examples(train.columns[:width], train.labels)
    by_fold = [fit(narrow.take(on))(narrow.take(held).columns) for on, held in folds]
    return _Fitted(fit(train), fit, np.hstack(by_fold))


def _fit_of_ridge(ridge: RidgeModel, train: Examples, folds: Sequence[Fold]) -> _Fitted:
    by_fold = zip(ridge.out_of_fold(folds), folds, strict=True)
    return _Fitted(
        predict=_bounded(ridge, train),
        refit=lambda examples: _bounded(ridge.refitted(examples), examples),
        out_of_fold=np.hstack([possible(each, train.labels[on]) for each, (on, _) in by_fold]),
    )


def _bounded(predict: Predictor, examples: Examples) -> Predictor:
    return lambda columns: possible(predict(columns), examples.labels)
