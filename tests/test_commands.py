"""The command line, as far as it needs no Quarto."""

import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analysis.files import write_all
from analysis.parts.tabular.competition.names import COMPETITION_FILES
from analysis.project.layout import starter_files
from analysis.publishing.manifest import Stamp
from analysis.publishing.outputs import WARNING, OutputFolder
from tests.conftest import ROOT, SHARED, configure, needs_real_data, write


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("[!.]*.*")}


@needs_real_data
@pytest.mark.parametrize("year", ["2017", "2018"])
def test_the_real_editions_give_the_reference_answers(year, workings):
    run = workings("answers", SHARED / "data" / year, "--only", "ridge", "--json")
    ours = json.loads(run.out)["ridge"]["datasets"]
    expected = json.loads((SHARED / "expected" / f"{year}.json").read_text())["ridge"]["datasets"]
    assert list(ours) == list(expected)
    for name, reference in expected.items():
        for choice in ("best", "cv"):
            assert ours[name][choice]["lambda"] == reference[choice]["lambda"]
            assert ours[name][choice] == pytest.approx(reference[choice], rel=1e-9)
        for curve in ("lambdas", "train_mse", "test_mse", "cv_mse"):
            assert_allclose(ours[name][curve], reference[curve], rtol=1e-9, atol=1e-12)


@needs_real_data
def test_the_other_conventions_on_2017(workings):
    run = workings("answers", SHARED / "data" / "2017", "--only", "ridge", "--json")
    conventions = json.loads(run.out)["ridge"]["conventions"]
    best = {key: [s["best"]["lambda"] for s in sets.values()] for key, sets in conventions.items()}
    assert best["free"] == [7, 19, 8, 8, 11, 11]
    assert best["none"] == [8, 22, 27, 8, 19, 23]


def test_answers_saves_figures_tables_and_derived_files(workings, data, tmp_path):
    configure(tmp_path)
    before = contents(data)
    run = workings("answers", data, "--only", "ridge", "--out", "out")
    assert run.code == 0
    assert "Best λ" in run.out
    assert "sample" not in run.out + run.err
    saved = contents(tmp_path / "out")
    assert {"answers.json", "tables/ridge-best.csv", "figures/ridge-paths-6.svg"} < saved.keys()
    whole = np.loadtxt(data / "train-1000-100.csv", delimiter=",", skiprows=1)
    for rows in (50, 100, 150):
        derived = np.loadtxt(f"out/train-{rows}(1000)-100.csv", delimiter=",", skiprows=1)
        assert_array_equal(derived, whole[:rows])
    assert contents(data) == before


def test_the_sample_stands_in_only_while_there_is_no_data(workings, tmp_path):
    configure(tmp_path, parts=["ridge"])
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "README.md").write_text("Put files here")
    run = workings("answers", "--json")
    assert json.loads(run.out)["sample"]
    assert "generated sample" in run.err

    (tmp_path / "data" / "mine.csv").write_text("a,b\n1,2\n")
    run = workings("answers", "--json")
    assert "ridge" not in json.loads(run.out)
    assert "It needs train-100-10.csv" in run.err


def test_a_misnamed_file_is_named(workings, data):
    (data / "test-100-100.csv").rename(data / "test_100_100.csv")
    run = workings("answers", data)
    assert run.code == 1
    assert (
        "Missing from the data: test-100-100.csv. Is it misnamed as 'test_100_100.csv'?" in run.err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["answers", "nowhere"], "nowhere does not exist"),
        (["answers", "--only", "rigde"], "--only must be one or more of boosting"),
        (["answers", "given/test-100-10.csv"], "--target"),
        (["answers", "--test", "x.csv"], "--test goes with --target"),
        (["answers", "given", "--target", "y"], "must be one table"),
        (["answers", "--out", "given/test-100-10.csv"], "is a file"),
        (["sample", "new", "--seed", "-1"], "--seed must be greater than or equal to 0"),
        (["submit", "given", "--name", "../"], "--name must be a name"),
    ],
)
def test_a_mistake_gets_one_line(workings, data, arguments, message):
    run = workings(*arguments)
    assert run.code == 1
    assert message in run.err
    assert len(run.err.splitlines()) == 1


def test_more_folds_than_rows(workings, data, tmp_path):
    configure(tmp_path, folds=51)
    assert "has 50 rows, fewer than the 51 folds" in workings("answers", data).err


def test_sample_and_new_overwrite_nothing(workings, tmp_path):
    for command in ("sample", "new"):
        assert workings(command, command).code == 0
        written = contents(tmp_path / command)
        assert "already has" in workings(command, command).err
        assert contents(tmp_path / command) == written
    workings("sample", "again")
    workings("sample", "other", "--seed", 1)
    assert (
        contents(tmp_path / "again")
        == contents(tmp_path / "sample")
        != contents(tmp_path / "other")
    )


