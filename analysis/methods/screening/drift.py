"""Detection of drift: how the rows to predict differ from the training rows."""

from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats, filled
from analysis.methods.columns import Column, Kind
from analysis.methods.identifiers import is_mostly_distinct
from analysis.methods.screening.association import CHANCE
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.groups import could_be_a_group

NOTABLE = 0.1  # A smaller share of unusual rows changes a score too little to mention.
MOST = 0.9
FEWEST_NEW, FEWEST_COMPARED = 5, 20
MARGIN = 0.05  # A value is outside the range once it is past an end by this share of the range.
OTHER_UNITS = 1.5  # A mile is 1.6 km.
GROWTH = 8.0  # Rows that come later may have grown by up to this factor in the same units.
PLAINLY_OTHER = 50.0  # A factor this large needs no more than one row to show it.
KOLMOGOROV = np.sqrt(np.log(2 / CHANCE) / 2)


def drift(known: Column, new: Column, are_later: bool) -> Finding | None:
    """The gravest way in which a column of the new rows is unlike the training rows, if any."""
    before, after = (c.values[~np.isnan(c.values)] for c in (known, new))
    rows, empty = len(new.values), len(new.values) - len(after)
    if not len(before) or (known.kind is Kind.TEXT and is_mostly_distinct(before)):
        return None
    usually_empty = 1 - len(before) / len(known.values)
    if _is_more(empty, rows, usually_empty) or (empty == rows and not usually_empty):
        cause = Cause.LACKING if empty > MOST * rows else Cause.EMPTIER
        return Finding(cause, known.name, empty / rows, empty)
    if not len(after) or before.min() == before.max():
        return None
    if known.kind is Kind.TEXT:
        unseen = 1 - np.isin(after, before).mean()
        if unseen > 0.5 and len(after) > FEWEST_NEW and could_be_a_group(known.values):
            return Finding(Cause.NEW_GROUPS, known.name, unseen)
        return _unseen_levels(known.name, before, after, rows)
    if known.kind is Kind.NUMBER and (factor := _other_units(before, after, are_later)):
        return Finding(Cause.UNITS, known.name, factor, len(after))
    return _out_of_range(known.name, before, after, rows)


def are_interleaved(known: Sequence[Column], new: Sequence[Column]) -> bool | None:
    """Whether the new rows are spread as the known ones are, or None if they are too few to say."""
    for before, after in zip(known, new, strict=True):
        old, young = (np.sort(filled(column.values)) for column in (before, after))
        if len(old) and len(young) and before.kind is not Kind.TEXT:
            noise = KOLMOGOROV * np.sqrt(1 / len(old) + 1 / len(young))
            if _distance(old, young) > noise:
                return False
    return len(new[0].values) >= FEWEST_COMPARED or None


def _unseen_levels(name: str, before: Floats, after: Floats, rows: int) -> Finding | None:
    unseen = int(np.sum(~np.isin(after, before)))
    # The share of levels seen once estimates the chance of a new one, as Good and Turing found.
    once = np.sum(np.unique(before, return_counts=True)[1] == 1) / len(before)
    if _is_more(unseen, rows, once + 1 / len(before)):
        return Finding(Cause.UNSEEN_LEVELS, name, unseen / rows, unseen)
    return None


def _out_of_range(name: str, before: Floats, after: Floats, rows: int) -> Finding | None:
    margin = MARGIN * np.ptp(before)
    outside = int(np.sum((after < before.min() - margin) | (after > before.max() + margin)))
    is_extreme = np.abs(after - np.median(before)).max() > PLAINLY_OTHER * np.ptp(before)
    if is_extreme or _is_more(outside, rows, 2 / len(before)):
        return Finding(Cause.OUT_OF_RANGE, name, outside / rows, outside)
    return None


def _is_more(count: int, rows: int, usual: float) -> bool:
    """Whether `count` of the `rows` is notably more than the usual share, beyond chance."""
    from scipy.special import bdtrc  # A cached result should load without SciPy.

    return count / rows > usual + NOTABLE and bool(bdtrc(count - 1, rows, usual) < CHANCE)


def _other_units(before: Floats, after: Floats, are_later: bool) -> float:
    """The factor that makes the known values look like the new ones, or 0 if none does."""
    old, new = (np.sort(np.abs(values[values != 0])) for values in (before, after))
    if len(np.unique(old)) < 3 or not len(new):
        return 0.0
    factor = float(np.median(new) / np.median(old))
    if new[0] > PLAINLY_OTHER * old[-1] or new[-1] < old[0] / PLAINLY_OTHER:
        return factor
    if max(factor, 1 / factor) < (GROWTH if are_later else OTHER_UNITS):
        return 0.0
    noise = KOLMOGOROV * np.sqrt(1 / len(old) + 1 / len(new))
    apart, rescaled = _distance(old, new), _distance(old * factor, new)
    is_same_shape = rescaled < max(noise, apart / 3) and rescaled < apart / 2
    return factor if apart > noise and is_same_shape else 0.0


def _distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov–Smirnov distance between two sorted samples."""
    both = np.concatenate([first, second])
    below = (np.searchsorted(each, both, side="right") / len(each) for each in (first, second))
    return float(np.abs(np.subtract(*below)).max())
