"""Adam with decoupled weight decay.

Each step moves a parameter against the running mean of its gradient, divided by the root of the
running mean square. Both means start at 0, and are corrected for that. The decay shrinks the
parameter itself, as in Loshchilov and Hutter (2019), "Decoupled Weight Decay Regularization".
"""

import numpy as np

from analysis.methods.trees_and_networks.scaling import Singles

MEAN_MEMORY = 0.9  # This is Adam's β₁, the share of the running mean that a step keeps.
SQUARE_MEMORY = 0.99  # This is β₂, the same for the running mean square.
LEAST_ROOT = 1e-8  # This is ε, which keeps the divisor above 0.


class AdamW:
    """Adam with decoupled weight decay. It changes its parameters in place.

    Each step moves a parameter against the running mean of its gradient, divided by the root of the
    running mean square. Both means start at 0, and are corrected for that. The decay shrinks the
    parameter itself, as in Loshchilov and Hutter (2019), "Decoupled Weight Decay Regularization".
    """

    def __init__(self, parameters: Singles, weight_decay: float) -> None:
        self.steps = 0
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)

    def step(self, gradient: Singles, rate: float) -> None:
        self.steps += 1
        stride = rate * (1 - SQUARE_MEMORY**self.steps) ** 0.5 / (1 - MEAN_MEMORY**self.steps)
        self._parameters *= 1 - rate * self._weight_decay
        self._parameters -= self._move(gradient, stride)

    def _move(self, gradient: Singles, stride: float) -> Singles:
        # Without the nudge, the averages of an idle unit decay into slow subnormal numbers.
        gradient = gradient + np.float32(1e-15)
        self._mean += (1 - MEAN_MEMORY) * (gradient - self._mean)
        self._square += (1 - SQUARE_MEMORY) * (gradient * gradient - self._square)
        return np.divide(stride * self._mean, np.sqrt(self._square) + LEAST_ROOT)
