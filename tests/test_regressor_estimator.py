"""The ensemble for any table, and the estimator that wraps it."""

import logging
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from analysis import TableRegressor, progress
from analysis.engine.imports import dependencies
from analysis.inputs.frames import ColumnReader, arrays_of
from analysis.methods.ensemble import gaussian_process
from analysis.methods.ensemble.model import weigh


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def fitted():
    rng, n = np.random.default_rng(0), 300
    frame = pd.DataFrame(
        {
            "x": rng.uniform(-3, 3, n),
            "town": rng.choice(["Ayr", "Bath", None], n),
            "code": pd.Categorical(rng.choice([7, 8, 9], n)),
            "count": pd.array(rng.choice([1, 2, None], n), dtype="Int64"),
            "when": pd.to_datetime(rng.integers(10**9, size=n), unit="s", utc=True),
            "flag": rng.random(n) < 0.5,
        }
    )
    truth = 3 * np.sin(frame.x) + 4 * frame.town.isin(["Bath"]) + 2 * (frame.code == 8)
    y = truth + rng.normal(0, 0.3, n)
    return TableRegressor().fit(frame[:150], y[:150]), frame[150:], y[150:]


def test_a_frame_of_every_kind_is_learnt_with_honest_intervals(fitted):
    model, X, y = fitted
    low, high = model.predict_interval(X).T
    assert model.score(X, y) > 0.95
    assert 0.8 < np.mean((low <= y) & (y <= high)) < 1
    assert sum(model.weights_.values()) == pytest.approx(1)


def test_a_prediction_depends_on_no_other_row_and_survives_pickling(fitted):
    model, X, _ = fitted
    again, strange = pickle.loads(pickle.dumps(model)), X[:1].assign(town="Aberdeen")
    np.testing.assert_allclose(
        again.predict(pd.concat([strange, X[5:25]]))[1:], model.predict(X)[5:25], atol=1e-5
    )


def test_mistakes_are_refused(fitted):
    model, X, y = fitted
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    for wrong, cause in ((X.drop(columns="town"), "town"), (X.assign(x="a"), "'x' must hold")):
        with pytest.raises(ValueError, match=cause):
            model.predict(wrong)
    with pytest.raises(ValueError, match="150 rows, and y has 9"):
        clone(model).fit(X, y[:9])
    with pytest.raises(ValueError, match="loss must be"):
        TableRegressor(loss="huber").fit(X, y)


def test_the_columns_of_any_frame_are_matched_by_name(fitted):
    model, X, _ = fitted
    expected, turned = model.predict(X), X[X.columns[::-1]].assign(spare=1)
    for table in (turned, pa.Table.from_pandas(turned, preserve_index=False)):
        np.testing.assert_array_equal(model.predict(table), expected)


def test_cells_are_typed_as_in_a_file_and_any_missing_value_is_a_gap(rng):
    days, x = np.datetime64("2014-01-01") + rng.integers(900, size=60), rng.normal(size=60)
    table = {
        "sold": [int(str(day).replace("-", "")) for day in days],
        "engine": [f"{1000 + 7 * n} CC" for n in range(60)],
        "mixed": pd.array([pd.NA, None, np.nan, *x[3:]], dtype=object),
        "town": pd.array([pd.NA, *["Ayr", "ayr", "Bath"] * 19, "Ayr", "Ayr"], dtype="string"),
    }
    readers = [ColumnReader.learn(*each) for each in arrays_of(pd.DataFrame(table))]
    assert [column.kind for _, column in readers] == ["timestamp", "number", "number", "text"]
    assert [np.isnan(column.values).sum() for _, column in readers] == [0, 0, 3, 1]
    for (read, column), (_, cells) in zip(readers, arrays_of(pd.DataFrame(table)), strict=True):
        np.testing.assert_array_equal(read(cells[4:6]).values, column.values[4:6])


