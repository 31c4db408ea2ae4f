"""Detection of rows that a split must keep together: duplicates, and the members of a group."""

import re
from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.identifiers import ID_WORD, is_mostly_distinct, is_whole
from analysis.methods.screening.association import explained_by_levels, level_numbers
from analysis.methods.screening.findings import Cause, Finding

BY_CHANCE = 0.2  # Repeats are copies only if chance explains less than this share of them.
FEWEST_DISTINCT = 20  # Fewer distinct rows are the cells of a design, and not copies.
MOST_READINGS = 5  # Rows alike in all but the label are one thing, measured up to this often.
SUBJECT_WORD = re.compile(
    r"(?i)(^|[\W_])(subject|patient|participant|person|user|customer|client|household|speaker"
    r"|student|animal|device|session|batch)(id)?($|[\W_](id|no|nr|number|name|code)$)"
)
FEWEST_GROUPS, ROWS_PER_GROUP = 12, 2.5
ALIKE, VERY_ALIKE = 0.2, 0.4  # These are shares of the variance that lies between the groups.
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
    links = (groups[filled], n + level_numbers(column[filled]))
    graph = coo_array((np.ones(filled.sum()), links), shape=(2 * n, 2 * n))
    return csgraph.connected_components(graph, directed=False)[1][groups].astype(np.int64)


def could_be_a_group(column: Column) -> bool:
    """Whether a column has many names or codes, each on several rows."""
    is_code = column.kind is Kind.NUMBER and _is_named_a_group(column) and is_whole(column.values)
    if not (is_code or column.kind is Kind.TEXT):
        return False
    filled = column.values[~np.isnan(column.values)]
    is_filled = 2 * len(filled) > len(column.values)
    return is_filled and FEWEST_GROUPS <= len(np.unique(filled)) <= len(filled) / ROWS_PER_GROUP


def find_group(columns: Sequence[Column], y: Floats) -> Finding | None:
    """The column whose levels look most like groups with like labels."""
    found = []
    for column in filter(could_be_a_group, columns):
        share, is_named = explained_by_levels(column.values, y), _is_named_a_group(column)
        if share >= (ALIKE if is_named else VERY_ALIKE):
            cause = Cause.NAMED_GROUP if is_named else Cause.GROUP
            found.append(Finding(cause, column.name, share, len(np.unique(column.values))))
    return max(found, key=lambda each: (each.cause is Cause.NAMED_GROUP, each.size), default=None)


def _is_serial(values: Floats) -> bool:
    return is_whole(values) and len(np.unique(values)) == len(values)


def _is_named_a_group(column: Column) -> bool:
    return bool(SUBJECT_WORD.search(column.name) or ID_WORD.search(column.name))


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
