"""Analyses sums, products, relations, sets and scripts, and looks up symbols."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Factors, Name, as_text, atom_of, items, unsigned
from analysis.maths.syntax.vocabulary import BIG_OPERATORS
from analysis.maths.tree import INFINITY, ONE, Node, free_names, node, variable, walk

CONSTANTS = {"e": node("function", ONE, text="exp"), "π": Node("pi"), "∞": INFINITY}


@dataclass(frozen=True)
class BaseAnalyser(ABC):
    """All that the rules for single factors need in order to analyse their operands."""

    scope: Scope
    bound: frozenset[str] = frozenset()  # The variables of enclosing sums, integrals and the like.
    outer: frozenset[str] = frozenset()  # These are free elsewhere, and so are not summed over.
    integrated: str = ""  # The variable of the statement's integral, which [F]_a^b refers to.

    @abstractmethod
    def factor(self, row: Factors) -> tuple[Node, Factors]:
        """The first factor of a row, with any that it acts on, and the rest of the row."""

    def within(self, *names: str) -> Self:
        return replace(self, bound=self.bound | set(names))

    def knows(self, name: str) -> bool:
        return name in self.bound or name in self.scope.symbols

    def read(self, syntax: Node) -> Node:
        match syntax.kind:
            case "sum":
                return self._sum(syntax.parts)
            case "signed":
                value = self.read(syntax.parts[1])
                return node("negate", value) if syntax.parts[0].text == "-" else value
            case "chain":
                relations = [sign.text for sign in syntax.parts[1::2]]
                return node("all", *self.links(syntax.parts[::2], relations))
            case "list" | "such_that":
                raise Unreadable(f"The list “{as_text(syntax)}” stands where one value is needed.")
        return self.product(nodes.factors(syntax))

    def links(self, sides: Sequence[Node], relations: Sequence[str]) -> list[Node]:
        """The comparisons that a chain such as a < b ≤ c makes."""
        found = []
        for left, relation, right in zip(sides, relations, sides[1:], strict=False):
            if relation == "∈":
                found += membership(self.read(left), self.domain(right))
            else:
                found.append(node("compare", self.read(left), self.read(right), text=relation))
        return found

    def domain(self, syntax: Node) -> Node:
        """A range of integers, a finite set or an interval."""
        if syntax.text == r"\mathbb{R}":
            return node("interval", node("negate", INFINITY), INFINITY, text="()")
        pair = nodes.brackets(syntax)
        members = items(syntax.parts[1]) if pair else ()
        dots = [place for place, member in enumerate(members) if member.kind == "DOTS"]
        if pair == "{}" and not dots:
            return node("set", *map(self.read, members))
        if pair == "{}" and dots == [len(members) - 2] and _count_up(members[:-2]):
            return node("range", self.read(members[0]), self.read(members[-1]))
        if pair == "[]" and len(members) == 1:
            return node("range", ONE, self.read(members[0]))
        if pair in ("[]", "[)", "(]", "()") and len(members) == 2:
            return node("interval", *map(self.read, members), text=pair)
        raise Unreadable(f"The set “{as_text(syntax)}” is not an interval or a list of values.")

    def _sum(self, syntax: Sequence[Node]) -> Node:
        for place, term in enumerate(syntax):
            if place and unsigned(term).kind == "DOTS":
                shown = map(self.read, [*syntax[:place], *syntax[place + 1 : place + 2]])
                if place + 1 == len(syntax):
                    return node("geometric", *shown)
                rest = [self._sum(syntax[place + 2 :])] if syntax[place + 2 :] else []
                return node("add", node("dots", *shown, text="sum"), *rest)
        terms: list[Node] = []
        summed: set[str] = set()
        for term in syntax:
            terms.append(self.within(*summed).read(term))
            if stray := sorted(summed & free_names(terms[-1]) - self.bound - self.outer):
                raise Unreadable(
                    f"It is ambiguous whether the sum over {stray[0]} takes in “{as_text(term)}”. "
                    "Put brackets around all that it covers."
                )
            if any(f.text == "sum" for f in map(atom_of, nodes.factors(unsigned(term)))):
                summed |= {part.text for part in walk(terms[-1]) if part.kind == "sum"}
        return node("add", *terms)

    def product(self, row: Factors) -> Node:
        for place, factor in enumerate(row):
            if place and atom_of(factor).text == "at":
                value = Node("group", (Node("term", tuple(row[:place])),))
                bar = self.evaluated(value, nodes.unscripted(factor)[1])
                return self._times(bar, row[place + 1 :])
            if place and factor.kind == "DOTS" and row[place + 1 :]:
                shown = [each for each in row[:place] if each.text not in ("·", "×")]
                last, rest = self.factor(row[place + 1 + (row[place + 1].kind == "TIMES") :])
                return self._times(node("dots", *map(self.read, shown), last, text="prod"), rest)
        value, rest = self.factor(row)
        while rest:
            sign = rest[0].text if rest[0].kind == "TIMES" else ""
            before, tail = row[len(row) - len(rest) - 1], rest[bool(sign) :]
            if before.kind == "NUMBER" and not sign and _is_numeral(tail[0]):
                raise Unreadable(
                    f"“{before.text} {as_text(tail[0])}” is ambiguous without a sign between."
                )
            factor, rest = self.factor(tail)
            following = atom_of(rest[0]) if rest else Node("TIMES")
            if sign == "/" and following.kind != "TIMES" and following.text not in BIG_OPERATORS:
                raise Unreadable(
                    f"It is ambiguous how much of “{nodes.row_as_text(tail)}” is under the /. "
                    r"Use brackets or \frac."
                )
            value = node("divide" if sign == "/" else "multiply", value, factor, text=sign)
        return value

    def _times(self, value: Node, row: Factors) -> Node:
        row = row[1:] if row and row[0].text in ("·", "×") else row
        return node("multiply", value, self.product(row)) if row else value

    def all_of(self, syntax: Node) -> Node:
        return node("all", *map(self.read, items(syntax)))

    def scripted(self, value: Node, scripts: Sequence[Node]) -> Node:
        for script in sorted(scripts, key=lambda script: script.kind != "down"):
            if script.kind == "down":
                value = node("entry", value, *map(self.read, nodes.subscripts(script.parts[0])))
            elif script.text == "⊤" or (script.parts and script.parts[0].text == "T"):
                exponent = [variable("T")] if script.text != "⊤" and self.knows("T") else []
                if value.kind != "tuple":  # With or without a transpose, a tuple is a column.
                    value = node("transpose", value, *exponent)
            elif script.kind == "up" and value is CONSTANTS["e"]:
                value = node("function", self.read(script.parts[0]), text="exp")
            elif script.kind == "up":
                value = node("power", value, self.read(script.parts[0]))
            elif script.text in ("!", "+"):
                value = node("function", value, text="factorial" if script.text == "!" else "pinv")
            else:
                raise Unreadable(f"The mark {script.text} can only follow a declared symbol.")
        return value

    def lookup(self, name: Name) -> tuple[Symbol, list[Node], list[Node]] | None:
        """The symbol that a name refers to, its indices, and the indices of its entry."""
        below, above = list(nodes.subscripts(name.below)), list(nodes.subscripts(name.above))
        is_indexed = any(as_text(index) in self.bound for index in below + above)
        keys: list[tuple[str, list[Node], list[Node]]]
        keys = [(name.label, [], []), (name.family, below + above, [])]
        keys = keys[::-1] if is_indexed else keys
        for stem in (name.stem, rf"\mathbf{{{name.stem}}}") if below else ():
            keys += [(stem + "^", above, below)] if above else [(stem, [], below)]
            keys += [(stem + "_", below, [])] if below[1:] and not above else []
        for key, indices, entry in keys:
            symbol = self.scope.symbols.get(key)
            if key in self.bound and not (symbol and symbol.arguments):
                return Symbol(key, shape=symbol.shape if symbol else ()), [], entry
            is_number = symbol and not symbol.shape and (symbol.is_sampled or symbol.traits)
            if symbol and len(indices) >= len(symbol.indices) and not (entry and is_number):
                count = len(symbol.indices)
                return symbol, indices[:count], indices[count:] + entry
        return None

    def evaluated(self, syntax: Node, scripts: Sequence[Node]) -> Node:
        """The value of [F]_a^b, or of F with a bar after it."""
        name, ends = self.integrated, []
        for end in filter(None, [nodes.script_of(scripts, "down"), nodes.script_of(scripts, "up")]):
            if end.kind == "chain":
                name, end = as_text(end.parts[0]), end.parts[2]
            ends.append(self.read(end))
        if not name or not ends:
            raise Unreadable("The limits of this bracket or bar need their variable, as in x = 0.")
        return node("at", node("ends", *ends), self.within(name).read(syntax), text=name)


def membership(value: Node, domain: Node) -> list[Node]:
    """The comparisons which say that a value lies in a set."""
    if domain.kind == "set":
        return [node("compare", value, domain, text="∈")]
    pair = domain.text if domain.kind == "interval" else "[]"
    low, high = "≥" if pair[0] == "[" else ">", "≤" if pair[1] == "]" else "<"
    ends = zip((low, high), domain.parts, strict=True)
    finite = [(sign, end) for sign, end in ends if INFINITY not in (end, *end.parts)]
    return [node("compare", value, end, text=sign) for sign, end in finite]


def _is_numeral(factor: Node) -> bool:
    is_fraction = factor.kind == "fraction" and factor.parts[0].text == "over"
    parts = factor.parts[1:] if is_fraction else [atom_of(factor)]
    return all(part.kind == "NUMBER" for part in parts)


def _count_up(members: Sequence[Node]) -> bool:
    return bool(members) and all(
        a.text.isdigit() and b.text == str(int(a.text) + 1) for a, b in pairwise(members)
    )
