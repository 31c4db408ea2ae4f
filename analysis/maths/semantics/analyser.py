"""Analyses single factors: symbols, calls, brackets and matrices. Ambiguity is an error."""

from collections.abc import Sequence

from analysis.maths.errors import Unreadable
from analysis.maths.semantics import built_ins, calculus
from analysis.maths.semantics.built_ins import INDICATORS
from analysis.maths.semantics.expressions import BaseAnalyser
from analysis.maths.semantics.scope import Symbol
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Factors, Name, as_text, brackets, items, script_of
from analysis.maths.tree import Node, node, number, variable

ENCLOSURES = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceil"}


class Analyser(BaseAnalyser):
    def factor(self, row: Factors) -> tuple[Node, Factors]:
        if not row or row[0].kind == "TIMES":
            raise Unreadable("An operator has nothing to act on.")
        (atom, scripts), rest = nodes.unscripted(row[0]), row[1:]
        if name := nodes.name_of(row[0]):
            return self._named(name, rest)
        if atom.kind == "OPERATOR":
            return built_ins.operator(self, atom.text, scripts, rest)
        if atom.kind == "fraction" and (derivative := calculus.leibniz(self, atom, rest)):
            return self.scripted(derivative[0], scripts), derivative[1]
        if atom.text == "1" and nodes.event_of(script_of(scripts, "down")):
            return self._named(Name(INDICATORS[0], script_of(scripts, "down"), None, ()), rest)
        if brackets(atom) == "‖‖":
            order = script_of(scripts, "down") or Node("NUMBER", (), "2")
            degree = number(2) if order.text == "F" else self.read(order)
            kind = "frobenius" if order.text == "F" else "norm"
            value = node(kind, self.read(atom.parts[1]), degree)
            return self.scripted(value, [s for s in scripts if s.kind != "down"]), rest
        if brackets(atom) == "[]" and script_of(scripts, "down") and script_of(scripts, "up"):
            return self.evaluated(atom, scripts), rest
        return self.scripted(self.atom(atom), scripts), rest

    def atom(self, atom: Node) -> Node:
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

    def _named(self, name: Name, rest: Factors) -> tuple[Node, Factors]:
        call = nodes.call_of(rest)
        if call and (key := name.label + as_text(nodes.atom_of(rest[0]))) in self.scope.symbols:
            return self.scripted(variable(key), [*name.rest, *call[1]]), rest[1:]
        if found := self.lookup(name):
            return self._use(*found, name.rest, rest)
        plain = name._replace(stem=name.stem.rstrip("'"))
        if (found := self.lookup(plain)) and len(found[0].arguments) == 1:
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
        if symbol.arguments and (call := nodes.call_of(rest)):
            if any(script.parts and script.parts[0].kind == "signed" for script in scripts):
                raise Unreadable(f"A negative power of the function {symbol.name} is ambiguous.")
            if len(items(call[0])) != len(symbol.arguments) and symbol.arguments != ("…",):
                raise Unreadable(
                    f"The function {symbol.name} was declared as a function of "
                    f"{', '.join(symbol.arguments)}, but is given “{as_text(call[0])}”."
                )
            terms = call[0].parts if call[0].kind == "sum" else ()
            if any(nodes.unsigned(term).text == symbol.name for term in terms):
                raise Unreadable(
                    f"“{symbol.name}({as_text(call[0])})” is ambiguous, since it may be a call or "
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
