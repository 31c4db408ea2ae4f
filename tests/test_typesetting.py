"""Every branch of every template, and any text of a user's, as it reaches the typeset page."""

import html
import re
import string
from functools import partial
from pathlib import Path

import jinja2
import pytest
import yaml
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from jinja2 import nodes

from analysis.engine.templates import Templates
from analysis.files import write_all
from analysis.project.layout import BUILD, Project, starter_files
from analysis.publishing import quarto
from analysis.publishing.build import build_files
from analysis.publishing.chunks import PASTED
from analysis.publishing.embeds import pictures, with_embeds
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.placeholders import with_placeholders
from tests.conftest import FRONT, chunk, html_text, pdf_pages, write
from tests.editions import RECIPES, each_section, edition

WHOLE = ["usual", "boosting", "likelihood", "conjunctions", "trips", "mixed table"]
CHECKED = ["usual", "boosting", "likelihood", "conjunctions"]
LABEL = r"(?:fig|tbl|eq|thm|lem|cor|prp|ridge)-[\w-]+"


class Traced(Templates):
    """Templates that note which way each `if`, inline conditional and `for … else` goes."""

    def __init__(self):
        # The package's own templates leave this macro to users.
        noting = {"boosting/note": "cor-alpha", "conjunctions/note": "thm-trap"}
        notes = {f"templates/{n}.md": f'<< checked("{id}") >>'.encode() for n, id in noting.items()}
        super().__init__(starter_files() | notes)
        self.branches, self.taken = set(), set()
        self.jinja.globals["took"] = self.took
        self.jinja._parse = self.parse
        self.jinja.compile = partial(jinja2.Environment.compile, self.jinja)  # It is not stored.

    def took(self, place, holds):
        self.taken.add((place, bool(holds)))
        return holds

    def parse(self, source, name, filename):
        tree = jinja2.Environment._parse(self.jinja, source, name, filename)

        def noted(node, number, test, ways):
            place = f"{name}, line {node.lineno}, test {number}"
            self.branches |= {(place, way) for way in ways}
            call = nodes.Call(
                nodes.Name("took", "load"), [nodes.Const(place), test], [], None, None
            )
            return call.set_lineno(node.lineno).set_environment(self.jinja)

        for number, node in enumerate(list(tree.find_all((nodes.If, nodes.CondExpr, nodes.For)))):
            if not isinstance(node, nodes.For):
                node.test = noted(node, number, node.test, {True, isinstance(node, nodes.If)})
            if getattr(node, "else_", None):
                node.else_.insert(0, nodes.ExprStmt(noted(node, -number, nodes.Const(1), {True})))
        return tree


def letters(text):
    return re.sub("[^a-z]", "", text.lower())


def is_there(phrase, page):
    """A figure at the foot of a page may come between the two halves of a phrase."""
    cuts = range(len(phrase), 0, -1)
    return any(phrase[:cut] in page and phrase[cut:] in page for cut in cuts)


def phrases(markdown):
    """The runs of plain words, which must reach the page as they are."""
    markup = r"(?ms)```.*?```|<!--.*?-->|\$\$.*?\$\$|\$.*?\$|^(?::::|!\[|\|)[^\n]*"
    markup += r"|\]\(.*?\)|\{.*?\}|@[\w-]+"
    runs = re.findall(
        r"(?:[A-Za-z]+,? ){2,}[A-Za-z]+", html.unescape(re.sub(markup, "|", markdown))
    )
    return set(runs)


