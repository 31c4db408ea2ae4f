"""Splits a table into training rows and test rows."""

from dataclasses import dataclass, replace

import numpy as np

from analysis import Problem
from analysis.methods.arrays import Ints
from analysis.methods.columns import Examples
from analysis.methods.screening.groups import copies
from analysis.methods.screening.screen import MANY_COPIES, Screening
from analysis.methods.screening.times import come_later
from analysis.methods.splitting import Order, Splitter
from analysis.parts.tabular.table.inputs import OwnTable, Plan

FEWEST_UNITS = 5


@dataclass(frozen=True)
class Rows:
    """Some labelled rows, repaired, in the order of their file."""

    examples: Examples
    numbers: Ints  # These are their row numbers in the file.
    splitter: Splitter

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.examples.take(rows), self.numbers[rows], self.splitter.take(rows))


@dataclass(frozen=True)
class Partition:
    train: Rows
    test: Rows
    everything: Examples  # The model that predicts new rows is fitted to these.
    copied: int = 0  # This many rows of a test file are copies of training rows.
    are_copies_left_out: bool = False

    @property
    def order(self) -> Order:
        return self.train.splitter.order


def divide(own: OwnTable, screening: Screening, plan: Plan, seed: int) -> Partition:
    """Score on the test file, or on rows held out in the way that the screening calls for."""
    examples, kept = screening.repairs.labelled(own.train.examples)
    splitter = screening.splitter(own.train.examples, seed)
    if not plan.shuffle and splitter.order is Order.RANDOM:
        in_time = splitter.times is not None and (np.diff(splitter.times) >= 0).all()
        splitter = replace(splitter, order=Order.LATEST if in_time else Order.LAST)
    rows = Rows(examples, own.train.row_numbers[kept], splitter)
    if screening.group is not None and splitter.units < FEWEST_UNITS:
        raise Problem(
            f"The column {examples.columns[screening.group].name!r} makes {splitter.units} groups, "
            f"and at least {FEWEST_UNITS} are needed. Change workings.table.group in _quarto.yml."
        )
    held = max(round(plan.holdout * len(rows)), 1)
    _refuse_few(own, len(rows) - (0 if own.test else held), plan)
    if own.test:
        return _with_test_file(own, rows, screening)
    train, test = (rows.take(np.sort(part)) for part in splitter.hold_out(held))
    _refuse_few(own, len(train) if train.splitter.units > 1 else 1, plan)
    return Partition(train, test, examples)


def _refuse_few(own: OwnTable, rows: int, plan: Plan) -> None:
    if rows < plan.folds:
        raise Problem(
            f"{own.name} leaves {rows} training rows, fewer than the {plan.folds} folds. "
            "Add rows, or lower workings.table.folds in _quarto.yml."
        )


def _with_test_file(own: OwnTable, train: Rows, screening: Screening) -> Partition:
    assert own.test
    examples, kept = screening.repairs.labelled(own.test.examples)
    if not len(kept):
        raise Problem(f"{own.test.name} has only codes for gaps under {own.target!r}. Fill it in.")
    splitter = screening.splitter(own.test.examples, train.splitter.seed)
    known, times = train.splitter.times, splitter.times
    if known is not None and times is not None and come_later(known, times):
        train = replace(train, splitter=replace(train.splitter, order=Order.LATEST))
        splitter = replace(splitter, order=Order.LATEST)
    test = Rows(examples, own.test.row_numbers[kept], splitter)
    both = train.examples.followed_by(examples)
    tied = copies(both)
    is_copy = np.isin(tied[len(train) :], tied[: len(train)])
    if is_copy.mean() < MANY_COPIES:
        return Partition(train, test, both)
    if is_copy.all():
        return Partition(train, test, both, copied=len(test))
    fresh = test.take(np.flatnonzero(~is_copy))
    return Partition(train, fresh, both, copied=int(is_copy.sum()), are_copies_left_out=True)
