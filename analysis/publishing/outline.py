"""The headings and chunks of report.qmd, and which sections belong in a given report."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from analysis import markdown
from analysis.errors import Problem, suggestion
from analysis.project.layout import DOCUMENT

IN_EVERY_REPORT = ("summary", "appendix", "references")
EVERYWHERE = "all"
INLINE_CHUNK = re.compile(r"`\{python\} ([^`]+)`")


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


def read_outline(source: str) -> Section:
    """Headings inside comments, code and fenced divs do not divide the document."""
    source = source.replace("\r\n", "\n")
    divs, tokens = markdown.divs(source), list(markdown.tokens(source))
    # An inline chunk runs even within a formula.
    for chunk in INLINE_CHUNK.finditer(
        markdown.without(source, ("front_matter", "code", "comment"))
    ):
        tokens.append(
            markdown.MarkdownToken("inline_chunk", *chunk.span(), chunk[1], chunk.start(1), "", 0)
        )
    path = [Section()]
    for token in sorted(tokens, key=lambda token: token.start):
        line = source.count("\n", 0, token.start) + 1
        if token.kind == "inline_chunk":
            path[-1].chunks.append(Chunk(line, token.text))
        elif token.kind == "code" and re.match(r"\s*\{python\b", token.label):
            path[-1].chunks.append(Chunk(line + 1, token.text, (token.start, token.end)))
        elif token.level and token.text and not any(d.start < token.start < d.end for d in divs):
            section = _section(token.level, token.text, line, {each.id for each in path[0].walk()})
            path = [above for above in path if above.level < token.level]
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
        return section.level == 1 and section.id not in IN_EVERY_REPORT and not self.used(section)

    def left_out(
        self, section: Section, shown: Collection[str], owned: bool = False
    ) -> Iterator[Section]:
        """The outermost sections under this one that belong only to parts which are not shown."""
        for child in section.children:
            declared = self.declared(child)
            owners = declared or (
                set() if owned or child.id in IN_EVERY_REPORT else self.used(child)
            )
            if owners and owners.isdisjoint([*shown, EVERYWHERE]):
                yield child
            else:
                yield from self.left_out(child, shown, owned or bool(declared))
