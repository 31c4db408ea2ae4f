"""The evaluator: computes the value of an expression tree at one point."""

import decimal
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from operator import itemgetter
from random import Random
from typing import Any, Protocol

import numpy as np

from analysis.maths.errors import Undefined, Unreadable
from analysis.maths.evaluation import arithmetic, distributions
from analysis.maths.evaluation.arithmetic import ZERO, Key, Value, is_matrix, key_of, scalar
from analysis.maths.evaluation.distributions import ProbabilityTable
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.tree import Node, node

Rule = Callable[["Evaluator", Node], Value]
MOST_WORK = 100_000
ORDERS = {"<": (-1,), "≤": (-1, 0), "=": (0,), "≥": (0, 1), ">": (1,), "≠": (-1, 1)}
DEFINITE = {"≻": ">", "⪰": "≥", "≺": ">", "⪯": "≥"}


class RunSample:
    """One sample of a run's values. Each is converted, and each call is made, only once."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values
        self._known: dict[Hashable, Value] = {}

    def value(self, key: str, given: list[Value]) -> Value:
        address = (key, *[tuple(each.flat) if is_matrix(each) else each for each in given])
        if address not in self._known:
            try:
                self._known[address] = arithmetic.from_floats(self._found(key, given))
            except (TypeError, ValueError) as error:
                raise Undefined(f"the run's {key} is not a number or an array here") from error
        return self._known[address]

    def _found(self, key: str, given: list[Value]) -> Any:
        found: Any = self.values.get(key)
        for place, index in enumerate(given):
            if callable(found):
                try:
                    with np.errstate(all="ignore"):
                        return found(*map(arithmetic.to_floats, given[place:]))
                except Exception as error:
                    raise Undefined(f"the run's {key} fails ({error})") from error
            found = found[arithmetic.position(index, len(found), key)]
        return found


class SymbolEnvironment(Protocol):
    """Where the values of symbols come from. `sampling.Point` documents the methods."""

    scope: Scope
    run: RunSample
    work: int
    is_approximate: bool

    def sampled(self, symbol: Symbol, given: list[Value], outcome: Hashable = None) -> Value: ...
    def probabilities(self, name: str) -> ProbabilityTable: ...
    def quantile(self, experiment: Hashable) -> float: ...
    def record(self, symbol: Symbol, given: list[Value], value: Value) -> None: ...


@dataclass
class Expectation:
    """An expectation under way: the symbols it is over, and the outcomes that it has fixed."""

    over: set[str]
    has_jumps: bool
    outcomes: dict[Hashable, Value] = field(default_factory=dict)


@dataclass
class OutcomeNeeded(Exception):
    """Asks an expectation to go through the outcomes of one more experiment."""

    expectation: Expectation
    experiment: Hashable
    distribution: str
    table: ProbabilityTable


def bind(symbol: Symbol, given: list[Value]) -> dict[Key, Value]:
    """The bindings of a symbol's parameters to these indices and arguments."""
    return {(name, ()): value for name, value in zip(symbol.parameters, given, strict=False)}


