"""Detection of rows that a split must keep together: duplicates, and the members of a group."""

from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Examples, Kind
from analysis.methods.identifiers import is_mostly_distinct, is_whole
from analysis.methods.screening.association import (
    explained_by_levels,
    jumps_about,
    level_numbers,
    linear_residuals,
    ranks,
    sample,
    with_repeats,
)

BY_CHANCE = 0.2  # Repeats are copies only if chance explains less than this share of them.
FEWEST_DISTINCT = 20  # Fewer distinct rows are the cells of a design, and not copies.
MOST_READINGS = 5  # Rows alike in all but the label are one thing, measured up to this often.
FEWEST_GROUPS, ROWS_PER_GROUP = 12, 2.5
ALIKE = 0.15  # A key explains at least this share of what a straight line leaves.
TRENDLESS = 0.1  # A parabola explains less than this share of the effect of a number that is a key.
MOST_KEYS = 3
FIRST_LOOK = 4  # Rows are compared after this many columns, and after each doubling of that.
MIXER = np.uint64(0x9E3779B97F4A7C15)


def copies(examples: Examples) -> Ints:
    """A group number for each row, which only its copies share.

    A table of a few coarse columns has equal rows by chance, and those are no copies.
    """
    n, rng = len(examples), np.random.default_rng(0)
    columns = [
        c for c in examples.columns if not np.isnan(c.values[0]) or not np.isnan(c.values).all()
    ]
    features = [
        c.values for c in columns if c.kind is not Kind.TEXT or not is_mostly_distinct(c.values)
    ]
    # A copy may have been given a new serial number, under a name that does not betray it.
    serial = [c.values for c in columns if c.kind is Kind.NUMBER and _is_serial(c.values)]
    unnumbered = [values for values in features if not any(values is each for each in serial)]
    for arrays, fewest in ((features, n / MOST_READINGS), ([*unnumbered, examples.labels], 1)):
        same = _same_rows(arrays, n)
        if (distinct := same.max() + 1) == n and not serial:
            break
        if max(fewest, FEWEST_DISTINCT) <= distinct < n:
            by_chance = n - 1 - _same_rows([rng.permutation(each) for each in arrays], n).max()
            if by_chance <= BY_CHANCE * (n - distinct):
                return same
    return np.arange(n)


def count_copies(examples: Examples) -> int:
    """The number of rows that repeat an earlier one."""
    return len(examples) - int(copies(examples).max()) - 1


def merge_groups(groups: Ints, column: Floats) -> Ints:
    """The group numbers, merged so that rows with the same value in `column` share one too."""
    from scipy.sparse import coo_array, csgraph  # A cached result should load without SciPy.

    n, filled = len(groups), ~np.isnan(column)
    groups = np.unique(groups, return_inverse=True)[1]
    links = (groups[filled], n + level_numbers(column[filled]))
    graph = coo_array((np.ones(filled.sum()), links), shape=(2 * n, 2 * n))
    return csgraph.connected_components(graph, directed=False)[1][groups].astype(np.int64)


def could_be_a_group(values: Floats) -> bool:
    """Whether there are many distinct values, each on several rows."""
    filled = values[~np.isnan(values)]
    is_filled = 2 * len(filled) > len(values)
    return is_filled and FEWEST_GROUPS <= len(np.unique(filled)) <= len(filled) / ROWS_PER_GROUP


def likely_keys(examples: Examples) -> list[int]:
    """The positions of the few columns whose values best mark out rows with like labels."""
    few = examples.view(sample(len(examples)))
    repeating = [
        at
        for at in with_repeats(few.columns)
        if not few.columns[at].unit and could_be_a_group(examples.columns[at].values)
    ]
    if not repeating:
        return []
    left = ranks(linear_residuals(list(few.columns), few.labels))  # Ranks resist wild labels.
    shares = {
        at: explained_by_levels(column.values, left)
        for at in repeating
        if (column := few.columns[at]).kind is Kind.TEXT
        or jumps_about(column.values, ranks(few.labels), TRENDLESS)
    }
    return [at for at in nlargest(MOST_KEYS, shares, shares.__getitem__) if shares[at] >= ALIKE]


def _is_serial(values: Floats) -> bool:
    return is_whole(values) and len(np.unique(values)) == len(values)


def _same_rows(arrays: Sequence[Floats], n: int) -> Ints:
    digest = np.zeros(n, np.uint64)
    for count, values in enumerate(arrays, 1):
        digest ^= (np.where(np.isnan(values), np.inf, values) + 0.0).view(np.uint64)
        for _ in range(2):
            digest ^= digest >> np.uint64(32)
            digest *= MIXER
        # A few columns of measurements already tell all the rows apart.
        if count.bit_count() == 1 and count >= FIRST_LOOK and np.diff(np.sort(digest)).all():
            return np.arange(n)
    return np.unique(digest, return_inverse=True)[1]
