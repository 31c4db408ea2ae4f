import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from analysis import Recipe, cross_validate, fit, learning_curve, leave_one_out
from analysis.methods.ridge import best_index, singular_values
from tests import reference
from tests.conftest import ROOT
from tests.reference import LAMBDAS, intercepts, recipes


@st.composite
def problems(draw, missing=False):
    n, d = draw(st.integers(6, 50)), draw(st.integers(1, 24))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    X = rng.normal(draw(st.sampled_from([0, 3])), size=(n, d))
    if draw(st.booleans()):
        X[:, -1] = draw(st.sampled_from([X[:, 0], 0.0, 0.1, np.arange(n) == 2]))
    y = X @ rng.normal(size=d) + rng.normal(5, size=n)
    if missing:
        X[rng.random((n, d)) < 0.1] = np.nan
    return X, y


@given(st.data(), recipes, st.integers(2, 6), st.sampled_from([LAMBDAS, LAMBDAS[:2]]))
def test_cross_validation_matches_the_slow_solver(data, recipe, folds, lambdas):
    X, y = data.draw(problems(recipe.fill))
    assert_allclose(
        cross_validate(X, y, lambdas, folds, recipe=recipe).mse,
        reference.cross_validate(X, y, lambdas, folds, recipe),
        rtol=1e-8,
    )


@given(st.data(), recipes)
def test_fit_matches_the_slow_solver(data, recipe):
    X, y = data.draw(problems(recipe.fill))
    path = fit(X[3:], y[3:], LAMBDAS, recipe=recipe)
    expected = reference.predict(X[3:], y[3:], X, LAMBDAS, recipe)
    assert_allclose(path.predict(X), expected, rtol=1e-7, atol=1e-7)
    assert_allclose(path.train_mse, path.mse(X[3:], y[3:]), atol=1e-10)
    assert (np.diff(path.train_mse) >= -1e-10).all()


@given(problems(), intercepts)
def test_leave_one_out_is_n_fold_cross_validation(problem, intercept):
    X, y = problem
    assert_allclose(
        leave_one_out(X, y, LAMBDAS, intercept=intercept).mse,
        reference.cross_validate(X, y, LAMBDAS, len(y), Recipe(intercept)),
        rtol=1e-7,
    )


@given(st.data(), recipes)
def test_learning_curves_are_fits_to_random_subsets(data, recipe):
    X, y = data.draw(problems(recipe.fill))
    n = len(y) - 2
    sizes = sorted({2, n // 2, n})
    curves = learning_curve(X[:n], y[:n], X[n:], y[n:], [0, 1], sizes, 2, recipe=recipe, seed=4)
    rng = np.random.default_rng(4)
    for curve in curves:
        order = rng.permutation(n)
        for size, mse in zip(sizes, curve, strict=True):
            rows = order[:size]
            predicted = reference.predict(X[rows], y[rows], X[n:], [0, 1], recipe)
            assert_allclose(mse, np.mean((predicted - y[n:, None]) ** 2, axis=0), rtol=1e-6)


def test_a_learning_curve_at_full_size_is_the_test_error_of_the_fit():
    rng = np.random.default_rng(5)
    X, y = rng.normal(size=(5_000, 3)), rng.normal(size=5_000)
    train, test = (X[:30], y[:30]), (X[30:], y[30:])
    predicted = reference.predict(*train, test[0], LAMBDAS, Recipe())
    expected = np.mean((predicted - y[30:, None]) ** 2, axis=0)
    assert_allclose(learning_curve(*train, *test, LAMBDAS, [30], 1)[0, 0], expected)
    assert_allclose(fit(*train, LAMBDAS).mse(*test), expected)


def test_a_seed_shuffles_the_rows_before_they_are_cut_into_folds():
    rng = np.random.default_rng(6)
    X, y = rng.normal(size=(30, 4)), np.sort(rng.normal(size=30))
    order = np.random.default_rng(9).permutation(30)
    expected = reference.cross_validate(X[order], y[order], LAMBDAS, 3, Recipe())
    scores = cross_validate(X, y, LAMBDAS, 3, seed=9)
    assert_allclose(scores.mse, expected)
    assert scores.best_lambda == LAMBDAS[expected.argmin()] > 0


def test_singular_values_are_those_of_the_prepared_rows_without_the_zeros():
    X = np.random.default_rng(7).random((20, 3))[:, [0, 1, 2, 2]]
    expected = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[:3]
    assert_allclose(singular_values(X, Recipe("free")), expected)


def test_the_svd_uses_every_chunk_of_a_tall_table():
    rng = np.random.default_rng(8)
    X, y = rng.random((5_000, 3))[:, [0, 1, 2, 2]], rng.normal(size=5_000)
    assert_allclose(fit(X, y, [0]).weights[:, 0], np.linalg.lstsq(X, y)[0])


def test_a_large_value_leaves_no_rounding_in_the_fit_that_holds_it_out():
    rng = np.random.default_rng(9)
    X, y = rng.random((60, 4)), rng.normal(size=60)
    X[7, 2] = 1e7
    expected = reference.cross_validate_precisely(X, y, LAMBDAS, 3)
    assert_allclose(cross_validate(X, y, LAMBDAS, 3).mse, expected, rtol=1e-8)


def test_a_nearly_exact_fit_to_correlated_columns_keeps_its_digits():
    rng = np.random.default_rng(10)
    X = rng.random((60, 4)) + 300
    y = X @ rng.random(4) + 1e-9 * rng.normal(size=60)
    assert_allclose(fit(X, y, [0]).weights[:, 0], np.linalg.lstsq(X, y)[0], rtol=1e-11)


@pytest.mark.parametrize("name", reference.hard_cases())
def test_hard_data_matches_high_precision(name):
    X, y = reference.hard_cases()[name]
    expected = reference.cross_validate_precisely(X, y, LAMBDAS, 3)
    assert_allclose(cross_validate(X, y, LAMBDAS, 3).mse, expected, rtol=1e-6)
    assert_allclose(cross_validate(X, y, LAMBDAS[:2], 3).mse, expected[:2], rtol=1e-6)


@pytest.mark.parametrize("shape", [(80, 8), (24, 15), (12, 20)])
def test_ordinary_data_matches_high_precision(shape):
    rng = np.random.default_rng(1)
    X = rng.random(shape)
    y = X.sum(axis=1) + rng.normal(size=len(X))
    expected = reference.cross_validate_precisely(X, y, LAMBDAS, 3)
    assert_allclose(cross_validate(X, y, LAMBDAS, 3).mse, expected, rtol=1e-9)


def test_agrees_with_scikit_learn_over_many_chunks():
    rng = np.random.default_rng(2)
    X = rng.random((25_003, 7))
    y = X.sum(axis=1) + rng.normal(size=len(X))
    scores = cross_val_score(Ridge(30), X, y, cv=10, scoring="neg_mean_squared_error")
    ours = cross_validate(X, y, [30], recipe=Recipe("free"))
    assert_allclose(ours.fold_mse[:, 0], -scores, rtol=1e-10)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.float32, bool])
