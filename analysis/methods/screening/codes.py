"""Detection of numbers that are not amounts: codes for missing values, and for categories."""

import re
from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.identifiers import ID_WORD, TIME_WORD, is_whole
from analysis.methods.screening.association import (
    explained_by_levels,
    jumps_about,
    linear_residuals,
    measured,
    standardised,
    with_repeats,
)

NINES = re.compile(r"-?(9{2,}(\.9+)?|9{2,}[78]|8{3,}|7{3,}|3276[78]|65535|214748364[78])")
ROUND_NEGATIVE = re.compile(r"-(?!100$)\d00+")  # A change of −100% is a real value.
SMALL_NEGATIVE = (-1.0, -9.0)
REPEATS = 3  # A value on fewer rows than this must lie much further out to be a code.
FAR, VERY_FAR = 0.5, 5.0  # These distances from the other values are in widths of their bulk.
MANY_VALUES = 10

CODE_WORD = re.compile(r"(?i)(^|[\W_])(zip|fips|sku)($|[\W_])|code$")
ROWS_PER_LEVEL = 10
FEWEST_LEVELS = 5  # Fewer levels than this cannot show that their order means nothing.
TELLING = 0.3  # An unnamed code must explain this share of what the other numbers leave.

MOST_CLASSES, ALWAYS_CLASSES = 20, 3
IN_LINE = 0.7  # The rows of ordered values differ along one line, by at least this share.


def missing_codes(values: Floats) -> tuple[float, ...]:
    """The numbers, such as −999, that stand for a missing value.

    A code is spelt like one, is the least or the greatest value, and stands apart from the rest.
    """
    least, greatest = (float(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax))
    for end in (least, greatest):
        if _is_spelt_like_a_code(end) or end in SMALL_NEGATIVE:
            filled = values[~np.isnan(values)]
            # Surveys use neighbours, such as 998 and 999, for different kinds of missing answer.
            near = np.abs(filled - end) <= (2 if NINES.fullmatch(f"{end:.12g}") else 0)
            codes, rest = np.unique(filled[near]).tolist(), filled[~near]
            are_codes = len(codes) == 1 or all(map(_is_spelt_like_a_code, codes))
            if are_codes and _stands_apart(end, int(near.sum()), rest):
                return (*codes, *missing_codes(rest))
    return ()


def _is_spelt_like_a_code(value: float) -> bool:
    return any(pattern.fullmatch(f"{value:.12g}") for pattern in (NINES, ROUND_NEGATIVE))


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    distinct, counts = np.unique(rest, return_counts=True)
    if len(distinct) < 2:
        return False
    is_only_negative = code < 0 <= distinct[0]
    if code in SMALL_NEGATIVE:  # On a scale that runs through 0, −1 is rarer than its neighbours.
        is_spike = distinct[0] > 0 or count > REPEATS * counts[:REPEATS].max()
        return is_only_negative and len(distinct) >= MANY_VALUES and count >= REPEATS and is_spike
    if np.mean(np.abs(distinct) % 10 >= 9) > 0.5:  # These are prices, of which 999 is just one.
        return False
    distance, width = np.abs(distinct - code).min(), np.ptp(np.quantile(distinct, [0.05, 0.95]))
    if count < REPEATS:
        return abs(code) > 500 and (distance > VERY_FAR * width or is_only_negative)
    # A long tail has wide steps of its own, so the code must be further out than its last step.
    last_step = np.diff(distinct)[0 if code < distinct[0] else -1]
    return is_only_negative or bool(distance > max(FAR * width, REPEATS * last_step))


def category_codes(columns: Sequence[Column], y: Floats) -> dict[int, float]:
    """The columns, such as postcodes, that predict far better as categories than as numbers.

    For the position of each, this gives the share that it explains of what a linear fit leaves.
    """
    suspects = [at for at in with_repeats(columns) if _could_be_a_code(columns[at])]
    if not suspects or len(y) < 2 * len(measured(columns)):
        return {}
    left, found = linear_residuals(columns, y), {}
    for at in suspects:
        values = columns[at].values
        if not (share := explained_by_levels(values, left)):
            continue
        its_effect = linear_residuals([*columns[:at], *columns[at + 1 :]], y)
        if (share >= TELLING and jumps_about(values, its_effect)) or _is_named_a_code(columns[at]):
            found[at] = share
    return found


def class_count(columns: Sequence[Column], y: Floats) -> int:
    """The number of classes if the labels may be codes for them, and otherwise 0.

    Counts and scores grow rarer towards the top, and their rows have means that lie along a line
    in their order. Three values can hardly show that, so they are always suspect.
    """
    classes, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    k = len(classes)
    is_numbering = is_whole(classes) and classes[0] in (0, 1) and classes[-1] <= 2 * k
    if not (is_numbering and ALWAYS_CLASSES <= k <= min(MOST_CLASSES, len(y) / ROWS_PER_LEVEL)):
        return 0
    Z = np.array([standardised(columns[at].values) for at in measured(columns)]).reshape(-1, len(y))
    between = sum(np.sum(np.bincount(level, z) ** 2 / counts) for z in Z)
    along = np.sum((Z @ standardised(y)) ** 2) / len(y)
    aside = between - along - 3 * (k - 2) * len(Z)  # Chance alone gives a third of the last term.
    tails_off = counts[-1] < min(counts.max() / 2, counts[-2] + 2 * counts[-1] ** 0.5)
    is_amount = k > ALWAYS_CLASSES and tails_off and aside <= (1 - IN_LINE) * between
    return 0 if is_amount else k


def _is_named_a_code(column: Column) -> bool:
    return bool(CODE_WORD.search(column.name) or ID_WORD.search(column.name))


def _could_be_a_code(column: Column) -> bool:
    if column.kind is not Kind.NUMBER or column.unit or not is_whole(column.values):
        return False
    levels, rows = len(np.unique(column.values)), len(column.values)
    if _is_named_a_code(column):
        return 2 < levels <= rows / 2
    return FEWEST_LEVELS <= levels <= rows / ROWS_PER_LEVEL and not TIME_WORD.search(column.name)
