"""The ridge assignment on other data sets than the course's."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from analysis.engine.running import data_of
from analysis.engine.templates import Templates
from analysis.errors import Problem
from analysis.files import write_all
from analysis.parts.ridge import sizes
from analysis.parts.ridge.files import hand_in
from analysis.parts.ridge.plan import COURSE, Plan, Shape
from analysis.parts.ridge.sample import SampleSettings, sample_files
from analysis.parts.ridge.settings import advice
from analysis.publishing import exports
from analysis.publishing.prose import Prose
from tests.conftest import ROOT, configure
from tests.editions import before_running, other_sets

QUICK = {"parts": ["ridge"], "lambdas": [0, 1, 20], "repeats": 2}


def plan(typed):
    own = yaml.load(f"{{{typed}}}", yaml.BaseLoader)
    return Plan.of(before_running(parts="ridge", ridge=own).settings.by_part["ridge"])


def names(shapes):
    return " ".join(shape.name for shape in shapes)


@pytest.mark.parametrize(
    ("typed", "subsets", "scarce", "curve"),
    [
        (
            "",
            "50(1000)-100 100(1000)-100 150(1000)-100",
            "100-100 50(1000)-100 100(1000)-100",
            "1000-100",
        ),
        ("sets: [90-9, 90-40]", "20(90)-40 40(90)-40 60(90)-40", "20(90)-40 40(90)-40", "90-40"),
        ("sets: 'train-15-12.csv, 14-30'", "12(15)-12", "14-30 12(15)-12", "15-12"),
        ("sets: 200-4", "", "", "200-4"),
        ("subsets: []", "", "100-100", "1000-100"),
        ("subsets: none, scarce_sets: none, curve_set: 100-10", "", "", "100-10"),
        ("subsets: [70, 8 (100)-10, 70(1000)-100]", "70(1000)-100 8(100)-10", None, "1000-100"),
        (
            "subsets: 500, scarce_sets: 100-10, curve_set: 500(1000)-100",
            None,
            "100-10",
            "500(1000)-100",
        ),
    ],
)
def test_the_plan_follows_the_settings(typed, subsets, scarce, curve):
    found = plan(typed)
    assert subsets in (None, names(found.subsets))
    assert scarce in (None, names(found.scarce))
    assert found.curve_set.name == curve


def test_automatic_subsets_take_only_the_room_that_is_left():
    assert len(plan(f"sets: {[f'{rows}-20' for rows in range(50, 61)]}").subsets) == 1


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("sets: []", "sets must be 1 to 12 names of the form ROWS-FEATURES"),
        ("sets: [200x20]", "ROWS-FEATURES.*not .'200x20'"),
        ("sets: [200-0]", "ROWS-FEATURES"),
        ("sets: [50(1000)-100]", "belongs under subsets"),
        ("sets: [3-2]", "at least 4 rows"),
        ("sets: [999999999-99]", "200,000,000 cells"),
        ("sets: [200-20], subsets: [50(1000)-100]", "cut from 1000-100.*`subsets: auto`"),
        ("subsets: [1000]", "fewer than 1,000"),
        ("subsets: [100-10]", "subsets must be auto, none or a list"),
        (f"subsets: {list(range(11, 21))}", "13 sets and subsets"),
        ("scarce_sets: [5-5]", "scarce_sets has 5-5, which is not among.*100-10"),
        ("curve_set: 5-5", "curve_set has 5-5"),
        ("curve_set: [100-10, 100-100]", "the name of one set"),
        ("sample: {nois: 1}", "keys noise, sparsity, correlation, test_rows"),
        ("sample: {noise: -1}", "sample.noise must be greater"),
        ("sample: {correlation: 1}", "sample.correlation must be less than 1"),
    ],
)
def test_a_bad_setting_is_refused_by_name(typed, message):
    with pytest.raises(Problem, match=message):
        plan(typed)


def test_the_course_keeps_its_sizes():
    curve = sizes.curve_sizes(shape := COURSE.curve_set)
    assert list(curve) == [*range(10, 200, 10), *range(200, 1001, 50)]
    assert list(curve[sizes.tabulated(shape)]) == [10, 50, 100, 150, 200, 500, 1000]
    assert list(curve[sizes.near_square(shape)][[0, -1]]) == [50, 300]


@given(st.integers(4, 10**5), st.integers(1, 2000))
def test_any_set_has_sizes_that_it_can_supply(rows, features):
    shape = Shape(rows, features)
    curve, sweep = sizes.curve_sizes(shape), sizes.sweep_sizes(shape, features + 1)
    for each in (curve, sweep):
        assert 3 <= len(each) <= 70
        assert each[0] >= 2 and each[-1] <= rows and (np.diff(each) > 0).all()
    assert curve[-1] == rows == curve[sizes.tabulated(shape)][-1]
    assert features + 1 in sweep or features + 1 > rows


def drawn(name, **options):
    files = sample_files(np.random.default_rng(0), [name], SampleSettings(**options))
    table = np.loadtxt(io.BytesIO(files[f"train-{name}.csv"]), delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def test_the_usual_sample_is_drawn_as_it_always_was():
    rng = np.random.default_rng(0)
    weights, X, noise = rng.random(3), rng.random((9, 3)), rng.normal(0, 2, 9)
    rounded = np.vectorize(lambda value: float(f"{value:.5g}"))
    for found, right in zip(drawn("9-3"), (X, X @ weights + noise), strict=True):
        assert_array_equal(found, rounded(right))


def test_the_sample_has_the_noise_sparsity_and_correlation_that_were_set():
    X, exact = drawn("8000-10", noise=0, sparsity=0.7, correlation=0.6)
    weights = np.linalg.lstsq(X, exact)[0]
    assert np.sum(np.abs(weights) < 1e-10) == 7
    assert np.corrcoef(X.T)[np.triu_indices(10, 1)].mean() == pytest.approx(0.6, abs=0.01)
    assert_allclose(np.quantile(X, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.02)
    _, noisy = drawn("8000-10", noise=3, sparsity=0.7, correlation=0.6)
    assert (noisy - exact).std() == pytest.approx(3, rel=0.03)
    assert drawn("9-2", noise=0, sparsity=0.99)[1].all()


def test_the_setting_that_is_shown_reads_next_years_files(workings, tmp_path):
    own = {"sets": ["30-4", "60-20"], "subsets": [25], "sample": {"test_rows": 40}}
    configure(tmp_path, **QUICK, ridge=own)
    assert workings("sample", "next").code == 0
    Path("next/train-25(60)-20.csv").write_text("cut last week")

    configure(tmp_path, **QUICK)
    shown = re.search(r"(?s)\nworkings:\n.*?\n\n", workings("answers", "next").err)[0]
    configure(tmp_path, **QUICK, **yaml.safe_load(shown)["workings"])
    run = workings("answers", "next", "--json", "--out", "out")
    assert "does not read" not in run.err
    found = json.loads(run.out)["ridge"]["datasets"]
    assert list(found) == ["30-4", "60-20", "25(60)-20"]
    assert found["25(60)-20"]["test_rows"] == 40
    whole, cut = (
        np.loadtxt(file, delimiter=",", skiprows=1)
        for file in ("next/train-60-20.csv", "out/train-25(60)-20.csv")
    )
    assert_array_equal(cut, whole[:25])


@pytest.mark.parametrize(
    ("unread", "said"),
    [
        (["notes.csv", "train-200-20.png", "train-1.csv", "train-5(90)-3.csv"], "^$"),
        (["Train-200-20.XLSX", "test-200-20.csv.gz"], r"sets: \[200-20]\n\n[^\n]*100-10[^\n]*$"),
        (["train-200-20.csv"], "add test-200-20.csv"),
        (["train-20(100)-10.csv"], r"ridge:\n +subsets: \[50\(1000\)-100, .*, 20\(100\)-10]$"),
    ],
)
def test_only_files_that_are_named_like_sets_get_advice(unread, said):
    assert re.search(said, advice(unread, COURSE))


def test_a_set_needs_a_row_for_each_fold():
    with pytest.raises(Problem, match=r"train-8-2.csv has 8 rows.*folds to 8 or less"):
        other_sets("8-2")


def test_the_hand_in_reproduces_other_sets():
    found = other_sets("12-15", "40-3", subsets=["9(12)-15"], folds=3, lambdas=[0, 1], repeats=2)
    run = found.parts["ridge"]
    data = data_of(run.files, found.settings.by_part["ridge"])
    write_all(Path(), hand_in(run.outcome.result, data))
    printed = subprocess.check_output([sys.executable, "analysis.py", "answers", "--json"])
    theirs, ours = (json.loads(t)["ridge"] for t in (printed, exports.answers_json(found)))
    assert list(theirs["datasets"]) == list(ours["datasets"])
    for name, each in theirs["datasets"].items():
        assert each["cv"] == pytest.approx(ours["datasets"][name]["cv"])
    curves = ([c["test_mse"] for c in each["learning_curves"]["curves"]] for each in (theirs, ours))
    assert_allclose(*curves)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("random.permutation(len(y))", "np.arange(len(y))", "the first rows"),
        (
            "rcond=None)[0]",
            "rcond=None)[0] / 2",
            "none of the common mistakes",
        ),  # XᵀX has an inverse.
    ],
)
def test_a_students_program_is_checked_on_a_small_set(workings, tmp_path, old, new, cause):
    configure(tmp_path, **QUICK, ridge={"sets": "30-3", "sample": {"test_rows": 30}})
    textbook = (ROOT / "analysis/parts/ridge/program/implementation.py").read_text()
    Path("implementation.py").write_text(textbook.replace(old, new))
    assert cause in workings("answers").err


def filled(found):
    prose = Prose(found, TEMPLATES)
    text = "\n".join(prose.section(name) for name in TEMPLATES.names if name.startswith("ridge/"))
    return re.sub(r"&#(\d+);", lambda code: chr(int(code[1])), text)


TEMPLATES = Templates(before_running(parts="ridge").project.files)
SHAPES = st.builds("{}-{}".format, st.integers(4, 60), st.integers(1, 30))
SAMPLES = st.fixed_dictionaries(
    {
        "noise": st.sampled_from([0, 0.01, 2]),
        "sparsity": st.sampled_from([0, 0.8]),
        "correlation": st.sampled_from([0, 0.9]),
        "test_rows": st.sampled_from([10, 60]),
    }
)


@settings(max_examples=12, phases=[Phase.generate])  # Shrinking would take minutes.
@given(st.lists(SHAPES, min_size=1, max_size=3), SAMPLES, st.sampled_from(["penalised", "free"]))
def test_the_text_names_only_sets_that_exist_and_no_question_depends_on_the_data(
    sets, sample, intercept
):
    options = {"folds": 2, "lambdas": [0, 1, 20], "repeats": 2, "intercept": intercept}
    found = other_sets(*sets, sample=sample, **options)
    text, ridge = filled(found), found.parts["ridge"].outcome.result
    assert set(re.findall(r"\b\d+(?:\(\d+\))?-\d+\b", text)) == set(ridge.studies)
    assert not re.search(r"\b(nan|inf|1 rows|one sets)\b|\b[Oo]n [,.]", text)
    assert ("1c" in text or "@fig-ridge-zoom" in text) == bool(ridge.scarce)
    cited, labelled = (set(re.findall(rf"{mark}((?:fig|tbl|eq)-[\w-]+)", text)) for mark in "@#")
    assert cited <= labelled

    other = filled(other_sets(*sets, seed=1, **options))
    asked = [re.findall(r"(?s)::: asked\n(.*?):::", each) for each in (text, other)]
    assert asked[0] == asked[1]
    assert len(asked[0]) == (9 if ridge.scarce else 7)


def test_a_new_set_is_not_taken_for_a_misnamed_old_one(workings, data):
    for role in ("train", "test"):
        (data / f"{role}-100-100.csv").rename(data / f"{role}-100-200.csv")
    run = workings("answers", data, "--only", "ridge")
    assert run.code == 1
    assert "sets: [100-200]" in run.err
    assert "misnamed" not in run.err
