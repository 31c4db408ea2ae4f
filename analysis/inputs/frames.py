"""Reads DataFrames and arrays. Their text is typed by the same rules as a file's cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import Problem
from analysis.inputs.kinds import LEAST_COMPACT, read_column
from analysis.inputs.sheet import Sheet
from analysis.inputs.sources import Source
from analysis.methods.columns import Column, Kind

SECOND = np.timedelta64(1, "s")


def is_frame(table: Any) -> bool:
    return hasattr(table, "iloc") or hasattr(table, "__arrow_c_stream__")


def arrays_of(table: Any) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Each column of any library's DataFrame, or of a two-dimensional array, with its name."""
    if hasattr(table, "iloc"):
        yield from ((str(name), as_arrow(cells)) for name, cells in table.items())
    elif is_frame(table):
        yield from zip((table := pa.table(table)).column_names, table.columns, strict=True)
    else:
        yield from ((f"x{at}", as_arrow(cells)) for at, cells in enumerate(table.T))


def as_arrow(cells: Any) -> pa.ChunkedArray:
    """None, NaN, NaT and pandas' NA all become nulls. Cells of mixed types become text."""
    try:
        array = pa.array(cells, from_pandas=True)
    except pa.ArrowException:
        array = pa.array(
            [str(c) if pa.scalar(c, from_pandas=True).is_valid else None for c in cells]
        )
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


@dataclass(frozen=True)
class ColumnReader:
    """Reads further cells of a column as its training cells were read."""

    known: Column  # It has one row for each of the `texts`.
    texts: pa.ChunkedArray  # These are the distinct training cells, unless their type was declared.
    fault: str = ""  # A file with such cells would be refused for this reason.

    @classmethod
    def learn(cls, name: str, cells: pa.ChunkedArray) -> tuple["ColumnReader", Column]:
        """Also returns the training column. Cells that a file may not have become gaps or text."""
        if column := _typed(name, cells):
            return cls(column.take(slice(0)), _text(cells[:0])), column
        texts, fault = _text(cells), ""
        try:
            column = _read(name, texts, Kind.TEXT if pa.types.is_dictionary(cells.type) else None)
        except Problem as problem:
            column, fault = _read(name, texts, Kind.NUMBER), str(problem).partition(". ")[0]
            if np.isnan(column.values).mean() > 0.5:
                column = _read(name, texts, Kind.TEXT)
        first = pc.index_in(pc.unique(texts), texts).to_numpy()
        return cls(column.take(first), texts.take(first), fault), column

    def __call__(self, cells: pa.ChunkedArray) -> Column:
        """Raises ValueError if the cells are of another kind. New levels follow the known ones."""
        known, count = self.known, len(self.texts)
        typed = None if count else _typed(known.name, cells, is_number=known.kind is Kind.NUMBER)
        texts = pa.chunked_array(
            [*self.texts.chunks, *([] if typed else _text(cells).chunks)], "str"
        )
        forced = known.kind if known.kind is Kind.TEXT or self.fault else None
        try:
            both = typed or _read(known.name, texts, forced)
        except Problem as problem:
            raise ValueError(
                f"The column {known.name!r} must hold a {known.kind}: {problem}"
            ) from None
        new = both.take(slice(count, None))
        if np.isnan(new.values).all():
            return replace(known, values=new.values)
        if new.kind is not known.kind:
            raise ValueError(f"The column {known.name!r} must hold a {known.kind} in each cell.")
        if known.kind is not Kind.TEXT:
            return new
        codes, filled = (
            len(known.levels) + np.arange(len(both.levels) + 1.0),
            ~np.isnan(known.values),
        )
        codes[both.values[:count][filled].astype(int)], codes[-1] = known.values[filled], np.nan
        values = codes[np.nan_to_num(new.values, nan=-1).astype(int)]
        return replace(known, values=values, levels=known.levels + both.levels)


def _typed(name: str, cells: pa.ChunkedArray, is_number: bool = False) -> Column | None:
    """The column, if its type leaves nothing to infer. Numbers like 20240131 may be dates."""
    kind = cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        local = pc.local_timestamp(cells) if getattr(kind, "tz", None) else cells
        return Column(name, Kind.TIMESTAMP, (local.to_numpy() - np.datetime64(0, "s")) / SECOND)
    if pa.types.is_duration(kind):
        return Column(name, Kind.NUMBER, cells.to_numpy() / SECOND)
    if not (pa.types.is_primitive(kind) or pa.types.is_decimal(kind)) or pa.types.is_time(kind):
        return None
    values = cells.cast(pa.float64(), safe=False).to_numpy()
    if np.isinf(values).any():
        raise ValueError(f"The column {name!r} holds infinity. Use NaN for a missing value.")
    may_be_dates = not is_number and LEAST_COMPACT <= np.fmin.reduce(values) < 10 * LEAST_COMPACT
    return None if may_be_dates else Column(name, Kind.NUMBER, values)


def _text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(kind := cells.type):  # Arrow cannot unpack Polars' kind of text.
        cells = cells.cast(pa.dictionary(kind.index_type, pa.string()))
    return pc.utf8_trim_whitespace(pc.fill_null(cells.cast(pa.string()), ""))


def _read(name: str, texts: pa.ChunkedArray, kind: Kind | None) -> Column:
    sheet = Sheet(Source.of_bytes("X", b""), {name: texts}, np.arange(len(texts)), True, "")
    categories, numeric = ([name] if kind is each else [] for each in (Kind.TEXT, Kind.NUMBER))
    return read_column([(sheet, name)], categories, numeric)
