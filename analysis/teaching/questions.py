"""Extracting the handout's text from the report's own, so that each question is written once.

Only `::: asked` and `::: given` blocks are taken, and each part's handout.md. Nothing else of the
report is typeset, and nothing that stands inside an `::: answer` or `::: further` block.
"""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, takewhile
from textwrap import dedent

from jinja2 import TemplateSyntaxError, nodes
from markupsafe import Markup

from analysis.engine.outcome import Entries
from analysis.engine.results import Results
from analysis.engine.templates import HANDOUT, MACROS, Templates
from analysis.errors import Problem
from analysis.markdown import divs
from analysis.project.layout import DOCUMENT, TEMPLATES
from analysis.publishing.draft import Draft
from analysis.publishing.outline import Section
from analysis.publishing.prose import Prose

PRINTED = {"asked", "given"}
OPENS_A_BLOCK = re.compile(r"(:::|<div).*\b(asked|given|answer)\b")
PartRunner = Callable[[Sequence[str]], Sequence[Results]]


@dataclass(frozen=True)
class Passage:
    """A heading of the report, with what the handout prints under it."""

    level: int
    title: Markup
    id: str
    anchor: Markup
    text: Markup
    is_question: bool


def passages(results: Results, run_parts: PartRunner) -> list[Passage]:
    """The handout's passages, in the order of the report.

    Args:
        results: The parts to issue. None of them has run.
        run_parts: Runs the named parts on one or two students' data. A part may take a minute,
            so it is run only if its questions cannot be worded without its result.
    """
    draft = Draft(results)
    absent = draft.ownership.left_out(draft.document, results.shown)
    left_out = {below for section in absent for below in section.walk()}
    sections = [section for section in draft.document.walk() if section not in left_out]
    names = [name for section in sections for name in _shown_in(section)]
    for name in names:
        draft.templates.require(name)
    names += [n for part in results.shown if (n := f"{part}/{HANDOUT}") in draft.templates.sources]

    filled = {name: text for name in names if (text := _without_results(draft, name)) is not None}
    if unworded := [name for name in names if name not in filled]:
        filled |= _with_results(draft, unworded, run_parts)
    every = dict(zip(sections, _passages(draft, sections, filled), strict=True))
    printed = {section for section, passage in every.items() if passage.text}
    found = [passage for section, passage in every.items() if printed & {*section.walk()}]
    if not any(passage.is_question for passage in found):
        raise Problem(
            "There are no questions to hand out. In a template, put each between a line "
            "`::: asked` and a line `:::`."
        )
    return found


def _shown_in(section: Section) -> list[str]:
    return [name for chunk in section.chunks for _, name in chunk.shown]


def _taken(text: str, name: str = "") -> str:
    """The blocks of this text that the handout prints. Of a handout.md, that is all of it."""
    text = text.replace("\r\n", "\n")
    for div in divs(text):
        if div.classes & {*PRINTED, "further"} and not div.is_closed:
            where = f"{TEMPLATES}/{name}.md" if name else DOCUMENT
            opening = text[div.start :].partition("\n")[0].strip()
            raise Problem(f"{where}: a block `{opening}` is never closed. End it with `:::`.")
    for withheld in reversed(_outermost(text, {"answer", "further"})):
        text = text[: withheld.start] + text[withheld.stop :]
    if name.endswith(f"/{HANDOUT}"):
        return text
    return "\n\n".join(dedent(text[block]) for block in _outermost(text, PRINTED))


def _outermost(text: str, classes: set[str]) -> list[slice]:
    blocks: list[slice] = []
    for div in divs(text):
        if div.classes & classes and not (blocks and div.start < blocks[-1].stop):
            blocks.append(slice(div.start, div.end))
    return blocks


