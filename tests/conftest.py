import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import textwrap
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, settings
from pypdf import PdfReader

from analysis.cli import main
from analysis.engine.request import open_project
from analysis.engine.sample import sample_files
from analysis.files import write_all
from analysis.project.layout import Project
from analysis.publishing.install import find_quarto

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_real_data = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the real course files are not in ../shared/data"
)


def pytest_itemcollected(item):
    """A test that needs a browser or a wheel is marked by its fixtures."""
    for fixture, mark in {
        "browser": "browser",
        "measured": "browser",
        "installed": "wheel",
    }.items():
        if fixture in item.fixturenames:
            item.add_marker(mark)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """All the workers of a run share one cache, and it is not the user's."""
    run = tmp_path_factory.getbasetemp()
    os.environ["WORKINGS_CACHE"] = str(
        (run.parent if run.name.startswith("popen") else run) / "cache"
    )


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUARTO_PROFILE", "")  # `--profile` sets it, and this undoes that.


@pytest.fixture(autouse=True)
def fixed_secret(monkeypatch):
    """A class's data follows from its secret, so each class gets the next number for one."""
    numbers = map(str, count())
    secrets = SimpleNamespace(token_hex=lambda _: next(numbers))
    monkeypatch.setattr("analysis.teaching.handout.secrets", secrets)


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
def project(workings, tmp_path):
    assert workings("new", ".", "--empty").code == 0
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def ask(workings, tmp_path):
    """Writes these files, and gives answers.json with the names of the parts that were computed."""

    def run(files, *arguments):
        write(tmp_path, files)
        done = workings("answers", "--json", *arguments)
        assert done.code == 0, done.err
        return json.loads(done.out), re.findall(r"Computing the (\w+) part", done.err)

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


def eventually(holds):
    """The deadline only keeps a failing test from hanging."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with suppress(OSError):
            if holds():
                return True
        time.sleep(0.1)
    return False


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def unpack_release(commit, folder, *names):
    """Writes these files of an earlier release into the folder."""
    done = subprocess.run(["git", "archive", commit, *names], cwd=ROOT, capture_output=True)
    if done.returncode and not os.environ.get("CI"):
        pytest.skip("that release is not in this checkout's history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        write_all(folder, {m.name: archive.extractfile(m).read() for m in archive if m.isfile()})


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def html_text(path):
    return " ".join(BeautifulSoup(Path(path).read_bytes(), "html.parser").body.get_text().split())


def chunk(code):
    return f"\n```{{python}}\n{code}\n```\n"


def write(folder, files):
    write_all(folder, {name: textwrap.dedent(text).encode() for name, text in files.items()})


def replace_in(file, old, new):
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new))


FRONT = "---\ntitle: auto\njupyter: workings\n---\n" + chunk("from analysis import answers, show")


def configure(folder, like=ROOT, **settings):
    """Make `folder` a project with these settings; few repeats keep the tests quick."""
    document = yaml.safe_load((like / "_quarto.yml").read_bytes())
    document["workings"] |= {"repeats": 5} | settings
    (folder / "_quarto.yml").write_text(yaml.safe_dump(document))
