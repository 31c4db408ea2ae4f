"""Runs the competition: fit, score on held-out rows, ablate, and predict the test rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from analysis import Problem, caution, progress
from analysis.methods.arrays import Floats, filled
from analysis.methods.columns import Column, Examples, name_at
from analysis.methods.importance import TwinSet, importances
from analysis.methods.paired import Estimate, mae
from analysis.methods.screening.association import twin_sets
from analysis.methods.screening.findings import Cause
from analysis.methods.screening.outliers import find_outliers
from analysis.methods.screening.screen import ColumnOptions, Screening, screen
from analysis.methods.threads import run_jobs, workers_for
from analysis.methods.trees_and_networks.ensemble import TreesAndNetworks, fit_each, tune
from analysis.methods.trees_and_networks.roles import ColumnRole, Role
from analysis.methods.trees_and_networks.settings import Hyperparameters, settings_for
from analysis.parts.tabular.cautions import cautions_for
from analysis.parts.tabular.competition import ablation
from analysis.parts.tabular.competition.files import MINIMUM_ROWS, Naming
from analysis.parts.tabular.competition.ladder import predict_by_rivals, rungs
from analysis.parts.tabular.competition.result import ColumnReport, Competition, RowCounts
from analysis.parts.tabular.competition.split import Split, split_rows

PREDICTIONS = 40_000  # The columns share this many predictions when they are shuffled.
FEWEST_SHUFFLED = 200
MOST_COMPARED = 25_000  # Columns that order the rows alike are found on this many rows.
NO_OPTIONS, UNNAMED = ColumnOptions(), Naming()


def solve(
    columns: Sequence[Column],
    labels: Floats,
    test: Sequence[Column],
    seed: int,
    options: ColumnOptions = NO_OPTIONS,
    naming: Naming = UNNAMED,
) -> Competition:
    """The predictions for the test rows, and the evidence for the write-up.

    The `test` rows have the same columns in the same order, with the same codes for text.
    """
    given = Examples(columns, labels)
    screening = screen(given, options, test)
    train, kept = screening.repairs.labelled(given)
    if len(train) < MINIMUM_ROWS:
        raise Problem(f"Only {len(train)} labels are not missing-value codes. Add labelled rows.")
    split = _split(given, test, screening, seed)
    held_out = split.held_out
    settings, workers = settings_for(split.fitting.labels), workers_for(len(split.fitting))

    progress.log.info(
        f"Training one model on all {len(train):,} rows, and one with {len(held_out):,} held out"
    )
    tasks = [(train, settings.final()), (split.fitting, settings)]
    final, untuned = fit_each(tasks, seed, workers, "Training")

    progress.log.info("Scoring it and simpler models on the held-out rows")
    time_column = screening.time_column if screening.are_later else None
    each = max(workers // 2, 1)
    jobs: list[Callable[[], Any]] = [
        partial(predict_by_rivals, split, time_column, seed, each),
        partial(_examine, untuned, split, each),
    ]
    by_rivals, (scored, predicted, rises, shuffled) = run_jobs(jobs, workers, "Scoring")
    ladder = rungs(split, by_rivals, predicted)

    progress.log.info("Changing one step of the recipe at a time")
    sample = split.fitting.take(slice(ablation.MOST_ROWS))
    brief = settings_for(sample.labels, settings.network.soap).brief()
    brief = replace(brief, steps=settings.steps, network_share=settings.network_share)
    trials = ablation.ablate(scored, sample, split, brief, seed, workers)

    otherwise = {
        cause: _score(_split(given, test, other, seed), settings, seed, workers)
        for cause, other in screening.alternatives(columns).items()
    }
    outliers = find_outliers(
        held_out.labels, predicted, "absolute", lambda at: naming.row(kept[split.positions[at]])
    )
    findings = [*screening.findings, *filter(None, [outliers])]
    cautions = cautions_for(findings, naming.label, ladder[-1].mae, otherwise, new_rows="test")
    if screening.are_later:
        cautions.insert(0, caution(macro="later_rows", column=name_at(columns, time_column)))

    return Competition(
        predictions=replace(final, tuning=scored.tuning).predict(screening.repairs(test), workers),
        rows=RowCounts(
            fitting=len(split.fitting),
            validation=len(split.validation),
            held_out=len(held_out),
            test=len(test[0].values),
            ablation=len(sample),
            importance=shuffled,
        ),
        columns=tuple(_describe(columns, scored, screening, rises)),
        actual=held_out.labels,
        predicted=predicted,
        ladder=ladder,
        ablation=trials,
        learnt=scored.members is not None,
        settings=settings,
        tuning=scored.tuning,
        log_unit=scored.target.log_unit,
        later_by=name_at(columns, time_column),
        group=name_at(columns, screening.group),
        doubts=tuple(cautions),
    )


def _examine(
    untuned: TreesAndNetworks, split: Split, workers: int
) -> tuple[TreesAndNetworks, Floats, dict[TwinSet, Estimate], int]:
    """The tuned model, its held-out predictions, each column's importance, and on how many rows."""
    model = tune(untuned, split.validation.columns, split.validation.labels)
    used = [each.position for each in model.encoder.column_roles if each.used]
    sets = twin_sets(split.fitting.take(slice(MOST_COMPARED)).columns, used)
    few = slice(max(PREDICTIONS // max(len(sets), 1), FEWEST_SHUFFLED))
    predict, shuffled = partial(model.predict, workers=workers), split.held_out.take(few)
    rises = importances(predict, shuffled, sets, split.clusters[few])
    return model, predict(split.held_out.columns), rises, len(shuffled)


def _split(given: Examples, test: Sequence[Column], screening: Screening, seed: int) -> Split:
    times = None if screening.time_column is None else test[screening.time_column].values
    return split_rows(screening.repairs.labelled(given)[0], screening.splitter(given, seed), times)


def _score(split: Split, settings: Hyperparameters, seed: int, workers: int) -> Estimate:
    model = fit_and_tune(split, settings, seed, workers)
    predicted = model.predict(split.held_out.columns, workers)
    return mae(split.held_out.labels, predicted, split.clusters)


def fit_and_tune(
    split: Split, settings: Hyperparameters, seed: int, workers: int
) -> TreesAndNetworks:
    """The model that is scored. The held-out rows play no part."""
    (model,) = fit_each([(split.fitting, settings)], seed, workers, "Training")
    return tune(model, split.validation.columns, split.validation.labels)


def _describe(
    columns: Sequence[Column],
    model: TreesAndNetworks,
    screening: Screening,
    rises: dict[TwinSet, Estimate],
) -> Iterator[ColumnReport]:
    led_by = {twin_set[0]: twin_set for twin_set in rises}
    inferred = {each.position: each for each in model.encoder.column_roles}
    for at, column in enumerate(columns):
        seen, twin_set = inferred[at], led_by.get(at, ())
        if cause := screening.repairs.aside.get(at):  # The model saw it emptied.
            role = Role.IDENTIFIER if cause is Cause.ROW_COUNTER else Role.SET_ASIDE
            values = filled(column.values)
            seen = ColumnRole(at, role, len(np.unique(values)), len(column.values) - len(values))
        yield ColumnReport(
            name=column.name,
            role=seen.role,
            steps=() if cause else model.encoder.steps_by_position[at],
            distinct=seen.distinct,
            empty=seen.empty,
            repeats=None if seen.repeats is None else columns[seen.repeats].name,
            importance=rises.get(twin_set),
            twins=tuple(columns[twin].name for twin in twin_set[1:]),
        )
