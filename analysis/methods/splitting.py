"""Hold-out splits and cross-validation folds, random or in time, that keep groups whole."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Bools, Floats, Ints

Fold = tuple[Ints, Ints]  # These are the rows to fit, and the rows to score.
FIRST_SHARE = 0.4  # Folds that move forward in time always fit at least this share of the rows.
FOLDS, FORWARD_FOLDS = 4, 3
ENOUGH_SCORED = 1000  # This many rows can rank and weigh a few models.
SMALL_SHARE, MOST_SCORED = 0.15, 3000  # A large table has one fold, no larger than either.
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
    times: Floats | None = None  # NaN counts as the earliest. Without them, the file's order does.
    seed: int = 0
    strata: Bools | None = None  # A random split keeps the share of the rows for which this holds.

    def take(self, rows: Ints | Bools | slice) -> "Splitter":
        times = None if self.times is None else self.times[rows]
        strata = None if self.strata is None else self.strata[rows]
        return replace(self, groups=self.groups[rows], times=times, strata=strata)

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
            cut = self._cut(cuts, count)
            return rows[cut:], rows[:cut]
        cut = self._cut(cuts, len(rows) - count)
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
        edges = sorted({self._cut(cuts, at) for at in starts} | {len(rows)})
        pieces = np.split(rows, edges[:-1])
        if forward:
            return [(np.hstack(pieces[:k]), pieces[k]) for k in range(len(pieces) - 1, 0, -1)]
        return [(np.hstack(pieces[:k] + pieces[k + 1 :]), pieces[k]) for k in range(len(pieces))]

    def folds_to_compare(self) -> list[Fold]:
        """The folds on which models are compared: only as many as score enough rows."""
        if self.order is SplitOrder.LATEST:
            return self.folds(FORWARD_FOLDS)
        if (few := min(int(SMALL_SHARE * len(self.groups)), MOST_SCORED)) >= ENOUGH_SCORED:
            return [self.hold_out(few)]
        folds = self.folds(FOLDS)
        scored = np.cumsum([len(rows) for _, rows in folds])
        return folds[: int(np.searchsorted(scored, ENOUGH_SCORED)) + 1]

    def _cut(self, cuts: Ints, wanted: int) -> int:
        """A random cut counts groups, not rows, so that a large group is as likely as any other."""
        if self.order is SplitOrder.RANDOM:
            groups = round(wanted * (len(cuts) + 1) / len(self.groups))
            return int(cuts[np.clip(groups, 1, len(cuts)) - 1])
        return int(cuts[np.abs(cuts - wanted).argmin()])

    def _lined_up(self) -> tuple[Ints, Ints]:
        """The rows in order, and the places at which that line may be cut."""
        n, is_random = len(self.groups), self.order is SplitOrder.RANDOM
        if is_random and self.group_count == n and self.strata is None:  # Nothing needs sorting.
            return np.random.default_rng(self.seed).permutation(n), np.arange(1, n)
        group = np.unique(self.groups, return_inverse=True)[1]
        key = (self._shuffled(group) if is_random else self._mean_times(group))[group]
        rows = np.lexsort((group, key))
        # Rows of one moment stay together too, unless that would leave too few places to cut.
        cuts = np.flatnonzero(np.diff(key[rows])) + 1
        return rows, np.flatnonzero(np.diff(group[rows])) + 1 if is_random or len(
            cuts
        ) < 3 else cuts

    def _shuffled(self, group: Ints) -> Floats:
        """A random place for each group, with each stratum spread evenly between 0 and 1."""
        # A group draws the lot of its first row alone, so that its size gives it no advantage.
        _, first, sizes = np.unique(group, return_index=True, return_counts=True)
        lots = np.argsort(np.random.default_rng(self.seed).permutation(len(group)))[first]
        strata = np.zeros(len(group), bool) if self.strata is None else self.strata
        has_more, places = np.bincount(group, strata) > strata.mean() * sizes, np.empty(len(sizes))
        for members in (has_more, ~has_more):
            places[members] = (lots[members].argsort().argsort() + 0.5) / members.sum()
        return places

    def _mean_times(self, group: Ints) -> Floats:
        times = self.times
        if self.order is SplitOrder.LAST or times is None:
            times = np.arange(len(group), dtype=float)
        times = np.nan_to_num(times, nan=np.nan_to_num(times).min() - 1)
        return np.bincount(group, times) / np.bincount(group)
