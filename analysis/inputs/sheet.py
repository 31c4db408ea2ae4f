"""Reads a table from any supported file into a `Sheet`: named columns of text."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis import limits
from analysis.errors import Problem, suggestion
from analysis.formats import counted, quoted
from analysis.inputs import numbers
from analysis.inputs.arrow import text, texts
from analysis.inputs.cells import filled_rows, keep_rows
from analysis.inputs.cells import spelling as spelling
from analysis.inputs.numbers import Numbers
from analysis.inputs.readers import read_cells
from analysis.inputs.row_names import kind_of_labels
from analysis.inputs.sources import InputRecord, Source
from analysis.methods.arrays import Floats, Ints
from analysis.methods.identifiers import counts_rows
from analysis.methods.threads import by_column
from analysis.progress import tracked

# Pandas and R put these in place of an empty name.
UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|row\.?names")
TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


class NoSuchName(Problem, KeyError):
    """It is a KeyError too, so that `in` and `get` work as they do on a dictionary."""

    __str__ = Problem.__str__


@dataclass
class Sheet:
    """One file's table, as named columns of text that are parsed on demand. `Data.sheet` reads one.

    Its length is its number of rows. A method takes a column's name as the file spells it, which
    `find` and `require` give.

    Attributes:
        source: The file, whose `name` is what messages call it.
        columns: Each column's cells as an Arrow array of text, by name.
        row_numbers: Each row's number as a spreadsheet shows it, (n,).
        has_header: Whether the file names its columns.
        delimiter: What separates the cells, or "" if the file is not delimited text.
        notes: Sentences on what was skipped or reinterpreted. The report lists any that you add.
        categorical: The columns that the file itself declares to be categories.
    """

    source: Source
    columns: dict[str, pa.ChunkedArray]
    row_numbers: Ints
    has_header: bool
    delimiter: str
    notes: list[str] = field(default_factory=list)
    categorical: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def record(self) -> InputRecord:
        """What was read from the file, and what was skipped or reinterpreted so far."""
        source, notes = self.source, tuple(dict.fromkeys(self.notes))
        return InputRecord(source.name, len(self), len(self.columns), source.sha256, notes)

    def find(self, name: str) -> str | None:
        """This file's spelling of the column `name`, or None if it has no such column."""
        if name in self.columns:
            return name
        # A # before the first name may belong to it or mark a comment, so both forms are found.
        bare = name.lstrip("# ")
        spellings = map(spelling, (name, bare, f"#{bare}", f"# {bare}"))
        return next(filter(None, map(self._by_spelling.get, spellings)), None)

    def require(self, name: str) -> str:
        """This file's spelling of the column `name`. Raises Problem if it has no such column."""
        if not (found := self.find(name)):
            raise no_column(name, [self])
        return found

    def cells(self, name: str) -> list[str]:
        """The cells of the column `name`, as they were written."""
        return list(self.columns[name].to_pylist())

    def holds_only(self, name: str, words: Collection[str]) -> bool:
        """Whether every cell of the column `name`, put in lower case, is one of the `words`."""
        return bool(pc.all(pc.is_in(pc.utf8_lower(self.columns[name]), texts(words))).as_py())

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(name): name for name in self.columns}

    def skip(self, name: str, why: str) -> None:
        """Drop the column `name`, with a note that reads "Skipped `why`"."""
        del self.columns[name]
        self.__dict__.pop("_by_spelling", None)
        self.notes.append(f"Skipped {why}.")

    def problem(self, row: int, name: str, cause: str) -> Problem:
        """An error about the cell at `row`, from 0, in the column `name`. It ends with `cause`."""
        cell = self.columns[name][int(row)].as_py()
        what = repr(cell[:60]) if cell else "the cell"
        place = f"row {self.row_numbers[row]}, column {name!r}"
        return Problem(f"{self.source.name}, {place}: {what} {cause}")

    def parse(self, name: str) -> Numbers:
        """The numbers in the column `name`, with a mask of the cells that hold words.

        Raises Problem if a number is ambiguous, is too large, or is the sum of those above it.
        """
        cells, unit, parsed = self.columns[name], "", self._plain[name]
        if not parsed and (words := numbers.parse_words(cells)):
            return words
        if not parsed or (self.delimiter not in ("", ",") and _may_mark_thousands(cells)):
            cells, unit = numbers.without_unit(cells)
            parsed = numbers.parse(
                cells, numbers.decimal_mark([cells]) or self._mark_for(name, cells)
            )
        if not parsed.words.any():
            self._refuse_impossible(name, parsed.values)
            if unit:
                self.notes.append(f"Read {name} without its unit, {unit}.")
        return replace(parsed, unit=unit)

    def _refuse_impossible(self, name: str, values: Floats) -> None:
        largest = np.fmax(
            np.fmax.reduce(values[:-1], initial=0), -np.fmin.reduce(values[:-1], initial=0)
        )
        if abs(values[-1]) <= 2 * largest <= limits.MAGNITUDE:
            return  # This settles nearly every column without a copy of it.
        sizes = np.abs(values)
        if (too_large := sizes > limits.MAGNITUDE).any():
            cause = f"is infinite, or past the limit of {limits.MAGNITUDE:g}. Correct the cell."
            raise self.problem(int(too_large.argmax()), name, cause)
        last_is_far_largest = not (2 * sizes[:-1] >= sizes[-1]).any() and (sizes > 0).sum() > 5
        if last_is_far_largest and math.isclose(values[-1], np.nansum(values[:-1]), rel_tol=1e-4):
            raise self.problem(len(self) - 1, name, "is the sum of the column. Remove that row.")

    def numbers(self, name: str, allow_missing: bool = False) -> Floats:
        """The column `name` as numbers, with NaN for each missing value if `allow_missing`.

        Raises Problem if a cell holds a word, or is empty when that is not allowed.
        """
        parsed = self.parse(name)
        if parsed.words.any():
            count = counted(int(parsed.words.sum()), "such cell")
            cause = f"is not a number. The column has {count}. Correct or empty each."
            raise self.problem(int(parsed.words.argmax()), name, cause)
        if not allow_missing and (missing := np.isnan(parsed.values)).any():
            raise self.problem(int(missing.argmax()), name, "holds no number. Fill it in.")
        return parsed.values

    @cached_property
    def _plain(self) -> dict[str, Numbers | None]:
        parsed = by_column(numbers.parse_plain, self.columns.values(), len(self))
        parsed = tracked(
            parsed, f"Reading the numbers of {self.source.filename}", len(self.columns)
        )
        return dict(zip(self.columns, parsed, strict=True))

    @cached_property
    def _mark(self) -> str | None:
        return numbers.decimal_mark(self.columns.values())

    def _mark_for(self, name: str, cells: pa.ChunkedArray) -> str:
        """A column that shows no decimal mark of its own takes the file's, or the usual one."""
        row = numbers.first_ambiguous(cells)
        if row is None:
            return "."
        if self._mark or self.delimiter in ("", ","):
            return self._mark or "."
        written = "," if "," in cells[row].as_py() else "."
        if written == ("," if self.delimiter == ";" else "."):
            return written
        cause = "could hold a decimal mark or thousands. Save the file without thousands marks."
        raise self.problem(row, name, cause)

    def match_columns(self, test: "Sheet", names: Sequence[str]) -> list[str]:
        """What the sheet `test` calls each of this file's `names`.

        Columns are matched by name, or by position if either file has no header. Raises Problem if
        `test` lacks one of the columns, or has others.
        """
        if not (self.has_header and test.has_header):
            if len(test.columns) == len(names):
                return list(test.columns)
            raise Problem(
                f"{self.source.name} has {len(names)} columns and {test.source.name} has "
                f"{len(test.columns)}. Give both the same columns."
            )
        found = [test.find(name) for name in names]
        lacking = [name for name, match in zip(names, found, strict=True) if match is None]
        extra = sorted(test.columns.keys() - set(found))
        if lacking or extra:
            differences = [
                f"{v} {quoted(n)}" for v, n in (("lacks", lacking), ("adds", extra)) if n
            ]
            raise Problem(
                f"The columns of {test.source.name} differ from those of {self.source.name}: it "
                f"{' and '.join(differences)}. Give both the same columns."
            )
        return [match for match in found if match]

    def align(self, new: "Sheet", names: Sequence[str]) -> list[tuple["Sheet", str]]:
        """Find each of this file's `names` in `new`, which holds rows to predict.

        A column that `new` lacks is read as empty, and one that only it has is passed over.

        Returns:
            For each name, a sheet and its name for that column, as `Data.column` takes them.

        Raises:
            Problem: `new` has none of the columns, or a file has no header and the widths differ.
        """
        if not (self.has_header and new.has_header):
            return [(new, name) for name in self.match_columns(new, names)]
        found = [new.find(name) for name in names]
        if not any(found):
            raise Problem(f"{new.source.name} has none of the columns {quoted(names)}. Add them.")
        if extra := [name for name in new.columns if not self.find(name)]:
            new.notes.append(f"Did not use {quoted(extra)}, which {self.source.name} lacks.")
        blank = pa.chunked_array([pa.repeat(text(""), len(new))])
        empty = replace(new, columns=dict.fromkeys(names, blank))
        pairs = zip(names, found, strict=True)
        return [(new, match) if match else (empty, name) for name, match in pairs]

    def counts_rows(self, name: str) -> bool:
        """Whether the column `name` counts up in ones from 0 or 1."""
        parsed = self._plain[name]
        return bool(parsed and counts_rows(parsed.values))


