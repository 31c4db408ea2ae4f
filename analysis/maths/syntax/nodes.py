"""Takes typed trees apart: a symbol into its letter and scripts, a term into its factors."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis.maths.tree import Node

Factors = Sequence[Node]


class Name(NamedTuple):
    """In x_j^{(i)2}, the stem is x, `below` is j, `above` is i, and the square is in `rest`."""

    stem: str
    below: Node | None
    above: Node | None
    rest: tuple[Node, ...]

    @property
    def label(self) -> str:
        """The key of this symbol if its scripts are only part of its name, as in x_0."""
        below = f"_{spelled(self.below)}" if self.below else ""
        return self.stem + below + (f"^({spelled(self.above)})" if self.above else "")

    @property
    def family(self) -> str:
        """The key of this symbol if its scripts are indices."""
        return self.stem + "_" * bool(self.below) + "^" * bool(self.above)


def name_of(factor: Node) -> Name | None:
    """Return the parts of a typed factor, or None if it is not a symbol."""
    atom, scripts = unscripted(factor)
    if atom.kind != "NAME":
        return None
    stem, below, above, rest = atom.text, None, None, []
    for script in scripts:
        if script.text in ("*", "'", "''"):
            stem += script.text
        elif script.kind == "down" and not below:
            below = script.parts[0]
        elif script.kind == "up" and not above and (raised := _raised_index(script.parts[0])):
            above, more = raised
            rest += more
        else:
            rest.append(script)
    return Name(stem, below, above, tuple(rest))


def _raised_index(script: Node) -> tuple[Node, list[Node]] | None:
    first, *more = factors(script)
    if brackets(first) == "()" and [factor.text for factor in more] in ([], ["T"]):
        return first.parts[1], [Node("up", (factor,)) for factor in more]
    return None


def unscripted(factor: Node) -> tuple[Node, tuple[Node, ...]]:
    """Return the atom of a typed factor, and its scripts."""
    return (factor.parts[0], factor.parts[1:]) if factor.kind == "scripted" else (factor, ())


def factors(typed: Node) -> tuple[Node, ...]:
    """Return the factors of a typed term."""
    return typed.parts if typed.kind == "term" else (typed,)


def items(typed: Node) -> tuple[Node, ...]:
    """Return the members of a typed list, in which a bar separates as a comma does."""
    if typed.kind == "such_that":
        return items(typed.parts[0]) + items(typed.parts[1])
    return typed.parts if typed.kind == "list" else (typed,)


def subscripts(typed: Node | None) -> tuple[Node, ...]:
    """Return the indices in a subscript, where ij is two and 2n is one."""
    if typed and typed.kind == "term" and typed.parts[0].kind == "NAME":
        is_run_together = all(part.kind in ("NAME", "NUMBER") for part in typed.parts)
        return typed.parts if is_run_together else (typed,)
    return items(typed) if typed else ()


def brackets(typed: Node) -> str:
    """Return the pair of brackets around a typed atom, such as "[)", or "" if it has none."""
    return typed.parts[0].text + typed.parts[2].text if typed.kind == "bracket" else ""


def spelled(typed: Node) -> str:
    """Return a typed tree as plain text, for names and messages."""
    inner = [spelled(part) for part in typed.parts]
    if typed.kind == "fraction":
        return f"{inner[1]}/{inner[2]}"
    prefix = {"up": "^", "down": "_"}.get(typed.kind, "")
    return typed.text or prefix + {"list": ",", "such_that": "|"}.get(typed.kind, "").join(inner)


def atom_of(factor: Node) -> Node:
    """Return a typed factor without its scripts."""
    return unscripted(factor)[0]


def unsigned(term: Node) -> Node:
    """Return a typed term without its leading signs."""
    return unsigned(term.parts[1]) if term.kind == "signed" else term


def spelled_row(row: Factors) -> str:
    """Return a row of typed factors as plain text."""
    return " ".join(map(spelled, row))


def script_of(scripts: Sequence[Node], kind: str) -> Node | None:
    """Return what stands in the first script of a kind, which is "up" or "down"."""
    return next((script.parts[0] for script in scripts if script.kind == kind), None)


def call_of(row: Factors, *pairs: str) -> tuple[Node, tuple[Node, ...]] | None:
    """Return what stands in the brackets that open a row, and the scripts on them."""
    if not row:
        return None
    atom, scripts = unscripted(row[0])
    if atom.kind == "group" and brackets(atom.parts[0]) == "()":
        atom = atom.parts[0]
    if atom.kind == "group" and "group" in pairs:
        return atom.parts[0], scripts
    return (atom.parts[1], scripts) if brackets(atom) in (pairs or ("()", "[]")) else None


def event_of(typed: Node | None) -> Node | None:
    """Return a typed condition without its brackets, or None if it is not a condition."""
    inner = typed.parts[1] if typed and brackets(typed) else typed
    return inner if inner and items(inner)[0].kind == "chain" else None
