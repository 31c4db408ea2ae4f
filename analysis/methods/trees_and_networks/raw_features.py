"""Each column is split into numbers and categories, according to its role."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column
from analysis.methods import calendar
from analysis.methods.trees_and_networks.roles import Role
from analysis.methods.trees_and_networks.settings import Step

COMMON_WORDS = 32
HARMONICS = 3  # The day is drawn with this many waves, which is enough for two rush hours.


@dataclass(frozen=True)
class RawFeatures:
    """`Features` before the levels of the categories are numbered."""

    measures: list[Floats] = field(default_factory=list)
    derived: list[Floats] = field(default_factory=list)
    categories: list[Floats] = field(default_factory=list)


def _learn_extractor(
    column: Column, role: Role, steps: frozenset[Step]
) -> Callable[[Column], RawFeatures]:
    """The function that gives the raw features of any rows of this training column."""
    match role:
        case Role.CATEGORY:
            return partial(_as_it_is, is_measure=False, is_category=True)
        case Role.CODE if Step.CODES in steps:  # Values alone cannot tell a code from a count.
            return partial(_as_it_is, is_measure=True, is_category=True)
        case Role.TIMESTAMP | Role.YEARLESS if Step.CALENDAR in steps:
            common_year = role is Role.YEARLESS and not calendar.has_leap_day(column.values)
            return partial(_timestamp, common_year=common_year)
        case Role.FLAG:
            return _flag
        case Role.FREE_TEXT:
            return partial(_free_text, words=_common_words(column) if Step.WORDS in steps else [])
        case _:
            return partial(_as_it_is, is_measure=True, is_category=False)


def _as_it_is(column: Column, is_measure: bool, is_category: bool) -> RawFeatures:
    return RawFeatures(
        measures=[column.values] if is_measure else [],
        categories=[column.values] if is_category else [],
    )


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
    present = np.zeros((len(words), len(texts)))
    for row, text in enumerate(texts):
        held = _words(text)
        present[:, row] = [word in held for word in words]
    return RawFeatures([np.array([len(text) for text in texts], dtype=float)], list(present))


def _common_words(column: Column) -> list[str]:
    counts = Counter(word for text in _texts(column) for word in sorted(_words(text)))
    return [word for word, count in counts.most_common(COMMON_WORDS) if count > 1]


def _texts(column: Column) -> list[str]:
    levels = (*column.levels, "")
    return [levels[code] for code in np.nan_to_num(column.values, nan=-1).astype(int).tolist()]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
