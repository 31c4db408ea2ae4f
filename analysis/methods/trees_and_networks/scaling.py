"""Robust scaling of a network's inputs, since one outlier ruins plain standardising.

The ramps are the piecewise linear encoding of Gorishniy, Rubachev and Babenko (2022), "On
Embeddings for Numerical Features in Tabular Deep Learning".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from analysis.methods.arrays import Floats, Ints
from analysis.methods.levels import common_levels
from analysis.methods.trees_and_networks.features import Features
from analysis.methods.trees_and_networks.settings import NetworkSettings

TAIL = 0.005  # Values beyond this quantile, on either side, do not set the scale.
LIMIT = 6.0  # Values are clipped this many standard deviations from the centre.
MOST_RAMPS = 96  # The measures share this many ramps, so that a wide table stays affordable.
MOST_LEVELS = 2000  # A category's rarer levels count as unseen.
SKEWED = 1.0  # A number with more skewness than this is also given on a log scale.

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Inputs:
    """What a network reads."""

    numbers: Singles  # The shape is (rows, numbers), and none is NaN.
    codes: Ints  # The shape is (rows, categories), and an unseen level is 0.

    def take(self, rows: Ints) -> "Inputs":
        return Inputs(self.numbers.take(rows, axis=0), self.codes.take(rows, axis=0))


class Scaler:
    """Learns from the training rows how features become a network's inputs."""

    def __init__(self, features: Features, settings: NetworkSettings) -> None:
        pieces = min(settings.pieces, MOST_RAMPS // max(len(features.measures), 1))
        self._numbers = WithLogs(features) if settings.logs else attrgetter("numbers")
        self._scales = [
            Scale.learn(values, pieces if at < len(features.measures) else 0)
            for at, values in enumerate(self._numbers(features))
        ]
        self._slots = [common_levels(code, MOST_LEVELS) for code in features.codes]

    def __call__(self, features: Features) -> Inputs:
        rows = len((features.numbers or features.codes)[0])
        numbers = [
            view.astype(np.float32)
            for scale, values in zip(self._scales, self._numbers(features), strict=True)
            for view in scale(values)
        ]
        codes = [slots[code] for slots, code in zip(self._slots, features.codes, strict=True)]
        matrix = np.array(numbers, np.float32).reshape(len(numbers), rows).T.copy()
        matrix[np.isnan(matrix)] = 0
        return Inputs(matrix, np.array(codes, np.int64).reshape(len(codes), rows).T.copy())


class WithLogs:
    """Learns which measures are skewed, and appends each of those on a log scale."""

    def __init__(self, features: Features) -> None:
        self._units = [_log_unit(values) for values in features.measures]

    def __call__(self, features: Features) -> list[Floats]:
        measures = zip(features.measures, self._units, strict=True)
        return features.numbers + [np.arcsinh(values / unit) for values, unit in measures if unit]


@dataclass(frozen=True)
class Scale:
    """The views of one number: standardised and clipped, cut into ramps, and missing or not."""

    centre: float  # This is the mean, once the tails are clipped.
    spread: float  # The standard deviation is infinite for a constant, which then scales to 0.
    knots: Floats  # Between these quantiles the ramps rise from −1 to 1.
    has_missing: bool

    @classmethod
    def learn(cls, values: Floats, pieces: int) -> "Scale":
        """The scale of the training values, with at most `pieces` ramps."""
        ordered = np.sort(values[~np.isnan(values)])
        if len(ordered) == 0:
            return cls(0.0, np.inf, ordered, has_missing=False)
        tail = max(int(TAIL * len(ordered)), min(2, len(ordered) // 4))
        clipped = ordered.clip(ordered[tail], ordered[-1 - tail])
        knots = np.unique(clipped[np.linspace(0, len(clipped) - 1, pieces + 1).astype(int)])
        return cls(
            centre=clipped.mean(),
            spread=(ordered if clipped[0] == clipped[-1] else clipped).std() or np.inf,
            knots=knots if len(knots) > 2 else knots[:0],  # A single ramp adds nothing.
            has_missing=len(ordered) < len(values),
        )

    def __call__(self, values: Floats) -> Iterator[Floats]:
        reach = LIMIT * self.spread
        yield np.clip(values - self.centre, -reach, reach) / self.spread
        for low, high in pairwise(self.knots):
            yield (np.clip(values, low, high) - low) / (high - low) * 2 - 1
        if self.has_missing:
            yield np.isnan(values).astype(np.float64)


def _log_unit(values: Floats) -> float:
    """The size below which a skewed number's log levels off, or 0 if it is not skewed."""
    filled = values[~np.isnan(values)]
    if len(np.unique(filled)) < 3 or filled.std() == 0:
        return 0.0
    standard = (filled - filled.mean()) / filled.std()
    skewness = np.mean(standard * standard**2)  # numpy's cube is far slower than its square.
    return float(np.quantile(np.abs(filled[filled != 0]), 0.1)) if skewness > SKEWED else 0.0