class Evaluator:
    """Evaluates symbols itself, and every other kind of node by its rule.

    With a `perturber`, every inexact value is perturbed by more than its own error. How far the
    result then moves shows how much of it is rounding noise.
    """

    def __init__(
        self, env: SymbolEnvironment, rules: Mapping[str, Rule], perturber: Random | None
    ) -> None:
        self.env, self.rules, self.perturber = env, rules, perturber
        self.bindings: dict[Key, Value] = {}
        self.expectations: list[Expectation] = []
        self.flags = decimal.getcontext().flags

    def value(self, tree: Node) -> Value:
        """Raises `Undefined` or `ArithmeticError` at this point, or `Unreadable` at any."""
        self.env.work += 1
        if tree.kind == "symbol":
            return self._symbol(tree)
        if tree.kind == "number":
            return Decimal(tree.text)
        if tree.kind == "callable":
            return self.env.run.values.get(self.env.scope.symbols[tree.text].in_run or "")
        if self.env.work > MOST_WORK:
            raise Undefined("it takes too much work to evaluate")
        found = self.rules[tree.kind](self, tree)
        if is_matrix(found):
            self.env.work += found.size // 2
        if self.perturber and self.flags[decimal.Inexact]:
            error = self.perturbation().scaleb(3 - decimal.getcontext().prec)
            return arithmetic.multiply(found, 1 + error)
        return found

    def number(self, tree: Node) -> Decimal:
        return scalar(self.value(tree))

    def value_with(self, bindings: Mapping[Key, Value], tree: Node) -> Value:
        """The value of a tree while some symbols are held at other values."""
        outside, self.bindings = self.bindings, {**self.bindings, **bindings}
        try:
            return self.value(tree)
        finally:
            self.bindings = outside

    def sides(self, comparison: Node) -> tuple[Value, str, Value]:
        """A comparison as two values of one shape, and one of the relations in `ORDERS`."""
        left, right = comparison.parts
        if comparison.text in DEFINITE:
            larger, smaller = (left, right) if comparison.text in "≻⪰" else (right, left)
            difference = node("add", larger, node("negate", smaller))
            least = self.value(node("function", difference, text="least eigenvalue"))
            return least, DEFINITE[comparison.text], ZERO
        if comparison.text == "∈":
            value = self.number(left)
            return value, "=", min(map(self.number, right.parts), key=lambda x: abs(x - value))
        if comparison.text not in ORDERS:
            raise Unreadable(
                f"The relation {comparison.text} cannot be evaluated here. "
                "If it is argued in words, say so with <!-- argued: why -->."
            )
        first, second = self.value(left), self.value(right)
        if type(first) is type(second) is Decimal:
            return first, comparison.text, second
        if comparison.text not in "=≠" and is_matrix(first) != is_matrix(second):
            # An inequality with a number is about every entry.
            zeros = ZERO * (first if is_matrix(first) else second)
            first, second = (x if is_matrix(x) else scalar(x) + zeros for x in (first, second))
        first, second = arithmetic.broadcast(first, second, "compares")
        return first, comparison.text, second

    def perturbation(self) -> Decimal:
        """A random number that is between ½ and 1 in size."""
        assert self.perturber
        return Decimal(self.perturber.choice((-1, 1)) * self.perturber.randrange(500, 1000)) / 1000

    def inexact(self, value: Value, error: Decimal | None = None) -> Value:
        """Marks a value as known only to within `error`, or to the accuracy of a float."""
        if self.flags[decimal.Inexact] and not self.perturber:
            return value
        if error is None and all(abs(x) < 10**9 and not x % 1 for x in arithmetic.entries(value)):
            return value
        self.flags[decimal.Inexact] = True
        if not self.perturber:
            return value
        reach = arithmetic.FLOAT_ERROR * arithmetic.magnitude(value) + (error or 0)
        return np.frompyfunc(lambda x: x + reach * self.perturbation(), 1, 1)(value)

    def _symbol(self, tree: Node) -> Value:
        if not tree.parts and (tree.text, ()) in self.bindings:
            return self.bindings[tree.text, ()]
        given = list(map(self.value, tree.parts))
        symbol = self.env.scope.symbols.get(tree.text)
        is_varied = given and any(map(itemgetter(1), self.bindings))
        if is_varied and (key := key_of(tree.text, given)) in self.bindings:
            return self.bindings[key]
        if not symbol or (len(given) != len(symbol.parameters) and symbol.arguments != ("…",)):
            raise Unreadable(f"The symbol {tree.text} is not declared in the way it is used here.")
        if symbol.definition:
            return self.value_with(bind(symbol, given), symbol.definition)
        if symbol.in_run:
            value = self.env.run.value(symbol.in_run, given)
            self.env.record(symbol, given, value)
            return self.inexact(value)
        if symbol.distribution:
            return self._random(symbol, symbol.distribution, given)
        value = self.env.sampled(symbol, given)
        return self.inexact(value) if self.env.is_approximate else value

    def _random(self, symbol: Symbol, distribution: Node, given: list[Value]) -> Value:
        """The value of a random symbol. All that are just "random" share one experiment."""
        is_shared = distribution.text == "random"
        experiment = distribution.text if is_shared else key_of(symbol.name, given)
        around = (e for e in reversed(self.expectations) if symbol.name in e.over or not e.over)
        expectation = next(around, None)
        if not expectation:
            table = self._table(symbol, distribution, given, nodes=12)
            totals = np.cumsum([float(probability) for probability, _ in table])
            row = int(totals.searchsorted(self.env.quantile(experiment)))
            _, outcome = table[min(row, len(table) - 1)]
        elif experiment in expectation.outcomes:
            outcome = expectation.outcomes[experiment]
        elif expectation.has_jumps and distribution.text in distributions.QUADRATURES:
            raise Unreadable(
                f"An event, |…|, min or max of the continuous variable {symbol.name} "
                "cannot be averaged accurately."
            )
        else:
            # With fewer nodes, the error of the quadrature shows up as noise.
            table = self._table(symbol, distribution, given, nodes=9 if self.perturber else 12)
            raise OutcomeNeeded(expectation, experiment, distribution.text, table)
        if not distribution.parts:
            # The members of a family with any distribution all have the same one.
            outcome = self.env.sampled(symbol, given if is_shared else [], outcome)
        elif not expectation:
            self.env.record(symbol, given, outcome)
        return self.inexact(outcome)

    def _table(
        self, symbol: Symbol, distribution: Node, given: list[Value], nodes: int
    ) -> ProbabilityTable:
        if not distribution.parts:
            name = "random" if distribution.text == "random" else symbol.name
            return self.env.probabilities(name)
        bindings = bind(symbol, given)
        parameters = [scalar(self.value_with(bindings, part)) for part in distribution.parts]
        return distributions.table(distribution.text, parameters, nodes)
