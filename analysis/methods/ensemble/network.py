"""A small ReLU network over numbers and learnt embeddings of categories.

The embeddings follow Guo and Berkhahn (2016), "Entity Embeddings of Categorical Variables". The
absolute loss has its corner rounded, as in Huber (1964), "Robust Estimation of a Location
Parameter".
"""

from itertools import pairwise
from math import ceil, prod

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.ensemble.optimisers import AdamW, Soap
from analysis.methods.ensemble.scaling import Inputs, Singles
from analysis.methods.ensemble.settings import NetworkSettings

WARM_UP = 0.05  # The learning rate rises over this share of the steps.


class Network:
    """A network with random weights, for inputs shaped `like` these, ready to be trained.

    The loss is the absolute error if `absolute`, and otherwise half the squared error.
    """

    def __init__(self, like: Inputs, settings: NetworkSettings, absolute: bool, seed: int) -> None:
        self._settings = settings
        self._absolute = absolute
        self._rng = np.random.default_rng(seed)
        levels = like.codes.max(axis=0) + 1
        widths = np.minimum(np.ceil(np.sqrt(levels)).astype(np.int64), settings.embedding)
        # All embeddings share one table. Each input that it feeds has a category and a first cell.
        self._category = np.repeat(np.arange(len(levels)), widths)
        self._first_cell = np.cumsum(levels[self._category]) - levels[self._category]
        sizes = [like.numbers.shape[1] + len(self._category), *settings.hidden, 1]
        # A layer's last row is its bias.
        self._shapes = [(int(levels @ widths),), *((a + 1, b) for a, b in pairwise(sizes))]
        # The vector is flat, so that the optimiser's step is a handful of array operations.
        self.parameters = self._rng.standard_normal(sum(map(prod, self._shapes)), np.float32)
        table, *layers = self._unpack(self.parameters)
        table *= 0.05
        for layer in layers:
            layer *= 0.5 / len(layer) ** 0.5

    def train(self, inputs: Inputs, y: Floats) -> "Network":
        settings = self._settings
        batches = ceil(len(y) / settings.batch)
        optimiser = (
            Soap(self.parameters, settings.weight_decay, lambda flat: self._unpack(flat)[1:-1])
            if settings.soap
            else AdamW(self.parameters, settings.weight_decay)
        )
        for _ in range(settings.epochs):
            for rows in np.array_split(self._rng.permutation(len(y)), batches):
                done = (optimiser.steps + 0.5) / (settings.epochs * batches)
                rate = settings.learning_rate * min(done / WARM_UP, 1 - done)
                optimiser.step(self.gradient(inputs.take(rows), y[rows]), rate)
        return self

    def predict(self, inputs: Inputs) -> Floats:
        table, *layers = self._unpack(self.parameters)
        embedded = table.take(self._cells(inputs.codes))
        return _forward(layers, inputs.numbers, embedded)[-1][:, 0].astype(np.float64)

    def gradient(self, batch: Inputs, y: Floats) -> Singles:
        """The gradient of a batch's mean loss, with level dropout and noise on the embeddings."""
        settings, random = self._settings, self._rng.random
        table, *layers = self._unpack(self.parameters)
        cells = self._cells(batch.codes * (random(batch.codes.shape) >= settings.level_dropout))
        embedded = table.take(cells) + (random(cells.shape, np.float32) - 0.5) * settings.noise
        *values, output = _forward(layers, batch.numbers, embedded)

        delta = (self._slope(output[:, 0] - y) / len(y)).astype(np.float32)[:, None]
        gradient = np.empty_like(self.parameters)
        of_table, *of_layers = self._unpack(gradient)
        for depth in reversed(range(len(layers))):
            np.matmul(values[depth].T, delta, out=of_layers[depth][:-1])
            of_layers[depth][-1] = delta.sum(axis=0)
            if depth > 0:
                delta = np.dot(delta, layers[depth][:-1].T)
                delta *= values[depth] > 0
        of_embedded = delta @ layers[0][batch.numbers.shape[1] : -1].T
        of_table[:] = np.bincount(cells.ravel(), of_embedded.ravel(), len(table))
        return gradient

    def _slope(self, error: Floats) -> Floats:
        """The corner of |error| is rounded off, over a width that shrinks as the fit improves."""
        if not self._absolute:
            return error
        size, middle = np.abs(error), len(error) // 2
        width = self._settings.rounding * np.partition(size, middle)[middle]
        return error / np.maximum(size, width + 1e-12)

    def _cells(self, codes: Ints) -> Ints:
        return codes.take(self._category, axis=1) + self._first_cell

    def _unpack(self, flat: Singles) -> list[Singles]:
        views, start = [], 0
        for shape in self._shapes:
            views.append(flat[start : start + prod(shape)].reshape(shape))
            start += prod(shape)
        return views


def _forward(layers: list[Singles], numbers: Singles, embedded: Singles) -> list[Singles]:
    """The input, followed by each layer's output."""
    values = [np.concatenate([numbers, embedded], axis=1)]
    for layer in layers:
        value = values[-1] @ layer[:-1]
        value += layer[-1]
        values.append(value if layer is layers[-1] else np.maximum(value, 0, out=value))
    return values
