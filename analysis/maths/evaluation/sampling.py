"""Draws values for the symbols, within their ranges and conditions and out to their edges."""

import decimal
import math
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from random import Random
from typing import NamedTuple

import numpy as np

from analysis.maths.errors import Undefined
from analysis.maths.evaluation import arithmetic, distributions, solving
from analysis.maths.evaluation.arithmetic import (
    DIGITS,
    ONE,
    ZERO,
    Key,
    Value,
    entries,
    is_matrix,
    key_of,
    scalar,
    size,
    whole,
)
from analysis.maths.evaluation.evaluator import Evaluator
from analysis.maths.evaluation.run import Sample
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.tree import Node

INFINITY = Decimal("Infinity")
SPECIAL = [Decimal(text) for text in ("0", "1", "-1", "0.5", "2")]
MOST_TRIES, MOST_NOTED = 30, 6
Cell = tuple[Key, Hashable]  # A key, and for a random symbol its outcome.


class Unmet(Undefined):
    """The point does not meet the conditions."""

    def __init__(self) -> None:
        super().__init__("no drawn point meets the conditions")


class Span(NamedTuple):
    """The numbers between two ends, each of which may be left out."""

    low: Decimal = -INFINITY
    high: Decimal = INFINITY
    left_out: frozenset[Decimal] = frozenset()

    def holds(self, x: Decimal) -> bool:
        """Return whether a number lies in the span."""
        return x.is_finite() and self.low <= x <= self.high and x not in self.left_out