@pytest.mark.xdist_group("editions")
def test_every_branch_of_every_template_is_typeset(tmp_path):
    templates, reached, pieces, files = Traced(), set(), [], {}
    extras = {}
    for number, name in enumerate(dict.fromkeys([*WHOLE, *RECIPES, "hand-in"])):
        found = edition("usual").only(["ridge"]) if name == "hand-in" else edition(name)
        found = with_maths_checked(found) if name in CHECKED else found
        for text in each_section(found, templates):
            if name in WHOLE or templates.taken - reached:
                reached |= templates.taken
                # A later edition's labels get a suffix. Its other references lead to the first's.
                for label in (
                    re.findall(rf"\{{#({LABEL})", text)
                    if name not in WHOLE or "tbl-checks" in text
                    else []
                ):
                    text = re.sub(rf"([#@]{label})(?![\w-])", rf"\1-v{number}", text)
                text = with_placeholders(with_embeds(text, found), extras)
                pieces.append(
                    text.replace(f"{BUILD}/", f"{number}/").replace("::: answers", "::: no")
                )
                files |= {f"{number}/{n}": svg for n, svg in pictures(found.runs.values()).items()}
            templates.taken.clear()
    assert not templates.branches - reached, "\n".join(
        map(str, sorted(templates.branches - reached))
    )

    linked = set(re.findall(r"\]\(#([\w-]+)\)", text := "\n\n".join(pieces)))
    anchors = " ".join(f"[]{{#{id}}}" for id in linked if f"{{#{id}}}" not in text)
    write_all(
        tmp_path, files | {"report.qmd": f"---\ntitle: All\n---\n\n{anchors}\n\n{text}".encode()}
    )
    write(tmp_path, {"_quarto.yml": "workings: {}"})
    built = build_files(edition("boosting")) | {
        f"{BUILD}/{PASTED}": Path("report.qmd").read_bytes()
    }
    built |= {f"{BUILD}/{name}": b"" for name in extras}
    made = quarto.render(Project(tmp_path), built, ["html", "pdf"])
    write_all(tmp_path, made)
    assert len(expected := phrases(text)) > 800
    for page in (" ".join(pdf_pages("report.pdf")), html_text("report.html")):
        on_page = letters(page)
        assert [phrase for phrase in expected if not is_there(letters(phrase), on_page)] == []
        assert not re.search(r":::|\?@|&#|\{[#.]\w", page)


PIECES = [*string.punctuation, "--", "---", "...", "1.", "-?", "//", "/*", "<a>", "{{<", ">}}"]
PIECES += [" ", " ", "a", "Tax", "7", "é", "http://x", "$x$", "#f(", "\\n", "&amp;", "’", "–"]
TYPED = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).map(str.strip)
KNOWN = ["/ month", "+ tax", "- discount", "= head", "1. Age", "a--b", "it's", '"q"', "-1", "a~b"]
NAMES = """
import analysis

@analysis.part
def names(typed: list[str] = []):
    return {"typed": typed, "all": analysis.table({typed[0]: typed, "n": range(len(typed))})}
"""
TEMPLATE = """
<% for each in names.typed %>
- << each >> ;<< each | name >>;
<% endfor %>

<% call tabulate("names-all") %>
<< names.typed[1] >>
<% endcall %>
"""


@settings(max_examples=2, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(
    st.lists(TYPED.filter(bool), min_size=150, max_size=150, unique=True), st.sampled_from(KNOWN)
)
def test_text_comes_out_as_typed(workings, drawn, title):
    def squeezed(text):
        return "".join(text.split())

    typed = [*KNOWN, *drawn]
    given = {"title": f"{title} {drawn[-1]}", "author": f"{KNOWN[1]} {drawn[-2]}"}
    config = {"workings": given | {"parts": ["names"], "names": {"typed": typed}}}
    document = FRONT + chunk('show("names/all")')
    files = {"parts/names.py": NAMES, "templates/names/all.md": TEMPLATE, "report.qmd": document}
    write(Path(), files | {"_quarto.yml": yaml.safe_dump(config)})
    assert (run := workings("render")).code == 0, run.err

    pages = [re.sub(r"\d+$", "", page) for page in pdf_pages("_output/report.pdf")]
    for page in map(squeezed, ("".join(pages), html_text("_output/report.html"))):
        assert page.startswith(squeezed(given["title"] + given["author"]))
        assert [each for each in typed if squeezed(f"{each};{each};") not in page] == []
        assert squeezed(f"{typed[1]}{typed[0]}n{typed[0]}0") in page
        assert [t for n, t in enumerate(typed[1:], 1) if squeezed(f"{t}{n}") not in page] == []
