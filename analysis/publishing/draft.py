"""The report's Markdown before Quarto gets it: which sections it has, and their text."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from analysis.engine.results import Results
from analysis.engine.templates import MISSING, Templates
from analysis.errors import Problem
from analysis.markdown import divs, source_line
from analysis.project.layout import DOCUMENT, TEMPLATES
from analysis.publishing.outline import Chunk, Ownership, Section, read_outline
from analysis.publishing.prose import Prose

# An included file may hold chunks, and options may change what a chunk gives.
RUNS_CODE = re.compile(
    r"\{\{< *(include|embed)|```+ *\{(?!python\}|[.=#])|^execute:|^jupyter: *$", re.MULTILINE
)
OTHER_OUTPUT = re.compile(
    rb"(?m)^[^#\n]*(?<![\w-])"
    rb"(echo: *(true|fenced)|(eval|include|enabled): *false|output: *(true|false))"
)


def _require_closed(file: str, source: str, filled: str) -> None:
    """A block that is left open would take in the rest of the report."""
    for div in reversed(divs(filled)):
        opening = filled[div.start :].partition("\n")[0].strip()
        if not div.is_closed and ":::" in opening:
            raise Problem(
                f"{file}, line {source_line(source, filled, div.start)}: the block `{opening}` is "
                "never closed. A line `:::` is missing at its end, or at that of a block inside it."
            )


class Draft:
    """report.qmd and the templates, as they stand for these results."""

    def __init__(self, results: Results) -> None:
        self.results, self.templates = results, Templates(results.project.files)
        self.prose = Prose(results, self.templates)
        source = results.project.files.get(DOCUMENT, b"").decode("utf-8-sig", "replace")
        self.source = source.replace("\r\n", "\n")
        self.document = read_outline(self.source)
        parts_of = partial(self.templates.parts_of, known=results.known)
        self.ownership = Ownership(results.known, parts_of)

    def filled(self, template: str) -> str:
        """A template's Markdown. Raises Problem, with the file and line, if it has a fault."""
        if template in self._notices:
            return self.prose.fill(MISSING, self._notices[template])
        text = self.prose.section(template)
        _require_closed(f"{TEMPLATES}/{template}.md", self.templates.sources[template], text)
        return text

    def shown(self) -> Iterator[tuple[str, Section]]:
        """Each template that the report shows, in order, with the section that it stands in."""
        for section in self.document.walk():
            for chunk in (chunk for chunk in section.chunks if chunk not in self.silent):
                for line, template in chunk.shown:
                    try:
                        self.templates.require(template)
                    except Problem as fault:
                        raise Problem(f"{DOCUMENT}, line {line}: {fault}") from None
                    yield template, section

    @cached_property
    def left_out(self) -> list[Section]:
        def without_its_notice(section: Section) -> Iterator[Section]:
            if any(name in self._notices for c in section.all_chunks for _, name in c.shown):
                for child in section.children:
                    yield from without_its_notice(child)
            else:
                yield section

        of_other_parts = self.ownership.left_out(self.document, self.results.parts)
        return [each for top in of_other_parts for each in without_its_notice(top)] + self.unclaimed

    def namesakes_before(self, section: Section) -> int:
        """A heading such as "Table" gets the same id as a later one that was given it by hand."""
        return sum(s.id == section.id and s.line < section.line for s in self.document.walk())

    @cached_property
    def unclaimed(self) -> list[Section]:
        """A section of no part was written for the project's own report, and not for an excerpt."""
        results = self.results
        absent = (self.ownership.used(self.document) & {*results.settings.parts}) - {*results.shown}
        is_excerpt = absent and not results.is_main
        return list(filter(self.ownership.is_free, self.document.children)) if is_excerpt else []

    @cached_property
    def silent(self) -> set[Chunk]:
        return {chunk for section in self.left_out for chunk in section.all_chunks}

    @cached_property
    def own_text(self) -> str:
        """report.qmd with the sections that are left out made blank, so that its lines stay put."""
        _require_closed(DOCUMENT, self.source, self.source)
        lines = self.source.split("\n")
        starts = [section.line for section in self.document.walk()] + [len(lines) + 1]
        for section in self.left_out:
            end = min(start for start in starts if start > max(s.line for s in section.walk()))
            lines[section.line - 1 : end - 1] = [""] * (end - section.line)
        return "\n".join(lines)

    @property
    def own_chunks(self) -> list[str]:
        """The code of the report's chunks, other than those that only show templates."""
        own = (chunk for chunk in self.document.all_chunks if not chunk.only_shows)
        return [chunk.code for chunk in own if chunk not in self.silent]

    def pasted(self, sections: Mapping[str, str]) -> str | None:
        """report.qmd with each chunk's output in its place, or None if some code has to run.

        Starting a kernel only to print stored text would take most of a render's time.
        """
        chunks = self.document.all_chunks
        if not all(chunk.only_shows for chunk in chunks) or RUNS_CODE.search(self.source):
            return None
        files = self.results.project.files
        if any(OTHER_OUTPUT.search(files[name]) for name in files if name.startswith("_quarto")):
            return None
        pasted = self.source
        for chunk in reversed(chunks):
            shown = "".join(f"\n{sections.get(name, '')}\n\n" for _, name in chunk.shown)
            pasted = pasted[: chunk.span[0]] + shown + pasted[chunk.span[1] :]
        return re.sub(r"(?m)^jupyter:.*", "engine: markdown", pasted, count=1)

    @cached_property
    def _notices(self) -> dict[str, str]:
        """A part that lacks its data says so in place of the first of its templates."""
        firsts: dict[str, str] = {}
        for chunk in self.document.all_chunks:
            for _, template in chunk.shown:
                for part in self.ownership.parts_of_template(template) & {*self.results.missing}:
                    firsts.setdefault(part, template)
        return {template: part for part, template in firsts.items() if part in self.results.shown}
