"""The regressor: a weighted average of boosted trees and of a few networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.columns import Column
from analysis.methods.paired import Side, difference
from analysis.methods.regressor.features import Encoder, Features
from analysis.methods.regressor.network import Network
from analysis.methods.regressor.parallel import side_by_side
from analysis.methods.regressor.scaling import Inputs, Scaler
from analysis.methods.regressor.settings import Settings, Step, Tuning
from analysis.methods.regressor.target import Target
from analysis.methods.regressor.trees import Trees

BLOCK = 10_000  # rows predicted at once
SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Members:
    """What is averaged. They predict on the target's scale."""

    trees: Trees
    scaler: Scaler
    networks: list[Network]

    def predict(self, features: Features, tuning: Tuning) -> Floats:
        """(2, rows): the trees' predictions, and the networks'."""
        by_networks = self.by_networks(self.scaler(features), tuning.epochs)
        return np.array([self.trees.predict(features, tuning.rounds), by_networks])

    def by_networks(self, inputs: Inputs, epochs: int) -> Floats:
        return np.mean([network.predict(inputs, epochs) for network in self.networks], axis=0)


@dataclass(frozen=True)
class Regressor:
    encoder: Encoder
    target: Target
    members: Members | None  # None when there is nothing to learn: the median is predicted
    tuning: Tuning

    def predict(self, columns: Sequence[Column], workers: int = 1) -> Floats:
        return self.blend(self.predict_apart(columns, workers), self.tuning.network_share)

    def predict_apart(self, columns: Sequence[Column], workers: int = 1) -> Floats:
        """(2, rows), to be blended."""
        members, rows = self.members, len(columns[0].values)
        if members is None or rows == 0:
            return np.zeros((2, rows))

        def block(start: int) -> Floats:
            part = [column.take(slice(start, start + BLOCK)) for column in columns]
            return members.predict(self.encoder(part), self.tuning)

        return np.hstack(
            side_by_side([partial(block, at) for at in range(0, rows, BLOCK)], workers)
        )

    def blend(self, apart: Floats, network_share: float) -> Floats:
        return self.target.decode((1 - network_share) * apart[0] + network_share * apart[1])


def fit(
    columns: Sequence[Column], labels: Floats, settings: Settings, seed: int, workers: int = 1
) -> Regressor:
    if Step.TRIMMING in settings.steps:
        distance = np.abs(labels - np.median(labels))
        kept = distance <= np.quantile(distance, 1 - settings.trimmed_share)
        columns, labels = [column.take(kept) for column in columns], labels[kept]
    with one_blas_thread():
        encoder = Encoder(columns, settings)
    target = Target(labels, log=Step.LOG_TARGET in settings.steps)
    if labels.min() == labels.max() or not any(reading.used for reading in encoder.readings):
        return Regressor(encoder, target, None, settings.untuned)

    features, y = encoder(columns), target.encode(labels)
    scaler = Scaler(features, settings.network.pieces)
    inputs = scaler(features)
    absolute = Step.ABSOLUTE_LOSS in settings.steps
    first, *others = np.random.SeedSequence(seed).generate_state(1 + settings.network.count)
    jobs: list[Callable[[], Any]] = [partial(Trees, features, y, settings, first)]
    for each in others:
        network = Network(inputs, settings.network, absolute, each)
        jobs.append(partial(network.train, inputs, y))
    trees, *networks = side_by_side(jobs, workers)
    return Regressor(encoder, target, Members(trees, scaler, networks), settings.untuned)


def tune(model: Regressor, columns: Sequence[Column], labels: Floats) -> Regressor:
    """Stop either member early, or reweigh them, where these validation rows clearly prefer it."""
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

    (tuning,) = side_by_side([choose], workers=1)
    return replace(model, tuning=tuning)


def _unless_beaten(
    usual: Choice, outputs: Mapping[Choice, Floats], decode: Callable[[Floats], Floats], y: Floats
) -> Choice:
    """The best of many on a few rows is often only the luckiest, so it must win beyond noise."""
    predictions = {choice: decode(output) for choice, output in outputs.items()}
    best = min(predictions, key=lambda choice: np.abs(predictions[choice] - y).mean())
    wins = difference(y, predictions[best], predictions[usual]).side_of(0) is Side.BELOW
    return best if wins else usual
