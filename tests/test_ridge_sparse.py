"""Sparse rows give the dense answer, by whichever route, and so does any number of cores."""

import logging
import pickle
import tracemalloc
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import lapack

from analysis import Recipe, cross_validate, fit, learning_curve, leave_one_out, progress
from analysis.methods import threads
from analysis.methods.arrays import one_blas_thread
from analysis.methods.ridge import design, influence, solvers
from analysis.methods.ridge import path as ridge_path
from analysis.methods.ridge import sparse as sparse_design
from tests import reference
from tests.reference import LAMBDAS, intercepts, recipes

FREE = Recipe("free")
quickly = settings(max_examples=25)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """The slow solver's small problems crawl when BLAS's threads must share the cores."""
    with one_blas_thread():
        yield


@contextmanager
def as_if_large():
    """Small matrices stay sparse, and Lanczos's method gets as many steps as large ones do."""
    with (
        patch.multiple(ridge_path, FEW_CELLS=0, CELLS_PER_ENTRY=0),
        patch.multiple(sparse_design, PER_STEP=1, PER_ENTRY=0.01),
    ):
        yield


def without_direct_solvers():
    return patch.object(design.Design, "solve", side_effect=AssertionError("It fell back."))


def watching_direct_solvers():
    return patch.object(design.Design, "solve", autospec=True, side_effect=design.Design.solve)


def one_hot(rng, n, *levels):
    return np.hstack([np.eye(count)[rng.integers(count, size=n)] for count in levels])


@st.composite
def problems(draw, missing=False):
    n, rng = draw(st.integers(8, 120)), np.random.default_rng(draw(st.integers(0, 1000)))
    levels = draw(st.lists(st.integers(1, 25), min_size=1, max_size=3))
    numbers = rng.normal(draw(st.sampled_from([0, 3])), size=(n, draw(st.integers(0, 2))))
    X = np.hstack([one_hot(rng, n, *levels), numbers, np.zeros((n, 1))])
    y = X @ rng.normal(size=X.shape[1]) + rng.normal(5, size=n)
    if missing:
        X[rng.random(X.shape) < 0.03] = np.nan
    return X, y


@quickly
@given(st.data(), recipes, st.integers(2, 4))
@as_if_large()
def test_cross_validation_matches_the_slow_solver(data, recipe, folds):
    X, y = data.draw(problems(recipe.fill))
    assert_allclose(
        cross_validate(sparse.csr_array(X), y, LAMBDAS, folds, recipe=recipe).mse,
        reference.cross_validate(X, y, LAMBDAS, folds, recipe),
        rtol=1e-7,
    )


@quickly
@given(st.data(), recipes)
@as_if_large()
def test_fit_matches_the_slow_solver(data, recipe):
    X, y = data.draw(problems(recipe.fill))
    path = fit(sparse.csc_array(X[3:]), y[3:], LAMBDAS[::-1], recipe=recipe)
    expected = reference.predict(X[3:], y[3:], X, LAMBDAS[::-1], recipe)
    assert_allclose(path.predict(sparse.coo_matrix(X)), expected, rtol=1e-7, atol=1e-7)
    assert_allclose(path.train_mse, path.mse(sparse.csc_array(X[3:]), y[3:]), atol=1e-10)


@quickly
@given(problems(), intercepts)
@as_if_large()
def test_leave_one_out_matches_the_dense_answer(problem, intercept):
    X, y = problem
    with patch.object(design, "SHORTEST_CHUNK", 16):
        ours = leave_one_out(sparse.csr_array(X), y, LAMBDAS, intercept=intercept)
    expected = leave_one_out(X, y, LAMBDAS, intercept=intercept)
    assert_allclose(ours.fold_mse, expected.fold_mse, rtol=1e-7, atol=1e-12)


