"""Reads CSV and other delimited text, detecting the encoding, the delimiter and the header."""

import codecs
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis.errors import Problem
from analysis.inputs.arrow import blob
from analysis.inputs.cells import HEAD_ROWS, Cells, Row, Rows, extent, head_rows, keep_rows
from analysis.inputs.layout import find_table
from analysis.inputs.numbers import is_several_numbers
from analysis.inputs.row_names import RowNames
from analysis.inputs.sources import Source, refuse_shape

# Latin-1 takes any bytes, so the library never goes on to guess.
ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
DELIMITERS = ("\t", ";", ",", "|")  # The earlier one wins when two fit equally well.
BLANKS = " \t"  # As a delimiter, this stands for any run of spaces and tabs.
QUOTED = rb'"[^"]*(?:""[^"]*)*"'
# Each block that Arrow reads makes a piece of every column, so wide tables need larger blocks.
USUAL_CELL_BYTES = 8
BLOCK_BYTES, BYTES_PER_COLUMN = 2**22, 2**12
LINE_BREAK = re.compile(rb"\r\n?|\n")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns falsely about an empty file.


class DelimiterFit(NamedTuple):
    """How many sampled rows a delimiter cuts to the commonest width, and that width."""

    rows: int
    width: int


NO_FIT = DelimiterFit(0, 0)


def read_delimited(source: Source, expected: Collection[str], every_row: bool) -> Cells:
    """With `every_row`, a row of empty cells is kept, but a blank line is not."""
    text, notes = decode(source)
    sample = _sample(text)
    delimiter = _choose_delimiter(source.name, sample)
    rows = split_rows(source.name, text, delimiter, _fit(sample, delimiter).width or 1)
    cells = find_table(source.name, rows, expected, every_row, _row_names(sample, delimiter))
    if every_row:
        cells = _without_blank_lines(cells, text, delimiter)
    return replace(cells, notes=[*notes, *cells.notes], delimiter=delimiter)


def _without_blank_lines(cells: Cells, text: bytes, delimiter: str) -> Cells:
    """In a file of one column, a blank line above the last value is an empty cell."""
    lines = re.sub(_cell_start(delimiter) + QUOTED, b"-", text).splitlines()
    padding = b" " if delimiter == "\t" else BLANKS.encode()
    written = [number for number, line in enumerate(lines, 1) if line.strip(padding)]
    kept = np.isin(cells.row_numbers, written)
    if len(cells.columns) == 1:
        kept = cells.row_numbers <= written[-1]
    columns = keep_rows(cells.columns, kept)
    return replace(cells, columns=columns, row_numbers=cells.row_numbers[kept])


def decode(source: Source) -> tuple[bytes, list[str]]:
    """The file's text in UTF-8, and a note if it came in a legacy encoding."""
    if b"\0" not in source.content and _is_utf8(source.content):
        return source.content.removeprefix(codecs.BOM_UTF8), []
    from bs4.dammit import UnicodeDammit  # It is slow to load, and copies the text twice.

    decoded = UnicodeDammit(source.content, user_encodings=ENCODINGS)
    text, encoding = (decoded.unicode_markup or "").encode(), decoded.original_encoding
    if b"\0" in text or encoding == "iso-8859-1":
        raise Problem(
            f"{source.name} is not a text table in UTF-8, UTF-16 or Windows-1252. "
            "Save it as CSV UTF-8, or as .xlsx."
        )
    return text, [f"Read as {encoding}."] if encoding == "windows-1252" else []


