"""Splits a table into training rows and test rows."""

from dataclasses import dataclass, replace

import numpy as np

from analysis import Problem
from analysis.methods.arrays import Ints
from analysis.methods.columns import Examples
from analysis.methods.screening.groups import copies
from analysis.methods.screening.screen import MANY_COPIES, Screening
from analysis.methods.screening.times import come_later
from analysis.methods.splitting import SplitOrder, Splitter
from analysis.parts.tabular.inputs import StudySettings, TableData

FEWEST_GROUPS = 5


@dataclass(frozen=True)
class LabelledRows:
    """Some labelled rows, repaired, in the order of their file."""

    examples: Examples
    numbers: Ints  # These are their row numbers in the file.
    splitter: Splitter

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> "LabelledRows":
        return LabelledRows(self.examples.take(rows), self.numbers[rows], self.splitter.take(rows))


@dataclass(frozen=True)
class Partition:
    train: LabelledRows
    test: LabelledRows
    everything: Examples  # The model that predicts new rows is fitted to these.
    copied: int = 0  # This many rows of a test file are copies of training rows.
    are_copies_left_out: bool = False

    @property
    def order(self) -> SplitOrder:
        return self.train.splitter.order


def divide(table: TableData, screening: Screening, settings: StudySettings) -> Partition:
    """Score on the test file, or on rows held out in the way that the screening calls for."""
    examples, kept = screening.repairs.labelled(table.train.examples)
    splitter = screening.splitter(table.train.examples, settings.seed)
    if not settings.shuffle and splitter.order is SplitOrder.RANDOM:
        in_time = splitter.times is not None and (np.diff(splitter.times) >= 0).all()
        splitter = replace(splitter, order=SplitOrder.LATEST if in_time else SplitOrder.LAST)
    rows = LabelledRows(examples, table.train.row_numbers[kept], splitter)
    if screening.group is not None and splitter.group_count < FEWEST_GROUPS:
        raise Problem(
            f"The column {examples.columns[screening.group].name!r} makes "
            f"{splitter.group_count} groups, and at least {FEWEST_GROUPS} are needed. "
            f"Change workings.{settings.part}.group in _quarto.yml."
        )
    held = max(round(settings.holdout * len(rows)), 1)
    _refuse_few(table, len(rows) - (0 if table.test else held), settings)
    if table.test:
        return _with_test_file(table, rows, screening)
    train, test = (rows.take(np.sort(part)) for part in splitter.hold_out(held))
    _refuse_few(table, len(train) if train.splitter.group_count > 1 else 1, settings)
    return Partition(train, test, examples)


def _refuse_few(table: TableData, rows: int, settings: StudySettings) -> None:
    if rows < settings.fewest_rows:
        raise Problem(
            f"{table.name} leaves {rows} training rows, fewer than the {settings.fewest_rows} "
            f"folds. Add rows, or lower workings.{settings.part}.folds in _quarto.yml."
        )


def _with_test_file(table: TableData, train: LabelledRows, screening: Screening) -> Partition:
    assert table.test
    examples, kept = screening.repairs.labelled(table.test.examples)
    if not len(kept):
        raise Problem(
            f"{table.test.name} has only missing-value codes under {table.target!r}. Fill it in."
        )
    splitter = screening.splitter(table.test.examples, train.splitter.seed)
    known, times = train.splitter.times, splitter.times
    if known is not None and times is not None and come_later(known, times):
        train = replace(train, splitter=replace(train.splitter, order=SplitOrder.LATEST))
        splitter = replace(splitter, order=SplitOrder.LATEST)
    test = LabelledRows(examples, table.test.row_numbers[kept], splitter)
    both = train.examples.followed_by(examples)
    row_groups = copies(both)
    is_copy = np.isin(row_groups[len(train) :], row_groups[: len(train)])
    if is_copy.mean() < MANY_COPIES:
        return Partition(train, test, both)
    if is_copy.all():
        return Partition(train, test, both, copied=len(test))
    fresh = test.take(np.flatnonzero(~is_copy))
    return Partition(train, fresh, both, copied=int(is_copy.sum()), are_copies_left_out=True)
