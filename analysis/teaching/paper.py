"""Rendering questions.pdf."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from analysis.engine.results import Results
from analysis.engine.templates import COMMON, HANDOUT, Templates
from analysis.errors import Problem, suggestion
from analysis.formats import quoted
from analysis.project.layout import BUILD, DOCUMENT, Project
from analysis.publishing import quarto
from analysis.publishing.build import build_files
from analysis.publishing.outline import read_outline
from analysis.publishing.prose import Prose
from analysis.teaching.key import EditionKey
from analysis.teaching.questions import Passage

CITATION = re.compile(r"(?<!\w)@(?!(?i:eq|thm|lem|cor|def|fig|tbl|sec)-)\w|\\cite")
USUAL_POINTS = 10.0
FILTER = f"{BUILD}/no-answers.lua"
FRONT = f"---\ntitle: auto\njupyter: workings\nfilters: [{{at: pre-ast, path: {FILTER}}}]\n---\n\n"
# Pandoc sees what no scan of the text can: an included file, a span, or a div in HTML.
NO_ANSWERS = b"""
local function dropped(element)
  return (element.classes:includes("answer") or element.classes:includes("further")) and {} or nil
end
return { Div = dropped, Span = dropped }
"""


@dataclass(frozen=True)
class Paper:
    """What templates/report/handout.md reads as `handout`."""

    passages: Sequence[Passage]
    points: Mapping[str, float]
    by_hand: Mapping[str, float]  # A person gives this many of each question's points.
    key: EditionKey  # This is any one student's. It says what the sheet asks for.
    own_data: bool

    @property
    def cites(self) -> bool:
        """Whether a passage names a source, and not only a label such as @eq-loss."""
        return any(CITATION.search(passage.text) for passage in self.passages)


@dataclass(frozen=True)
class _WithDocument(Project):
    """The project, with another text in place of report.qmd."""

    document: str

    @cached_property
    def files(self) -> dict[str, bytes]:
        return Project(self.root).files | {DOCUMENT: self.document.encode()}


def points_of(passages: Sequence[Passage], results: Results) -> dict[str, float]:
    """What each question is worth. Raises Problem if the settings name one that is nowhere."""
    given = results.settings.marking.points
    document = results.project.files[DOCUMENT].decode("utf-8-sig", "replace")
    ids = [section.id for section in read_outline(document).walk()]
    if unknown := [id for id in given if id not in ids and given[id]]:
        raise Problem(
            f"workings.marking.points names {quoted(unknown)}, which no heading of {DOCUMENT} "
            f"has as its id.{suggestion(unknown[0], ids)}"
        )
    return {p.id: given.get(p.id, USUAL_POINTS) for p in passages if p.is_question}


def typeset(paper: Paper, results: Results) -> bytes:
    """The PDF. `results` names the parts, and must hold none of their results."""
    prose = Prose(results, Templates(results.project.files))
    prose.values["handout"] = paper
    project = _WithDocument(results.project.root, FRONT + prose.fill(f"{COMMON}/{HANDOUT}", COMMON))
    settings = replace(results.settings, title=results.settings.title or results.topics)
    built = build_files(replace(results, project=project, settings=settings))
    (pdf,) = quarto.render(project, built | {FILTER: NO_ANSWERS}, ["pdf"]).values()
    return pdf
