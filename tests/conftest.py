import os
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from bs4 import BeautifulSoup
from hypothesis import settings
from pypdf import PdfReader

from analysis.cli import main
from analysis.core.project import Project, write_all
from analysis.core.request import open_project
from analysis.core.sample import sample_files
from analysis.publishing.install import find_quarto

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_real_data = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the real course files are not in ../shared/data"
)


@pytest.fixture(scope="session", autouse=True)
def private_store(tmp_path_factory):
    """Tests share stored results with each other, and none with the user."""
    os.environ["WORKINGS_CACHE"] = str(tmp_path_factory.mktemp("store"))


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUARTO_PROFILE", "")  # `--profile` sets it, and this undoes that.


@pytest.fixture(scope="session")
def edition_files():
    """A generated edition as a course would issue it, with nothing to mark it as a sample."""
    return sample_files(open_project(Project(None))[0].values(), 7)


@pytest.fixture
def data(tmp_path, edition_files):
    write_all(tmp_path / "given", edition_files)
    return tmp_path / "given"


@pytest.fixture
def workings(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def no_pdf(monkeypatch):
    """The handout's PDF holds its Markdown, for tests that are not about the page."""

    def markdown(project, built, formats):
        return {"report.pdf": project.files["report.qmd"]}

    monkeypatch.setattr("analysis.publishing.quarto.render", markdown)


def command(*arguments, cwd, fails=False):
    """Runs `workings` or `quarto` in a process of its own, as from an activated environment."""
    program = Path(sys.executable).with_name(arguments[0])
    path = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    start = find_quarto() if arguments[0] == "quarto" else program
    done = subprocess.run(
        [start, *arguments[1:]], cwd=cwd, env=os.environ | path, capture_output=True, text=True
    )
    assert bool(done.returncode) == fails, done.stderr
    return done


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def html_text(path):
    return " ".join(BeautifulSoup(Path(path).read_bytes(), "html.parser").body.get_text().split())


def chunk(code):
    return f"\n```{{python}}\n{code}\n```\n"


def write(folder, files):
    write_all(folder, {name: textwrap.dedent(text).encode() for name, text in files.items()})


FRONT = "---\ntitle: auto\njupyter: workings\n---\n" + chunk("from analysis import answers, show")


def configure(folder, **settings):
    """Make `folder` a project with these settings; few repeats keep the tests quick."""
    document = yaml.safe_load((ROOT / "_quarto.yml").read_bytes())
    document["workings"] |= {"repeats": 5} | settings
    (folder / "_quarto.yml").write_text(yaml.safe_dump(document))
