"""Inputs that a network can bear: one wild value ruins plain standardising."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from analysis.methods.arrays import Floats, Ints
from analysis.methods.regressor.features import Features
from analysis.methods.regressor.levels import common_levels

TAIL = 0.005  # values beyond this quantile, on either side, do not set the scale
LIMIT = 6.0  # in standard deviations
MOST_RAMPS = 96  # shared among the measures, so that a wide table stays affordable
MOST_LEVELS = 2000  # of one category; rarer ones count as unseen

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Inputs:
    numbers: Singles  # (rows, p)
    codes: Ints  # (rows, c); 0 is an unseen level

    def take(self, rows: Ints) -> "Inputs":
        return Inputs(self.numbers.take(rows, axis=0), self.codes.take(rows, axis=0))


class Scaler:
    def __init__(self, features: Features, pieces: int) -> None:
        pieces = min(pieces, MOST_RAMPS // max(len(features.measures), 1))
        self._scales = [Scale.learn(measure, pieces) for measure in features.measures]
        self._scales += [Scale.learn(number, 0) for number in features.derived]
        self._slots = [common_levels(code, MOST_LEVELS) for code in features.codes]

    def __call__(self, features: Features) -> Inputs:
        rows = len((features.numbers or features.codes)[0])
        numbers = [
            view.astype(np.float32)
            for scale, values in zip(self._scales, features.numbers, strict=True)
            for view in scale(values)
        ]
        codes = [slots[code] for slots, code in zip(self._slots, features.codes, strict=True)]
        matrix = np.array(numbers, np.float32).reshape(len(numbers), rows).T.copy()
        matrix[np.isnan(matrix)] = 0
        return Inputs(matrix, np.array(codes, np.int64).reshape(len(codes), rows).T.copy())


@dataclass(frozen=True)
class Scale:
    """Views of one number: standardised and clipped, ramps between its quantiles, empty or not."""

    centre: float
    spread: float
    knots: Floats
    has_gaps: bool

    @classmethod
    def learn(cls, values: Floats, pieces: int) -> "Scale":
        ordered = np.sort(values[~np.isnan(values)])
        if len(ordered) == 0:
            return cls(0.0, np.inf, ordered, has_gaps=False)
        tail = max(int(TAIL * len(ordered)), min(2, len(ordered) // 4))
        tamed = ordered.clip(ordered[tail], ordered[-1 - tail])
        knots = np.unique(tamed[np.linspace(0, len(tamed) - 1, pieces + 1).astype(int)])
        return cls(
            centre=tamed.mean(),
            spread=(ordered if tamed[0] == tamed[-1] else tamed).std() or np.inf,
            knots=knots if len(knots) > 2 else knots[:0],  # a single ramp adds nothing
            has_gaps=len(ordered) < len(values),
        )

    def __call__(self, values: Floats) -> Iterator[Floats]:
        reach = LIMIT * self.spread
        yield np.clip(values - self.centre, -reach, reach) / self.spread
        for low, high in pairwise(self.knots):
            yield (np.clip(values, low, high) - low) / (high - low) * 2 - 1
        if self.has_gaps:
            yield np.isnan(values).astype(np.float64)