def no_column(name: str, sheets: Sequence[Sheet]) -> Problem:
    """The error for a column that none of the sheets has, with the nearest name."""
    names = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    hint = suggestion(name, names) or f" It has {quoted(names, 12)}."
    return NoSuchName(f"{sheets[0].source.name} has no column called {name!r}.{hint}")


def _may_mark_thousands(cells: pa.ChunkedArray) -> bool:
    return numbers.decimal_mark([cells[: numbers.SAMPLE_ROWS]]) != "."


def read_sheet(
    source: Source,
    expected: Collection[str] = (),
    one_column: bool = False,
    every_row: bool = False,
) -> Sheet:
    """Read a table, with the options of `Data.sheet`. A faulty or ambiguous one raises Problem."""
    cells = read_cells(source, expected, every_row)
    notes = list(cells.notes)
    kept = filled_rows(cells.columns)
    if not kept.any():
        raise Problem(f"{source.name} has a header and no rows.")
    if every_row and (blank := int((~kept).sum())):
        notes.append(f"Kept empty rows: {blank:,}.")
    kept |= every_row
    header = cells.header or [""] * len(cells.columns)
    named = [
        (name, column)
        for name, column in zip(header, keep_rows(cells.columns, kept), strict=True)
        if name or filled_rows([column]).any()
    ]
    if empty := len(cells.columns) - len(named):
        notes.append(f"Skipped empty columns: {empty}.")
    if len(named) < (1 if one_column else 2):
        raise Problem(f"{source.name} has one column. Separate cells with , or ; or tabs.")
    if not cells.header:
        notes.append("No header: the first row is data.")
    if blank := int((~kept).sum()):
        notes.append(f"Skipped empty rows: {blank:,}.")

    given = [name for name, _ in named]
    names = [f"column {j}" if UNNAMED.fullmatch(n) else n for j, n in enumerate(given, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Problem(f"{source.name}: two columns are called {quoted(twice)}. Rename one.")
    columns = {name: column for name, (_, column) in zip(names, named, strict=True)}
    rows, has_header = cells.row_numbers[kept], bool(cells.header)
    sheet = Sheet(source, columns, rows, has_header, cells.delimiter, notes, cells.categorical)
    _refuse_total(sheet)
    if has_header:
        _settle_unnamed(sheet, given)
    return sheet


def _settle_unnamed(sheet: Sheet, given: Sequence[str]) -> None:
    """Unnamed columns at the left label the rows. Elsewhere, the names may have slipped."""
    at_left = True
    for given_name, (name, cells) in zip(given, list(sheet.columns.items()), strict=True):
        at_left = at_left and name != given_name
        if at_left and (labels := kind_of_labels(cells) or _restarted(cells)):
            sheet.skip(name, f"an unnamed column of row {labels}")
        elif at_left:
            sheet.notes.append(f"Read an unnamed column as {name}.")
        elif not given_name:
            cause = "is in a filled column that has no name. Name the column, or remove it."
            raise sheet.problem(int(filled_rows([cells]).argmax()), name, cause)


def _restarted(cells: pa.ChunkedArray) -> str | None:
    """An index repeats its numbers once tables have been joined, but it still starts at 0 or 1."""
    distinct = set(pc.unique(cells).to_pylist())
    is_index = len(distinct) > 2 and {"0", "1"} & distinct and all(map(str.isdecimal, distinct))
    return "numbers" if is_index else None


def _refuse_total(sheet: Sheet) -> None:
    for name, cells in list(sheet.columns.items())[:2]:
        last = cells[-1].as_py()
        if TOTAL.fullmatch(last) and pc.index(cells, text(last)).as_py() == len(sheet) - 1:
            raise sheet.problem(len(sheet) - 1, name, "starts a row of totals. Remove the row.")
