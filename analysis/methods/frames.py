"""A DataFrame or an array becomes typed columns. pandas itself is not needed."""

from collections.abc import Sequence
from datetime import date
from numbers import Real
from typing import Any

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind

ISO_DATE_LENGTH = len("2024-01-31")


def columns_of(table: Any, like: Sequence[Column] = ()) -> list[Column]:
    """Read each column of a DataFrame or an array as numbers, times or text.

    They share the kinds and levels of the columns in `like`, if it is given. Raises ValueError if a
    cell is infinite or of another kind.
    """
    is_frame = hasattr(table, "iloc")
    columns = []
    for at in range(table.shape[1]):
        cells = table.iloc[:, at] if is_frame else table[:, at]
        name = str(table.columns[at]) if is_frame else f"x{at}"
        is_declared = str(cells.dtype) == "category"
        empty = np.asarray(cells.isna()) if is_frame else _is_empty(cells)
        if getattr(cells.dtype, "tz", None):  # The hour of the day is the local one.
            cells = cells.dt.tz_localize(None)
        filled = np.asarray(cells[~empty])
        if like:
            kind, levels = like[at].kind, like[at].levels
        else:
            kind, levels = Kind.TEXT if is_declared else _kind(filled), ()
        values = np.full(len(empty), np.nan)
        try:
            if kind is Kind.TEXT:
                values[~empty], levels = _codes(filled, levels)
            else:
                values[~empty] = filled if kind is Kind.NUMBER else _seconds(filled)
        except (TypeError, ValueError) as error:
            message = f"The column {name!r} must hold a {kind} in each cell: {error}"
            raise ValueError(message) from None
        if np.isinf(values).any():
            raise ValueError(f"The column {name!r} holds infinity. Use NaN for a missing value.")
        columns.append(Column(name, kind, values, levels))
    return columns


def _is_empty(cells: Any) -> Any:
    """Only NaN and NaT differ from themselves."""
    return np.array([cell is None or cell != cell for cell in cells.tolist()], dtype=bool)


def _kind(cells: Any) -> Kind:
    if cells.dtype.kind in "biufm" or all(isinstance(cell, Real | np.bool_) for cell in cells):
        return Kind.NUMBER
    if cells.dtype.kind == "M" or all(isinstance(cell, date) for cell in cells):
        return Kind.TIMESTAMP
    if all(isinstance(c, str) and len(c) >= ISO_DATE_LENGTH and c[4:8:3] == "--" for c in cells):
        try:
            _seconds(cells)
        except ValueError:
            return Kind.TEXT
        return Kind.TIMESTAMP
    return Kind.TEXT


def _seconds(cells: Any) -> Floats:
    return cells.astype("datetime64[s]").astype(float)


def _codes(cells: Any, known: tuple[str, ...]) -> tuple[list[int], tuple[str, ...]]:
    """New levels go after the known ones. A code of 7 is one level, whether it is 7 or 7.0."""
    texts = [f"{cell:.17g}" if isinstance(cell, float) else str(cell) for cell in cells.tolist()]
    levels = (*known, *sorted(set(texts) - set(known)))
    position = {level: at for at, level in enumerate(levels)}
    return [position[text] for text in texts], levels
