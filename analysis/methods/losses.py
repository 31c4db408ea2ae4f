"""What a model is trained to make small."""

from typing import Literal

import numpy as np

from analysis.methods.arrays import Floats

Loss = Literal["squared", "absolute"]


def losses(loss: Loss, actual: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - actual) ** (2 if loss == "squared" else 1)


def best_constant(loss: Loss, labels: Floats) -> float:
    """The one prediction with the least loss."""
    return float(labels.mean() if loss == "squared" else np.median(labels))


def is_yes_or_no(labels: Floats) -> bool:
    """Whether the labels are 0 and 1, so that a prediction is a probability."""
    return bool(np.array_equal(np.unique(labels), [0, 1]))


def possible(predicted: Floats, labels: Floats) -> Floats:
    """Keep predictions at least 0 if no label is negative, and at most 1 if they are probabilities."""
    top = 1 if is_yes_or_no(labels) else np.inf
    return predicted.clip(0 if labels.min() >= 0 else -np.inf, top)
