"""Builds the scope from the author's declarations and the values of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, dropwhile
from typing import Any

import numpy as np

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.analyser import Analyser
from analysis.maths.semantics.constraints import with_constraint
from analysis.maths.semantics.definitions import is_known, named_symbol, unsquared, with_definition
from analysis.maths.semantics.domains import with_distribution, with_set
from analysis.maths.semantics.expressions import CONSTANTS
from analysis.maths.semantics.scope import INTEGER, Scope, Symbol
from analysis.maths.syntax.nodes import as_text, brackets, factors
from analysis.maths.syntax.parser import parse
from analysis.maths.syntax.statements import Statement
from analysis.maths.syntax.tokens import Token, tokenise
from analysis.maths.tree import Node, node, variable


def run_scope(sample: Mapping[str, Any]) -> Scope:
    """The scope of a run's values, whose keys are TeX such as "D_t(i)"."""
    symbols = [_run_symbol(key, value) for key, value in sample.items()]
    return Scope({symbol.name: symbol for symbol in symbols})


def _run_symbol(key: str, value: Any) -> Symbol:
    is_many = callable(value) or isinstance(value, list | tuple) or np.ndim(value) > 0
    try:
        syntax = parse(tokenise(key, 0, {}))
        symbol = named_symbol(syntax, Scope(), lambda letter: is_many and len(letter) == 1)
    except Unreadable:
        symbol = None
    if not symbol:
        raise ValueError(f"The key {key!r} is not the TeX for a symbol, such as 'D_t(i)'.")
    if callable(value) and not symbol.parameters:
        symbol = replace(symbol, arguments=("…",))
    trait = "integer" if isinstance(value, int | np.integer) else "number"
    return replace(symbol, in_run=key, traits=frozenset([] if is_many else [trait]))


def from_run(statement: Statement, scope: Scope) -> Scope:
    """The scope in which a symbol, written with its indices, comes from the run."""
    syntax = parse(statement.sides[0])
    symbol = named_symbol(syntax, Scope(), lambda letter: len(letter) == 1)
    if not symbol or statement.relations:
        raise Unreadable(f"“{as_text(syntax)}” is not the name of a symbol.")
    for key in (symbol.name, as_text(factors(syntax)[0]), symbol.name.rstrip("_^")):
        if (known := scope.symbols.get(key)) and known.in_run:
            if symbol.parameters and not known.traits:
                scope = scope.with_symbol(replace(symbol, in_run=known.in_run))
            return scope
    raise Unreadable(f"The run gives no value for {as_text(syntax)}.")


def expand_lists(statements: Sequence[Statement]) -> list[Statement]:
    """Turns `a, b > 0` into `a > 0` and `b > 0`."""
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
    is_rising = len(signs) == 2 and set(signs) <= set("<≤")
    return is_rising and kinds == ["NUMBER", "NAME", "NAME", "NUMBER"]


def with_declaration(statement: Statement, scope: Scope, redeclare: bool) -> Scope:
    """The scope after a range, a set, a distribution, a definition or any other condition.

    With `redeclare`, what was said of its subject before the last formula is forgotten.
    """
    signs = statement.signs
    if not signs or statement.arrow:
        raise Unreadable(r"A declaration must state one fact, such as x > 0 or n \in \mathbb{N}.")
    first = parse(statement.sides[0])
    if signs == ["→"] and first.kind == "such_that":
        return _with_function(first.parts[0], statement.sides[1], scope)
    if signs in (["∈"], ["∼"]) and (symbol := named_symbol(first, scope)):
        scope = _introduced(symbol, scope, redeclare)
        symbol = scope.symbols[symbol.name]
        with_domain = with_set if signs == ["∈"] else with_distribution
        return with_domain(symbol, statement.sides[1], scope) if symbol.is_sampled else scope
    if odd := [sign for sign in signs if sign in "→∼≈∝"]:
        raise Unreadable(f"The relation {odd[0]} cannot be used in this way in a declaration.")
    sides = [parse(side) for side in statement.sides]
    if signs in (["="], [":="]) and (after := _equated(sides[0], sides[1], scope, redeclare)):
        return after
    return _compared(sides, [sign.lstrip(":") for sign in signs], scope, redeclare)


def _compared(sides: list[Node], signs: list[str], scope: Scope, redeclare: bool) -> Scope:
    """The subject of 0 < x < c is x, and c is declared only if it is new."""
    is_range = set(signs) <= set("<≤") or set(signs) <= set(">≥")
    subjects = sides[1:-1] or [side for side in sides if _subject(side, scope)][:1]
    for side in sides:
        if symbol := _subject(side, scope):
            scope = _introduced(symbol, scope, redeclare and is_range and side in subjects)
    analyser = Analyser(scope)
    links = analyser.links(sides, signs)
    # In 0 < a < b < 1, the ends limit both a and b.
    for low, high in combinations(range(len(sides)) if is_range else (), 2):
        if 1 < high - low < len(signs):
            links += analyser.links([sides[low], sides[high]], [min(signs[low:high])])
    for link in links:
        scope = with_constraint(link, scope)
    return scope


def _equated(left: Node, right: Node, scope: Scope, redeclare: bool) -> Scope | None:
    """An equation with a lone symbol on one side is best met by defining that symbol."""
    if unsquared(left):
        return with_definition(left, right, scope)
    for side, other in [(left, right), (right, left)]:
        symbol = named_symbol(side, scope)
        known = scope.symbols.get(symbol.name) if symbol else None
        is_replaced = side is left and redeclare
        if not symbol or (not known and is_known(side, scope)) or (known and known.distribution):
            continue
        if not is_replaced and (symbol.name in CONSTANTS or (known and not known.is_sampled)):
            continue
        if after := with_definition(side, other, scope, forced=True):
            if is_replaced and symbol.name not in scope.fresh:
                return after.redeclared(after.symbols.get(symbol.name, symbol))
            # The symbol must still lie in the range that it was given.
            for sign, end in known.limits if known and not known.parameters else ():
                after = after.with_condition(node("compare", variable(symbol.name), end, text=sign))
            return after
    return None


def _subject(syntax: Node, scope: Scope) -> Symbol | None:
    """The symbol that a side such as x, |x| or x^2 is about."""
    syntax = syntax.parts[1] if brackets(syntax) == "||" else unsquared(syntax) or syntax
    symbol = named_symbol(syntax, scope)
    if symbol and symbol.name not in scope.symbols:
        return None if symbol.name in CONSTANTS or is_known(syntax, scope) else symbol
    return symbol


def _introduced(symbol: Symbol, scope: Scope, redeclare: bool) -> Scope:
    known = scope.symbols.get(symbol.name)
    if known and (known.in_run or symbol.name in scope.fresh or not redeclare):
        return scope
    traits = INTEGER if symbol.name in ("i", "j") else frozenset()
    return scope.with_integers(symbol.indices).redeclared(replace(symbol, traits=traits))


def _with_function(syntax: Node, codomain: list[Token], scope: Scope) -> Scope:
    if not (symbol := named_symbol(syntax, scope)):
        raise Unreadable(r"A function is declared as in f : \mathbb{R} \to \mathbb{R}.")
    if scope.symbols.get(symbol.name, symbol).in_run:
        return scope
    symbol = replace(symbol, arguments=("…",), traits=frozenset({"smooth"}))
    return with_set(symbol, codomain, scope.with_integers(symbol.indices).redeclared(symbol))
