"""The rules that vary a symbol: big operators, dots, limits, integrals and derivatives."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import reduce
from itertools import count, pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from analysis.maths.errors import OutsideDomain, Undefined, Unreadable
from analysis.maths.evaluation import numerics
from analysis.maths.evaluation.arithmetic import (
    ONE,
    SNAP,
    ZERO,
    Value,
    add,
    entries,
    is_matrix,
    key_of,
    multiply,
    scalar,
    size,
    whole,
)
from analysis.maths.tree import TRUE, Node, free_names, node, number, variable, walk

if TYPE_CHECKING:
    from analysis.maths.evaluation.evaluator import Evaluator

MOST_TERMS = 20_000


def _sum(evaluator: "Evaluator", tree: Node) -> Value:
    domain = tree.parts[0]
    if domain.kind == "range" and evaluator.number(domain.parts[1]).is_infinite():
        start = whole(evaluator.value(domain.parts[0]), "the limit of a range")
        members = _chosen(evaluator, tree, map(Decimal, count(start)))
        return evaluator.measured(*numerics.series(map(_body(evaluator, tree), members)))
    return reduce(add, map(_body(evaluator, tree), _chosen(evaluator, tree)), ZERO)


def _prod(evaluator: "Evaluator", tree: Node) -> Value:
    return reduce(multiply, map(_body(evaluator, tree), _chosen(evaluator, tree)), ONE)


def _optimum(evaluator: "Evaluator", tree: Node) -> Value:
    sign, body = (1 if "min" in tree.kind else -1), _body(evaluator, tree)
    if tree.parts[0].kind == "interval":

        def height(x: Decimal) -> Decimal:
            if not list(_chosen(evaluator, tree, iter([x]))):
                raise Undefined("an optimum is taken over nothing")
            return sign * scalar(body(x))

        place, least = numerics.minimum(height, *map(evaluator.number, tree.parts[0].parts))
        return (
            evaluator.measured(*place) if "arg" in tree.kind else sign * evaluator.measured(*least)
        )
    heights = sorted((sign * scalar(body(x)), x) for x in _chosen(evaluator, tree))
    if not heights or ("arg" in tree.kind and heights[1:] and heights[0][0] == heights[1][0]):
        raise Undefined("an optimum is taken over nothing, or is tied")
    return heights[0][1] if "arg" in tree.kind else sign * heights[0][0]


def _dots(evaluator: "Evaluator", tree: Node) -> Value:
    """The last term is taken as the general one, and the terms shown must bear that out."""
    *shown, last = tree.parts
    whole_names = {s.name for s in evaluator.source.scope.symbols.values() if "whole" in s.traits}
    counters = free_names(last) & (whole_names | {name for name, _ in evaluator.bindings})
    values = [evaluator.number(term) for term in shown]
    for skipped in range(max(len(shown) - 1, 1)):
        patterns = product(counters, range(-2, 5))
        fits = [each for each in patterns if _fits(evaluator, last, *each, values[skipped:])]
        if len(fits) > 1:
            raise Undefined("the terms before the dots fit more than one pattern")
        for name, start in fits:
            domain = node("range", number(start), variable(name))
            rest = evaluator.value(node(tree.text, domain, TRUE, last, text=name))
            return reduce(add if tree.text == "sum" else multiply, values[:skipped], rest)
    raise Unreadable(r"What stands before the dots does not lead up to what follows. Use \sum.")


def _geometric(evaluator: "Evaluator", tree: Node) -> Value:
    """A sum that ends in dots can be read only if its terms have a constant ratio."""
    terms = [evaluator.number(term) for term in tree.parts]
    ratio, *others = (later / earlier for earlier, later in pairwise(terms))
    if not others or any(abs(other - ratio) > SNAP * abs(ratio) for other in others):
        raise Unreadable(r"A sum that ends in dots needs three terms with one ratio. Use \sum.")
    if abs(ratio) >= 1:
        raise OutsideDomain("its series diverges")
    return terms[0] / (1 - ratio)


def _at(evaluator: "Evaluator", tree: Node) -> Value:
    """The value at one end, or the difference between the values at two."""
    values = [
        evaluator.measured(*numerics.limit(_body(evaluator, tree), scalar(end), ""))
        if size(end).is_infinite()
        else _body(evaluator, tree)(end)
        for end in map(evaluator.value, tree.parts[0].parts)
    ]
    return add(values[1], multiply(-ONE, values[0])) if values[1:] else values[0]


def _limit(evaluator: "Evaluator", tree: Node) -> Value:
    towards = tree.parts[0]
    target = evaluator.number(towards.parts[0])
    return evaluator.measured(*numerics.limit(_body(evaluator, tree), target, towards.text))


def _integral(evaluator: "Evaluator", tree: Node) -> Value:
    scope = evaluator.source.scope
    symbols = [symbol for symbol in scope.symbols_behind([tree]) if symbol.name != tree.text]
    plain = [s for s in symbols if not (s.parameters or s.shape or s.definition or s.law)]
    marks = [evaluator.value(variable(symbol.name)) for symbol in plain]
    marks += [value for value in evaluator.bindings.values() if isinstance(value, Decimal)]
    if scope.has_jumps(tree):
        marks += [Decimal(part.text) for part in walk(tree) if part.kind == "number"]
    low, high = map(evaluator.number, tree.parts[0].parts)
    landmarks = {mark for mark in marks if not is_matrix(mark)}
    is_hard = (high - low).is_infinite() or scope.has_jumps(tree) or high - low > 20
    return evaluator.measured(
        *numerics.integral(_body(evaluator, tree), low, high, landmarks if is_hard else set())
    )


def _derivative(evaluator: "Evaluator", tree: Node) -> Value:
    """A gradient has the shape of its variable, and a Jacobian has a row for each output."""
    target, body = tree.parts
    whole_target = target.parts[0] if target.kind == "entry" else target
    key = key_of(whole_target.text, [evaluator.value(part) for part in whole_target.parts])
    at = evaluator.value(whole_target)
    step = Decimal("1e-4") * (evaluator.tremor() if evaluator.shaker else 1)

    def slope(place: int) -> Value:
        def moved(x: Decimal) -> Value:
            changed = np.array(at, ndmin=2)
            changed.flat[place] = x
            found = evaluator.given({key: changed if is_matrix(at) else x}, body)
            return found if is_matrix(found) else scalar(found)

        return numerics.derivative(moved, entries(at)[place], step)

    places = np.array(range(np.size(at)), dtype=object).reshape(np.shape(at) or (1, 1))
    if target.kind == "entry":
        chosen = evaluator.given({key: places * ONE}, target)
        return evaluator.measured(slope(whole(chosen, "an index")), ZERO)
    slopes = [slope(place) for place in places.flat]
    if not is_matrix(at):
        return evaluator.measured(slopes[0], ZERO)
    if np.size(slopes[0]) == 1:
        return evaluator.measured(np.array(list(map(scalar, slopes))).reshape(at.shape), ZERO)
    if at.shape[1] > 1 or 1 not in slopes[0].shape:
        raise Unreadable("This derivative would have more than two indices.")
    return evaluator.measured(np.array(list(map(entries, slopes))).T, ZERO)


def _body(evaluator: "Evaluator", binder: Node) -> Callable[[Decimal], Value]:
    return lambda x: evaluator.given({(binder.text, ()): x}, binder.parts[-1])


def _chosen(
    evaluator: "Evaluator", binder: Node, members: Iterator[Decimal] | None = None
) -> Iterator[Decimal]:
    """The members of a big operator's domain that meet its condition."""
    domain, condition, _ = binder.parts
    for member in members or _members(evaluator, domain):
        if not condition.parts or evaluator.given({(binder.text, ()): member}, condition):
            yield member


def _fits(evaluator: "Evaluator", term: Node, name: str, start: int, values: list[Decimal]) -> bool:
    try:
        found = (evaluator.given({(name, ()): Decimal(start + n)}, term) for n in count())
        return all(abs(a - scalar(b)) <= SNAP * abs(a) for a, b in zip(values, found, strict=False))
    except (Undefined, Unreadable, ArithmeticError):
        return False


def _members(evaluator: "Evaluator", domain: Node) -> Iterator[Decimal]:
    """The members of a range or a finite set."""
    if domain.kind == "set":
        return map(evaluator.value, domain.parts)
    low, high = (whole(evaluator.value(end), "the limit of a range") for end in domain.parts)
    if high - low > MOST_TERMS:
        raise Undefined(f"a range of {high - low + 1:,} terms is too long to evaluate")
    return map(Decimal, range(low, high + 1))


RULES = {
    "sum": _sum,
    "prod": _prod,
    "dots": _dots,
    "geometric": _geometric,
    "at": _at,
    "limit": _limit,
    "integral": _integral,
    "derivative": _derivative,
    "min": _optimum,
    "max": _optimum,
    "argmin": _optimum,
    "argmax": _optimum,
}
