"""Analyses what a symbol is sampled from: a set, as in x ∈ ℝ, or a distribution, as in X ∼ N."""

import re
from dataclasses import replace

from analysis.maths.errors import Unreadable
from analysis.maths.semantics.analyser import Analyser
from analysis.maths.semantics.expressions import membership
from analysis.maths.semantics.scope import INTEGER, Scope, Symbol
from analysis.maths.syntax.nodes import brackets, factors, items, unscripted
from analysis.maths.syntax.parser import parse
from analysis.maths.syntax.tokens import Token
from analysis.maths.tree import ZERO, Node, node, walk

REALS, INTEGERS, NATURALS = r"\mathbb{R}", r"\mathbb{Z}", r"\mathbb{N}"
SIGNS = {"+": ">", "_{+}": "≥", "_{++}": ">", "_{>0}": ">", "_{≥0}": "≥", "_{0}": "≥"}
# The number of parameters of each distribution. The two with none are arbitrary ones.
ARITIES = {"normal": 2, "uniform": 2, "exponential": 1, "bernoulli": 1, "binomial": 2, "poisson": 1}
ARITIES |= {"any": 0, "random": 0}


def with_set(symbol: Symbol, tokens: list[Token], scope: Scope) -> Scope:
    r"""The scope in which a symbol is sampled from a set such as [0, 1) or \mathbb{R}^d."""
    sign, tokens = _without_sign(tokens)
    base, scripts = unscripted(parse(tokens))
    if [script.kind for script in scripts] not in ([], ["up"]):
        raise Unreadable(f"The set that {symbol.name} belongs to is not one that is known.")
    sizes = _sizes(scripts[0].parts[0]) if scripts else []
    counted = [*sizes, base] if _is_range(base) else sizes
    scope = scope.with_integers(p.text for tree in counted for p in walk(tree) if p.kind == "NAME")
    analyser = Analyser(scope).within(*symbol.parameters)
    choices, limits = None, []
    if base.text in (REALS, INTEGERS, NATURALS):
        sign = sign or (">" if base.text == NATURALS else "")
        is_integer, limits = base.text != REALS, [(sign, ZERO)] if sign else []
    elif (domain := analyser.domain(base)).kind == "set":
        parts = [part for member in domain.parts for part in walk(member)]
        is_integer, choices = all(p.kind == "negate" or p.text.isdigit() for p in parts), domain
    else:
        is_integer = domain.kind == "range"
        limits = [(link.text, link.parts[1]) for link in membership(ZERO, domain)]
    symbol = replace(
        symbol,
        shape=tuple(map(analyser.read, sizes)),
        choices=choices,
        limits=(*symbol.limits, *limits),
        traits=symbol.traits - {"implied"} | (INTEGER if is_integer else frozenset()),
    )
    if symbol.name in scope.dependencies([*symbol.shape, *(end for _, end in limits)]):
        raise Unreadable(f"The range of {symbol.name} depends on {symbol.name} itself.")
    return scope.with_symbol(symbol)


def with_distribution(symbol: Symbol, tokens: list[Token], scope: Scope) -> Scope:
    """The scope in which a symbol has a distribution, whose name may be abbreviated."""
    first, *rest = factors(parse(tokens))
    given = items(rest[0].parts[1]) if len(rest) == 1 and brackets(rest[0]) else ()
    start = re.sub(r"\\math\w+|\W", "", first.text).lower()
    names = [name for name in ARITIES if name.startswith(start) and ARITIES[name] == len(given)]
    if len(names) != 1 or start == "b" or (given and symbol.shape) or (rest and not given):
        raise Unreadable(
            f"The distribution of {symbol.name} is not known. Use Normal(mean, variance), "
            "Uniform(a, b), Exponential(rate), Bernoulli(p), Binomial(n, p) or Poisson(rate) "
            r"for a number, or \text{any}."
        )
    parameters = map(Analyser(scope).within(*symbol.parameters).read, given)
    distribution = node("distribution", *parameters, text=names[0])
    return scope.with_symbol(replace(symbol, distribution=distribution))


def _without_sign(tokens: list[Token]) -> tuple[str, list[Token]]:
    r"""Takes the sign off a set such as \mathbb{R}_{>0}^d."""
    if tokens and tokens[0].text in (REALS, INTEGERS, NATURALS):
        for start in range(1, min(len(tokens), 12)):
            for end in (start + 1, start + 4, start + 5):
                sign = SIGNS.get("".join(token.text for token in tokens[start:end]))
                if sign and tokens[start].kind in ("MARK", "DOWN"):
                    return sign, tokens[:start] + tokens[end:]
    return "", tokens


def _sizes(syntax: Node) -> list[Node]:
    row = factors(syntax)
    sizes = [row[0], row[2]] if len(row) == 3 and row[1].text == "×" else [syntax]
    if any(part.text == "×" for size in sizes for part in factors(size)):
        raise Unreadable(r"A size must be written as n or n \times d, with brackets if needed.")
    return sizes


def _is_range(syntax: Node) -> bool:
    is_short = brackets(syntax) == "[]" and not syntax.parts[1].parts
    return is_short or any(part.kind == "DOTS" for part in walk(syntax))