class Point:
    """One assignment of values to the symbols. Each is drawn when it is first needed.

    Args:
        scope: The declarations.
        sample: The values of the run.
        rng: The source of all draws.
        daring: The chance that a value is an edge, a special number, or very large or small.
    """

    def __init__(self, scope: Scope, sample: Sample, rng: Random, daring: float) -> None:
        self.scope, self.sample, self.rng, self.daring = scope, sample, rng, daring
        self.work, self.is_approximate = 0, False
        self.cells: dict[Cell, Value] = {}
        self.noted: dict[Key, Value] = {}
        self._spans: dict[Cell, Span] = {}
        self._chances: dict[str, distributions.Table] = {}
        self._luck: dict[Hashable, float] = {}
        self._waves: dict[Hashable, Decimal] = {}

    @property
    def identity(self) -> str:
        """Text that differs between points whose drawn values differ."""
        values = [entries(value) for value in self.cells.values()]
        drawn = [*values, *self._luck.values(), *self._waves.values()]
        return str(drawn) if drawn else ""

    def meet(self, conditions: Sequence[Node]) -> None:
        """Make the point meet the conditions, now and then on their very boundary.

        Raises:
            Unmet: If it does not.
        """
        if not self._met(conditions, {}, None):
            raise Unmet

    def drawn(self, symbol: Symbol, given: list[Value], outcome: Hashable = None) -> Value:
        """Return the value of a symbol with these indices and arguments, drawing it if need be."""
        if "smooth" in symbol.traits:
            return self._smooth(symbol, given)
        cell = (key_of(symbol.name, given) if given else (symbol.name, ()), outcome)
        if cell not in self.cells:
            keys: list[Key] = [(name, ()) for name in symbol.parameters]
            # The rounding done while drawing is no part of the step.
            with decimal.localcontext(arithmetic.CONTEXT):
                self._fill(cell, symbol, dict(zip(keys, given, strict=False)))
        return self.cells[cell]

    def chances(self, name: str) -> distributions.Table:
        """Return the chances of the outcomes of an arbitrary distribution."""
        if name not in self._chances:
            cuts = [0, *sorted(self.rng.sample(range(1, 20), 3 if name == "random" else 2)), 20]
            self._chances[name] = [
                (Decimal(cuts[n] - cuts[n - 1]) / 20, n) for n in range(1, len(cuts))
            ]
        return self._chances[name]

    def luck(self, experiment: Hashable) -> float:
        """Return the quantile that a random symbol takes outside any expectation."""
        return self._luck.setdefault(experiment, self.rng.random())

    def note(self, symbol: Symbol, given: list[Value], value: Value) -> None:
        """Keep one of the first few values that are not drawn, for the counterexample."""
        if len(self.noted) < MOST_NOTED and all(isinstance(x, Decimal) for x in given):
            self.noted.setdefault(key_of(symbol.name, given), value)

    def _fill(self, cell: Cell, symbol: Symbol, indices: dict[Key, Value]) -> None:
        evaluator = Evaluator(self)
        evaluator.bindings = indices
        span, shape = self._span(symbol, evaluator), self._shape(symbol, evaluator)
        for _ in range(MOST_TRIES):
            numbers = [self._number(symbol, span, evaluator) for _ in range(math.prod(shape))]
            # Entries that are drawn one by one would hardly ever make a short vector.
            if shape and span == Span() and not (symbol.choices or symbol.traits):
                shrinkage = self.rng.choice((1, 1, 5, 10))
                numbers = [x / shrinkage for x in numbers]
            value: Value = np.array(numbers).reshape(shape) if shape else numbers[0]
            if "definite" in symbol.traits and shape:
                value = value @ value.T + arithmetic.identity(len(value)) / 10
            self.cells[cell] = value
            # An edge such as 1/3 has been rounded.
            self.is_approximate |= any(len(x.as_tuple().digits) > DIGITS - 4 for x in numbers)
            if not (symbol.choices or symbol.traits & {"whole", "definite"}):
                self._spans[cell] = span
            if self._met(symbol.each, indices, cell):
                return
        del self.cells[cell]
        raise Unmet

    def _shape(self, symbol: Symbol, evaluator: Evaluator) -> tuple[int, ...]:
        sizes = [whole(evaluator.value(tree), "a size") for tree in symbol.shape]
        if min(sizes, default=1) < 1 or math.prod(sizes) > arithmetic.MOST_ENTRIES:
            raise Undefined(f"{symbol.name} is empty or has too many entries")
        self.work += 5 + math.prod(sizes)
        return (*sizes, 1)[:2] if sizes else ()

    def _span(self, symbol: Symbol, evaluator: Evaluator) -> Span:
        low, high, left_out = -INFINITY, INFINITY, set()
        for sign, tree in symbol.limits:
            end = evaluator.number(tree)
            end = arithmetic.snapped(end) if "whole" in symbol.traits else end
            low, high = (low, min(high, end)) if sign in "<≤" else (max(low, end), high)
            left_out |= {end} if sign in "<>" else set()
        if "implied" in symbol.traits and low.is_infinite():
            low = min(ONE, high)
        return Span(low, high, frozenset(left_out))

    def _number(self, symbol: Symbol, span: Span, evaluator: Evaluator) -> Decimal:
        for _ in range(MOST_TRIES):
            is_daring = self.rng.random() < self.daring
            if symbol.choices:
                x = evaluator.number(self.rng.choice(symbol.choices.parts))
            elif "whole" in symbol.traits:
                x = self._whole(span, is_daring, symbol.name in self.scope.sizes)
            else:
                x = self._extreme(span) if is_daring else self._ordinary(span)
            if span.holds(x):
                return x
        raise Unmet

    def _whole(self, span: Span, is_daring: bool, is_size: bool) -> Decimal:
        """Mostly small numbers, since they are often the lengths of sums."""
        low, high = (
            span.low.to_integral_value(decimal.ROUND_CEILING),
            span.high.to_integral_value(decimal.ROUND_FLOOR),
        )
        low, high = low + (low in span.left_out), high - (high in span.left_out)
        if (
            is_daring
            and (ends := [end for end in (low, high) if end.is_finite()])
            and self.rng.random() < 0.6
        ):
            return self.rng.choice(ends)
        reach = 3 if is_size else self.rng.choice((12, 12, 40)) if is_daring else 5
        if low.is_infinite():
            return min(high, Decimal(reach)) - self.rng.randint(0, 2 * reach)
        width = int(max(ZERO, min(high - low, Decimal(reach))))
        if not is_size and 0 <= high - low < 10**6 and (is_daring or low < 0):
            width = int(high - low)
        return low + self.rng.randint(min(width, is_size), width)

    def _ordinary(self, span: Span) -> Decimal:
        """A number with few digits, which makes a counterexample easy to read."""
        share = Decimal(self.rng.randrange(1, 100)) / 100
        if span.low.is_finite() and span.high.is_finite():
            return span.low + (span.high - span.low) * share
        if span.low.is_finite() or span.high.is_finite():
            return span.low + 3 * share if span.low.is_finite() else span.high - 3 * share
        return 3 * share * self.rng.choice((-1, 1))

    def _extreme(self, span: Span) -> Decimal:
        start, direction = self.rng.choice([(span.low, 1), (span.high, -1)])
        start = start if start.is_finite() else min(max(ZERO, span.low), span.high)
        kind = self.rng.randrange(4)
        if kind < 2:
            return start if kind else self.rng.choice(SPECIAL)
        gap = Decimal(self.rng.randrange(1, 10)).scaleb(self.rng.randint(-4, 2))
        return start + direction * gap * min(ONE, span.high - span.low)

    def _smooth(self, symbol: Symbol, given: list[Value]) -> Value:
        """An arbitrary function is a sum of waves, squeezed into its range."""
        evaluator, count = Evaluator(self), len(symbol.indices)
        span, shape = self._span(symbol, evaluator), self._shape(symbol, evaluator)
        inputs = [ONE, *(x for value in given[count:] for x in entries(value))]

        def wave(*which: int) -> Decimal:
            names = [(key_of(symbol.name, given[:count]), *which, n) for n in range(len(inputs))]
            for name in names:
                if name not in self._waves:
                    self._waves[name] = self._ordinary(Span()) / 2
            return arithmetic.FUNCTIONS["sin"](
                sum(self._waves[n] * x for n, x in zip(names, inputs, strict=True))
            )

        def output(place: int) -> Decimal:
            height = wave(place, 0) + 2 * wave(place, 1)
            if symbol.choices:
                return evaluator.number(
                    symbol.choices.parts[int((height + 3) * 9) % len(symbol.choices.parts)]
                )
            if span.low.is_finite() and span.high.is_finite():
                return span.low + (span.high - span.low) / (1 + height.exp())
            if span.low.is_finite() or span.high.is_finite():
                return span.low + height.exp() if span.low.is_finite() else span.high - height.exp()
            return height

        self.work += 20
        outputs = [output(place) for place in range(math.prod(shape))]
        return np.array(outputs).reshape(shape) if shape else outputs[0]

    def _met(
        self, conditions: Sequence[Node], indices: dict[Key, Value], member: Cell | None
    ) -> bool:
        """Conditions on one member of a family may move that member alone."""
        if not conditions:
            return True

        def evaluator() -> Evaluator:
            found = Evaluator(self)
            found.bindings = indices | ({member[0]: self.cells[member]} if member else {})
            return found

        equations = [each for each in conditions if self._is_equation(each, evaluator())]
        if equations and not self._solved(equations, evaluator, member):
            return False
        return all(evaluator().value(each) for each in conditions if each not in equations)

    def _is_equation(self, condition: Node, evaluator: Evaluator) -> bool:
        """A point that is outside an inequality is sometimes moved onto its boundary."""
        has_boundary = condition.text in "≤≥" and all(p.kind != "symbol" for p in condition.parts)
        is_moved = has_boundary and self.rng.random() < self.daring / 3
        return condition.text == "=" or (is_moved and not evaluator.value(condition))

    def _solved(
        self, equations: list[Node], evaluator: Callable[[], Evaluator], member: Cell | None
    ) -> bool:
        def misses() -> Value:
            gaps = []
            for left, _, right in map(evaluator().sides, equations):
                gaps += entries(left - right)
            return np.array(gaps)[:, None]

        def moved(guess: Value) -> Value:
            self.work += 20
            numbers = iter(guess.flat)
            for cell in free:
                old = self.cells[cell]
                new = [next(numbers) for _ in entries(old)]
                self.cells[cell] = np.array(new).reshape(old.shape) if is_matrix(old) else new[0]
            return misses()

        if not size(misses()):
            return True
        families = (
            s for s in self.scope.symbols.values() if s.is_drawn and (s.parameters or s.shape)
        )
        fixed = {name for symbol in families for name in symbol.needs}
        free = [c for c in self._spans if (c == member if member else c[0][0] not in fixed)]
        # Moving one symbol is quicker, and leaves the others as round numbers.
        if free and len(equations) == 1 and self.rng.random() < 0.9:
            chosen = self.rng.choice(sorted({cell[0][0] for cell in free}))
            free = [cell for cell in free if cell[0][0] == chosen]
        start = np.array([x for cell in free for x in entries(self.cells[cell])])[:, None]
        self.is_approximate = True
        return solving.solve(moved, start) and all(
            self._spans[cell].holds(scalar(x)) for cell in free for x in entries(self.cells[cell])
        )
