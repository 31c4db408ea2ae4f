"""Puts values, counterexamples and evidence into words."""

import re
from decimal import Decimal, Overflow

from analysis.maths.errors import Undefined
from analysis.maths.evaluation.arithmetic import Key, Value, described, is_matrix
from analysis.maths.evaluation.sampling import Point

MOST_VALUES, MOST_ENTRIES = 8, 9


def shown(value: Value, digits: int = 3) -> str:
    """Return a value to about so many decimal places."""
    if is_matrix(value) and value.size > MOST_ENTRIES:
        return f"{described(value)} that begins with {shown(value.flat[0], digits)}"
    if is_matrix(value):
        rows = (", ".join(shown(entry, digits) for entry in row) for row in value)
        return f"({(', ' if value.shape[1] == 1 else '; ').join(rows)})"
    if not isinstance(value, Decimal):
        return described(value)
    is_plain = not value or Decimal("0.01") <= value.copy_abs() < 10**9
    mantissa, mark, exponent = format(value, f".{digits}{'f' if is_plain else 'e'}").partition("e")
    return (
        (mantissa.rstrip("0").rstrip(".") + mark + exponent)
        .replace("-", "−")
        .replace("Infinity", "∞")
    )


def sides(left: Value, right: Value, relation: str) -> str:
    """Return both sides of a false step, with enough digits to show where they differ."""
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
    """Return where a step failed, as in "at ε = 0.3 ", naming the run's sample if it is not 0."""
    # A drawn value is given in full, so that the author can try it.
    digits = 3 if point.is_approximate else 6
    values = {_label(*cell): shown(value, digits) for cell, value in point.cells.items()}
    values |= {_label(key, None): shown(value) for key, value in point.noted.items()}
    labels = sorted(values, key=lambda label: "(" in label or "_" in label)
    listed = [f"{label} = {values[label]}" for label in labels[:MOST_VALUES]]
    listed += ["…"] * (len(labels) > MOST_VALUES)
    run = f"in sample {sample} of the run " if sample else "in the run " * uses_run
    return run + (f"at {', '.join(listed)} " if listed else "")


def reason(failure: Exception) -> str:
    """Return why a point had no value, as a clause."""
    if isinstance(failure, Undefined):
        return str(failure)
    is_large = isinstance(failure, Overflow | OverflowError)
    return "a number is too large" if is_large else "it divides by zero or is indeterminate"


def evidence(drawn: int, samples: int) -> str:
    """Return what a step was checked on, given the numbers of drawn points and of samples."""
    run = "the run" if samples == 1 else f"{samples} samples of the run"
    points = f"{drawn} drawn point{'s' * (drawn != 1)}"
    if drawn and samples:
        return f"{points} on {run}"
    return points if drawn else run if samples else "its numbers alone"


def _label(key: Key, outcome: object) -> str:
    name, given = key
    text = re.sub(r"\\mathbf\{(.*?)\}", r"\1", name)
    indices = ", ".join(f"{number:g}" for index in given for number in index)
    if indices.isdigit() and text.endswith("_"):
        text += indices
    elif given:
        text = f"{text.rstrip('_')}({indices})"
    return text if outcome is None else f"{text}(outcome {outcome})"
