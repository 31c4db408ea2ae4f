"""Finds the formulas, the comments about them and the macros in a Markdown text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from analysis import markdown

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
MACRO = re.compile(
    rf"\\(?P<how>(?:re)?newcommand|providecommand|DeclareMathOperator|def)\*?\s*"
    rf"\{{?(?P<name>\\[a-zA-Z]+)\}}?\s*(?:\[(?P<count>\d)\]\s*)?(?P<body>{BRACED})"
)
COMMENT = re.compile(
    r"\s*(?:(?P<bare>check maths|argued|assumed)\s*$"
    r"|(?P<word>given|assume|means|from the run|argued(?: steps? [\d, ]+)?)\s*:)",
    re.IGNORECASE,
)


class Piece(NamedTuple):
    """A formula or a comment. `tex` is its content, which begins at `offset`."""

    kind: Literal["displayed", "inline", "comment"]
    start: int
    end: int
    tex: str
    offset: int
    label: str | None = None
    keyword: str = ""


class Macro(NamedTuple):
    """A command that the author defined."""

    arguments: int
    body: str


def pieces(text: str) -> Iterator[Piece]:
    """Yield the displayed formulas, the inline ones in answers and our comments, in order."""
    answers = [div for div in markdown.divs(text) if "answer" in div.classes]
    for kind, start, end, tex, offset, label, _ in markdown.tokens(text):
        if kind == "displayed":
            yield Piece("displayed", start, end, tex, offset, label or None)
        elif kind == "inline" and any(div.start < start < div.end for div in answers):
            yield Piece("inline", start, end, tex, offset)
        elif kind == "comment" and (head := COMMENT.match(tex)):
            keyword = (head["bare"] or head["word"]).lower()
            yield Piece(
                "comment", start, end, tex[head.end() :], offset + head.end(), None, keyword
            )


def macros(text: str) -> dict[str, Macro]:
    """Return the commands that a text defines outside its code, inside a formula or not."""
    prose = markdown.without(text, ("code", "inline_code"))
    return {
        found["name"]: Macro(
            int(found["count"] or 0),
            rf"\operatorname{found['body']}" if "Operator" in found["how"] else found["body"][1:-1],
        )
        for found in MACRO.finditer(prose)
    }
