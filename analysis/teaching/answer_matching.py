"""Answer matching: whether what a student typed is right, wrong, or for a person to read."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase

from analysis.teaching.key import Item

TRUTHS = {"yes": "yes", "y": "yes", "true": "yes", "t": "yes"}
TRUTHS |= {"no": "no", "n": "no", "false": "no", "f": "no"}
LETTERS = re.compile(r"[a-z](, ?[a-z])*")  # An answer of this form is a set of choices.
USUAL_CHOICES = 8  # If they are not listed, later letters are taken for words, as in "not A".
CHOICE_SEPARATOR = re.compile(r"[,;/&+]|\band\b")

# A word beside a number may change its meaning, as "not" and "million" do. So only a name, these
# words, and those of the question itself are passed over.
HEDGES = re.compile(r"\b(about|around|roughly|approx(imately)?|rounded)\b\.?")
NEGATIONS = {"not", "no", "never", "minus", "negative"}
UNITS = re.compile(
    r"[cmk]?m|[mk]?g|m?s|sec(ond)?s?|min(ute)?s?|h(ours?)?|days?|years?|m/s|n/m|[njwv]|hz|bits?"
    r"|nats?|°[cf]?|degrees?|[$€£]"
)
CONSTRUCTOR = re.compile(r"(?:np\.|numpy\.)?(?:(?:u?int|float)\d*|array|tensor)\((.*)\)")
IN_BRACKETS = re.compile(r"(?<![\w.])[(\[]+([^()\[\]]*)[)\]]+$")
QUANTITY = re.compile(
    r"(?:(?P<name>[^\W\d][\w ]*?)? ?(?:[=:≈~]|\bis\b)|(?P<word>[^\W\d]+) )? ?[$€£]?"
    r"(?P<sign>[+-]?) ?[$€£]?(?P<digits>\.?\d.*?) ?(?P<unit>[^\d\s]*)"
)
POWER_OF_TEN = re.compile(r"\s*[x×*·]\s*10\s*(?:\^|\*\*)?\s*[({]?([+-]?\d{1,3})[)}]?")
NUMBER = re.compile(r"(?=\.?\d)(?P<whole>\d*)(?:\.(?P<decimals>\d*))?(?:e(?P<power>[+-]?\d{1,3}))?")
FRACTION = re.compile(r"(\d+) ?/ ?([1-9]\d*)")
LONGEST = 100  # A longer cell is not a number.


@dataclass(frozen=True)
class ParsedNumber:
    """A number, with the place value of its last significant digit."""

    value: float
    last_place: float


def is_right(typed: str, item: Item, rounding: float) -> bool | None:
    """Whether the answer is the item's, or None if it cannot be read. A blank one is wrong.

    A number may be rounded or cut short to the digits that it has. `rounding` is the greatest share
    of the right value that may be lost in that way.
    """
    if not typed:
        return False
    if isinstance(right := item.answer, str):
        return _is_right_in_words(_normalised(typed), _normalised(right), item.choices)
    slack = (1e-9 if item.exact else item.within) * abs(right) + 1e-12
    for number in (numbers := parse_numbers(typed, item.asked)):
        difference = abs(number.value - right)
        is_cut_short = abs(number.value) < abs(right) and difference < number.last_place
        is_rounded = difference <= number.last_place / 2 + slack or is_cut_short
        may_be_rounded = not item.exact and difference <= rounding * abs(right)
        if difference <= slack or (is_rounded and may_be_rounded):
            return True
    return False if numbers else None


def _normalised(text: str) -> str:
    raised = re.sub("(?<=\\d)[⁻⁰¹²³⁴-⁹]", r"^\g<0>", text)  # The next line would make 10³ into 103.
    plain = unicodedata.normalize("NFKC", raised).casefold().replace("−", "-").replace("–", "-")
    return " ".join(plain.split()).lstrip("'\"").rstrip(" .'\"")


def _is_right_in_words(typed: str, right: str, choices: Sequence[str]) -> bool | None:
    if not choices and TRUTHS.get(typed, typed) == TRUTHS.get(right, right):
        return True
    if choices or LETTERS.fullmatch(right):
        wanted = _by_letters(right, len(ascii_lowercase))
        count = len(choices) or max([USUAL_CHOICES, *(at + 1 for at in wanted)])
        chosen = _chosen(typed, [_normalised(choice) for choice in choices], count)
        return None if chosen is None else chosen == wanted
    return None if right in TRUTHS and typed not in TRUTHS else False


def _chosen(typed: str, choices: Sequence[str], count: int) -> frozenset[int] | None:
    """The positions of the choices that the text names, if it can be read in just one way."""
    positions = {choice: at for at, choice in enumerate(choices)}
    for at, choice in enumerate(choices):
        labels = (f"{ascii_lowercase[at]}{mark}" for mark in (".", ")", ":", " -"))
        positions |= {f"{bracket}{label} {choice}": at for label in labels for bracket in ("", "(")}
    pieces = [typed] if typed in positions else CHOICE_SEPARATOR.split(typed)
    named = [positions.get(piece.strip(), -1) for piece in pieces if piece.strip()]
    readings = {
        frozenset(named) if -1 not in named else frozenset(),
        _by_letters(typed, count),
    } - {frozenset()}
    return readings.pop() if len(readings) == 1 else None


def _by_letters(text: str, count: int) -> frozenset[int]:
    """The positions in "A, C", "AC", "(a) and (c)" or "option B", or none for any other text."""
    words = re.sub(r"\b(and|options?|choices?|answers?)\b|[,;:/&+.'\"()\[\]{}]", " ", text).split()
    letters = "".join(words)
    if len(set(letters)) < len(letters) or set(letters) - set(ascii_lowercase[:count]):
        return frozenset()
    return frozenset(map(ascii_lowercase.index, letters))


@lru_cache(maxsize=2**14)
def parse_numbers(typed: str, asked: str = "") -> tuple[ParsedNumber, ...]:
    """Each number that the answer to `asked` may mean. 1,234 has two, and "4 or 5" has none."""
    # As a suffix, a capital M is a million.
    if len(typed) > LONGEST or re.search(r"\d ?M\b", typed):
        return ()
    text = HEDGES.sub("", _normalised(typed)).replace("()", "").strip(" $")
    text = POWER_OF_TEN.sub(r"e\1", CONSTRUCTOR.sub(r"\1", text))
    if not (found := QUANTITY.fullmatch(IN_BRACKETS.sub(r"\1", text))):
        return ()
    known = set(re.findall(r"[^\W\d]+|%", _normalised(asked))) - NEGATIONS
    word, unit = found["word"], found["unit"]
    if (
        NEGATIONS.intersection((found["name"] or "").split())
        or (word and word not in known and not re.fullmatch("[α-ω]", word))
        or (unit not in {"", "%", *known} and not UNITS.fullmatch(unit))
    ):
        return ()
    scales = [0.01] if unit == "%" else [1.0]
    if unit == "%" and known & {"%", "percent", "percentage"}:
        scales.append(1.0)
    sign = -1 if found["sign"] == "-" else 1
    return tuple(
        ParsedNumber(sign * number.value * scale, number.last_place * scale)
        for number in _unsigned(found["digits"])
        for scale in scales
    )


def _unsigned(digits: str) -> Iterator[ParsedNumber]:
    if fraction := FRACTION.fullmatch(digits):
        yield ParsedNumber(int(fraction[1]) / int(fraction[2]), 0.0)
    for number in filter(None, map(NUMBER.fullmatch, _with_a_point(digits))):
        # The zeros that end a whole number may only hold their places, as in 12350 for 12346.7.
        zeros = len(number["whole"]) - len(number["whole"].rstrip("0"))
        place = -len(number["decimals"]) if number["decimals"] else zeros
        yield ParsedNumber(float(number[0]), float(f"1e{int(number['power'] or 0) + place}"))


def _with_a_point(text: str) -> Iterator[str]:
    """The text with a decimal point and no thousands marks, under each reading that it allows."""
    yield text.replace(",", ".")
    # A point marks thousands only before a decimal comma, so 1.234 has one meaning.
    for spacers, decimals in ((", '", r"(\.\d*)?"), (". '", r",\d*")):
        if re.fullmatch(rf"[1-9]\d{{0,2}}([{spacers}]\d{{3}})+{decimals}", text):
            yield re.sub(f"[{spacers}]", "", text).replace(",", ".")
