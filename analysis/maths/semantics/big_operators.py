"""Reads sums, products and optima: what they run over, and how much of a term they cover."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.scope import Symbol
from analysis.maths.syntax.nodes import (
    Factors,
    items,
    script_of,
    spelled,
    spelled_row,
    unscripted,
)
from analysis.maths.syntax.vocabulary import BIG_OPERATORS
from analysis.maths.tree import INFINITY, ONE, TRUE, Node, node, variable, walk

if TYPE_CHECKING:
    from analysis.maths.semantics.analyser import Reader


def big_operator(
    reader: "Reader", kind: str, below: Node, above: Node | None, row: Factors
) -> tuple[Node, Factors]:
    """Return the meaning of a big operator that acts on a row, and what it leaves of the row."""
    domains, conditions = _indices(reader, below, above)
    inside = reader.within(*domains)
    # A second operator over the same index ends the first.
    end = next((n for n, f in enumerate(row) if n and _first_index(f) in domains), len(row))
    end -= end < len(row) and row[end - 1].kind == "TIMES"
    value = inside.product(row[:end])
    is_cut = value.kind in ("multiply", "divide") and value.text
    if kind == "prod" and is_cut and not reader.scope.behind(value.parts[1:]) & set(domains):
        raise Unreadable(
            f"It is ambiguous how much of “{spelled_row(row)}” the product covers. Add brackets."
        )
    if kind.startswith("arg") and len(domains) > 1:
        raise Unreadable(f"An {kind} over several variables cannot be checked.")
    condition = node("all", *map(inside.read, conditions))
    for name, domain in reversed(domains.items()):
        if domain.kind == "interval":
            domain = _entries_range(reader, name, value) or domain
        if (
            domain.kind == "interval"
            and kind == "sum"
            and domain.parts[0].kind == "number"
            and conditions
        ):
            domain = node("range", *domain.parts)  # The subscript k ≥ 0 counts upwards.
        if domain.kind == "interval" and kind in ("sum", "prod"):
            raise Unreadable(
                f"The range of the index {name} is not known. Write its limits, or say "
                rf"<!-- given: {name} = 1, \dots, n -->."
            )
        value, condition = node(kind, domain, condition, value, text=name), TRUE
    return value, row[end:]


def only_index(reader: "Reader", row: Factors) -> Node | None:
    """Return the one index in a term that has a range, for an operator with no subscript."""
    scripts = (part for factor in row for part in walk(factor) if part.kind in ("down", "up"))
    letters = {p.text for script in scripts for p in walk(script) if p.kind == "NAME"}
    whole = {name for name, symbol in reader.scope.symbols.items() if "whole" in symbol.traits}
    found = [n for n in letters & whole - reader.bound if _range(reader, n).kind == "range"]
    return Node("NAME", (), found[0]) if len(found) == 1 else None


def _indices(
    reader: "Reader", below: Node, above: Node | None
) -> tuple[dict[str, Node], list[Node]]:
    """What stands under a big operator: the domain of each index, and typed conditions."""
    head, *tail = below.parts if below.kind == "such_that" else (below,)
    conditions = [item for part in tail for item in items(part)]
    domains: dict[str, Node] = {}
    waiting: list[str] = []
    for item in items(head):
        sides, signs = item.parts[::2], [sign.text for sign in item.parts[1::2]]
        if item.kind == "NAME":
            waiting.append(item.text)
        elif item.kind != "chain" or "NAME" not in (sides[0].kind, sides[1].kind):
            raise Unreadable(f"“{spelled(below)}” does not name the index of its operator.")
        elif signs == ["∈"] or (signs == ["="] and above and sides[0].text not in domains):
            inside = reader.within(*domains)
            limits = map(inside.read, [sides[1], above or sides[1]])
            domain = inside.domain(sides[1]) if signs == ["∈"] else node("range", *limits)
            domains |= dict.fromkeys([*waiting, sides[0].text], domain)
            waiting = []
        elif len(sides) > 2 and set(signs) <= {"<", "≤"}:
            ends = reader.read(sides[0]), reader.read(sides[-1])
            for side in sides[1:-1]:
                is_whole = side.text in "ijklmn" or _range(reader, side.text).kind == "range"
                domains[side.text] = node("range" if is_whole else "interval", *ends, text="[]")
            conditions.append(item)
        else:
            conditions.append(item)
            if not domains and not waiting:
                domains |= _compared(reader, sides, signs[0], above)
    for name in waiting:
        domains[name] = _range(reader, name, above)
    return domains, conditions


def _compared(
    reader: "Reader", sides: Sequence[Node], sign: str, above: Node | None
) -> dict[str, Node]:
    """Under `i < j`, j is an index too, unless it has a value from outside."""
    first, second = sides[0].text or sides[1].text, sides[1].text
    domains = {first: _range(reader, first, above)}
    if second not in reader.bound | reader.outer and _range(reader, second).kind == "range":
        return domains | {second: _range(reader, second, above)}
    if domains[first].kind == "interval" and sign in ("<", "≤", ">", "≥"):
        ends, edge = list(domains[first].parts), reader.read(sides[1])
        ends[sign in "<≤"] = edge
        return {first: node("interval", *ends, text="[]")}
    return domains


def _range(reader: "Reader", name: str, above: Node | None = None) -> Node:
    symbol = reader.scope.symbols.get(name, Symbol(name))
    if symbol.shape:
        raise Unreadable(f"An operator over all values of the vector {name} cannot be evaluated.")
    if symbol.choices:
        return symbol.choices
    ends = {sign in "<≤": (sign, end) for sign, end in symbol.limits}
    if above:
        ends = {False: ("≥", ONE), **ends, True: ("≤", reader.read(above))}
    if len(ends) == 2 and (above or "whole" in symbol.traits):
        steps = {"<": [node("negate", ONE)], ">": [ONE]}
        closed = (node("add", end, *steps.get(sign, [])) for sign, end in (ends[False], ends[True]))
        return node("range", *closed)
    low = ends.get(False, ("", node("negate", INFINITY)))[1]
    return node("interval", low, ends.get(True, ("", INFINITY))[1], text="[]")


def _entries_range(reader: "Reader", name: str, body: Node) -> Node | None:
    """An index that picks the entries of vectors or matrices of one size runs over them."""
    sizes = {
        size
        for part in walk(body)
        if part.kind == "entry" and part.parts[0].text in reader.scope.symbols
        for index, size in zip(
            part.parts[1:], reader.scope.symbols[part.parts[0].text].shape, strict=False
        )
        if index == variable(name)
    }
    return node("range", ONE, *sizes) if len(sizes) == 1 else None


def _first_index(factor: Node) -> str:
    atom, scripts = unscripted(factor)
    below = script_of(scripts, "down") if atom.text in BIG_OPERATORS else None
    return next((part.text for part in walk(below) if part.kind == "NAME"), "") if below else ""
