"""A table's column once its cells have been understood."""

from dataclasses import dataclass, replace
from enum import StrEnum

from analysis.methods.arrays import Bools, Floats, Ints


class Kind(StrEnum):
    NUMBER = "number"
    TEXT = "text"  # values index into `levels`
    TIMESTAMP = "timestamp"  # seconds since 1970
    YEARLESS = "timestamp without a year"  # the same, placed in the leap year 2000


@dataclass(frozen=True)
class Column:
    """Every kind is held as floats, with NaN for an empty cell."""

    name: str
    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()

    def take(self, rows: Ints | Bools | slice) -> "Column":
        return replace(self, values=self.values[rows])
