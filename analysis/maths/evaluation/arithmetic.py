"""Numbers and matrices, and the operations on them.

Numbers are decimals, so 0.3 is exact, e^1000 does not overflow, and the context knows whether
anything was rounded. A vector is a matrix with one column.
"""

import decimal
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from analysis.maths.errors import OutsideDomain, Undefined, Unreadable

Value = Any  # A Decimal, a two-dimensional array of them, an Identity, or a function of the run.
Key = tuple[str, tuple[tuple[float, ...], ...]]  # A name, and its indices and arguments.
DIGITS = 34
CONTEXT = decimal.Context(prec=DIGITS, Emax=10**15, Emin=-(10**15))
ZERO, ONE = Decimal(0), Decimal(1)
PI = Decimal("3.14159265358979323846264338327950288419716939937510582")
SNAP = Decimal("1e-12")  # Values that are this close are the same, apart from rounding.
FLOAT_ERROR = Decimal("1e-13")
SMALLEST_FLOAT = 1e-300  # Below this, floats lose their digits.
MOST_ENTRIES, MOST_FACTORS = 10_000, 5_000
_decimals = np.frompyfunc(lambda entry: +Decimal(entry), 1, 1)


@dataclass(frozen=True)
class Identity:
    """A multiple of the identity matrix, whose size is whatever its neighbours need."""

    scale: Decimal = ONE


def is_matrix(value: Value) -> bool:
    return isinstance(value, np.ndarray)


def entries(value: Value) -> list[Decimal]:
    return list(value.flat) if is_matrix(value) else [scalar(value)]


def magnitude(value: Value) -> Decimal:
    """The largest absolute value of any entry."""
    return max(map(abs, entries(value)), default=ZERO)


def described(value: Value) -> str:
    """The kind of a value in words, such as "a 2 × 3 matrix"."""
    if not is_matrix(value):
        return {Decimal: "a number", Identity: "the identity matrix"}.get(type(value), "a function")
    rows, columns = value.shape
    return f"a vector of length {rows}" if columns == 1 else f"a {rows} × {columns} matrix"


def scalar(value: Value) -> Decimal:
    if isinstance(value, Decimal):
        return value
    if is_matrix(value) and value.size == 1:
        return value.item()
    raise Unreadable(f"Here {described(value)} stands where a number is needed.")


def snapped(value: Decimal) -> Decimal:
    """The integer that a value is, apart from rounding, or else the value."""
    nearest = value.to_integral_value()
    return nearest if nearest == value or abs(nearest - value) < SNAP * abs(nearest) else value


def as_integer(value: Value, role: str) -> int:
    """`role` says in a message what needs the integer, such as "an index"."""
    number = scalar(value)
    if abs(number) > 10**18:
        raise Undefined(f"{role} is too large")
    if abs(number - round(number)) > SNAP:
        raise Unreadable(
            f"The value {number:.4g} serves as {role}, and so must be a whole number. "
            r"Declare whole numbers as in n \in \mathbb{N}."
        )
    return round(number)


def position(index: Value, length: int, name: str) -> int:
    """The place, counted from 0, of an index that is counted from 1."""
    place = as_integer(index, "an index")
    if not 1 <= place <= length:
        raise Unreadable(f"An index of {name} is {place} here, but it runs from 1 to {length}.")
    return place - 1


def from_floats(found: Any) -> Value:
    if isinstance(found, float) and abs(found) > SMALLEST_FLOAT:
        return +Decimal(found)
    array = np.asarray(found, dtype=float)
    if np.isnan(array).any() or array.ndim > 2 or array.size > MOST_ENTRIES:
        raise Undefined("a value is missing, or is too large to be a matrix")
    if not array.ndim:
        if 0 < abs(array) < SMALLEST_FLOAT:
            raise Undefined("a value is too small for a float")
        return +Decimal(float(array))
    return _decimals(array[:, None] if array.ndim == 1 else array)


def to_floats(value: Value) -> Any:
    """A value as a Python function expects it, with a vector as a flat array."""
    if is_matrix(value):
        return value.astype(float)[:, 0] if value.shape[1] == 1 else value.astype(float)
    if not isinstance(value, Decimal):
        return value
    return int(snapped(value)) if abs(value) < 10**15 and not snapped(value) % 1 else float(value)


def key_of(name: str, given: list[Value]) -> Key:
    """The key of a symbol's value, which rounding does not change."""
    return name, tuple(tuple(float(f"{x:.11e}") for x in entries(value)) for value in given)


