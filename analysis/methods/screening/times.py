"""Detection of the time column, and of the column that names each series in it."""

import re
from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.screening.association import level_numbers

TIME_NAME = re.compile(
    r"(?i)(t|time|date|day|week|month|quarter|year|yr|period)[\W_]?(s|stamp|step|no|number|index)?"
)
YEARS = (1500, 2200)
FEWEST_TIMES = 8  # Fewer moments than this leave no past to learn from and future to test on.
IN_RUNS = 0.8  # In a file of several series, this share of the steps goes in one direction.
MOSTLY = 0.9


def find_time_column(columns: Sequence[Column], new: Sequence[Column] = ()) -> int | None:
    """The position of a timestamp, or of numbers that are named and ordered like a time.

    Of several, it is the one in which the `new` rows come later, or else the one that the file is
    sorted by, or else the finest.
    """

    def merit(at: int) -> tuple[bool, bool, int]:
        times = columns[at].values
        is_later = bool(new) and come_later(times, new[at].values)
        return is_later, in_order(times) >= IN_RUNS, len(np.unique(times))

    candidates = [at for at, column in enumerate(columns) if _is_time(column)]
    return max(candidates, key=merit, default=None)


def come_later(known: Floats, new: Floats) -> bool:
    """Whether most of the new times lie after nearly all the known ones."""
    known, new = known[~np.isnan(known)], new[~np.isnan(new)]
    return bool(len(known) and len(new) and np.mean(new > np.quantile(known, 0.99)) > 0.5)


def find_series(columns: Sequence[Column], times: Floats) -> int | None:
    """The position of a column that has each of its levels once at each of the times."""
    moment = level_numbers(times)
    if moment.max() + 1 > MOSTLY * len(times):
        return None
    counts = {}
    for at, column in enumerate(columns):
        level = level_numbers(column.values)
        pairs = len(np.unique(level * len(times) + moment))
        if pairs > MOSTLY * len(times) and len(times) >= 3 * (level.max() + 1):
            counts[at] = level.max()
    return min(counts, key=counts.__getitem__, default=None)


def _is_time(column: Column) -> bool:
    is_named = column.kind is Kind.NUMBER and TIME_NAME.fullmatch(column.name.strip())
    if not (is_named or column.kind is Kind.TIMESTAMP):
        return False
    times = column.values[~np.isnan(column.values)]
    if len(times) < MOSTLY * len(column.values) or len(np.unique(times)) < FEWEST_TIMES:
        return False
    if column.kind is Kind.TIMESTAMP:
        return True
    if YEARS[0] <= times.min() and times.max() <= YEARS[1]:
        return in_order(times) >= IN_RUNS
    # A short count, such as the months 1 to 12, is as likely to be a place in a cycle.
    return in_order(times) == 1 and len(np.unique(times)) > 3 * FEWEST_TIMES


def in_order(times: Floats) -> float:
    """The share of the changes from row to row that go in the commoner direction."""
    steps = np.diff(times[~np.isnan(times)])
    return float(max((steps > 0).sum(), (steps < 0).sum()) / max(np.count_nonzero(steps), 1))
