"""The regressor's hyper-parameters. They follow from the training labels, never from the clock."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats

LARGE = 50_000  # rows from which the networks are wider and more numerous
SKEW = 1.5  # labels are skewed if they reach this much further above their median than below


class Step(StrEnum):
    """A part of the recipe that an experiment can add or take away."""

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
    rounds: int  # at most; the validation rows may choose fewer
    leaves: int
    learning_rate: float
    rows_per_leaf: int
    features_tried: int = 15  # at each split, but always between these shares of them all:
    feature_shares: tuple[float, float] = (0.3, 0.8)


@dataclass(frozen=True)
class NetworkSettings:
    count: int  # networks averaged, each from its own random start
    epochs: int  # at most; the validation rows may choose fewer
    hidden: tuple[int, ...]
    batch: int
    learning_rate: float
    weight_decay: float
    pieces: int  # a number is cut at its quantiles into at most this many ramps
    embedding: int  # at most this many numbers are learnt for each level of a category
    noise: float = 0.4  # the width of the uniform noise added to embeddings in training
    level_dropout: float = 0.02  # how often a level is hidden, so that "unseen" is learnt too
    rounding: float = 1.0  # errors within this many median errors are squared, as in Huber's loss


@dataclass(frozen=True)
class GroupSettings:
    folds: int = 5
    smoothing: float = 10.0  # rows' worth of belief that a group is ordinary
    paired_categories: int = 8  # pairs are formed among this many categories
    pairs: int = 5  # and this many are kept
    coordinates: int = 4  # from the SVD of a category's co-occurrence counts


@dataclass(frozen=True)
class Tuning:
    """The only choices that validation rows make."""

    rounds: int
    epochs: int
    network_share: float  # of the final average; the trees have the rest


@dataclass(frozen=True)
class Settings:
    scout: TreeSettings  # a quick first model, whose residuals the groups encode
    trees: TreeSettings
    network: NetworkSettings
    network_share: float
    steps: frozenset[Step]
    groups: GroupSettings = GroupSettings()
    trimmed_share: float = 0.02  # of the rows, under Step.TRIMMING
    larger_by: int = 4  # times the leaves, under Step.LARGER_TREES

    @property
    def untuned(self) -> Tuning:
        return Tuning(self.trees.rounds, self.network.epochs, self.network_share)

    def toggle(self, step: Step) -> "Settings":
        return replace(self, steps=self.steps ^ {step})

    def brief(self) -> "Settings":
        """Fewer and longer strides, for experiments that need many fits."""
        trees = replace(
            self.trees, rounds=self.trees.rounds // 3, learning_rate=self.trees.learning_rate * 2
        )
        network = replace(self.network, count=1, epochs=self.network.epochs // 2)
        return replace(self, trees=trees, network=network)


def settings_for(labels: Floats) -> Settings:
    """More rows support a larger model, and need fewer passes."""
    rows = len(labels)
    root, large = rows**0.5, rows >= LARGE
    leaves = _clamp(root / 6, 6, 63)
    rows_per_leaf = _clamp(root / 4, 6, 50)
    return Settings(
        scout=TreeSettings(_clamp(root / 4, 10, 40), min(leaves, 31), 0.25, rows_per_leaf),
        trees=TreeSettings(_clamp(root * 2, 90, 200), leaves, 0.1, rows_per_leaf),
        network=NetworkSettings(
            count=4 if large else 2,
            epochs=_clamp((300 if large else 200) / root**0.5, 4, 60),
            hidden=(128, 64) if large else (64, 32),
            batch=_clamp(root * 2, 16, 512),
            learning_rate=0.006 if large else 0.01,
            weight_decay=0.1 if large else 0.3,
            pieces=_clamp(root / 20, 1, 8),
            embedding=16 if large else 6,
        ),
        network_share=0.75 if large else 0.5,
        steps=USUAL_STEPS | {Step.LOG_TARGET} if _suits_a_log(labels) else USUAL_STEPS,
    )


def _suits_a_log(labels: Floats) -> bool:
    """Effects on a positive, skewed quantity tend to multiply, and a log keeps the median."""
    low, middle, high = np.quantile(labels, [0.1, 0.5, 0.9])
    return bool(labels.min() >= 0 and low > 0 and high - middle > SKEW * (middle - low))


def _clamp(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)
