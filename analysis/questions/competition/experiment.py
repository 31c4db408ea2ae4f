"""Fit, score on rows kept back, experiment, and refit on every row."""

from collections.abc import Sequence

from analysis.methods.columns import Column
from analysis.methods.regressor.ensemble import Regressor, fit, tune
from analysis.methods.regressor.paired import Estimate
from analysis.methods.regressor.parallel import workers_for
from analysis.methods.regressor.settings import Settings, settings_for
from analysis.progress import log
from analysis.questions.competition import ablation
from analysis.questions.competition.importance import importances, rows_to_shuffle
from analysis.questions.competition.ladder import climb
from analysis.questions.competition.result import ColumnReport, Competition, Rows
from analysis.questions.competition.split import Examples, Split, split_rows


def run(train: Examples, test: Sequence[Column], seed: int) -> Competition:
    split = split_rows(train, seed)
    held_out = split.held_out
    settings, workers = settings_for(len(split.fitting)), workers_for(len(split.fitting))

    log.info(f"Training on {len(split.fitting):,} rows, with {len(held_out):,} held out")
    model = fit_and_tune(split, settings, seed, workers)
    predicted = model.predict(held_out.columns, workers)

    log.info("Scoring simpler models on the same rows")
    ladder, ridge_penalty = climb(split, predicted, seed, workers)

    log.info("Changing one step of the recipe at a time")
    sample = split.fitting.take(slice(ablation.MOST_ROWS))
    brief = settings_for(len(sample)).brief()
    trials = ablation.ablate(model, sample, held_out, brief, seed, workers)

    log.info("Measuring which columns matter")
    shuffled = held_out.take(slice(rows_to_shuffle(model)))
    columns = _describe(train.columns, model, importances(model, shuffled, workers))

    log.info(f"Training on all {len(train):,} rows for the submission")
    final = fit(train.columns, train.labels, settings, seed, model.tuning, workers)
    return Competition(
        predictions=final.predict(test, workers),
        rows=Rows(
            fitting=len(split.fitting),
            validation=len(split.validation),
            held_out=len(held_out),
            test=len(test[0].values),
            ablation=len(sample),
            importance=len(shuffled),
        ),
        columns=columns,
        actual=held_out.labels,
        predicted=predicted,
        ladder=ladder,
        ablation=trials,
        learnt=model.members is not None,
        settings=settings,
        tuning=model.tuning,
        ablation_settings=brief,
        ridge_penalty=ridge_penalty,
    )


def fit_and_tune(split: Split, settings: Settings, seed: int, workers: int) -> Regressor:
    """The model that is scored. The held-out rows play no part."""
    model = fit(split.fitting.columns, split.fitting.labels, settings, seed, workers=workers)
    return tune(model, split.validation.columns, split.validation.labels)


def _describe(
    columns: Sequence[Column], model: Regressor, importance: dict[int, Estimate]
) -> tuple[ColumnReport, ...]:
    return tuple(
        ColumnReport(
            name=columns[reading.position].name,
            role=reading.role,
            steps=model.encoder.steps_by_position[reading.position],
            distinct=reading.distinct,
            empty=reading.empty,
            repeats=None if reading.repeats is None else columns[reading.repeats].name,
            importance=importance.get(reading.position),
        )
        for reading in sorted(model.encoder.readings, key=lambda reading: reading.position)
    )