def test_a_sample_is_never_handed_in(workings, tmp_path):
    configure(tmp_path)
    workings("sample", "made")
    for place in ([], ["made"]):
        run = workings("submit", *place, "--name", "Ada Lovelace")
        assert run.code == 1
        assert "never handed in" in run.err
    assert not (tmp_path / "_output").exists()


def test_a_cached_result_is_reused_but_never_stale(workings, data, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKINGS_CACHE", str(tmp_path / "cache"))
    small = {"parts": ["ridge"], "ridge": {"sets": ["100-10"], "subsets": []}}
    write(tmp_path, {"report.qmd": ""})  # The check of the printed maths is not the point here.
    configure(tmp_path, **small)

    def ask():
        run = workings("answers", data, "--json")
        return run.out, "Computing" in run.err

    first, _ = ask()
    assert ask() == (first, False)
    for entry in (tmp_path / "cache" / "results").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9] + b"corrupted")
    assert ask() == (first, True)

    file = data / "test-100-10.csv"
    stamp = file.stat()
    file.write_text(file.read_text().replace("\n0.", "\n9.", 1))
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    edited, _ = ask()
    assert edited != first
    baseline = json.loads(edited)["ridge"]
    changes = {"seed": 1, "folds": 5, "repeats": 4, "intercept": "none", "curve_lambdas": [2]}
    for key, value in (changes | {"lambdas": [1, 2]}).items():
        configure(tmp_path, **small, **{key: value})
        assert json.loads(ask()[0])["ridge"] != baseline, key
    configure(tmp_path, **small, title="Another", table={"folds": 3})
    assert ask() == (edited, False)


def test_only_a_change_in_its_own_code_recomputes_a_part(tmp_path):
    shutil.copytree(ROOT / "analysis", tmp_path / "analysis")
    write_all(tmp_path, starter_files() | {"LICENSE": b""})
    configure(tmp_path, parts=["boosting"])
    write(tmp_path, {"report.qmd": ""})

    def after_editing(module, old, new):
        file = tmp_path / "analysis" / module
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        command = [sys.executable, "-B", "-m", "analysis", "answers", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return len(json.loads(done.stdout)["boosting"]["alpha"]), "Computing" in done.stderr

    assert after_editing("parts/boosting/run.py", "3, 400", "3, 40") == (40, True)
    assert after_editing("cli.py", "print the tables", "show the tables") == (40, False)
    assert after_editing("maths/judging.py", "\nimport ", "\nimport  ") == (40, False)
    assert after_editing("methods/likelihood.py", "import numpy", "import  numpy") == (40, False)
    assert after_editing("methods/boosting.py", "NO_EDGE = 1e-12", "NO_EDGE = 1e-11") == (40, True)


def test_a_failure_leaves_the_old_outputs_and_says_so(workings, data, tmp_path):
    configure(tmp_path, parts=["ridge"])
    workings("answers", data, "--out", "out")
    good, file = contents(tmp_path / "out"), data / "train-100-10.csv"
    text = file.read_text()
    file.write_text(text.replace("\n0.", "\nx", 1))
    run = workings("answers", data, "--out", "out")
    assert run.code == 1
    assert "are old" in run.err
    assert "Traceback" not in run.err
    after = contents(tmp_path / "out")
    assert after.pop(WARNING)
    assert after == good

    file.write_text(text)
    workings("answers", data, "--out", "out")
    assert contents(tmp_path / "out") == good


def test_a_run_that_is_killed_leaves_the_warning(workings, tmp_path):
    part = "import analysis, os\n@analysis.part\ndef mine():\n    return {}\n"
    write(tmp_path, {"_quarto.yml": "workings: {parts: mine}", "parts/mine.py": part})
    OutputFolder(tmp_path / "_output").publish({"report.pdf": b"1"}, Stamp("a", wording="w"))
    write(tmp_path, {"parts/mine.py": part.replace("return {}", "os._exit(9)")})
    assert subprocess.run([sys.executable, "-m", "analysis", "render"]).returncode == 9
    assert contents(tmp_path / "_output").keys() == {"report.pdf", WARNING}


def test_publishing_touches_only_its_own_files(tmp_path):
    out = OutputFolder(tmp_path / "out")
    out.publish({"a.csv": b"1", "b.csv": b"1", "c.csv": b"1"}, Stamp("first"))
    (out.path / "mine.txt").write_text("mine")
    (out.path / "b.csv").write_text("edited")
    out.publish({"d.csv": b"1"}, Stamp("first"))
    assert "c.csv" in contents(out.path)
    out.publish({"a.csv": b"2"}, Stamp("second"))
    assert contents(out.path) == {"a.csv": b"2", "b.csv": b"edited", "mine.txt": b"mine"}
    with pytest.raises(Exception, match=r"mine\.txt was not written by Workings"):
        out.publish({"a.csv": b"3", "mine.txt": b"ours"}, Stamp("third"))
    assert contents(out.path) == {"a.csv": b"2", "b.csv": b"edited", "mine.txt": b"mine"}


def test_a_hand_in_is_kept_but_called_old(tmp_path, caplog):
    out = OutputFolder(tmp_path / "out")
    out.publish({"one.zip": b"1"}, Stamp("a", {"ridge": "1"}, "w", "one course"))
    out.publish({"two.pdf": b"1"}, Stamp("b", {"boosting": "1"}, "w", "another"))
    out.publish({"report.pdf": b"1"}, Stamp("c", {"ridge": "1", "boosting": "1"}, "w"))
    assert "out of date" not in caplog.text
    out.publish({"report.pdf": b"2"}, Stamp("d", {"ridge": "2"}, "w"))
    assert "Now out of date: 'one.zip'." in caplog.text
    assert len(contents(out.path)) == 3


def test_only_a_new_report_lifts_the_warning_on_the_old_one(tmp_path):
    out = OutputFolder(tmp_path / "out")
    out.publish({"report.pdf": b"1"}, Stamp("a", wording="w"))
    out.flag()
    out.publish({"one.zip": b"1"}, Stamp("b", wording="w", group="one course"))
    out.publish({"answers.json": b"1"}, Stamp("a"))
    assert WARNING in contents(out.path)
    out.publish({"report.pdf": b"2"}, Stamp("a", wording="mended"))
    assert WARNING not in contents(out.path)
    with out.being_updated():
        out.publish({"answers.json": b"1"}, Stamp("a"))
    assert contents(out.path).keys() == {"report.pdf", "one.zip", "answers.json"}


def test_a_refused_hand_in_does_not_call_the_report_old(workings, tmp_path):
    configure(tmp_path)
    OutputFolder(tmp_path / "_output").publish({"report.pdf": b"1"}, Stamp("a", wording="w"))
    assert "are old" not in workings("submit", "--name", "Ada Lovelace").err
    assert list(contents(tmp_path / "_output")) == ["report.pdf"]


def test_a_full_disk_leaves_nothing_half_written(tmp_path, monkeypatch):
    out = OutputFolder(tmp_path / "out")
    out.publish({"a.csv": b"old", "b.csv": b"old"}, Stamp("first"))
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        write_bytes(path, content[:2])
        if content == b"too much":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        out.publish({"a.csv": b"new", "b.csv": b"too much"}, Stamp("second"))
    assert contents(out.path) == {"a.csv": b"old", "b.csv": b"old"}


def test_runs_at_once_never_mix(tmp_path):
    def publish(n):
        OutputFolder(tmp_path / "out").publish(
            {f"{i}.csv": b"%d" % n for i in range(30)}, Stamp(str(n))
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, range(8)))
    assert len(set(contents(tmp_path / "out").values())) == 1


