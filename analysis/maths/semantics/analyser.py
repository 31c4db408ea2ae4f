"""Decides what a typed tree means, given the declarations. It refuses to guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from analysis.maths.errors import Unreadable
from analysis.maths.semantics import built_ins, calculus
from analysis.maths.semantics.built_ins import CONSTANTS, INDICATORS
from analysis.maths.semantics.scope import Scope, Symbol
from analysis.maths.syntax.nodes import (
    Factors,
    Name,
    atom_of,
    brackets,
    call_of,
    event_of,
    factors,
    items,
    name_of,
    script_of,
    spelled,
    spelled_row,
    subscripts,
    unscripted,
    unsigned,
)
from analysis.maths.syntax.vocabulary import BIG_OPERATORS
from analysis.maths.tree import INFINITY, ONE, Node, free_names, node, number, variable, walk

ENCLOSURES = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceil"}


@dataclass(frozen=True)
class Reader:
    """Reads typed trees.

    Attributes:
        scope: The declarations.
        bound: The variables of the sums, integrals and definitions around this place.
        outer: Indices that are free elsewhere in the statement, and so are not summed over.
        integrated: The variable of the statement's integral, which [F]_a^b refers to.
    """

    scope: Scope
    bound: frozenset[str] = frozenset()
    outer: frozenset[str] = frozenset()
    integrated: str = ""

    def within(self, *names: str) -> "Reader":
        """Return a reader for which these variables are bound too."""
        return replace(self, bound=self.bound | set(names))

    def knows(self, name: str) -> bool:
        """Return whether a symbol is declared or bound."""
        return name in self.bound or name in self.scope.symbols

    def read(self, typed: Node) -> Node:
        """Return the meaning of a typed tree.

        Raises:
            Unreadable: If it holds an undeclared symbol, or unknown or ambiguous notation.
        """
        match typed.kind:
            case "sum":
                return self._sum(typed.parts)
            case "signed":
                value = self.read(typed.parts[1])
                return node("negate", value) if typed.parts[0].text == "-" else value
            case "chain":
                return node(
                    "all", *self.links(typed.parts[::2], [r.text for r in typed.parts[1::2]])
                )
            case "list" | "such_that":
                raise Unreadable(f"The list “{spelled(typed)}” stands where one value is needed.")
        return self.product(factors(typed))

    def links(self, sides: Sequence[Node], relations: Sequence[str]) -> list[Node]:
        """Return the comparisons that a typed chain makes."""
        found = []
        for left, relation, right in zip(sides, relations, sides[1:], strict=False):
            if relation == "∈":
                found += membership(self.read(left), self.domain(right))
            else:
                found.append(node("compare", self.read(left), self.read(right), text=relation))
        return found

    def domain(self, typed: Node) -> Node:
        """Return the meaning of a typed set: a range, a finite set or an interval."""
        if typed.text == r"\mathbb{R}":
            return node("interval", node("negate", INFINITY), INFINITY, text="()")
        pair = brackets(typed)
        members = items(typed.parts[1]) if pair else ()
        dots = [place for place, member in enumerate(members) if member.kind == "DOTS"]
        if pair == "{}" and not dots:
            return node("set", *map(self.read, members))
        if pair == "{}" and dots == [len(members) - 2] and _count_up(members[:-2]):
            return node("range", self.read(members[0]), self.read(members[-1]))
        if pair == "[]" and len(members) == 1:
            return node("range", ONE, self.read(members[0]))
        if pair in ("[]", "[)", "(]", "()") and len(members) == 2:
            return node("interval", *map(self.read, members), text=pair)
        raise Unreadable(f"The set “{spelled(typed)}” is not an interval or a list of values.")

    def _sum(self, typed: Sequence[Node]) -> Node:
        for place, term in enumerate(typed):
            if place and unsigned(term).kind == "DOTS":
                shown = map(self.read, [*typed[:place], *typed[place + 1 : place + 2]])
                if place + 1 == len(typed):
                    return node("geometric", *shown)
                rest = [self._sum(typed[place + 2 :])] if typed[place + 2 :] else []
                return node("add", node("dots", *shown, text="sum"), *rest)
        terms: list[Node] = []
        summed: set[str] = set()
        for term in typed:
            terms.append(self.within(*summed).read(term))
            if stray := sorted(summed & free_names(terms[-1]) - self.bound - self.outer):
                raise Unreadable(
                    f"It is ambiguous whether the sum over {stray[0]} takes in “{spelled(term)}”. "
                    "Put brackets around all that it covers."
                )
            if any(f.text == "sum" for f in map(atom_of, factors(unsigned(term)))):
                summed |= {part.text for part in walk(terms[-1]) if part.kind == "sum"}
        return node("add", *terms)

    def product(self, row: Factors) -> Node:
        """Return the meaning of a row of typed factors."""
        for place, factor in enumerate(row):
            if place and atom_of(factor).text == "at":
                value = Node("group", (Node("term", tuple(row[:place])),))
                bar = calculus.evaluated(self, value, unscripted(factor)[1])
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
                    f"“{before.text} {spelled(tail[0])}” is ambiguous without a sign between."
                )
            factor, rest = self.factor(tail)
            following = atom_of(rest[0]) if rest else Node("TIMES")
            if sign == "/" and following.kind != "TIMES" and following.text not in BIG_OPERATORS:
                raise Unreadable(
                    f"It is ambiguous how much of “{spelled_row(tail)}” is under the /. "
                    r"Use brackets or \frac."
                )
            value = node("divide" if sign == "/" else "multiply", value, factor, text=sign)
        return value

    def _times(self, value: Node, row: Factors) -> Node:
        row = row[1:] if row and row[0].text in ("·", "×") else row
        return node("multiply", value, self.product(row)) if row else value

    def factor(self, row: Factors) -> tuple[Node, Factors]:
        """Return the meaning of a row's first factor, with any that it acts on, and the rest."""
        if not row or row[0].kind == "TIMES":
            raise Unreadable("An operator has nothing to act on.")
        (atom, scripts), rest = unscripted(row[0]), row[1:]
        if name := name_of(row[0]):
            return self._named(name, rest)
        if atom.kind == "OPERATOR":
            return built_ins.operator(self, atom.text, scripts, rest)
        if atom.kind == "fraction" and (derivative := calculus.leibniz(self, atom, rest)):
            return self.scripted(derivative[0], scripts), derivative[1]
        if atom.text == "1" and event_of(script_of(scripts, "down")):
            return self._named(Name(INDICATORS[0], script_of(scripts, "down"), None, ()), rest)
        if brackets(atom) == "‖‖":
            order = script_of(scripts, "down") or Node("NUMBER", (), "2")
            degree = number(2) if order.text == "F" else self.read(order)
            kind = "frobenius" if order.text == "F" else "norm"
            value = node(kind, self.read(atom.parts[1]), degree)
            return self.scripted(value, [s for s in scripts if s.kind != "down"]), rest
        if brackets(atom) == "[]" and script_of(scripts, "down") and script_of(scripts, "up"):
            return calculus.evaluated(self, atom, scripts), rest
        return self.scripted(self.atom(atom), scripts), rest

    def atom(self, atom: Node) -> Node:
        """Return the meaning of a typed atom that is not a name or an operator."""
        match atom.kind:
            case "NUMBER":
                return number(atom.text)
            case "group":
                return self.read(atom.parts[0])
            case "signed":
                return self.read(atom)
            case "fraction" | "infix":
                sign, above, below = atom.parts
                sign, above = (above, sign) if atom.kind == "infix" else (sign, above)
                kind = "divide" if sign.text == "over" else "choose"
                return node(kind, self.read(above), self.read(below))
            case "root":
                return node("root", *map(self.read, atom.parts))
            case "bracket":
                return self._bracket(brackets(atom), atom.parts[1])
            case "integral":
                return calculus.integral(self, atom.parts)
            case "grid":
                return self._grid(atom.parts[0].text, [r.parts for r in atom.parts[1:] if r.parts])
        raise Unreadable(r"The dots cannot be read here. Use \sum or \prod.")

    def _bracket(self, pair: str, inner: Node) -> Node:
        if pair in ENCLOSURES:
            return node("function", self.read(inner), text=ENCLOSURES[pair])
        if pair == "⟨⟩" and len(items(inner)) == 2:
            return node("inner", *map(self.read, items(inner)))
        if pair not in ("()", "[]", "{}", ".."):
            raise Unreadable(
                f"The brackets {pair[0]} and {pair[1]} do not make a pair that is known."
            )
        if inner.kind == "list" and pair != "{}":
            return node("tuple", *map(self.read, inner.parts))
        return self.read(inner)

    def _grid(self, style: str, rows: list[tuple[Node, ...]]) -> Node:
        widths = {len(row) for row in rows}
        if len(widths) != 1 or ("cases" in style and widths != {2}):
            raise Unreadable(f"The rows of this {style} do not have the right number of columns.")
        if "cases" in style:
            return node("cases", *(node("case", self.read(v), self.all_of(c)) for v, c in rows))
        matrix = node("matrix", *(node("row", *map(self.read, row)) for row in rows))
        return node("function", matrix, text="det") if style == "vmatrix" else matrix

    def all_of(self, typed: Node) -> Node:
        """Return the condition that every member of a typed list holds."""
        return node("all", *map(self.read, items(typed)))

    def scripted(self, value: Node, scripts: Sequence[Node]) -> Node:
        """Return a value with its subscripts, superscripts and marks applied."""
        for script in sorted(scripts, key=lambda script: script.kind != "down"):
            if script.kind == "down":
                value = node("entry", value, *map(self.read, subscripts(script.parts[0])))
            elif script.text == "⊤" or (script.parts and script.parts[0].text == "T"):
                is_power = script.text != "⊤" and self.knows("T")
                if value.kind != "tuple":  # With or without a transpose, a tuple is a column.
                    value = node("transpose", value, *[variable("T")] * is_power)
            elif script.kind == "up" and value is CONSTANTS["e"]:
                value = node("function", self.read(script.parts[0]), text="exp")
            elif script.kind == "up":
                value = node("power", value, self.read(script.parts[0]))
            elif script.text in ("!", "+"):
                value = node("function", value, text="factorial" if script.text == "!" else "pinv")
            else:
                raise Unreadable(f"The mark {script.text} can only follow a declared symbol.")
        return value

    def symbol(self, name: Name) -> tuple[Symbol, list[Node], list[Node]] | None:
        """Return the symbol that a name refers to, its typed indices, and those of its entry."""
        below, above = list(subscripts(name.below)), list(subscripts(name.above))
        is_indexed = any(spelled(index) in self.bound for index in below + above)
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
            is_number = symbol and not symbol.shape and (symbol.is_drawn or symbol.traits)
            if symbol and len(indices) >= len(symbol.indices) and not (entry and is_number):
                count = len(symbol.indices)
                return symbol, indices[:count], indices[count:] + entry
        return None

    def _named(self, name: Name, rest: Factors) -> tuple[Node, Factors]:
        call = call_of(rest)
        if call and (key := name.label + spelled(atom_of(rest[0]))) in self.scope.symbols:
            return self.scripted(variable(key), [*name.rest, *call[1]]), rest[1:]
        if found := self.symbol(name):
            return self._use(*found, name.rest, rest)
        plain = name._replace(stem=name.stem.rstrip("'"))
        if (found := self.symbol(plain)) and len(found[0].arguments) == 1:
            return self._use(*found, name.rest, rest, order=len(name.stem) - len(plain.stem))
        if name.above:
            power = Node("up", (name.above,))
            return self._named(name._replace(above=None, rest=(power, *name.rest)), rest)
        return built_ins.built_in(self, name, rest)

    def _use(
        self,
        symbol: Symbol,
        indices: list[Node],
        entry: list[Node],
        scripts: Sequence[Node],
        rest: Factors,
        order: int = 0,
    ) -> tuple[Node, Factors]:
        given = [self.read(index) for index in indices]
        if symbol.arguments and (call := call_of(rest)):
            if any(script.parts and script.parts[0].kind == "signed" for script in scripts):
                raise Unreadable(f"A negative power of the function {symbol.name} is ambiguous.")
            if len(items(call[0])) != len(symbol.arguments) and symbol.arguments != ("…",):
                raise Unreadable(
                    f"The function {symbol.name} was declared as a function of "
                    f"{', '.join(symbol.arguments)}, but is given “{spelled(call[0])}”."
                )
            terms = call[0].parts if call[0].kind == "sum" else ()
            if any(unsigned(term).text == symbol.name for term in terms):
                raise Unreadable(
                    f"“{symbol.name}({spelled(call[0])})” is ambiguous, since it may be a call or "
                    f"a product. Give every {symbol.name} its argument."
                )
            given += map(self.read, items(call[0]))
            scripts, rest = [*scripts, *call[1]], rest[1:]
        elif symbol.arguments and not order and symbol.in_run and not indices:
            return Node("callable", (), symbol.name), rest
        elif not all(map(self.knows, symbol.arguments)):
            raise Unreadable(f"The function {symbol.name} needs its arguments here.")
        else:
            given += map(variable, symbol.arguments)
        value = node("symbol", *given, text=symbol.name)
        value = calculus.derivative_at(value, order) if order else value
        value = node("entry", value, *map(self.read, entry)) if entry else value
        return self.scripted(value, scripts), rest


def membership(value: Node, domain: Node) -> list[Node]:
    """Return the comparisons which say that a value lies in a set."""
    if domain.kind == "set":
        return [node("compare", value, domain, text="∈")]
    pair = domain.text if domain.kind == "interval" else "[]"
    low, high = "≥" if pair[0] == "[" else ">", "≤" if pair[1] == "]" else "<"
    ends = zip((low, high), domain.parts, strict=True)
    return [
        node("compare", value, end, text=sign)
        for sign, end in ends
        if INFINITY not in (end, *end.parts)
    ]


def _is_numeral(factor: Node) -> bool:
    is_fraction = factor.kind == "fraction" and factor.parts[0].text == "over"
    return all(
        part.kind == "NUMBER" for part in (factor.parts[1:] if is_fraction else [atom_of(factor)])
    )


def _count_up(members: Sequence[Node]) -> bool:
    return bool(members) and all(
        a.text.isdigit() and b.text == str(int(a.text) + 1) for a, b in pairwise(members)
    )
