"""Fitting and tuning a weighted average of boosted trees and a few networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples
from analysis.methods.paired import Side, difference
from analysis.methods.target import Target
from analysis.methods.threads import run_jobs
from analysis.methods.trees_and_networks.features import Encoder, Features
from analysis.methods.trees_and_networks.network import Network
from analysis.methods.trees_and_networks.scaling import Inputs, Scaler
from analysis.methods.trees_and_networks.settings import Hyperparameters, PipelineStep, Tuning
from analysis.methods.trees_and_networks.trees import Trees

BLOCK = 10_000  # This many rows are predicted at once.
SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)  # Tuning tries giving the networks each of these shares.

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Members:
    """The models that are averaged. They predict on the scale of `Target.encode`."""

    trees: Trees
    scaler: Scaler
    networks: list[Network]

    def predict(self, features: Features, tuning: Tuning) -> Floats:
        """The trees' predictions above the networks' mean prediction, (2, rows)."""
        by_networks = self.by_networks(self.scaler(features), tuning.epochs)
        return np.array([self.trees.predict(features, tuning.rounds), by_networks])

    def by_networks(self, inputs: Inputs, epochs: int) -> Floats:
        return np.mean([network.predict(inputs, epochs) for network in self.networks], axis=0)


@dataclass(frozen=True)
class TreesAndNetworks:
    """A fitted model, which `fit` makes. The number of `workers` never changes a result."""

    encoder: Encoder
    target: Target
    members: Members | None  # With nothing to learn there are none, and the median is predicted.
    tuning: Tuning

    def predict(self, columns: Sequence[Column], workers: int = 1) -> Floats:
        return self.blend(self.predict_apart(columns, workers), self.tuning.network_share)

    def predict_apart(self, columns: Sequence[Column], workers: int = 1) -> Floats:
        """What `Members.predict` gives, for `blend` to combine."""
        members, rows = self.members, len(columns[0].values)
        if members is None or rows == 0:
            return np.zeros((2, rows))

        def block(start: int) -> Floats:
            taken = [column.take(slice(start, start + BLOCK)) for column in columns]
            return members.predict(self.encoder(taken), self.tuning)

        return np.hstack(run_jobs([partial(block, at) for at in range(0, rows, BLOCK)], workers))

    def blend(self, apart: Floats, network_share: float) -> Floats:
        """The weighted average, in the labels' units."""
        return self.target.decode((1 - network_share) * apart[0] + network_share * apart[1])


def fit(
    columns: Sequence[Column],
    labels: Floats,
    settings: Hyperparameters,
    seed: int,
    workers: int = 1,
) -> TreesAndNetworks:
    """Train a model, which uses all its rounds and epochs until `tune` says otherwise."""
    (model,) = fit_each([(Examples(columns, labels), settings)], seed, workers)
    return model


def fit_each(
    tasks: Sequence[tuple[Examples, Hyperparameters]], seed: int, workers: int, doing: str = ""
) -> list[TreesAndNetworks]:
    """Fit several models. Their members share one queue, so that no thread idles."""
    pending = run_jobs([partial(_PendingFit, *task, seed) for task in tasks], workers)
    fitted = iter(run_jobs([job for each in pending for job in each.jobs], workers, doing))
    return [each.model(*islice(fitted, len(each.jobs))) for each in pending]


class _PendingFit:
    """A model whose features are ready, with a job to fit its trees and one for each network."""

    def __init__(self, examples: Examples, settings: Hyperparameters, seed: int) -> None:
        if PipelineStep.TRIMMING in settings.steps:
            distance = np.abs(examples.labels - np.median(examples.labels))
            examples = examples.take(distance <= np.quantile(distance, 1 - settings.trimmed_share))
        labels, encoder = examples.labels, Encoder(examples.columns, settings)
        target = Target(labels, log=PipelineStep.LOG_TARGET in settings.steps)
        self._bare = TreesAndNetworks(encoder, target, None, settings.untuned)
        self.jobs: list[Callable[[], Any]] = []
        if labels.min() == labels.max() or not any(each.used for each in encoder.column_roles):
            return

        features, y = encoder(examples.columns), target.encode(labels)
        self._scaler = Scaler(features, settings.network)
        inputs, absolute = self._scaler(features), PipelineStep.ABSOLUTE_LOSS in settings.steps
        first, *others = np.random.SeedSequence(seed).generate_state(1 + settings.network.count)
        self.jobs.append(partial(Trees, features, y, settings, first))
        for each in others:
            network = Network(inputs, settings.network, absolute, each)
            self.jobs.append(partial(network.train, inputs, y))

    def model(self, trees: Trees | None = None, *networks: Network) -> TreesAndNetworks:
        if trees is None:
            return self._bare
        return replace(self._bare, members=Members(trees, self._scaler, list(networks)))


def tune(model: TreesAndNetworks, columns: Sequence[Column], labels: Floats) -> TreesAndNetworks:
    """Stop either member early, or reweigh them, where validation rows clearly prefer it."""
    members, usual = model.members, model.tuning
    if members is None:
        return model

    def choose() -> Tuning:
        features, decode = model.encoder(columns), model.target.decode
        inputs = members.scaler(features)
        trees = dict(enumerate(members.trees.stages(features), start=1))
        networks = {done: members.by_networks(inputs, done) for done in range(1, usual.epochs + 1)}
        rounds = _unless_beaten(usual.rounds, trees, decode, labels)
        epochs = _unless_beaten(usual.epochs, networks, decode, labels)
        blends = {
            share: (1 - share) * trees[rounds] + share * networks[epochs]
            for share in (usual.network_share, *SHARES)
        }
        return Tuning(rounds, epochs, _unless_beaten(usual.network_share, blends, decode, labels))

    (tuning,) = run_jobs([choose], workers=1)
    return replace(model, tuning=tuning)


def _unless_beaten(
    usual: Choice, outputs: Mapping[Choice, Floats], decode: Callable[[Floats], Floats], y: Floats
) -> Choice:
    """The best of many on a few rows is often only the luckiest, so it must win beyond noise."""
    predictions = {choice: decode(output) for choice, output in outputs.items()}
    best = min(predictions, key=lambda choice: np.abs(predictions[choice] - y).mean())
    wins = difference(y, predictions[best], predictions[usual]).side_of(0) is Side.BELOW
    return best if wins else usual
