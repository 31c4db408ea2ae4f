"""A user's own part: what it is given, what becomes of its result, and when it is run again."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pandas
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbclient import NotebookClient

import analysis
from analysis.engine.loader import find_parts
from analysis.exhibits.capture import capture
from analysis.exhibits.style import house_style
from analysis.project.layout import Project
from tests.conftest import FRONT, ROOT, chunk, command, html_text, pdf_pages, write

HEAD = "import analysis\nimport numpy as np\n"


def test_settings_take_the_types_that_the_function_shows(ask):
    part = """
@analysis.part
def mine(seed, a: int = 1, b=1, c="", d=(1,), e: list[str] = [], f=None, g=True, h: float = 0):
    print("Chatter stays out of the JSON.")
    return {"all": [seed, a, b, c, d, e, f, g, h], "model": object(), "gap": np.nan}
"""
    given = "{a: 010, b: 2.5, c: 007, d: [1e-3, 2], e: [No, 1], f: 3, g: no, h: .5}"
    config = f"workings: {{parts: mine, seed: 9, mine: {given}}}"
    found, _ = ask({"parts/mine.py": HEAD + part, "_quarto.yml": config})
    expected = [9, 10, 2.5, "007", [0.001, 2], ["No", "1"], 3, False, 0.5]
    assert found["mine"] == {"all": expected, "gap": None}


def test_a_part_gets_the_forgiving_reader(ask):
    part = """
@analysis.part(files=["a.csv", "notes.json"], optional_files=["b.csv"])
def mine(data):
    table = data["a.csv"]
    return {
        "columns": {name: table[name].astype(str) for name in ("size", "zone", "day", "code")},
        "has": ["b.csv" in data, "y" in table],
        "notes": data.content("notes.json").decode(),
    }
"""
    table = "My title\n\nSize;Zone;Day;Code\n1,5 kg;north;31.1.2024;1\n2 kg;;1.2.2024;2\n"
    config = "workings: {parts: mine, mine: {categories: [code]}}"
    files = {"data/A.txt": table, "data/notes.json": "{}", "_quarto.yml": config}
    found, _ = ask(files | {"parts/mine.py": HEAD + part})
    assert found["mine"]["columns"] == {
        "size": ["1.5", "2.0"],
        "zone": ["north", ""],
        "day": ["2024-01-31T00:00:00", "2024-02-01T00:00:00"],
        "code": ["1", "2"],
    }
    assert (found["mine"]["has"], found["mine"]["notes"]) == ([False, False], "{}")
    assert [file["name"] for file in found["inputs"]] == ["A.txt"]


def test_a_part_may_give_panels_and_word_its_cautions_in_a_template(ask, workings):
    part = """
@analysis.part(cache=True)
def mine():
    line = analysis.Series("rising", [1, 2], [3, 4])
    return {
        "plot": analysis.Panel("Mine", analysis.Axis("x"), analysis.Axis("y"), [line]),
        "few": analysis.caution(macro="few", rows=1200, column="a_b & *c*"),
    }
