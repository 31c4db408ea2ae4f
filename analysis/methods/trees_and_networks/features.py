"""A table becomes features. No label is seen here."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats, Ints
from analysis.methods.columns import Column
from analysis.methods.trees_and_networks.cooccurrence import learn_places
from analysis.methods.levels import Levels
from analysis.methods.trees_and_networks.raw_features import RawFeatures, _learn_extractor
from analysis.methods.trees_and_networks.roles import Role, infer_roles
from analysis.methods.trees_and_networks.settings import Hyperparameters, Step

STEPS_BY_ROLE: dict[Role, tuple[Step, ...]] = {
    Role.CODE: (Step.CODES, Step.GROUPS),
    Role.CATEGORY: (Step.GROUPS,),
    Role.TIMESTAMP: (Step.CALENDAR, Step.GROUPS),
    Role.YEARLESS: (Step.CALENDAR, Step.GROUPS),
    Role.FREE_TEXT: (Step.WORDS,),
    Role.REDUNDANT: (Step.DROP_REDUNDANT,),
}


@dataclass(frozen=True)
class Features:
    """The features of some rows, as one array for each feature."""

    measures: list[Floats]  # These numbers have unknown distributions, and NaN if missing.
    derived: list[Floats]  # These are known to be well spread, such as the hour of the day.
    codes: list[Ints]  # Levels are numbered from 1, and one unseen in training is 0.

    @property
    def numbers(self) -> list[Floats]:
        return self.measures + self.derived


class Encoder:
    """Learns from the training rows how columns become features, then does so for any rows."""

    def __init__(self, columns: Sequence[Column], settings: Hyperparameters) -> None:
        steps = settings.steps
        self.readings = infer_roles(columns, drop_redundant=Step.DROP_REDUNDANT in steps)
        roles = {reading.position: reading.role for reading in self.readings if reading.used}
        self._extractors = {at: _learn_extractor(columns[at], roles[at], steps) for at in roles}
        times = [at for at in roles if roles[at] in (Role.TIMESTAMP, Role.YEARLESS)]
        self._time_pairs = list(pairwise(times)) if Step.CALENDAR in steps else []
        self._levels = [Levels.learn(values) for values in self._extract(columns).categories]
        placeable = {Role.CATEGORY, Role.CODE} if Step.CODES in steps else {Role.CATEGORY}
        categories = {at: columns[at].values for at in roles if roles[at] in placeable}
        self._places = (
            learn_places(categories, settings.groups.coordinates)
            if Step.COOCCURRENCE in steps
            else {}
        )
        self.steps_by_position = {
            reading.position: STEPS_BY_ROLE.get(reading.role, ())
            + ((Step.COOCCURRENCE,) if reading.position in self._places else ())
            for reading in self.readings
        }

    def __call__(self, columns: Sequence[Column]) -> Features:
        raw = self._extract(columns)
        codes = [levels(each) for levels, each in zip(self._levels, raw.categories, strict=True)]
        places = [axis for at, place in self._places.items() for axis in place(columns[at].values)]
        measures = [
            np.clip(measure, -GREATEST_MAGNITUDE, GREATEST_MAGNITUDE) for measure in raw.measures
        ]
        return Features(measures, raw.derived + places, codes)

    def _extract(self, columns: Sequence[Column]) -> RawFeatures:
        each = [extract(columns[at]) for at, extract in self._extractors.items()]
        durations = [columns[a].values - columns[b].values for a, b in self._time_pairs]
        return RawFeatures(
            [measure for raw in each for measure in raw.measures] + durations,
            [number for raw in each for number in raw.derived],
            [category for raw in each for category in raw.categories],
        )
