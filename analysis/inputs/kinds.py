"""Infers a column's type (numbers, dates or categories) from its cells in all files at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import Problem
from analysis.formats import counted, joined, quoted
from analysis.inputs import timestamps
from analysis.inputs.arrow import is_filled, mask, text, texts, to_numpy
from analysis.inputs.cells import spelling
from analysis.inputs.numbers import SAMPLE_ROWS, is_missing, units_of
from analysis.inputs.sheet import Sheet
from analysis.methods.arrays import Bools, Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.identifiers import is_whole

Place = tuple[Sheet, str]
SPREADSHEET_ERROR = r"^#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#+)$"
LEAST_COMPACT = 10**7  # A date like 20240131 has eight digits.
MANY_NUMBERS = 20  # A column with more distinct numbers than this is no list of labels.
MOST_UNITS = 3
AS_CATEGORY = (
    "If the column holds categories, list it under workings.categories in _quarto.yml "
    "(`workings new` writes one)."
)
AS_GAPS = "or list the column under workings.numeric_columns to take such cells as gaps"


def read_column(
    places: Sequence[Place], categories: Sequence[str] = (), numeric: Sequence[str] = ()
) -> Column:
    """Read one column down all the files in turn, and put any notes on the first.

    Each of the `places` is a file with its own name for the column. A column that is named in
    `categories` holds categories, and one in `numeric` numbers, whatever its cells look like.
    """
    sheet, name = places[0]
    cells = sheet.columns[name]
    if places[1:]:
        cells = pa.chunked_array([c for s, n in places for c in s.columns[n].chunks], pa.string())
    if name in sheet.categorical or name in map(sheet.find, categories):
        return _text(sheet, name, cells)
    if name in map(sheet.find, numeric):
        return _with_gaps(places, cells)

    parsed = [s.parse(n) for s, n in places]
    values = np.concatenate([part.values for part in parsed]) if parsed[1:] else parsed[0].values
    words = np.concatenate([part.words for part in parsed])
    if not words.any():
        if len(units := {part.unit for part in parsed} - {""}) > 1:
            raise Problem(f"The files give {name!r} in different units: {quoted(sorted(units))}.")
        # The values rule out most columns faster than a pattern does.
        if (values[:SAMPLE_ROWS] >= LEAST_COMPACT).any() and _are_compact_dates(cells):
            sheet.notes.append(f"Read {name} as dates, written like 20240131.")
            return _dates(places, timestamps.parse_dates(cells))
        if is_whole(values[:SAMPLE_ROWS]) and _are_codes(cells):
            sheet.notes.append(f"Read {name} as categories, because of its leading zeros.")
            return _text(sheet, name, cells)
        return Column(name, Kind.NUMBER, values, unit=units.pop() if units else "")
    if _are_typos(cells, words, ~np.isnan(values)):
        count = f"The column has {counted(int(words.sum()), 'such cell')}"
        cause = f"is not a number, unlike the rest. {count}. Correct each, {AS_GAPS}."
        raise _problem(places, words, f"{cause} {AS_CATEGORY}")
    if not pc.any(pc.match_substring_regex(cells, "[0-9]")).as_py():
        return _text(sheet, name, cells)  # This spares the many patterns of dates and units.
    _refuse_mixed_units(places, cells)

    if found := timestamps.parse_dates(cells):
        return _dates(places, found)
    if _are_times(cells):
        sheet.notes.append(f"Read {name} as a time in hours, so that 8:30 is 8.5.")
        return Column(name, Kind.NUMBER, _hours(places, cells))
    return _text(sheet, name, cells)


def _units(cells: pa.ChunkedArray) -> tuple[dict[str, int], Bools]:
    """How many cells have each unit, the commonest first, and the cells that have another one."""
    units = units_of(cells)
    counts = dict(Counter(units.drop_null().to_pylist()).most_common())
    return counts, to_numpy(pc.fill_null(pc.not_equal(units, text(next(iter(counts), ""))), False))


def _refuse_mixed_units(places: Sequence[Place], cells: pa.ChunkedArray) -> None:
    if 2 * units_of(cells[:SAMPLE_ROWS]).null_count > len(cells[:SAMPLE_ROWS]):
        return
    counts, others = _units(cells)
    are_amounts = sum(counts.values()) > 0.8 * (~is_missing(cells)).sum()
    if are_amounts and 1 < len(counts) <= MOST_UNITS and len(pc.unique(cells)) > MANY_NUMBERS:
        each = joined([f"{counted(count, 'cell')} in {unit!r}" for unit, count in counts.items()])
        cause = f"is in another unit than the rest. The column has {each}. Convert the few"
        raise _problem(places, others, f"{cause}, {AS_GAPS}. {AS_CATEGORY}")


def _with_gaps(places: Sequence[Place], cells: pa.ChunkedArray) -> Column:
    """The numbers in the commonest unit, with every other cell as a missing value."""
    (sheet, name), others = places[0], _units(cells)[1]
    parsed = replace(sheet, columns={name: pc.if_else(mask(others), text(""), cells)}).parse(name)
    if count := int((parsed.words | others).sum()):
        sheet.notes.append(
            f"In {name}, took {counted(count, 'cell')} as gaps, as the settings ask."
        )
    return Column(name, Kind.NUMBER, parsed.values, unit=parsed.unit)


def _dates(places: Sequence[Place], readings: Sequence[timestamps.Timestamps]) -> Column:
    name, first, last = places[0][1], readings[0], readings[-1]
    if first.stray.any():
        cause = f"is not a date like the others. Write them all alike. {AS_CATEGORY}"
        raise _problem(places, first.stray, cause)
    # Without a year the month is taken to come first, as it does in 2024-01-31.
    if not first.yearless and (unsure := np.abs(first.seconds - last.seconds) > 0).any():
        raise _problem(places, unsure, "may have its day or its month first. Write 2024-01-31.")
    return Column(name, Kind.YEARLESS if first.yearless else Kind.TIMESTAMP, first.seconds)


def _are_compact_dates(cells: pa.ChunkedArray) -> bool:
    """Few numbers are dates by chance, so nine in ten settle it, and the rest are faults."""
    found = timestamps.parse_dates(cells) if timestamps.starts_with_compact_dates(cells) else []
    return bool(found and 10 * found[0].stray.sum() <= (~is_missing(cells)).sum())


def _are_times(cells: pa.ChunkedArray) -> bool:
    sample = cells.filter(mask(~is_missing(cells)))[:SAMPLE_ROWS]
    return bool(np.isfinite(timestamps.clock_hours(sample)).mean() > 0.8)


def _hours(places: Sequence[Place], cells: pa.ChunkedArray) -> Floats:
    hours = timestamps.clock_hours(cells)
    if (stray := np.isnan(hours) & ~is_missing(cells)).any():
        cause = f"is not a time like the others. Write them all alike. {AS_CATEGORY}"
        raise _problem(places, stray, cause)
    has_seconds = to_numpy(pc.count_substring(cells, ":")) == 2
    if has_seconds.any() and (unsure := ~has_seconds & (hours > 24)).any():
        raise _problem(places, unsure, "may be hours or minutes. Write all times as 0:45:30.")
    return hours


def _are_typos(cells: pa.ChunkedArray, words: Bools, numeric: Bools) -> bool:
    """Whether the words are faults in a column of numbers, rather than labels such as 5+."""
    if pc.all(pc.match_substring_regex(cells.filter(mask(words)), SPREADSHEET_ERROR)).as_py():
        return True
    if words.sum() <= max(2, numeric.sum() / 20):
        return bool(words.sum() < numeric.sum())
    kinds, values = (len(pc.unique(cells.filter(mask(which)))) for which in (words, numeric))
    return values > MANY_NUMBERS and kinds <= max(3, values / 10)


def _are_codes(cells: pa.ChunkedArray) -> bool:
    """Digits padded with zeros to one length, such as postcodes, name things."""
    if not pc.all(pc.match_substring_regex(cells[:SAMPLE_ROWS], r"^\d*$")).as_py():
        return False
    filled = cells.filter(is_filled(cells))
    return (
        len(pc.unique(pc.utf8_length(filled))) == 1
        and pc.all(pc.utf8_is_digit(filled)).as_py()
        and pc.any(pc.match_substring_regex(filled, r"^0\d")).as_py()
    )


def _text(sheet: Sheet, name: str, cells: pa.ChunkedArray) -> Column:
    """Card, card and “card.” are one level, under its commonest spelling; a and A stay two."""
    counts = pc.value_counts(cells.filter(is_filled(cells)))
    commonest_first = [("counts", "descending"), ("values", "ascending")]
    variants = pa.Table.from_struct_array(counts).sort_by(commonest_first)["values"].to_pylist()
    usual: dict[str, str] = {}
    meant = [usual.setdefault(v if len(v) <= 2 else spelling(v).rstrip("."), v) for v in variants]
    if merged := [f"{v} as {m}" for v, m in zip(variants, meant, strict=True) if v != m]:
        sheet.notes.append(f"In {name}, read {quoted(merged, 3)}.")
    code = {level: position for position, level in enumerate(sorted(usual.values()))}
    codes = np.array([*(code[level] for level in meant), np.nan])
    values = codes[to_numpy(pc.index_in(cells, texts([*variants, ""])))]
    return Column(name, Kind.TEXT, values, tuple(code))


def _problem(places: Sequence[Place], marked: Bools, cause: str) -> Problem:
    row = int(marked.argmax())
    for sheet, name in places:
        if row < len(sheet):
            return sheet.problem(row, name, cause)
        row -= len(sheet)
    raise IndexError(row)
