"""Formats values, counterexamples and evidence for the checker's messages."""

import re
from decimal import Decimal, Overflow

from analysis.maths.errors import Undefined
from analysis.maths.evaluation.arithmetic import Key, Value, described, is_matrix
from analysis.maths.evaluation.sampling import Point

MOST_VALUES, MOST_ENTRIES = 8, 9


def shown(value: Value, digits: int = 3) -> str:
    """A value to about so many decimal places."""
    if is_matrix(value) and value.size > MOST_ENTRIES:
        return f"{described(value)} that begins with {shown(value.flat[0], digits)}"
    if is_matrix(value):
        rows = (", ".join(shown(entry, digits) for entry in row) for row in value)
        return f"({(', ' if value.shape[1] == 1 else '; ').join(rows)})"
    if not isinstance(value, Decimal):
        return described(value)
    is_plain = not value or Decimal("0.01") <= value.copy_abs() < 10**9
    mantissa, mark, exponent = format(value, f".{digits}{'f' if is_plain else 'e'}").partition("e")
    text = mantissa.rstrip("0").rstrip(".") + mark + exponent
    return text.replace("-", "−").replace("Infinity", "∞")


def sides(left: Value, right: Value, relation: str) -> str:
    """Both sides of a false step, with enough digits to show where they differ."""
    if relation in "≻⪰≺⪯":
        return f"the difference of the sides has the eigenvalue {shown(left)}"
    entry = ""
    if is_matrix(left) and left.size > MOST_ENTRIES:
        row, column = divmod(int(abs(left - right).argmax()), left.shape[1])
        entry = f" in row {row + 1}, column {column + 1}"
        left, right = left[row, column], right[row, column]
    digits = next((n for n in range(3, 30) if shown(left, n) != shown(right, n)), 3)
    return f"the left is {shown(left, digits)} and the right {shown(right, digits)}{entry}"


def place(point: Point, sample: int, uses_run: bool) -> str:
    """Where a step failed, as in "at ε = 0.3 ". The run's `sample` is named unless it is 0."""
    # A sampled value is given in full, so that the author can try it.
    digits = 3 if point.is_approximate else 6
    values = {_label(*cell): shown(value, digits) for cell, value in point.cells.items()}
    values |= {_label(key, None): shown(value) for key, value in point.recorded.items()}
    labels = sorted(values, key=lambda label: "(" in label or "_" in label)
    listed = [f"{label} = {values[label]}" for label in labels[:MOST_VALUES]]
    if len(labels) > MOST_VALUES:
        listed.append("…")
    at = f"at {', '.join(listed)} " if listed else ""
    if sample:
        return f"in sample {sample} of the run {at}"
    return f"in the run {at}" if uses_run else at


def reason(failure: Exception) -> str:
    """Why a point had no value, as a clause."""
    if isinstance(failure, Undefined):
        return str(failure)
    is_large = isinstance(failure, Overflow | OverflowError)
    return "a number is too large" if is_large else "it divides by zero or is indeterminate"


def evidence(sampled: int, samples: int) -> str:
    """What a step was checked on, given the numbers of sampled points and samples of the run."""
    run = "the run" if samples == 1 else f"{samples} samples of the run"
    if not sampled:
        return run if samples else "its numbers alone"
    points = "1 drawn point" if sampled == 1 else f"{sampled} drawn points"
    return f"{points} on {run}" if samples else points


def _label(key: Key, outcome: object) -> str:
    name, given = key
    text = re.sub(r"\\mathbf\{(.*?)\}", r"\1", name)
    indices = ", ".join(f"{number:g}" for index in given for number in index)
    if indices.isdigit() and text.endswith("_"):
        text += indices
    elif given:
        text = f"{text.rstrip('_')}({indices})"
    return text if outcome is None else f"{text}(outcome {outcome})"
