"""Runs the study of a table: screen the data, compare the models, explain and predict."""

from dataclasses import replace

import numpy as np

from analysis import progress
from analysis.methods import encoding
from analysis.methods.arrays import filled, one_blas_thread
from analysis.methods.columns import name_at
from analysis.methods.encoding import Encoded, Use
from analysis.methods.intervals import Intervals
from analysis.methods.paired import mae, mean_of
from analysis.methods.screening.association import find_collinear
from analysis.methods.screening.findings import Cause
from analysis.methods.screening.groups import count_copies
from analysis.methods.screening.screen import Screening, screen
from analysis.methods.splitting import SplitOrder
from analysis.methods.target import is_yes_or_no, suits_a_log
from analysis.parts.tabular.table.cautions import find_cautions
from analysis.parts.tabular.table.comparison import FittedModels, compare
from analysis.parts.tabular.table.drivers import find_drivers
from analysis.parts.tabular.table.inputs import TableData, TableSettings, nothing_to_use
from analysis.parts.tabular.table.partition import divide
from analysis.parts.tabular.table.result import (
    Coverage,
    Predictions,
    SplitSummary,
    TableStudy,
)
from analysis.parts.tabular.table.ridge_model import coefficients, fit_ridge, learning_curves
from analysis.parts.tabular.table.scores import Comparison

FEWEST_LATEST = 30  # With fewer rows than this, the latest few cannot show a difference.
NOTABLY = 1.15  # The latest rows lead only if their error is this many times that of random ones.
LOST = 0.15  # They also lead if they lose this much of the gain over the mean.


@one_blas_thread()
def solve(table: TableData, settings: TableSettings, seed: int) -> TableStudy:
    """Choose a model on folds of the training rows, and score it on rows that it has not seen."""
    examples = table.train.examples
    progress.log.info(f"Fitting {len(examples):,} rows")
    if is_yes_or_no(filled(examples.labels)):
        settings = replace(settings, loss="squared")  # Absolute loss would give no probabilities.
    new = table.new.columns if table.new else ()
    screening = screen(examples, table.options, new, table.test.examples if table.test else None)
    if not (models := _fit_models(table, screening, settings, seed)):
        raise nothing_to_use(table.name, table.target)

    leading, by_time, at_random = screening, None, None
    if _could_look_ahead(table, screening, models):
        progress.log.info("Scoring on the latest rows too")
        in_time = replace(screening, are_later=True)
        latest = _fit_models(table, in_time, settings, seed)
        if latest and _is_worse(latest.comparison, models.comparison):
            leading, models, at_random = in_time, latest, models.comparison
        elif latest:
            by_time = latest.comparison

    otherwise = {}
    for cause, other in leading.alternatives(examples.columns).items():
        progress.log.info(f"Scoring the other way too, because of a finding: {cause}")
        refit = _fit_models(table, other, settings, seed)
        otherwise[cause] = refit.comparison.score.mae if refit else models.comparison.baseline.mae
    found = _described(table, screening, models, by_time, settings, seed)
    cautions = find_cautions(table, screening, models, found, otherwise, at_random)
    return replace(found, doubts=list(cautions))


def _fit_models(
    table: TableData, screening: Screening, settings: TableSettings, seed: int
) -> FittedModels | None:
    """The models under one screening of the table, or None if that leaves no column to use."""
    rows = divide(table, screening, settings, seed)
    encodings = encoding.plan(rows.train.examples.columns, table.options.keep)
    if not any(each.width for each in encodings):
        return None
    ridge = fit_ridge(table.name, rows, encodings, settings)
    return compare(rows, ridge, screening.time_column, settings)


def _could_look_ahead(table: TableData, screening: Screening, models: FittedModels) -> bool:
    is_open = models.rows.order is SplitOrder.RANDOM and not table.test and screening.group is None
    return is_open and screening.time_column is not None and len(models.rows.train) >= FEWEST_LATEST


def _is_worse(latest: Comparison, at_random: Comparison) -> bool:
    """Whether the latest rows show a larger error, or less gain, beyond the noise of both."""
    ahead = mae(latest.score.actual, latest.score.predicted)
    usual = mean_of(np.hstack([at_random.score.sizes, at_random.on_folds[at_random.model].sizes]))
    if ahead.value > max(NOTABLY * usual.value, usual.value + np.hypot(ahead.margin, usual.margin)):
        return True
    if at_random.gain < LOST or not at_random.gain_is_clear:
        return False
    constant = latest.on_test[at_random.baseline.model]
    promised = (1 - at_random.gain + LOST) * constant.losses
    is_matched = latest.baseline is not constant and latest.gain <= 0
    return is_matched or mean_of(latest.score.losses - promised).low > 0


def _described(
    table: TableData,
    screening: Screening,
    models: FittedModels,
    by_time: Comparison | None,
    settings: TableSettings,
    seed: int,
) -> TableStudy:
    ridge, train, test = models.ridge, models.rows.train, models.rows.test
    labels = train.examples.labels
    by_ridge = ridge(test.examples.columns)
    coverage, forecast = _predicted(table, screening, models)
    groups = (each for each in screening.findings if each.cause is Cause.GROUP)
    return TableStudy(
        target=table.target,
        is_yes_or_no=is_yes_or_no(models.rows.everything.labels),
        is_skewed=suits_a_log(labels),
        held_out=not table.test,
        division=SplitSummary(
            order=models.rows.order,
            clock=name_at(train.examples.columns, screening.time_column),
            series=models.series,
            group=name_at(train.examples.columns, screening.group),
            copies=count_copies(train.examples),
            by_time=by_time,
        ),
        comparison=models.comparison,
        shares=models.shares,
        test_numbers=test.numbers,
        drivers=find_drivers(models),
        coverage=coverage,
        forecast=forecast,
        doubts=[],
        likely_group=next(groups, None),
        collinear=find_collinear(train.examples.columns),
        method=ridge.method,
        columns=[_as_read(at, each, screening) for at, each in enumerate(ridge.encodings)],
        study=replace(ridge.study, weights=ridge.study.weights / ridge.scales[:, None]),
        coefficients=coefficients(ridge, train.splitter.clusters),
        negative_share=float(np.mean(by_ridge < 0)) if labels.min() > 0 else 0.0,
        learning=learning_curves(ridge, settings.repeats, seed),
    )


def _as_read(at: int, encoded: Encoded, screening: Screening) -> Encoded:
    """A column that was set aside has been emptied, and would otherwise pass for a constant."""
    if not (cause := screening.repairs.aside.get(at)):
        return encoded
    return Encoded(encoded.name, Use.IDENTIFIER if cause is Cause.ROW_COUNTER else Use.SET_ASIDE, 0)


def _predicted(
    table: TableData, screening: Screening, models: FittedModels
) -> tuple[Coverage, Predictions | None]:
    unseen, score = models.comparison.on_folds[models.comparison.model], models.comparison.score
    intervals = Intervals.learn(unseen.actual, unseen.predicted)
    share = mean_of(intervals.cover(score.actual, score.predicted).astype(float))
    coverage = Coverage(share, float(np.median(np.diff(intervals(score.predicted), axis=0))))
    if not table.new:
        return coverage, None
    if coverage.is_short:
        intervals = intervals.widened(score.actual, score.predicted)
    everything = models.rows.everything
    progress.log.info(
        f"Refitting to all {len(everything):,} rows, to predict those of {table.new.name}"
    )
    predicted = models.refit(everything)(screening.repairs(table.new.columns))
    return coverage, Predictions(table.new.name, len(everything), predicted, *intervals(predicted))
