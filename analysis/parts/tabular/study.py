"""The study: split the rows fairly, compare the models, test the score, explain and predict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis import progress
from analysis.methods.baselines import series_of
from analysis.methods.columns import name_at
from analysis.methods.harder_splits import MOST_ROWS, quick_comparison, rescore
from analysis.methods.intervals import Intervals
from analysis.methods.paired import mean_of
from analysis.methods.rescoring import LOST, NOTABLY, Rescoring
from analysis.methods.scores import Candidate, Comparison
from analysis.methods.screening.drift import are_interleaved
from analysis.methods.screening.findings import Cause
from analysis.methods.screening.groups import count_copies
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import SplitOrder
from analysis.methods.threads import cores, run_jobs
from analysis.parts.tabular.cautions import find_cautions
from analysis.parts.tabular.comparison import Contender, FittedModels, compare
from analysis.parts.tabular.drivers import find_drivers
from analysis.parts.tabular.evaluation import Coverage, Evaluation, Predictions, SplitSummary
from analysis.parts.tabular.inputs import StudySettings, TableData
from analysis.parts.tabular.partition import divide


@dataclass(frozen=True)
class Lead:
    """The models on the split that leads the report, and what the other splits showed."""

    screening: Screening
    models: FittedModels
    rescorings: list[Rescoring]
    at_random: Comparison | None = None
    by_time: Comparison | None = None


def evaluate(
    table: TableData,
    screening: Screening,
    settings: StudySettings,
    contenders: Mapping[Candidate, Contender],
    most_effects: int = 0,
) -> tuple[Evaluation, Lead]:
    """Choose a model on folds of the training rows, and score it on rows that it has not seen."""

    def fit(screening: Screening) -> FittedModels:
        rows = divide(table, screening, settings)
        return compare(rows, contenders, screening.time_column, settings)

    lead = _lead(table, screening, settings, fit)
    models, otherwise = lead.models, {}
    for cause, other in lead.screening.alternatives(table.train.examples.columns).items():
        progress.log.info(f"Scoring the other way too, because of a finding: {cause}")
        otherwise[cause] = fit(other).comparison.score.mae
    collapses = [each for each in lead.rescorings if each.collapses]
    jobs: list[Callable[[], Any]] = [
        partial(_predict, table, lead, collapses),
        partial(find_drivers, models, most_effects),
    ]
    (coverage, forecast), drivers = run_jobs(jobs, min(cores(), len(jobs)))
    found = Evaluation(
        target=table.target,
        held_out=not table.test,
        division=_summary(lead),
        comparison=models.comparison,
        rescorings=lead.rescorings,
        collapses=collapses,
        test_numbers=models.rows.test.numbers,
        drivers=drivers,
        coverage=coverage,
        forecast=forecast,
        doubts=[],
    )
    cautions = find_cautions(table, lead.screening, models, found, otherwise, settings.part)
    return replace(found, doubts=list(cautions)), lead


def _lead(
    table: TableData,
    screening: Screening,
    settings: StudySettings,
    fit: Callable[[Screening], FittedModels],
) -> Lead:
    """The rows to predict decide which split leads. Without them, the last rows lead if worse."""
    models, time_column = fit(screening), screening.time_column
    if models.rows.order is not SplitOrder.RANDOM or screening.group is not None:
        is_inferred = screening.are_later or (
            screening.group is not None and not table.options.group
        )
        return Lead(
            screening, models, [], _at_random(table, screening, settings) if is_inferred else None
        )

    train, usual = models.rows.train, models.comparison
    new = screening.repairs(table.new.columns) if table.new else None
    are_among = are_interleaved(train.examples.columns, new) if new else None
    if are_among and len(train) > MOST_ROWS:  # Another fit would be slow, and could not lead.
        return Lead(screening, models, [])
    tries_order = not table.test and table.options.time != ""
    refit, keep = models.recommended.refit, table.options.keep
    found = rescore(train.examples, train.splitter, usual, refit, time_column, keep, tries_order)
    if not (found and (later := found[-1]).order is SplitOrder.LATEST):
        return Lead(screening, models, found)
    if time_column is not None:
        may_lead = later.is_harder and not new
    else:
        may_lead = later.is_series if are_among is None else later.collapses and not are_among
    if not may_lead:
        is_beside = time_column is not None and not later.collapses
        return Lead(screening, models, found, by_time=later.comparison if is_beside else None)

    progress.log.info("Scoring on the last rows too")
    latest = fit(in_order := replace(screening, are_later=True))
    if time_column is None and are_among is None and latest.comparison.gain > usual.gain / 2:
        return Lead(screening, models, found)
    if time_column is None or _is_worse(latest.comparison, usual):
        return Lead(in_order, latest, found[:-1], at_random=usual)
    return Lead(screening, models, found[:-1], by_time=latest.comparison)


def _at_random(table: TableData, screening: Screening, settings: StudySettings) -> Comparison:
    plain = replace(screening.restoring(Cause.GROUP), are_later=False, group=None)
    splitter = plain.splitter(table.train.examples, settings.seed)
    return quick_comparison(
        plain.repairs.labelled(table.train.examples)[0], splitter, settings.loss
    )


def _is_worse(latest: Comparison, at_random: Comparison) -> bool:
    """Whether the latest rows show a larger error, or less gain, beyond the noise of both."""
    ahead = mean_of(latest.score.sizes)
    usual = mean_of(np.hstack([at_random.score.sizes, at_random.on_folds[at_random.model].sizes]))
    if ahead.value > max(NOTABLY * usual.value, usual.value + np.hypot(ahead.margin, usual.margin)):
        return True
    if at_random.gain < LOST or not at_random.gain_is_clear:
        return False
    constant = latest.on_test[at_random.baseline.model]
    promised = (1 - at_random.gain + LOST) * constant.losses
    is_matched = latest.baseline is not constant and latest.gain <= 0
    return is_matched or mean_of(latest.score.losses - promised).low > 0


def _summary(lead: Lead) -> SplitSummary:
    train, time_column = lead.models.rows.train.examples, lead.screening.time_column
    is_forward = (order := lead.models.rows.order) is SplitOrder.LATEST
    return SplitSummary(
        order=SplitOrder.LAST if is_forward and time_column is None else order,
        clock=name_at(train.columns, time_column),
        series=name_at(
            train.columns, series_of(train.columns, time_column) if is_forward else None
        ),
        group=name_at(train.columns, lead.screening.group),
        copies=count_copies(train),
        by_time=lead.by_time,
        at_random=lead.at_random,
        is_forward=is_forward,
    )


def _predict(
    table: TableData, lead: Lead, collapses: list[Rescoring]
) -> tuple[Coverage, Predictions | None]:
    comparison = lead.models.comparison
    unseen, score = comparison.on_folds[comparison.model], comparison.score
    intervals = Intervals.learn(unseen.actual, unseen.predicted)
    share = mean_of(intervals.cover(score.actual, score.predicted).astype(float))
    coverage = Coverage(share, float(np.median(np.diff(intervals(score.predicted), axis=0))))
    if not table.new:
        return coverage, None
    if coverage.is_short:
        intervals = intervals.widened(score.actual, score.predicted)
    everything, new = lead.models.rows.everything, lead.screening.repairs(table.new.columns)
    progress.log.info(
        f"Refitting to all {len(everything):,} rows, to predict those of {table.new.name}"
    )
    predicted = lead.models.recommended.refit(everything)(new)
    ends = usual = np.array(intervals(predicted))
    for each in collapses:
        ends = each.widen(ends, predicted, each.applies_to(new))
    widened = int((ends != usual).any(axis=0).sum())
    return coverage, Predictions(
        table.new.name, len(everything), predicted, ends[0], ends[1], widened
    )
