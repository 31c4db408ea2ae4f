"""Feature extraction: each column becomes numbers and categories by its role. No label is used."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from analysis.methods import calendar
from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats, Ints
from analysis.methods.columns import Column
from analysis.methods.ensemble.cooccurrence import learn_embeddings
from analysis.methods.ensemble.settings import Hyperparameters, PipelineStep
from analysis.methods.levels import Levels
from analysis.methods.roles import Role, infer_roles

STEPS_BY_ROLE: dict[Role, tuple[PipelineStep, ...]] = {
    Role.CODE: (PipelineStep.CODES, PipelineStep.GROUPS),
    Role.CATEGORY: (PipelineStep.GROUPS,),
    Role.TIMESTAMP: (PipelineStep.CALENDAR, PipelineStep.GROUPS),
    Role.YEARLESS: (PipelineStep.CALENDAR, PipelineStep.GROUPS),
    Role.FREE_TEXT: (PipelineStep.WORDS,),
    Role.REDUNDANT: (PipelineStep.DROP_REDUNDANT,),
}

COMMON_WORDS = 32
HARMONICS = 3  # The day is drawn with this many waves, which is enough for two rush hours.


@dataclass(frozen=True)
class Features:
    """The features of some rows, as one array for each feature."""

    measures: list[Floats]  # These numbers have unknown distributions, and NaN if missing.
    derived: list[Floats]  # These are known to be well spread, such as the hour of the day.
    codes: list[Ints]  # Levels are numbered from 1, and one unseen in training is 0.
    # The last so many derived numbers are co-occurrence coordinates, and the last so many codes
    # are whole numbers that are measures too.
    extras: tuple[int, int] = (0, 0)

    @property
    def plain(self) -> "Features":
        """Without those extras, which suit networks but crowd the inputs of a kernel or forest."""
        numbers, codes = len(self.derived) - self.extras[0], len(self.codes) - self.extras[1]
        return Features(self.measures, self.derived[:numbers], self.codes[:codes])

    @property
    def numbers(self) -> list[Floats]:
        return self.measures + self.derived


@dataclass(frozen=True)
class RawFeatures:
    """`Features` before the levels of the categories are numbered."""

    measures: list[Floats] = field(default_factory=list)
    derived: list[Floats] = field(default_factory=list)
    categories: list[Floats] = field(default_factory=list)


class Encoder:
    """Learns from the training rows how columns become features, then does so for any rows."""

    def __init__(self, columns: Sequence[Column], settings: Hyperparameters) -> None:
        steps = settings.steps
        drop_redundant = PipelineStep.DROP_REDUNDANT in steps
        self.column_roles = infer_roles(columns, drop_redundant=drop_redundant)
        roles = {each.position: each.role for each in self.column_roles if each.used}
        self._coded = [at for at in roles if roles[at] is Role.CODE and PipelineStep.CODES in steps]
        self._extractors = {at: _learn_extractor(columns[at], roles[at], steps) for at in roles}
        times = [at for at in roles if roles[at] in (Role.TIMESTAMP, Role.YEARLESS)]
        self._time_pairs = list(pairwise(times)) if PipelineStep.CALENDAR in steps else []
        self._levels = [Levels.learn(values) for values in self._extract(columns).categories]
        categories = {
            at: columns[at].values
            for at in roles
            if roles[at] is Role.CATEGORY or at in self._coded
        }
        self._embeddings = (
            learn_embeddings(categories, settings.groups.coordinates)
            if PipelineStep.COOCCURRENCE in steps
            else {}
        )
        self.steps_by_position = {
            each.position: STEPS_BY_ROLE.get(each.role, ())
            + ((PipelineStep.COOCCURRENCE,) if each.position in self._embeddings else ())
            for each in self.column_roles
        }

    def __call__(self, columns: Sequence[Column]) -> Features:
        raw = self._extract(columns)
        codes = [levels(each) for levels, each in zip(self._levels, raw.categories, strict=True)]
        axes = [
            axis for at, embed in self._embeddings.items() for axis in embed(columns[at].values)
        ]
        measures = [
            np.clip(measure, -GREATEST_MAGNITUDE, GREATEST_MAGNITUDE) for measure in raw.measures
        ]
        return Features(measures, raw.derived + axes, codes, (len(axes), len(self._coded)))

    def _extract(self, columns: Sequence[Column]) -> RawFeatures:
        each = [extract(columns[at]) for at, extract in self._extractors.items()]
        durations = [columns[a].values - columns[b].values for a, b in self._time_pairs]
        return RawFeatures(
            [measure for raw in each for measure in raw.measures] + durations,
            [number for raw in each for number in raw.derived],
            # Values alone cannot tell a code from a count, so whole numbers are both.
            [category for raw in each for category in raw.categories]
            + [columns[at].values for at in self._coded],
        )


def _learn_extractor(
    column: Column, role: Role, steps: frozenset[PipelineStep]
) -> Callable[[Column], RawFeatures]:
    """The function that gives the raw features of any rows of this training column."""
    match role:
        case Role.CATEGORY:
            return _category
        case Role.TIMESTAMP | Role.YEARLESS if PipelineStep.CALENDAR in steps:
            common_year = role is Role.YEARLESS and not calendar.has_leap_day(column.values)
            return partial(_timestamp, common_year=common_year)
        case Role.FLAG:
            return _flag
        case Role.FREE_TEXT:
            words = _common_words(column) if PipelineStep.WORDS in steps else []
            return partial(_free_text, words=words)
        case _:
            return _measure


def _measure(column: Column) -> RawFeatures:
    return RawFeatures(measures=[column.values])


def _category(column: Column) -> RawFeatures:
    return RawFeatures(categories=[column.values])


def _flag(column: Column) -> RawFeatures:
    return RawFeatures(derived=[np.isnan(column.values).astype(float)])


def _timestamp(column: Column, common_year: bool) -> RawFeatures:
    seconds = calendar.without_leap_day(column.values) if common_year else column.values
    hour, weekday = calendar.hour_of_day(seconds), calendar.weekday(seconds)
    angles = [hour * (2 * np.pi * k / 24) for k in range(1, HARMONICS + 1)]
    waves = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
    day = seconds / calendar.DAY
    return RawFeatures(
        measures=[seconds],
        derived=[hour, weekday, calendar.day_of_year(seconds), *waves],
        categories=[np.floor(each) for each in (hour / 3, weekday * 24 + hour, day, day / 7)],
    )


def _free_text(column: Column, words: Sequence[str]) -> RawFeatures:
    texts = _texts(column)
    held = list(map(_words, texts))
    present = [np.array([word in each for each in held], float) for word in words]
    return RawFeatures([np.array(list(map(len, texts)), float)], present)


def _common_words(column: Column) -> list[str]:
    counts = Counter(word for text in _texts(column) for word in sorted(_words(text)))
    return [word for word, count in counts.most_common(COMMON_WORDS) if count > 1]


def _texts(column: Column) -> list[str]:
    levels = (*column.levels, "")
    return [levels[code] for code in np.nan_to_num(column.values, nan=-1).astype(int).tolist()]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
