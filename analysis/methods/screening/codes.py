"""Whole numbers, such as postcodes, that name things and do not measure them."""

import re
from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.identifiers import ID_WORD, TIME_WORD, is_whole
from analysis.methods.screening.association import (
    explained_by_levels,
    level_numbers,
    measured,
    standardised,
)

CODE_WORD = re.compile(r"(?i)(^|[\W_])(zip|fips|sku)($|[\W_])|code$")
ROWS_PER_LEVEL = 10
FEWEST_LEVELS = 5  # Fewer levels than this cannot show that their order means nothing.
TELLING = 0.3  # An unnamed code must explain this share of what the other numbers leave.
SMOOTH = 0.6  # A parabola explains at least this share of the effect of a true measurement.


def find_codes(columns: Sequence[Column], y: Floats) -> dict[int, float]:
    """The columns, such as postcodes, that predict far better as categories than as numbers.

    For the position of each, this gives the share that it explains of what a linear fit leaves.
    """
    numbers = measured(columns)
    suspects = [at for at in numbers if _could_be_a_code(columns[at])]
    if not suspects or len(y) < 2 * len(numbers):
        return {}
    X, y = np.column_stack([standardised(columns[at].values) for at in numbers]), standardised(y)
    slopes = np.linalg.lstsq(X, y)[0]
    left, found = y - X @ slopes, {}
    if left.var() <= 1e-12:
        return {}
    for at in suspects:
        column, j = columns[at], numbers.index(at)
        share, its_effect = explained_by_levels(column.values, left), left + slopes[j] * X[:, j]
        is_telling = share >= TELLING and _jumps_about(column.values, its_effect)
        if is_telling or (share and _is_named_a_code(column)):
            found[at] = share
    return found


def _is_named_a_code(column: Column) -> bool:
    return bool(CODE_WORD.search(column.name) or ID_WORD.search(column.name))


def _could_be_a_code(column: Column) -> bool:
    if column.kind is not Kind.NUMBER or not is_whole(column.values):
        return False
    levels, rows = len(np.unique(column.values)), len(column.values)
    if _is_named_a_code(column):
        return 2 < levels <= rows / 2
    return FEWEST_LEVELS <= levels <= rows / ROWS_PER_LEVEL and not TIME_WORD.search(column.name)


def _jumps_about(values: Floats, y: Floats) -> bool:
    """Neighbouring values of a measurement have like effects, and those of a code do not."""
    level = level_numbers(values)
    means = np.bincount(level, y) / np.bincount(level)
    place = standardised(level.astype(float))
    parabola = np.polyval(np.polyfit(place, means[level], 2), place)
    is_rough = np.mean(np.diff(means) ** 2) > means.var()
    return bool(is_rough and parabola.var() < SMOOTH * means[level].var())
