"""Features as points in a space where distances mean something."""

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.trees_and_networks.features import Features
from analysis.methods.levels import common_levels
from analysis.methods.trees_and_networks.scaling import Scale, WithLogs

MOST_LEVELS = 40  # A category's rarer levels lie together at its origin.


class Points:
    """Learns how features become coordinates of about unit spread, for measuring distances."""

    def __init__(self, features: Features) -> None:
        self._numbers = WithLogs(features)
        self._scales = [Scale.learn(values, 0) for values in self._numbers(features)]
        self._slots = [common_levels(codes, MOST_LEVELS) for codes in features.codes]

    def __call__(self, features: Features) -> list[Floats]:
        """A block of coordinates, (rows, k), for each number and category."""
        numbers = zip(self._scales, self._numbers(features), strict=True)
        blocks = [
            np.nan_to_num(view)[:, None] for scale, values in numbers for view in scale(values)
        ]
        for slots, codes in zip(self._slots, features.codes, strict=True):
            blocks.append((slots[codes][:, None] == np.arange(1, slots.max() + 1)).astype(float))
        return blocks
