"""The regressor's hyper-parameters. They follow from the training labels, never from the clock."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats

LARGE = 50_000  # From this many rows, the networks are wider and learn faster.
SKEW = 1.5  # Labels are skewed if they reach this much further above their median than below.


class Step(StrEnum):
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


USUAL_STEPS = frozenset(Step) - {Step.LOG_TARGET, Step.TRIMMING, Step.LARGER_TREES}


@dataclass(frozen=True)
class TreeSettings:
    """The hyper-parameters of one model of boosted trees.

    Attributes:
        rounds: The most trees to use. The validation rows may choose fewer.
        leaves: The most leaves in a tree.
        learning_rate: The factor that shrinks each tree's contribution.
        rows_per_leaf: The fewest training rows in a leaf.
        features_tried: How many features are tried at each split.
        feature_shares: The least and the greatest share of all the features that this may be.
    """

    rounds: int
    leaves: int
    learning_rate: float
    rows_per_leaf: int
    features_tried: int = 15
    feature_shares: tuple[float, float] = (0.3, 0.8)


@dataclass(frozen=True)
class NetworkSettings:
    """The hyper-parameters of the networks.

    Attributes:
        count: How many networks are averaged, each from its own random start.
        epochs: The most passes over the rows. The validation rows may choose fewer.
        hidden: The width of each hidden layer.
        batch: The most rows in one step.
        learning_rate: The rate from which the steps fall linearly to 0, after a warm-up.
        weight_decay: The strength of AdamW's decay.
        pieces: The most ramps that a number is cut into at its quantiles.
        embedding: The most numbers that are learnt for each level of a category.
        noise: The width of the uniform noise that is added to embeddings in training.
        level_dropout: How often a level is hidden, so that the unseen level is learnt too.
        rounding: Errors within this many median errors are squared, as in Huber's loss.
        logs: Whether a skewed number is also given on a log scale.
        soap: Whether AdamW steps along the principal axes of each layer's gradients.
    """

    count: int
    epochs: int
    hidden: tuple[int, ...]
    batch: int
    learning_rate: float
    weight_decay: float
    pieces: int
    embedding: int
    noise: float = 0.4
    level_dropout: float = 0.02
    rounding: float = 1.0
    logs: bool = False
    soap: bool = False


@dataclass(frozen=True)
class GroupSettings:
    """The hyper-parameters of the features that describe a category's levels.

    Attributes:
        folds: The number of folds. A training row is encoded from the folds that it is not in.
        smoothing: How many rows' worth of belief there is that a group is ordinary.
        paired_categories: Pairs are formed among this many of the most telling categories.
        pairs: This many of the pairs are kept.
        coordinates: How many coordinates a level gets from its co-occurrence counts.
    """

    folds: int = 5
    smoothing: float = 10.0
    paired_categories: int = 8
    pairs: int = 5
    coordinates: int = 4


@dataclass(frozen=True)
class Tuning:
    """The only choices that validation rows make.

    Attributes:
        rounds: How many of the trees are used.
        epochs: The epoch at which the networks are stopped.
        network_share: The networks' weight in the final average. The trees have the rest.
    """

    rounds: int
    epochs: int
    network_share: float


@dataclass(frozen=True)
class Hyperparameters:
    """All of the regressor's hyper-parameters.

    Attributes:
        scout: The settings of a quick first model, whose residuals the groups encode.
        trees: The settings of the main boosted trees.
        network: The settings of the networks.
        network_share: The networks' weight in the final average, before tuning.
        steps: The steps that are in use.
        groups: The settings of the features made from categories.
        trimmed_share: The share of the rows that `Step.TRIMMING` drops.
        larger_by: The factor by which `Step.LARGER_TREES` multiplies the leaves.
        extra_networks: How many more networks the model gets when it is fitted to all the rows.
    """

    scout: TreeSettings
    trees: TreeSettings
    network: NetworkSettings
    network_share: float
    steps: frozenset[Step]
    groups: GroupSettings = GroupSettings()
    trimmed_share: float = 0.02
    larger_by: int = 4
    extra_networks: int = 0

    @property
    def untuned(self) -> Tuning:
        """The tuning that uses every round and epoch, and the usual share."""
        return Tuning(self.trees.rounds, self.network.epochs, self.network_share)

    def toggle(self, step: Step) -> "Hyperparameters":
        """Return these settings with `step` taken away if it is in use, and added if it is not."""
        return replace(self, steps=self.steps ^ {step})

    def final(self) -> "Hyperparameters":
        """Return the settings for all the rows. An average of more networks tends to err less."""
        count = self.network.count + self.extra_networks
        return replace(self, network=replace(self.network, count=count), extra_networks=0)

    def brief(self) -> "Hyperparameters":
        """Return settings with fewer and longer strides, for experiments that need many fits."""
        scout = replace(self.scout, rounds=self.scout.rounds // 2, learning_rate=0.4)
        trees = replace(self.trees, rounds=30, learning_rate=0.2)
        network = replace(self.network, count=1, epochs=self.network.epochs // 2)
        if not network.soap:  # The rows are few, so a fit costs by the step and not by the row.
            trees = replace(trees, rounds=20, learning_rate=0.25)
            network = replace(network, batch=2 * network.batch, learning_rate=0.02)
        return replace(self, scout=scout, trees=trees, network=network)


def settings_for(labels: Floats, soap: bool = False) -> Hyperparameters:
    """Choose the hyper-parameters. More rows support a larger model, and need fewer passes.

    Args:
        labels: The training labels, (n,).
        soap: Whether the networks are trained as on a large table, even if this one is not.

    Returns:
        Hyperparameters that grow with √n between fixed bounds, with a log target if the labels are
        positive and skewed.
    """
    rows = len(labels)
    root, large = rows**0.5, rows >= LARGE
    leaves = _clamp(root / 6, 6, 63)
    rows_per_leaf = _clamp(root / 4, 6, 50)
    rounds, rate = (60, 0.2) if large else (90, _clamp(root / 4.5, 10, 15) / 100)
    return Hyperparameters(
        scout=TreeSettings(_clamp(root / 4, 10, 25), min(leaves, 31), 0.25, rows_per_leaf),
        trees=TreeSettings(rounds, leaves, rate, rows_per_leaf),
        network=_networks_for(rows, soap or large),
        network_share=0.8 if large else 0.5,
        steps=USUAL_STEPS | {Step.LOG_TARGET} if suits_a_log(labels) else USUAL_STEPS,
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


def suits_a_log(labels: Floats) -> bool:
    """Return whether the `labels`, (n,), are positive and skewed, so that effects multiply."""
    low, middle, high = np.quantile(labels, [0.1, 0.5, 0.9])
    return bool(labels.min() >= 0 and low > 0 and high - middle > SKEW * (middle - low))


def _clamp(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)