@quickly
@given(st.data(), recipes, st.sampled_from([(1, 1), (1, 0), (0, 1)]))
@as_if_large()
def test_learning_curves_match_the_dense_answer(data, recipe, are_sparse):
    X, y = data.draw(problems(recipe.fill))
    n, rest = len(y) - 4, ([0, 1], [2, len(y) // 2 - 1, len(y) - 4], 2)
    train, test = (
        sparse.csr_array(rows) if wanted else rows
        for rows, wanted in zip((X[:n], X[n:]), are_sparse, strict=True)
    )
    assert_allclose(
        learning_curve(train, y[:n], test, y[n:], *rest, recipe=recipe),
        learning_curve(X[:n], y[:n], X[n:], y[n:], *rest, recipe=recipe),
        rtol=1e-6,
    )


@pytest.mark.parametrize("name", reference.hard_cases())
@as_if_large()
def test_hard_data_keeps_the_accuracy_of_the_dense_solver(name):
    X, y = reference.hard_cases()[name]
    expected = cross_validate(X, y, LAMBDAS, 3).mse
    assert_allclose(cross_validate(sparse.csr_array(X), y, LAMBDAS, 3).mse, expected, rtol=1e-6)


@pytest.fixture
def levels():
    """Categories whose basis takes several blocks, with their labels and two further numbers."""
    rng = np.random.default_rng(0)
    X, numbers = one_hot(rng, 300, 40, 40, 40), rng.normal(size=(300, 2))
    return X, X @ rng.normal(size=120) + numbers.sum(axis=1) + rng.normal(size=300), numbers


@as_if_large()
def test_iteration_alone_finds_the_weights_of_least_norm(levels):
    X, y, _ = levels
    with without_direct_solvers():
        path = fit(sparse.csr_array(X), y, LAMBDAS)
    assert_allclose(
        path.weights, reference.predict(X, y, np.eye(120), LAMBDAS, Recipe()), atol=1e-9
    )


@as_if_large()
def test_iteration_alone_copes_with_columns_in_other_units(levels):
    X, y, numbers = levels
    with without_direct_solvers():
        rows = sparse.csr_array(np.hstack([X, numbers * [1e-7, 1e7]]))
        ours = cross_validate(rows, y, [0], 3, recipe=FREE).mse
    # Least squares predicts the same in any units.
    assert_allclose(ours, reference.cross_validate(np.hstack([X, numbers]), y, [0], 3, FREE), 1e-9)


@as_if_large()
def test_a_nearly_exact_fit_keeps_its_digits(levels):
    X = levels[0]
    weights = np.linalg.lstsq(X, levels[1])[0]
    with without_direct_solvers():
        path = fit(sparse.csr_array(X), X @ weights, [0])
    assert path.train_mse < 1e-28


@pytest.mark.parametrize("apart", [1e-5, 1e-8])
@as_if_large()
def test_nearly_equal_columns_are_left_to_the_direct_solver(levels, apart):
    X, y, numbers = levels
    rows = np.hstack([X[:, :40], numbers[:, :1], numbers[:, :1] + apart * numbers[:, 1:]])
    expected = fit(np.hstack([X[:, :40], numbers]), y, [0]).train_mse
    with watching_direct_solvers() as direct:
        path = fit(sparse.csr_array(rows), y, [0, 1])
    assert_allclose(path.train_mse[0], expected, rtol=1e-6)
    assert [call.args[2].tolist() for call in direct.call_args_list] == [[0]]


def test_penalties_that_run_out_of_steps_are_left_to_the_direct_solver(levels):
    X, y, _ = levels
    one_block = patch.object(sparse_design.SparseDesign, "_cost", lambda *_, **__: 1200)
    with as_if_large(), one_block, watching_direct_solvers() as direct:
        path = fit(sparse.csr_array(X), y, [1e-3, 1e4])
    assert [call.args[2].tolist() for call in direct.call_args_list] == [[1e-3]]
    expected = reference.predict(X, y, np.eye(120), [1e-3, 1e4], Recipe())
    assert_allclose(path.weights, expected, atol=1e-9)


def untidy(kind, dtype):
    """A matrix with unsorted indices, entries that are stored twice, and stored zeros."""
    rng = np.random.default_rng(1)
    entries = rng.integers(0, 100, 160).astype(dtype), rng.integers(12, size=160), np.r_[:161:4]
    entries[0][::9] = 0
    return kind(sparse.csr_array(entries, (40, 12)))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        (sparse.csr_array, float),
        (sparse.csr_matrix, np.float32),
        (sparse.csc_array, np.int8),
        (sparse.coo_array, bool),
        (sparse.coo_matrix, float),
        (sparse.bsr_array, np.uint8),
        (sparse.lil_array, np.int64),
        (sparse.dok_array, np.longdouble),
        (sparse.dia_array, float),
    ],
)
@pytest.mark.parametrize("route", [as_if_large, nullcontext], ids=["sparse", "dense"])
def test_any_format_and_type_is_read_and_left_unchanged(kind, dtype, route):
    X, y = untidy(kind, dtype), np.random.default_rng(2).normal(size=40)
    before, recipe = pickle.dumps(X), Recipe("free", scale=True)
    with route():
        path = fit(X, y, LAMBDAS, recipe=recipe)
        predicted = path.predict(X)
    assert pickle.dumps(X) == before
    rows = X.toarray()
    assert_allclose(predicted, reference.predict(rows, y, rows, LAMBDAS, recipe), atol=1e-9)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.diag([1, 2, np.nan]), "finite"),
        (np.diag([1, 2, np.inf]), "finite"),
        (np.diag([1, 2, 1j]), "complex"),
        (np.ones(3), r"X must be \(n, "),
    ],
)
@as_if_large()
def test_bad_sparse_rows_are_named(X, message):
    with pytest.raises(ValueError, match=message):
        fit(sparse.coo_array(X), np.arange(3), [1])
    with pytest.raises(ValueError, match=message):
        fit(np.eye(3), np.arange(3), [1]).predict(sparse.coo_array(X))


