"""Labels on the scale that the models learn, and back."""

import numpy as np

from analysis.methods.arrays import Floats

LIMIT = 1e9  # in spreads; keeps a squared error within single precision
LARGEST_LOG = 200.0  # its exponential is still finite
LOG_OFFSET = 0.2  # in spreads; keeps the log of a zero label near the others


class Target:
    def __init__(self, labels: Floats, log: bool) -> None:
        self._log_unit = LOG_OFFSET * _spread(labels) if log else None
        values = self._warp(labels)
        self._range = np.array([labels.min(), labels.max()])
        self._centre, self._spread = np.median(values), _spread(values)

    def encode(self, labels: Floats) -> Floats:
        return np.clip((self._warp(labels) - self._centre) / self._spread, -LIMIT, LIMIT)

    def decode(self, predicted: Floats) -> Floats:
        """No prediction leaves the range of the training labels."""
        values = predicted * self._spread + self._centre
        if self._log_unit is not None:
            size = np.minimum(np.abs(values), LARGEST_LOG)
            values = np.sign(values) * np.expm1(size) * self._log_unit
        return np.clip(values, *self._range)

    def _warp(self, labels: Floats) -> Floats:
        if self._log_unit is None:
            return labels
        # Mirrored, because rows not seen when the log was chosen may hold a negative label.
        return np.sign(labels) * np.log1p(np.abs(labels) / self._log_unit)


def _spread(values: Floats) -> float:
    """The mean distance from the median, with the wildest distances capped. Never 0."""
    distance = np.abs(values - np.median(values))
    tamed = np.minimum(distance, np.quantile(distance, 0.95, method="lower"))
    return float(tamed.mean() or distance.mean() or 1.0)
