"""A hand-in's zip holds what was meant and nothing else, and its program runs."""

import zipfile
from pathlib import Path

import pytest

from tests.conftest import FRONT, pdf_pages, write

PART = """
import importlib
from pathlib import Path

import analysis
from parts import helper

# The names are in "roster.csv", and the key in ".env".

@analysis.part(files=["a.csv"])
def mine(data):
    return {"total": data["a.csv"]["x"].sum() + helper.OFFSET, "more": MORE}
"""
FILES = {
    "parts/helper.py": "OFFSET = 1",
    "parts/other.py": "import analysis\nTEXT = open('other.txt').read()\n"
    "@analysis.part\ndef other():\n    return {}\n",
    "data/a.csv": "x,y\n1,2\n",
    **dict.fromkeys(["data/b.csv", "roster.csv", "other.txt", ".env", "raw/.key"], "SECRET"),
    "raw/w.txt": "5",
    "lib/tools.py": "N = 5",
}
FRAME = {"README.md", "report.pdf", "requirements.txt", "LICENSE", "_quarto.yml"}
CODE_AND_DATA = {"parts/mine.py", "parts/helper.py", "data/a.csv"}


@pytest.fixture
def submit(workings, tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.publishing.hand_in._pdf", lambda *_: b"%PDF")

    def run(more="0", settings=""):
        config = f"workings: {{parts: mine, {settings}}}"
        part = PART.replace("MORE", more.replace("HERE", str(tmp_path)))
        write(tmp_path, FILES | {"parts/mine.py": part, "_quarto.yml": config})
        return workings("submit", "--name", "Ada")

    return run


def packed():
    (file,) = Path("_output").glob("*.zip")
    with zipfile.ZipFile(file) as archive:
        return {name for name in archive.namelist() if not name.startswith("analysis/")}


def test_only_declared_data_and_imported_modules_are_packed_and_all_are_listed(submit):
    done = submit()
    assert packed() == FRAME | CODE_AND_DATA
    first, *listed, ours = map(str.strip, done.out.splitlines())
    assert (first, set(listed)) == ("_output/Ada_mine.zip", packed())
    assert ours.startswith("analysis/ (")
    assert "other values" not in done.err


@pytest.mark.parametrize(
    ("more", "file"),
    [
        ("(Path('raw') / 'w.txt').read_text()", "raw/w.txt"),
        ("open('HERE/raw/w.txt').read()", "raw/w.txt"),
        ("float(__import__('numpy').loadtxt('raw/w.txt'))", "raw/w.txt"),
        ("importlib.import_module('lib.tools').N", "lib"),
        ("open('.env').read()", ".env"),
    ],
)
def test_a_zip_that_lacks_a_file_is_not_written(submit, more, file):
    done = submit(more)
    assert done.code == 1
    assert f"it lacks '{file}'" in done.err
    assert "under workings.include in _quarto.yml" in done.err
    assert not list(Path().glob("_output/*.zip"))


def test_a_course_includes_files_and_a_hidden_one_only_by_name(submit):
    more = "[open(name).read() for name in ('raw/w.txt', '.env')]"
    course = "courses: {A: {parts: mine, file: a.zip, include: [raw, 'lib/*']}}"
    assert "under workings.courses.A.include" in submit(more, course).err
    assert submit(more, f"include: .env, {course}").code == 0
    assert packed() == FRAME | CODE_AND_DATA | {"raw/w.txt", "lib/tools.py", ".env"}


def test_a_program_that_runs_on_without_a_file_is_noticed(submit):
    assert "other values for 'mine.more'" in submit("Path('raw/w.txt').exists()").err


@pytest.mark.parametrize(
    ("pattern", "message"), [("../x", "lies outside the project"), ("*env", "matches no file")]
)
def test_what_is_included_must_be_in_the_project(submit, pattern, message):
    assert message in submit(settings=f"include: '{pattern}'").err


def test_questions_share_pages_and_a_few_lines_get_no_page_of_their_own(workings, tmp_path):
    def question(name, lines):
        return f"\n## {name}\n\n" + "A line.\\\n" * lines + f"End of {name}.\n"

    document = FRONT + "\n# Mine {#boosting}\n" + question("One", 3) + question("Two", 60)
    config = "workings: {parts: boosting, courses: {A: {parts: boosting, file: a.pdf}}}"
    write(tmp_path, {"report.qmd": document + question("Three", 24), "_quarto.yml": config})
    assert (done := workings("submit", "--name", "Ada")).code == 0, done.err
    first, second = pdf_pages("_output/a.pdf")
    assert "End of One. Two" in first
    assert "End of Two. Three" in second
    listed = Path("_output/a_pages.txt").read_text().splitlines()
    assert listed == ["Mine, One: 1", "Mine, Two: 1, 2", "Mine, Three: 1, 2"]
