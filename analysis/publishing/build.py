"""The build folder: all that the chunks and the filters read, made once for every format."""

import json
import re
from datetime import date

from analysis.engine.results import Results
from analysis.errors import Problem
from analysis.progress import log
from analysis.project.layout import BIBLIOGRAPHY, BUILD, DOCUMENT, STARTER, TEMPLATES
from analysis.publishing.chunks import PASTED, PLAN
from analysis.publishing.draft import Draft
from analysis.publishing.embeds import pictures, with_embeds
from analysis.publishing.exports import answers_of
from analysis.publishing.placeholders import with_placeholders


def build_files(results: Results, title: str = "", spacing: float = 1) -> dict[str, bytes]:
    """The files of the build folder. A fault in a template that the document shows is raised here.

    `title` is used unless the settings give one. `spacing` scales the gaps between the PDF's lines.
    """
    draft = Draft(results)
    for section in draft.unclaimed:
        log.warning(
            f"The section {section.title!r} belongs to no part, so it is left out here. To "
            f"include it, add {{part={results.shown[0]}}} or {{part=all}} to its heading."
        )
    sections, faults, shown = {}, {}, dict(draft.shown())
    extras: dict[str, bytes] = {}
    for name in draft.templates.names:
        try:
            sections[name] = with_placeholders(with_embeds(draft.filled(name), results), extras)
        except Problem as fault:
            if name in shown:
                raise
            faults[name] = str(fault)  # A draft may lie about, until a chunk does show it.

    plan = {
        "sections": sections,
        "faults": faults,
        "answers": answers_of(results, results.runs),
        "chunks": [
            [chunk.line, chunk.code, chunk in draft.silent] for chunk in draft.document.all_chunks
        ],
    }
    front = {
        "title": results.settings.title or title or _default_title(results),
        "author": ", ".join(results.settings.author),
        "courses": [*([title] if title else _courses(results)), *filter(None, [results.name])],
        "date": results.settings.date or "{0.day} {0:%B %Y}".format(date.today()),
        "hand_in": results.is_hand_in,
        "spacing": spacing,
        "left_out": {section.id: True for section in draft.left_out},
        "namesakes": {section.id: draft.namesakes_before(section) for section in draft.left_out},
        "ticked": {tex: True for each in results.derivations for tex in each.ticked},
        "sources": [  # The filter looks in these for the line of a fault.
            DOCUMENT,
            *(f"{TEMPLATES}/{name}.md" for name, text in sections.items() if text),
            *(name for name in results.project.files if name.endswith(("macros.md", ".qmd"))),
        ],
    }
    built = {PLAN: json.dumps(plan).encode(), "front.json": json.dumps(front).encode()}
    if pasted := draft.pasted(sections):
        built[PASTED] = pasted.encode()
    built["references.bib"] = _entries_lacking(results.project.files[BIBLIOGRAPHY])
    return {
        f"{BUILD}/{name}": file
        for name, file in (built | extras | pictures(results.runs.values())).items()
    }


def _entries_lacking(bibliography: bytes) -> bytes:
    """The package's templates may cite entries that an edited bibliography does not have."""
    entries = re.finditer(rb"(?ms)^@\w+\{(\w+),.*?(?=^@|\Z)", (STARTER / BIBLIOGRAPHY).read_bytes())
    return b"".join(entry[0] for entry in entries if b"{%s," % entry[1] not in bibliography)


def _courses(results: Results) -> list[str]:
    """The titles of the courses that set the parts which are shown. None set a user's own table."""
    assigned = {name for name in results.shown if "target" not in results.known[name].needs}
    courses = results.settings.courses.values()
    return [course.title for course in courses if course.title and assigned & {*course.parts}]


def _default_title(results: Results) -> str:
    for outcome in results.outcomes:
        if outcome.title:
            return outcome.title
    return results.topics + (": worked answers" if len(results.shown) == 1 else "")
