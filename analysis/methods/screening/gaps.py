"""Numbers such as −999 that stand for an empty cell."""

import re

import numpy as np

from analysis.methods.arrays import Floats

NINES = re.compile(r"-?(9{2,}(\.9+)?|9{2,}[78]|8{3,}|7{3,}|3276[78]|65535|214748364[78])")
ROUND_NEGATIVE = re.compile(r"-(?!100$)\d00+")  # A change of −100% is a real value.
SMALL_NEGATIVE = (-1.0, -9.0)
REPEATS = 3  # A value on fewer rows than this must lie much further out to be a code.
FAR, VERY_FAR = 0.5, 5.0  # These distances from the other values are in widths of their bulk.
MANY_VALUES = 10


def gap_codes(values: Floats) -> tuple[float, ...]:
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
                return (*codes, *gap_codes(rest))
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
