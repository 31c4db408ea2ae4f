"""Finds the table among a file's rows, apart from its titles, comments and footnotes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest
from statistics import median_high

import pyarrow.compute as pc

from analysis.errors import Problem
from analysis.inputs.arrow import to_numpy
from analysis.inputs.cells import (
    Cells,
    Row,
    Rows,
    extent,
    filled_rows,
    head_rows,
    spelling,
)
from analysis.inputs.numbers import MISSING, looks_numeric
from analysis.inputs.row_names import RowNames, align_short_header
from analysis.methods.arrays import Bools
from analysis.progress import tracked

COMMENT = r"^[#%]+(\s|$)"  # A cell such as #12 or #ff0000 is a value.
HEADER_MARK = re.compile(r"^[#%]+\s*((columns|fields):\s*)?", re.IGNORECASE)
RULE = r"```\w*|[-=_*+:| ]{3,}|\x1a"  # The last is the end-of-file mark of DOS.
MOST_NOTES = 5  # Further skipped rows are only counted.


@dataclass(frozen=True)
class Head:
    """The first rows that hold anything, against which a doubtful row is judged."""

    rows: Mapping[int, Row]
    width: int
    expected: Collection[str]
    every_row: bool  # An empty or nearly empty row is data too.

    @cached_property
    def unmarked(self) -> dict[int, Row]:
        return {number: row for number, row in self.rows.items() if not _is_marked(row)}

    @cached_property
    def _sample(self) -> list[Row]:
        whole = [row for row in self.unmarked.values() if len(row) >= self.width]
        return whole if len(whole) > 1 else list(self.rows.values())

    @cached_property
    def _usual_count(self) -> int:
        return median_high(map(_count_filled, self._sample))

    @cached_property
    def _columns(self) -> list[Row]:
        return list(zip_longest(*self._sample, fillvalue=""))

    def _column(self, j: int) -> Row:
        return self._columns[j] if j < len(self._columns) else ()

    @cached_property
    def _numeric_columns(self) -> list[int]:
        def is_numeric(cells: Row) -> bool:
            values = [cell for cell in cells if cell.lower() not in MISSING]
            # One word is allowed for, because the header may be among the cells.
            return 2 * sum(map(looks_numeric, values)) >= max(len(values) - 1, 1)

        columns = tracked(range(self.width), "Looking for the header")
        return [j for j in columns if is_numeric(self._column(j))]

    def fits(self, row: Row) -> bool:
        """Whether the row has the table's width, but for empty cells at its end."""
        return extent(row) <= self.width <= len(row)

    def has_expected_name(self, row: Row) -> bool:
        return not set(map(spelling, row)).isdisjoint(map(spelling, self.expected))

    def is_title(self, row: Row) -> bool:
        """Whether the row is words that do not span the table."""
        usual, count = self._usual_count, _count_filled(row)
        narrow = len(row) < usual or 2 * count <= usual
        names_a_series = len(row) == 2 and not row[0]
        return narrow and not looks_numeric(next(filter(None, row))) and not names_a_series

    def is_header(self, row: Row) -> bool:
        """Whether the row names the columns, rather than being a row of data."""
        numbered = list(row[not row[0] :])  # Pandas names columns 0, 1, 2, … by default.
        if len(row) > 2 and numbered == [str(j) for j in range(len(numbered))]:
            return True
        if (is_expected := self.has_expected_name(row)) and not self._recurs(row):
            return True
        above_numbers = [row[j] for j in self._numeric_columns if j < len(row)]
        if (words := sum(map(_is_word, above_numbers))) and is_expected:
            return True
        if not above_numbers:
            return not self._recurs(row)
        # One word among measurements is a fault in a row of data; among years it is a header.
        return words > sum(looks_numeric(cell) and not cell.isdigit() for cell in above_numbers)

    def _recurs(self, row: Row) -> bool:
        """Values come again further down their columns, and names do not."""
        again = sum(self._column(j).count(cell) > 1 for j, cell in enumerate(row) if cell)
        return 2 * again >= _count_filled(row)

    def could_be_short_header(self, row: Row) -> bool:
        """Whether a row too narrow for the table may still be meant to name its columns."""
        return 2 * _count_filled(row) > self.width or self.has_expected_name(row)

    def must_be_kept(self, row: Row) -> bool:
        """Whether every row is wanted, and this one could be a row of the table."""
        has_word_for_number = 0 in self._numeric_columns and _is_word(row[0])
        return self.every_row and self.fits(row) and not has_word_for_number

    def could_be_footnote(self, row: Row) -> bool:
        """Whether the row is words that cannot be a row of this table."""
        has_no_values = not self.fits(row) and 2 * sum(map(looks_numeric, row)) < len(row)
        is_text = _is_word(row[0]) and (_count_filled(row) == 1 or has_no_values)
        return is_text and not self.must_be_kept(row)

    def is_comment(self, row: Row) -> bool:
        """Whether the row starts with # or % and could not be a row of this table."""
        if not _is_marked(row):
            return False
        if len(row) < self.width or _count_filled(row) == 1:
            return True
        above_numbers = [row[j] for j in self._numeric_columns if j > 0]
        if 0 not in self._numeric_columns and row[0] not in ("#", "%"):
            return bool(above_numbers) and all(map(_is_word, above_numbers))
        return not self.fits(row) or any(map(_is_word, above_numbers))


