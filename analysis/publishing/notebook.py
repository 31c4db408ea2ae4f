"""`show` and `answers` outside a prepared render: in Jupyter, VS Code or a script."""

import html
import os
import re
import sys
from pathlib import Path
from typing import Any

from analysis.engine.request import Request, compute, open_project
from analysis.engine.templates import MISSING, Templates
from analysis.files import write_all
from analysis.markdown import tokens
from analysis.project.layout import BUILD, Project
from analysis.publishing.embeds import data_uri, pictures, with_embeds
from analysis.publishing.exports import answers_of
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.prose import Prose

KINDS = {
    "fig": "Figure",
    "tbl": "Table",
    "eq": "Equation",
    "thm": "Theorem",
    "lem": "Lemma",
    "cor": "Corollary",
    "prp": "Proposition",
}
LABEL = rf"({'|'.join(KINDS)})-([\w-]+)"


def answers(only: str | None) -> dict[str, Any]:
    results = with_maths_checked(compute(Project.around(Path.cwd()), Request(only=only)))
    return answers_of(results, results.with_dependencies)


def show(template: str) -> None:
    project = Project.around(Path.cwd())
    known, _ = open_project(project)
    templates = Templates(project.files)
    templates.require(template)
    results = compute(project, Request(only=",".join(templates.parts_of(template, known)) or None))
    prose, lacking = Prose(results, templates), templates.parts_of(template, results.missing)
    markdown = prose.fill(MISSING, lacking.pop()) if lacking else prose.section(template)
    markdown = with_embeds(markdown, results)
    shown = {f"{BUILD}/{name}": svg for name, svg in pictures(results.runs.values()).items()}
    if "IPython" not in sys.modules or not sys.modules["IPython"].get_ipython():
        print(html.unescape(_plain(re.sub(r"!\[]\(.*fig-alt=\"(.*)\"}", r"[\1]", markdown))))
        return
    from IPython.display import display

    if "QUARTO_DOCUMENT_PATH" in os.environ:  # Quarto is running without our hooks.
        write_all(Path(), shown)
    else:
        markdown = re.sub(
            r"!\[]\((.*?)\){fig-alt=\"(.*)\"}",
            lambda image: f"![{image[2]}]({data_uri('image/svg+xml', shown[image[1]])})",
            _plain(markdown),
        )
    display({"text/markdown": markdown}, raw=True)  # type: ignore[no-untyped-call]


def _plain(source: str) -> str:
    """Quarto's Markdown, reduced to what a notebook understands. Labels stand in for numbers."""

    def called(label: re.Match[str]) -> str:
        return f"{KINDS[label[1]]} “{label[2]}”"

    for token in reversed(list(tokens(source))):
        if token.kind in ("comment", "div") or token.label == "{=html}":
            label = re.match(rf"\s*\{{#{LABEL}", token.text) if token.kind == "div" else None
            title = "*Proof.*" if token.text.strip() == "proof" else ""
            title = f"\n\n**{called(label)}**\n" if label else title
            source = source[: token.start] + title + source[token.end :]
    source = re.sub(rf"(?m) \{{#{LABEL}}}$", lambda label: f"\n\n**{called(label)}**\n", source)
    source = re.sub(r"\[]\{#.*?}", "", re.sub(f"@{LABEL}", called, source))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\[([^]]*)]\{\.name}", r"*\1*", source)).strip()
