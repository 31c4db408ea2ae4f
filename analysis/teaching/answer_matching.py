"""Answer matching: whether what a student typed is the right value, allowing for rounding."""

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
class ParsedNumber:
    """A number, with the unit of the last digit that was typed."""

    value: float
    unit: float


def matches(typed: str, item: Item, rounding: float) -> bool:
    """Whether the answer is the item's, perhaps rounded or cut short to the digits that it has.

    `rounding` is the greatest share of the right value that may be lost in that way.
    """
    if isinstance(right := item.answer, str):
        return _normalised(typed) == _normalised(right)
    slack = (1e-9 if item.exact else item.within) * abs(right) + 1e-12
    for number in parse_numbers(typed):
        difference = abs(number.value - right)
        is_cut_short = abs(number.value) < abs(right) and difference < number.unit
        is_rounded = difference <= number.unit / 2 + slack or is_cut_short
        may_be_rounded = not item.exact and difference <= rounding * abs(right)
        if difference <= slack or (is_rounded and may_be_rounded):
            return True
    return False


def _normalised(text: str) -> str:
    word = " ".join(unicodedata.normalize("NFKC", text).casefold().strip(" .'\"").split())
    return TRUTHS.get(word, word)


@lru_cache(maxsize=2**14)
def parse_numbers(typed: str) -> tuple[ParsedNumber, ...]:
    """Each number that the text may mean. 1,234 has two meanings, and "4 or 5" has none."""
    text = unicodedata.normalize("NFKC", typed).lower().replace("−", "-").replace("–", "-")
    if len(text) > LONGEST or not (wrapped := WRAPPED.fullmatch(TYPE_NAME.sub("", text.strip()))):
        return ()
    bare = POWER_OF_TEN.sub(r"e\1", wrapped["bare"])
    if fraction := FRACTION.fullmatch(bare):
        return (ParsedNumber(int(fraction[1]) / int(fraction[2]), 0.0),)
    scales = (0.01, 1.0) if bare.endswith("%") else (1.0,)
    return tuple(
        ParsedNumber(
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
