"""Formatting numbers and lists as text. No number is rounded into a falsehood."""

import math
from collections.abc import Callable, Sequence

SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
WORDS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
PLAIN = (1e-3, 1e7)  # Outside this range, a number gets a power of ten.


def power_of_ten(exponent: int) -> str:
    """Ten with the `exponent` in superscript."""
    return "10" + str(exponent).translate(SUPERSCRIPT)


def _scientific(value: float, decimals: int) -> str:
    mantissa, exponent = f"{value:.{decimals}e}".split("e")
    return f"{_minus(mantissa)}\u00a0×\u00a0{power_of_ten(int(exponent))}"


def _minus(text: str) -> str:
    return text.replace("-", "−" if text.strip("-0.,%") else "")


def _decimals(value: float) -> int:
    """At least three, and enough for three significant digits."""
    return max(3, 2 - math.floor(math.log10(abs(value))))


def number(value: float, more: int = 0) -> str:
    """The `value` with at least three decimals and three significant digits, and `more` besides."""
    if value == 0 or not math.isfinite(value):
        return _minus(f"{value:g}".replace("inf", "∞"))
    if not PLAIN[0] <= abs(value) < PLAIN[1]:
        return _scientific(value, 3 + more)
    return _minus(f"{value:,.{_decimals(value) + more}f}")


def rough(value: float, digits: int = 3) -> str:
    """The `value` to a few significant `digits`."""
    if value == 0 or not math.isfinite(value):
        return number(value)
    if not PLAIN[0] <= abs(value) < PLAIN[1]:
        return _scientific(value, digits - 1)
    return _minus(f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}")


def about(value: float, digits: int = 3) -> str:
    """The `value` to a few significant `digits`, even if it is large: 1,304,213 is 1,300,000."""
    return rough(float(f"{value:.{digits}g}"), digits)


def apart(value: float, *others: float) -> str:
    """`value`, with as many digits as it takes to differ from each of the `others`."""
    unequal = [other for other in others if other != value]
    distinct = (k for k in range(17) if all(number(value, k) != number(x, k) for x in unequal))
    return number(value, next(distinct, 0))


def give_or_take(value: float, margin: float) -> str:
    """349 ± 39: the `margin` to two significant digits, and the `value` to the same place."""
    if not (0 < margin < math.inf and math.isfinite(value)):
        return rough(value)
    place = math.floor(math.log10(margin)) - 1
    if 0 < (clearance := abs(abs(value) - margin)) < 10**place:
        # A reader must be able to tell whether the interval includes zero.
        place = max(math.floor(math.log10(clearance)), place - 3)
    if not PLAIN[0] / 10 <= max(abs(value), margin) < PLAIN[1]:
        digits = max(math.floor(math.log10(abs(value) or margin)) - place + 1, 1)
        return f"{rough(value, digits)}\u00a0±\u00a0{rough(margin, 2)}"
    both = (_minus(f"{round(each, -place):,.{max(-place, 0)}f}") for each in (value, margin))
    return "\u00a0±\u00a0".join(both)


def exact(value: float) -> str:
    """The `value` in full, as for a count or a setting."""
    if value and math.isfinite(value) and not 1e-4 <= abs(value) < 1e9:
        mantissa, exponent = f"{value:.9e}".split("e")
        mantissa, power = mantissa.rstrip("0").rstrip("."), power_of_ten(int(exponent))
        return power if mantissa == "1" else f"{_minus(mantissa)}\u00a0×\u00a0{power}"
    return _minus(f"{value:,.10g}")


def percent(share: float, decimals: int | None = None) -> str:
    """The `share` as a percentage. Unless `decimals` is given, only 0 is 0% and only 1 is 100%."""
    if abs(share) >= 1e4:
        return rough(100 * share) + "%"
    if decimals is None:
        nearest = min(abs(share), abs(1 - share))
        decimals = min(max(1, -math.floor(math.log10(nearest)) - 1), 14) if nearest else 0
        if math.isclose(100 * share, round(100 * share), rel_tol=1e-14):
            decimals = 0
    return _minus(f"{share:,.{decimals}%}")


def word(count: int) -> str:
    """The `count`, spelled out if it is below ten."""
    return WORDS[count] if count < len(WORDS) else f"{count:,}"


def counted(count: int, noun: str) -> str:
    """The `count` with a regular `noun`: 1 row, or 1,200 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str], joint: str = "and") -> str:
    """The `words` as a list in a sentence, with `joint` before the last: a, b and c."""
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Sequence[str], most: int = 5) -> str:
    """At `most` so many `names` in quotation marks, and how many more there are."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def printable(text: str) -> str:
    """The `text` on one line, with no control characters."""
    return "".join(c if c.isprintable() or c == "\u00a0" else " " for c in text)


def percent_cell(share: float) -> str:
    """The `share` with two decimals for a column, but still never rounded to none or all."""
    rounded = percent(share, 2)
    if rounded == "0.00%" and share:
        return "< 0.01%" if share > 0 else "> −0.01%"
    return "> 99.99%" if rounded == "100.00%" and share < 1 else rounded


def aligned(values: Sequence[float]) -> Callable[[float], str]:
    """A function that writes each of these `values` with the same number of decimals."""
    sizes = [abs(value) for value in values if value] or [1.0]
    if PLAIN[0] / 10 <= min(sizes) and max(sizes) < PLAIN[1]:
        decimals = _decimals(min(sizes))
        return lambda value: _minus(f"{value:,.{decimals}f}")
    return lambda value: _scientific(value, 3) if value else "0"
