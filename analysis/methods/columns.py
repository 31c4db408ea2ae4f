"""Typed columns, and labelled examples made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from analysis.methods.arrays import Bools, Floats, Ints
from analysis.methods.threads import FEWEST_ROWS, by_column


class Kind(StrEnum):
    """What a column's cells hold, which says how to read its values.

    Text is held as positions in the column's levels, and a timestamp as seconds since 1970. A
    timestamp without a year is placed in the leap year 2000.
    """

    NUMBER = "number"
    TEXT = "text"
    TIMESTAMP = "timestamp"
    YEARLESS = "timestamp without a year"

    @property
    def is_time(self) -> bool:
        return self in (Kind.TIMESTAMP, Kind.YEARLESS)


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    name: str
    kind: Kind
    values: Floats  # Every kind is held as floats, with NaN for a missing value.
    levels: tuple[str, ...] = ()  # These are the distinct texts of a text column.
    unit: str = ""  # A column of numbers may have been written with one.

    def take(self, rows: Ints | Bools | slice) -> "Column":
        return Column(self.name, self.kind, self.values[rows], self.levels, self.unit)


Predictor = Callable[[Sequence[Column]], Floats]  # It gives one prediction for each row.


@dataclass(frozen=True)
class Examples:
    """Rows of predictors, with their labels."""

    columns: Sequence[Column]
    labels: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints | Bools | slice) -> "Examples":
        return Examples(take(self.columns, rows), self.labels[rows])

    def view(self, rows: Ints) -> "Examples":
        """The same as `take`, but a column is copied only when it is read."""
        return Examples(_Taken(self.columns, rows), self.labels[rows])

    def followed_by(self, other: "Examples") -> "Examples":
        """These rows and then the other's, which has the same columns and codes."""
        pairs = zip(self.columns, other.columns, strict=True)
        columns = [replace(a, values=np.concatenate([a.values, b.values])) for a, b in pairs]
        return Examples(columns, np.concatenate([self.labels, other.labels]))


Fit = Callable[[Examples], Predictor]


@dataclass(frozen=True)
class _Taken(Sequence[Column]):
    columns: Sequence[Column]
    rows: Ints

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, at: Any) -> Any:
        return self.columns[at].take(self.rows)


def name_at(columns: Sequence[Column], position: int | None) -> str:
    return "" if position is None else columns[position].name


def take(columns: Sequence[Column], rows: Ints | Bools | slice) -> list[Column]:
    if isinstance(rows, slice) or rows.dtype == bool or len(rows) < FEWEST_ROWS:
        return [column.take(rows) for column in columns]
    # The system hands out one large block of memory much faster than many small ones.
    pairs = list(zip(columns, np.empty((len(columns), len(rows))), strict=True))

    def cut(pair: tuple[Column, Floats]) -> Column:
        return replace(pair[0], values=pair[0].values.take(rows, out=pair[1], mode="wrap"))

    return list(by_column(cut, pairs, len(rows)))