"""
    files = {"parts/mine.py": HEAD + part, "_quarto.yml": "workings: {parts: mine}"}
    macro = (
        "<% macro few(rows, column) %>\n# rows\n<< column | quoted >> has\nWORDS\n<% endmacro %>"
    )
    for words, text, computed in [
        ('<< rows | counted("row") >>.', "1,200 rows.", ["mine"]),
        ('<< [rows] | plural("one", "many") >>.', "one.", []),
    ]:
        found, ran = ask(files | {"templates/mine/cautions.md": macro.replace("WORDS", words)})
        assert (found["cautions"][0]["text"], ran) == (f"'a_b & *c*' has {text}", computed)
    assert workings("answers", "--out", "out").code == 0
    assert "rising" in Path("out/figures/mine-plot-1.svg").read_text()
    write(Path(), {"templates/mine/cautions.md": macro.replace("WORDS", "<< rowz >>")})
    assert "templates/mine/cautions.md, line 4: " in workings("answers").err


def test_each_kind_of_plot_gives_its_numbers():
    with house_style():
        figure = Figure()
        bars, sideways, counts, dates, picture = figure.subplots(5)
        bars.bar(["a", "b"], [1, 2])
        sideways.barh(["c", "d"], [3, 4])
        counts.hist([0, 1, 1, 3], bins=2)
        dates.plot(np.array(["2024-01-01", "2024-01-02"], "M8[D]"), [np.nan, 5])
        figure.colorbar(picture.imshow(np.eye(2)))
        shown = capture(figure).shows
    found = [[(list(s.x)[-1], list(s.y)) for s in panel.series] for panel in shown]
    assert found[:2] == [[("b", [1, 2])], [("d", [3, 4])]]
    assert found[2][0][1] == [3, 1]
    assert found[3:] == [[("2024-01-02", [5])], []]


def test_a_frame_keeps_its_labels_and_every_column():
    def printed(frame):
        found = analysis.table(frame)
        return [heading.strip() for heading in found.columns], found.formatted()

    assert printed(pandas.DataFrame([[1, 2]], columns=["a", "a"])) == (["a", "a"], [["1"], ["2"]])
    assert printed(pandas.DataFrame([[5, 1], [2, 7]]))[1][0] == ["0", "1"]
    frame = pandas.DataFrame({"year": [2019.0, 2019.0], "n": [1000.0, 3000.0]})
    by_year = printed(frame.groupby("year").agg({"n": ["mean"]}))
    assert by_year == (["year", "n mean"], [["2019"], ["2,000"]])


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("def mine():\n    return 1 / 0", "parts/mine.py, line 5: ZeroDivisionError"),
        ("def mine(:", "parts/mine.py, line 4: SyntaxError"),
        ("def mine():\n    raise SystemExit", "parts/mine.py, line 5: SystemExit"),
        ("def mine():\n    return 3", "must return a dictionary"),
        ("def mine():\n    return {'../a': b''}", "cannot name a file"),
        ("def mine(seeds):\n    pass", "Did you mean 'seed'? To make it a setting"),
        ("def mine(mine):\n    pass", "use each other in a circle"),
        ("def checks():\n    pass", "the name 'checks' has another use"),
        ("def mine(data):\n    data['b.csv']", "line 5: The part has no file called 'b.csv'"),
        (
            "def mine(data):\n    data['a.csv']['lod']",
            "no column called 'lod'. Did you mean 'load'",
        ),
        (
            "def mine():\n    return {'c': analysis.check('Equal', 1, 2)}",
            "check of mine failed: Equal",
        ),
        (
            "def mine():\n    return {'c': analysis.check('Equal', np.nan, 2)}",
            "check of mine failed",
        ),
        ("def mine():\n    analysis.check('Equal', 0.5)", "line 5: TypeError: check() takes"),
        ("def mine():\n    analysis.table({'a': [1], 'b': []})", "line 5: ValueError: a table"),
    ],
)
def test_a_mistake_in_a_part_gets_one_message(workings, tmp_path, part, message):
    source = f"{HEAD}@analysis.part(files=['a.csv'])\n{part}\n"
    files = {"_quarto.yml": "workings: {parts: mine}", "data/a.csv": "load,y\n1,2\n"}
    write(tmp_path, files | {"parts/mine.py": source})
    run = workings("answers")
    assert run.code == 1
    assert message in run.err.splitlines()[-1]


def test_nothing_outside_its_folder_names_a_part_or_a_course():
    names = "|".join(find_parts(Project(None)).keys() - {"table"})
    naming = re.compile(rf"""(?i:\b({names})\b)|CS ?6930|COMS|parts\.table|== .table""")
    general = [
        *(ROOT / "analysis").glob("commands/*.py"),
        *(
            f
            for layer in ("engine", "exhibits", "project", "inputs", "publishing", "teaching")
            for f in ROOT.glob(f"analysis/{layer}/*.py")
        ),
        *(
            f
            for pattern in ("templates/macros.md", "templates/report/*", "_extensions/*/*.lua")
            for f in ROOT.glob(pattern)
        ),
    ]
    assert len(general) > 50
    lines = ((file, line) for file in general for line in file.read_text().splitlines())
    assert [(f.name, line) for f, line in lines if naming.search(line)] == []


@pytest.fixture
def example(tmp_path):
    shutil.copytree(ROOT / "examples/classification", tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_the_example_assignment_renders_and_is_handed_in(example, workings):
    command("workings", "render", cwd=example)
    for text in (" ".join(pdf_pages("_output/report.pdf")), html_text("_output/report.html")):
        assert text.count("Nearest neighbours are better") == 2  # It is in the summary too.
        assert "generated sample" in text
        assert "The gradient in the code equals" in text
    page = BeautifulSoup(Path("_output/report.html").read_bytes(), "html.parser")
    curve, _ = page.select("#fig-neighbours-choice .panel")
    assert json.loads(curve["data-readout"])["x"][:3] == [1, 3, 5]
    assert curve.img["alt"].startswith("Error against k: Error rate against Neighbours, k.")
    listing = page.select_one("#neighbours-3 .behind code").get_text()
    assert listing.startswith("# parts/neighbours.py\n") and "def neighbours(" in listing
    assert page.select_one("#neighbours-3 .behind a")["download"] == "neighbours-choice.csv"
    assert "Neighbours, k" in " ".join(pdf_pages("_output/report.pdf"))

    assert workings("sample", "data").code == 0
    (example / "data/generated.json").unlink()
    command("workings", "submit", "--name", "Ada Lovelace", cwd=example)
    with zipfile.ZipFile("_output/Ada_Lovelace_classification.zip") as archive:
        archive.extractall(server := example / "_output/server")
        assert [name for name in archive.namelist() if "ridge/result" in name] == []
    assert "scipy" in (server / "requirements.txt").read_text()
    assert (server / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    again = [sys.executable, "-m", "analysis", "answers", "--json"]
    theirs = json.loads(subprocess.check_output(again, cwd=server))
    ours = json.loads(Path("_output/answers.json").read_text())
    assert (theirs["neighbours"], theirs["sample"]) == (ours["neighbours"], False)


def test_the_examples_verdicts_follow_the_data(example, workings):
    rng = np.random.default_rng(0)
    for file, rows in (("train.csv", 100), ("test.csv", 8000)):
        X = rng.normal(size=(rows, 2))
        lines = [f"{a},{b},{int(a + b > 2.3)}" for a, b in X]
        write(example, {f"data/{file}": "\n".join(["x1,x2,label", *lines])})
    write(example, {"_quarto.yml": "workings: {parts: neighbours, logistic: {penalty: 0.0001}}"})
    run = workings("render", "--to", "html", "--out", "out")
    assert "Caution, in the logistic part: One class is rare" in run.err
    text = html_text("out/report.html")
    assert "Logistic regression is better" in text
    assert "Caution. One class is rare" in text
    assert "Derive the gradient" not in text
    cautions = json.loads(Path("out/answers.json").read_text())["cautions"]
    assert [caution["part"] for caution in cautions] == ["logistic"]


def test_a_part_without_its_data_says_what_it_needs(workings, tmp_path, monkeypatch):
    assert workings("new", "mine", "--empty").code == 0
    monkeypatch.chdir("mine")
    Path("data/points.csv").unlink()
    assert workings("render", "--to", "html").code == 0
    assert "Not answered: this part needs points.csv" in html_text("_output/report.html")


def test_show_and_answers_work_in_a_script_and_a_notebook(workings, tmp_path):
    workings("new", ".", "--empty")
    code = "import analysis; analysis.show('line/1'); print(analysis.answers()['line']['slope'])"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert re.search(r"(?s)a slope of 2\.007.*Figure “line-fit” shows.*\n2\.007\d+\n$", printed)
    assert ":::" not in printed

    edit = "from pathlib import Path\nf = Path('parts/line.py')\n"
    edit += "f.write_text(f.read_text().replace('\"slope\": slope', '\"slope\": 0.0'))\n"
    cells = [nbformat.v4.new_code_cell(source) for source in (code, edit + code)]
    NotebookClient(nbformat.v4.new_notebook(cells=cells), kernel_name="workings").execute()
    before, after = (
        output.data["text/markdown"] for c in cells for output in c.outputs if "data" in output
    )
    assert "slope of 2.007" in before
    assert "](data:image/svg+xml;base64," in before
    assert "slope of 0," in after


SECTIONS = [
    "# Boosting {#boosting}\n\nProofs." + chunk("shared = 'SET-EARLIER'"),
    "## On the line\n\nCOMPARED" + chunk("print(answers()['line']['slope'] > 0)"),
    "# A line {#line}\n\nLINE-TEXT `{python} answers()['line']['slope'] > 0`",
    "# My *own* notes: 1\n\nFREE-TEXT",
    "# Read from it\n\nREADER-TEXT" + chunk("slope = answers()['line']['slope']"),
    "# Likelihood {part=all}\n\n## Table\n\nNAMESAKE-TEXT",
    "# Marked {part=boosting}\n\nMARKED-TEXT",
    "# Thanks {part=all}\n\nTHANKS-TEXT" + chunk("print(shared)"),
    "# The table {#table}\n" + chunk("show('table/intro')"),
]


def test_a_section_stays_out_of_reports_that_it_does_not_belong_to(workings, tmp_path):
    def marks(text):
        return set(re.findall(r"[A-Z]+(?=-TEXT|-EARLIER)", text))

    workings("new", ".", "--empty")
    courses = "{a: {parts: boosting, file: a.pdf}, b: {parts: line, file: b.pdf}}"
    config = f"workings: {{parts: [boosting, line], courses: {courses}}}"
    write(tmp_path, {"_quarto.yml": config, "report.qmd": FRONT + "\n\n".join(["", *SECTIONS])})
    run = workings("submit", "--name", "Ada")
    assert run.code == 0, run.err
    assert "The section 'My *own* notes: 1' belongs to no part" in run.err
    assert marks(" ".join(pdf_pages("_output/a.pdf"))) == {"MARKED", "THANKS", "SET", "NAMESAKE"}
    assert marks(" ".join(pdf_pages("_output/b.pdf"))) == {
        "LINE",
        "READER",
        "THANKS",
        "SET",
        "NAMESAKE",
    }

    write(tmp_path, {"t.csv": "x,y\n" + "".join(f"{i % 7},{i}\n" for i in range(30))})
    assert workings("render", "t.csv", "--target", "y", "--to", "html").code == 0
    assert marks(html_text("_output/report.html")) == {"THANKS", "SET", "NAMESAKE"}
    assert workings("render", "--only", "line", "--to", "html").code == 0
    assert marks(html_text("_output/report.html")) == {
        "LINE",
        "FREE",
        "READER",
        "THANKS",
        "SET",
        "NAMESAKE",
    }


def test_the_manual_quotes_the_example_as_it_is():
    files = (ROOT / "examples/classification").rglob("*.[pm][yd]")
    example = "".join(file.read_text() for file in files)
    quoted = re.findall(
        r"(?s)```(?:python|markdown)\n(.*?)```", (ROOT / "docs/parts.md").read_text()
    )
    assert len(quoted) > 5
    assert [code for code in quoted if code not in example] == []


def test_a_table_of_one_column_can_be_read(ask):
    code = """
        import analysis

        @analysis.part(files=["cm.csv"])
        def heights(data):
            return {"mean": data["cm.csv"]["cm"].mean()}
    """
    files = {"parts/h.py": code, "data/cm.csv": "cm\n150\n170\n", "_quarto.yml": "workings: {}"}
    assert ask(files, "--only", "heights")[0]["heights"]["mean"] == 160
