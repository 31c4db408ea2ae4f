"""Runs every check on a table, and decides how to repair it and how to split its rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, filled
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.identifiers import is_mostly_distinct, is_optional, is_whole, numbers_the_rows
from analysis.methods.screening import ties
from analysis.methods.screening.association import correlation, explained_by_levels, ranks, sample
from analysis.methods.screening.clock import come_later, find_clock
from analysis.methods.screening.codes import find_codes
from analysis.methods.screening.drift import drift
from analysis.methods.screening.findings import SUSPICIONS, Cause, Finding
from analysis.methods.screening.gaps import gap_codes
from analysis.methods.screening.leaks import FEWEST_ROWS, Labels, share_given_away
from analysis.methods.screening.repairs import Repairs
from analysis.methods.splitting import Order, Splitter
from analysis.progress import tracked

AUTO = "auto"
FOLLOWS = 0.5  # A counter with this rank correlation would have passed for a predictor.
MANY_COPIES = 0.05  # A smaller share of copies is kept together without a word.
TELLING = 0.05


@dataclass(frozen=True)
class Wishes:
    """What the user has said about the columns, by name."""

    keep: Collection[str] = ()  # These are used as they are, whatever they look like.
    group: str = ""  # This column's levels are held out whole.
    time: str = AUTO  # This is the time column, "auto" to look for one, or "" for none.
    keeps_labels: bool = False  # Every value of the target is real, whatever it looks like.


@dataclass(frozen=True)
class Screening:
    """What the checks found and decided. Columns are given by position."""

    repairs: Repairs
    findings: tuple[Finding, ...]
    clock: int | None
    group: int | None  # This column's levels are held out whole.
    are_later: bool  # The rows to predict come after the training rows.

    def other_readings(self, names: Sequence[str]) -> dict[Cause, "Screening"]:
        """For each suspicion, the screening that treats its columns the opposite way."""
        readings = {}
        for cause in SUSPICIONS:
            doubted = [names.index(each.column) for each in self.findings if each.cause is cause]
            if cause in self.repairs.aside.values():
                readings[cause] = replace(self, repairs=self.repairs.restoring(cause))
            elif doubted:
                group = doubted[0] if cause is Cause.SUBJECTS else self.group
                without = self.repairs.setting_aside(doubted, cause)
                readings[cause] = replace(self, repairs=without, group=group)
        return readings

    def splitter(self, examples: Examples, seed: int) -> Splitter:
        """How to split the labelled rows of the unrepaired `examples`."""
        known, rows = self.repairs.labelled(examples)
        tied = ties.copies(known)
        if self.group is not None:
            tied = ties.joined(tied, examples.columns[self.group].values[rows])
        times = None if self.clock is None else examples.columns[self.clock].values[rows]
        return Splitter(tied, Order.LATEST if self.are_later else Order.RANDOM, times, seed)


def screen(
    examples: Examples, wishes: Wishes, new: Sequence[Column] = (), tested: Examples | None = None
) -> Screening:
    """Look for whatever would make a score false, and take the right reading where it is clear.

    Args:
        examples: The training file's rows in their order, with NaN for a missing label.
        wishes: What the user has said about the columns.
        new: The same columns of the rows to predict, if there are any.
        tested: The rows of a test file, if there is one. Only their gap codes are looked for.

    Returns:
        The findings, and the repairs and the split that answer them.
    """
    names = [column.name for column in examples.columns]
    free = [at for at, name in enumerate(names) if name not in wishes.keep]
    new = new if new and len(new[0].values) else ()
    repairs, findings = _gap_codes([examples, *([tested] if tested else [])], new, free, wishes)
    known, new = repairs.labelled(examples)[0], repairs(new)
    group = names.index(wishes.group) if wishes.group else None
    if wishes.time == AUTO:
        clock = find_clock(known.columns, new)
    else:
        clock = names.index(wishes.time) if wishes.time else None
    are_later = False
    if new and clock is not None:
        are_later = come_later(known.columns[clock].values, new[clock].values)
    if len(known) < 2:
        return Screening(repairs, tuple(findings), clock, group, are_later)

    free = [at for at in free if at != group]
    counters = [at for at in free if at != clock and _is_counter(examples, at)]
    repairs = repairs.setting_aside(counters, Cause.COUNTER)
    findings += _telling_counters(known, counters)

    free = [at for at in free if at not in counters]
    shifts = {at: drift(known.columns[at], new[at], are_later) for at in free if new}
    if are_later:  # The latest rows, which give the score, have moved on in the same way.
        passing = (Cause.OUTSIDE, Cause.UNSEEN)
        shifts = {at: s for at, s in shifts.items() if s and s.cause not in passing}
    for at, shift in shifts.items():
        if shift and (shift.cause is not Cause.NEW_GROUPS or group is None):
            findings.append(shift)
            group = at if shift.cause is Cause.NEW_GROUPS else group
            if shift.cause in (Cause.LACKING, Cause.UNITS):
                repairs = repairs.setting_aside([at], shift.cause)
    repairs = repairs.setting_aside([] if group is None else [group], Cause.GROUP)

    free = [at for at in free if at not in repairs.aside and at != clock]
    few = repairs.labelled(examples)[0].take(sample(len(known)))
    leaks = _leaks(few, free, clock, is_known=bool(new))
    findings += leaks.values()
    repairs = repairs.setting_aside([a for a in leaks if leaks[a].cause is Cause.LEAK], Cause.LEAK)

    few = Examples(repairs(few.columns), few.labels)
    codes = {at: share for at, share in find_codes(few.columns, few.labels).items() if at in free}
    values = {at: np.unique(known.columns[at].values) for at in codes}
    repairs = replace(repairs, codes={at: each[~np.isnan(each)] for at, each in values.items()})
    findings += [Finding(Cause.CODE, names[at], codes[at], len(repairs.codes[at])) for at in codes]
    findings += _remarks(known, [at for at in free if at not in repairs.aside])

    known = repairs.labelled(examples)[0]
    if group is None and not (new or tested):  # Otherwise those rows show if groups recur.
        findings += filter(
            None, [ties.find_group([known.columns[at] for at in free], known.labels)]
        )
    if (repeats := len(known) - ties.copies(known).max() - 1) >= MANY_COPIES * len(known):
        findings.append(Finding(Cause.COPIES, "", repeats / len(known), int(repeats)))
    return Screening(repairs, tuple(findings), clock, group, are_later)


def _gap_codes(
    files: Sequence[Examples], new: Sequence[Column], free: Sequence[int], wishes: Wishes
) -> tuple[Repairs, list[Finding]]:
    def found(cause: Cause, name: str, pieces: Sequence[Floats]) -> list[Finding]:
        values = np.hstack(pieces) if pieces[1:] else pieces[0]
        return [Finding(cause, name, c, int(np.sum(values == c))) for c in gap_codes(values)]

    tables = [*(file.columns for file in files), *([new] if new else [])]
    labels = [file.labels for file in files]
    of_labels = [] if wishes.keeps_labels else found(Cause.LABEL_GAP_CODE, "", labels)
    of_columns = {
        at: found(Cause.GAP_CODE, tables[0][at].name, [table[at].values for table in tables])
        for at in free
        if tables[0][at].kind is Kind.NUMBER
    }
    gaps = {at: tuple(f.size for f in own) for at, own in of_columns.items() if own}
    repairs = Repairs(gaps, tuple(finding.size for finding in of_labels))
    return repairs, of_labels + [finding for own in of_columns.values() for finding in own]


def _is_counter(examples: Examples, at: int) -> bool:
    """In a file that is sorted by the target, a counter may also have skipped some numbers."""
    column = examples.columns[at]
    if len(examples.columns) == 1 or column.kind is not Kind.NUMBER:
        return False  # A lone 1, 2, 3, … is the predictor.
    if numbers_the_rows(column):
        return True
    if not (is_whole(column.values) and (np.diff(column.values) > 0).all()):
        return False
    steps = np.diff(labels := filled(examples.labels))
    return bool(len(labels) >= FEWEST_ROWS and ((steps >= 0).all() or (steps <= 0).all()))


def _telling_counters(known: Examples, counters: Sequence[int]) -> Iterator[Finding]:
    for at in counters:
        size = correlation(ranks(known.columns[at].values), ranks(known.labels))
        if abs(size) >= max(FOLLOWS, 4 / np.sqrt(len(known))):
            yield Finding(Cause.COUNTER, known.columns[at].name, size)


def _leaks(
    few: Examples, free: Sequence[int], clock: int | None, is_known: bool
) -> dict[int, Finding]:
    """A column that the rows to predict have is known before the target is, so it stays in use."""
    times = None if clock is None else few.columns[clock].values
    labels = Labels(few.labels)
    shares = {
        at: share_given_away(few.columns[at], labels, times)
        for at in tracked(free, "Looking for leaks")
    }
    if not (suspects := [at for at in free if shares[at]]):
        return {}
    varying = [c for c in few.columns if len(np.unique(c.values)) > 1]
    usable = [c for c in varying if c.kind is not Kind.TEXT or not is_mostly_distinct(c.values)]
    cause = Cause.KNOWN_LEAK if is_known or len(usable) <= len(suspects) else Cause.LEAK
    return {at: Finding(cause, few.columns[at].name, shares[at]) for at in suspects}


def _remarks(known: Examples, free: Sequence[int]) -> Iterator[Finding]:
    for column in (known.columns[at] for at in free):
        if (
            column.kind is Kind.TEXT
            and is_optional(column.values)
            and is_mostly_distinct(column.values)
        ):
            has_text = ~np.isnan(column.values)
            if (share := explained_by_levels(has_text.astype(float), known.labels)) >= TELLING:
                yield Finding(Cause.REMARK, column.name, share, int(has_text.sum()))
