"""Recognises a side that only names a symbol, such as f(x), and records its definition."""

from collections.abc import Callable
from dataclasses import replace

from analysis.maths.semantics.analyser import Analyser
from analysis.maths.semantics.built_ins import MOMENTS
from analysis.maths.semantics.expressions import CONSTANTS
from analysis.maths.semantics.scope import INTEGER, Scope, Symbol
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Name, as_text, brackets, factors, items, name_of
from analysis.maths.tree import Node, node, variable, walk

INDEX_LETTERS = frozenset("ijklmnt")


def named_symbol(
    syntax: Node, scope: Scope, is_index: Callable[[str], bool] | None = None
) -> Symbol | None:
    """The symbol that a side such as x, x_i or f(x, y) names, if it is only a name.

    `is_index` says whether a letter in a script is an index, or only part of the name.
    """
    first, *rest = factors(syntax)
    name = name_of(first)
    if not name or name.rest or rest[1:] or (rest and brackets(rest[0]) not in ("()", "[]")):
        return None
    is_index = is_index or (lambda letter: _is_index_letter(letter, scope))
    indices = nodes.subscripts(name.below) + nodes.subscripts(name.above)
    if all(index.kind == "NAME" and is_index(index.text) for index in indices):
        symbol = Symbol(name.family, tuple(index.text for index in indices))
    elif name.family in scope.symbols or any(i.parts and i.kind != "group" for i in indices):
        return None
    else:
        symbol = Symbol(name.label)
    return _with_arguments(symbol, name, rest[0], scope) if rest else symbol


def with_definition(left: Node, right: Node, scope: Scope, forced: bool = False) -> Scope | None:
    """The scope after `left = right`, or None if that does not define a symbol.

    It defines one that is still unknown or, if `forced`, any that the run does not give.
    """
    if base := unsquared(left):
        return with_definition(base, node("root", Node("NUMBER", (), "2"), right), scope)
    used = {part.text for part in walk(right)}

    def is_index(letter: str) -> bool:
        known = scope.symbols.get(letter) if letter in used else None
        is_scalar = bool(known and not (known.distribution or known.shape))
        return is_scalar or _is_index_letter(letter, scope)

    symbol = named_symbol(left, scope, is_index)
    if not symbol or scope.symbols.get(symbol.name, symbol).in_run:
        return None
    if not forced and (is_known(left, scope) or _is_built_in(left)):
        return None
    scope = scope.with_integers(symbol.indices)
    inside = scope.with_symbol(symbol) if symbol.parameters else scope
    body = Analyser(inside).within(*symbol.parameters).read(right)
    if not symbol.parameters and symbol.name in scope.dependencies([body]):
        return None
    return scope.with_symbol(replace(symbol, definition=body))


def unsquared(syntax: Node) -> Node | None:
    """The σ of σ², or None if the side is not a square."""
    base, scripts = nodes.unscripted(syntax)
    is_square = scripts and as_text(scripts[-1]) == "^2"
    return node("scripted", base, *scripts[:-1]) if is_square else None


def is_known(syntax: Node, scope: Scope) -> bool:
    """Whether a side begins with a declared symbol, its entry or its derivative."""
    if not (name := name_of(factors(syntax)[0])):
        return False
    unprimed = scope.symbols.get(name._replace(stem=name.stem.rstrip("'")).label)
    is_derivative = unprimed and unprimed.arguments
    return bool(as_text(syntax) in scope.symbols or Analyser(scope).lookup(name) or is_derivative)


def _with_arguments(symbol: Symbol, name: Name, bracket: Node, scope: Scope) -> Symbol | None:
    """Some calls, such as Bias(X) for a random X or p(x | σ²), are simply the name of a value."""
    known, inner = scope.symbols.get(symbol.name), bracket.parts[1]
    stems = {part.text for part in walk(inner) if part.kind == "NAME"}
    used = [variable(key) for key in scope.symbols if key.split("_")[0].rstrip("^") in stems]
    is_random = any(each.distribution for each in scope.symbols_used_by(used))
    if (known and not known.arguments) or (name.stem in MOMENTS and is_random):
        return None
    arguments = [each for each in map(name_of, items(inner)) if each]
    are_names = len(arguments) == len(items(inner))
    is_event = name.stem == "P" and (not used or inner.kind == "such_that")
    is_value = is_random or is_event or _is_moment(name, bracket)
    if are_names and not is_value and not any(each.rest for each in arguments):
        return replace(symbol, arguments=tuple(each.label for each in arguments))
    return Symbol(name.label + as_text(bracket)) if (is_value or are_names) and not known else None


def _is_moment(name: Name, bracket: Node) -> bool:
    """E(w) and P(x) may be the author's own functions, but E[X] and Var(X) are not."""
    return name.stem in MOMENTS and (len(name.stem) > 1 or brackets(bracket) == "[]")


def _is_built_in(syntax: Node) -> bool:
    first, *rest = factors(syntax)
    if not (name := name_of(first)):
        return False
    return (name.stem == "Γ" or _is_moment(name, rest[0])) if rest else name.label in CONSTANTS


def _is_index_letter(letter: str, scope: Scope) -> bool:
    symbol = scope.symbols.get(letter)
    is_integer = bool(symbol and symbol.traits >= INTEGER and not symbol.distribution)
    return is_integer or letter in INDEX_LETTERS
