"""Turns what an author states, and what a run provides, into a scope."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, dropwhile
from typing import Any

import numpy as np

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.analyser import Reader
from analysis.maths.semantics.built_ins import CONSTANTS
from analysis.maths.semantics.constraints import constrained
from analysis.maths.semantics.definitions import defined, head, is_known, unsquared
from analysis.maths.semantics.domains import with_law, with_set
from analysis.maths.semantics.scope import WHOLE, Scope, Symbol
from analysis.maths.syntax.nodes import brackets, factors, spelled
from analysis.maths.syntax.parser import parse
from analysis.maths.syntax.statements import Statement
from analysis.maths.syntax.tokens import Token, tokenise
from analysis.maths.tree import Node, node, variable


def run_scope(sample: Mapping[str, Any]) -> Scope:
    """Return the scope of a run's values, whose keys are TeX such as "D_t(i)".

    Raises:
        ValueError: If a key is not the name of a symbol.
    """
    symbols = [_run_symbol(key, value) for key, value in sample.items()]
    return Scope({symbol.name: symbol for symbol in symbols})


def _run_symbol(key: str, value: Any) -> Symbol:
    is_many = callable(value) or isinstance(value, list | tuple) or np.ndim(value) > 0
    try:
        typed = parse(tokenise(key, 0, {}))
        symbol = head(typed, Scope(), lambda letter: is_many and len(letter) == 1)
    except Unreadable:
        symbol = None
    if not symbol:
        raise ValueError(f"The key {key!r} is not the TeX for a symbol, such as 'D_t(i)'.")
    if callable(value) and not symbol.parameters:
        symbol = replace(symbol, arguments=("…",))
    traits = [] if is_many else ["whole" if isinstance(value, int | np.integer) else "number"]
    return replace(symbol, in_run=key, traits=frozenset(traits))


def from_run(statement: Statement, scope: Scope) -> Scope:
    """Return a scope in which a symbol, written with its indices, comes from the run.

    Raises:
        Unreadable: If the run has no such value.
    """
    typed = parse(statement.sides[0])
    symbol = head(typed, Scope(), lambda letter: len(letter) == 1)
    if not symbol or statement.relations:
        raise Unreadable(f"“{spelled(typed)}” is not the name of a symbol.")
    for key in (symbol.name, spelled(factors(typed)[0]), symbol.name.rstrip("_^")):
        if (known := scope.symbols.get(key)) and known.in_run:
            if symbol.parameters and not known.traits:
                scope = scope.having(replace(symbol, in_run=known.in_run))
            return scope
    raise Unreadable(f"The run gives no value for {spelled(typed)}.")


def shared(statements: Sequence[Statement]) -> list[Statement]:
    """Return statements in which `a, b > 0` has become `a > 0` and `b > 0`.

    Raises:
        Unreadable: For `0 < a, b < 1`, which may or may not put both in (0, 1).
    """
    found: list[Statement] = []
    for statement in reversed(statements):
        side = statement.sides[0]
        if side[1:] and side[-1].text == "random" and not statement.relations:
            statement = Statement(None, [side[:-1], side[-1:]], [side[-1]._replace(text="∼")])
        elif not statement.relations and found and found[0].relations:
            domain = dropwhile(lambda token: token.kind != "SUCH_THAT", found[0].sides[0])
            side = [*side, *domain] if found[0].signs == ["→"] else side
            statement = replace(found[0], sides=[side, *found[0].sides[1:]])
        elif found and _is_split_range(statement, found[0]):
            raise Unreadable(r"The form 0 < a, b < 1 is ambiguous. Write a, b \in (0, 1).")
        found.insert(0, statement)
    return found


def _is_split_range(first: Statement, second: Statement) -> bool:
    signs = first.signs + second.signs
    kinds = [token.kind for side in (*first.sides, *second.sides) for token in side]
    return (
        len(signs) == 2
        and set(signs) <= set("<≤")
        and kinds == ["NUMBER", "NAME", "NAME", "NUMBER"]
    )


def declared(statement: Statement, scope: Scope, afresh: bool) -> Scope:
    """Return the scope after one statement of a comment.

    Args:
        statement: A range, a set, a distribution, a definition or any other condition.
        scope: What was known before.
        afresh: Whether to forget what was said of its subject before the last formula.

    Raises:
        Unreadable: If the statement cannot be understood.
    """
    signs = statement.signs
    if not signs or statement.arrow:
        raise Unreadable(r"A declaration must state one fact, such as x > 0 or n \in \mathbb{N}.")
    first = parse(statement.sides[0])
    if signs == ["→"] and first.kind == "such_that":
        return _with_function(first.parts[0], statement.sides[1], scope)
    if signs in (["∈"], ["∼"]) and (symbol := head(first, scope)):
        scope = _introduced(symbol, scope, afresh)
        symbol, draw = scope.symbols[symbol.name], with_set if signs == ["∈"] else with_law
        return draw(symbol, statement.sides[1], scope) if symbol.is_drawn else scope
    if odd := [sign for sign in signs if sign in "→∼≈∝"]:
        raise Unreadable(f"The relation {odd[0]} cannot be used in this way in a declaration.")
    sides = [parse(side) for side in statement.sides]
    if signs in (["="], [":="]) and (after := _equated(sides[0], sides[1], scope, afresh)):
        return after
    return _compared(sides, [sign.lstrip(":") for sign in signs], scope, afresh)


def _compared(sides: list[Node], signs: list[str], scope: Scope, afresh: bool) -> Scope:
    """The subject of 0 < x < c is x, and c is declared only if it is new."""
    is_range = set(signs) <= set("<≤") or set(signs) <= set(">≥")
    subjects = sides[1:-1] or [side for side in sides if _subject(side, scope)][:1]
    for side in sides:
        if symbol := _subject(side, scope):
            scope = _introduced(symbol, scope, afresh and is_range and side in subjects)
    reader = Reader(scope)
    links = reader.links(sides, signs)
    # In 0 < a < b < 1, the ends limit both a and b.
    for low, high in combinations(range(len(sides)) if is_range else (), 2):
        if 1 < high - low < len(signs):
            links += reader.links([sides[low], sides[high]], [min(signs[low:high])])
    for link in links:
        scope = constrained(link, scope)
    return scope


def _equated(left: Node, right: Node, scope: Scope, afresh: bool) -> Scope | None:
    """An equation with a lone symbol on one side is best met by defining that symbol."""
    if unsquared(left):
        return defined(left, right, scope)
    for side, other in [(left, right), (right, left)]:
        symbol = head(side, scope)
        known = scope.symbols.get(symbol.name) if symbol else None
        is_replaced = side is left and afresh
        if not symbol or (not known and is_known(side, scope)) or (known and known.law):
            continue
        if not is_replaced and (symbol.name in CONSTANTS or (known and not known.is_drawn)):
            continue
        if after := defined(side, other, scope, forced=True):
            if is_replaced and symbol.name not in scope.fresh:
                return after.afresh(after.symbols.get(symbol.name, symbol))
            # The symbol must still lie in the range that it was given.
            for sign, end in known.limits if known and not known.parameters else ():
                after = after.requiring(node("compare", variable(symbol.name), end, text=sign))
            return after
    return None


def _subject(typed: Node, scope: Scope) -> Symbol | None:
    """The symbol that a side such as x, |x| or x^2 is about."""
    typed = typed.parts[1] if brackets(typed) == "||" else unsquared(typed) or typed
    symbol = head(typed, scope)
    if symbol and symbol.name not in scope.symbols:
        return None if symbol.name in CONSTANTS or is_known(typed, scope) else symbol
    return symbol


def _introduced(symbol: Symbol, scope: Scope, afresh: bool) -> Scope:
    known = scope.symbols.get(symbol.name)
    if known and (known.in_run or symbol.name in scope.fresh or not afresh):
        return scope
    traits = WHOLE if symbol.name in ("i", "j") else frozenset()
    return scope.counting(symbol.indices).afresh(replace(symbol, traits=traits))


def _with_function(typed: Node, codomain: list[Token], scope: Scope) -> Scope:
    if not (symbol := head(typed, scope)):
        raise Unreadable(r"A function is declared as in f : \mathbb{R} \to \mathbb{R}.")
    if scope.symbols.get(symbol.name, symbol).in_run:
        return scope
    symbol = replace(symbol, arguments=("…",), traits=frozenset({"smooth"}))
    return with_set(symbol, codomain, scope.counting(symbol.indices).afresh(symbol))