def _without_results(draft: Draft, name: str) -> str | None:
    """A template's blocks, filled with no part's result, or None if they rest on one."""
    bare = Templates(draft.results.project.files)
    macros = "\n".join(source for file, source in bare.sources.items() if file.endswith(MACROS))
    source = bare.sources[name].replace("\r\n", "\n")
    try:
        tree = bare.jinja.parse(source)
        if OPENS_A_BLOCK.search(macros) or tree.find(nodes.Include):
            return None
        statements = [node for node in tree.body if not isinstance(node, nodes.Output)]
        blocks = _taken(source, name)
    except (Problem, TemplateSyntaxError):
        return None  # A true fault is reported when the whole template is filled.
    attempts = [] if any(map(_holds_a_block, statements)) else [blocks]
    holders = filter(_holds_a_block, tree.find_all(nodes.Stmt))
    is_linear = all(isinstance(node, nodes.If | nodes.Output) for node in holders)
    if is_linear and not name.endswith(f"/{HANDOUT}") and (spans := _outermost(source, PRINTED)):
        # Filling stops at the end of the last block, before the answer reads any result.
        attempts.append(f"{source[: spans[-1].stop]}\n<< stop >>{source[spans[-1].stop :]}")
    for text in attempts:
        with suppress(Problem):
            return text and _taken(_filled(draft.results, name, text), name)
    return None


def _holds_a_block(node: nodes.Node) -> bool:
    texts = (text.data for text in node.find_all(nodes.TemplateData))
    return any(div.classes & PRINTED for text in texts for div in divs(text))


def _filled(results: Results, name: str, text: str) -> str:
    templates = Templates(results.project.files)
    templates.sources[name] = text
    prose, stop = Prose(results, templates), secrets.token_hex()
    prose.values["stop"] = stop
    for part in results.known.values():
        if part.for_questions and part.name in results.shown:
            prose.values[part.name] = Entries(**part.for_questions())
    pieces = prose.pieces(name, name.partition("/")[0])
    return "".join(takewhile(lambda piece: stop not in piece, pieces))


def _with_results(draft: Draft, names: Sequence[str], run_parts: PartRunner) -> dict[str, str]:
    read = {name.partition("/")[0] for name in names}
    read |= {variable for name in names for variable in draft.templates.variables(name)}
    first, *others = (
        {name: _taken(prose.fill(name, name.partition("/")[0]), name) for name in names}
        for results in run_parts([part for part in draft.results.shown if part in read])
        for prose in [Prose(results, draft.templates)]
    )
    if changing := [name for other in others for name in names if first[name] != other[name]]:
        raise Problem(
            f"{TEMPLATES}/{changing[0]}.md: the question changes with the data, and a class has "
            "one PDF. Word it without the part's results."
        )
    return first


def _passages(
    draft: Draft, sections: Sequence[Section], filled: Mapping[str, str]
) -> Iterator[Passage]:
    source = draft.source
    introduced: set[str] = set()
    line_starts = [0, 0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    headings = [line_starts[section.line] for section in draft.document.walk()]
    for section in sections:
        start = line_starts[section.line]
        end = min((later for later in headings if later > start), default=len(source))
        text = ""
        for chunk in (chunk for chunk in section.chunks if chunk.span != (0, 0)):
            shown = "".join(f"\n{filled[name]}\n\n" for _, name in chunk.shown)
            text, start = text + source[start : chunk.span[0]] + shown, chunk.span[1]
        text = _taken(text + source[start:end])
        blocks = [div for div in divs(text) if div.classes & PRINTED]
        is_question = any("asked" in div.classes for div in blocks)
        # A part's handout.md goes under the first heading that has to do with the part.
        parts = draft.ownership.used(section) - introduced if section.level else set()
        introduced |= parts
        extra = [
            filled.get(f"{part}/{HANDOUT}", "") for part in draft.results.shown if part in parts
        ]
        # An `asked` block keeps to the page of what follows, which the last one need not do.
        if blocks and "asked" in (last := blocks[-1]).classes:
            text = text[: last.start] + text[last.start :].replace("asked", "given", 1)
        pieces = [*extra, text] if is_question else [text, *extra]
        body = Markup("\n\n".join(filter(None, pieces)))
        # A main heading with a part's id would be dropped, as that part has not run.
        is_named = section.level == 1 and section.id in draft.results.known
        anchor = f"part-{section.id}" if is_named else section.id
        yield Passage(
            section.level, Markup(section.title), section.id, Markup(anchor), body, is_question
        )
