"""Labels on the scale that the models learn, and back."""

import numpy as np

from analysis.methods.arrays import Floats

LIMIT = 1e9  # in spreads; keeps a squared error within single precision


class Target:
    def __init__(self, labels: Floats, log: bool) -> None:
        self._log = log
        values = np.log1p(labels) if log else labels
        self._range = values.min(), values.max()
        self._centre = np.median(values)
        distance = np.abs(values - self._centre)
        tamed = np.minimum(distance, np.quantile(distance, 0.95, method="lower"))
        self._spread = tamed.mean() or distance.mean() or 1.0

    def encode(self, labels: Floats) -> Floats:
        values = np.log1p(labels) if self._log else labels
        return np.clip((values - self._centre) / self._spread, -LIMIT, LIMIT)

    def decode(self, predicted: Floats) -> Floats:
        """No prediction leaves the range of the training labels."""
        values = np.clip(predicted * self._spread + self._centre, *self._range)
        return np.expm1(values) if self._log else values
