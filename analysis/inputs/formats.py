"""Formats that declare their own columns: ARFF and Parquet."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from analysis.errors import Problem
from analysis.inputs.cells import Cells, filled_rows
from analysis.inputs.delimited import BLANKS, LINE_BREAK, decode, split_rows
from analysis.inputs.sources import Source, refuse_bytes, refuse_shape

ARFF_QUOTED = rb"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
ARFF_ATTRIBUTE = re.compile(rb"(?im)^[ \t]*@attribute\s+(%b|[^\s{]+)\s*(\{|\w+)" % ARFF_QUOTED)
ARFF_OPENING = re.compile(rb"(?i)(?:\s*%.*\n)*\s*@relation\s")
ARFF_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*")
ARFF_QUOTE_OR_COMMENT = re.compile(rb"(?<![^\s,])(?:(%b)|%%.*)" % ARFF_QUOTED)
PANDAS_INDEX = "__index_level_0__"


def is_arff(source: Source) -> bool:
    """Return whether the file is ARFF, which is also published as .dat and .txt."""
    return source.suffix == ".arff" or bool(ARFF_OPENING.match(source.content))


def read_arff(source: Source) -> Cells:
    """Read Weka's format, taking its nominal attributes as categories and ? as a gap.

    Raises:
        Problem: The file is not dense ARFF, is past a limit, or has a faulty row.
    """
    text, notes = decode(source)
    text = LINE_BREAK.sub(b"\n", text)
    marker = ARFF_DATA.search(text)
    attributes = ARFF_ATTRIBUTE.findall(text, 0, marker.start()) if marker else []
    if not (marker and attributes):
        raise Problem(f"{source.name} is not ARFF: it lacks @attribute or @data. Save it as CSV.")
    data = ARFF_QUOTE_OR_COMMENT.sub(_as_csv, text[marker.end() :])
    if re.search(rb"\n[ \t]*\{", data) or any(k.lower() == b"relational" for _, k in attributes):
        raise Problem(f"{source.name} is sparse or relational ARFF. Save it as CSV.")

    names = [_unquoted(name).decode().strip() for name, _ in attributes]
    # Empty lines stand in for the declarations, so that rows keep their line numbers.
    above = text.count(b"\n", 0, marker.end())
    rows = split_rows(
        source.name, b"\n" * above + data, "," if b"," in data else BLANKS, len(names)
    )
    rows = rows.without(range(1, above + 2)).evened(source.name, len(names))
    rows = rows.without(rows.numbers[~filled_rows(rows.columns)].tolist())  # A gap would be ?.
    columns = [pc.if_else(pc.equal(column, "?"), "", column) for column in rows.columns]
    nominal = (name for name, (_, kind) in zip(names, attributes, strict=True) if kind == b"{")
    return Cells(names, columns, rows.numbers, notes, categorical=frozenset(nominal))


def _unquoted(word: bytes) -> bytes:
    return re.sub(rb"\\(\W)", rb"\1", word[1:-1]) if word[:1] in b"'\"" else word


def _as_csv(quote_or_comment: re.Match[bytes]) -> bytes:
    quoted = quote_or_comment[1]
    return b'"%b"' % _unquoted(quoted).replace(b'"', b'""') if quoted else b""


def read_parquet(source: Source) -> Cells:
    """Read a Parquet file, taking its dictionary columns as categories.

    Raises:
        Problem: The file is damaged or past a limit, or a column holds lists or records.
    """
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
