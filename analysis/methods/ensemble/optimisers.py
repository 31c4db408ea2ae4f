"""The AdamW and SOAP optimisers."""

from collections.abc import Callable, Sequence

import numpy as np

from analysis.methods.ensemble.scaling import Singles

MEAN_MEMORY = 0.9  # This is Adam's β₁, the share of the running mean that a step keeps.
SQUARE_MEMORY = 0.99  # This is β₂, the same for the running mean square.
LEAST_ROOT = 1e-8  # This is ε, which keeps the divisor above 0.

MEMORY = 0.9  # This is the share of the gradients' running products that a new look keeps.
LOOK_EVERY, TURN_EVERY = 4, 64  # These are steps. Early on, each happens at every power of two.
MOST_AXES = 256  # A longer side of a layer is not turned, since finding axes costs their cube.


class AdamW:
    """Adam with decoupled weight decay. It changes its parameters in place.

    Each step moves a parameter against the running mean of its gradient, divided by the root of the
    running mean square. Both means start at 0, and are corrected for that. The decay shrinks the
    parameter itself, as in Loshchilov and Hutter (2019), "Decoupled Weight Decay Regularization".
    """

    def __init__(
        self, parameters: Singles, weight_decay: float, momentum: float = MEAN_MEMORY
    ) -> None:
        self.steps, self._momentum = 0, momentum
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)

    def step(self, gradient: Singles, rate: float) -> None:
        self.steps += 1
        stride = rate * (1 - SQUARE_MEMORY**self.steps) ** 0.5 / (1 - self._momentum**self.steps)
        self._parameters *= 1 - rate * self._weight_decay
        self._parameters -= self._move(gradient, stride)

    def _move(self, gradient: Singles, stride: float) -> Singles:
        # Without the nudge, the averages of an idle unit decay into slow subnormal numbers.
        gradient = gradient + np.float32(1e-15)
        self._mean += (1 - self._momentum) * (gradient - self._mean)
        self._square += (1 - SQUARE_MEMORY) * (gradient * gradient - self._square)
        return np.divide(stride * self._mean, np.sqrt(self._square) + LEAST_ROOT)


class Soap(AdamW):
    """AdamW along the principal axes of each layer's gradients.

    Adam scales each weight by itself, so it crawls where inputs are correlated, as ramps are.
    Turning the axes first reaches the same error in about a third of the passes. This is SOAP, from
    Vyas and others (2024), "SOAP: Improving and Stabilizing Shampoo using Adam".

    `layers` gives views of the matrices within a vector of parameters. The rest gets plain AdamW.
    """

    def __init__(
        self,
        parameters: Singles,
        weight_decay: float,
        layers: Callable[[Singles], Sequence[Singles]],
    ) -> None:
        super().__init__(parameters, weight_decay)
        self._layers = layers
        self._axes = [np.eye(len(side), dtype=np.float32) for side in self._sides(parameters)]
        self._products = [np.zeros_like(axes) for axes in self._axes]

    def _move(self, gradient: Singles, stride: float) -> Singles:
        is_early = self.steps.bit_count() == 1
        if is_early or self.steps % LOOK_EVERY == 0:
            for product, side in zip(self._products, self._sides(gradient), strict=True):
                product *= MEMORY
                product += side @ side.T
        if is_early or self.steps % TURN_EVERY == 0:
            self._turn(self._mean, back=True)
            self._axes = [np.linalg.eigh(product)[1] for product in self._products]
            self._turn(self._mean)
        return self._turn(super()._move(self._turn(gradient.copy()), stride), back=True)

    def _sides(self, flat: Singles) -> list[Singles]:
        """Each layer and its transpose, so that turning rows serves for columns too."""
        sides = (side for layer in self._layers(flat) for side in (layer, layer.T))
        return [side for side in sides if len(side) <= MOST_AXES]

    def _turn(self, flat: Singles, back: bool = False) -> Singles:
        for axes, side in zip(self._axes, self._sides(flat), strict=True):
            np.matmul(axes if back else axes.T, side, out=side)
        return flat
