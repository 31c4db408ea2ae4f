"""The one reader of tables: named columns of text, with a note of everything skipped."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis import limits
from analysis.errors import Problem, some
from analysis.inputs import numbers
from analysis.inputs.cells import HEAD_ROWS, read_cells
from analysis.inputs.numbers import Numbers, looks_numeric, to_numpy
from analysis.inputs.record import InputRecord
from analysis.inputs.sources import Source
from analysis.methods.arrays import Floats, Ints

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?")
TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass
class Sheet:
    source: Source
    columns: dict[str, pa.ChunkedArray]
    row_numbers: Ints  # as a spreadsheet shows them
    has_header: bool
    delimiter: str
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def record(self) -> InputRecord:
        source, notes = self.source, tuple(dict.fromkeys(self.notes))
        return InputRecord(source.name, len(self), len(self.columns), source.sha256, notes)

    def find(self, name: str) -> str | None:
        return name if name in self.columns else self._by_spelling.get(spelling(name))

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(name): name for name in self.columns}

    def skip(self, name: str, why: str) -> None:
        del self.columns[name]
        self.__dict__.pop("_by_spelling", None)
        self.notes.append(f"Skipped {why}.")

    def problem(self, row: int, name: str, cause: str) -> Problem:
        cell = self.columns[name][int(row)].as_py()
        what = repr(cell[:60]) if cell else "the cell"
        place = f"row {self.row_numbers[row]}, column {name!r}"
        return Problem(f"{self.source.name}, {place}: {what} {cause}")

    def parse(self, name: str) -> Numbers:
        """The column's numbers, leaving to the caller what to make of any words."""
        cells, unit, parsed = self.columns[name], "", self._plain[name]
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
        sizes = np.abs(values)
        if (wild := sizes > limits.MAGNITUDE).any():
            cause = f"is infinite, or past the limit of {limits.MAGNITUDE:g}. Correct the cell."
            raise self.problem(int(wild.argmax()), name, cause)
        towers = not (2 * sizes[:-1] >= sizes[-1]).any() and (sizes > 0).sum() > 5
        if towers and math.isclose(values[-1], np.nansum(values[:-1]), rel_tol=1e-4):
            raise self.problem(len(self) - 1, name, "is the sum of the column. Remove that row.")

    def numbers(self, name: str, gaps: bool = False) -> Floats:
        parsed = self.parse(name)
        if parsed.words.any():
            raise self.problem(int(parsed.words.argmax()), name, "is not a number. Correct it.")
        if not gaps and (missing := np.isnan(parsed.values)).any():
            raise self.problem(int(missing.argmax()), name, "holds no number. Fill it in.")
        return parsed.values

    @cached_property
    def _plain(self) -> dict[str, Numbers | None]:
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            parsed = threads.map(numbers.parse_plain, self.columns.values())
            return dict(zip(self.columns, parsed, strict=True))

    @cached_property
    def _mark(self) -> str | None:
        return numbers.decimal_mark(self.columns.values())

    def _mark_for(self, name: str, cells: pa.ChunkedArray) -> str:
        """For a column that does not show its own decimal mark: the file's, or the usual one."""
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

    def counts_rows(self, name: str) -> bool:
        parsed = self._plain[name]
        return bool(parsed and parsed.values[0] in (0, 1) and (np.diff(parsed.values) == 1).all())


def _may_mark_thousands(cells: pa.ChunkedArray) -> bool:
    return numbers.decimal_mark([cells[: numbers.GLANCE]]) != "."


