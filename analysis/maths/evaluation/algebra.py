"""The evaluator's rules for arithmetic, functions, matrices and conditions."""

from decimal import Decimal
from functools import reduce

import numpy as np

from analysis.maths.errors import Undefined, Unreadable
from analysis.maths.evaluation import arithmetic
from analysis.maths.evaluation.arithmetic import ONE, ZERO, Value, entries, is_matrix, scalar
from analysis.maths.evaluation.evaluator import ORDERS, Evaluator, Rule
from analysis.maths.tree import Node, number


def _pi(evaluator: Evaluator, tree: Node) -> Value:
    return +arithmetic.PI


def _identity(evaluator: Evaluator, tree: Node) -> Value:
    if not tree.parts:
        return arithmetic.Identity()
    return arithmetic.identity(arithmetic.as_integer(evaluator.value(tree.parts[0]), "a size"))


def _add(evaluator: Evaluator, tree: Node) -> Value:
    return reduce(arithmetic.add, map(evaluator.value, tree.parts))


def _negate(evaluator: Evaluator, tree: Node) -> Value:
    return arithmetic.multiply(-ONE, evaluator.value(tree.parts[0]))


def _multiply(evaluator: Evaluator, tree: Node) -> Value:
    left, right = map(evaluator.value, tree.parts)
    return arithmetic.multiply(left, right, tree.text)


def _divide(evaluator: Evaluator, tree: Node) -> Value:
    above, below = evaluator.value(tree.parts[0]), evaluator.number(tree.parts[1])
    return above / below if isinstance(above, Decimal) else arithmetic.multiply(above, 1 / below)


def _power(evaluator: Evaluator, tree: Node) -> Value:
    base, exponent = evaluator.value(tree.parts[0]), evaluator.number(tree.parts[1])
    evaluator.env.work += 0 if exponent == exponent.to_integral_value() else 20
    return arithmetic.power(base, exponent)


def _root(evaluator: Evaluator, tree: Node) -> Value:
    return arithmetic.root(*map(evaluator.number, tree.parts))


def _choose(evaluator: Evaluator, tree: Node) -> Value:
    evaluator.env.work += _cost(evaluator.number(tree.parts[1]))
    return arithmetic.choose(*map(evaluator.number, tree.parts))


def _function(evaluator: Evaluator, tree: Node) -> Value:
    argument = evaluator.value(tree.parts[0])
    evaluator.env.work += _cost(arithmetic.magnitude(argument)) if tree.text == "factorial" else 5
    if tree.text in arithmetic.FUNCTIONS:
        return arithmetic.FUNCTIONS[tree.text](argument)
    try:
        with np.errstate(all="ignore"):
            result = arithmetic.FLOAT_FUNCTIONS[tree.text](evaluator.inexact(argument))
            found = arithmetic.from_floats(result)
    except ValueError as error:
        raise Undefined(f"the {tree.text} has no value") from error
    # An eigenvalue or a determinant near 0 is only as accurate as the largest entry allows.
    degree = {"least eigenvalue": 1, "det": len(np.atleast_1d(argument))}.get(tree.text)
    accuracy = arithmetic.FLOAT_ERROR * arithmetic.magnitude(argument) ** degree if degree else ZERO
    return evaluator.inexact(found, accuracy)


def _extreme(evaluator: Evaluator, tree: Node) -> Value:
    values = [evaluator.value(part) for part in tree.parts]
    numbers = entries(values[0]) if len(values) == 1 else map(scalar, values)
    return min(numbers) if tree.text == "min" else max(numbers)


def _transpose(evaluator: Evaluator, tree: Node) -> Value:
    """If T is a symbol too, then ^T is a power of a number and the transpose of a vector."""
    value = evaluator.value(tree.parts[0])
    if tree.parts[1:] and not is_matrix(value):
        return arithmetic.power(value, evaluator.number(tree.parts[1]))
    if tree.parts[1:] and value.shape[0] == value.shape[1] > 1:
        raise Unreadable(r"Since T is a symbol, ^T on a square matrix is ambiguous. Use ^\top.")
    return value.T if is_matrix(value) else value


def _inner(evaluator: Evaluator, tree: Node) -> Value:
    left, right = map(evaluator.value, tree.parts)
    left, right = arithmetic.broadcast(left, right, "takes the inner product of")
    return sum(entries(left * right))


def _norm(evaluator: Evaluator, tree: Node) -> Value:
    value = evaluator.value(tree.parts[0])
    if is_matrix(value) and 1 not in value.shape:
        raise Unreadable(r"The norm of a matrix is ambiguous. Only \|A\|_F can be checked.")
    return arithmetic.norm(value, arithmetic.snapped(evaluator.number(tree.parts[1])))


def _frobenius(evaluator: Evaluator, tree: Node) -> Value:
    return arithmetic.norm(evaluator.value(tree.parts[0]), Decimal(2))


def _entry(evaluator: Evaluator, tree: Node) -> Value:
    array, (owner, *indices) = np.atleast_2d(evaluator.value(tree.parts[0])), tree.parts
    is_pair = indices[0].kind == "number" and 10 < Decimal(indices[0].text) > array.size
    if len(indices) == 1 and 1 in array.shape and not is_pair:
        array = array.ravel()
    elif len(indices) == 1:
        # The two indices of a matrix may be run together, as in A_{12} or A_{1k}.
        digits = [number(digit) for digit in indices[0].text if indices[0].kind == "number"]
        indices = list(indices[0].parts) if indices[0].kind == "multiply" else digits
    if array.ndim != len(indices):
        raise Unreadable("A vector needs one index and a matrix needs two.")
    for index in indices:
        name = owner.text or "a bracket"
        array = array[arithmetic.position(evaluator.value(index), len(array), name)]
    return scalar(array)


def _tuple(evaluator: Evaluator, tree: Node) -> Value:
    return np.array([[x] for part in tree.parts for x in entries(evaluator.value(part))])


def _matrix(evaluator: Evaluator, tree: Node) -> Value:
    return np.array([[evaluator.number(part) for part in row.parts] for row in tree.parts])


def _compare(evaluator: Evaluator, tree: Node) -> Value:
    left, relation, right = evaluator.sides(tree)
    pairs = zip(entries(left), entries(right), strict=True)
    holds = [_order(a, b) in ORDERS[relation] for a, b in pairs]
    return Decimal(any(holds) if relation == "≠" else all(holds))


def _order(a: Decimal, b: Decimal) -> Decimal:
    return ZERO if a == b or abs(a - b) < arithmetic.SNAP * abs(a) else a.compare(b)


def _all(evaluator: Evaluator, tree: Node) -> Value:
    return ONE if all(map(evaluator.number, tree.parts)) else ZERO


def _cases(evaluator: Evaluator, tree: Node) -> Value:
    for case in tree.parts:
        if evaluator.value(case.parts[1]):
            return evaluator.value(case.parts[0])
    raise Undefined("none of its cases applies")


def _cost(factors: Decimal) -> int:
    return int(min(abs(factors), Decimal(arithmetic.MOST_FACTORS))) // 4


RULES: dict[str, Rule] = {
    "pi": _pi,
    "identity": _identity,
    "add": _add,
    "negate": _negate,
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "root": _root,
    "choose": _choose,
    "function": _function,
    "extreme": _extreme,
    "transpose": _transpose,
    "inner": _inner,
    "norm": _norm,
    "frobenius": _frobenius,
    "entry": _entry,
    "tuple": _tuple,
    "matrix": _matrix,
    "compare": _compare,
    "all": _all,
    "cases": _cases,
}
