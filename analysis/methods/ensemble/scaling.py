"""Robust scaling of the inputs of networks and kernels, since one outlier ruins standardising.

The ramps are the piecewise linear encoding of Gorishniy, Rubachev and Babenko (2022), "On
Embeddings for Numerical Features in Tabular Deep Learning".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from analysis.methods.arrays import Floats, Ints
from analysis.methods.ensemble.features import Features
from analysis.methods.ensemble.settings import NetworkSettings
from analysis.methods.levels import common_levels

TAIL = 0.005  # Values beyond this quantile, on either side, do not set the scale.
LIMIT = 6.0  # Values are clipped this many standard deviations from the centre.
MOST_RAMPS = 96  # The measures share this many ramps, so that a wide table stays affordable.
MOST_LEVELS = 2000  # A category's rarer levels count as unseen.
MOST_AXES = 40  # Among points, a category's rarer levels lie together at its origin.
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
        self._numbers = WithLogs(features) if settings.logs else attrgetter("numbers")
        self._scales = _scales(self._numbers(features), len(features.measures), settings.pieces)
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


class Points:
    """Learns how features become coordinates of about unit spread, for measuring distances."""

    def __init__(self, features: Features, ramps: int = 0) -> None:
        self._numbers = WithLogs(features)
        self._scales = _scales(self._numbers(features), len(features.measures), ramps)
        self._slots = [common_levels(codes, MOST_AXES) for codes in features.codes]

    def __call__(self, features: Features) -> list[Floats]:
        """A block of coordinates, (rows, k), for each number, its ramps and each category."""
        blocks = []
        for scale, values in zip(self._scales, self._numbers(features), strict=True):
            plain, *others = np.nan_to_num(list(scale(values)))
            count = len(scale.knots[1:])
            blocks += [view[:, None] for view in (plain, *others[count:])]
            blocks += [np.transpose(others[:count]) / count**0.5] if count else []
        return blocks + list(map(indicators, self._slots, features.codes))


def indicators(slots: Ints, codes: Ints) -> Floats:
    """A 0/1 column for each level that has a slot."""
    return (slots[codes][:, None] == np.arange(1, slots.max() + 1)).astype(float)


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


def _scales(numbers: Sequence[Floats], measures: int, pieces: int) -> list[Scale]:
    """Only the first few numbers, the measures, get ramps."""
    pieces = min(pieces, MOST_RAMPS // max(measures, 1))
    return [
        Scale.learn(values, pieces if at < measures else 0) for at, values in enumerate(numbers)
    ]


def _log_unit(values: Floats) -> float:
    """The size below which a skewed number's log levels off, or 0 if it is not skewed."""
    filled = values[~np.isnan(values)]
    if len(np.unique(filled)) < 3 or filled.std() == 0:
        return 0.0
    standard = (filled - filled.mean()) / filled.std()
    skewness = np.mean(standard * standard**2)  # numpy's cube is far slower than its square.
    return float(np.quantile(np.abs(filled[filled != 0]), 0.1)) if skewness > SKEWED else 0.0
