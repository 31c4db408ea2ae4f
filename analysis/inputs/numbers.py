"""Parses numbers as people write them: 1,234.5 and 1.234,5 and $5 and 12 %."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.inputs.arrow import mask, text, texts
from analysis.inputs.arrow import to_numpy as to_numpy
from analysis.methods.arrays import Bools, Floats

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "–", "—", ".", "\\n"]
UNITS = "[$€£¥₹%]"
SPACERS = "[ \u00a0\u202f'’]"
CURRENCY_OR_PERCENT = (
    rf"{SPACERS}*(?P<unit>{UNITS}|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)\b){SPACERS}*"
)
TRAILING_UNIT = (
    rf"^(?P<number>[-+−]?[\d.,]*\d){SPACERS}?(?P<unit>[\pL°][\pL°/²³]{{0,7}}|[a-df-z]+[23])$"
)
PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
NUMERIC = re.compile(rf"({UNITS}|[-+−( ])*[\d.,]*\d[\d.,' ]*([eE][+-]?\d+)?[ )%€]*")
SAMPLE_ROWS = 200  # This many rows usually show how a column is written.


@dataclass(frozen=True)
class Numbers:
    values: Floats  # A missing value or a word is NaN.
    words: Bools  # These cells are neither a number nor missing.
    unit: str = ""  # It has been taken off the cells.


def looks_numeric(cell: str) -> bool:
    """Whether the cell could be a number, with either decimal mark."""
    return bool(NUMERIC.fullmatch(cell))


def is_several_numbers(cell: str) -> bool:
    """Whether the cell is numbers with spaces between them, and not one like 1 234,5."""
    parts = cell.split(" ")
    in_thousands = re.fullmatch(r"[-+−]?\d{1,3}( \d{3})+([.,]\d+)?", cell)
    are_numbers = (part in MISSING or looks_numeric(part) for part in parts)
    return len(parts) > 1 and not in_thousands and all(are_numbers)


def is_missing(cells: pa.ChunkedArray) -> Bools:
    return to_numpy(pc.is_in(pc.utf8_lower(cells), texts(MISSING)))


def _unmistakable_decimal(mark: str, other: str) -> str:
    """A pattern for a number in which `mark` cannot be separating thousands."""
    grouped = rf"\d{{1,3}}(({SPACERS}|[{other}])\d{{3}})+"
    body = rf"(0?|\d{{4,}}|{grouped})[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}|\d+[eE][+-]?\d+)"
    body += rf"|\d{{1,3}}([{other}]\d{{3}}){{2,}}"
    return rf"^[-+−(]*({body})\)?$"


UNMISTAKABLE_DECIMALS = {".": _unmistakable_decimal(".", ","), ",": _unmistakable_decimal(",", ".")}


def decimal_mark(columns: Iterable[pa.ChunkedArray]) -> str | None:
    """The decimal mark of the first column that shows one, or None if none does."""
    for cells in columns:
        for part in (cells[:SAMPLE_ROWS], cells):
            votes = {
                mark: pc.sum(pc.match_substring_regex(part, pattern)).as_py()
                for mark, pattern in UNMISTAKABLE_DECIMALS.items()
            }
            if any(votes.values()):
                return max(votes, key=votes.__getitem__)
    return None


def first_ambiguous(cells: pa.ChunkedArray) -> int | None:
    """The position of the first cell like 1,234, whose value depends on the mark."""
    found = to_numpy(pc.match_substring_regex(cells, r"^[-+−(]?\d{1,3}[.,]\d{3}\)?$"))
    return int(found.argmax()) if found.any() else None


def parse_words(cells: pa.ChunkedArray) -> Numbers | None:
    """The cells as words and missing values, or None if any could hold a number."""
    doubtful = pc.match_substring_regex(cells, rf"^\PL|{CURRENCY_OR_PERCENT}|{PLAIN}")
    if not is_missing(cells.filter(doubtful)).all():
        return None
    return Numbers(np.full(len(cells), np.nan), ~is_missing(cells))


def parse_plain(cells: pa.ChunkedArray) -> Numbers | None:
    """The numbers at the speed of one cast, or None unless all are written plainly."""
    try:
        if len(cells) > 10 * SAMPLE_ROWS:  # Arrow is slow to give up on a long column of words.
            pc.cast(cells[:SAMPLE_ROWS], pa.float64())
        values = to_numpy(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None
    return Numbers(values, np.zeros(len(values), dtype=bool))


def without_unit(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """The cells without the sign or unit that they share, and that unit.

    Different units are left in place, because $5 beside €5 is not one quantity.
    """
    units = []
    forms = [(CURRENCY_OR_PERCENT, "", 0), (TRAILING_UNIT, r"\1", 0.5)]
    for pattern, replacement, least_share in forms:
        found = pc.struct_field(pc.extract_regex(cells, pattern), "unit").drop_null()
        if len(pc.unique(found)) == 1 and len(found) > least_share * (~is_missing(cells)).sum():
            units.append(found[0].as_py())
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells, " ".join(units)


def units_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The unit after each cell's number or its currency, or null if it has neither."""
    patterns = TRAILING_UNIT, rf"^{CURRENCY_OR_PERCENT}[\d.,]+$"
    return pc.coalesce(*(pc.struct_field(pc.extract_regex(cells, p), "unit") for p in patterns))


def parse(cells: pa.ChunkedArray, mark: str) -> Numbers:
    """The cells as numbers with this decimal `mark`, and which of them are words."""
    missing = is_missing(cells)
    cells = pc.if_else(mask(missing), text("nan"), cells)
    if mark == "." and (plain := parse_plain(cells)):
        return plain

    cells = pc.replace_substring_regex(cells, r"^\((\d.*)\)$|^−(.*)", r"-\1\2")
    group = rf"({SPACERS}|{re.escape(',' if mark == '.' else '.')})"
    in_thousands = rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?$"
    grouped = pc.match_substring_regex(cells, in_thousands)
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, group, ""), cells)
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    numeric = pc.match_substring_regex(cells, PLAIN)
    values = to_numpy(pc.cast(pc.if_else(numeric, cells, text("nan")), pa.float64()))
    return Numbers(values, ~to_numpy(numeric) & ~missing)
