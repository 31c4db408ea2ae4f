"""Runs every check on a table, and decides how to repair it and how to split its rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.arrays import Floats, filled
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.identifiers import is_mostly_distinct, is_optional, is_whole, numbers_the_rows
from analysis.methods.screening.association import correlation, explained_by_levels, ranks, sample
from analysis.methods.screening.codes import category_codes, class_count, missing_codes
from analysis.methods.screening.drift import MOST, drift
from analysis.methods.screening.findings import SUSPICIONS, Cause, Finding, Repairs
from analysis.methods.screening.groups import copies, count_copies, merge_groups
from analysis.methods.screening.leaks import (
    FEWEST_ROWS,
    RankedLabels,
    formula_for,
    share_given_away,
    worth_testing,
)
from analysis.methods.screening.times import come_later, find_time_column
from analysis.methods.splitting import SplitOrder, Splitter
from analysis.methods.target import is_yes_or_no
from analysis.progress import tracked

AUTO = "auto"
FOLLOWS = 0.5  # A counter with this rank correlation would have passed for a predictor.
MANY_COPIES = 0.05  # A smaller share of copies is kept together without a word.
TELLING = 0.05  # Optional text is mentioned if its presence explains this share of the variance.


@dataclass(frozen=True)
class ColumnOptions:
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
    time_column: int | None
    group: int | None  # This column's levels are held out whole.
    are_later: bool  # The rows to predict come after the training rows.

    def in_use(self, among: Iterable[int]) -> list[int]:
        return [at for at in among if at not in self.repairs.aside and at != self.group]

    def predictors(self, among: Iterable[int]) -> list[int]:
        """The columns in use, apart from the time column."""
        return [at for at in self.in_use(among) if at != self.time_column]

    def noting(self, findings: Iterable[Finding]) -> "Screening":
        return replace(self, findings=(*self.findings, *findings))

    def setting_aside(self, positions: Iterable[int], cause: Cause) -> "Screening":
        aside = {**dict.fromkeys(positions, cause), **self.repairs.aside}
        return replace(self, repairs=replace(self.repairs, aside=aside))

    def restoring(self, cause: Cause) -> "Screening":
        """The screening that uses the columns which were set aside for that cause."""
        aside = {at: why for at, why in self.repairs.aside.items() if why is not cause}
        return replace(self, repairs=replace(self.repairs, aside=aside))

    def alternatives(self, columns: Sequence[Column]) -> dict[Cause, "Screening"]:
        """For each suspicion, the screening that treats its columns the opposite way."""
        names, others = [column.name for column in columns], {}
        for cause in SUSPICIONS:
            suspects = [names.index(each.column) for each in self.findings if each.cause is cause]
            if cause in self.repairs.aside.values():
                others[cause] = self.restoring(cause)
            elif suspects:
                others[cause] = self.setting_aside(suspects, cause)
        return others

    def splitter(self, examples: Examples, seed: int) -> Splitter:
        """How to split the labelled rows of the unrepaired `examples`."""
        train, rows = self.repairs.labelled(examples)
        row_groups = copies(train)
        if self.group is not None:
            row_groups = merge_groups(row_groups, examples.columns[self.group].values[rows])
        at = self.time_column
        times = None if at is None else examples.columns[at].values[rows]
        order = SplitOrder.LATEST if self.are_later else SplitOrder.RANDOM
        strata = train.labels == 1 if is_yes_or_no(train.labels) else None
        return Splitter(row_groups, order, times, seed, strata)


def screen(
    examples: Examples,
    options: ColumnOptions,
    new: Sequence[Column] = (),
    tested: Examples | None = None,
) -> Screening:
    """Look for whatever would make a score false, and repair it where the remedy is clear.

    The `examples` are in file order, with NaN for a missing label, and `new` holds any rows to
    predict. The rows of a test file, `tested`, are searched only for missing-value codes.
    """
    names = [column.name for column in examples.columns]
    checked = [at for at, name in enumerate(names) if name not in options.keep]
    new = new if new and len(new[0].values) else ()
    files = [examples, tested] if tested else [examples]
    repairs, findings = _check_missing_codes(files, new, checked, options)
    train, new = repairs.labelled(examples)[0], repairs(new)
    time_column, are_later = _check_time(train, new, options.time)
    group = names.index(options.group) if options.group else None
    screening = Screening(repairs, tuple(findings), time_column, group, are_later)
    if len(train) < 2:
        return screening

    # Each check sees only the columns that the earlier ones have left in use.
    subsample = train.take(sample(len(train)))
    screening = _check_counters(screening, checked, examples, train)
    if screening.group is not None:
        screening = screening.setting_aside([screening.group], Cause.GROUP)
    screening = _check_category_codes(screening, checked, subsample, train)
    if new:
        screening = _check_drift(screening, checked, train, new)
    screening = _check_leaks(screening, checked, subsample, is_known=bool(new))

    checked, repaired = screening.predictors(checked), screening.repairs.labelled(examples)[0]
    findings = list(_optional_texts([train.columns[at] for at in checked], train.labels))
    if not options.keeps_labels and (classes := class_count(subsample.columns, subsample.labels)):
        findings.append(Finding(Cause.CLASS_CODES, "", classes, classes))
    return screening.noting([*findings, *_many_copies(repaired)])


def _check_time(train: Examples, new: Sequence[Column], time: str) -> tuple[int | None, bool]:
    """The time column, and whether the new rows come later by it."""
    if time == AUTO:
        at = find_time_column(train.columns, new)
    else:
        at = [column.name for column in train.columns].index(time) if time else None
    if at is None or not new:
        return at, False
    return at, come_later(train.columns[at].values, new[at].values)


def _check_missing_codes(
    files: Sequence[Examples], new: Sequence[Column], checked: Sequence[int], options: ColumnOptions
) -> tuple[Repairs, list[Finding]]:
    def found(cause: Cause, name: str, pieces: Sequence[Floats]) -> list[Finding]:
        values = np.hstack(pieces) if pieces[1:] else pieces[0]
        return [Finding(cause, name, c, int(np.sum(values == c))) for c in missing_codes(values)]

    tables = [*(file.columns for file in files), *([new] if new else [])]
    labels = [file.labels for file in files]
    of_labels = [] if options.keeps_labels else found(Cause.TARGET_MISSING_CODE, "", labels)
    of_columns = {
        at: found(Cause.MISSING_CODE, tables[0][at].name, [table[at].values for table in tables])
        for at in checked
        if tables[0][at].kind is Kind.NUMBER
    }
    codes = {at: tuple(f.size for f in own) for at, own in of_columns.items() if own}
    repairs = Repairs(codes, tuple(finding.size for finding in of_labels))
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


def _check_counters(
    screening: Screening, checked: Sequence[int], examples: Examples, train: Examples
) -> Screening:
    """Every counter is set aside, but only one that follows the target is worth a caution."""
    counters = [at for at in screening.predictors(checked) if _is_counter(examples, at)]
    findings = []
    for column in (train.columns[at] for at in counters):
        size = correlation(ranks(column.values), ranks(train.labels))
        if abs(size) >= max(FOLLOWS, 4 / np.sqrt(len(train))):
            findings.append(Finding(Cause.ROW_COUNTER, column.name, size))
    return screening.setting_aside(counters, Cause.ROW_COUNTER).noting(findings)


def _check_drift(
    screening: Screening, checked: Sequence[int], train: Examples, new: Sequence[Column]
) -> Screening:
    # The latest rows, which then give the score, have moved on in the same way.
    expected = (Cause.OUT_OF_RANGE, Cause.UNSEEN_LEVELS) if screening.are_later else ()
    known, new = screening.repairs(train.columns), screening.repairs(new)
    for at in screening.in_use(checked):
        finding = drift(known[at], new[at], screening.are_later)
        if not finding or finding.cause in expected:
            continue
        if finding.cause is Cause.NEW_GROUPS:
            if screening.group is not None:
                continue
            screening = replace(screening, group=at)
            if finding.size > MOST:  # Otherwise it still helps with the rows of known groups.
                screening = screening.setting_aside([at], Cause.GROUP)
        elif finding.cause in (Cause.LACKING, Cause.UNITS):
            screening = screening.setting_aside([at], finding.cause)
        screening = screening.noting([finding])
    return screening


def _check_leaks(
    screening: Screening, checked: Sequence[int], subsample: Examples, is_known: bool
) -> Screening:
    """A column that the rows to predict have is known before the target is, so it stays in use."""
    columns, labels = screening.repairs(subsample.columns), RankedLabels(subsample.labels)
    times = None if screening.time_column is None else columns[screening.time_column].values
    predictors = screening.predictors(checked)
    shares = {
        at: share_given_away(columns[at], labels, times)
        for at in tracked(worth_testing(columns, predictors, labels.values), "Looking for leaks")
    }
    suspects = [at for at, share in shares.items() if share]
    others = [columns[at] for at in predictors if at not in suspects]
    screening = screening.noting(filter(None, [formula_for(others, subsample.labels)]))
    if not suspects:
        return screening
    varying = [c for c in columns if len(np.unique(c.values)) > 1]
    usable = [c for c in varying if c.kind is not Kind.TEXT or not is_mostly_distinct(c.values)]
    cause = Cause.KNOWN_LEAK if is_known or len(usable) <= len(suspects) else Cause.LEAK
    if cause is Cause.LEAK:
        screening = screening.setting_aside(suspects, cause)
    return screening.noting(Finding(cause, columns[at].name, shares[at]) for at in suspects)


def _check_category_codes(
    screening: Screening, checked: Sequence[int], subsample: Examples, train: Examples
) -> Screening:
    shares = category_codes(screening.repairs(subsample.columns), subsample.labels)
    coded = [at for at in screening.predictors(checked) if at in shares]
    levels = {at: filled(np.unique(train.columns[at].values)) for at in coded}
    return replace(screening, repairs=replace(screening.repairs, codes=levels)).noting(
        Finding(Cause.CATEGORY_CODE, train.columns[at].name, shares[at], len(levels[at]))
        for at in coded
    )


def _optional_texts(columns: Sequence[Column], labels: Floats) -> Iterator[Finding]:
    for column in columns:
        values = column.values
        if column.kind is Kind.TEXT and is_optional(values) and is_mostly_distinct(values):
            has_text = ~np.isnan(values)
            if (share := explained_by_levels(has_text.astype(float), labels)) >= TELLING:
                yield Finding(Cause.OPTIONAL_TEXT, column.name, share, int(has_text.sum()))


def _many_copies(train: Examples) -> Iterator[Finding]:
    if (repeats := count_copies(train)) >= MANY_COPIES * len(train):
        yield Finding(Cause.COPIES, "", repeats / len(train), repeats)
