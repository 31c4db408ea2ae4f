"""The headings and chunks of report.qmd, and which sections belong in a given report."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from analysis.errors import Problem, suggestion
from analysis.project.layout import DOCUMENT

FRAME = ("summary", "appendix", "references")  # These sections belong to every report.
EVERYWHERE = "all"
TOKENS = re.compile(
    r"""
    \A---\n(?s:.*?)\n---$ | <!--(?s:.*?)-->
    | ^[ ]*(?P<fence>`{3,}|~{3,})(?P<language>.*)\n (?P<code>(?s:.*?)) ^[ ]*(?P=fence)[ ]*$
    | `\{python\}[ ](?P<inline>[^`]+)`
    | ^(?:[ \t>]|(?:[-+*:~]|\(?[\w\#@]+[.)])[ \t])* :{3,}[ \t]*(?P<div>.*)$
    | (?P<tag><div\b[^>]*>|</div>)
    | ^(?P<hashes>\#{1,6})[ ]+(?P<title>.*) | (?<=\n\n)(?P<underlined>\w.*)\n(?P<rule>=+|-+)$
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Chunk:
    line: int  # Its code starts on this line.
    code: str
    span: tuple[int, int] = (0, 0)  # It stands between these offsets, with its fences.

    @property
    def only_shows(self) -> bool:
        """Whether it does nothing but show templates, so that its output is known beforehand."""
        idle = re.compile(r"(from analysis import show\s*)?(#(?!\|).*)?")
        working = [line for line in self.code.splitlines() if not idle.fullmatch(line.strip())]
        showing = re.compile(r"""show\((["'])[^"']+\1\)\s*(#.*)?""")
        return self.span != (0, 0) and all(map(showing.fullmatch, working))

    @property
    def shown(self) -> list[tuple[int, str]]:
        """The line and the name of each template that it plainly shows."""
        lines = enumerate(self.code.splitlines(), self.line)
        return [
            (n, m[1]) for n, line in lines if (m := re.match(r"""show\(["']([^"']+)["']\)""", line))
        ]


@dataclass(eq=False)
class Section:
    """A heading and what stands under it. The document itself is the section of level 0."""

    level: int = 0
    title: str = ""
    id: str = ""
    line: int = 1
    marked: tuple[str, ...] = ()  # These parts are named in its heading's `part` attribute.
    has_own_id: bool = False  # Its id was typed, and not made from its title.
    chunks: list[Chunk] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def all_chunks(self) -> list[Chunk]:
        return [chunk for section in self.walk() for chunk in section.chunks]


@dataclass
class Div:
    """A div between two offsets, in fences or in HTML. One that is never closed runs to the end."""

    classes: set[str]
    start: int
    end: int
    is_closed: bool = False


def divs(source: str) -> list[Div]:
    """Every div, in the order of their openings."""
    found: list[Div] = []
    still_open: dict[str, list[Div]] = {"div": [], "tag": []}
    for token in TOKENS.finditer(source):
        if (kind := token.lastgroup or "") not in still_open:
            continue
        if attributes := token[kind].removeprefix("</div>").strip(": \t"):
            found.append(Div(_classes(attributes), token.start(), len(source)))
            still_open[kind].append(found[-1])
        elif still_open[kind]:
            closed = still_open[kind].pop()
            closed.end, closed.is_closed = token.end(), True
    return found


def _classes(attributes: str) -> set[str]:
    if attributes[0] not in "{<":
        return {attributes.split()[0]}
    listed = " ".join(re.findall(r"""\bclass *= *["']?([\w -]+)""", attributes))
    return {*listed.split(), *re.findall(r"(?<![^\s{])\.([\w-]+)", attributes)}


def read_outline(source: str) -> Section:
    """Headings inside comments, code and fenced divs do not divide the document."""
    source = source.replace("\r\n", "\n")
    path, depth = [Section()], 0
    for token in TOKENS.finditer(source):
        line = source.count("\n", 0, token.start()) + 1
        if token["inline"]:
            path[-1].chunks.append(Chunk(line, token["inline"]))
        elif re.match(r"\s*\{python\b", token["language"] or ""):
            path[-1].chunks.append(Chunk(line + 1, token["code"], token.span()))
        elif token["div"] is not None:
            depth += 1 if token["div"].strip() else -1
        elif depth <= 0 and (heading := token["title"] or token["underlined"]):
            level = len(token["hashes"] or "") or (1 if "=" in token["rule"] else 2)
            section = _section(level, heading, line, {each.id for each in path[0].walk()})
            path = [above for above in path if above.level < level]
            path[-1].children.append(section)
            path.append(section)
    return path[0]


def _section(level: int, heading: str, line: int, taken: set[str]) -> Section:
    title, attributes = re.split(r"(?=\{[#.\w-][^{}]*\}\s*$)|$", heading, maxsplit=1)
    given = re.search(r"#([^\s}]+)", attributes)
    marked = re.search(r"""\bparts?=("[^"]*"|'[^']*'|[^\s}]*)""", attributes)
    parts = tuple(re.findall(r"\w+", marked[1])) if marked else ()
    return Section(
        level,
        title.strip(),
        given[1] if given else _automatic_id(title, taken),
        line,
        parts,
        bool(given),
    )


def _automatic_id(title: str, taken: set[str]) -> str:
    """The id that Pandoc gives a heading which has none."""
    title = re.sub(r"\]\([^)]*\)|-{2,}|\.{3}", "", title)
    words = re.sub(r"[^\w\s.-]", "", title.lower()).split()
    stem = re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"
    return next(
        id for n in range(len(taken) + 1) if (id := f"{stem}-{n}" if n else stem) not in taken
    )


@dataclass(frozen=True)
class Ownership:
    """Which parts each section belongs to."""

    known: Collection[str]
    parts_of_template: Callable[[str], set[str]]

    def declared(self, section: Section) -> set[str]:
        """The parts that its heading names, by its id or by a `part` attribute."""
        for name in set(section.marked) - {*self.known, EVERYWHERE}:
            hint = suggestion(name, self.known)
            raise Problem(
                f"{DOCUMENT}, line {section.line}: there is no part called {name!r}.{hint}"
            )
        is_named = section.level == 1 and section.has_own_id and section.id in self.known
        return set(section.marked) or ({section.id} if is_named else set())

    def used(self, section: Section) -> set[str]:
        """The parts that its headings name, or whose templates or answers its chunks use."""
        parts = {name for below in section.walk() for name in self.declared(below)}
        for chunk in section.all_chunks:
            for _, template in chunk.shown:
                parts |= self.parts_of_template(template)
            if "answers" in chunk.code:
                parts |= set(re.findall(r"""["'](\w+)["']""", chunk.code)) & set(self.known)
        return parts

    def is_free(self, section: Section) -> bool:
        """Whether it is a main section that has to do with no part."""
        return section.level == 1 and section.id not in FRAME and not self.used(section)

    def left_out(
        self, section: Section, shown: Collection[str], owned: bool = False
    ) -> Iterator[Section]:
        """The outermost sections under this one that belong only to parts which are not shown."""
        for child in section.children:
            declared = self.declared(child)
            owners = declared or (set() if owned or child.id in FRAME else self.used(child))
            if owners and owners.isdisjoint([*shown, EVERYWHERE]):
                yield child
            else:
                yield from self.left_out(child, shown, owned or bool(declared))