def test_help_loads_no_numerics():
    code = "import sys, analysis.cli; from analysis import show; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def write_contest(folder, train_ids, label_ids, test_ids):
    rows = [
        ["ID,size", *(f"{i},{int(i) % 17}" for i in train_ids)],
        ["fare,id", *(f"{100 * (int(i) % 17)},{i}" for i in label_ids)],
        ["size,Id", *(f"{int(i) % 17},{i}" for i in test_ids)],
    ]
    for name, lines in zip(COMPETITION_FILES, rows, strict=True):
        (folder / name).write_text("\n".join(lines))


def test_the_submission_keeps_ids_and_joins_labels_by_them(workings, tmp_path):
    write_contest(tmp_path, range(400), reversed(range(400)), ["016", "007", "1"])
    assert workings("answers", ".", "--only", "competition", "--out", "out").code == 0
    header, *rows = csv.reader(Path("out/submission.csv").read_text().splitlines())
    assert header == ["Id", "fare"]
    assert [row[0] for row in rows] == ["016", "007", "1"]
    assert_allclose([float(row[1]) for row in rows], [1600, 700, 100], atol=60)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (([1, 2, 2], [1, 2], [3]), "train_examples.csv repeats the ids '2'"),
        (([1, 2], [1, 2], [3, 3]), "test_examples.csv repeats the ids '3'"),
        (([1, 2, 5], [1, 2], [3]), "train_examples.csv has ids that train_labels.csv lacks: '5'"),
        (([1, 2], [1, 2, 9], [3]), "train_labels.csv has ids that train_examples.csv lacks: '9'"),
        (([1, 2], [1, 2], [3]), "has 2 labelled rows"),
    ],
)
def test_bad_ids_are_named(workings, tmp_path, ids, message):
    write_contest(tmp_path, *ids)
    assert message in workings("answers", ".", "--only", "competition").err