def find_table(
    filename: str,
    rows: Rows,
    expected: Collection[str],
    every_row: bool,
    row_names: RowNames = RowNames.NEVER,
) -> Cells:
    """Separate the table from what stands around it, noting each row that is skipped.

    The `expected` names mark a row as the header. With `every_row`, a row that fits the table is
    never taken for a title or a footnote.
    """
    marked = to_numpy(pc.match_substring_regex(rows.columns[0], COMMENT))
    head = _head(filename, rows, marked, expected, every_row)
    header_number, header = _find_header(head)
    start = header_number + 1 if header else _first_data_row(head)
    if every_row and not header:
        titles = [n for n, row in head.rows.items() if n < start and not head.must_be_kept(row)]
        start = max(titles, default=0) + 1
    above = {n: row for n, row in head.rows.items() if n < start and n != header_number}
    remarks = _find_remarks(rows, head, marked, start)
    body = rows.without([*range(1, start), *remarks]).with_width(filename, head.width)

    titles = [number for number in above if number in head.unmarked]
    if not header and titles and head.could_be_short_header(above[titles[-1]]):
        header_number, header = titles[-1], above.pop(titles[-1])
    skipped = {n: ("a title" if n in titles else "a comment", row) for n, row in above.items()}
    notes = _notes_of_skipped(skipped | remarks)
    if not header:
        return Cells(None, body.columns, body.numbers, notes)

    if header_number not in head.unmarked and not _is_marked(header):
        notes.append(f"Took the column names from the comment in row {header_number}.")
    columns = body.columns
    if not head.fits(header):
        if not (aligned := align_short_header(header, columns[: head.width], row_names)):
            raise Problem(
                f"{filename}, row {header_number}: the header has {extent(header)} names, and "
                f"the rows have {head.width} cells. Give every column one name; row names "
                "may have an empty one."
            )
        header, columns = aligned
    names = [*header, *[""] * len(columns)][: len(columns)]
    return Cells(names, columns, body.numbers, notes)


def _head(
    filename: str, rows: Rows, marked: Bools, expected: Collection[str], every_row: bool
) -> Head:
    filled = filled_rows(rows.columns)
    enough = head_rows(len(rows.columns))
    last = max([enough, *rows.numbers[filled & ~marked][:enough]])
    first_rows = rows.select(filled & (rows.numbers <= last))
    head = {number: row for number, row in first_rows.items() if number <= last and any(row)}
    if not head:
        raise Problem(f"{filename} is empty.")
    width = len(rows.columns)
    while width > 1 and not filled_rows([rows.columns[width - 1]]).any():
        width -= 1
    return Head(head, width, expected, every_row)


