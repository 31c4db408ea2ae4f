"""Calendar features: where a timestamp falls in the day, the week and the year.

Timestamps are seconds since 1970, and an empty one is NaN, which stays NaN.
"""

import numpy as np

from analysis.methods.arrays import Floats

HOUR = 3600
DAY = 24 * HOUR
LEAP_DAY = 11_016  # This is 29 February 2000, in days since 1970.
FIRST_WEEKDAY = 3  # 1 January 1970 was a Thursday.
DAYS_IN_MEAN_YEAR = 365.2425


def hour_of_day(seconds: Floats) -> Floats:
    return seconds % DAY / HOUR


def weekday(seconds: Floats) -> Floats:
    """Monday is 0."""
    return (np.floor(seconds / DAY) + FIRST_WEEKDAY) % 7


def month(seconds: Floats) -> Floats:
    """January is 0."""
    months = np.nan_to_num(seconds).astype("datetime64[s]").astype("datetime64[M]")
    return np.where(np.isnan(seconds), np.nan, months.astype(np.int64) % 12)


def day_of_year(seconds: Floats) -> Floats:
    """It is counted in mean years, so it is only within about a day of the calendar's."""
    return seconds / DAY % DAYS_IN_MEAN_YEAR


def has_leap_day(seconds: Floats) -> bool:
    return bool(np.any(np.floor(seconds / DAY) == LEAP_DAY))


def without_leap_day(seconds: Floats) -> Floats:
    """Move the times after 29 February 2000 a day earlier.

    Yearless dates sit in that leap year. If theirs was not one, weekdays would slip in March.
    """
    return np.where(seconds >= (LEAP_DAY + 1) * DAY, seconds - DAY, seconds)
