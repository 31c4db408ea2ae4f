"""The marking pages: each question's model answer and each student's key, beside their PDF."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import jinja2

from analysis import limits
from analysis.errors import Problem
from analysis.inputs.sources import Source
from analysis.teaching.grades import Component
from analysis.teaching.marked_class import MarkedWork
from analysis.teaching.model_answers import ModelAnswers
from analysis.teaching.roster import as_file_name
from analysis.teaching.sites import original_name
from analysis.teaching.spreadsheets import short

FOLDER = "marking"
TEMPLATE = Path(__file__).with_name("marking_page.html")


def page_of(question: str) -> str:
    return f"{FOLDER}/{as_file_name(question)}.html"


def marking_pages(
    marked: Sequence[MarkedWork], components: Sequence[Component], model: ModelAnswers, edition: str
) -> dict[str, bytes]:
    """The pages and the PDFs that they show. The model answers are for the student `edition`."""
    files: dict[str, bytes] = {}
    handed_in = [each for each in marked if each.work.entries]
    documents: dict[str, list[tuple[str, str]]] = {each.student.id: [] for each in handed_in}
    for each in handed_in:
        for number, (name, content) in enumerate(_readable(each.result.documents), 1):
            path = f"work/{as_file_name(each.student.id)}-{number}.pdf"
            files[f"{FOLDER}/{path}"] = content
            documents[each.student.id].append((name, path))

    jinja = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    jinja.filters["short"] = short
    template = jinja.from_string(TEMPLATE.read_text("utf-8"))
    pages = {each.question: Path(page_of(each.question)).name for each in components}
    values = {"handed_in": handed_in, "documents": documents, "pages": pages, "edition": edition}
    for question in pages:
        own = [each for each in components if each.question == question]
        page = template.render(values, question=question, components=own, model=model)
        files[page_of(question)] = page.encode(errors="replace")
    return files


def _readable(uploads: Sequence[Sequence[Source]]) -> list[tuple[str, bytes]]:
    """The label and content of each different PDF. Graphs tend to be small, and in subfolders."""
    distinct: dict[bytes, str] = {}
    for is_earlier, documents in enumerate(uploads):
        for file in sorted(documents, key=lambda file: (file.name.count("/"), -file.size)):
            label = original_name(file.filename) + (" (earlier upload)" if is_earlier else "")
            with suppress(Problem, OSError):
                if file.size <= limits.SUBMISSION_BYTES and b"%PDF" in file.content[:1024]:
                    distinct.setdefault(file.content, label)
    return [(label, content) for content, label in distinct.items()]
