"""The evaluator's rules that vary a symbol: big operators, calculus and expectations."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import reduce
from itertools import count, pairwise, product

import numpy as np

from analysis.maths.errors import OutsideDomain, Undefined, Unreadable
from analysis.maths.evaluation import arithmetic, numerics
from analysis.maths.evaluation.arithmetic import ONE, ZERO, Key, Value, add, multiply, scalar
from analysis.maths.evaluation.distributions import TAILS
from analysis.maths.evaluation.evaluator import Evaluator, Expectation, OutcomeNeeded, Rule
from analysis.maths.semantics.scope import Symbol
from analysis.maths.tree import TRUE, Node, free_names, node, number, variable, walk

MOST_TERMS = 20_000


def _sum(evaluator: Evaluator, tree: Node) -> Value:
    domain = tree.parts[0]
    if domain.kind == "range" and evaluator.number(domain.parts[1]).is_infinite():
        start = arithmetic.as_integer(evaluator.value(domain.parts[0]), "the limit of a range")
        members = _chosen(evaluator, tree, map(Decimal, count(start)))
        return evaluator.inexact(*numerics.series(map(_body(evaluator, tree), members)))
    return reduce(add, map(_body(evaluator, tree), _chosen(evaluator, tree)), ZERO)


def _prod(evaluator: Evaluator, tree: Node) -> Value:
    return reduce(multiply, map(_body(evaluator, tree), _chosen(evaluator, tree)), ONE)


def _optimum(evaluator: Evaluator, tree: Node) -> Value:
    sign, body = (1 if "min" in tree.kind else -1), _body(evaluator, tree)
    if tree.parts[0].kind == "interval":

        def height(x: Decimal) -> Decimal:
            if not list(_chosen(evaluator, tree, iter([x]))):
                raise Undefined("an optimum is taken over nothing")
            return sign * scalar(body(x))

        place, least = numerics.minimum(height, *map(evaluator.number, tree.parts[0].parts))
        if "arg" in tree.kind:
            return evaluator.inexact(*place)
        return sign * evaluator.inexact(*least)
    heights = sorted((sign * scalar(body(x)), x) for x in _chosen(evaluator, tree))
    if not heights or ("arg" in tree.kind and heights[1:] and heights[0][0] == heights[1][0]):
        raise Undefined("an optimum is taken over nothing, or is tied")
    return heights[0][1] if "arg" in tree.kind else sign * heights[0][0]


def _dots(evaluator: Evaluator, tree: Node) -> Value:
    """The last term is taken as the general one, and the terms shown must bear that out."""
    *shown, last = tree.parts
    bound = {name for name, _ in evaluator.bindings}
    counters = free_names(last) & (evaluator.env.scope.integers | bound)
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


def _geometric(evaluator: Evaluator, tree: Node) -> Value:
    """A sum that ends in dots can be read only if its terms have a constant ratio."""
    terms = [evaluator.number(term) for term in tree.parts]
    ratio, *others = (later / earlier for earlier, later in pairwise(terms))
    if not others or any(abs(other - ratio) > arithmetic.SNAP * abs(ratio) for other in others):
        raise Unreadable(r"A sum that ends in dots needs three terms with one ratio. Use \sum.")
    if abs(ratio) >= 1:
        raise OutsideDomain("its series diverges")
    return terms[0] / (1 - ratio)


def _at(evaluator: Evaluator, tree: Node) -> Value:
    """The value at one end, or the difference between the values at two."""
    values = [
        evaluator.inexact(*numerics.limit(_body(evaluator, tree), scalar(end), ""))
        if arithmetic.magnitude(end).is_infinite()
        else _body(evaluator, tree)(end)
        for end in map(evaluator.value, tree.parts[0].parts)
    ]
    return add(values[1], multiply(-ONE, values[0])) if values[1:] else values[0]


def _limit(evaluator: Evaluator, tree: Node) -> Value:
    towards = tree.parts[0]
    target = evaluator.number(towards.parts[0])
    return evaluator.inexact(*numerics.limit(_body(evaluator, tree), target, towards.text))


def _integral(evaluator: Evaluator, tree: Node) -> Value:
    scope = evaluator.env.scope
    symbols = [symbol for symbol in scope.symbols_used_by([tree]) if symbol.name != tree.text]
    plain = [s for s in symbols if not (s.parameters or s.shape or s.definition or s.distribution)]
    marks = [evaluator.value(variable(symbol.name)) for symbol in plain]
    marks += [value for value in evaluator.bindings.values() if isinstance(value, Decimal)]
    if scope.has_jumps(tree):
        marks += [Decimal(part.text) for part in walk(tree) if part.kind == "number"]
    low, high = map(evaluator.number, tree.parts[0].parts)
    landmarks = {mark for mark in marks if not arithmetic.is_matrix(mark)}
    is_hard = (high - low).is_infinite() or scope.has_jumps(tree) or high - low > 20
    cuts = landmarks if is_hard else set()
    return evaluator.inexact(*numerics.integral(_body(evaluator, tree), low, high, cuts))


def _derivative(evaluator: Evaluator, tree: Node) -> Value:
    """A gradient has the shape of its variable, and a Jacobian has a row for each output."""
    target, body = tree.parts
    symbol_node = target.parts[0] if target.kind == "entry" else target
    key = arithmetic.key_of(symbol_node.text, [evaluator.value(part) for part in symbol_node.parts])
    at = evaluator.value(symbol_node)
    step = Decimal("1e-4") * (evaluator.perturbation() if evaluator.perturber else 1)

    def slope(place: int) -> Value:
        def moved(x: Decimal) -> Value:
            changed = np.array(at, ndmin=2)
            changed.flat[place] = x
            found = evaluator.value_with({key: changed if arithmetic.is_matrix(at) else x}, body)
            return found if arithmetic.is_matrix(found) else scalar(found)

        return numerics.derivative(moved, arithmetic.entries(at)[place], step)

    places = np.array(range(np.size(at)), dtype=object).reshape(np.shape(at) or (1, 1))
    if target.kind == "entry":
        chosen = evaluator.value_with({key: places * ONE}, target)
        return evaluator.inexact(slope(arithmetic.as_integer(chosen, "an index")), ZERO)
    slopes = [slope(place) for place in places.flat]
    if not arithmetic.is_matrix(at):
        return evaluator.inexact(slopes[0], ZERO)
    if np.size(slopes[0]) == 1:
        return evaluator.inexact(np.array(list(map(scalar, slopes))).reshape(at.shape), ZERO)
    if at.shape[1] > 1 or 1 not in slopes[0].shape:
        raise Unreadable("This derivative would have more than two indices.")
    return evaluator.inexact(np.array(list(map(arithmetic.entries, slopes))).T, ZERO)


def _mean(evaluator: Evaluator, tree: Node) -> Value:
    """An expectation goes through the outcomes of just the experiments that its body meets."""
    body, given, over = tree.parts
    scope = evaluator.env.scope
    held, event = _conditioning(evaluator, given)
    random = {name for name in free_names(over) if scope.symbols.get(name, Symbol("")).distribution}
    expectation = Expectation(random, scope.has_jumps(tree))

    def weighted() -> tuple[Decimal, Value]:
        """The probability of the event, and the integral of the body over it."""
        try:
            if not evaluator.value_with(held, event):
                return ZERO, ZERO
            return ONE, evaluator.value_with(held, body)
        except OutcomeNeeded as needed:
            if needed.expectation is not expectation:
                raise
            probabilities, parts = [], []
            for weight, outcome in filter(lambda row: row[0], needed.table):
                expectation.outcomes[needed.experiment] = outcome
                share, part = weighted()
                probabilities.append(weight * share)
                parts.append(multiply(weight, part))
            expectation.outcomes.pop(needed.experiment, None)
            sizes = list(map(arithmetic.magnitude, parts))
            if any(10 * sizes[end] > sum(sizes) for end in TAILS.get(needed.distribution, ())):
                raise Undefined("an expectation lies too far out in a tail") from None
            return sum(probabilities, ZERO), reduce(add, parts)

    evaluator.expectations.append(expectation)
    try:
        probability, total = weighted()
    finally:
        evaluator.expectations.pop()
    return multiply(total, 1 / probability)


def _conditioning(evaluator: Evaluator, given: Node) -> tuple[dict[Key, Value], Node]:
    """What follows the bar in E[X | …]: the values to hold fixed, and the event to require."""
    events, held = [], {}
    for known in given.parts:
        symbol = evaluator.env.scope.symbols.get(known.text) if known.kind == "symbol" else None
        if known.kind == "all":
            events.append(known)
        elif symbol and symbol.distribution and symbol.distribution.parts:
            value = evaluator.value(known)
            held[arithmetic.key_of(known.text, list(map(evaluator.value, known.parts)))] = value
        else:
            seen = f"given {len(evaluator.expectations)} {len(held)}"
            held[seen, ()] = evaluator.value(known)
            events.append(node("compare", known, variable(seen), text="="))
    return held, node("all", *events)


def _covariance(evaluator: Evaluator, tree: Node) -> Value:
    *values, given, over = tree.parts
    product = node("multiply", values[0], node("transpose", values[-1]))
    joint, first, last = (node("mean", x, given, over) for x in (product, values[0], values[-1]))
    apart = node("multiply", first, node("transpose", last))
    return evaluator.value(node("add", joint, node("negate", apart)))


def _body(evaluator: Evaluator, binder: Node) -> Callable[[Decimal], Value]:
    return lambda x: evaluator.value_with({(binder.text, ()): x}, binder.parts[-1])


def _chosen(
    evaluator: Evaluator, binder: Node, members: Iterator[Decimal] | None = None
) -> Iterator[Decimal]:
    """The members of a big operator's domain that meet its condition."""
    domain, condition, _ = binder.parts
    for member in members or _members(evaluator, domain):
        if not condition.parts or evaluator.value_with({(binder.text, ()): member}, condition):
            yield member


