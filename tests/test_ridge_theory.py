"""The theory that explains the ridge experiments, against simulation."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ttest_rel

from analysis import Recipe, fit, learning_curve
from analysis.methods.ridge.risk import LeastSquares, bias_variance, predict_error, with_ones
from analysis.methods.shift import find_shift
from tests.conftest import SHARED, configure, needs_real_data

INTERCEPTS = ["penalised", "free", "none"]


@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize("rows", [6, 40])
def test_the_three_terms_are_those_of_repeated_fits(intercept, rows):
    rng, lambdas = np.random.default_rng(0), np.array([0.0, 1, 30])
    X, X_test, weights = rng.random((rows, 10)), rng.random((200, 10)), rng.random(10)
    signal, truth, recipe = 2 + X @ weights, 2 + X_test @ weights, Recipe(intercept)
    average = fit(X, signal, lambdas, recipe=recipe).predict(X_test)
    noisy = (fit(X, signal + rng.normal(size=rows), lambdas, recipe=recipe) for _ in range(600))
    variance = np.mean([(path.predict(X_test) - average) ** 2 for path in noisy], axis=(0, 1))

    stand_ins = (
        LeastSquares.of(with_ones(X_test), truth + rng.normal(size=200)) for _ in range(300)
    )
    splits = [bias_variance(X, X_test, each, lambdas, intercept) for each in stand_ins]
    assert np.mean([split.noise for split in splits]) == pytest.approx(1, rel=0.02)
    assert_allclose(np.mean([split.variance for split in splits], axis=0), variance, rtol=0.12)
    bias = np.mean((average - truth[:, None]) ** 2, axis=0)
    assert_allclose(np.mean([split.bias for split in splits], axis=0), bias, rtol=0.03, atol=0.012)


@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize("penalty", [0, 0.5, 20])
def test_the_learning_curve_is_predicted(intercept, penalty):
    rng, sizes = np.random.default_rng(0), np.array([20, 35, 110, 400])
    X = rng.normal(1, 1, (6000, 60)) * np.geomspace(1, 0.1, 60)
    y = X.sum(axis=1) + rng.normal(size=6000)
    halves = X[:3000], y[:3000], X[3000:], y[3000:]
    measured = learning_curve(*halves, [penalty], sizes, 60, recipe=Recipe(intercept)).mean(axis=0)
    assert_allclose(
        predict_error(*halves[:2], sizes, penalty, intercept), measured[:, 0], rtol=0.12
    )


def test_the_error_is_unbounded_with_as_many_rows_as_weights():
    X = np.random.default_rng(0).random((200, 10))
    predicted = predict_error(X[:, 1:], X[:, 0], np.array([9, 10, 11]), 0, "penalised")
    assert np.isnan(predicted).tolist() == [False, True, False]


def files(seed, rows, features, change=lambda signal, noise, rng: signal + noise):
    rng = np.random.default_rng(seed)
    X, X_test, weights = (
        rng.random((rows, features)),
        rng.random((1000, features)),
        rng.random(features),
    )
    y_test = change(X_test @ weights, rng.normal(0, 2, 1000), rng)
    return X, X @ weights + rng.normal(0, 2, rows), X_test, y_test


@given(st.integers(0, 10**6), st.sampled_from([(100, 10), (100, 100), (1000, 100)]))
def test_one_distribution_raises_no_alarm(seed, shape):
    assert find_shift(*files(seed, *shape)).kinds == ()


@pytest.mark.parametrize("rows", [100, 1000])
@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        (lambda signal, noise, rng: signal + noise + 2, {"mean"}),
        (lambda signal, noise, rng: signal + 3 * noise, {"spread", "noise"}),
        (lambda signal, noise, rng: 2 * signal.mean() - signal + noise, {"weights"}),
    ],
)
def test_each_kind_of_shift_is_told_from_the_others(rows, change, kinds):
    found = find_shift(*files(0, rows, 100, change))
    assert set(found.kinds) == (kinds if rows == 1000 else kinds - {"noise"})
    assert found.offset == pytest.approx(2 * ("mean" in kinds), abs=0.8)


@needs_real_data
@pytest.mark.parametrize("year", ["2017", "2018"])
def test_the_real_editions_raise_no_caution_and_follow_the_theory(year, workings):
    found = json.loads(workings("answers", SHARED / "data" / year, "--only", "ridge", "--json").out)
    assert found["cautions"] == []
    learning = found["ridge"]["learning_curves"]
    measured = np.array([curve["test_mse"] for curve in learning["curves"]])
    assert np.median(np.abs(learning["predicted"] / measured - 1)) < 0.06


def test_the_range_of_equally_good_penalties_allows_for_choosing_the_best(workings, data, tmp_path):
    configure(tmp_path, repeats=1)
    found = json.loads(workings("answers", data, "--only", "ridge", "--json").out)
    found = found["ridge"]["datasets"]["100-10"]
    train, test = (
        np.loadtxt(data / f"{kind}-100-10.csv", delimiter=",", skiprows=1)
        for kind in ("train", "test")
    )
    path = fit(train[:, :-1], train[:, -1], np.arange(151.0), recipe=Recipe("penalised"))
    squares = (path.predict(test[:, :-1]) - test[:, -1:]) ** 2
    best = squares.mean(axis=0).argmin()

    def not_worse(level):
        tests = {k: ttest_rel(squares[:, k], squares[:, best], alternative="greater") for k in grid}
        worse = [k for k, test in tests.items() if test.pvalue < level]
        low = max((k + 1 for k in worse if k < best), default=0)
        return low, min((k - 1 for k in worse if k > best), default=150)

    # The range is wider than that of one paired t-test, and within that of Bonferroni's correction.
    grid = [k for k in range(151) if k != best]
    alone, corrected, (low, high) = not_worse(0.025), not_worse(0.025 / 150), found["as_good"]
    assert corrected[0] <= low <= alone[0] < alone[1] < high < corrected[1]


def test_a_shift_is_named_with_its_sets_and_its_size(workings, data, tmp_path):
    configure(tmp_path, repeats=1, lambdas=[0, 10, 150])
    file = data / "test-1000-100.csv"
    table = np.loadtxt(file, delimiter=",", skiprows=1) + np.eye(101)[-1] * 3
    np.savetxt(file, table, "%.6g", ",", header=file.read_text().split()[0], comments="")
    run = workings("answers", data, "--only", "ridge", "--json")
    (caution,) = json.loads(run.out)["cautions"]
    assert caution["text"].startswith("On 1000-100, 50(1000)-100, 100(1000)-100 and 150(1000)-100,")
    rise = re.search(r"labels are (\S+) higher on average", caution["text"])[1]
    assert float(rise) == pytest.approx(3, abs=0.25)
    assert caution["text"] in run.err
