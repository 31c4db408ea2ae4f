"""From a file's bytes to a rectangle of text cells."""

import csv
import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis import limits
from analysis.errors import Problem, some
from analysis.inputs.numbers import looks_numeric
from analysis.inputs.sources import Source, refuse_bytes, refuse_cells

DELIMITERS = "\t;,| "  # in order of preference when two fit equally well
HEAD_ROWS = 60
Row = list[str]

csv.field_size_limit(2**30)


@dataclass(frozen=True)
class Cells:
    columns: list[pa.ChunkedArray]  # trimmed text, from the header down
    titles: list[Row]  # the rows above the header
    delimiter: str = ""  # none for a workbook
    encoding: str = ""


def read_cells(source: Source) -> Cells:
    if source.suffix == ".xlsx":
        rows = _workbook_rows(source)
        top = _count_titles(rows[:HEAD_ROWS])
        return Cells(_columns(source, rows[top:], top), rows[:top])

    text, encoding = _utf8(source)
    delimiter = _delimiter(text)
    head = _head(text, delimiter)
    top, width = _count_titles(head), max(map(len, head), default=0)
    if width > limits.COLUMNS:
        raise Problem(f"{source.name} has {width:,} columns, past the limit of {limits.COLUMNS:,}.")
    lines = text.count(b"\n" if b"\n" in text else b"\r") + (not text.endswith((b"\n", b"\r")))
    refuse_cells(source.name, (lines - top - 1) * width)
    columns = _read_regular(text, delimiter, top, width)
    if not columns or len(columns[0]) != lines - top:
        columns = _columns(source, list(_rows(source, text, delimiter))[top:], top)
    return Cells(columns, head[:top], delimiter, encoding)


def _utf8(source: Source) -> tuple[bytes, str]:
    """The text, and the encoding that it came in."""
    text, encoding = source.content, "utf-8"
    if not text.isascii():  # ASCII is UTF-8 already, and large files mostly are ASCII
        from bs4.dammit import UnicodeDammit

        logging.getLogger("bs4").setLevel(logging.ERROR)
        decoded = UnicodeDammit(text, user_encodings=["utf-8", "windows-1252"])
        text = (decoded.unicode_markup or "").encode()
        encoding = "" if decoded.contains_replacement_characters else str(decoded.original_encoding)
    if b"\0" in text or not encoding.startswith(("utf", "windows-1252")):
        raise Problem(
            f"{source.name} is not a text table in UTF-8, UTF-16 or Windows-1252. "
            "Save it as CSV UTF-8, or as .xlsx."
        )
    return text, encoding


def _read_regular(text: bytes, delimiter: str, top: int, width: int) -> list[pa.ChunkedArray]:
    """Arrow is fast, but reads only rows of one length with no space before a quote."""
    if b'"' in text and f'{delimiter} "'.encode() in text:
        return []
    names = [str(j) for j in range(width)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(text),
            pa.csv.ReadOptions(column_names=names, skip_rows=top, block_size=2**22),
            pa.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    padded = b" " in text or (delimiter != "\t" and b"\t" in text) or not text.isascii()
    return [pc.utf8_trim_whitespace(column) if padded else column for column in table.columns]


def _lines(text: bytes) -> Iterator[str]:
    return (line[0].decode() for line in re.finditer(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))


def _head(text: bytes, delimiter: str) -> list[Row]:
    lines = islice(_lines(text), HEAD_ROWS)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _rows(source: Source, text: bytes, delimiter: str) -> Iterator[Row]:
    lines, start = list(_lines(text)), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if reader.line_num > start + 1:
            try:
                spanned = lines[start : reader.line_num]
                list(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                raise Problem(
                    f'{source.name}, row {number}: a quotation mark (") is never closed. '
                    "Close it or remove it."
                ) from None
        start = reader.line_num
        yield [cell.strip() for cell in row]


def _delimiter(text: bytes) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreement(delimiter: str) -> int:
        lengths = Counter(len(row) for row in _head(text, delimiter) if any(row))
        length, rows = lengths.most_common(1)[0] if lengths else (0, 0)
        # Spaces are everywhere, so they count only where nothing else does.
        return 0 if length < 2 else 1 if delimiter == " " else 1 + rows

    return max(DELIMITERS, key=agreement)


def _count_titles(head: Sequence[Row]) -> int:
    """How many leading rows are blank, or are words that do not span the table."""
    filled = [[cell for cell in row if cell] for row in head]
    counts = sorted(len(cells) for cells in filled if cells) or [0]
    usual = counts[len(counts) // 2]
    for top, (row, cells) in enumerate(zip(head, filled, strict=True)):
        narrow = len(row) < usual or (len(cells) < usual and 2 * len(cells) <= usual)
        if cells and (looks_numeric(cells[0]) or not narrow or (len(row) == 2 and not row[0])):
            return top
    return 0


def _columns(source: Source, rows: Sequence[Row], top: int) -> list[pa.ChunkedArray]:
    """Rows may differ in length only by empty cells at their ends."""
    lengths = Counter(len(row) for row in rows if any(row))
    if not lengths:
        raise Problem(f"{source.name} is empty.")
    usual = lengths.most_common(1)[0][0]
    width = max(_extent(row) for row in rows if len(row) == usual)
    for number, row in enumerate(rows, top + 1):
        if any(row) and (len(row) < width or _extent(row) > width):
            raise Problem(
                f"{source.name}, row {number}, column {min(len(row), width) + 1}: the row has "
                f"{len(row)} cells, and the others have {width}. Add the missing cells, or "
                "remove the extra ones; a cell that holds the separator needs quotation marks."
            )
    columns = islice(zip_longest(*rows, fillvalue=""), width)
    return [pa.chunked_array([column], pa.string()) for column in columns]


def _extent(row: Row) -> int:
    return next((j for j in range(len(row), 0, -1) if row[j - 1]), 0)


def _workbook_rows(source: Source) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_large_workbook(source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Problem(f"{source.name} is not a workbook ({error}). Save it again.") from None
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    if len(tables) != 1:
        raise Problem(
            f"{source.name} must hold one table, and has {len(tables)}: "
            f"{some(tables) or 'its sheets are empty'}. Save the sheet you mean as its own file."
        )
    return [[_as_text(cell) for cell in row] for row in sheets[tables[0]]]


def _as_text(cell: object) -> str:
    cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _refuse_large_workbook(source: Source) -> None:
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        refuse_bytes(source.name, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                refuse_cells(source.name, width * int(corner[2]))
