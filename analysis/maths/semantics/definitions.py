"""Recognises a side that only names a symbol, and defines such symbols."""

from collections.abc import Callable
from dataclasses import replace

from analysis.maths.semantics.analyser import Reader
from analysis.maths.semantics.built_ins import CONSTANTS, MOMENTS
from analysis.maths.semantics.scope import WHOLE, Scope, Symbol
from analysis.maths.syntax.nodes import (
    Name,
    brackets,
    factors,
    items,
    name_of,
    spelled,
    subscripts,
    unscripted,
)
from analysis.maths.tree import Node, node, variable, walk

INDEX_LETTERS = frozenset("ijklmnt")


def head(typed: Node, scope: Scope, is_index: Callable[[str], bool] | None = None) -> Symbol | None:
    """Return the symbol that a side such as x, x_i or f(x, y) names, if it is only a name.

    Args:
        typed: The side.
        scope: What is declared so far.
        is_index: Says whether a letter in a script is an index, or only part of the name.
    """
    first, *rest = factors(typed)
    name = name_of(first)
    if not name or name.rest or rest[1:] or (rest and brackets(rest[0]) not in ("()", "[]")):
        return None
    is_index = is_index or (lambda letter: _counts(letter, scope))
    indices = subscripts(name.below) + subscripts(name.above)
    if all(index.kind == "NAME" and is_index(index.text) for index in indices):
        symbol = Symbol(name.family, tuple(index.text for index in indices))
    elif name.family in scope.symbols or any(i.parts and i.kind != "group" for i in indices):
        return None
    else:
        symbol = Symbol(name.label)
    return _with_arguments(symbol, name, rest[0], scope) if rest else symbol


def defined(left: Node, right: Node, scope: Scope, forced: bool = False) -> Scope | None:
    """Return the scope after `left = right`, or None if that does not define a symbol.

    It defines one that is still unknown or, if `forced`, any that the run does not give.
    """
    if base := unsquared(left):
        return defined(base, node("root", Node("NUMBER", (), "2"), right), scope)
    used = {part.text for part in walk(right)}

    def is_index(letter: str) -> bool:
        known = scope.symbols.get(letter) if letter in used else None
        return _counts(letter, scope) or bool(known and not (known.law or known.shape))

    symbol = head(left, scope, is_index)
    if not symbol or scope.symbols.get(symbol.name, symbol).in_run:
        return None
    if not forced and (is_known(left, scope) or _is_built_in(left)):
        return None
    scope = scope.counting(symbol.indices)
    inside = scope.having(symbol) if symbol.parameters else scope
    body = Reader(inside).within(*symbol.parameters).read(right)
    if not symbol.parameters and symbol.name in scope.behind([body]):
        return None
    return scope.having(replace(symbol, definition=body))


def unsquared(typed: Node) -> Node | None:
    """Return the σ of σ², or None if the side is not a square."""
    base, scripts = unscripted(typed)
    is_square = scripts and spelled(scripts[-1]) == "^2"
    return node("scripted", base, *scripts[:-1]) if is_square else None


def is_known(typed: Node, scope: Scope) -> bool:
    """Return whether a side begins with a declared symbol, its entry or its derivative."""
    if not (name := name_of(factors(typed)[0])):
        return False
    unprimed = scope.symbols.get(name._replace(stem=name.stem.rstrip("'")).label)
    is_derivative = unprimed and unprimed.arguments
    return bool(spelled(typed) in scope.symbols or Reader(scope).symbol(name) or is_derivative)


def _with_arguments(symbol: Symbol, name: Name, bracket: Node, scope: Scope) -> Symbol | None:
    """Some calls, such as Bias(X) for a random X or p(x | σ²), are simply the name of a value."""
    known, inner = scope.symbols.get(symbol.name), bracket.parts[1]
    stems = {part.text for part in walk(inner) if part.kind == "NAME"}
    used = [variable(key) for key in scope.symbols if key.split("_")[0].rstrip("^") in stems]
    is_random = any(each.law for each in scope.symbols_behind(used))
    if (known and not known.arguments) or (name.stem in MOMENTS and is_random):
        return None
    arguments = [each for each in map(name_of, items(inner)) if each]
    are_names = len(arguments) == len(items(inner))
    is_event = name.stem == "P" and (not used or inner.kind == "such_that")
    is_value = is_random or is_event or _is_moment(name, bracket)
    if are_names and not is_value and not any(each.rest for each in arguments):
        return replace(symbol, arguments=tuple(each.label for each in arguments))
    return Symbol(name.label + spelled(bracket)) if (is_value or are_names) and not known else None


def _is_moment(name: Name, bracket: Node) -> bool:
    """E(w) and P(x) may be the author's own functions, but E[X] and Var(X) are not."""
    return name.stem in MOMENTS and (len(name.stem) > 1 or brackets(bracket) == "[]")


def _is_built_in(typed: Node) -> bool:
    first, *rest = factors(typed)
    if not (name := name_of(first)):
        return False
    return (name.stem == "Γ" or _is_moment(name, rest[0])) if rest else name.label in CONSTANTS


def _counts(letter: str, scope: Scope) -> bool:
    symbol = scope.symbols.get(letter)
    return letter in INDEX_LETTERS or bool(symbol and symbol.traits >= WHOLE and not symbol.law)
