"""Hold-out splits and cross-validation folds, random or in time, that keep groups whole."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Bools, Floats, Ints

Fold = tuple[Ints, Ints]  # These are the rows to fit, and the rows to score.
FIRST_SHARE = 0.4  # Folds that move forward in time always fit at least this share of the rows.
FOLDS, FORWARD_FOLDS = 5, 3
ENOUGH_SCORED = 1000  # This many rows can rank and weigh a few models.
STRETCHES = 10  # Errors that are close in time are alike, so they count as this many observations.


class SplitOrder(StrEnum):
    """Which rows are held out."""

    RANDOM = "random"
    LAST = "last"
    LATEST = "latest"


@dataclass(frozen=True)
class Splitter:
    """A way to split some rows."""

    groups: Ints  # Each row has a group number, from 0. No split parts a group.
    order: SplitOrder = SplitOrder.RANDOM
    times: Floats | None = None  # `SplitOrder.LATEST` needs these. NaN counts as the earliest.
    seed: int = 0

    def take(self, rows: Ints | Bools | slice) -> "Splitter":
        times = None if self.times is None else self.times[rows]
        return replace(self, groups=self.groups[rows], times=times)

    @property
    def group_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def clusters(self) -> Ints:
        """A number for each row, shared by rows whose errors are not independent."""
        if self.order is not SplitOrder.LATEST:
            return self.groups
        return np.argsort(self._lined_up()[0]) * STRETCHES // len(self.groups)

    def hold_out(self, count: int) -> Fold:
        """The rows to fit and about `count` rows to score. Random rows stay shuffled."""
        rows, cuts = self._lined_up()
        if self.order is SplitOrder.RANDOM:
            cut = _nearest(cuts, count)
            return rows[cut:], rows[:cut]
        cut = _nearest(cuts, len(rows) - count)
        return rows[:cut], rows[cut:]

    def folds(self, count: int) -> list[Fold]:
        """Return `count` folds, or fewer if the groups allow no more.

        In time, each fold is fitted only to the rows before it, and the latest fold comes first.
        """
        rows, cuts = self._lined_up()
        forward = self.order is SplitOrder.LATEST
        start = int(FIRST_SHARE * len(rows)) if forward else 0
        sizes = [len(piece) for piece in np.array_split(rows[start:], count)]
        wanted = start + np.cumsum([0, *sizes[:-1]])
        starts = wanted if forward else wanted[1:]
        edges = sorted({_nearest(cuts, at) for at in starts} | {len(rows)})
        pieces = np.split(rows, edges[:-1])
        if forward:
            return [(np.hstack(pieces[:k]), pieces[k]) for k in range(len(pieces) - 1, 0, -1)]
        return [(np.hstack(pieces[:k] + pieces[k + 1 :]), pieces[k]) for k in range(len(pieces))]

    def folds_to_compare(self) -> list[Fold]:
        """The folds on which models are compared: only as many as score enough rows."""
        if self.order is SplitOrder.LATEST:
            return self.folds(FORWARD_FOLDS)
        folds = self.folds(FOLDS)
        scored = np.cumsum([len(rows) for _, rows in folds])
        return folds[: int(np.searchsorted(scored, ENOUGH_SCORED)) + 1]

    def _lined_up(self) -> tuple[Ints, Ints]:
        """The rows in order, and the places at which that line may be cut."""
        n = len(self.groups)
        if self.order is SplitOrder.RANDOM and self.group_count == n:  # Nothing needs sorting.
            return np.random.default_rng(self.seed).permutation(n), np.arange(1, n)
        group = np.unique(self.groups, return_inverse=True)[1]
        if self.order is SplitOrder.RANDOM:
            shuffled = np.random.default_rng(self.seed).permutation(n)
            key = np.unique(group[shuffled], return_index=True)[1][group].astype(float)
        else:
            times = self.times
            if self.order is SplitOrder.LAST or times is None:
                times = np.arange(n, dtype=float)
            times = np.nan_to_num(times, nan=np.nan_to_num(times).min() - 1)
            key = (np.bincount(group, times) / np.bincount(group))[group]
        rows = np.lexsort((group, key))
        # Rows of one moment stay together too, unless that would leave too few places to cut.
        cuts = np.flatnonzero(np.diff(key[rows])) + 1
        return rows, cuts if len(cuts) > 2 else np.flatnonzero(np.diff(group[rows])) + 1


def _nearest(cuts: Ints, wanted: int) -> int:
    return int(cuts[np.abs(cuts - wanted).argmin()])