def spelling(name: str) -> str:
    """The same for names that differ only in how they were typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def read_sheet(source: Source, expected: Collection[str] = ()) -> Sheet:
    """A first row that holds one of the `expected` names is certainly the header."""
    cells = read_cells(source)
    notes = [f"Read as {cells.encoding}."] if cells.encoding == "windows-1252" else []
    notes += [
        f"Skipped row {number}, a title: {' '.join(filter(None, row))[:60]}"
        for number, row in enumerate(cells.titles, 1)
        if any(row)
    ]
    columns = [column for column in cells.columns if column[0].as_py() or _filled(column).any()]
    if empty := len(cells.columns) - len(columns):
        notes.append(f"Skipped empty columns: {empty}.")
    if len(columns) < 2:
        raise Problem(f"{source.name} has one column. Separate cells with , or ; or tabs.")

    head = [column[:HEAD_ROWS].to_pylist() for column in columns]
    has_header = _starts_with_header(head, expected)
    names = [column[0] if has_header else f"column {j}" for j, column in enumerate(head, 1)]
    if not has_header:
        notes.append("No header: the first row is data.")
        for number, row in enumerate(cells.titles, 1):
            if 2 * (count := sum(map(bool, row))) > len(columns):
                raise Problem(
                    f"{source.name}, row {number}: the header has {count} names, and the rows "
                    f"have {len(columns)} cells. Name every column."
                )

    kept = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        if not kept.all():
            kept |= _filled(column)
    if blank := int((~kept).sum()):
        notes.append(f"Skipped empty rows: {blank:,}.")
        columns = [column.filter(kept) for column in columns]
    rows = np.flatnonzero(kept)[int(has_header) :] + len(cells.titles) + 1
    if not len(rows):
        raise Problem(f"{source.name} has a header and no rows.")

    unnamed = [j for j, name in enumerate(names) if UNNAMED.fullmatch(name)]
    for j in unnamed:
        names[j] = f"column {j + 1}"
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Problem(f"{source.name}: two columns are called {some(twice)}. Rename one.")
    body = {name: column[int(has_header) :] for name, column in zip(names, columns, strict=True)}
    sheet = Sheet(source, body, rows, has_header, cells.delimiter, notes)
    for name in (names[j] for position, j in enumerate(unnamed) if j == position):
        if _all_different_integers(body[name]):
            sheet.skip(name, "an unnamed column of row numbers")
    _refuse_total(sheet)
    return sheet


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    return to_numpy(pc.not_equal(column, ""))


def _all_different_integers(cells: pa.ChunkedArray) -> bool:
    return pc.all(pc.utf8_is_digit(cells)).as_py() and len(pc.unique(cells)) == len(cells)


def _starts_with_header(head: Sequence[Sequence[str]], expected: Collection[str]) -> bool:
    first = [column[0] for column in head]
    if set(map(spelling, first)) & set(map(spelling, expected)):
        return True
    numbered = first[not first[0] :]  # pandas names columns 0, 1, 2, …
    if len(first) > 2 and numbered == [str(j) for j in range(len(numbered))]:
        return True
    above_numbers = [
        column[0]
        for column in head
        if 2 * sum(map(looks_numeric, column[1:])) >= max(sum(map(bool, column[1:])), 1)
    ]
    words = [c for c in above_numbers if not looks_numeric(c) and c.lower() not in numbers.GAPS]
    # One word among measurements is a fault in a row of data; among years it is a header.
    measured = sum(looks_numeric(cell) and not cell.isdigit() for cell in above_numbers)
    return not above_numbers or len(words) > measured


def _refuse_total(sheet: Sheet) -> None:
    for name, cells in list(sheet.columns.items())[:2]:
        last = cells[-1].as_py()
        if TOTAL.fullmatch(last) and pc.index(cells, last).as_py() == len(sheet) - 1:
            raise sheet.problem(len(sheet) - 1, name, "starts a row of totals. Remove the row.")


def match_columns(train: Sheet, test: Sheet, names: Sequence[str]) -> list[str]:
    """What `test` calls each of the training file's `names`; it may have no other columns."""
    if not (train.has_header and test.has_header):
        if len(test.columns) == len(names):
            return list(test.columns)
        raise Problem(
            f"{train.source.name} has {len(names)} columns and {test.source.name} has "
            f"{len(test.columns)}. Give both the same columns."
        )
    found = [test.find(name) for name in names]
    lacking = [name for name, match in zip(names, found, strict=True) if match is None]
    extra = sorted(test.columns.keys() - set(found))
    if lacking or extra:
        differences = [f"{v} {some(n)}" for v, n in (("lacks", lacking), ("adds", extra)) if n]
        raise Problem(
            f"The columns of {test.source.name} differ from those of {train.source.name}: it "
            f"{' and '.join(differences)}. Give both the same columns."
        )
    return [match for match in found if match]
