"""Projects that an earlier release wrote follow the package, and lose no edit."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import pytest
from pypdf import PdfReader

from analysis.engine.templates import Templates
from analysis.files import write_all
from analysis.project.layout import EXTENSION, extension_files, read_assets, starter_files
from analysis.project.upgrade import with_quarto_half
from tests.conftest import (
    ROOT,
    command,
    html_text,
    pdf_pages,
    replace_in,
    unpack_release,
    write,
)
from tests.editions import RECIPES, each_section, edition

FORMAT_1 = "52dfb27"


@pytest.fixture
def old_project(tmp_path):
    """What `workings new` wrote in the first release, with a short range of λ for a caution."""
    unpack_release(FORMAT_1, tmp_path, "_quarto.yml", "report.qmd", "templates", "data")
    replace_in("_quarto.yml", "to: 150", "to: 5")
    replace_in("_quarto.yml", "repeats: 100", "repeats: 5")
    return tmp_path


@pytest.mark.parametrize(("program", "form"), [("workings", "pdf"), ("quarto", "html")])
def test_an_old_project_follows_the_package_and_keeps_its_edits(old_project, program, form):
    replace_in("_quarto.yml", ", boosting, likelihood, conjunctions, competition", "")
    edits = {
        "templates/macros.md": "<% macro mine() %>MACRO-EDIT<% endmacro %>",
        "templates/ridge/1.md": "\n<< mine() >> on << which(ridge.sets) >>.",
        "templates/style/report.css": "/* STYLE-EDIT */",
        "templates/style/typst-template.typ": "// An edit",
    }
    edited = {name: Path(name).read_text() + more for name, more in edits.items()}
    own = "templates/references.bib"  # It has lost an entry that the package's templates cite.
    edited[own] = Path(own).read_text().replace("{stone1974,", "{mine,")
    write_all(old_project, {name: text.encode() for name, text in edited.items()})
    crlf = Path("templates/ridge/1b.md")
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))

    command(program, "render", "--to", form, cwd=old_project)
    report = Path(f"_output/report.{form}")
    text = html_text(report) if form == "html" else " ".join(pdf_pages(report))
    assert "MACRO-EDIT on all six sets" in text
    assert "the best λ is the largest one tried" in text
    assert form == "pdf" or report.read_text().count("data:image/svg+xml") >= 20
    assert {name: Path(name).read_text() for name in edited} == edited
    assert crlf.read_bytes() == starter_files()[crlf.as_posix()]
    assert json.loads(Path("_output/answers.json").read_text())["ridge"]["folds"] == 10
    assert "to: 5" in Path("_quarto.yml").read_text()


def test_an_old_project_renders_with_every_file_edited(old_project):
    for file in [Path("report.qmd"), Path("_quarto.yml"), *Path("templates").rglob("*.*")]:
        if file.suffix != ".woff2":
            file.write_text(file.read_text() + "\n")
    command("workings", "render", "--only", "boosting", cwd=old_project)
    assert "selectattr" in Path("templates/ridge/1c.md").read_text()  # It is still the old one.
    assert "The normaliser" in pdf_pages("_output/report.pdf")[0]


@pytest.mark.xdist_group("editions")
def test_the_last_releases_templates_can_still_be_filled(tmp_path):
    """So every attribute, id and macro that an edited copy of one may use still exists."""
    unpack_release("d16681c", tmp_path, "templates")
    released = Templates(read_assets(tmp_path))
    for name in RECIPES:
        assert any(list(each_section(edition(name), released))), name


def test_a_template_that_names_a_deleted_attribute_stops_at_its_line(old_project, workings):
    Path("templates/ridge/2c.md").write_text("My own answer.\n\n<< ridge.fragile >>\n")
    error = workings("check", "--only", "ridge").err
    assert "templates/ridge/2c.md, line 3: There is no 'fragile'" in error


def test_a_caution_that_an_edited_file_lacks_gets_the_packages_words(tmp_path, workings):
    rows = "".join(f"{n % 40},{n % 40 * 7 % 11},{n % 40 * 5 % 13}\n" for n in range(80))
    files = {"_quarto.yml": "workings: {}", "templates/cautions.md": "", "t.csv": f"a,b,y\n{rows}"}
    write(tmp_path, files)
    done = workings("answers", "t.csv", "--target", "y", "--only", "ridge")
    assert (done.code, "The values of an earlier row are repeated" in done.err) == (0, True)


def test_any_template_can_stay_at_the_first_release(old_project):
    """So a template refers to another's label only if that one has had the label all along."""

    def labels(files):
        sources = {name: text.decode() for name, text in files.items() if name.endswith(".md")}
        defined, cited = {}, {}
        for name, text in sources.items():
            defined[name] = {*re.findall(r"\{#([\w-]+)", text)}
            for macro, id in re.findall(r'(figure|tabulate)\("([\w-]+)"', text):
                defined[name].add(f"{'fig' if macro == 'figure' else 'tbl'}-{id}")
            found = re.findall(r"(?:@(?=(?:fig|tbl|eq|thm|lem|cor|prp)-)|]\(#)([\w-]+)", text)
            cited[name] = set(found) - defined[name]
        return defined, set().union(*cited.values())

    (old, cited_then), (new, cited_now) = map(labels, (read_assets(old_project), starter_files()))
    lasting = {label for name in old for label in old[name] & new.get(name, old[name])}
    headings = set(re.findall(r"\{#([\w-]+)", Path("report.qmd").read_text()))
    assert len(cited_then) > 10
    assert (cited_then | cited_now) - lasting - headings == set()


