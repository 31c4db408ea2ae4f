"""Reads Parquet files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from analysis.errors import Problem
from analysis.inputs.cells import Cells
from analysis.inputs.sources import Source, refuse_bytes, refuse_shape

PANDAS_INDEX = "__index_level_0__"


def read_parquet(source: Source) -> Cells:
    """Dictionary columns are categories."""
    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(source.content))
        metadata = file.metadata
        refuse_shape(source.name, metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        refuse_bytes(source.name, sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise Problem(f"{source.name} is not a Parquet file ({error}). Save it again.") from None
    # An index comes first and has no name, as in the CSV file that pandas would write.
    order = sorted(range(table.num_columns), key=lambda j: table.field(j).name != PANDAS_INDEX)
    table = table.select(order)
    names = ["" if name == PANDAS_INDEX else name.strip() for name in table.column_names]
    columns = [_as_text(source, *named) for named in zip(names, table.columns, strict=True)]
    categorical = (f.name.strip() for f in table.schema if pa.types.is_dictionary(f.type))
    return Cells(names, columns, np.arange(1, len(table) + 1), categorical=frozenset(categorical))


def _as_text(source: Source, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_duration(column.type):
        seconds = column.to_numpy() / np.timedelta64(1, "s")
        column = pa.chunked_array([seconds])
    try:
        return pc.utf8_trim_whitespace(pc.fill_null(column.cast(pa.string()), ""))
    except pa.ArrowException:
        raise Problem(
            f"{source.name}, column {name!r}: its cells are {column.type}, and not single numbers, "
            "dates or words. Save the table without it."
        ) from None
