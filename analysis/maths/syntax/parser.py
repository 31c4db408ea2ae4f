"""The parser: turns the tokens of one side of a step into a syntax tree."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import lark
from lark.lexer import Lexer

from analysis.maths.errors import Unreadable
from analysis.maths.syntax.tokens import Token
from analysis.maths.syntax.vocabulary import word_set
from analysis.maths.tree import Node

MOST_TOKENS = 1000
KEPT = word_set(
    "NUMBER NAME OPERATOR DOTS RELATION SIGN TIMES MARK OPEN CLOSE INFIX FRACTION BEGIN"
)
CASE_WORDS = re.compile(r"\W*(if|for|when|otherwise|else|o\.w|and)\W*")
Pairs = tuple[tuple[str, str], ...]


def parse(tokens: Sequence[Token]) -> Node:
    """The kinds of the tree's nodes are the rules and terminals of grammar.lark."""
    if not tokens:
        raise Unreadable("One side of this step is empty.")
    if len(tokens) > MOST_TOKENS:
        raise Unreadable("One side of this step is too long to check.")
    for token in tokens:
        if token.kind == "UNKNOWN":
            raise Unreadable(f"The notation {token.text} is not one that can be checked.")
    return _parsed(tuple(_without_case_words(tokens)))


def _without_case_words(tokens: Sequence[Token]) -> Iterator[tuple[str, str]]:
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        if token.kind == "TEXT" and (found := CASE_WORDS.fullmatch(token.text)):
            if found[1] in ("otherwise", "else", "o.w"):
                yield "NUMBER", "1"
            elif found[1] == "and":
                yield "COMMA", ","
        elif token.kind not in ("COMMA", "STOP") or following.kind not in ("COLUMN", "ROW", "END"):
            yield ("NAME", token.text.strip()) if token.kind == "TEXT" else token[:2]


@lru_cache(maxsize=4096)
def _parsed(pairs: Pairs) -> Node:
    try:
        return _node(_parser().parse(pairs))
    except lark.UnexpectedToken as error:
        if error.token.type != "$END":
            raise Unreadable(f"The “{error.token}” cannot be read where it stands.") from None
        lacks = "its dx" if ("INTEGRAL", "∫") in pairs else "a closing bracket or an operand"
        raise Unreadable(f"One side of this step ends too soon. It may lack {lacks}.") from None


class _TokenFeed(Lexer):
    """Hands Lark the tokens that we already have."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, pairs: Pairs) -> Iterator[lark.Token]:  # type: ignore[override]
        for kind, text in pairs:
            yield lark.Token(kind if kind in KEPT else f"_{kind}", text)


@cache
def _parser() -> Any:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer=_TokenFeed, maybe_placeholders=False)


def _node(parsed: lark.Tree[lark.Token] | lark.Token) -> Node:
    if isinstance(parsed, lark.Token):
        return Node(parsed.type, (), str(parsed))
    return Node(str(parsed.data), tuple(map(_node, parsed.children)))
