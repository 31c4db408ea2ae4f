"""The rows and cells of trimmed text that every file format is read into."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from analysis.errors import Problem
from analysis.inputs.arrow import is_filled, mask, texts, to_numpy
from analysis.methods.arrays import Bools, Ints

HEAD_ROWS = 60  # This many rows are enough to show how a file is laid out.
HEAD_CELLS, FEWEST_HEAD_ROWS = 120_000, 6
Row = Sequence[str]


@dataclass(frozen=True)
class Cells:
    """A table's text, without the titles and comments around it."""

    header: Row | None
    columns: list[pa.ChunkedArray]
    row_numbers: Ints
    notes: Sequence[str] = ()
    delimiter: str = ""  # It is empty where the format itself settles the decimal mark.
    categorical: frozenset[str] = frozenset()  # The file declares these columns to be categories.


@dataclass(frozen=True)
class Rows:
    """A file's rows, numbered from 1 as a spreadsheet shows them.

    Rows of the usual length are held by column, for speed. The few others are in `uneven`.
    """

    columns: list[pa.ChunkedArray]
    numbers: Ints
    uneven: Mapping[int, Row] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.numbers) + len(self.uneven)

    def select(self, wanted: Bools) -> dict[int, Row]:
        """The `wanted` rows of the usual length and all the uneven ones, in order."""
        positions = np.flatnonzero(wanted)
        cells = (c.to_pylist() for c in keep_rows(self.columns, wanted)) if len(positions) else ()
        even = zip(self.numbers[positions].tolist(), zip(*cells, strict=True), strict=True)
        return dict(sorted([*even, *self.uneven.items()]))

    def without(self, numbers: Sequence[int]) -> "Rows":
        kept, dropped = ~np.isin(self.numbers, numbers), set(numbers)
        uneven = {number: row for number, row in self.uneven.items() if number not in dropped}
        return Rows(keep_rows(self.columns, kept), self.numbers[kept], uneven)

    def with_width(self, filename: str, width: int) -> "Rows":
        """The rows at one length. Too few cells, or text beyond `width`, is an error."""
        filled = {number: row for number, row in sorted(self.uneven.items()) if any(row)}
        for number, row in filled.items():
            if len(row) < width or extent(row) > width:
                raise Problem(
                    f"{filename}, row {number}, column {min(len(row), width) + 1}: the row has "
                    f"{len(row)} {'cells' if row[1:] else 'cell'}, and the others have {width}. "
                    "Add the missing cells, or remove the extra ones; a cell that holds the "
                    "separator needs quotation marks."
                )
        if not self.uneven:
            return self
        numbers = np.concatenate([self.numbers, list(self.uneven)])
        order = numbers.argsort()
        columns = []
        for j, column in enumerate(self.columns):
            added = [row[j] if j < len(row) else "" for row in self.uneven.values()]
            joined = pa.chunked_array([*column.chunks, texts(added)], pa.string())
            columns.append(joined.take(order))
        return Rows(columns, numbers[order])


def head_rows(width: int) -> int:
    """How many rows are looked at. A few of a very wide table show as much as many others."""
    return max(min(HEAD_ROWS, HEAD_CELLS // width), FEWEST_HEAD_ROWS)


def keep_rows(columns: Sequence[pa.ChunkedArray], kept: Bools) -> list[pa.ChunkedArray]:
    """The `kept` rows of the columns, with no copy if they lie together."""
    if kept.all():
        return list(columns)
    positions = np.flatnonzero(kept)
    span = slice(positions[0], positions[-1] + 1) if len(positions) else slice(0)
    if kept[span].all():
        return [column[span] for column in columns]
    wanted = mask(kept[span])
    return [column[span].filter(wanted) for column in columns]


def filled_rows(columns: Sequence[pa.ChunkedArray]) -> Bools:
    filled = np.zeros(max(map(len, columns)), dtype=bool)
    for column in columns:
        filled |= to_numpy(is_filled(column))
        if filled.all():
            break
    return filled


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1]), 0)


def spelling(name: str) -> str:
    """A key that is the same for names that differ only in how they were typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
