"""A scanner for Pandoc's Markdown, which finds its code, comments, headings, divs and formulas."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

# Each alternative's outermost group names its kind of token.
TOKEN = re.compile(
    r"""
      (?P<front_matter> \A---[ \r]*\n .*? \n---[ \r]*$ )
    | (?P<code> ^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}) (?P<language>[^\n]*)\n?
        (?P<code_text>.*?) (?:^[ \t>]*(?P=fence)[`~]*[ \t]*(?=\r?$)|\Z) )
    | (?P<inline_code> (?P<ticks>`++) (?:(?!\n\s*\n).)+? (?P=ticks) )
    | (?P<comment> <!-- (?P<comment_text>.*?) (?:-->|\Z) )
    | (?P<div> ^(?:[ \t>]|(?:[-+*:~]|\(?[\w\#@]+[.)])[ \t])* :{3,} (?P<div_text>[^\n]*) )
    | (?P<html_div> (?P<html_div_text><div\b[^>]*>) | </div> )
    | (?P<heading> ^(?P<hashes>\#{1,6})[ ]+ (?=(?P<title>[^\n]*))
        | (?<=\n\n) (?=(?P<underlined>\w[^\n]*)\n(?P<rule>=+|-+)$) . )
    | (?P<displayed> (?: \$\$ (?P<dollars>.+?) \$\$
        | \\\[ (?P<brackets>(?:(?!\n\s*\n|\\\[).)+?) \\\]
        | (?P<environment>\\begin\{(?P<name>(?:align(?:at)?|equation|gather|multline|eqnarray)\*?)\}
            .*? (?:\\end\{(?P=name)\}|\Z))
      ) (?:\s*\{\#(?P<label>eq-[\w.:-]+)[^}\n]*\})? )
    | (?P<inline> \$ (?P<inline_text>(?!\s)(?:\\.|(?!\n\s*\n)[^$\\])+?) (?<!\s)\$ (?!\d) )
    | (?P<escape> \\. )
    | (?P<indented_code> (?:\A|\n[ \t\r]*\n) (?![ \t]*(?:```|:::))
        (?:(?:[ ]{4}|\t)[^\n]*(?:\n(?=[ ]{4}|\t))?)+ )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
TEXTS = (
    *("code_text", "comment_text", "div_text", "html_div_text", "inline_text"),
    *("title", "underlined", "dollars", "brackets", "environment"),
)
LIST_ITEM = re.compile(r"\s|[-*+] |\(?\w{1,4}[.)] ")
CODE = ("code", "inline_code", "indented_code")


class MarkdownToken(NamedTuple):
    """It stands between two offsets. Its `text`, without the delimiters, begins at `offset`."""

    kind: str
    start: int
    end: int
    text: str
    offset: int
    label: str  # This is a formula's id, or what follows the fence of a block of code.
    level: int  # Only a heading has one.


@dataclass
class Div:
    """A div between two offsets, in fences or in HTML. One that is never closed runs to the end."""

    classes: set[str]
    start: int
    end: int
    is_closed: bool = False


def tokens(source: str) -> Iterator[MarkdownToken]:
    position = 0
    while found := TOKEN.search(source, position):
        kind, position = found.lastgroup or "", found.end()
        if kind == "indented_code" and _continues_a_list(source, found.start()):
            position = found.start() + 1
            continue
        group = next(filter(found.group, TEXTS), None)
        text, offset = (found[group], found.start(group)) if group else ("", found.end())
        level = len(found["hashes"] or "") or {"=": 1, "-": 2}.get((found["rule"] or " ")[0], 0)
        label = found["label"] or found["language"] or ""
        yield MarkdownToken(kind, *found.span(), text, offset, label, level)


def without(source: str, kinds: Collection[str]) -> str:
    """The source with these kinds of token made blank, so that all else keeps its place."""
    pieces, position = [], 0
    for token in tokens(source):
        if token.kind in kinds:
            pieces += [
                source[position : token.start],
                re.sub(".", " ", source[token.start : token.end]),
            ]
            position = token.end
    return "".join([*pieces, source[position:]])


def divs(source: str) -> list[Div]:
    """Every div, in the order of their openings."""
    found: list[Div] = []
    still_open: dict[str, list[Div]] = {"div": [], "html_div": []}
    for token in (token for token in tokens(source) if token.kind in still_open):
        if attributes := token.text.strip(": \t\r"):
            found.append(Div(_classes(attributes), token.start, len(source)))
            still_open[token.kind].append(found[-1])
        elif still_open[token.kind]:
            closed = still_open[token.kind].pop()
            closed.end, closed.is_closed = token.end, True
    return found


def source_line(source: str, filled: str, offset: int) -> int:
    """The line of a template that became the line at this offset of its filled text."""
    typed, lines, at = source.splitlines(), filled.split("\n"), filled.count("\n", 0, offset)
    for kind, first, last, start, end in SequenceMatcher(None, typed, lines, False).get_opcodes():
        if start <= at < end:
            if kind == "equal":
                return first + at - start + 1
            nearest = get_close_matches(lines[at], typed[first:last], 1, 0)
            return (typed.index(nearest[0], first) if nearest else first) + 1
    return 1


def _classes(attributes: str) -> set[str]:
    if attributes[0] not in "{<":
        return {attributes.split()[0]}
    listed = " ".join(re.findall(r"""\bclass *= *["']?([\w -]+)""", attributes))
    return {*listed.split(), *re.findall(r"(?<![^\s{])\.([\w-]+)", attributes)}


def _continues_a_list(source: str, position: int) -> bool:
    """Indented lines are code, unless they belong to a list item."""
    paragraph = source[:position].rstrip().rpartition("\n\n")[2]
    return any(map(LIST_ITEM.match, paragraph.splitlines()))
