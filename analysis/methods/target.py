"""The target: the losses that measure its errors, its possible range, and its scaling."""

from typing import Literal

import numpy as np

from analysis.methods.arrays import Floats

Loss = Literal["squared", "absolute"]

LIMIT = 1e9  # Labels stop at this many spreads, so that a squared error fits single precision.
SKEW = 1.5  # Labels are skewed if they reach this much further above their median than below.
LARGEST_LOG = 200.0  # The exponential of this is still finite.
LOG_OFFSET = 0.2  # An offset of this many spreads keeps the log of a zero label near the others.


def losses(loss: Loss, actual: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - actual) ** (2 if loss == "squared" else 1)


def best_constant(loss: Loss, labels: Floats) -> float:
    """The one prediction with the least loss."""
    return float(labels.mean() if loss == "squared" else np.median(labels))


def is_yes_or_no(labels: Floats) -> bool:
    """Whether the labels are 0 and 1, so that a prediction is a probability."""
    return bool(np.array_equal(np.unique(labels), [0, 1]))


def possible(predicted: Floats, labels: Floats) -> Floats:
    """Clip predictions at 0 if no label is negative, and at 1 if they are probabilities."""
    top = 1 if is_yes_or_no(labels) else np.inf
    return predicted.clip(0 if labels.min() >= 0 else -np.inf, top)


def suits_a_log(labels: Floats) -> bool:
    """Whether the labels are positive and skewed, so that effects multiply."""
    low, middle, high = np.quantile(labels, [0.1, 0.5, 0.9])
    return bool(labels.min() >= 0 and low > 0 and high - middle > SKEW * (middle - low))


class Target:
    """Centres labels on their median and divides them by their spread, after a log if asked.

    The log of y is sign(y)·ln(1 + |y|/u), where u is `LOG_OFFSET` times the labels' spread.
    """

    def __init__(self, labels: Floats, log: bool) -> None:
        self.log_unit = LOG_OFFSET * _spread(labels) if log else None
        values = self._warp(labels)
        self._range = np.array([labels.min(), labels.max()])
        self.reach = labels.min() - np.ptp(labels), labels.max() + np.ptp(labels)
        self._centre, self._spread = np.median(values), _spread(values)

    def encode(self, labels: Floats) -> Floats:
        return np.clip((self._warp(labels) - self._centre) / self._spread, -LIMIT, LIMIT)

    def decode(self, predicted: Floats) -> Floats:
        """Undo `encode`, and stay within the range of the training labels."""
        return np.clip(self._restore(predicted), *self._range)

    def extrapolate(self, predicted: Floats) -> Floats:
        """Undo `encode`, and let a trend go beyond the training labels, by up to their range."""
        return np.clip(self._restore(predicted), *self.reach)

    def _restore(self, predicted: Floats) -> Floats:
        values = predicted * self._spread + self._centre
        if self.log_unit is not None:
            size = np.minimum(np.abs(values), LARGEST_LOG)
            values = np.sign(values) * np.expm1(size) * self.log_unit
        return values

    def _warp(self, labels: Floats) -> Floats:
        if self.log_unit is None:
            return labels
        # The log is mirrored, as rows not seen when it was chosen may hold a negative label.
        return np.sign(labels) * np.log1p(np.abs(labels) / self.log_unit)


def _spread(values: Floats) -> float:
    """The mean distance from the median, with the wildest capped. It is never 0."""
    distance = np.abs(values - np.median(values))
    clipped = np.minimum(distance, np.quantile(distance, 0.95, method="lower"))
    return float(clipped.mean() or distance.mean() or 1.0)
