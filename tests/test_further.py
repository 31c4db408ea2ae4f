"""The blocks for going further, as they reach the page of each kind of report."""

import re
import zipfile

import pytest
from bs4 import BeautifulSoup

from analysis.cli import main
from analysis.engine.request import Request, compute
from analysis.project.layout import Project
from analysis.publishing.maths_check import with_maths_checked
from analysis.teaching.questions import _taken
from tests.conftest import FRONT, chunk, pdf_pages, write

PART = """
import analysis

@analysis.part
def mine():
    return {"n": 1, "rows": analysis.table({"x": ["cell"], "y": [2]})}
"""
TEMPLATE = r"""
::: asked
Asked.

::: further
Hint.
:::
:::

Kept text needs @lem-needed and [a section](#linked).

::: {.further title="Why <so> *"}
Aside, after @freund1997.

<% call tabulate("mine-rows") %>
Caption.
<% endcall %>

<!-- check maths -->
$$ 1 + 2 = 3 = 6 / 2 $$

::: further
::: asked
Inner.
:::
:::
:::

::: {.further title="The lemma"}
::: {#lem-needed}
Needed, by \eqref{eq:chain}.
:::
:::

::: further
\begin{equation} 2 + 2 = 4 \label{eq:chain} \end{equation}
Chained, by \eqref{own}.
:::

::: {.further title=Tagged}
$$ 7 = 3 + 4 \tag{A} \label{own} $$
:::

Closing text.

$$ 5 = 2 + 3 $$
"""
DOCUMENT = f"""{FRONT}
# Mine {{#mine}}

## First {{#first}}
{chunk('show("mine/1")')}
## Optional {{#optional}}

::: further
Extra, with @tbl-mine-rows.
:::

## Linked {{#linked}}

::: further
Destination.
:::

# Appendix {{#appendix}}

## Checks
{chunk('show("report/checks")')}
## Software
{chunk('show("report/software")')}
# References {{#references}}

::: {{#refs}}
:::
"""
FILES = {
    "parts/mine.py": PART,
    "templates/mine/1.md": TEMPLATE,
    "report.qmd": DOCUMENT,
    "_quarto.yml": "workings: {parts: mine, courses: {A: {parts: mine, file: a.pdf}}}",
}
IN_ORDER = [
    *("Kept text", "Going further: Why <so> *; The lemma; more on this; Tagged.", "Closing text"),
    *("Going further Mine First Hint", "First: Why <so> * Aside", "Caption", "Inner"),
    *("First: The lemma", "Needed", "Chained", "Optional Extra", "Appendix", "Discrepancy"),
    "Freund, Yoav",
]
pytestmark = pytest.mark.xdist_group("further")


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("further"), FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["render"]) == main(["render", "--to", "docx"]) == 0
    return folder / "_output"


def squeezed(text):
    return "".join(text.split())


def test_the_pdf_and_word_gather_the_blocks_before_the_appendix(rendered):
    with zipfile.ZipFile(rendered / "report.docx") as word:
        text = BeautifulSoup(word.read("word/document.xml").decode()[55:], "html.parser").get_text()
    pages = [re.sub(r"\d+$", "", page) for page in pdf_pages(rendered / "report.pdf")]
    for page in map(squeezed, (text, "".join(pages))):
        places = [page.index(squeezed(each)) for each in IN_ORDER]
        assert places == sorted(places)


def test_the_html_folds_each_block_in_place_and_a_link_opens_it(rendered, browser):
    page = browser.new_page()
    page.goto((rendered / "report.html").as_uri())
    titles = page.locator("#first .further > summary").all_inner_texts()
    assert titles[1:3] == ["Going further: Why <so> *", "Going further: The lemma"]
    assert page.get_by_text("Closing text").is_visible()
    assert not page.locator("#lem-needed").is_visible()
    page.click("a[href='#lem-needed']")
    page.wait_for_selector("#lem-needed")
    assert not page.get_by_text("Aside").is_visible()


def test_a_hand_in_has_only_the_blocks_that_its_text_needs(workings, tmp_path):
    write(tmp_path, FILES)
    assert (done := workings("submit", "--name", "Ada")).code == 0, done.err
    text = " ".join(pdf_pages("_output/a.pdf"))
    kept = [
        "The lemma",
        "Needed",
        "Chained",
        "Tagged",
        "Closing",
        "Destination",
        "marked ✓",
        "NumPy",
    ]
    assert [each for each in kept if each not in text] == []
    gone = ["Going further", "Hint", "Aside", "Inner", "Optional", "Freund", "Discrepancy"]
    assert [each for each in gone if each in text] == []


def test_a_hand_in_counts_only_the_steps_that_it_prints(tmp_path):
    write(tmp_path, FILES)
    whole = compute(Project(tmp_path), Request())
    reports = map(with_maths_checked, (whole, whole.only(["mine"])))
    assert [each.derivations[0].checked for each in reports] == [5, 1]


def test_the_handout_takes_nothing_from_a_block():
    assert _taken(TEMPLATE).split() == [":::", "asked", "Asked.", ":::"]
