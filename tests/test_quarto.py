"""Quarto's own commands and options, and projects that an earlier release wrote."""

import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from analysis.files import write_all
from analysis.project.layout import read_assets, starter_files
from analysis.publishing.install import find_quarto
from tests.conftest import ROOT, command, eventually, html_text, pdf_pages, unpack_release, write

FORMAT_1 = "52dfb27"


@pytest.fixture
def project(workings, tmp_path):
    assert workings("new", ".", "--empty").code == 0
    return tmp_path


def replace_in(file, old, new):
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new))


@pytest.mark.parametrize("program", ["workings", "quarto"])
def test_word_gets_the_figures_and_a_profile_its_settings(project, program):
    write(project, {"_quarto-far.yml": "workings: {title: Far out, line: {at: 100}}"})
    command(program, "render", "--to", "docx", "--profile", "far", cwd=project)
    with zipfile.ZipFile("_output/report.docx") as document:
        assert [name[-4:] for name in document.namelist() if "media/" in name] == [".png"]
        text = re.sub("<.*?>", "", document.read("word/document.xml").decode())
    assert text.lstrip().startswith("Far out")
    assert "predicts 201.707" in text


def test_the_output_can_have_another_name(project):
    command("quarto", "render", "--to", "html", "-o", "hw.html", cwd=project)
    assert "data:image/svg+xml" in Path("_output/hw.html").read_text()
    assert not Path("_output/OUT-OF-DATE.txt").exists()
    replace_in("report.qmd", "jupyter:", "output-file: mine\njupyter:")
    command("workings", "render", cwd=project)
    assert {file.name for file in Path("_output").glob("*.[hp]*")} == {"mine.html", "mine.pdf"}


def test_quartos_pdf_format_says_what_to_type_and_leaves_nothing(project):
    before = set(Path().iterdir())
    done = command("quarto", "render", "--to", "pdf", cwd=project, fails=True)
    assert "quarto render --to typst" in done.stderr
    assert set(Path().iterdir()) - before <= {Path(".quarto"), Path(".gitignore")}


def test_a_fault_stops_plain_quarto_too(project):
    replace_in("templates/line/1.md", "@fig-line-fit", "@fig-line-fat")
    done = command("quarto", "render", "--to", "html", cwd=project, fails=True)
    assert "templates/line/1.md, line 9: @fig-line-fat is neither" in done.stderr
    assert Path("_output/OUT-OF-DATE.txt").exists()


@pytest.mark.parametrize("found_by", ["new", "path", "venv", None])
def test_quarto_finds_workings_with_no_environment_active(project, found_by):
    """Under pipx or uv the command is on PATH, but the Python that has it is not."""
    if found_by != "new":
        Path("_environment.local").write_text("MINE=1")
    if found_by in ("path", "venv"):
        (folder := project / ("bin" if found_by == "path" else ".venv/bin")).mkdir(parents=True)
        (folder / "workings").symlink_to(Path(sys.executable).with_name("workings"))
    bare = {name: os.environ[name] for name in ("HOME", "WORKINGS_CACHE")}
    bare["PATH"] = f"{project / 'bin'}{os.pathsep}{os.defpath}"
    render = [find_quarto(), "render", "--to", "html"]
    done = subprocess.run(render, env=bare, capture_output=True, text=True)
    if found_by:
        assert done.returncode == 0, done.stderr
        assert "slope of 2.007" in html_text("_output/report.html")
        assert Path("_environment.local").read_text().startswith("MINE=1\n") == (found_by != "new")
    else:
        assert "Activate the environment" in done.stderr + done.stdout


def test_setup_gives_a_project_of_settings_alone_to_quarto(project):
    write(project, {"_quarto.yml": "workings: {parts: line}"})
    for file in [Path("_hook.lua"), *Path("templates/style").iterdir()]:
        file.unlink()
    command("workings", "setup", cwd=project)
    command("quarto", "render", "--to", "typst", cwd=project)
    assert "slope of 2.007" in pdf_pages("_output/report.pdf")[0]