def identity(order: int) -> Value:
    if not 0 < order * abs(order) <= MOST_ENTRIES:
        raise Undefined("a matrix is empty or too large")
    return _decimals(np.eye(order))


def broadcast(left: Value, right: Value, verb: str) -> tuple[Value, Value]:
    """Two values in one shape. A plain 0 takes any shape."""
    left, right = _shaped_like(left, right), _shaped_like(right, left)
    if np.shape(left) != np.shape(right):
        raise Unreadable(f"This step {verb} {described(left)} and {described(right)}.")
    return left, right


def _shaped_like(value: Value, other: Value) -> Value:
    if not is_matrix(other) or other.size == 1:
        if isinstance(value, Identity):
            return value.scale
        return value if np.size(value) > 1 else scalar(value)
    if isinstance(value, Identity):
        return value.scale * identity(len(other))
    return other * ZERO if not is_matrix(value) and not scalar(value) else value


def add(left: Value, right: Value) -> Value:
    if type(left) is type(right) is Decimal:
        return left + right
    if isinstance(left, Identity) and isinstance(right, Identity):
        return Identity(left.scale + right.scale)
    left, right = broadcast(left, right, "adds")
    return left + right


def multiply(left: Value, right: Value, sign: str = "") -> Value:
    """Between vectors, a dot is the inner product."""
    if type(left) is type(right) is Decimal:
        return left * right
    if isinstance(right, Identity):
        left, right = right, left
    if isinstance(left, Identity):
        if is_matrix(right):
            return left.scale * right
        factor = right.scale if isinstance(right, Identity) else scalar(right)
        return Identity(left.scale * factor)
    if not is_matrix(left) or not is_matrix(right):
        return left * scalar(right) if is_matrix(left) else scalar(left) * _numeric(right)
    if sign == "⊙":
        return np.multiply(*broadcast(left, right, "multiplies"))
    if sign == "·" and left.shape == right.shape and left.shape[1] == 1:
        left = left.T
    if left.shape[1] == right.shape[0]:
        product = left @ right
        return product.item() if product.size == 1 else product
    if 1 in (left.size, right.size):
        return left * right
    raise Unreadable(f"This step multiplies {described(left)} by {described(right)}.")


def power(base: Value, exponent: Decimal) -> Value:
    """A power of a number, or an integer power of a square matrix."""
    exponent = snapped(exponent)
    if isinstance(base, Identity):
        return Identity(power(base.scale, exponent))
    if is_matrix(base) and base.size > 1:
        count = as_integer(exponent, "the power of a matrix")
        base = inverse(_square(base)) if count < 0 else _square(base)
        return np.linalg.matrix_power(base, abs(count)) if count else identity(len(base))
    if exponent != exponent.to_integral_value():
        return _not_negative(scalar(base), "a fractional power") ** exponent
    if not exponent:
        return ONE
    return scalar(base) ** exponent if exponent > 0 else 1 / scalar(base) ** -exponent


def root(degree: Decimal, value: Decimal) -> Decimal:
    """An odd root of a negative number is negative."""
    if degree == 2:
        return _not_negative(value, "the square root").sqrt()
    return -power(-value, 1 / degree) if value < 0 and degree % 2 == 1 else power(value, 1 / degree)


def inverse(matrix: Value) -> Value:
    """By Gauss–Jordan elimination with partial pivoting."""
    order = len(matrix)
    rows = np.hstack([matrix, identity(order)])
    for column in range(order):
        pivot = column + int(np.argmax(abs(rows[column:, column])))
        if abs(rows[pivot, column]) <= SNAP * magnitude(matrix[:, column : column + 1]):
            raise Undefined("a matrix has no inverse")
        chosen, rows[pivot] = rows[pivot] / rows[pivot, column], rows[column]
        rows = rows - np.outer(rows[:, column], chosen)
        rows[column] = chosen
    return rows[:, order:]


def norm(value: Value, order: Decimal) -> Decimal:
    if order.is_infinite():
        return magnitude(value)
    if not order:
        return Decimal(sum(map(bool, entries(value))))
    return root(order, sum((abs(entry) ** order for entry in entries(value)), ZERO))


def choose(above: Decimal, below: Value) -> Decimal:
    count = as_integer(below, "the lower part of a binomial")
    if count > MOST_FACTORS:
        raise Undefined("a binomial is too large")
    result = ONE if count >= 0 else ZERO
    for place in range(count):
        result = result * (snapped(above) - place) / (place + 1)
    return result


