"""A number is never stale: a part runs afresh, or is cached on all that it was made from."""

import json
import sys
from pathlib import Path

import pandas
import pytest

from tests.conftest import write

HEAD = "import functools, importlib, os, sys\nfrom pathlib import Path\nimport analysis\n"
CONFIG = {"_quarto.yml": "workings: {parts: mine}"}


def module(body, name="mine", decorator="@analysis.part", before=""):
    return f"{HEAD}{before}\n{decorator}\ndef {name}():\n    {body}\n"


def cached(body, **named):
    return module(body, decorator="@analysis.part(cache=True)", **named)


EITHER = pytest.mark.parametrize("declared", [module, cached])


@pytest.fixture(autouse=True)
def own_cache_and_path(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKINGS_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))


@EITHER
def test_a_module_edited_while_an_earlier_part_runs(ask, declared):
    edit = "f = Path('parts/mine.py'); f.write_text(f.read_text().replace('111', '222')); return {}"
    files = {
        "parts/slow.py": module(edit, "slow"),
        "parts/mine.py": declared("return {'n': 111}"),
        "_quarto.yml": "workings: {parts: [slow, mine]}",
    }
    assert [ask(change)[0]["mine"]["n"] for change in (files, {})] == [111, 222]


@EITHER
def test_a_module_edited_and_restored_while_its_part_runs(ask, declared):
    body = """f = Path('helper.py'); kept = f.read_text()
    if not Path('.edited').exists():
        Path('.edited').touch(); f.write_text('N = 22')
    from helper import N; f.write_text(kept); return {'n': N}"""
    files = CONFIG | {"parts/mine.py": declared(body), "helper.py": "N = 1"}
    assert [ask(change)[0]["mine"]["n"] for change in (files, {})] == [22, 1]


def test_a_file_edited_while_the_part_works(ask):
    body = "f = Path('n.txt'); n = f.read_text(); f.write_text('new'); return {'n': n}"
    files = CONFIG | {"parts/mine.py": module(body), "n.txt": "old"}
    assert [ask(change)[0]["mine"]["n"] for change in (files, {})] == ["old", "new"]


def test_a_file_that_a_library_reads_outside_python(ask, tmp_path):
    body = "import pyarrow.parquet as p; return p.read_table(Path('raw') / 'w.parquet').to_pydict()"
    write(tmp_path, CONFIG | {"parts/mine.py": module(body), "raw/w.parquet": ""})
    for n in (1, 2):
        pandas.DataFrame({"n": [n]}).to_parquet("raw/w.parquet")
        assert ask({})[0]["mine"]["n"] == [n]


def test_a_memoised_loader_that_two_parts_share(ask):
    loader = "@functools.cache\ndef load(): return Path('raw', 'n').read_text()"
    files = {f"parts/{n}.py": module("import io_; return {'n': io_.load()}", n) for n in "ab"}
    files |= {"io_.py": HEAD + loader, "_quarto.yml": "workings: {parts: [a, b]}"}
    for n in "12":
        found, _ = ask(files | {"raw/n": n})
        assert (found["a"]["n"], found["b"]["n"]) == (n, n)


@EITHER
@pytest.mark.parametrize(
    ("helper", "statement"),
    [
        ("lib/tools/__init__.py", "sys.path.append(os.path.abspath('lib')); import tools"),
        ("../lib/tools.py", "sys.path.append(os.path.abspath('../lib')); import tools"),
        ("space/tools.py", "tools = importlib.import_module('space.tools')"),
    ],
)
def test_a_module_that_no_scan_of_imports_finds(
    ask, tmp_path, monkeypatch, declared, helper, statement
):
    part = declared(f"{statement}; return {{'n': tools.N}}")
    write(tmp_path / "project", CONFIG | {"parts/mine.py": part})
    monkeypatch.chdir("project")
    for n in (1, 2):
        assert ask({f"project/{helper}": f"N = {n}"})[0]["mine"]["n"] == n


