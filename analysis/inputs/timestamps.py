"""Parses dates and times, as seconds since 1970 on the clock that they were written by."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.inputs.arrow import is_filled, mask, text, texts, to_numpy
from analysis.inputs.numbers import SAMPLE_ROWS, is_missing
from analysis.methods.arrays import Bools, Floats

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
NAMED = rf"(?P<named>{'|'.join(MONTHS)})[a-z]*\.?"
YEAR, MONTH, DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
TIME = (
    r"(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?:am|pm)? ?(?:z|utc|[+-]\d\d:?\d\d)?"
)
DATED = [
    rf"(?P<year>\d{{4}})[-/.]{MONTH}[-/.]{DAY}",
    rf"{DAY}\.{MONTH}\.{YEAR}",
    rf"{MONTH}[-/]{DAY}[-/]{YEAR}",
    rf"{DAY}[-/]{MONTH}[-/]{YEAR}",
    rf"{DAY}[- ]{NAMED}[-, ]+{YEAR}",
    rf"{NAMED} {DAY},? {YEAR}",
]
YEARLESS = [rf"{MONTH}[-/]{DAY}", rf"{DAY}[-/.]{MONTH}\.?", rf"{DAY}[- ]{NAMED}"]
FORMS = [f"^{date}(?:{TIME})?$" for date in DATED] + [f"^{date}{TIME}$" for date in YEARLESS]
FORMS += [r"^(?P<year>\d{4})-(?P<month>\d\d)$", f"^{NAMED}[- ]{YEAR}$"]  # These are whole months.
COMPACT = (
    r"^(?P<year>(?:18|19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?:[t _]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)?)?(?:\.0+)?z?$"
)
FORMS += [COMPACT]
CLOCK = (
    r"^(?P<hour>\d{1,3})(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?$"
)
LEAP_YEAR = 2000  # Dates without a year are placed in it, so that 02-29 is a day.


@dataclass(frozen=True)
class Timestamps:
    """One way to read a column as dates."""

    seconds: Floats  # A missing value or a stray cell is NaN.
    stray: Bools  # These cells are neither a date nor missing.
    yearless: bool


def parse_dates(cells: pa.ChunkedArray) -> list[Timestamps]:
    """The readings that leave the fewest stray cells, or none if these are not dates."""
    cells, missing = pc.utf8_lower(cells), is_missing(cells)
    sample = cells.filter(mask(~missing))[:SAMPLE_ROWS]
    found = [
        _read(cells, missing, form)
        for form in FORMS
        if 2 * (pc.sum(pc.match_substring_regex(sample, form)).as_py() or 0) > len(sample)
    ]
    fewest = min((reading.stray.sum() for reading in found), default=0)
    return [r for r in found if r.stray.sum() == fewest and 2 * fewest < (~missing).sum()]


def starts_with_compact_dates(cells: pa.ChunkedArray) -> bool:
    """Whether the first cells include one like 20240131, which is also a number."""
    return bool(pc.any(pc.match_substring_regex(cells[:SAMPLE_ROWS], COMPACT)).as_py())


def clock_hours(cells: pa.ChunkedArray) -> Floats:
    """Times such as 20:15 or 8:15 PM in hours, with NaN for any other cell."""
    parts = pc.extract_regex(pc.utf8_lower(cells), CLOCK)
    hour, minute, second = (_field(parts, name) for name in ("hour", "minute", "second"))
    morning, afternoon = (to_numpy(pc.equal(_group(parts, "half"), text(h))) for h in "ap")
    valid = np.where(morning | afternoon, hour <= 12, to_numpy(is_filled(_group(parts, "minute"))))
    hour = np.where(morning | afternoon, hour % 12, hour) + 12 * afternoon
    return np.where(valid, hour + minute / 60 + second / 3600, np.nan)


def _group(parts: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """The text that a pattern's group matched in each cell, or none."""
    return pc.fill_null(pc.struct_field(parts, name), text(""))


def _field(parts: pa.ChunkedArray, name: str) -> Floats:
    """The number that a pattern's group matched in each cell, or 0."""
    return to_numpy(pc.cast(pc.utf8_lpad(_group(parts, name), 1, "0"), pa.float64()))


def _read(cells: pa.ChunkedArray, missing: Bools, form: str) -> Timestamps:
    parts = pc.extract_regex(cells, form)

    def number(name: str) -> np.ndarray:
        if f"<{name}>" not in form:
            return np.full(len(cells), int(name == "day"))
        return _field(parts, name).astype(int)

    yearless = "<year>" not in form
    year = np.full(len(cells), LEAP_YEAR) if yearless else number("year")
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    if "<named>" in form:
        month = to_numpy(pc.index_in(_group(parts, "named"), texts(["", *MONTHS])))
    else:
        month = number("month")
    day, hour, minute, second = map(number, ("day", "hour", "minute", "second"))
    morning, afternoon = (to_numpy(pc.match_substring_regex(cells, rf"\d ?{h}m")) for h in "ap")
    hour = np.where(morning | afternoon, hour % 12, hour) + 12 * afternoon

    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    valid &= (hour <= 24) & (minute < 60) & (second <= 60)
    seconds = days.astype(float) * 86400 + hour * 3600 + minute * 60 + second
    return Timestamps(np.where(valid, seconds, np.nan), ~valid & ~missing, yearless)
