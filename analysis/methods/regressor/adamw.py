"""Adam with decoupled weight decay."""

import numpy as np

from analysis.methods.regressor.scaling import Singles

MEAN_MEMORY = 0.9
SQUARE_MEMORY = 0.99


class AdamW:
    """Changes `parameters` in place."""

    def __init__(self, parameters: Singles, weight_decay: float) -> None:
        self.steps = 0
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)

    def step(self, gradient: Singles, rate: float) -> None:
        self.steps += 1
        # Without the nudge, the averages of an idle unit decay into slow subnormal numbers.
        gradient = gradient + np.float32(1e-15)
        self._mean += (1 - MEAN_MEMORY) * (gradient - self._mean)
        self._square += (1 - SQUARE_MEMORY) * (gradient * gradient - self._square)
        stride = rate * (1 - SQUARE_MEMORY**self.steps) ** 0.5 / (1 - MEAN_MEMORY**self.steps)
        self._parameters *= 1 - rate * self._weight_decay
        self._parameters -= stride * self._mean / (np.sqrt(self._square) + 1e-8)
