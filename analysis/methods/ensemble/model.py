"""Fitting the ensemble, and weighing its members by their out-of-fold errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, take
from analysis.methods.ensemble.members import (
    MODELS,
    NEED_SCIKIT_LEARN,
    Prepared,
    Preprocessing,
    Training,
)
from analysis.methods.ensemble.settings import Hyperparameters, Member, PipelineStep
from analysis.methods.processes import Job, LocalJob
from analysis.methods.splitting import Fold
from analysis.methods.target import Loss, possible
from analysis.methods.threads import JobRunner, run_jobs, workers_for

BLOCK = 10_000  # This many rows are predicted at once.
PIECES = 5  # The weights are themselves cross-validated, in this many folds.
PRIOR_ROWS = 25  # The weights are pulled towards the usual ones as if by this many rows.
LEAST_WEIGHT = 0.04  # A member that would get less is not worth fitting again.
SUM_TO_ONE = 1e3  # This is the weight of the equation that makes the weights add up to 1.
REWEIGHTINGS = 12


@dataclass(frozen=True)
class Ensemble:
    """A fitted model, which `fit` makes."""

    preprocessing: Preprocessing
    members: Mapping[Member, Callable[[Prepared], Floats]]
    settings: Hyperparameters
    labels: Floats  # The training labels show what predictions are possible.

    def __call__(self, columns: Sequence[Column]) -> Floats:
        weights = np.array([self.settings.weights[member] for member in self.members])
        return possible(weights @ self.apart(columns), self.labels)

    def apart(self, columns: Sequence[Column]) -> Floats:
        """Each member's predictions, (members, rows)."""

        def block(start: int) -> Floats:
            rows = self.preprocessing(take(columns, slice(start, start + BLOCK)))
            return np.array([predict(rows) for predict in self.members.values()])

        count = len(columns[0].values)
        jobs = [partial(block, start) for start in range(0, count, BLOCK)]
        return np.hstack([np.empty((len(self.members), 0)), *run_jobs(jobs, workers_for(count))])


@dataclass(frozen=True)
class Stacking:
    settings: Hyperparameters  # These have the weights that were learnt.
    out_of_fold: Floats  # Each comes from members and weights that did not see its row.
    of_only_fold: Ensemble | None  # If there was one fold, this is the model fitted to it.


def fit(examples: Examples, settings: Hyperparameters, seed: int, run: JobRunner) -> Ensemble:
    """Fit the members that have a weight."""
    weighted = [member for member, weight in settings.weights.items() if weight]
    return _fit(examples, weighted, settings, seed, run)


def stack(
    examples: Examples, folds: Sequence[Fold], settings: Hyperparameters, seed: int, run: JobRunner
) -> Stacking:
    """Weigh every member by its predictions for the scored rows of one fold after another."""
    members, model = list(settings.weights), None
    if len(folds) == 1:
        model = _fit(examples.take(folds[0][0]), members, settings, seed, run)
        apart = model.apart(examples.take(folds[0][1]).columns)
    else:
        jobs = []
        for fitted, scored in folds:
            preprocessing, training = _prepare(examples.take(fitted), members, settings, seed)
            rows = preprocessing(examples.take(scored).columns)
            jobs += [_job(_out_of_fold, member, training, rows) for member in members]
        predicted = run(jobs, "Fitting the ensemble")
        apart = np.array([np.hstack(predicted[at :: len(members)]) for at in range(len(members))])

    labels = examples.labels[np.hstack([scored for _, scored in folds])]
    usual = np.array(list(settings.weights.values()))
    learn = partial(weigh, usual=usual, loss=settings.loss)
    unseen = usual @ apart
    if len(labels) > 1:
        for held in np.array_split(np.arange(len(labels)), PIECES):
            unseen[held] = (
                learn(np.delete(apart, held, 1), np.delete(labels, held)) @ apart[:, held]
            )
    weights = dict(zip(members, learn(apart, labels).tolist(), strict=True))
    learnt = replace(settings, weights=weights)
    if model:
        weighted = {member: each for member, each in model.members.items() if weights[member]}
        model = replace(model, members=weighted, settings=learnt)
    return Stacking(learnt, possible(unseen, examples.labels), model)


def weigh(predictions: Floats, labels: Floats, usual: Floats, loss: Loss) -> Floats:
    """The weights, not negative and adding up to 1, of the average that errs least.

    The `predictions` are (members, rows). The `usual` weights are assumed when the rows cannot
    tell. Absolute loss is reached by iteratively reweighted least squares.
    """
    errors = (predictions - labels).T
    errors /= np.abs(errors).max() or 1
    weights, pull = usual, np.sqrt(PRIOR_ROWS / len(labels))
    for _ in range(REWEIGHTINGS if loss == "absolute" else 1):
        rows = errors
        if loss == "absolute":
            sizes = np.abs(errors @ weights)
            rows = errors / np.sqrt(sizes.clip(np.median(sizes) / 10 + 1e-12))[:, None]
        norms = np.linalg.norm(rows, axis=0)
        rows = rows / max(norms.min(), 1e-6 * norms.max(), 1e-300)
        system = np.vstack([rows, pull * np.eye(len(usual)), np.full(len(usual), SUM_TO_ONE)])
        weights = nnls(system, np.hstack([np.zeros(len(rows)), pull * usual, SUM_TO_ONE]))[0]
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()


def _fit(
    examples: Examples,
    members: Sequence[Member],
    settings: Hyperparameters,
    seed: int,
    run: JobRunner,
) -> Ensemble:
    preprocessing, training = _prepare(examples, members, settings, seed)
    fitted = run([_job(_fit_member, each, training) for each in members], "Fitting the ensemble")
    return Ensemble(
        preprocessing, dict(zip(members, fitted, strict=True)), settings, examples.labels
    )


def _prepare(
    examples: Examples, members: Sequence[Member], settings: Hyperparameters, seed: int
) -> tuple[Preprocessing, Training]:
    if PipelineStep.TRIMMING in settings.steps:
        distance = np.abs(examples.labels - np.median(examples.labels))
        examples = examples.take(distance <= np.quantile(distance, 1 - settings.trimmed_share))
    preprocessing = Preprocessing(examples, members, settings)
    return preprocessing, Training(preprocessing(examples.columns), examples.labels, settings, seed)


def _job(work: Callable[..., Any], member: Member, *arguments: Any) -> Job:
    """Loading scikit-learn takes as long as several fits, so only this process does it."""
    return (LocalJob if member in NEED_SCIKIT_LEARN else partial)(work, member, *arguments)


def _fit_member(member: Member, training: Training) -> Callable[[Prepared], Floats]:
    return MODELS[member if training.can_learn else Member.CONSTANT](training)


def _out_of_fold(member: Member, training: Training, rows: Prepared) -> Floats:
    return _fit_member(member, training)(rows)
