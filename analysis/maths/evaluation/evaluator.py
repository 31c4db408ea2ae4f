"""Computes the value of a tree at one point."""

import decimal
from collections.abc import Hashable, Mapping
from decimal import Decimal
from operator import itemgetter
from random import Random
from typing import Protocol

import numpy as np

from analysis.maths.errors import Undefined, Unreadable
from analysis.maths.evaluation import algebra, arithmetic, binders, distributions, expectations
from analysis.maths.evaluation.arithmetic import (
    ZERO,
    Key,
    Value,
    alike,
    entries,
    is_matrix,
    key_of,
    multiply,
    scalar,
    size,
)
from analysis.maths.evaluation.run import Sample
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.tree import Node, node

RULES = algebra.RULES | binders.RULES | expectations.RULES
MOST_WORK = 100_000
DEFINITE = {"≻": ">", "⪰": "≥", "≺": ">", "⪯": "≥"}


class Source(Protocol):
    """Where the values of drawn symbols and of the run come from."""

    scope: Scope
    sample: Sample
    work: int
    is_approximate: bool

    def drawn(self, symbol: Symbol, given: list[Value], outcome: Hashable = None) -> Value:
        """Return the value of a drawn symbol with these indices and arguments."""

    def chances(self, name: str) -> distributions.Table:
        """Return the chances of the outcomes of an arbitrary distribution."""

    def luck(self, experiment: Hashable) -> float:
        """Return the quantile that a random symbol takes outside any expectation."""

    def note(self, symbol: Symbol, given: list[Value], value: Value) -> None:
        """Keep a value of the run, for the counterexample."""


class Evaluator:
    """Evaluates trees.

    Args:
        source: The point.
        shaker: If given, every rounded or measured value is disturbed by more than its own error.
            How far the result then moves shows how much of it is noise.
    """

    def __init__(self, source: Source, shaker: Random | None = None) -> None:
        self.source, self.shaker = source, shaker
        self.bindings: dict[Key, Value] = {}
        self.averages: list[expectations.Average] = []
        self.flags = decimal.getcontext().flags

    def value(self, tree: Node) -> Value:
        """Return the value of a tree.

        Raises:
            Undefined, ArithmeticError: If it has no value here, or that takes too much work.
            Unreadable: If it can have none anywhere, as when sizes do not match.
        """
        self.source.work += 1
        if tree.kind == "symbol":
            return self._symbol(tree)
        if tree.kind == "number":
            return Decimal(tree.text)
        if tree.kind == "callable":
            return self.source.sample.values.get(self.source.scope.symbols[tree.text].in_run or "")
        if self.source.work > MOST_WORK:
            raise Undefined("it takes too much work to evaluate")
        found = RULES[tree.kind](self, tree)
        if is_matrix(found):
            self.source.work += found.size // 2
        if self.shaker and self.flags[decimal.Inexact]:
            return multiply(found, 1 + self.tremor().scaleb(3 - decimal.getcontext().prec))
        return found

    def number(self, tree: Node) -> Decimal:
        """Return the value of a tree that has to be one number."""
        return scalar(self.value(tree))

    def given(self, bindings: Mapping[Key, Value], tree: Node) -> Value:
        """Return the value of a tree while some symbols are held at other values."""
        outside, self.bindings = self.bindings, {**self.bindings, **bindings}
        try:
            return self.value(tree)
        finally:
            self.bindings = outside

    def sides(self, comparison: Node) -> tuple[Value, str, Value]:
        """Return a comparison as two values of one shape, and one of the plain relations."""
        left, right = comparison.parts
        if comparison.text in DEFINITE:
            larger, smaller = (left, right) if comparison.text in "≻⪰" else (right, left)
            gap = node("add", larger, node("negate", smaller))
            least = self.value(node("function", gap, text="least eigenvalue"))
            return least, DEFINITE[comparison.text], ZERO
        if comparison.text == "∈":
            value = self.number(left)
            return value, "=", min(map(self.number, right.parts), key=lambda x: abs(x - value))
        if comparison.text not in algebra.ORDERS:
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
        first, second = alike(first, second, "compares")
        return first, comparison.text, second

    def tremor(self) -> Decimal:
        """Return a random number that is between ½ and 1 in size."""
        assert self.shaker
        return Decimal(self.shaker.choice((-1, 1)) * self.shaker.randrange(500, 1000)) / 1000

    def measured(self, value: Value, error: Decimal | None = None) -> Value:
        """Return a value that is known only to within `error`, or to the accuracy of a float."""
        if self.flags[decimal.Inexact] and not self.shaker:
            return value
        if error is None and all(abs(x) < 10**9 and not x % 1 for x in entries(value)):
            return value
        self.flags[decimal.Inexact] = True
        if not self.shaker:
            return value
        reach = arithmetic.FLOAT_ERROR * size(value) + (error or 0)
        return np.frompyfunc(lambda x: x + reach * self.tremor(), 1, 1)(value)

    def _symbol(self, tree: Node) -> Value:
        if not tree.parts and (tree.text, ()) in self.bindings:
            return self.bindings[tree.text, ()]
        given = list(map(self.value, tree.parts))
        symbol = self.source.scope.symbols.get(tree.text)
        is_varied = given and any(map(itemgetter(1), self.bindings))
        if is_varied and (key := key_of(tree.text, given)) in self.bindings:
            return self.bindings[key]
        if not symbol or (len(given) != len(symbol.parameters) and symbol.arguments != ("…",)):
            raise Unreadable(f"The symbol {tree.text} is not declared in the way it is used here.")
        if symbol.definition:
            keys = [(name, ()) for name in symbol.parameters]
            return self.given(dict(zip(keys, given, strict=True)), symbol.definition)
        if symbol.in_run:
            value = self.source.sample.value(symbol.in_run, given)
            self.source.note(symbol, given, value)
            return self.measured(value)
        if symbol.law:
            return expectations.random_value(self, symbol, symbol.law, given)
        value = self.source.drawn(symbol, given)
        return self.measured(value) if self.source.is_approximate else value
