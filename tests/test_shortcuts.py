"""Each way of doing less work gives what the long way gives."""

from pathlib import Path

import pytest

from analysis.engine import cache, imports
from analysis.engine.request import Request, compute
from analysis.engine.templates import Templates
from analysis.exhibits.tables import Table
from analysis.files import PACKAGE
from analysis.maths import check, judging
from analysis.project.layout import Project
from analysis.publishing import embeds
from analysis.publishing.draft import Draft
from analysis.publishing.prefetch import prefetching_figures
from tests.conftest import configure, html_text, replace_in, write


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKINGS_CACHE", str(tmp_path / ".store"))


def test_the_quick_scan_finds_the_packages_imports_and_no_others():
    sources = {file: file.read_bytes() for file in PACKAGE.rglob("*.py")}
    scan = imports._imported
    assert [file for file, text in sources.items() if scan(text, True) != scan(text, False)] == []


def test_only_the_steps_that_an_edit_bears_on_are_judged_again(monkeypatch):
    def statuses(text):
        judged.clear()
        return [s.status for each in check({"t": text}, verdicts=verdicts) for s in each.steps]

    judged, verdicts, judge = [], {}, judging.judge
    monkeypatch.setattr(judging, "judge", lambda *given: judged.append(given) or judge(*given))
    text = r"<!-- given: x > 0 --> $$\sqrt{x^2} = x$$ $$x + x = 2x$$"
    assert (statuses(text), len(judged)) == (["checked", "checked"], 2)
    assert (statuses(f"Reworded. {text}"), len(judged)) == (["checked", "checked"], 0)
    assert (statuses(text.replace("2x", "3x")), len(judged)) == (["checked", "false"], 1)
    assert statuses(text.replace("> 0", "< 0")) == ["false", "checked"]


def test_a_template_is_compiled_once_for_each_text(empty_cache, monkeypatch):
    def filled(text):
        return Templates({"templates/a.md": text}).jinja.get_template("a.md").render()

    assert [filled(b"<< 1 + 1 >>"), filled(b"<< 1 + 2 >>")] == ["2", "3"]
    monkeypatch.setattr("jinja2.Environment.compile", None)
    assert filled(b"<< 1 + 1 >>") == "2"


def test_many_edits_push_no_result_out_of_the_cache(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", {"results": 2, "wording": 2})
    cache.put("a", "trained")
    for key in "bcde":
        cache.put(key, "worded", "wording")
    assert cache.get("a") == "trained"
    assert sum(bool(cache.get(key, "wording")) for key in "bcde") == 2


def test_figures_are_drawn_ahead_just_as_they_would_be_later(empty_cache, tmp_path):
    configure(tmp_path, parts=["boosting"])
    with prefetching_figures() as prefetch:
        (run,) = compute(Project(tmp_path), Request(), prefetch).runs.values()
    exhibits = embeds.Exhibits.of(run)
    with cache.disabled():
        drawn_here = exhibits.pieces()
    assert cache.get(exhibits.key) == drawn_here


def test_the_work_of_formatting_a_column_grows_with_its_length():
    class Counted(float):
        uses = 0

        def __abs__(self):
            Counted.uses += 1
            return Counted(abs(float(self)))

        def __lt__(self, other):
            Counted.uses += 1
            return float(self) < other

    Table("t", "", {"v": "number"}, [(Counted(n + 0.5),) for n in range(500)]).formatted()
    assert 500 <= Counted.uses < 10 * 500


def test_options_that_change_what_a_chunk_gives_need_the_kernel(project):
    assert Draft(compute(Project(project), Request())).pasted({})
    replace_in("_quarto.yml", "lang: en", "execute: {echo: true}")
    assert Draft(compute(Project(project), Request())).pasted({}) is None


def test_an_authors_filter_still_sees_single_words(project, workings):
    write(
        project, {"mine.lua": 'Str = function(w) if w.text == "slope" then return "SLOPE" end end'}
    )
    replace_in("report.qmd", "jupyter:", "filters: [mine.lua]\njupyter:")
    assert workings("render", "--to", "html").code == 0
    assert "has a SLOPE of" in html_text(Path("_output/report.html"))
