"""The ablation study: the model refitted with one step changed at a time.

The trials are scored on the held-out rows, so nothing is ever chosen by their outcome.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.ensemble.model import Ensemble, fit
from analysis.methods.ensemble.settings import Hyperparameters, PipelineStep, settings_for
from analysis.methods.paired import difference, mae
from analysis.methods.threads import in_threads
from analysis.parts.tabular.competition.result import AblationTrial
from analysis.parts.tabular.partition import Partition

MOST_ROWS = 15_000
ALWAYS_TRIED = (PipelineStep.ABSOLUTE_LOSS, PipelineStep.TRIMMING, PipelineStep.LARGER_TREES)


def ablate(model: Ensemble, rows: Partition) -> tuple[AblationTrial, ...]:
    """One trial for each step that does something in `model`, or could."""
    seed, test = rows.train.splitter.seed, rows.test.examples
    sample = rows.train.examples.take(
        np.random.default_rng(seed).permutation(len(rows.train))[:MOST_ROWS]
    )
    brief = settings_for(sample.labels, model.settings.network.soap).brief()
    brief = replace(brief, steps=model.settings.steps, weights=settings_for(model.labels).weights)
    tried = {*ALWAYS_TRIED}.union(*model.preprocessing.encoder.steps_by_position.values())
    tried |= {PipelineStep.LOG_TARGET} if sample.labels.min() >= 0 else set()
    steps = [step for step in PipelineStep if step in tried]

    def attempt(settings: Hyperparameters) -> Floats:
        """The predictions of the trees above those of the networks."""
        return fit(sample, settings, seed, in_threads(0)).apart(test.columns)

    jobs = [partial(attempt, settings) for settings in (brief, *map(brief.toggle, steps))]
    (trees, networks), *others = in_threads(len(rows.train))(jobs, "Trials")
    weights = np.array([weight for weight in brief.weights.values() if weight])
    usual, changed = weights @ (trees, networks), dict(zip(steps, weights @ others, strict=True))
    changed |= {PipelineStep.TREES: networks, PipelineStep.NETWORKS: trees}

    def trial(step: PipelineStep) -> AblationTrial:
        adopted = step in brief.steps
        pair = (usual, changed[step]) if adopted else (changed[step], usual)
        change = difference(test.labels, *pair, rows.test.splitter.clusters)
        errors = (mae(test.labels, predicted).value for predicted in pair)
        return AblationTrial(step, adopted, next(errors), next(errors), change)

    return tuple(map(trial, changed))
