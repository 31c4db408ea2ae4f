"""The tokeniser: expands macros, drops layout, and decides what each vertical bar means."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from analysis.maths.errors import Unreadable
from analysis.maths.syntax import vocabulary as words
from analysis.maths.syntax.markdown import MACRO, Macro

MOST_TOKENS, MOST_DEPTH = 10_000, 40
RAW = re.compile(
    r"\\[a-zA-Z]+|\\\\(?:\[-?[\d.]+\s*[a-z]{2}\])?|\\.|%[^\n]*|\s+|[:<>]=|\.{3}|.", re.S
)
OPENERS = frozenset({"OPEN", "LBRACE", "BEGIN"})
CLOSERS = frozenset({"CLOSE", "RBRACE", "END"})
OPERAND_ENDS = CLOSERS | {"NUMBER", "NAME", "MARK", "DOTS"}
SUPERSCRIPT_MARKS = {"*": "*", "⊤": "⊤", "+": "+", "-": "-", "'": "'", "''": "''"}


class Token(NamedTuple):
    """A piece of TeX. Its kind is a terminal of the grammar, or a piece of layout."""

    kind: str
    text: str
    offset: int


def tokenise(tex: str, offset: int, macros: Mapping[str, Macro]) -> list[Token]:
    """An unknown command becomes a token too, so that it spoils only the side that holds it."""
    tex = MACRO.sub(lambda found: " " * len(found[0]), tex)
    raw = [Token("RAW", found[0], offset + found.start()) for found in RAW.finditer(tex)]
    return _differentials(_bars(_Scanner(_expanded(raw, macros)).tokens()))


def depths(tokens: Iterable[Token]) -> Iterator[tuple[Token, int]]:
    """Each token with the number of brackets around it."""
    depth = 0
    for token in tokens:
        depth -= token.kind in CLOSERS
        yield token, depth
        depth += token.kind in OPENERS


def _argument(raw: deque[Token]) -> list[Token]:
    """As in TeX, an argument is one token or one group."""
    while raw and raw[0].text.isspace():
        raw.popleft()
    if not raw or raw[0].text == "}":
        raise Unreadable("A command, a superscript or a subscript lacks its argument.")
    first = raw.popleft()
    if first.text != "{":
        return [first]
    group: list[Token] = []
    depth = 1
    while raw:
        depth += (raw[0].text == "{") - (raw[0].text == "}")
        group.append(raw.popleft())
        if not depth:
            return group[:-1]
    raise Unreadable("A brace { is never closed.")


def _expanded(tokens: list[Token], macros: Mapping[str, Macro]) -> list[Token]:
    raw, done, work = deque(tokens), [], len(tokens)
    while raw and work <= MOST_TOKENS:
        token = raw.popleft()
        if macro := macros.get(token.text):
            given = {f"#{n + 1}": _argument(raw) for n in range(macro.arguments)}
            for text in reversed(re.findall(rf"#\d|{RAW.pattern}", macro.body, re.S)):
                inserted = given.get(text, [token._replace(text=text)])
                raw.extendleft(reversed(inserted))
                work += len(inserted)
        else:
            done.append(token)
    if work > MOST_TOKENS:
        raise Unreadable("This formula is too long to check, or a macro in it uses itself.")
    return done


class _Scanner:
    def __init__(self, raw: list[Token], depth: int = 0) -> None:
        if depth > MOST_DEPTH:
            raise Unreadable("This formula is nested too deeply to check.")
        self.raw, self.depth = deque(raw), depth

    def tokens(self) -> list[Token]:
        found = []
        while self.raw:
            found += self.next()
        return found

    def next(self) -> list[Token]:
        _, text, offset = self.raw.popleft()
        return [
            item if isinstance(item, Token) else Token(*item, offset) for item in self.read(text)
        ]

    def read(self, text: str) -> Sequence[Token | tuple[str, str]]:
        match text:
            case _ if text in words.SIGNS and not (text == "." and self.peek().isdigit()):
                return [words.SIGNS[text]]
            case _ if text.startswith("\\\\"):
                return [("ROW", "\\\\")]
            case _ if text.strip() in ("", "\\") or text in words.IGNORED:
                return []
            case _ if text.startswith("%"):
                found = re.match(r"%\s*argued\b:?(.*)", text)
                return [("ARGUED", found[1].strip())] if found else []
            case _ if text in "0123456789.":
                return [("NUMBER", self.number(text))]
            case _ if text.isalpha():
                return [("NAME", text)]
            case "{":
                self.raw.appendleft(Token("RAW", "{", 0))
                return _braced(inner) if (inner := self.argument()) else []
            case "^":
                inner = self.argument()
                mark = SUPERSCRIPT_MARKS.get("".join(token.text for token in inner))
                return [("MARK", mark)] if mark else [("UP", "^"), *_braced(inner)]
            case "_":
                return [("DOWN", "_"), *_braced(self.argument())]
            case _ if text in words.FRACTIONS:
                above, below = _braced(self.argument()), _braced(self.argument())
                return [("FRACTION", words.FRACTIONS[text]), *above, *below]
            case r"\sqrt":
                return [("ROOT", text), *_braced(self.degree()), *_braced(self.argument())]
            case _ if text in words.LEFT or text in words.RIGHT:
                return self.delimiter(opens=text in words.LEFT)
            case _ if text in words.TEXTS or text in words.UPRIGHT:
                return self.word(upright=text in words.UPRIGHT)
            case _ if text in words.ACCENTS or text in words.FONTS:
                return self.decorated(text)
            case r"\begin" | r"\end":
                return self.environment(text)
        return self.annotation(text)

    def annotation(self, text: str) -> Sequence[Token | tuple[str, str]]:
        match text:
            case _ if text in words.IGNORED_WITH_ARGUMENT:
                self.skip("*")
                _argument(self.raw)
                return [("SPACE", " ")] if text == r"\hspace" else []
            case r"\overset" | r"\stackrel" | r"\textcolor":
                above, inner = self.spelling(), self.argument()
                return [("RELATION", ":=")] if "def" in above else inner
            case r"\underbrace" | r"\overbrace":
                inner = self.argument()
                if self.skip("_") or self.skip("^"):
                    _argument(self.raw)
                return _braced(inner)
            case r"\boxed":
                return self.argument()
            case r"\substack":
                return [("COMMA", ",") if t.kind == "ROW" else t for t in self.argument()]
            case r"\pm" if [t.text for t in self.raw if t.text.strip()][:2] == ["1", r"\}"]:
                return [("SIGN", "-"), ("NUMBER", "1"), ("COMMA", ",")]
            case r"\not" if self.skip("="):
                return [("RELATION", "≠")]
        return [("UNKNOWN", text)]

    def peek(self) -> str:
        return self.raw[0].text if self.raw else ""

    def skip_spaces(self) -> None:
        while self.peek().isspace():
            self.raw.popleft()

    def skip(self, text: str) -> bool:
        self.skip_spaces()
        return self.peek() == text and bool(self.raw.popleft())

    def number(self, text: str) -> str:
        while self.peek().isascii() and (
            self.peek().isdigit()
            or (self.peek() == "." and "." not in text and self.digit_follows())
        ):
            text += self.raw.popleft().text
        return text

    def digit_follows(self) -> bool:
        return len(self.raw) > 1 and self.raw[1].text in "0123456789"

    def argument(self) -> list[Token]:
        self.skip_spaces()
        if self.peek() in {*words.FONTS, *words.ACCENTS, *words.UPRIGHT, *words.TEXTS, r"\frac"}:
            return self.next()
        return _Scanner(_argument(self.raw), self.depth + 1).tokens()

    def spelling(self) -> str:
        return "".join(token.text for token in _argument(self.raw))

    def degree(self) -> list[Token | tuple[str, str]]:
        if not self.skip("["):
            return [("NUMBER", "2")]
        inner: list[Token | tuple[str, str]] = []
        while self.raw and not self.skip("]"):
            inner += self.next() if self.raw else []
        return inner

    def delimiter(self, opens: bool) -> list[tuple[str, str]]:
        _, text = words.SIGNS.get(self.spelling(), ("", "?"))
        return [("OPEN" if opens else "CLOSE", {"<": "⟨", ">": "⟩"}.get(text, text))]

    def word(self, upright: bool) -> list[tuple[str, str]]:
        self.skip("*")
        spelled = self.spelling()
        name = re.sub(r"\\[,; ]|\s", "", spelled)
        if name in words.OPERATORS:
            return [("OPERATOR", name)]
        if not re.search(r"\w", name):
            return [("COMMA", name)] if name else []
        return [("NAME", name) if upright or len(spelled) == 1 else ("TEXT", spelled)]

    def decorated(self, command: str) -> list[Token]:
        r"""`\hat{y_i}` is `\hat{y}_i`, but `\overline{xy}` is one name."""
        inner = self.argument()
        if not inner:
            return []
        first, *rest = inner
        if rest and rest[0].kind != "DOWN":
            first, rest = first._replace(text="".join(token.text for token in inner)), []
        if command in words.ACCENTS:
            return [Token("NAME", first.text + words.ACCENTS[command], first.offset), *rest]
        if first.text == "0":
            return inner
        return [Token("NAME", f"{words.FONTS[command]}{{{first.text}}}", first.offset), *rest]

    def environment(self, command: str) -> list[tuple[str, str]]:
        name = self.spelling().rstrip("*")
        if command == r"\begin" and name in ("alignat", "alignedat"):
            _argument(self.raw)
        if name in words.GRIDS:
            return [("BEGIN" if command == r"\begin" else "END", name)]
        return [] if name in words.LAYOUTS else [("UNKNOWN", f"{command}{{{name}}}")]


def _braced(inner: Sequence[Token | tuple[str, str]]) -> list[Token | tuple[str, str]]:
    return [("LBRACE", "{"), *inner, ("RBRACE", "}")]


def _bars(tokens: list[Token]) -> list[Token]:
    """A bar opens, closes, means "given", or evaluates what stands before it."""
    rest, done = deque(tokens), [Token("START", "", 0)]
    opened = [done[0]]
    while rest:
        token = rest.popleft()
        if token.kind == "BAR":
            inside = opened[-1].text if opened[-1].kind == "BAR" else ""
            ends_operand = done[-1].kind in OPERAND_ENDS
            doubled = rest and rest[0] == Token("BAR", "|", token.offset + 1) and token.text == "|"
            if doubled and not (inside == "|" and ends_operand):
                token = rest.popleft()._replace(text="‖")
            if ends_operand and inside == token.text:
                token = token._replace(kind="CLOSE")
            elif ends_operand and rest and rest[0].kind in ("DOWN", "UP"):
                token = token._replace(kind="OPERATOR", text="at")
            elif ends_operand and not _has_partner(rest):
                token = token._replace(kind="SUCH_THAT")
        if token.kind == "CLOSE" and opened[-1].text == "." and token.text == "|":
            rest.appendleft(token._replace(kind="OPERATOR", text="at"))
            token = token._replace(text=".")
        if token.kind in CLOSERS and len(opened) > 1:
            opened.pop()
        elif token.kind in OPENERS or token.kind == "BAR":
            opened.append(token)
        if len(opened) > MOST_DEPTH:
            raise Unreadable("This formula is nested too deeply to check.")
        done.append(token._replace(kind="OPEN") if token.kind == "BAR" else token)
    return done[1:]


def _has_partner(rest: deque[Token]) -> bool:
    for token, depth in depths(rest):
        if depth < 0 or (depth == 0 and token.kind in ("BAR", "RELATION")):
            return token.kind == "BAR"
    return False


def _differentials(tokens: list[Token]) -> list[Token]:
    """Within an integral, a `d` before a letter ends the integrand."""
    open_integrals: list[int] = []
    for place, (token, depth) in enumerate(depths(tokens[:-1])):
        is_differential = token.text == "d" and tokens[place + 1].kind == "NAME"
        if token.kind == "INTEGRAL":
            open_integrals.append(depth)
        elif is_differential and open_integrals[-1:] == [depth]:
            open_integrals.pop()
            tokens[place] = token._replace(kind="DIFFERENTIAL")
    return tokens