def _factorial(value: Decimal) -> Decimal:
    count = as_integer(value, "the argument of a factorial")
    if not 0 <= count <= MOST_FACTORS:
        raise Undefined("the argument of a factorial is negative or too large")
    return math.prod(map(Decimal, range(1, count + 1)), start=ONE)


def _not_negative(value: Decimal, operation: str) -> Decimal:
    if value < 0:
        # A value that is barely negative may be a rounded zero.
        failure = OutsideDomain if value < -Decimal("1e-6") else Undefined
        raise failure(f"it takes {operation} of a negative number")
    return value


def _ln(value: Decimal) -> Decimal:
    if not value:
        raise Undefined("it takes the logarithm of 0")
    return _not_negative(value, "the logarithm").ln()


def _taylor(angle: Decimal, degree: int) -> Decimal:
    """The Taylor series of the cosine starts at degree 0, and that of the sine at degree 1."""
    angle = angle.remainder_near(2 * PI) if abs(angle) > 4 else angle
    total = term = angle if degree else ONE
    while total + term != total:
        degree += 2
        term *= -angle * angle / (degree * (degree - 1))
        total += term
    return total


def _numeric(value: Value) -> Value:
    return value if is_matrix(value) else scalar(value)


def _matrix(value: Value) -> Value:
    return value if is_matrix(value) else np.array([[scalar(value)]])


def _square(value: Value) -> Value:
    if len(set(_matrix(value).shape)) > 1:
        raise Unreadable(f"Here {described(value)} stands where a square matrix is needed.")
    return _matrix(value)


def _absolute(value: Value) -> Decimal:
    if is_matrix(value) and value.size > 1:
        raise Unreadable(rf"Single bars around {described(value)} are ambiguous. Use \| or \det.")
    return abs(scalar(value))


def _diagonal(value: Value) -> Value:
    matrix = _matrix(value)
    return identity(len(matrix)) * matrix if matrix.shape[1] == 1 else np.diag(matrix)[:, None]


def _entrywise(function: Callable[[Decimal], Decimal]) -> Callable[[Value], Value]:
    def apply(value: Value) -> Value:
        if is_matrix(value) and 1 in value.shape:
            return np.frompyfunc(function, 1, 1)(value)
        return function(scalar(value))

    return apply


_OF_NUMBERS: dict[str, Callable[[Decimal], Decimal]] = {
    "exp": Decimal.exp,
    "ln": _ln,
    "log": _ln,
    "sin": lambda x: _taylor(x, 1),
    "cos": lambda x: _taylor(x, 0),
    "tan": lambda x: _taylor(x, 1) / _taylor(x, 0),
    "cot": lambda x: _taylor(x, 0) / _taylor(x, 1),
    "sec": lambda x: 1 / _taylor(x, 0),
    "csc": lambda x: 1 / _taylor(x, 1),
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": lambda x: 1 - 2 / ((2 * x).exp() + 1),
    "floor": lambda x: snapped(x).to_integral_value(decimal.ROUND_FLOOR),
    "ceil": lambda x: snapped(x).to_integral_value(decimal.ROUND_CEILING),
    "factorial": _factorial,
    **dict.fromkeys(["sign", "sgn"], lambda x: x.compare(0)),
}
FUNCTIONS: dict[str, Callable[[Value], Value]] = {
    **{name: _entrywise(function) for name, function in _OF_NUMBERS.items()},
    **dict.fromkeys(["tr", "Tr", "trace"], lambda matrix: np.trace(_square(matrix))),
    "abs": _absolute,
    "diag": _diagonal,
}
# These have only the accuracy of floats.
FLOAT_FUNCTIONS: dict[str, Callable[[Value], Any]] = {
    "arcsin": lambda x: math.asin(scalar(x)),
    "arccos": lambda x: math.acos(scalar(x)),
    "arctan": lambda x: math.atan(scalar(x)),
    "erf": lambda x: math.erf(scalar(x)),
    "gamma": lambda x: math.gamma(scalar(x)),
    "det": lambda matrix: np.linalg.det(_square(matrix).astype(float)),
    "rank": lambda matrix: np.linalg.matrix_rank(_matrix(matrix).astype(float), rtol=1e-10),
    "pinv": lambda matrix: np.linalg.pinv(_matrix(matrix).astype(float), rtol=1e-10),
    "least eigenvalue": lambda m: (
        np.linalg.eigvalsh((_square(m) + _square(m).T).astype(float))[0] / 2
    ),
}
