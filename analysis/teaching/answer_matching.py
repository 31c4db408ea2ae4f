"""Whether an answer, as a person typed it, is a given value."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from analysis.teaching.key import Item

TRUTHS = {"true": "yes", "y": "yes", "false": "no", "n": "no"}
# People put words around a number, as in "λ = 9" or "4.2 (rounded)", and so do numpy and torch.
WRAPPED = re.compile(
    r"(?:[^\d<>]{0,40}?[\s=:~≈(\['\"])?(?P<bare>[-+.]{0,2}\d.*?)(?:[\s.;)\]'\"][^\d%]*)?"
)
TYPE_NAME = re.compile(r"(?:u?int|float)\d+")
POWER_OF_TEN = re.compile(r"\s*[x×*·]\s*10\s*(?:\^|\*\*)?\s*[({]?([+-]?\d{1,3})[)}]?$")
NUMBER = re.compile(r"[+-]?(?=\.?\d)\d*(?:\.(?P<decimals>\d*))?(?:e(?P<exponent>[+-]?\d{1,3}))?")
FRACTION = re.compile(r"([+-]?\d+) ?/ ?([1-9]\d*)")
LONGEST = 100  # A longer cell is not a number.


@dataclass(frozen=True)
class Reading:
    """A number, with the unit of the last digit that was typed."""

    value: float
    unit: float


def matches(typed: str, item: Item, rounding: float) -> bool:
    """Whether the answer is the item's, perhaps rounded or cut short to the digits that it has.

    `rounding` is the greatest share of the right value that may be lost in that way.
    """
    if isinstance(right := item.answer, str):
        return _word(typed) == _word(right)
    slack = (1e-9 if item.exact else item.within) * abs(right) + 1e-12
    for reading in readings(typed):
        gap = abs(reading.value - right)
        is_cut_short = abs(reading.value) < abs(right) and gap < reading.unit
        is_rounded = gap <= reading.unit / 2 + slack or is_cut_short
        if gap <= slack or (is_rounded and gap <= rounding * abs(right) and not item.exact):
            return True
    return False


def _word(text: str) -> str:
    word = " ".join(unicodedata.normalize("NFKC", text).casefold().strip(" .'\"").split())
    return TRUTHS.get(word, word)


@lru_cache(maxsize=2**14)
def readings(typed: str) -> tuple[Reading, ...]:
    """Each number that the text may mean. 1,234 has two meanings, and "4 or 5" has none."""
    text = unicodedata.normalize("NFKC", typed).lower().replace("−", "-").replace("–", "-")
    if len(text) > LONGEST or not (wrapped := WRAPPED.fullmatch(TYPE_NAME.sub("", text.strip()))):
        return ()
    bare = POWER_OF_TEN.sub(r"e\1", wrapped["bare"])
    if fraction := FRACTION.fullmatch(bare):
        return (Reading(int(fraction[1]) / int(fraction[2]), 0.0),)
    scales = (0.01, 1.0) if bare.endswith("%") else (1.0,)
    return tuple(
        Reading(
            float(number[0]) * scale,
            float(f"1e{int(number['exponent'] or 0) - len(number['decimals'] or '')}") * scale,
        )
        for spelling in _with_a_point(bare.removesuffix("%").strip())
        if (number := NUMBER.fullmatch(spelling))
        for scale in scales
    )


def _with_a_point(text: str) -> Iterator[str]:
    """The text with a decimal point and no thousands marks, under each reading that it allows."""
    yield text.replace(",", ".")
    # A point marks thousands only before a decimal comma, so 1.234 has one meaning.
    for spacers, decimals in ((", '", r"(\.\d*)?"), (". '", r",\d*")):
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{spacers}]\d{{3}})+{decimals}", text):
            yield re.sub(f"[{spacers}]", "", text).replace(",", ".")
