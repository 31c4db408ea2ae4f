"""Samples values for the symbols, within their bounds and conditions and out to their edges."""

import decimal
import math
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from random import Random
from typing import NamedTuple

import numpy as np

from analysis.maths.errors import Undefined
from analysis.maths.evaluation import algebra, arithmetic, binders, numerics
from analysis.maths.evaluation.arithmetic import ONE, ZERO, Key, Value, entries, is_matrix, key_of
from analysis.maths.evaluation.distributions import ProbabilityTable
from analysis.maths.evaluation.evaluator import Evaluator, RunSample, bind
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.tree import Node

RULES = algebra.RULES | binders.RULES
INFINITY = Decimal("Infinity")
SPECIAL = [Decimal(text) for text in ("0", "1", "-1", "0.5", "2")]
MOST_TRIES, MOST_RECORDED = 30, 6
Cell = tuple[Key, Hashable]  # A key, and for a random symbol its outcome.


class Infeasible(Undefined):
    def __init__(self) -> None:
        super().__init__("no drawn point meets the conditions")


class Bounds(NamedTuple):
    low: Decimal = -INFINITY
    high: Decimal = INFINITY
    excluded: frozenset[Decimal] = frozenset()

    def contains(self, x: Decimal) -> bool:
        return x.is_finite() and self.low <= x <= self.high and x not in self.excluded


