"""Fits the rules of thumb and a front end's models to the same folds and training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.methods import baselines
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Examples, Fit, Predictor
from analysis.methods.ensemble.model import fit, stack
from analysis.methods.ensemble.settings import Hyperparameters
from analysis.methods.scores import Candidate, Comparison, Scored
from analysis.methods.splitting import SMALL_SHARE, Fold, SplitOrder
from analysis.methods.threads import JobRunner, run_jobs, workers_for
from analysis.parts.tabular.inputs import StudySettings
from analysis.parts.tabular.partition import Partition


@dataclass(frozen=True)
class Fitted:
    """A model that has been fitted to the training rows."""

    predict: Predictor
    refit: Fit
    out_of_fold: Floats | None = None  # A model without these is shown, but never recommended.
    model: Any = None  # This is the fitted object, for a front end that describes it.


Contender = Callable[[Partition, Sequence[Fold]], Fitted]


@dataclass(frozen=True)
class FittedModels:
    """A comparison, with the fitted models behind it."""

    rows: Partition
    fits: Mapping[Candidate, Fitted]
    comparison: Comparison
    scored: Ints  # These are the training rows that the folds scored, in that order.

    @property
    def recommended(self) -> Fitted:
        return self.fits[self.comparison.model]


def compare(
    rows: Partition,
    contenders: Mapping[Candidate, Contender],
    time_column: int | None,
    settings: StudySettings,
) -> FittedModels:
    """Score every model out of fold, which picks one, and on the test rows, which judge it."""
    train, splitter, loss = rows.train.examples, rows.train.splitter, settings.loss
    folds = splitter.folds_to_compare()
    if settings.validation:
        at_random = replace(splitter, order=SplitOrder.RANDOM)
        folds = [at_random.hold_out(round(settings.validation * len(train)))]
    fits = {}
    for name, rule in baselines.rules_of_thumb(
        train.columns, loss, rows.order, time_column
    ).items():
        unseen = None if settings.validation else baselines.out_of_fold(rule, train, folds)
        fits[name] = Fitted(rule(train), rule, unseen)
    jobs = [partial(contender, rows, folds) for contender in contenders.values()]
    fitted = run_jobs(jobs[::-1], workers_for(len(train)))[::-1]  # The last is the slowest.
    fits |= zip(contenders, fitted, strict=True)

    on_folds = {name: own.out_of_fold for name, own in fits.items() if own.out_of_fold is not None}
    test, clusters = rows.test.examples, rows.test.splitter.clusters
    on_test = {
        m: Scored(m, test.labels, f.predict(test.columns), clusters, loss) for m, f in fits.items()
    }
    comparison = Comparison.of_folds(on_folds, train.labels, splitter, folds, loss)
    scored = np.hstack([held for _, held in folds])
    return FittedModels(rows, fits, replace(comparison, on_test=on_test), scored)


def fit_ensemble(
    settings_of: Callable[[Floats], Hyperparameters],
    run: JobRunner,
    rows: Partition,
    folds: Sequence[Fold],
) -> Fitted:
    """If one small fold has weighed the members, the model that it scored is not fitted again."""
    train, seed = rows.train.examples, rows.train.splitter.seed
    stacking = stack(train, folds, settings_of(train.labels[folds[0][0]]), seed, run)
    model = stacking.of_only_fold
    if not model or len(folds[0][1]) > SMALL_SHARE * len(train):
        model = fit(train, stacking.settings, seed, run)

    def refit(examples: Examples) -> Predictor:
        return fit(examples, stacking.settings.final(), seed, run)

    return Fitted(model, refit, stacking.out_of_fold, model)
