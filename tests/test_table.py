"""The study of a user's own table: how it is read, and its ridge model."""

import json

import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.conftest import configure
from tests.regressor_tables import save


@pytest.fixture
def study(workings):
    def run(*arguments):
        done = workings("answers", *arguments, "--only", "ridge", "--json")
        assert done.code == 0, done.err
        (found,) = json.loads(done.out)["ridge"]["datasets"].values()
        return found

    return run


@pytest.mark.parametrize("name", ["diabetes", "wine", "breast_cancer", "digits", "iris"])
def test_it_is_as_good_as_scikit_learn(name, study):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 4])
    for file, rows in (("train.csv", train), ("test.csv", test)):
        save(file, target=y[rows], **{f"f{j}": column for j, column in enumerate(X[rows].T)})
    peer = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 5, 81))).fit(X[train], y[train])
    ours = study("train.csv", "--target", "target", "--test", "test.csv")["cv"]["test_mse"]
    assert ours < 1.03 * np.mean((peer.predict(X[test]) - y[test]) ** 2)


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    area, town = rng.uniform(50, 200, 400), rng.choice(["Ayr", "Bath", "Cork"], 400)
    return {
        "row": range(400),
        "house_id": rng.permutation(9000)[:400],
        "deed": [f"D-{i}" for i in range(400)],
        "planet": ["Earth"] * 400,
        "area": area,
        "town": town,
        "age": np.where(rng.random(400) < 0.1, "", rng.integers(90, size=400).astype(str)),
        "price": 1e6 + 30 * area + 500 * (town == "Bath") + rng.normal(0, 10, 400),
    }


def test_columns_are_understood(study, houses):
    save("houses.csv", **houses)
    found = study("houses.csv", "--target", "PRICE")
    aside = dict.fromkeys(["row", "house_id", "deed"], "identifier") | {"planet": "constant"}
    assert found["columns"] == aside | {"area": "number", "town": "category", "age": "number"}
    assert (found["rows"], found["test_rows"]) == (320, 80)
    per_unit = {c["feature"]: c["per_unit"] for c in found["coefficients"]}
    assert per_unit["area"] == pytest.approx(30, rel=0.01)
    assert per_unit["town: Bath"] - per_unit["town: Ayr"] == pytest.approx(500, rel=0.01)
    assert found["cv"]["test_mse"] < 150


def test_a_count_of_days_is_kept_and_a_count_of_rows_on_request(study, workings, tmp_path):
    save("t.csv", day=range(50), obs=range(50), y=["yes" if i > 25 else "No" for i in range(50)])
    assert study("t.csv", "--target", "y")["columns"] == {"day": "number", "obs": "identifier"}
    assert (
        "obs     identifier" in workings("answers", "t.csv", "--target", "y", "--only", "ridge").out
    )
    configure(tmp_path, table={"keep": ["obs"]})
    assert study("t.csv", "--target", "y")["columns"]["obs"] == "number"


def test_units_change_nothing(study, houses):
    save("a.csv", **houses)
    save("b.csv", **houses | {"area": houses["area"] * 1e-6 + 3})
    a, b = (study(name, "--target", "price") for name in ("a.csv", "b.csv"))
    assert a["cv"] == pytest.approx(b["cv"], rel=1e-6)


def test_the_test_file_plays_no_part_in_the_fit(study, houses):
    save("train.csv", **houses)
    save("a.csv", **houses | {"price": houses["price"] + 1})
    save(
        "b.csv", **houses | {"area": houses["area"] * 9, "town": ["Oslo"] * 400, "age": [""] * 400}
    )
    a, b = (study("train.csv", "--target", "price", "--test", t) for t in ("a.csv", "b.csv"))
    assert (a["cv_mse"], a["coefficients"]) == (b["cv_mse"], b["coefficients"])
    assert a["test_mse"] != b["test_mse"]


def test_settings_reach_the_study(study, houses, tmp_path):
    save("houses.csv", **houses)
    table = {"lambdas": [1, 2], "holdout": 0.5, "ignore": ["area"], "scale": False}
    configure(tmp_path, table=table, categories=["age"])
    found = study("houses.csv", "--target", "price")
    assert (found["lambdas"], found["rows"], found["columns"]["age"]) == ([1, 2], 200, "category")
    assert "area" not in found["columns"]


@pytest.mark.parametrize(
    ("target", "keep", "message"),
    [
        ("prize", slice(None), "no column called 'prize'. Did you mean 'price'?"),
        ("town", slice(None), "row 2, column 'town'"),
        ("price", slice(8), "leaves 6 training rows, fewer than the 10 folds"),
    ],
)
def test_mistakes(workings, houses, target, keep, message):
    save("houses.csv", **{name: values[keep] for name, values in houses.items()})
    assert message in workings("answers", "houses.csv", "--target", target).err


@pytest.mark.parametrize("setting", ["ignore", "keep", "categories"])
def test_a_name_that_matches_no_column_is_refused(workings, study, houses, tmp_path, setting):
    save("houses.csv", **houses)
    misspelt = {setting: ["Area", "hous_id"]}
    given = misspelt if setting == "categories" else {"table": misspelt}
    configure(tmp_path, **given)
    run = workings("answers", "houses.csv", "--target", "price")
    assert run.code == 1
    assert f"'hous_id'. Did you mean 'house_id'? The name stands under `{setting}`" in run.err
    configure(tmp_path, **given, optional_columns=["hous_id"])
    assert study("houses.csv", "--target", "price")["rows"] == 320


def test_keep_matches_names_as_the_reader_does(study, houses, tmp_path):
    save("houses.csv", **houses)
    configure(tmp_path, table={"keep": ["House ID"]})
    found = study("houses.csv", "--target", "price")
    assert found["columns"]["house_id"] == "number"