def test_an_environment_variable(ask, monkeypatch):
    files = CONFIG | {"parts/mine.py": module("return {'n': os.environ['N']}")}
    for n in "12":
        monkeypatch.setenv("N", n)
        assert ask(files)[0]["mine"]["n"] == n


def test_a_cached_part_runs_again_just_when_what_it_declares_or_its_code_changes(ask):
    first = """
from parts import helper

@analysis.part(files=["a.csv"], cache=True)
def first(data, scale: float = 1):
    return {"total": scale * data["a.csv"]["x"].sum() + helper.OFFSET}
"""
    second = "@analysis.part(cache=True)\ndef second(first):\n    return {'n': 2 * first.total}\n"
    files = {
        "parts/first.py": HEAD + first,
        "parts/helper.py": "OFFSET = 0",
        "parts/more/__init__.py": HEAD + second,
        "parts/script.py": "raise RuntimeError('This is no part, so it is never run.')",
        "data/a.csv": "x,y\n1,2\n",
        "_quarto.yml": "workings: {parts: second}",
    }
    both = ["first", "second"]
    for change, n, computed in [
        (files, 2, both),
        ({}, 2, []),
        ({"data/other.csv": "a,b\n1,2", "parts/third.py": module("pass", "third")}, 2, []),
        ({"parts/more/__init__.py": HEAD + second + "# An edit"}, 2, ["second"]),
        ({"parts/helper.py": "OFFSET = 1"}, 4, both),
        ({"data/a.csv": "x,y\n2,2\n"}, 6, both),
        ({"_quarto.yml": "workings: {parts: second, first: {scale: 2}}"}, 10, both),
        ({"_quarto.yml": "workings: {parts: second, first: {scale: 2}, seed: 1}"}, 10, []),
        ({"parts/first.py": HEAD + first.replace(", cache=True", "")}, 10, both),
        ({}, 10, both),
    ]:
        found, ran = ask(change)
        assert (found["second"]["n"], ran) == (n, computed), change


def test_a_slow_part_is_told_how_to_be_cached(workings, tmp_path, monkeypatch):
    for slow, declared, lines in [(1e9, module, 0), (-1, module, 1), (-1, cached, 0)]:
        monkeypatch.setattr("analysis.engine.running.SLOW", slow)
        write(tmp_path, CONFIG | {"parts/mine.py": declared("return {}")})
        assert workings("answers").err.count("@analysis.part(cache=True)") == lines


def test_figures_files_and_checked_maths_follow_a_fresh_result(workings, tmp_path, monkeypatch):
    body = """import matplotlib.pyplot as plt
    axes = plt.figure().add_subplot(title=os.environ['TITLE'])
    return {'plot': axes, 'symbols': analysis.symbols({'f(x)': f}), axes.get_title('left'): b''}"""
    part = module(body, before="def f(x): return int(os.environ['SLOPE']) * x")
    maths = "<!-- given: x > 0 -->\n$$f(x) = 2x$$"
    document = '```{python}\nshow("mine/1")\n```'
    files = {"parts/mine.py": part, "templates/mine/1.md": maths, "report.qmd": document}
    write(tmp_path, CONFIG | files)
    monkeypatch.setenv("SLOPE", "2")
    for title in ("Before", "After"):
        monkeypatch.setenv("TITLE", title)
        assert workings("answers", "--out", "out").code == 0
        assert title in Path("out/figures/mine-plot-1.svg").read_text()
    assert not Path("out/Before").exists()
    assert json.loads(Path("out/answers.json").read_text())["checks"][0]["passed"]
    monkeypatch.setenv("SLOPE", "3")
    assert "templates/mine/1.md, line 2" in workings("answers").err


def test_an_unchanged_result_keeps_the_other_formats_report(workings):
    workings("new", ".", "--empty")
    assert workings("render", "--to", "html").code == 0
    assert workings("answers", "--out", "_output").code == 0
    assert Path("_output/report.html").exists()
