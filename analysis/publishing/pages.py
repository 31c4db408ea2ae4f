"""Which pages of a PDF answer each question, as Gradescope asks, and how full the last is."""

import io
from typing import Any

from pypdf import PdfReader

FEW_LINES = 12  # These fill less than a quarter of a page.


def ends_nearly_blank(pdf: bytes) -> bool:
    """Whether only a few lines have run over onto the last page."""
    pages = PdfReader(io.BytesIO(pdf)).pages
    return len(pages) > 1 and len(pages[-1].extract_text().splitlines()) < FEW_LINES


def page_list(pdf: bytes) -> str:
    """Each question's pages, from the bookmarks, with the pages that set up its part."""
    reader = PdfReader(io.BytesIO(pdf))

    def page(bookmark: Any) -> int:
        return (reader.get_destination_page_number(bookmark) or 0) + 1

    def span(first: Any, following: Any) -> range:
        """The pages from one heading to the next, whose page counts unless the heading opens it."""
        if following is None:
            return range(page(first), len(reader.pages) + 1)
        text = reader.pages[page(following) - 1].extract_text()
        opens_page = "".join(text.split()).startswith("".join(following.title.split()))
        return range(page(first), page(following) + (not opens_page))

    lines = []
    outline: list[Any] = reader.outline  # A list of children follows each heading that has any.
    for part, children, following in zip(outline, outline[1:], [*outline[2:], None], strict=False):
        if isinstance(children, list) and part.title != "Appendix":
            questions = [child for child in children if not isinstance(child, list)]
            setting = span(part, questions[0])
            for question, after in zip(questions, [*questions[1:], following], strict=True):
                pages = sorted({*setting, *span(question, after)})
                lines.append(f"{part.title}, {question.title}: {', '.join(map(str, pages))}\n")
    return "".join(lines)