def test_a_new_project_follows_a_later_release(workings, monkeypatch):
    workings("new", ".")
    replace_in("templates/report/missing.md", "Not answered", "No answer")
    later = {"templates/report/missing.md": b"Later.", "templates/report/inputs.md": b"Later."}
    monkeypatch.setattr("analysis.project.upgrade.starter_files", lambda: starter_files() | later)
    assert "Updated the files" in workings("sample", mkdtemp(dir=".")).err
    assert Path("templates/report/inputs.md").read_text() == "Later."
    assert "No answer" in Path("templates/report/missing.md").read_text()
    assert "Permission is hereby granted" in Path("templates/LICENSE").read_text()


def test_both_sides_of_a_merge_conflict_in_the_record_count(workings, monkeypatch):
    workings("new", ".")
    record, names = Path(".workings-copies.json"), ("missing", "inputs")
    for name, order in zip(names, (1, -1), strict=True):
        line = re.search(rf".*report/{name}.md.*\n", record.read_text())[0]
        first, second = [line, re.sub("[0-9a-f]{64}", "0" * 64, line)][::order]
        replace_in(record, line, f"<<<<<<< HEAD\n{first}=======\n{second}>>>>>>> theirs\n")
    assert "Resolved the merge conflict" in workings("sample", mkdtemp(dir=".")).err
    assert json.loads(record.read_text())

    later = {f"templates/report/{name}.md": b"Later." for name in names}
    monkeypatch.setattr("analysis.project.upgrade.starter_files", lambda: starter_files() | later)
    assert workings("sample", mkdtemp(dir=".")).code == 0
    assert {Path(name).read_bytes() for name in later} == {b"Later."}


@pytest.fixture
def released(tmp_path):
    """What `workings new . --empty` wrote in the last release that had no extension."""
    unpack_release("d16681c", release := tmp_path / ".release")
    new = [sys.executable, "-P", "-m", "analysis", "new", ".", "--empty"]
    subprocess.run(new, env=os.environ | {"PYTHONPATH": str(release)}, check=True)
    return tmp_path


def style_files():
    return {file.name for file in Path("templates/style").glob("*")}


def test_an_unedited_project_gives_its_machinery_to_the_extension(released, workings):
    replace_in("_quarto.yml", "at: 10", "at: 20")
    assert workings("answers").code == 0
    assert (style_files(), Path("_hook.lua").exists()) == (set(), False)
    assert Path("_quarto.yml").read_bytes() == with_quarto_half(
        (ROOT / "examples/first-question/_quarto.yml").read_bytes().replace(b"at: 10", b"at: 20")
    )
    assert {name: Path(name).read_bytes() for name in extension_files()} == extension_files()
    assert "edited" not in workings("answers").err


def test_edited_options_and_styles_still_take_effect(released):
    replace_in("_quarto.yml", "papersize: us-letter", "papersize: a4  # for our printer")
    replace_in("templates/style/report.css", "hue-rotate(180deg)", "blur(7px)")
    replace_in(
        "templates/style/typst-template.typ",
        "  body\n}\n#let answer-row",
        "  [EDIT]\n}\n#let answer-row",
    )
    command("quarto", "render", cwd=released)
    assert style_files() == {"report.css", "math.woff2", "typst-template.typ"}
    assert not Path("_hook.lua").exists()
    assert "a4  # for our printer" in Path("_quarto.yml").read_text()
    page = Path("_output/report.html").read_text()
    assert (page.count("blur(7px)"), page.count("hue-rotate"), page.count("font/woff2")) == (
        1,
        0,
        1,
    )
    assert "EDIT" in pdf_pages("_output/report.pdf")[0]
    assert round(PdfReader("_output/report.pdf").pages[0].mediabox.width) == 595


def test_a_project_with_an_edited_filter_keeps_its_whole_style(released, workings):
    shout = 'Str = function(word) if word.text == "slope" then return "SLOPE" end end'
    replace_in("templates/style/typography.lua", "Inlines = tied", f"Inlines = tied, {shout}")
    assert workings("render", "--to", "html").code == 0
    assert "has a SLOPE of" in html_text("_output/report.html")
    assert Path("templates/style/tex.lua").read_bytes() == extension_files()[f"{EXTENSION}/tex.lua"]

    Path("templates/style/typography.lua").unlink()
    assert workings("answers").code == 0
    assert style_files() == set()
    assert "templates/style" not in Path("_quarto.yml").read_text()


def test_the_extension_is_replaced_and_an_edit_of_it_is_set_aside(project, workings):
    Path(EXTENSION, "tex.lua").unlink()
    Path(EXTENSION, "report.css").write_text("mine")
    assert "is now templates/style/report.css.bak" in workings("answers").err
    assert Path("templates/style/report.css.bak").read_text() == "mine"
    assert {name: Path(name).read_bytes() for name in extension_files()} == extension_files()
