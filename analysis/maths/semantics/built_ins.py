"""Analyses the constants, functions and operators that need no declaration."""

from collections.abc import Sequence

from analysis.maths.errors import Unreadable
from analysis.maths.semantics import big_operators, calculus
from analysis.maths.semantics.expressions import CONSTANTS, BaseAnalyser
from analysis.maths.syntax import nodes
from analysis.maths.syntax.nodes import Factors, Name, as_text, atom_of, call_of, items
from analysis.maths.syntax.vocabulary import BIG_OPERATORS, FUNCTIONS
from analysis.maths.tree import Node, node

IDENTITIES = ("I", r"\mathbf{I}")
INDICATORS = (r"\mathbf{1}", r"\mathbb{1}", r"\mathbb{I}", *IDENTITIES)
MOMENTS = {
    **dict.fromkeys(["E", r"\mathbb{E}", r"\mathbf{E}", "P", r"\mathbb{P}", "Pr"], "mean"),
    **dict.fromkeys(["Var", "var", r"\mathbb{V}", "Cov", "cov"], "covariance"),
}


def built_in(analyser: BaseAnalyser, name: Name, rest: Factors) -> tuple[Node, Factors]:
    call = call_of(rest, "()", "[]", "{}")
    if name.stem in INDICATORS and (event := nodes.event_of(name.below)):
        return analyser.scripted(analyser.all_of(event), name.rest), rest
    if name.stem in INDICATORS and call and nodes.event_of(call[0]):
        return analyser.scripted(analyser.all_of(call[0]), call[1]), rest[1:]
    if name.stem in IDENTITIES:
        size = [analyser.read(name.below)] if name.below else []
        return analyser.scripted(node("identity", *size), name.rest), rest
    if name.label in CONSTANTS:
        return analyser.scripted(CONSTANTS[name.label], name.rest), rest
    if name.stem == "δ" and len(indices := nodes.subscripts(name.below)) == 2:
        is_diagonal = node("compare", *map(analyser.read, indices), text="=")
        return analyser.scripted(is_diagonal, name.rest), rest
    if name.stem == "Γ" and call:
        return _function(analyser, "gamma", name.rest, rest)
    if name.stem in MOMENTS and call:
        return analyser.scripted(_moment(analyser, name, call[0]), [*name.rest, *call[1]]), rest[1:]
    if name.stem in MOMENTS and len(name.stem) > 1:
        raise Unreadable(f"What {name.stem} acts on must stand in brackets.")
    example = f"{name.label}(x) = x^2" if call else rf"{name.label} \in \mathbb{{R}}"
    raise Unreadable(
        f"The symbol {name.label} has not been declared. "
        f"Say what it is, as in <!-- given: {example} -->."
    )


def operator(
    analyser: BaseAnalyser, word: str, scripts: Sequence[Node], rest: Factors
) -> tuple[Node, Factors]:
    below, above = nodes.script_of(scripts, "down"), nodes.script_of(scripts, "up")
    if word == "arg" and rest and atom_of(rest[0]).text in ("min", "max"):
        optimum, its_scripts = nodes.unscripted(rest[0])
        return operator(analyser, word + optimum.text, its_scripts, rest[1:])
    if word in FUNCTIONS:
        return _function(analyser, word, scripts, rest)
    if word == "Pr":
        return built_in(analyser, Name(word, None, None, ()), rest)
    if word in ("min", "max") and not below and (call := call_of(rest, "()", "[]", "{}")):
        value = node("extreme", *map(analyser.read, items(call[0])), text=word)
        return analyser.scripted(value, call[1]), rest[1:]
    if word == "nabla" or (word == "partial" and below):
        return calculus.gradient(analyser, below, above, rest)
    if word == "lim" and below:
        return calculus.limit(analyser, below, rest), ()
    if word in ("sum", "prod") and not below:
        below = big_operators.only_index(analyser, rest)
    if word in BIG_OPERATORS and below:
        kind = {"inf": "min", "sup": "max"}.get(word, word)
        return big_operators.big_operator(analyser, kind, below, above, rest)
    raise Unreadable(rf"This \{word} does not say which variable it acts on.")


def _moment(analyser: BaseAnalyser, name: Name, inner: Node) -> Node:
    subject, *known = inner.parts if inner.kind == "such_that" else (inner,)
    given = node("given", *(analyser.read(item) for part in known for item in items(part)))
    # A subscript such as the D of E_D says nothing unless it is declared.
    declared = [item for item in nodes.subscripts(name.below) if analyser.knows(as_text(item))]
    all_declared = len(declared) == len(nodes.subscripts(name.below))
    over = node("over", *map(analyser.read, declared if all_declared else ()))
    values = [analyser.read(item) for item in items(subject)]
    if "P" in name.stem:
        if values[0].kind != "all":  # In P(A | B), both are events.
            given = node("given", node("all", *given.parts))
        return node("mean", node("all", *values), given, over)
    if len(values) != (2 if name.stem.lower() == "cov" else 1):
        raise Unreadable(f"{name.stem} is given the wrong number of arguments.")
    return node(MOMENTS[name.stem], *values, given, over)


def _function(
    analyser: BaseAnalyser, word: str, scripts: Sequence[Node], rest: Factors
) -> tuple[Node, Factors]:
    base = nodes.script_of(scripts, "down") if word == "log" else None
    after = [script for script in scripts if not (base and script.kind == "down")]
    if any(script.parts and script.parts[0].kind == "signed" for script in after):
        raise Unreadable(rf"A negative power of \{word} is ambiguous. Use \arc{word} or \frac.")
    if call := call_of(rest, "()", "[]", "{}", "group"):
        if word in ("ln", "log") and call[1]:
            raise Unreadable(
                f"In “{word} {as_text(rest[0])}” it is ambiguous whether the logarithm is "
                "taken first or last. Add brackets."
            )
        argument, after, rest = analyser.read(call[0]), [*after, *call[1]], rest[1:]
    else:
        argument, rest = _bare_argument(analyser, word, rest)
    value = node("function", argument, text=word)
    if base:
        value = node("divide", value, node("function", analyser.read(base), text=word))
    return analyser.scripted(value, after), rest


def _bare_argument(analyser: BaseAnalyser, word: str, row: Factors) -> tuple[Node, Factors]:
    r"""`\ln 2\pi` and `\sin x \cos x` have one reading each, but `\ln x / 2` has two."""
    value, rest = analyser.factor(row)
    is_simple = atom_of(row[0]).kind in ("NAME", "NUMBER") and len(rest) == len(row) - 1
    while rest and (rest[0].text == "/" or atom_of(rest[0]).kind not in ("TIMES", "OPERATOR")):
        if not is_simple or atom_of(rest[0]).kind not in ("NAME", "root"):
            raise Unreadable(
                rf"It is ambiguous how much of “{nodes.row_as_text(row)}” the \{word} acts on. "
                "Put its argument in brackets."
            )
        factor, rest = analyser.factor(rest)
        value = node("multiply", value, factor)
    return value, rest
