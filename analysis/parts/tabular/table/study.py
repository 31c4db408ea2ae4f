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
from analysis.methods.splitting import Order
from analysis.methods.target import is_yes_or_no, suits_a_log
from analysis.parts.tabular.table.cautions import find_cautions
from analysis.parts.tabular.table.comparison import Contest, compare
from analysis.parts.tabular.table.drivers import find_drivers
from analysis.parts.tabular.table.inputs import OwnTable, Plan, nothing_to_use
from analysis.parts.tabular.table.partition import divide
from analysis.parts.tabular.table.result import (
    MOST_POINTS,
    Coverage,
    Division,
    Forecast,
    TableStudy,
)
from analysis.parts.tabular.table.ridge_model import coefficients, fit_line, learning_curves
from analysis.parts.tabular.table.scores import Comparison

FEWEST_LATEST = 30  # With fewer rows than this, the latest few cannot show a difference.
NOTABLY = 1.15  # The latest rows lead only if their error is this many times that of random ones.
LOST = 0.15  # They also lead if they lose this much of the gain over the mean.


@one_blas_thread()
def solve(own: OwnTable, plan: Plan, seed: int) -> TableStudy:
    """Choose a model on folds of the training rows, and score it on rows that it has not seen."""
    examples = own.train.examples
    progress.log.info(f"Fitting {len(examples):,} rows")
    if is_yes_or_no(filled(examples.labels)):
        plan = replace(plan, loss="squared")  # Absolute loss would give no probabilities.
    new = own.new.columns if own.new else ()
    screening = screen(examples, own.wishes, new, own.test.examples if own.test else None)
    if not (contest := _fit_models(own, screening, plan, seed)):
        raise nothing_to_use(own.name, own.target)

    leading, by_time, at_random = screening, None, None
    if _could_look_ahead(own, screening, contest):
        progress.log.info("Scoring on the latest rows too")
        in_time = replace(screening, are_later=True)
        latest = _fit_models(own, in_time, plan, seed)
        if latest and _is_worse(latest.comparison, contest.comparison):
            leading, contest, at_random = in_time, latest, contest.comparison
        elif latest:
            by_time = latest.comparison

    otherwise = {}
    for cause, other in leading.alternatives(examples.columns).items():
        progress.log.info(f"Scoring the other way too, because of a finding: {cause}")
        refit = _fit_models(own, other, plan, seed)
        otherwise[cause] = refit.comparison.score.mae if refit else contest.comparison.baseline.mae
    found = _described(own, screening, contest, by_time, plan, seed)
    cautions = find_cautions(own, screening, contest, found, otherwise, at_random)
    return replace(found, doubts=list(cautions))


def _fit_models(own: OwnTable, screening: Screening, plan: Plan, seed: int) -> Contest | None:
    """The models under one screening of the table, or None if that leaves no column to use."""
    rows = divide(own, screening, plan, seed)
    encodings = encoding.plan(rows.train.examples.columns, own.wishes.keep)
    if not any(each.width for each in encodings):
        return None
    return compare(rows, fit_line(own.name, rows, encodings, plan), screening.clock, plan)


def _could_look_ahead(own: OwnTable, screening: Screening, contest: Contest) -> bool:
    is_open = contest.rows.order is Order.RANDOM and not own.test and screening.group is None
    return is_open and screening.clock is not None and len(contest.rows.train) >= FEWEST_LATEST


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
    own: OwnTable,
    screening: Screening,
    contest: Contest,
    by_time: Comparison | None,
    plan: Plan,
    seed: int,
) -> TableStudy:
    line, train, test = contest.line, contest.rows.train, contest.rows.test
    labels, actual = train.examples.labels, test.examples.labels
    by_ridge = line(test.examples.columns)
    shown = np.random.default_rng(seed).permutation(len(actual))[:MOST_POINTS]
    coverage, forecast = _predicted(own, screening, contest)
    groups = (each for each in screening.findings if each.cause is Cause.GROUP)
    return TableStudy(
        target=own.target,
        is_yes_or_no=is_yes_or_no(contest.rows.everything.labels),
        is_skewed=suits_a_log(labels),
        held_out=not own.test,
        division=Division(
            order=contest.rows.order,
            clock=name_at(train.examples.columns, screening.clock),
            series=contest.series,
            group=name_at(train.examples.columns, screening.group),
            copies=count_copies(train.examples),
            by_time=by_time,
        ),
        comparison=contest.comparison,
        shares=contest.shares,
        test_numbers=test.numbers,
        drivers=find_drivers(contest),
        coverage=coverage,
        forecast=forecast,
        doubts=[],
        likely_group=next(groups, None),
        collinear=find_collinear(train.examples.columns),
        method=line.method,
        columns=[_as_read(at, each, screening) for at, each in enumerate(line.encodings)],
        study=replace(line.study, weights=line.study.weights / line.scales[:, None]),
        coefficients=coefficients(line, train.splitter.clusters),
        actual=actual[shown],
        predicted=by_ridge[shown],
        negative_share=float(np.mean(by_ridge < 0)) if labels.min() > 0 else 0.0,
        learning=learning_curves(line, plan.repeats, seed),
    )


def _as_read(at: int, encoded: Encoded, screening: Screening) -> Encoded:
    """A column that was set aside has been emptied, and would otherwise pass for a constant."""
    if not (cause := screening.repairs.aside.get(at)):
        return encoded
    return Encoded(encoded.name, Use.IDENTIFIER if cause is Cause.COUNTER else Use.SET_ASIDE, 0)


def _predicted(
    own: OwnTable, screening: Screening, contest: Contest
) -> tuple[Coverage, Forecast | None]:
    unseen, score = contest.comparison.on_folds[contest.comparison.model], contest.comparison.score
    intervals = Intervals.learn(unseen.actual, unseen.predicted)
    share = mean_of(intervals.cover(score.actual, score.predicted).astype(float))
    coverage = Coverage(share, float(np.median(np.diff(intervals(score.predicted), axis=0))))
    if not own.new:
        return coverage, None
    if coverage.is_short:
        intervals = intervals.widened(score.actual, score.predicted)
    everything = contest.rows.everything
    progress.log.info(
        f"Refitting to all {len(everything):,} rows, to predict those of {own.new.name}"
    )
    predicted = contest.refit(everything)(screening.repairs(own.new.columns))
    return coverage, Forecast(own.new.name, len(everything), predicted, *intervals(predicted))
