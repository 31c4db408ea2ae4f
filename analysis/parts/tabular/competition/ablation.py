"""The ablation study: the model refitted with one step changed at a time.

The trials are scored on the held-out rows, so nothing is ever chosen by their outcome.
"""

from functools import partial

from analysis.methods.arrays import Floats
from analysis.methods.columns import Examples
from analysis.methods.paired import difference, mae
from analysis.methods.threads import run_jobs
from analysis.methods.trees_and_networks.ensemble import TreesAndNetworks, fit
from analysis.methods.trees_and_networks.settings import Hyperparameters, PipelineStep
from analysis.parts.tabular.competition.result import AblationTrial
from analysis.parts.tabular.competition.split import Split

MOST_ROWS = 15_000


def ablate(
    model: TreesAndNetworks,
    sample: Examples,
    split: Split,
    settings: Hyperparameters,
    seed: int,
    workers: int,
) -> tuple[AblationTrial, ...]:
    """One trial for each step that does something in `model`, or could."""
    if model.members is None:
        return ()
    refitted = {PipelineStep.ABSOLUTE_LOSS, PipelineStep.TRIMMING, PipelineStep.LARGER_TREES}
    refitted.update(*model.encoder.steps_by_position.values())
    if sample.labels.min() >= 0:
        refitted.add(PipelineStep.LOG_TARGET)
    steps = [step for step in PipelineStep if step in refitted]

    def attempt(settings: Hyperparameters) -> list[Floats]:
        """The predictions of the blend, of the trees alone and of the networks alone."""
        trial = fit(sample.columns, sample.labels, settings, seed)
        apart = trial.predict_apart(split.held_out.columns)
        return [trial.blend(apart, share) for share in (settings.network_share, 0, 1)]

    recipes = [settings, *map(settings.toggle, steps)]
    (usual, trees, networks), *others = run_jobs(
        [partial(attempt, recipe) for recipe in recipes], workers, "Trials"
    )
    changed = {step: blend for step, (blend, _, _) in zip(steps, others, strict=True)}
    changed |= {PipelineStep.TREES: networks, PipelineStep.NETWORKS: trees}
    return tuple(
        _trial(step, step in settings.steps, split, usual, other) for step, other in changed.items()
    )


def _trial(
    step: PipelineStep, adopted: bool, split: Split, usual: Floats, changed: Floats
) -> AblationTrial:
    with_it, without = (usual, changed) if adopted else (changed, usual)
    actual = split.held_out.labels
    change = difference(actual, with_it, without, split.clusters)
    return AblationTrial(
        step, adopted, mae(actual, with_it).value, mae(actual, without).value, change
    )