@pytest.mark.parametrize("recipe", [Recipe(), Recipe("free", scale=True, fill=True)])
def test_narrow_types_give_the_float64_answer(dtype, recipe):
    rng = np.random.default_rng(3)
    X, y = (rng.integers(0, 120, shape).astype(dtype) for shape in [(40, 5), 40])
    assert_array_equal(
        cross_validate(X, y, LAMBDAS, recipe=recipe).mse,
        cross_validate(X.astype(float), y.astype(float), LAMBDAS, recipe=recipe).mse,
    )


def test_a_tie_goes_to_the_smaller_lambda_and_nan_never_wins():
    assert best_index(np.array([0, 9, 3, 5]), np.array([np.nan, 1, 1, 2])) == 2


@pytest.mark.parametrize("shape", [(20_000, 50), (2_000, 400), (100, 4_000)])
def test_cross_validation_needs_little_more_memory_than_its_input(shape):
    X = np.random.default_rng(0).random(shape)
    tracemalloc.start()
    cross_validate(X, X[:, 0] ** 2, np.arange(151))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.full((6, 2), np.nan)}, "finite"),
        ({"y": [1, 2, 3, 4, 5, np.inf]}, "finite"),
        ({"y": [1, 2]}, r"X must be \(n, d\)"),
        ({"y": np.arange(6) * 1j}, "complex"),
        ({"lambdas": [-1]}, "none below 0"),
        ({"lambdas": []}, "one or more"),
        ({"folds": 7}, "from 2 to the 6 rows"),
        ({"folds": 2.5}, "whole number"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"X": np.eye(6)[:, :2], "y": np.arange(6), "lambdas": [1], "folds": 2}
    with pytest.raises(ValueError, match=message):
        cross_validate(**good | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: Recipe("penalized"), "intercept must be one of"),
        (lambda X, y: leave_one_out(X[:1], y[:1], [1]), "at least 2 rows"),
        (lambda X, y: fit(X, y, [1]).predict(X * np.nan), "finite"),
        (lambda X, y: learning_curve(X, y, X, y, [1], [2, 4]), "from 1 to the 3 rows"),
    ],
)
def test_the_other_functions_name_bad_arguments_too(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3), np.arange(3))


def test_the_example_in_the_manual_runs():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    exec(code, names := {})
    assert names["scores"].mse.shape == (151,)
