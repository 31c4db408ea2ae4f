"""Adds a condition to a scope, as a bound on one symbol where possible, which helps sampling."""

from dataclasses import replace

from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.tree import ONE, TRUE, ZERO, Node, free_names, has_moment, node, variable, walk

FLIPPED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


def with_constraint(link: Node, scope: Scope) -> Scope:
    left, right = link.parts
    member, order = _member(link, scope), list(scope.symbols)
    orientations = [(left, link.text, right), (right, FLIPPED.get(link.text, ""), left)]
    # The symbol that was declared last is sampled within the limit that the others set.
    orientations.sort(key=lambda each: -order.index(each[0].text) if each[0].text in order else 0)
    for side, sign, other in orientations:
        symbol = _lone_symbol(side, scope)
        if not symbol or symbol.name in scope.dependencies([other]):
            continue
        if member and member.text != symbol.name:
            continue
        if sign in ("≻", "⪰") and other == ZERO:
            return scope.with_symbol(replace(symbol, traits=symbol.traits | {"definite"}))
        if sign in FLIPPED and not _entry(other, scope):
            limit = (sign, _renamed(other, side, symbol))
            scope = scope.with_symbol(replace(symbol, limits=(*symbol.limits, limit)))
            is_many = symbol.parameters or symbol.shape or symbol.distribution
            return scope if is_many else scope.with_condition(link)
    if member:
        symbol = scope.symbols[member.text]
        conditions = (*symbol.member_conditions, _renamed(link, member, symbol))
        scope = scope.with_symbol(replace(symbol, member_conditions=conditions))
    elif entry := _entry(link, scope):
        vector, index = entry.parts
        indices = node("range", ONE, scope.symbols[vector.text].shape[0])
        link = node("prod", indices, TRUE, link, text=index.text)
    return scope.with_condition(link)


def _lone_symbol(side: Node, scope: Scope) -> Symbol | None:
    """The sampled symbol that a side is, such as x, the family x_i or the vector of entries x_i."""
    target = side.parts[0] if side.kind == "entry" and _are_plain(side.parts[1:]) else side
    symbol = scope.symbols.get(target.text) if target.kind == "symbol" else None
    if not symbol or (symbol.distribution and symbol.distribution.parts):
        return None
    return symbol if symbol.is_sampled and _are_plain(target.parts) else None


def _member(link: Node, scope: Scope) -> Node | None:
    """The x_i of a condition that is about every i, or the X of one about every outcome."""
    sampled = [name for name, symbol in scope.symbols.items() if symbol.is_sampled]
    uses = [part for part in walk(link) if part.kind == "symbol" and part.text in sampled]
    members = {part for part in uses if part.parts or scope.symbols[part.text].distribution}
    indices = tuple(index for member in members for index in member.parts)
    is_general = _are_plain(indices) and {index.text for index in indices} <= free_names(link)
    if not members or not is_general or len({member.text for member in members}) < len(members):
        return None
    member = max(members, key=lambda member: sampled.index(member.text))
    return member if _lone_symbol(member, scope) and not has_moment(link) else None


def _entry(tree: Node, scope: Scope) -> Node | None:
    """The x_i of a condition that is about every entry of a sampled vector."""
    for part in walk(tree):
        symbol = _lone_symbol(part, scope) if part.kind == "entry" else None
        is_of_vector = symbol and symbol.shape and len(part.parts) == 2
        if is_of_vector and part.parts[1].text in free_names(tree):
            return part
    return None


def _are_plain(indices: tuple[Node, ...]) -> bool:
    return all(index.kind == "symbol" and not index.parts for index in indices)


def _renamed(tree: Node, use: Node, symbol: Symbol) -> Node:
    """A tree in which the indices of one use of a symbol are those it was declared with."""
    if tree in use.parts[: len(symbol.parameters)]:
        return variable(symbol.parameters[use.parts.index(tree)])
    return tree._replace(parts=tuple(_renamed(part, use, symbol) for part in tree.parts))
