"""Analyses sums, products and optima: what they range over, and how much of a term they cover."""

from collections.abc import Sequence

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.expressions import BaseAnalyser
from analysis.maths.semantics.scope import Symbol
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Factors, as_text, items, script_of, unscripted
from analysis.maths.syntax.vocabulary import BIG_OPERATORS
from analysis.maths.tree import INFINITY, ONE, TRUE, Node, node, variable, walk


def big_operator(
    analyser: BaseAnalyser, kind: str, below: Node, above: Node | None, row: Factors
) -> tuple[Node, Factors]:
    domains, conditions = _indices(analyser, below, above)
    inside = analyser.within(*domains)
    # A second operator over the same index ends the first.
    end = next((n for n, f in enumerate(row) if n and _first_index(f) in domains), len(row))
    if end < len(row) and row[end - 1].kind == "TIMES":
        end -= 1
    value = inside.product(row[:end])
    is_cut = kind == "prod" and value.kind in ("multiply", "divide") and value.text
    if is_cut and not analyser.scope.dependencies(value.parts[1:]) & set(domains):
        text = nodes.row_as_text(row)
        raise Unreadable(f"It is ambiguous how much of “{text}” the product covers. Add brackets.")
    if kind.startswith("arg") and len(domains) > 1:
        raise Unreadable(f"An {kind} over several variables cannot be checked.")
    condition = node("all", *map(inside.read, conditions))
    for name, domain in reversed(domains.items()):
        if domain.kind == "interval":
            domain = _entries_range(analyser, name, value) or domain
        starts_at_number = domain.kind == "interval" and domain.parts[0].kind == "number"
        if starts_at_number and kind == "sum" and conditions:
            domain = node("range", *domain.parts)  # The subscript k ≥ 0 counts upwards.
        if domain.kind == "interval" and kind in ("sum", "prod"):
            raise Unreadable(
                f"The range of the index {name} is not known. Write its limits, or say "
                rf"<!-- given: {name} = 1, \dots, n -->."
            )
        value, condition = node(kind, domain, condition, value, text=name), TRUE
    return value, row[end:]


def only_index(analyser: BaseAnalyser, row: Factors) -> Node | None:
    """The one index in a term that has a range, for an operator with no subscript."""
    scripts = (part for factor in row for part in walk(factor) if part.kind in ("down", "up"))
    letters = {p.text for script in scripts for p in walk(script) if p.kind == "NAME"}
    integers = analyser.scope.integers
    found = [n for n in letters & integers - analyser.bound if _range(analyser, n).kind == "range"]
    return Node("NAME", (), found[0]) if len(found) == 1 else None


def _indices(
    analyser: BaseAnalyser, below: Node, above: Node | None
) -> tuple[dict[str, Node], list[Node]]:
    """What stands under a big operator: the domain of each index, and the conditions' syntax."""
    head, *tail = below.parts if below.kind == "such_that" else (below,)
    conditions = [item for part in tail for item in items(part)]
    domains: dict[str, Node] = {}
    waiting: list[str] = []
    for item in items(head):
        sides, signs = item.parts[::2], [sign.text for sign in item.parts[1::2]]
        if item.kind == "NAME":
            waiting.append(item.text)
        elif item.kind != "chain" or "NAME" not in (sides[0].kind, sides[1].kind):
            raise Unreadable(f"“{as_text(below)}” does not name the index of its operator.")
        elif signs == ["∈"] or (signs == ["="] and above and sides[0].text not in domains):
            inside = analyser.within(*domains)
            limits = map(inside.read, [sides[1], above or sides[1]])
            domain = inside.domain(sides[1]) if signs == ["∈"] else node("range", *limits)
            domains |= dict.fromkeys([*waiting, sides[0].text], domain)
            waiting = []
        elif len(sides) > 2 and set(signs) <= {"<", "≤"}:
            ends = analyser.read(sides[0]), analyser.read(sides[-1])
            for side in sides[1:-1]:
                is_integer = side.text in "ijklmn" or _range(analyser, side.text).kind == "range"
                domains[side.text] = node("range" if is_integer else "interval", *ends, text="[]")
            conditions.append(item)
        else:
            conditions.append(item)
            if not domains and not waiting:
                domains |= _compared(analyser, sides, signs[0], above)
    for name in waiting:
        domains[name] = _range(analyser, name, above)
    return domains, conditions


def _compared(
    analyser: BaseAnalyser, sides: Sequence[Node], sign: str, above: Node | None
) -> dict[str, Node]:
    """Under `i < j`, j is an index too, unless it has a value from outside."""
    first, second = sides[0].text or sides[1].text, sides[1].text
    domains = {first: _range(analyser, first, above)}
    if second not in analyser.bound | analyser.outer and _range(analyser, second).kind == "range":
        return domains | {second: _range(analyser, second, above)}
    if domains[first].kind == "interval" and sign in ("<", "≤", ">", "≥"):
        ends, edge = list(domains[first].parts), analyser.read(sides[1])
        ends[sign in "<≤"] = edge
        return {first: node("interval", *ends, text="[]")}
    return domains


def _range(analyser: BaseAnalyser, name: str, above: Node | None = None) -> Node:
    symbol = analyser.scope.symbols.get(name, Symbol(name))
    if symbol.shape:
        raise Unreadable(f"An operator over all values of the vector {name} cannot be evaluated.")
    if symbol.choices:
        return symbol.choices
    ends = {sign in "<≤": (sign, end) for sign, end in symbol.limits}
    if above:
        ends = {False: ("≥", ONE), **ends, True: ("≤", analyser.read(above))}
    if len(ends) == 2 and (above or "integer" in symbol.traits):
        steps = {"<": [node("negate", ONE)], ">": [ONE]}
        closed = (node("add", end, *steps.get(sign, [])) for sign, end in (ends[False], ends[True]))
        return node("range", *closed)
    low = ends.get(False, ("", node("negate", INFINITY)))[1]
    return node("interval", low, ends.get(True, ("", INFINITY))[1], text="[]")


def _entries_range(analyser: BaseAnalyser, name: str, body: Node) -> Node | None:
    """An index that picks the entries of vectors or matrices of one size runs over them."""
    sizes = {
        size
        for part in walk(body)
        if part.kind == "entry" and part.parts[0].text in analyser.scope.symbols
        for index, size in zip(
            part.parts[1:], analyser.scope.symbols[part.parts[0].text].shape, strict=False
        )
        if index == variable(name)
    }
    return node("range", ONE, *sizes) if len(sizes) == 1 else None


def _first_index(factor: Node) -> str:
    atom, scripts = unscripted(factor)
    below = script_of(scripts, "down") if atom.text in BIG_OPERATORS else None
    return next((part.text for part in walk(below) if part.kind == "NAME"), "") if below else ""