def _is_utf8(content: bytes) -> bool:
    try:
        pc.cast(blob(content), pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def split_rows(filename: str, text: bytes, delimiter: str, width: int) -> Rows:
    """Cut the text into rows of trimmed cells, most of which have `width` cells."""
    lines = _count(text, b"\n" if b"\n" in text else b"\r") + (not text.endswith((b"\n", b"\r")))
    refuse_shape(filename, lines - 1, width)
    text = _without_padding(text, delimiter)
    try:
        rows = _split(text, delimiter, width)
    except pa.ArrowInvalid as error:
        _refuse_open_quote(filename, text, delimiter)
        raise Problem(f"{filename} cannot be cut into rows ({error}). Save it as CSV.") from None
    if len(rows) != lines:
        _refuse_open_quote(filename, text, delimiter)
    return rows


def _count(text: bytes, byte: bytes) -> int:
    """numpy compares many bytes at once, and `bytes.count` only one."""
    blocks = np.array_split(np.frombuffer(text, np.uint8), len(text) // 2**18 + 1)
    return sum(int(np.count_nonzero(block == ord(byte))) for block in blocks)


def _split(text: bytes, delimiter: str, width: int) -> Rows:
    """Arrow reads one length of row at a time, so each other length gets a pass of its own."""
    by_length: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: pa.csv.InvalidRow) -> None:
        by_length[row.actual_columns][row.number] = row.text

    columns = _parse(text, delimiter, width, set_aside)
    uneven: dict[int, Row] = {}
    for length, lines in by_length.items():
        block = _parse("\n".join(lines.values()).encode(), delimiter, length)
        uneven |= zip(lines, zip(*(cells.to_pylist() for cells in block), strict=True), strict=True)
    numbers = np.arange(1, len(columns[0]) + len(uneven) + 1)
    return Rows(columns, numbers[~np.isin(numbers, list(uneven))], uneven)


def _parse(
    text: bytes,
    delimiter: str,
    width: int,
    set_aside: Callable[[pa.csv.InvalidRow], None] = lambda row: None,
) -> list[pa.ChunkedArray]:
    """The rows that have `width` cells. The others go to `set_aside`."""

    def skip(row: pa.csv.InvalidRow) -> str:
        set_aside(row)
        return "skip"

    def read(in_threads: bool) -> pa.Table:
        names = [str(j) for j in range(width)]
        return pa.csv.read_csv(
            pa.BufferReader(text or b"\n"),
            pa.csv.ReadOptions(column_names=names, block_size=block, use_threads=in_threads),
            pa.csv.ParseOptions(
                delimiter=delimiter[0],
                newlines_in_values=b'"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=None if in_threads else skip,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    # Arrow numbers the rows that it skips only in one thread, but most files have none to skip.
    table, block = None, max(BLOCK_BYTES, BYTES_PER_COLUMN * width)
    with suppress(pa.ArrowInvalid):
        table = read(in_threads=True) if len(text) > block else None
    if table is None:
        table = read(in_threads=False)
    padded = not text.isascii() or any(c.encode() in text for c in BLANKS if c != delimiter[0])
    return [pc.utf8_trim_whitespace(column) if padded else column for column in table.columns]


def _without_padding(text: bytes, delimiter: str) -> bytes:
    """Remove the blanks that Arrow would take for empty cells, or that would hide a quote."""
    if delimiter == BLANKS:
        text = text.replace(b'\\"', b'""')  # R's write.table escapes a quote with a backslash.
        if _contains(text, r"\t|  |(^|[\r\n]) | ([\r\n]|$)"):
            return b"\n".join(b" ".join(_words(line)) for line in text.splitlines())
    elif delimiter != " " and b" " in text and _contains(text, rf'(^|[{delimiter}\r\n]) +"'):
        return re.sub(rb"%b *(%b)" % (_cell_start(delimiter), QUOTED), rb"\1", text)
    return text


def _contains(text: bytes, pattern: str) -> bool:
    """Arrow searches a large file many times faster than `re` does."""
    return pc.match_substring_regex(blob(text), pattern)[0].as_py()


def _words(line: bytes) -> list[bytes]:
    return re.findall(rb"%b\S*|\S+" % QUOTED, line) if b'"' in line else line.split()


def _cell_start(delimiter: str) -> bytes:
    return rb"(?<![^%b\r\n])" % re.escape(delimiter).encode()


def _refuse_open_quote(filename: str, text: bytes, delimiter: str) -> None:
    """A quote that runs over several lines must end with its cell, or it has swallowed rows."""
    cell_end = re.compile(rb" *(?![^%b\r\n])" % re.escape(delimiter).encode())
    breaks_in_cells = 0
    for quote in re.finditer(rb'%b(?:%b|")' % (_cell_start(delimiter), QUOTED), text):
        breaks = len(LINE_BREAK.findall(quote[0]))
        if quote[0] == b'"' or (breaks and not cell_end.match(text, quote.end())):
            row = len(LINE_BREAK.findall(text, 0, quote.start())) - breaks_in_cells + 1
            raise Problem(
                f'{filename}, row {row}: a quotation mark (") is never closed. '
                "Close it or remove it."
            )
        breaks_in_cells += breaks


def _sample(text: bytes) -> bytes:
    """The first lines, leaving out those that may be comments unless hardly any other is left."""
    for pattern in (rb"(?<![^\r\n])[ \t]*[^#%\s][^\r\n]*", rb"[^\r\n]+"):
        lines = [line[0] for line in islice(re.finditer(pattern, text), HEAD_ROWS)]
        if len(lines) > 1:
            break
    width = max(map(len, lines), default=0) // USUAL_CELL_BYTES + 1
    return b"\n".join(lines[: head_rows(width)])


def _row_names(sample: bytes, delimiter: str) -> RowNames:
    """A short header in a CSV file without quotes is more often a mistake than the work of R."""
    if b'\n"' in sample:
        return RowNames.QUOTED
    return RowNames.BARE if delimiter.isspace() else RowNames.NEVER


def _fit(sample: bytes, delimiter: str) -> DelimiterFit:
    if not any(mark.encode() in sample for mark in delimiter):
        return NO_FIT
    lengths: Counter[int] = Counter()
    sample = _without_padding(sample, delimiter)
    uncut = _parse(sample, delimiter, 1, lambda row: lengths.update([row.actual_columns]))[0]
    best = max((DelimiterFit(rows, width) for width, rows in lengths.items()), default=NO_FIT)
    return best if best.rows >= len(uncut) else NO_FIT


def _choose_delimiter(filename: str, sample: bytes) -> str:
    """Blanks are also found inside cells, so they win only where the best other mark fails."""
    fits = {delimiter: _fit(sample, delimiter) for delimiter in (*DELIMITERS, BLANKS, " ")}
    mark = max(DELIMITERS, key=lambda delimiter: fits[delimiter].rows)
    marked, blanks, single = fits[mark], fits[BLANKS], fits[" "]
    if not marked.rows:
        # Two spaces in a row are an empty cell if only that gives the rows one length.
        return " " if single.width == blanks.width and single.rows > blanks.rows else BLANKS
    if blanks.rows < marked.rows:
        return mark
    refuse_shape(filename, 0, marked.width)
    split = _split(_without_padding(sample, mark), mark, marked.width)
    rows = split.select(split.numbers > 0).values()
    uncut = 2 * sum(any(map(_holds_several_cells, row)) for row in rows) > len(rows)
    aligned_by_tabs = (
        mark == "\t"
        and blanks.rows > marked.rows
        and any(extent(row) > marked.width >= blanks.width for row in rows)
    )
    return BLANKS if uncut or aligned_by_tabs else mark


def _holds_several_cells(cell: str) -> bool:
    return bool(re.search(r'\d  |  [-.\d]| "', cell)) or is_several_numbers(cell)