@pytest.mark.parametrize("target", [[], ["report.qmd"]])
def test_preview_follows_templates_and_keeps_the_pdf(project, workings, target):
    assert workings("render").code == 0

    def page(path):
        address = re.search(r"http://localhost:\d+/", Path(".terminal").read_text())
        return urlopen(address[0] + path).read().decode() if address else ""

    with Path(".terminal").open("w") as terminal:
        server = psutil.Popen([find_quarto(), "preview", *target, "--no-browser"], stderr=terminal)
    try:
        assert eventually(lambda: re.search(r"0; report\.html|slope of", page("")))
        assert "data:image/svg+xml" in page("report.html")
        replace_in("templates/line/1.md", "has a slope of", "has a gradient of")
        assert eventually(lambda: "has a gradient of" in page("report.html"))
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()
    assert eventually(lambda: not Path("_output/index.html").exists())
    is_old = "gradient" not in pdf_pages("_output/report.pdf")[0]
    assert is_old == Path("_output/OUT-OF-DATE.txt").exists()


@pytest.fixture
def old_project(tmp_path):
    """What `workings new` wrote in the first release, with a short range of λ for a caution."""
    unpack_release(FORMAT_1, tmp_path, "_quarto.yml", "report.qmd", "templates", "data")
    replace_in("_quarto.yml", "to: 150", "to: 5")
    replace_in("_quarto.yml", "repeats: 100", "repeats: 5")
    return tmp_path


@pytest.mark.parametrize("program", ["workings", "quarto"])
def test_an_old_project_follows_the_package_and_keeps_its_edits(old_project, program):
    replace_in("_quarto.yml", "boosting, likelihood, conjunctions, competition", "boosting")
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

    command(program, "render", cwd=old_project)
    for text in (" ".join(pdf_pages("_output/report.pdf")), html_text("_output/report.html")):
        assert "MACRO-EDIT on all six sets" in text
        assert "the best λ is the largest one tried" in text
    assert Path("_output/report.html").read_text().count("data:image/svg+xml") > 20
    assert {name: Path(name).read_text() for name in edited} == edited
    assert crlf.read_bytes() == starter_files()[crlf.as_posix()]
    assert json.loads(Path("_output/answers.json").read_text())["ridge"]["folds"] == 10
    assert "to: 5" in Path("_quarto.yml").read_text()


def test_an_old_project_renders_with_every_file_edited(old_project):
    """So each name that the first release's templates use still exists."""
    for file in [Path("report.qmd"), Path("_quarto.yml"), *Path("templates").rglob("*.*")]:
        if file.suffix != ".woff2":
            file.write_text(file.read_text() + "\n")
    replace_in("_quarto.yml", "to: 5", "to: 150")
    command("workings", "render", cwd=old_project)
    assert "selectattr" in Path("templates/ridge/1c.md").read_text()  # It is still the old one.
    assert "The write-up" in pdf_pages("_output/report.pdf")[0]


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


def test_a_new_project_follows_a_later_release(project, workings, monkeypatch):
    replace_in("templates/report/missing.md", "Not answered", "No answer")
    later = {"templates/report/missing.md": b"Later.", "templates/report/inputs.md": b"Later."}
    monkeypatch.setattr("analysis.project.upgrade.starter_files", lambda: starter_files() | later)
    assert "Updated the files" in workings("answers").err
    assert Path("templates/report/inputs.md").read_text() == "Later."
    assert "No answer" in Path("templates/report/missing.md").read_text()
    assert "Permission is hereby granted" in Path("templates/LICENSE").read_text()


def test_both_sides_of_a_merge_conflict_in_the_record_count(project, workings, monkeypatch):
    record, names = Path(".workings-copies.json"), ("missing", "inputs")
    for name, order in zip(names, (1, -1), strict=True):
        line = re.search(rf".*report/{name}.md.*\n", record.read_text())[0]
        first, second = [line, re.sub("[0-9a-f]{64}", "0" * 64, line)][::order]
        replace_in(record, line, f"<<<<<<< HEAD\n{first}=======\n{second}>>>>>>> theirs\n")
    assert "Resolved the merge conflict" in workings("answers").err
    assert json.loads(record.read_text())

    later = {f"templates/report/{name}.md": b"Later." for name in names}
    monkeypatch.setattr("analysis.project.upgrade.starter_files", lambda: starter_files() | later)
    assert workings("answers").code == 0
    assert {Path(name).read_bytes() for name in later} == {b"Later."}


def test_quarto_leaves_other_documents_and_the_checkouts_gitignore_alone(project):
    frozen = "_freeze/report/appendix/execute-results/html.json"
    write(project, {frozen: "{}", ".gitignore": (ROOT / ".gitignore").read_text()})
    subprocess.run(["git", "init", "--quiet"], check=True)
    command("quarto", "render", "--to", "html", cwd=project)
    assert [file.as_posix() for file in Path("_freeze").rglob("*.json")] == [frozen]
    assert Path(".gitignore").read_text() == (ROOT / ".gitignore").read_text()
