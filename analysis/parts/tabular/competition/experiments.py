"""Runs the study on the competition's files, and tries each step of the model."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from analysis import Problem, progress
from analysis.methods.arrays import filled, one_blas_thread
from analysis.methods.columns import Column, Fit
from analysis.methods.ensemble.features import Encoder
from analysis.methods.ensemble.settings import settings_for
from analysis.methods.roles import ColumnRole
from analysis.methods.scores import Candidate
from analysis.methods.screening.findings import Repairs
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import Fold
from analysis.methods.target import Target
from analysis.methods.threads import in_threads
from analysis.parts.tabular.comparison import Contender, Fitted, fit_ensemble
from analysis.parts.tabular.competition import ablation
from analysis.parts.tabular.competition.files import MINIMUM_ROWS
from analysis.parts.tabular.competition.result import ColumnReport, Competition, RowCounts
from analysis.parts.tabular.competition.rivals import rivals
from analysis.parts.tabular.evaluation import Driver
from analysis.parts.tabular.inputs import StudySettings, TableData
from analysis.parts.tabular.partition import Partition
from analysis.parts.tabular.study import evaluate

HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 40_000
MOST_AHEAD = 1 / 3  # At most this share is held out to reach as far ahead as the test rows do.
VALIDATION_SHARE, MOST_VALIDATION = 0.125, 3_000  # The share is of the rows that are not held out.


@one_blas_thread()
def solve(table: TableData, seed: int) -> Competition:
    """The predictions for the test rows, and the evidence for the write-up."""
    screening = table.screened()
    if (count := len(screening.repairs.labelled(table.train.examples)[1])) < MINIMUM_ROWS:
        raise Problem(f"Only {count} labels are not missing-value codes. Add labelled rows.")
    holdout = _holdout(table, screening, count)
    validation = min(VALIDATION_SHARE, MOST_VALIDATION / (1 - holdout) / count)
    settings = StudySettings("competition", "absolute", seed, holdout, validation=validation)
    contenders: dict[Candidate, Contender] = {
        n: partial(_rival, f) for n, f in rivals(seed).items()
    }
    contenders[Candidate.ENSEMBLE] = partial(fit_ensemble, settings_for, in_threads(count))
    progress.log.info(
        f"Training our model and simpler ones, with some of the {count:,} rows held out"
    )
    evaluation, lead = evaluate(table, screening, settings, contenders)

    rows, model = lead.models.rows, lead.models.recommended.model
    encoder, fitting = model.preprocessing.encoder, len(rows.train) - len(lead.models.scored)
    learnt = bool(np.ptp(model.labels) and any(each.used for each in encoder.column_roles))
    progress.log.info("Changing one step of the recipe at a time")
    return Competition(
        **vars(evaluation),
        rows=RowCounts(
            fitting=fitting,
            validation=len(lead.models.scored),
            held_out=len(rows.test),
            test=len(table.new.columns[0].values) if table.new else 0,
            ablation=min(len(rows.train), ablation.MOST_ROWS),
            importance=max((driver.rows for driver in evaluation.drivers), default=0),
        ),
        columns=tuple(
            _describe(table.train.examples.columns, encoder, screening.repairs, evaluation.drivers)
        ),
        ablation=ablation.ablate(model, rows) if learnt else (),
        learnt=learnt,
        settings=model.settings,
        log_unit=Target(model.labels, log=True).log_unit,
    )


def _holdout(table: TableData, screening: Screening, rows: int) -> float:
    """For later test rows, as long a period is held out as the one that they reach over."""
    share, at = min(HELD_OUT_SHARE, MOST_HELD_OUT / rows), screening.time_column
    if not (screening.are_later and table.new and at is not None):
        return share
    times = table.train.examples.columns[at].values
    start = 2 * np.nanmax(times) - np.nanmax(table.new.columns[at].values)
    return float(np.clip(np.mean(times > start), share, MOST_AHEAD))


def _rival(fit: Fit, rows: Partition, folds: Sequence[Fold]) -> Fitted:
    return Fitted(fit(rows.train.examples), fit)


def _describe(
    columns: Sequence[Column], encoder: Encoder, repairs: Repairs, drivers: Sequence[Driver]
) -> Iterator[ColumnReport]:
    inferred = {each.position: each for each in encoder.column_roles}
    used = [columns[at].name for at in sorted(inferred) if inferred[at].used]
    # A set of twins is listed under the first of them that the model uses.
    sets = ([name for name in (d.name, *d.twins) if name in used] for d in drivers)
    led_by = {own[0]: (d.rise, own[1:]) for own, d in zip(sets, drivers, strict=True) if own}
    for at, column in enumerate(columns):
        seen, (rise, twins) = inferred[at], led_by.get(column.name, (None, []))
        if role := repairs.role_of(at):  # The model saw it emptied.
            values = filled(column.values)
            seen = ColumnRole(at, role, len(np.unique(values)), len(column.values) - len(values))
        yield ColumnReport(
            name=column.name,
            role=seen.role,
            steps=() if role else encoder.steps_by_position[at],
            distinct=seen.distinct,
            empty=seen.empty,
            repeats=None if seen.repeats is None else columns[seen.repeats].name,
            importance=rise,
            twins=tuple(twins),
        )
