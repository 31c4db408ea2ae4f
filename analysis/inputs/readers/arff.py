"""Reads ARFF, the format of Weka and OpenML."""

import re

import pyarrow.compute as pc

from analysis.errors import Problem
from analysis.inputs.cells import Cells, filled_rows
from analysis.inputs.readers.delimited import BLANKS, LINE_BREAK, decode, split_rows
from analysis.inputs.sources import Source

ARFF_QUOTED = rb"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
ARFF_ATTRIBUTE = re.compile(rb"(?im)^[ \t]*@attribute\s+(%b|[^\s{]+)\s*(\{|\w+)" % ARFF_QUOTED)
ARFF_OPENING = re.compile(rb"(?i)(?:\s*%.*\n)*\s*@relation\s")
ARFF_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*")
ARFF_QUOTE_OR_COMMENT = re.compile(rb"(?<![^\s,])(?:(%b)|%%.*)" % ARFF_QUOTED)


def is_arff(source: Source) -> bool:
    """ARFF is also published as .dat and .txt."""
    return source.suffix == ".arff" or bool(ARFF_OPENING.match(source.content))


def read_arff(source: Source) -> Cells:
    """Nominal attributes are categories, and ? is a missing value."""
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
    delimiter = "," if b"," in data else BLANKS
    rows = split_rows(source.name, b"\n" * above + data, delimiter, len(names))
    rows = rows.without(range(1, above + 2)).with_width(source.name, len(names))
    # An empty row is only a blank line, since a missing value would be written as ?.
    rows = rows.without(rows.numbers[~filled_rows(rows.columns)].tolist())
    columns = [pc.if_else(pc.equal(column, "?"), "", column) for column in rows.columns]
    nominal = (name for name, (_, kind) in zip(names, attributes, strict=True) if kind == b"{")
    return Cells(names, columns, rows.numbers, notes, categorical=frozenset(nominal))


def _unquoted(word: bytes) -> bytes:
    return re.sub(rb"\\(\W)", rb"\1", word[1:-1]) if word[:1] in b"'\"" else word


def _as_csv(quote_or_comment: re.Match[bytes]) -> bytes:
    quoted = quote_or_comment[1]
    return b'"%b"' % _unquoted(quoted).replace(b'"', b'""') if quoted else b""
