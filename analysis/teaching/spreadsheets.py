"""Writing CSV files for a spreadsheet program, and recognising the ids that one has altered."""

import codecs
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from analysis.exhibits.tables import to_csv

SCIENTIFIC = re.compile(r"\d[.,]?\d*E\+\d{1,2}", re.IGNORECASE)
DATE = re.compile(r"\d{1,2}-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(-\d\d)?")
KEPT_DIGITS = 15  # Excel turns any further digits of a number into zeros.


def for_excel(rows: Iterable[Sequence[Any]], **dialect: Any) -> bytes:
    """Excel garbles accents unless a byte order mark tells it that the file is UTF-8."""
    content = to_csv(rows, **dialect)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def short(number: float | None) -> float | str:
    """A mark with at most two decimals, or an empty cell."""
    if number is None:
        return ""
    rounded = round(float(number), 2)
    return int(rounded) if rounded.is_integer() else rounded


def may_be_same_id(one: str, other: str) -> bool:
    """Whether a spreadsheet may have made one id from the other, as 123 or 1.2E+02 from 00123."""
    for id, cell in ((one, other), (other, one)):
        if id.isascii() and id.isdigit() and SCIENTIFIC.fullmatch(cell):
            rounded = Decimal(cell.replace(",", "."))
            return 2 * abs(int(id) - rounded) <= 10 ** int(rounded.as_tuple().exponent)
    return _as_saved(one) == _as_saved(other)


def _as_saved(id: str) -> str:
    if not (number := re.fullmatch(r"0*(\d+)(\.0)?", id)):
        return id.casefold().removeprefix("'")
    return number[1][:KEPT_DIGITS].ljust(len(number[1]), "0")
