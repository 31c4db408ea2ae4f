"""The rules for random symbols. An expectation goes through just the outcomes that it meets."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from analysis.maths.errors import Undefined, Unreadable
from analysis.maths.evaluation import distributions
from analysis.maths.evaluation.arithmetic import (
    ONE,
    ZERO,
    Key,
    Value,
    add,
    key_of,
    multiply,
    scalar,
    size,
)
from analysis.maths.semantics.scope import Symbol
from analysis.maths.tree import Node, free_names, node

if TYPE_CHECKING:
    from analysis.maths.evaluation.evaluator import Evaluator


@dataclass
class Average:
    """An expectation under way: the symbols it is over, and the outcomes that it has fixed."""

    over: set[str]
    has_jumps: bool
    outcomes: dict[Hashable, Value] = field(default_factory=dict)


@dataclass
class _Branch(Exception):
    """Asks an expectation to go through the outcomes of one more experiment."""

    average: Average
    experiment: Hashable
    law: str
    table: distributions.Table


def _mean(evaluator: "Evaluator", tree: Node) -> Value:
    body, given, over = tree.parts
    symbols, events, held = evaluator.source.scope.symbols, [], {}
    for known in given.parts:
        if known.kind == "all":
            events.append(known)
        elif (
            known.kind == "symbol"
            and (law := symbols.get(known.text, Symbol("")).law)
            and law.parts
        ):
            held[key_of(known.text, list(map(evaluator.value, known.parts)))] = evaluator.value(
                known
            )
        else:
            seen = f"given {len(evaluator.averages)} {len(held)}"
            held[seen, ()] = evaluator.value(known)
            events.append(node("compare", known, Node("symbol", (), seen), text="="))
    random = {name for name in free_names(over) if symbols.get(name, Symbol("")).law}
    average = Average(random, evaluator.source.scope.has_jumps(tree))
    event = node("all", *events)

    def weighted() -> tuple[Decimal, Value]:
        try:
            return (
                (ONE, evaluator.given(held, body)) if evaluator.given(held, event) else (ZERO, ZERO)
            )
        except _Branch as branch:
            if branch.average is not average:
                raise
            chances, parts = [], []
            for weight, outcome in filter(lambda row: row[0], branch.table):
                average.outcomes[branch.experiment] = outcome
                share, part = weighted()
                chances.append(weight * share)
                parts.append(multiply(weight, part))
            average.outcomes.pop(branch.experiment, None)
            sizes = list(map(size, parts))
            if any(10 * sizes[end] > sum(sizes) for end in distributions.TAILS.get(branch.law, ())):
                raise Undefined("an expectation lies too far out in a tail") from None
            return sum(chances, ZERO), reduce(add, parts)

    evaluator.averages.append(average)
    try:
        chance, total = weighted()
    finally:
        evaluator.averages.pop()
    return multiply(total, 1 / chance)


def _covariance(evaluator: "Evaluator", tree: Node) -> Value:
    *values, given, over = tree.parts
    product = node("multiply", values[0], node("transpose", values[-1]))
    joint, first, last = (
        node("mean", each, given, over) for each in (product, values[0], values[-1])
    )
    apart = node("multiply", first, node("transpose", last))
    return evaluator.value(node("add", joint, node("negate", apart)))


def random_value(evaluator: "Evaluator", symbol: Symbol, law: Node, given: list[Value]) -> Value:
    """Return the value of a random symbol. All that are just "random" share one experiment."""
    experiment = law.text if law.text == "random" else key_of(symbol.name, given)
    average = next(
        (a for a in evaluator.averages[::-1] if symbol.name in a.over or not a.over), None
    )
    if average and experiment in average.outcomes:
        outcome = average.outcomes[experiment]
    elif average and average.has_jumps and law.text in distributions.QUADRATURES:
        raise Unreadable(
            f"An event, |…|, min or max of the continuous variable {symbol.name} "
            "cannot be averaged accurately."
        )
    elif average:
        raise _Branch(
            average,
            experiment,
            law.text,
            _table(evaluator, symbol, law, given, 9 if evaluator.shaker else 12),
        )
    else:
        table = _table(evaluator, symbol, law, given, 12)
        totals = np.cumsum([float(chance) for chance, _ in table])
        outcome = table[
            min(int(totals.searchsorted(evaluator.source.luck(experiment))), len(table) - 1)
        ][1]
    if law.parts:
        if not average:
            evaluator.source.note(symbol, given, outcome)
        return evaluator.measured(outcome)
    # The members of a family with any distribution all have the same one.
    return evaluator.measured(
        evaluator.source.drawn(symbol, given if law.text == "random" else [], outcome)
    )


def _table(
    evaluator: "Evaluator", symbol: Symbol, law: Node, given: list[Value], nodes: int
) -> distributions.Table:
    if not law.parts:
        return evaluator.source.chances(law.text if law.text == "random" else symbol.name)
    indices: dict[Key, Value] = {
        (name, ()): value for name, value in zip(symbol.parameters, given, strict=True)
    }
    return distributions.table(
        law.text, [scalar(evaluator.given(indices, part)) for part in law.parts], nodes
    )


RULES = {"mean": _mean, "covariance": _covariance}