def _fits(evaluator: Evaluator, term: Node, name: str, start: int, values: list[Decimal]) -> bool:
    try:
        found = (evaluator.value_with({(name, ()): Decimal(start + n)}, term) for n in count())
        pairs = zip(values, found, strict=False)
        return all(abs(a - scalar(b)) <= arithmetic.SNAP * abs(a) for a, b in pairs)
    except (Undefined, Unreadable, ArithmeticError):
        return False


def _members(evaluator: Evaluator, domain: Node) -> Iterator[Decimal]:
    if domain.kind == "set":
        return map(evaluator.value, domain.parts)
    ends = map(evaluator.value, domain.parts)
    low, high = (arithmetic.as_integer(end, "the limit of a range") for end in ends)
    if high - low > MOST_TERMS:
        raise Undefined(f"a range of {high - low + 1:,} terms is too long to evaluate")
    return map(Decimal, range(low, high + 1))


RULES: dict[str, Rule] = {
    "sum": _sum,
    "prod": _prod,
    "dots": _dots,
    "geometric": _geometric,
    "at": _at,
    "limit": _limit,
    "integral": _integral,
    "derivative": _derivative,
    "mean": _mean,
    "covariance": _covariance,
    **dict.fromkeys(["min", "max", "argmin", "argmax"], _optimum),
}
