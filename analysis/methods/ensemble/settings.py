"""The ensemble's hyper-parameters. They follow from the training labels, never from timing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from analysis.methods.arrays import Floats
from analysis.methods.target import Loss, suits_a_log

LARGE = 50_000  # From this many rows, the networks are wider and learn faster.


class Member(StrEnum):
    """The slowest come first, so that no core waits for one at the end."""

    SMOOTH_KERNEL = "smooth kernel"
    ROUGH_KERNEL = "rough kernel"
    FOREST = "forest"
    NETWORKS = "networks"
    BOOSTED_TREES = "boosted trees"
    ENCODED_TREES = "boosted trees on encoded residuals"
    LINEAR = "linear"
    CONSTANT = "constant"


SIMPLE = {Member.LINEAR: 0.0, Member.CONSTANT: 0.0}  # These get a weight only if they earn it.


class PipelineStep(StrEnum):
    """A step of the method that an experiment can add or take away."""

    DROP_REDUNDANT = "dropping redundant columns"
    CALENDAR = "calendar features"
    CODES = "whole numbers as categories"
    WORDS = "common words of free text"
    GROUPS = "out-of-fold group encodings"
    COOCCURRENCE = "co-occurrence coordinates"
    ABSOLUTE_LOSS = "absolute loss"
    LOG_TARGET = "a log target"
    TRIMMING = "dropping the most extreme labels"
    LARGER_TREES = "larger trees"
    TREES = "boosted trees"
    NETWORKS = "neural networks"


USUAL_STEPS = frozenset(PipelineStep) - {
    PipelineStep.LOG_TARGET,
    PipelineStep.TRIMMING,
    PipelineStep.LARGER_TREES,
}


@dataclass(frozen=True)
class TreeSettings:
    """The hyper-parameters of one model of boosted trees."""

    rounds: int
    leaves: int
    learning_rate: float
    rows_per_leaf: int
    features_tried: int = 15  # This many features are tried at each split.
    feature_shares: tuple[float, float] = (0.3, 0.8)  # These bound that, as shares of all.


@dataclass(frozen=True)
class NetworkSettings:
    """The hyper-parameters of the networks."""

    count: int  # This many networks are averaged, each from its own random start.
    epochs: int
    hidden: tuple[int, ...]  # These are the widths of the hidden layers.
    batch: int
    learning_rate: float  # After a warm-up, the rate falls linearly from this to 0.
    weight_decay: float
    pieces: int  # A number is cut into at most this many ramps, at its quantiles.
    embedding: int  # At most this many numbers are learnt for each level of a category.
    noise: float = 0.4  # Uniform noise of this width is added to the embeddings in training.
    level_dropout: float = 0.02  # Levels are hidden this often, so that the unseen one is learnt.
    rounding: float = 1.0  # Errors within this many median errors are squared, as in Huber's loss.
    logs: bool = False  # A skewed number may be given on a log scale too.
    soap: bool = False  # The optimiser is `Soap` or `AdamW`.


@dataclass(frozen=True)
class GroupSettings:
    """The hyper-parameters of the features that describe a category's levels."""

    folds: int = 5  # A training row is encoded from the folds that it is not in.
    smoothing: float = 10.0  # The prior that a group is ordinary is worth this many rows.
    paired_categories: int = 8  # Pairs are formed among this many of the strongest categories.
    pairs: int = 5  # This many of the pairs are kept.
    coordinates: int = 4  # A level's co-occurrence embedding has this many dimensions.


