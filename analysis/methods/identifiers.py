"""Detection of identifiers and row counters, which say nothing about a new row."""

import re

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind

MOSTLY_DISTINCT = 0.9  # A column with a larger share of distinct values names no categories.
FEWEST_MISSING = 5  # From fewer missing values than this, nothing can be learnt.
LONG_RUN = 100  # A shorter run of whole numbers may be heights, doses or temperatures.
ID_WORD = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|no|nr|row)\.?$|^id[\W_])|[a-z]I[dD]$")
INDEX_NAME = re.compile(r"(?i)index|level_0|row(names?)?|column 1|unnamed: 0")
TIME_WORD = re.compile(
    r"(?i)(^|[\W_])(t|time|date|hour|day|week|month|quarter|year|period|age)s?($|[\W_])"
)


def is_mostly_distinct(values: Floats) -> bool:
    """Whether nearly all the values that are present differ from each other."""
    filled = values[~np.isnan(values)]
    return len(filled) > 1 and len(np.unique(filled)) > MOSTLY_DISTINCT * len(filled)


def is_optional(values: Floats) -> bool:
    """Whether enough values are missing for that to carry information."""
    return bool(np.isnan(values).sum() >= FEWEST_MISSING)


def is_whole(values: Floats) -> bool:
    """Whether every value that is present is a whole number."""
    if len(values) and abs(float(values[0])) % 1 > 0:  # Most columns of fractions start with one.
        return False
    return np.array_equal(values, np.round(values), equal_nan=True)


def counts_rows(values: Floats) -> bool:
    """Whether the values count up in ones from 0 or 1."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def numbers_the_rows(column: Column) -> bool:
    """Whether a column of numbers is a row counter, or an identifier by its name.

    A counter may start anywhere, and its rows may since have been shuffled. An index may restart.
    """
    values = column.values
    if column.kind is not Kind.NUMBER or not is_whole(values):
        return False
    if ID_WORD.search(column.name) and is_mostly_distinct(values):
        return True
    if INDEX_NAME.fullmatch(column.name) and np.mean(np.diff(values, prepend=0) == 1) > 0.5:
        return True
    is_run = len(values) >= LONG_RUN and np.ptp(values) == len(values) - 1
    is_counter = counts_rows(values) or (is_run and len(np.unique(values)) == len(values))
    return bool(is_counter and not TIME_WORD.search(column.name))
