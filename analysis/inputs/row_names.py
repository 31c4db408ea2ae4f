"""Recognises a column of row names, and aligns a header that R has left shorter than its rows."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.inputs import timestamps
from analysis.inputs.arrow import to_numpy
from analysis.inputs.cells import HEAD_ROWS, Row, filled_rows, keep_rows
from analysis.inputs.numbers import looks_numeric


class RowNames(Enum):
    """How row names would be written in a file, if its header has no cell for them."""

    NEVER = auto()
    BARE = auto()
    QUOTED = auto()


def kind_of_labels(cells: pa.ChunkedArray) -> str | None:
    """Return "numbers" or "names" if the cells only label the rows, and None if they are values."""
    if not len(cells) or len(pc.unique(cells)) < len(cells):
        return None
    if pc.all(pc.utf8_is_digit(cells)).as_py():
        return "numbers"
    first = cells[:HEAD_ROWS]
    are_values = all(map(looks_numeric, first.to_pylist())) or timestamps.parse_dates(first)
    return None if are_values or np.isfinite(timestamps.clock_hours(first)).all() else "names"


def align_short_header(
    header: Row, columns: Sequence[pa.ChunkedArray], style: RowNames
) -> tuple[Row, list[pa.ChunkedArray]] | None:
    """A header and columns of one length, or None if R's habits do not explain the mismatch.

    R names no column of row names, and leaves the space in a timestamp without quotes.
    """
    filled = keep_rows(columns, filled_rows(columns))
    times = [
        j
        for j in range(1, len(columns))
        if _mostly(filled[j - 1], r"^\d{4}-\d\d-\d\d$") and _mostly(filled[j], r"^\d\d:\d\d")
    ]
    unnamed = len(columns) - len(header)
    if unnamed == 1 and style is RowNames.QUOTED and kind_of_labels(filled[0]) == "numbers":
        times = []  # Quoted numbers are row names, so the dates and times have a name each.
    joined = list(columns)
    for j in reversed(times):
        both = pc.binary_join_element_wise(joined[j - 1], joined.pop(j), " ")
        joined[j - 1] = pc.utf8_trim_whitespace(both)
    if unnamed == len(times):
        return header, joined
    if unnamed == len(times) + 1 and _are_row_names(filled[0], style):
        return ["", *header], joined
    return None


def _mostly(cells: pa.ChunkedArray, pattern: str) -> bool:
    matches = to_numpy(pc.match_substring_regex(cells[:HEAD_ROWS], pattern))
    return bool(2 * matches.sum() > len(matches))


def _are_row_names(cells: pa.ChunkedArray, style: RowNames) -> bool:
    """Bare numbers must count upwards, or a header that merely lacks a name would be shifted."""
    labels = kind_of_labels(cells)
    if labels == "numbers" and style is RowNames.BARE:
        numbers = to_numpy(pc.cast(cells, pa.float64()))
        return bool(numbers[0] <= len(cells) and (np.diff(numbers) > 0).all())
    return bool(labels) and style is not RowNames.NEVER