@pytest.mark.parametrize(("recipe", "expected"), [(FREE, 3), (Recipe(), 0)])
@as_if_large()
def test_a_matrix_of_zeros_leaves_only_the_intercept(recipe, expected):
    X, y = sparse.csr_array((4, 3)), np.array([1, 2, 3, 6])
    assert_array_equal(fit(X, y, [0, 1], recipe=recipe).predict(sparse.eye_array(3)), expected)
    scores = leave_one_out(X, y, [1], intercept=recipe.intercept).mse
    assert_allclose(scores, reference.cross_validate(X.toarray(), y, [1], 4, recipe))


def test_a_large_matrix_is_never_made_dense():
    rng = np.random.default_rng(3)
    places = np.repeat(np.arange(4000), 3), 300 * rng.integers(1500, size=12_000)
    X, y = sparse.coo_array((np.ones(12_000), places), (4000, 450_000)), rng.normal(size=4000)
    tracemalloc.start()
    cross_validate(X, y, LAMBDAS, 3, recipe=FREE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1500**2 / 2


@pytest.mark.parametrize(
    ("rows", "most_inverted", "tolerance"), [(300, 1000, 1e-6), (60, 1000, 1e-6), (300, 0, 0.05)]
)
@pytest.mark.parametrize("recipe", [FREE, Recipe("penalised", fill=True)])
@as_if_large()
def test_influences_follow_their_formula(levels, rows, most_inverted, tolerance, recipe):
    X, y = np.hstack([levels[0], levels[2]])[:rows], levels[1][:rows]
    A, chosen = reference.prepare(X, X, y, recipe)[0], np.array([121, 0, 120])
    pulls = A @ np.linalg.inv(A.T @ A + 2 * np.eye(A.shape[1]))
    errors = y[:, None] - reference.predict(X, y, X, [2], recipe)
    spare = 1 - (np.vdot(pulls, A) + 1) / rows
    expected = pulls[:, chosen + (recipe is not FREE)] * errors * rows / spare**0.5
    with patch.object(influence, "MOST_INVERTED", most_inverted):
        ours = influence.influences(sparse.csr_array(X), y, 2, recipe, chosen)
    assert_allclose(ours, expected, rtol=tolerance, atol=1e-3 * tolerance * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(2000, 70), (80, 300)])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@as_if_large()
def test_no_result_depends_on_the_number_of_cores(shape, kind):
    rng = np.random.default_rng(4)
    rows, y = rng.normal(size=shape) * (rng.random(shape) < 0.1), rng.normal(size=shape[0])
    rows[:, 1] = rows[:, 0]  # This takes λ = 0 by the SVD.
    X, found = kind(rows), []
    for cores in (1, 3):
        with (
            patch.multiple(threads, FEWEST_CELLS=0, cores=lambda cores=cores: cores),
            patch.object(design, "PIECE_CELLS", 1000),
        ):
            scores, path = cross_validate(X, y, LAMBDAS, seed=0), fit(X, y, LAMBDAS, recipe=FREE)
            curves = learning_curve(X, y, X, y, [1], [9, 60], 8)
        found.append(np.hstack([scores.fold_mse.ravel(), path.weights.ravel(), curves.ravel()]))
    assert_array_equal(*found)
    assert_allclose(path.predict(X), reference.predict(rows, y, rows, LAMBDAS, FREE), atol=1e-9)


def test_the_unlocked_reduction_is_scipys_own():
    S = np.cov(np.random.default_rng(5).normal(size=(70, 90)))
    expected = lapack.dsytrd(S, lower=1, lwork=solvers.REDUCTION_BLOCK * 70)
    with patch.object(solvers, "lapack", None):
        for ours, theirs in zip(solvers.tridiagonal_form(S), expected, strict=False):
            assert_allclose(ours, theirs, atol=1e-12)


def test_long_work_shows_its_progress(caplog):
    X, y = np.eye(6), np.arange(6)
    with caplog.at_level(logging.INFO, "workings"), patch.object(progress, "LINE_EVERY", -1):
        cross_validate(X, y, [1], 3)
        learning_curve(X, y, X, y, [1], [2], 4)
    assert {"Cross-validating: 2 of 3", "Fitting the learning curves: 3 of 4"} < {*caplog.messages}
