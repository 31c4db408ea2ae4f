"""Analyses the notation of calculus: derivatives, integrals and limits."""

from collections.abc import Sequence
from functools import reduce

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.expressions import BaseAnalyser
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Factors, as_text, atom_of, script_of, unscripted
from analysis.maths.syntax.vocabulary import BIG_OPERATORS
from analysis.maths.tree import ONE, Node, node, variable


def limit(analyser: BaseAnalyser, below: Node, row: Factors) -> Node:
    r"""`below` is the subscript of \lim."""
    if below.kind != "chain" or [part.text for part in below.parts[1::2]] != ["→"]:
        raise Unreadable(r"A limit needs a subscript such as x \to 0.")
    name, (target, marks) = as_text(below.parts[0]), unscripted(below.parts[2])
    side = marks[0].text if len(marks) == 1 and marks[0].text in ("+", "-") else ""
    towards = node("towards", analyser.read(target if side else below.parts[2]), text=side)
    return node("limit", towards, analyser.within(name).product(row), text=name)


def integral(analyser: BaseAnalyser, parts: Sequence[Node]) -> Node:
    """The `parts` are the scripts, the integrand and the variable."""
    low, high, name = script_of(parts, "down"), script_of(parts, "up"), parts[-1].text
    if not low or not (high or low.text == r"\mathbb{R}"):
        raise Unreadable("An integral needs both its limits to be checked.")
    if high:
        ends = node("interval", analyser.read(low), analyser.read(high))
    else:
        ends = analyser.domain(low)
    body = ONE if parts[-2].kind in ("up", "down") else analyser.within(name).read(parts[-2])
    return node("integral", ends, body, text=name)


def leibniz(analyser: BaseAnalyser, fraction: Node, rest: Factors) -> tuple[Node, Factors] | None:
    """The derivative that a fraction such as d/dx begins, if it begins one."""
    above, below = nodes.factors(fraction.parts[1]), nodes.factors(fraction.parts[2])
    mark = atom_of(above[0]).text
    if mark not in ("d", "partial") or len(below) % 2 or {f.text for f in below[::2]} != {mark}:
        return None
    written = list(map(analyser.read, below[1::2]))
    order = as_text(script_of(unscripted(above[0])[1], "up") or ONE)
    body, rest = (analyser.product(above[1:]), rest) if above[1:] else _operand(analyser, rest)
    if order == "1" and len(written) == 1 and written[0].kind == "power":
        # A derivative with respect to σ² follows from the chain rule.
        slopes = (_derivative(each, written[0].parts[0]) for each in (body, written[0]))
        return node("divide", *slopes), rest
    targets = []
    for target in written:
        is_repeated = target.kind == "power" and target.parts[1].text in ("2", "3")
        targets += [target.parts[0]] * int(target.parts[1].text) if is_repeated else [target]
    if order != str(len(targets)):
        raise Unreadable("The orders above and below the line of this derivative differ.")
    return reduce(_derivative, targets, body), rest


def gradient(
    analyser: BaseAnalyser, below: Node | None, above: Node | None, row: Factors
) -> tuple[Node, Factors]:
    if above and above.text != "2":
        raise Unreadable(r"Only \nabla and \nabla^2, the Hessian, can be checked.")
    order, scripts = 2 if above else 1, unscripted(row[1])[1] if row[1:] else ()
    found = row and (name := nodes.name_of(row[0])) and analyser.lookup(name)
    is_call = bool(found and found[0].arguments and nodes.call_of(row[1:]))
    if is_call and (not below or scripts or row[2:]):
        # In ∇f(x)^T h, the transpose and h act on the gradient.
        body, rest = analyser.product([row[0], atom_of(row[1])]), row[2:]
    else:
        (body, rest), scripts = _operand(analyser, row), ()
    if below:
        slope = reduce(_derivative, [analyser.read(below)] * order, body)
        return analyser.scripted(slope, scripts), rest
    if not found or len(found[0].arguments) != 1 or body.kind != "symbol" or not body.parts:
        raise Unreadable(r"This \nabla does not say which variable it acts on. Write \nabla_w.")
    return analyser.scripted(derivative_at(body, order), scripts), rest


def derivative_at(call: Node, order: int) -> Node:
    """The derivative of a function of one argument, at the argument of this call."""
    dummy = variable("·")
    body = reduce(_derivative, [dummy] * order, call._replace(parts=(*call.parts[:-1], dummy)))
    return node("at", node("ends", call.parts[-1]), body, text=dummy.text)


def _operand(analyser: BaseAnalyser, row: Factors) -> tuple[Node, Factors]:
    """A derivative acts on the rest of its term, or on a bracket that a dot sets apart."""
    is_enclosed = bool(row[1:]) and nodes.brackets(row[0]) in ("()", "[]", "{}")
    dots = [place for place, factor in enumerate(row) if factor.text in ("·", "×", "*")]
    if is_enclosed and dots[:1] == [1]:
        return analyser.factor(row)
    is_cut = dots and atom_of(row[0]).text not in BIG_OPERATORS
    if is_cut or (is_enclosed and atom_of(row[1]).kind not in ("bracket", "TIMES")):
        text = nodes.row_as_text(row)
        raise Unreadable(f"It is ambiguous how much of “{text}” is differentiated. Add brackets.")
    return analyser.product(row), ()


def _derivative(body: Node, target: Node) -> Node:
    if (target.parts[0] if target.kind == "entry" else target).kind != "symbol":
        raise Unreadable("A derivative can only be taken with respect to a symbol or its entry.")
    return node("derivative", target, body)