@dataclass(frozen=True)
class Hyperparameters:
    pilot: TreeSettings  # The groups encode the residuals of this quick first model.
    trees: TreeSettings
    network: NetworkSettings
    weights: Mapping[Member, float]  # Stacking starts from these, and replaces them.
    steps: frozenset[PipelineStep]
    groups: GroupSettings = GroupSettings()
    trimmed_share: float = 0.02  # Trimming drops this share of the rows.
    larger_by: int = 4  # Larger trees have this many times the leaves.
    extra_networks: int = 0  # The model that is fitted to all the rows gets this many more.

    @property
    def loss(self) -> Loss:
        return "absolute" if PipelineStep.ABSOLUTE_LOSS in self.steps else "squared"

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each kind of member, with the two kernels as one."""
        shares = dict[str, float]()
        for member, weight in self.weights.items():
            kind = "kernel" if member.endswith("kernel") else member.value
            shares[kind] = shares.get(kind, 0) + weight
        return shares

    def toggle(self, step: PipelineStep) -> "Hyperparameters":
        """Return these settings with `step` taken away if it is in use, and added if it is not."""
        return replace(self, steps=self.steps ^ {step})

    def final(self) -> "Hyperparameters":
        """The settings for all the rows. An average of more networks tends to err less."""
        count = self.network.count + self.extra_networks
        return replace(self, network=replace(self.network, count=count), extra_networks=0)

    def brief(self) -> "Hyperparameters":
        """Return settings with fewer and longer strides, for experiments that need many fits."""
        pilot = replace(self.pilot, rounds=self.pilot.rounds // 2, learning_rate=0.4)
        trees = replace(self.trees, rounds=30, learning_rate=0.2)
        network = replace(self.network, count=1, epochs=self.network.epochs // 2)
        if not network.soap:  # The rows are few, so a fit costs by the step and not by the row.
            trees = replace(trees, rounds=20, learning_rate=0.25)
            network = replace(network, batch=2 * network.batch, learning_rate=0.02)
        return replace(self, pilot=pilot, trees=trees, network=network)


def for_any_table(labels: Floats, loss: Loss) -> Hyperparameters:
    """The settings with the most kinds of member. Among so many, one small network is enough."""
    settings = settings_for(labels)
    settings = settings if loss == "absolute" else settings.toggle(PipelineStep.ABSOLUTE_LOSS)
    weights = dict.fromkeys(list(Member)[:5], 0.2) | SIMPLE
    network = settings.network if len(labels) >= LARGE else replace(settings.network, count=1)
    return replace(settings, weights=weights, network=network)


def settings_for(labels: Floats, soap: bool = False) -> Hyperparameters:
    """The competition's settings, which rest on trees and networks under absolute loss.

    They grow with √n, since more rows support a larger model in fewer passes. With `soap`,
    the networks are trained as on a large table even if this one is not.
    """
    rows = len(labels)
    root, large = rows**0.5, rows >= LARGE
    leaves = _clamp(root / 6, 6, 63)
    rows_per_leaf = _clamp(root / 4, 6, 50)
    rounds, rate = (60, 0.2) if large else (90, _clamp(root / 4.5, 10, 15) / 100)
    weights = {Member.ENCODED_TREES: 0.2, Member.NETWORKS: 0.8}
    if not large:  # Few rows may show no more than a straight line does, or nothing at all.
        weights = dict.fromkeys(weights, 0.5) | SIMPLE
    return Hyperparameters(
        pilot=TreeSettings(_clamp(root / 4, 10, 25), min(leaves, 31), 0.25, rows_per_leaf),
        trees=TreeSettings(rounds, leaves, rate, rows_per_leaf),
        network=_networks_for(rows, soap or large),
        weights=weights,
        steps=USUAL_STEPS | {PipelineStep.LOG_TARGET} if suits_a_log(labels) else USUAL_STEPS,
        groups=GroupSettings(coordinates=8 if large else 4),
        extra_networks=2 if large else 0,
    )


def _networks_for(rows: int, soap: bool) -> NetworkSettings:
    root = rows**0.5
    small = NetworkSettings(
        count=2,
        epochs=_clamp(200 / root**0.5, 4, 60),
        hidden=(64, 32),
        batch=_clamp(root * 2, 16, 512),
        learning_rate=0.01,
        weight_decay=0.3,
        pieces=_clamp(root / 20, 1, 8),
        embedding=6,
    )
    if not soap:  # On few rows, networks that learn faster only learn more of the noise.
        return small
    quick = replace(
        small,
        epochs=_clamp(120 / root**0.5, 2, 60),
        batch=_clamp(root * 3, 16, 768),
        learning_rate=0.014,
        weight_decay=0.2,
        pieces=4,
        logs=True,
        soap=True,
    )
    wide = replace(quick, hidden=(128, 32), weight_decay=0.05, noise=0.3)
    return wide if rows >= LARGE else quick


def _clamp(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)
