"""Takes syntax trees apart: a symbol into its letter and scripts, a term into its factors."""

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
        below = f"_{as_text(self.below)}" if self.below else ""
        return self.stem + below + (f"^({as_text(self.above)})" if self.above else "")

    @property
    def family(self) -> str:
        """The key of this symbol if its scripts are indices."""
        return self.stem + ("_" if self.below else "") + ("^" if self.above else "")


def name_of(factor: Node) -> Name | None:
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
    """The atom of a factor, and its scripts."""
    return (factor.parts[0], factor.parts[1:]) if factor.kind == "scripted" else (factor, ())


def factors(syntax: Node) -> tuple[Node, ...]:
    return syntax.parts if syntax.kind == "term" else (syntax,)


def items(syntax: Node) -> tuple[Node, ...]:
    """The members of a list, in which a bar separates as a comma does."""
    if syntax.kind == "such_that":
        return items(syntax.parts[0]) + items(syntax.parts[1])
    return syntax.parts if syntax.kind == "list" else (syntax,)


def subscripts(syntax: Node | None) -> tuple[Node, ...]:
    """The indices in a subscript, where ij is two and 2n is one."""
    if syntax and syntax.kind == "term" and syntax.parts[0].kind == "NAME":
        is_run_together = all(part.kind in ("NAME", "NUMBER") for part in syntax.parts)
        return syntax.parts if is_run_together else (syntax,)
    return items(syntax) if syntax else ()


def brackets(syntax: Node) -> str:
    """The pair of brackets around an atom, such as "[)", or "" if it has none."""
    return syntax.parts[0].text + syntax.parts[2].text if syntax.kind == "bracket" else ""


def as_text(syntax: Node) -> str:
    """A syntax tree as plain text, for names and messages."""
    inner = [as_text(part) for part in syntax.parts]
    if syntax.kind == "fraction":
        return f"{inner[1]}/{inner[2]}"
    prefix = {"up": "^", "down": "_"}.get(syntax.kind, "")
    return syntax.text or prefix + {"list": ",", "such_that": "|"}.get(syntax.kind, "").join(inner)


def atom_of(factor: Node) -> Node:
    return unscripted(factor)[0]


def unsigned(term: Node) -> Node:
    return unsigned(term.parts[1]) if term.kind == "signed" else term


def row_as_text(row: Factors) -> str:
    return " ".join(map(as_text, row))


def script_of(scripts: Sequence[Node], kind: str) -> Node | None:
    """What stands in the first script of a kind, which is "up" or "down"."""
    return next((script.parts[0] for script in scripts if script.kind == kind), None)


def call_of(row: Factors, *pairs: str) -> tuple[Node, tuple[Node, ...]] | None:
    """What stands in the brackets that open a row, and the scripts on them."""
    if not row:
        return None
    atom, scripts = unscripted(row[0])
    if atom.kind == "group" and brackets(atom.parts[0]) == "()":
        atom = atom.parts[0]
    if atom.kind == "group" and "group" in pairs:
        return atom.parts[0], scripts
    return (atom.parts[1], scripts) if brackets(atom) in (pairs or ("()", "[]")) else None


def event_of(syntax: Node | None) -> Node | None:
    """A condition without its brackets, or None if it is not a condition."""
    inner = syntax.parts[1] if syntax and brackets(syntax) else syntax
    return inner if inner and items(inner)[0].kind == "chain" else None
