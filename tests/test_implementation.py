"""The plain ridge program: a student's own in its place, and the hand-in that holds it."""

import ast
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.conftest import ROOT, chunk, configure, pdf_pages, write

TEXTBOOK = (ROOT / "analysis/parts/ridge/program/implementation.py").read_text()
QUICK = {"parts": ["ridge"], "lambdas": [0, 1, 20, 100], "repeats": 2}
SMALL = {"sets": ["60-5", "20-30"], "subsets": [], "sample": {"test_rows": 40}}


@pytest.mark.parametrize(
    ("old", "new", "function", "cause"),
    [
        (
            "lam * np.eye(A.shape[1])",
            "lam * np.diag(np.arange(A.shape[1]) > 0)",
            "fit",
            "not penalised",
        ),
        ("np.ones(len(X))", "np.zeros(len(X))", "fit", "the intercept is missing"),
        ("+ lam *", "+ len(y) * lam *", "fit", "λ is multiplied by the number of rows"),
        ("np.mean((w[0]", "np.sum((w[0]", "fit", "summed, not averaged"),
        ("- y) ** 2))", "- y) ** 2) ** 0.5)", "fit", "RMSE"),
        ("- y) ** 2))", "- y) ** 2) + 1)", "fit", "none of the common mistakes"),
        ("if lam == 0:", "if False:", "fit", "it inverts XᵀX, which has no inverse"),
        ("array_split(rows,", "array_split(np.roll(rows, 3),", "cross_validate", "other folds"),
        (
            "w))\n    return float(np.mean",
            "w))\n    return float(np.sum",
            "cross_validate",
            "summed",
        ),
        ("random.permutation(len(y))", "np.arange(len(y))", "learning_point", "the first rows"),
        ("permutation(len(y))[:size]", "choice(len(y), size)", "learning_point", "replacement"),
        ("w[0] + X", "w[0] + Z", "mse", "NameError"),
    ],
)
def test_a_common_mistake_is_found_with_its_cause(workings, tmp_path, old, new, function, cause):
    configure(tmp_path, **QUICK, ridge=SMALL)
    assert old in TEXTBOOK
    Path("implementation.py").write_text(TEXTBOOK.replace(old, new))
    run = workings("answers")
    line = TEXTBOOK[: TEXTBOOK.index(f"def {function}(")].count("\n") + 1 + 2 * (function == "mse")
    assert run.code == 1
    assert f"implementation.py, line {line}: " in run.err
    assert cause in run.err


def test_a_missing_function_is_named(workings, tmp_path):
    configure(tmp_path, **QUICK, ridge=SMALL)
    Path("implementation.py").write_text(TEXTBOOK.replace("def cross_validate", "def cv"))
    assert "must define cross_validate(X, y, lam, folds)" in workings("answers").err


def test_a_students_program_is_never_cached(workings, tmp_path, monkeypatch):
    configure(tmp_path, **QUICK, ridge=SMALL)
    scaled = TEXTBOOK.replace("+ lam *", "+ int(__import__('os').environ['SCALE']) * lam *")
    Path("implementation.py").write_text(scaled)
    for scale, code in (("1", 0), ("2", 1)):
        monkeypatch.setenv("SCALE", scale)
        assert workings("answers").code == code


def unzipped(workings, data):
    run = workings("submit", data, "--name", "Ada Lovelace")
    assert run.code == 0, run.err
    with zipfile.ZipFile("_output/Ada_Lovelace_CS6930_HW1.zip") as archive:
        archive.extractall("_output/server")
        return Path("_output/server"), {name.split("/")[0] for name in archive.namelist()}


def assert_reproduces(python, server, workings, data):
    command = [python, "-m", "analysis", "answers", "--json", "--out", "results"]
    theirs = json.loads(subprocess.check_output(command, cwd=server))["ridge"]
    ours = json.loads(workings("answers", data, "--json").out)["ridge"]
    assert list(theirs["datasets"]) == list(ours["datasets"])
    for name, found in theirs["datasets"].items():
        for key, value in found.items():
            assert value == pytest.approx(ours["datasets"][name][key], rel=1e-7, abs=1e-9)
    curves = [[c["test_mse"] for c in each["learning_curves"]["curves"]] for each in (theirs, ours)]
    assert_allclose(*curves, rtol=1e-7)
    assert len(list(server.glob("results/figures/*.svg"))) == 16


def test_the_hand_in_is_a_small_program_for_an_old_server(workings, data, tmp_path):
    configure(tmp_path, **QUICK, folds=5, intercept="free")
    write(tmp_path, {"templates/ridge/draft.md": "A stray draft.", "unused.py": ""})
    server, names = unzipped(workings, data)
    programs = {"analysis.py", "implementation.py"}
    others = {"README.md", "report.pdf", "settings.json", "requirements.txt", "data", "LICENSE"}
    assert names == programs | others
    assert len(list(server.glob("data/*.csv"))) == 9
    assert (server / "requirements.txt").read_text().split() == ["matplotlib", "numpy"]
    sources = [(server / name).read_text() for name in programs]
    assert sum(len(source.splitlines()) for source in sources) <= 250
    assert all(ast.parse(source, feature_version=(3, 8)) for source in sources)
    assert "It is not penalised" in " ".join(pdf_pages(server / "report.pdf"))

    # The oldest Python that the machine has stands in for the server's.
    olds = [*Path.home().glob(".pyenv/versions/3.8.*/bin/python"), shutil.which("python3.8")]
    works = (old for old in olds if old and not subprocess.run([old, "-V"]).returncode)
    subprocess.run([next(works, sys.executable), "-m", "venv", server / "env"], check=True)
    python = (server / "env/bin/python").absolute()
    install = ["install", "--quiet", "--no-compile", "-r", "requirements.txt"]
    subprocess.run([python, "-m", "pip", *install], cwd=server, check=True)
    assert_reproduces(python, server, workings, data)


def test_a_students_own_code_is_printed_and_handed_in(workings, data, tmp_path):
    configure(tmp_path, **QUICK, include=["notes"])
    own = TEXTBOOK.replace("    if lam == 0:", "    helper.say('my own words')\n    if lam == 0:")
    mine = chunk("import extra\nprint(extra.NOTE)")
    document = (ROOT / "report.qmd").read_text().replace("# Problem 1", mine + "\n# Problem 1", 1)
    files = {
        "implementation.py": own.replace("import numpy as np", "import helper\nimport numpy as np"),
        "helper.py": "import yaml\ndef say(words): pass",
        "extra.py": "import pandas\nNOTE = open('notes/mine.txt').read()",
        "notes/mine.txt": "A note of mine.",
        "report.qmd": document.replace("# Appendix", chunk("import unused") + "\n# Appendix", 1),
        "unused.py": "",
    }
    write(tmp_path, files)
    server, names = unzipped(workings, data)
    assert {"helper.py", "extra.py", "notes", "report_chunks.py"} < names
    assert "unused.py" not in names
    needed = (server / "requirements.txt").read_text().split()
    assert needed == ["matplotlib", "numpy", "pandas", "pyyaml"]
    assert "my own words" in " ".join(pdf_pages(server / "report.pdf"))
    assert_reproduces(sys.executable, server, workings, data)