class Point:
    """One assignment of values to the symbols. Each is sampled when it is first needed.

    `extreme_rate` is the chance that a value is an edge, a special number, or very large or small.
    """

    def __init__(self, scope: Scope, run: RunSample, rng: Random, extreme_rate: float) -> None:
        self.scope, self.run, self.rng, self.extreme_rate = scope, run, rng, extreme_rate
        self.work, self.is_approximate = 0, False
        self.cells: dict[Cell, Value] = {}
        self.recorded: dict[Key, Value] = {}
        self._bounds: dict[Cell, Bounds] = {}
        self._probabilities: dict[str, ProbabilityTable] = {}
        self._quantiles: dict[Hashable, float] = {}
        self._frequencies: dict[Hashable, Decimal] = {}

    @property
    def identity(self) -> str:
        """Text that differs between points whose sampled values differ."""
        values = [entries(value) for value in self.cells.values()]
        sampled = [*values, *self._quantiles.values(), *self._frequencies.values()]
        return str(sampled) if sampled else ""

    def evaluator(
        self, bindings: dict[Key, Value] | None = None, perturber: Random | None = None
    ) -> Evaluator:
        evaluator = Evaluator(self, RULES, perturber)
        evaluator.bindings = bindings or {}
        return evaluator

    def satisfy(self, conditions: Sequence[Node]) -> None:
        """Move into the conditions, at times onto their boundary, or raise `Infeasible`."""
        if not self._satisfies(conditions, {}, None):
            raise Infeasible

    def sampled(self, symbol: Symbol, given: list[Value], outcome: Hashable = None) -> Value:
        """The value of a symbol with these indices and arguments."""
        if "smooth" in symbol.traits:
            return self._smooth(symbol, given)
        cell = (key_of(symbol.name, given) if given else (symbol.name, ()), outcome)
        if cell not in self.cells:
            # The rounding done while sampling is no part of the step.
            with decimal.localcontext(arithmetic.CONTEXT):
                self._sample(cell, symbol, bind(symbol, given))
        return self.cells[cell]

    def probabilities(self, name: str) -> ProbabilityTable:
        """The probabilities of the outcomes of an arbitrary distribution."""
        if name not in self._probabilities:
            cuts = [0, *sorted(self.rng.sample(range(1, 20), 3 if name == "random" else 2)), 20]
            self._probabilities[name] = [
                (Decimal(cuts[n] - cuts[n - 1]) / 20, n) for n in range(1, len(cuts))
            ]
        return self._probabilities[name]

    def quantile(self, experiment: Hashable) -> float:
        """The quantile that a random symbol takes outside any expectation."""
        return self._quantiles.setdefault(experiment, self.rng.random())

    def record(self, symbol: Symbol, given: list[Value], value: Value) -> None:
        """Keep one of the first few values that are not sampled, for the counterexample."""
        if len(self.recorded) < MOST_RECORDED and all(isinstance(x, Decimal) for x in given):
            self.recorded.setdefault(key_of(symbol.name, given), value)

    def _sample(self, cell: Cell, symbol: Symbol, indices: dict[Key, Value]) -> None:
        evaluator = self.evaluator(indices)
        bounds, shape = self._bounds_of(symbol, evaluator), self._shape(symbol, evaluator)
        for _ in range(MOST_TRIES):
            numbers = [self._number(symbol, bounds, evaluator) for _ in range(math.prod(shape))]
            # Entries that are sampled one by one would hardly ever make a short vector.
            if shape and bounds == Bounds() and not (symbol.choices or symbol.traits):
                shrinkage = self.rng.choice((1, 1, 5, 10))
                numbers = [x / shrinkage for x in numbers]
            value: Value = np.array(numbers).reshape(shape) if shape else numbers[0]
            if "definite" in symbol.traits and shape:
                value = value @ value.T + arithmetic.identity(len(value)) / 10
            self.cells[cell] = value
            # An edge such as 1/3 has been rounded.
            digits = max(len(x.as_tuple().digits) for x in numbers)
            self.is_approximate |= digits > arithmetic.DIGITS - 4
            if not (symbol.choices or symbol.traits & {"integer", "definite"}):
                self._bounds[cell] = bounds
            if self._satisfies(symbol.member_conditions, indices, cell):
                return
        del self.cells[cell]
        raise Infeasible

    def _shape(self, symbol: Symbol, evaluator: Evaluator) -> tuple[int, ...]:
        sizes = [arithmetic.as_integer(evaluator.value(tree), "a size") for tree in symbol.shape]
        if min(sizes, default=1) < 1 or math.prod(sizes) > arithmetic.MOST_ENTRIES:
            raise Undefined(f"{symbol.name} is empty or has too many entries")
        self.work += 5 + math.prod(sizes)
        return (*sizes, 1)[:2] if sizes else ()

    def _bounds_of(self, symbol: Symbol, evaluator: Evaluator) -> Bounds:
        low, high, excluded = -INFINITY, INFINITY, set()
        for sign, tree in symbol.limits:
            end = evaluator.number(tree)
            end = arithmetic.snapped(end) if "integer" in symbol.traits else end
            low, high = (low, min(high, end)) if sign in "<≤" else (max(low, end), high)
            excluded |= {end} if sign in "<>" else set()
        if "implied" in symbol.traits and low.is_infinite():
            low = min(ONE, high)
        return Bounds(low, high, frozenset(excluded))

    def _number(self, symbol: Symbol, bounds: Bounds, evaluator: Evaluator) -> Decimal:
        for _ in range(MOST_TRIES):
            is_extreme = self.rng.random() < self.extreme_rate
            if symbol.choices:
                x = evaluator.number(self.rng.choice(symbol.choices.parts))
            elif "integer" in symbol.traits:
                x = self._integer(bounds, is_extreme, symbol.name in self.scope.sizes)
            else:
                x = self._extreme(bounds) if is_extreme else self._ordinary(bounds)
            if bounds.contains(x):
                return x
        raise Infeasible

    def _integer(self, bounds: Bounds, is_extreme: bool, is_size: bool) -> Decimal:
        """Mostly small numbers, since they are often the lengths of sums."""
        low = bounds.low.to_integral_value(decimal.ROUND_CEILING)
        high = bounds.high.to_integral_value(decimal.ROUND_FLOOR)
        low, high = low + (low in bounds.excluded), high - (high in bounds.excluded)
        ends = [end for end in (low, high) if end.is_finite()]
        if is_extreme and ends and self.rng.random() < 0.6:
            return self.rng.choice(ends)
        reach = 3 if is_size else 5
        if is_extreme and not is_size:
            reach = self.rng.choice((12, 12, 40))
        if low.is_infinite():
            return min(high, Decimal(reach)) - self.rng.randint(0, 2 * reach)
        width = int(max(ZERO, min(high - low, Decimal(reach))))
        if not is_size and 0 <= high - low < 10**6 and (is_extreme or low < 0):
            width = int(high - low)
        return low + self.rng.randint(min(width, is_size), width)

    def _ordinary(self, bounds: Bounds) -> Decimal:
        """A number with few digits, which makes a counterexample easy to read."""
        share = Decimal(self.rng.randrange(1, 100)) / 100
        if bounds.low.is_finite() and bounds.high.is_finite():
            return bounds.low + (bounds.high - bounds.low) * share
        if bounds.low.is_finite() or bounds.high.is_finite():
            return bounds.low + 3 * share if bounds.low.is_finite() else bounds.high - 3 * share
        return 3 * share * self.rng.choice((-1, 1))

    def _extreme(self, bounds: Bounds) -> Decimal:
        start, direction = self.rng.choice([(bounds.low, 1), (bounds.high, -1)])
        start = start if start.is_finite() else min(max(ZERO, bounds.low), bounds.high)
        kind = self.rng.randrange(4)
        if kind < 2:
            return start if kind else self.rng.choice(SPECIAL)
        offset = Decimal(self.rng.randrange(1, 10)).scaleb(self.rng.randint(-4, 2))
        return start + direction * offset * min(ONE, bounds.high - bounds.low)

    def _smooth(self, symbol: Symbol, given: list[Value]) -> Value:
        """An arbitrary function is a sum of waves, squeezed into its range."""
        evaluator, count = self.evaluator(), len(symbol.indices)
        bounds, shape = self._bounds_of(symbol, evaluator), self._shape(symbol, evaluator)
        inputs = [ONE, *(x for value in given[count:] for x in entries(value))]

        def wave(*which: int) -> Decimal:
            names = [(key_of(symbol.name, given[:count]), *which, n) for n in range(len(inputs))]
            for name in names:
                if name not in self._frequencies:
                    self._frequencies[name] = self._ordinary(Bounds()) / 2
            angle = sum(self._frequencies[n] * x for n, x in zip(names, inputs, strict=True))
            return arithmetic.FUNCTIONS["sin"](angle)

        def output(place: int) -> Decimal:
            height = wave(place, 0) + 2 * wave(place, 1)
            if symbol.choices:
                choices = symbol.choices.parts
                return evaluator.number(choices[int((height + 3) * 9) % len(choices)])
            if bounds.low.is_finite() and bounds.high.is_finite():
                return bounds.low + (bounds.high - bounds.low) / (1 + height.exp())
            if bounds.low.is_finite():
                return bounds.low + height.exp()
            return bounds.high - height.exp() if bounds.high.is_finite() else height

        self.work += 20
        outputs = [output(place) for place in range(math.prod(shape))]
        return np.array(outputs).reshape(shape) if shape else outputs[0]

    def _satisfies(
        self, conditions: Sequence[Node], indices: dict[Key, Value], member: Cell | None
    ) -> bool:
        """Conditions on one member of a family may move that member alone."""
        if not conditions:
            return True

        def evaluator() -> Evaluator:
            return self.evaluator(indices | ({member[0]: self.cells[member]} if member else {}))

        equations = [each for each in conditions if self._is_equation(each, evaluator())]
        if equations and not self._solved(equations, evaluator, member):
            return False
        return all(evaluator().value(each) for each in conditions if each not in equations)

    def _is_equation(self, condition: Node, evaluator: Evaluator) -> bool:
        """A point that is outside an inequality is sometimes moved onto its boundary."""
        has_boundary = condition.text in "≤≥" and all(p.kind != "symbol" for p in condition.parts)
        is_moved = has_boundary and self.rng.random() < self.extreme_rate / 3
        return condition.text == "=" or (is_moved and not evaluator.value(condition))

    def _solved(
        self, equations: list[Node], evaluator: Callable[[], Evaluator], member: Cell | None
    ) -> bool:
        def residuals() -> Value:
            differences = []
            for left, _, right in map(evaluator().sides, equations):
                differences += entries(left - right)
            return np.array(differences)[:, None]

        def moved(guess: Value) -> Value:
            self.work += 20
            numbers = iter(guess.flat)
            for cell in free:
                old = self.cells[cell]
                new = [next(numbers) for _ in entries(old)]
                self.cells[cell] = np.array(new).reshape(old.shape) if is_matrix(old) else new[0]
            return residuals()

        if not arithmetic.magnitude(residuals()):
            return True
        sampled = [symbol for symbol in self.scope.symbols.values() if symbol.is_sampled]
        fixed = {name for s in sampled if s.parameters or s.shape for name in s.needs}
        free = [c for c in self._bounds if (c == member if member else c[0][0] not in fixed)]
        # Moving one symbol is quicker, and leaves the others as round numbers.
        if free and len(equations) == 1 and self.rng.random() < 0.9:
            chosen = self.rng.choice(sorted({cell[0][0] for cell in free}))
            free = [cell for cell in free if cell[0][0] == chosen]
        start = np.array([x for cell in free for x in entries(self.cells[cell])])[:, None]
        self.is_approximate = True
        if not numerics.solve(moved, start):
            return False
        solution = ((cell, x) for cell in free for x in entries(self.cells[cell]))
        return all(self._bounds[cell].contains(arithmetic.scalar(x)) for cell, x in solution)