def _find_header(head: Head) -> tuple[int, Row | None]:
    """The header's row number and its names. A comment is the header only as a last resort."""
    rows = head.unmarked

    def precedes_data(number: int) -> bool:
        row = rows[number]
        return not head.fits(row) or head.is_title(row) or head.is_header(row)

    def names_columns(number: int) -> bool:
        row = rows[number]
        is_faulty_data = not head.fits(row) and any(map(looks_numeric, row))
        return head.is_header(row) and not head.is_title(row) and not is_faulty_data

    def implausibility(number: int) -> tuple[bool, bool, bool]:
        row = rows[number]
        return not head.fits(row), not head.has_expected_name(row), row[0].startswith("#")

    headers = []
    for number in filter(names_columns, takewhile(precedes_data, rows)):
        headers.append(number)
        if not any(implausibility(number)):
            break  # No later row can beat it, and judging rows of data is slow.
    plain = min(headers, key=implausibility, default=0)
    if plain and head.has_expected_name(rows[plain]):
        return plain, rows[plain]

    start = _first_data_row(head, among_marked=False)
    commented = [
        (head.has_expected_name(names), number, names)
        for number, row in head.rows.items()
        if number < start and number not in rows
        if (names := _names_in_comment(row, head.width)) and head.is_header(names)
    ]
    is_expected, number, names = max(commented, default=(False, 0, None))
    return (plain, rows[plain]) if plain and not is_expected else (number, names)


def _first_data_row(head: Head, among_marked: bool = True) -> int:
    rows = head.rows if among_marked else head.unmarked
    data = (n for n, row in rows.items() if not head.is_title(row) and not head.is_comment(row))
    return next(data, max(head.rows) + 1)


def _find_remarks(rows: Rows, head: Head, marked: Bools, start: int) -> dict[int, tuple[str, Row]]:
    """The comments, rules and footnotes from row `start` down, each with what it is."""
    # The second column is looked at because a Markdown table leaves the first empty.
    ruled = to_numpy(pc.match_substring_regex(rows.columns[:2][-1], f"^({RULE})$"))
    remarks = {}
    for number, row in rows.select((marked | ruled) & (rows.numbers >= start)).items():
        if number >= start and _is_rule(row):
            remarks[number] = ("a rule", row)
        elif number >= start and head.is_comment(row):
            remarks[number] = ("a comment", row)
    footnotes = {n: ("a footnote", row) for n, row in _footnotes(rows, head, start).items()}
    return dict(sorted((footnotes | remarks).items()))


def _footnotes(rows: Rows, head: Head, start: int) -> dict[int, Row]:
    """Only an empty row tells a footnote from a last row of data that was cut short."""
    last = rows.select(rows.numbers > len(rows) - head_rows(head.width))
    filled = [n for n, row in last.items() if n >= start and any(row)]
    closing = list(takewhile(lambda n: head.could_be_footnote(last[n]), reversed(filled[1:])))
    set_apart = [n for n in closing if n - 1 in last and not any(last[n - 1])]
    return {n: last[n] for n in closing if set_apart and n >= min(set_apart)}


def _names_in_comment(row: Row, width: int) -> Row | None:
    """Numpy writes the header after a #, and as it was typed, whatever the delimiter."""
    first = HEADER_MARK.sub("", row[0])
    if extent(row) == width:
        others_are_marked = any(cell.startswith("#") for cell in row[1:])
        belongs_to_name = others_are_marked or re.match(r"(?i)%|#+$|# of ", row[0])
        if row[0] != "#" or not any(cell.endswith((",", ";", ":")) for cell in row):
            return [row[0] if belongs_to_name else first, *row[1:]]
    if not first and extent(row) == width + 1 and not row[1].endswith((",", ";", ":")):
        return row[1:]
    typed = HEADER_MARK.sub("", " ".join(row)).strip()
    readings = (re.split(separator, typed) for separator in (r"\s*[,;\t]\s*", r"\s+"))
    return next((names for names in readings if len(names) == width), None)


def _notes_of_skipped(skipped: Mapping[int, tuple[str, Row]]) -> list[str]:
    notes = [
        f"Skipped row {number}, {what}: {' '.join(' '.join(row).split())[:60]}"
        for number, (what, row) in list(skipped.items())[:MOST_NOTES]
    ]
    if len(skipped) > MOST_NOTES:
        notes.append(f"Skipped further rows that hold no data: {len(skipped) - MOST_NOTES:,}.")
    return notes


def _is_marked(row: Row) -> bool:
    is_alone = row[0].startswith("#") and len(row) == 1
    return is_alone or bool(re.match(COMMENT, row[0]))


def _is_rule(row: Row) -> bool:
    return any(row) and all(re.fullmatch(RULE, cell) for cell in row if cell)


def _is_word(cell: str) -> bool:
    return not looks_numeric(cell) and cell.lower() not in MISSING


def _count_filled(row: Row) -> int:
    return sum(map(bool, row))
