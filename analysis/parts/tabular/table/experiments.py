"""Runs the study on a user's own table, and describes ridge regression in full."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from analysis import Caution, caution, progress
from analysis.methods import baselines, encoding
from analysis.methods.arrays import filled, one_blas_thread
from analysis.methods.columns import Examples, Predictor
from analysis.methods.encoding import Encoded
from analysis.methods.ensemble.settings import for_any_table
from analysis.methods.processes import on_all_cores
from analysis.methods.scores import Candidate
from analysis.methods.screening.association import find_collinear
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import Fold
from analysis.methods.target import is_yes_or_no, possible, suits_a_log
from analysis.parts.tabular.cautions import cautions_for
from analysis.parts.tabular.comparison import Contender, Fitted, fit_ensemble
from analysis.parts.tabular.inputs import StudySettings
from analysis.parts.tabular.partition import Partition
from analysis.parts.tabular.study import evaluate
from analysis.parts.tabular.table.files import OwnTable, nothing_to_use
from analysis.parts.tabular.table.result import TableStudy
from analysis.parts.tabular.table.ridge_model import (
    RidgeSettings,
    coefficients,
    fit_ridge,
    learning_curves,
)

MOST_EFFECTS = 4
INSEPARABLE = 0.999  # Milder collinearity is common, and is mentioned beside the coefficients.
MANY_NEGATIVE = 0.02
FEWEST_OUTCOMES, RARE = 10, 0.2  # Fewer test rows of an outcome this rare cannot give a score.


@one_blas_thread()
def solve(
    table: OwnTable, settings: StudySettings, of_ridge: RidgeSettings, is_quick: bool
) -> TableStudy:
    """The quick study leaves out the ensemble."""
    examples = table.train.examples
    progress.log.info(f"Fitting {len(examples):,} rows")
    if is_yes_or_no(filled(examples.labels)):
        settings = replace(settings, loss="squared")  # Absolute loss would give no probabilities.
    contenders: dict[Candidate, Contender] = {Candidate.RIDGE: partial(_ridge, table, of_ridge)}
    with ExitStack() as resources:
        if not is_quick:
            run = resources.enter_context(
                on_all_cores(len(examples), "analysis.methods.ensemble.model")
            )
            settings_of = partial(for_any_table, loss=settings.loss)
            contenders[Candidate.ENSEMBLE] = partial(fit_ensemble, settings_of, run)
        evaluation, lead = evaluate(table, table.screened(), settings, contenders, MOST_EFFECTS)

    fits, rows = lead.models.fits, lead.models.rows
    if not (ridge := fits[Candidate.RIDGE].model):
        raise nothing_to_use(table.name, table.target)
    labels, is_negative = rows.train.examples.labels, ridge(rows.test.examples.columns) < 0
    found = TableStudy(
        **vars(evaluation),
        is_yes_or_no=is_yes_or_no(rows.everything.labels),
        yes=table.yes,
        is_skewed=suits_a_log(labels),
        shares={} if is_quick else fits[Candidate.ENSEMBLE].model.settings.shares,
        collinear=find_collinear(rows.train.examples.columns),
        method=ridge.method,
        columns=[_as_read(at, each, lead.screening) for at, each in enumerate(ridge.encodings)],
        study=replace(ridge.study, weights=ridge.study.weights / ridge.scales[:, None]),
        coefficients=coefficients(ridge, rows.train.splitter.clusters),
        negative_share=float(is_negative.mean()) if labels.min() > 0 else 0.0,
        learning=learning_curves(ridge, of_ridge.repeats, settings.seed),
    )
    return replace(found, doubts=[*found.doubts, *_cautions(found, rows)])


def _ridge(
    table: OwnTable, settings: RidgeSettings, rows: Partition, folds: Sequence[Fold]
) -> Fitted:
    train = rows.train.examples
    encodings = encoding.plan(train.columns, table.options.keep)
    if not any(each.width for each in encodings):
        mean = partial(baselines.constant, "squared")
        return Fitted(mean(train), mean)
    ridge = fit_ridge(table.name, rows, encodings, settings)
    by_fold = zip(ridge.out_of_fold(folds), folds, strict=True)
    return Fitted(
        predict=_bounded(ridge, train),
        refit=lambda examples: _bounded(ridge.refitted(examples), examples),
        out_of_fold=np.hstack([possible(each, train.labels[on]) for each, (on, _) in by_fold]),
        model=ridge,
    )


def _bounded(predict: Predictor, examples: Examples) -> Predictor:
    return lambda columns: possible(predict(columns), examples.labels)


def _as_read(at: int, encoded: Encoded, screening: Screening) -> Encoded:
    """A column that was set aside has been emptied, and would otherwise pass for a constant."""
    role = screening.repairs.role_of(at)
    return Encoded(encoded.name, role, 0) if role else encoded


def _cautions(found: TableStudy, rows: Partition) -> Iterator[Caution]:
    target, share = found.target, rows.everything.labels.mean()
    if found.is_yes_or_no and min(share, 1 - share) < RARE:
        count = int(np.sum(found.score.actual == (share < 0.5)))
        if count < FEWEST_OUTCOMES:
            yield caution(macro="rare_outcome", target=target, count=count, rows=len(rows.test))
    if found.score.model is Candidate.RIDGE and found.negative_share >= MANY_NEGATIVE:
        yield caution(macro="negative_predictions", target=target, share=found.negative_share)
    if found.forecast and found.coverage.is_short:
        yield caution(macro="narrow_intervals", coverage=found.coverage)
    inseparable = (each for each in found.collinear if each.size >= INSEPARABLE)
    yield from cautions_for(inseparable, target, found.score.mae, {})