def test_a_random_state_is_taken_and_an_unknown_name_to_keep_is_not(rng):
    X, y = pd.DataFrame({"area": rng.normal(size=40)}), rng.normal(size=40)
    models = (TableRegressor(random_state=np.random.RandomState(5)) for _ in range(2))
    np.testing.assert_array_equal(*(model.fit(X, y).predict(X) for model in models))
    with pytest.raises(ValueError, match=r"'aera', which X does not have\. Did you mean 'area'"):
        TableRegressor(keep=["aera"]).fit(X, y)


def test_rows_of_new_groups_get_intervals_that_hold_them(rng):
    lot, x = np.arange(900) // 5, rng.normal(size=900)
    X, held = pd.DataFrame({"lot": [f"L{each}" for each in lot], "x": x}), []
    for _ in range(4):  # So few groups size the intervals that one table's coverage varies widely.
        y = rng.normal(0, 9, 180)[lot] + x + rng.normal(0, 0.5, 900)
        with pytest.warns(UserWarning, match="on new values of 'lot'"):
            low, high = TableRegressor().fit(X[:300], y[:300]).predict_interval(X).T
        held.append(((low <= y) & (y <= high))[300:])
        assert np.median((high - low)[:300]) < np.median((high - low)[300:]) / 3
    assert np.mean(held) > 0.8


def test_absolute_loss_aims_at_the_median_and_squared_loss_at_the_mean(rng):
    X, y = rng.normal(size=(120, 1)), rng.normal(0, 0.1, 120) + 10 * (np.arange(120) % 5 == 0)
    centres = [TableRegressor(loss).fit(X, y).predict(X).mean() for loss in ("absolute", "squared")]
    assert centres == pytest.approx([0, 2], abs=0.5)


def test_only_a_part_that_uses_the_estimator_needs_scikit_learn(tmp_path):
    for name, needs in (("table", False), ("TableRegressor", True)):
        (file := tmp_path / f"{name}.py").write_text(f"import analysis\nanalysis.{name}")
        assert ("sklearn" in dependencies([file]).libraries) == needs


@pytest.mark.parametrize("is_rough", [False, True])
def test_the_kernels_slopes_match_finite_differences(rng, is_rough):
    X, y, block = rng.normal(size=(25, 4)), rng.normal(size=25), np.array([0, 1, 1, 2])
    logs = rng.normal(-1, 0.5, 8)

    def likelihood(logs):
        scales = gaussian_process.Covariance.of(logs, block, is_rough)
        return stats.multivariate_normal.logpdf(y, cov=scales(X, X) + scales.noise * np.eye(25))

    gradient = [(likelihood(logs + h) - likelihood(logs - h)) / 2e-5 for h in np.eye(8) * 1e-5]
    np.testing.assert_allclose(
        gaussian_process.likelihood_gradient(logs, X, y, block, is_rough),
        gradient,
        atol=1e-2 if is_rough else 1e-5,
    )


def test_the_kernel_ignores_noise_columns_even_when_its_rows_are_halved(rng, monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_ROWS", 60)
    blocks = list(rng.uniform(-2, 2, (6, 300, 1)))
    y = np.sin(2 * blocks[3][:, 0])
    model = gaussian_process.GaussianProcess([block[:200] for block in blocks], y[:200], seed=0)
    assert np.abs(model([block[200:] for block in blocks]) - y[200:]).mean() < 0.02


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_weights_go_inversely_with_the_variance_of_independent_errors(rng, loss):
    errors = rng.normal(size=(3, 20_000)) * [[1], [2], [30]]
    weights = weigh(errors, np.zeros(20_000), np.full(3, 1 / 3), loss)
    assert weights == pytest.approx([0.8, 0.2, 0], abs=0.02)


def test_the_fits_of_the_ensemble_show_their_progress(rng, caplog, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", -1)
    with caplog.at_level(logging.INFO, "workings"):
        TableRegressor().fit(rng.normal(size=(30, 1)), np.ones(30))
    assert any(line.startswith("Fitting the ensemble: 1 of ") for line in caplog.messages)
