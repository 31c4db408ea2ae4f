"""Quarto's own commands and options."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from analysis.files import walk
from analysis.publishing.install import find_quarto
from analysis.publishing.quarto import HOLES
from tests.conftest import ROOT, command, eventually, html_text, pdf_pages, replace_in, write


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
    command("workings", "render", "--to", "pdf", cwd=project)
    assert {file.name for file in Path("_output").glob("*.[hp]*")} == {"mine.pdf"}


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
    shutil.rmtree("_extensions")
    command("workings", "setup", cwd=project)
    command("quarto", "render", "--to", "typst", cwd=project)
    assert "slope of 2.007" in pdf_pages("_output/report.pdf")[0]


@pytest.mark.parametrize("target", [[], ["report.qmd"]])
def test_preview_follows_templates_and_keeps_the_pdf(project, workings, target):
    assert workings("render", "--to", "pdf").code == 0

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


def test_quarto_leaves_other_documents_and_the_checkouts_gitignore_alone(project):
    frozen = "_freeze/report/appendix/execute-results/html.json"
    write(project, {frozen: "{}", ".gitignore": (ROOT / ".gitignore").read_text()})
    subprocess.run(["git", "init", "--quiet"], check=True)
    command("quarto", "render", "--to", "html", cwd=project)
    assert [file.as_posix() for file in Path("_freeze").rglob("*.json")] == [frozen]
    assert Path(".gitignore").read_text() == (ROOT / ".gitignore").read_text()


def test_a_new_assignment_has_few_files_of_its_own(project):
    seen = [file for file in walk(project) if "_extensions" not in file.parts]
    assert len(seen) <= 10


def test_the_projects_own_styles_take_effect(project, workings):
    typst = Path("_extensions/workings/typst-template.typ").read_text()
    own = {
        "report.css": "h1 { color: #123456 }",
        "typst-template.typ": typst + "#let asked(body) = [$lang$ $$x$$]",
    }
    write(project / "templates/style", own)
    assert workings("render").code == 0
    page = Path("_output/report.html").read_text()
    assert page.index("#123456") > page.index("font/woff2")
    assert "The fit en 𝑥" in pdf_pages("_output/report.pdf")[0]


def test_a_quarto_that_cannot_be_started_early_is_started_plainly(project, workings, monkeypatch):
    monkeypatch.setattr(
        "analysis.publishing.quarto_process.QuartoProcess.resume", lambda q, *_: q._lock.release()
    )
    assert workings("render", "--to", "html").code == 0
    assert "slope of 2.007" in html_text("_output/report.html")


def test_the_hooks_need_not_find_quartos_command_line(project, workings, monkeypatch):
    assert "is for Quarto to run" in workings("hook", "before").err
    monkeypatch.setenv("QUARTO_PROJECT_DIR", str(project))
    assert workings("hook", "before").code == workings("hook", "after").code == 0
    assert Path("_output/answers.json").exists()


@pytest.mark.parametrize("what", ["layout", "document"])
def test_a_layout_that_does_not_converge_is_a_hole(what):
    assert re.search(HOLES, f"warning: {what} did not converge within five attempts")
