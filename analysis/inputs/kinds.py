"""What a column holds (numbers, times or text), decided from its cells in all files at once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import Problem, some
from analysis.inputs import timestamps
from analysis.inputs.numbers import GLANCE, to_numpy
from analysis.inputs.sheet import Sheet, spelling
from analysis.methods.arrays import Bools
from analysis.methods.columns import Column, Kind

Place = tuple[Sheet, str]
AS_CATEGORY = (
    "If the column holds categories, list it under workings.categories in _quarto.yml "
    "(`workings new` writes one)."
)


def read_column(places: Sequence[Place], categories: Sequence[str] = ()) -> Column:
    """One column down all the files in turn. Those named in `categories` are read as text."""
    sheet, name = places[0]
    cells = pa.chunked_array([c for s, n in places for c in s.columns[n].chunks], pa.string())
    if name in map(sheet.find, categories):
        return _text(sheet, name, cells)

    parsed = [s.parse(n) for s, n in places]
    values = np.concatenate([part.values for part in parsed]) if parsed[1:] else parsed[0].values
    words = np.concatenate([part.words for part in parsed])
    if not words.any():
        if len(units := {part.unit for part in parsed} - {""}) > 1:
            raise Problem(f"The files give {name!r} in different units: {some(sorted(units))}.")
        if _are_codes(cells):
            sheet.notes.append(f"Read {name} as categories, because of its leading zeros.")
            return _text(sheet, name, cells)
        return Column(name, Kind.NUMBER, values)
    if _are_slips(cells, words, ~np.isnan(values)):
        cause = f"is not a number, unlike the rest. Correct or empty the cell. {AS_CATEGORY}"
        raise _problem(places, words, cause)

    if not (found := timestamps.readings(cells)):
        return _text(sheet, name, cells)
    first, last = found[0], found[-1]
    if first.stray.any():
        cause = f"is not a date like the others. Write them all alike. {AS_CATEGORY}"
        raise _problem(places, first.stray, cause)
    # Without a year the order is month, day, as in the competition's own files.
    if not first.yearless and (unsure := np.abs(first.seconds - last.seconds) > 0).any():
        raise _problem(places, unsure, "may have its day or its month first. Write 2024-01-31.")
    return Column(name, Kind.YEARLESS if first.yearless else Kind.TIMESTAMP, first.seconds)


def _are_slips(cells: pa.ChunkedArray, words: Bools, numeric: Bools) -> bool:
    """Whether the words are faults in a column of numbers, rather than labels such as 5+."""
    if words.sum() <= max(2, numeric.sum() / 20):
        return bool(words.sum() < numeric.sum())
    kinds, values = (len(pc.unique(cells.filter(which))) for which in (words, numeric))
    return values > 20 and kinds <= max(3, values / 10)


def _are_codes(cells: pa.ChunkedArray) -> bool:
    """Digits padded with zeros to one length, such as postcodes, name things."""
    if not pc.all(pc.match_substring_regex(cells[:GLANCE], r"^\d*$")).as_py():
        return False
    filled = cells.filter(pc.not_equal(cells, ""))
    return (
        len(pc.unique(pc.utf8_length(filled))) == 1
        and pc.all(pc.utf8_is_digit(filled)).as_py()
        and pc.any(pc.match_substring_regex(filled, r"^0\d")).as_py()
    )


def _text(sheet: Sheet, name: str, cells: pa.ChunkedArray) -> Column:
    """Card, card and “card.” are one level, under its commonest spelling; a and A stay two."""
    counts = pc.value_counts(cells.filter(pc.not_equal(cells, "")))
    typed = pa.Table.from_struct_array(counts).sort_by(
        [("counts", "descending"), ("values", "ascending")]
    )
    variants = typed["values"].to_pylist()
    usual: dict[str, str] = {}
    meant = [usual.setdefault(v if len(v) <= 2 else spelling(v).rstrip("."), v) for v in variants]
    if merged := [f"{v} as {m}" for v, m in zip(variants, meant, strict=True) if v != m]:
        sheet.notes.append(f"In {name}, read {some(merged, 3)}.")
    code = {level: position for position, level in enumerate(sorted(usual.values()))}
    codes = pa.array([code[level] for level in meant], pa.float64())
    values = to_numpy(pc.take(codes, pc.index_in(cells, typed["values"])))
    return Column(name, Kind.TEXT, values, tuple(code))


def _problem(places: Sequence[Place], marked: Bools, cause: str) -> Problem:
    row = int(marked.argmax())
    for sheet, name in places:  # noqa: B007 (the loop finds the sheet)
        if row < len(sheet):
            break
        row -= len(sheet)
    return sheet.problem(row, name, cause)
