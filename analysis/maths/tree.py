"""The node of a syntax tree (what was written) and of an expression tree (what it means).

A claim's `repr` seeds its points, so renaming `Node`, a field or a kind changes the figures that
reports print.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# The text of such a node is its variable, which is bound in every part but the first.
BINDERS = {"sum", "prod", "min", "max", "argmin", "argmax", "integral", "limit", "at"}


class Node(NamedTuple):
    """An operation, its operands, and the name, number or sign that goes with it."""

    kind: str
    parts: tuple["Node", ...] = ()
    text: str = ""


def node(kind: str, *parts: Node, text: str = "") -> Node:
    return Node(kind, parts, text)


def number(value: int | str) -> Node:
    return Node("number", (), str(value))


def variable(name: str) -> Node:
    """A symbol that has no indices or arguments."""
    return Node("symbol", (), name)


ZERO, ONE, INFINITY, TRUE = number(0), number(1), number("Infinity"), Node("all")


def walk(tree: Node) -> Iterator[Node]:
    yield tree
    for part in tree.parts:
        yield from walk(part)


@lru_cache(maxsize=4096)
def free_names(tree: Node) -> frozenset[str]:
    """The symbols that a tree uses and does not bind itself."""
    names = {tree.text} if tree.kind in ("symbol", "callable") else set()
    for place, part in enumerate(tree.parts):
        names |= free_names(part) - ({tree.text} if place and tree.kind in BINDERS else set())
    return frozenset(names)


def has_moment(tree: Node) -> bool:
    """Whether a tree takes an expectation, a probability or a covariance."""
    return any(part.kind in ("mean", "covariance") for part in walk(tree))
