"""The table study and the competition lead with a true score, and predict new rows."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from analysis.parts.tabular.competition.names import COMPETITION_FILES
from tests.conftest import SHARED, configure, needs_real_data
from tests.editions import days, edition
from tests.regressor_tables import save

N = 300


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def answers(workings):
    def run(*arguments, only="ridge", saved=False):
        target = ("--target", "y") * (only != "competition")
        out = ("--out", "out") * saved
        done = workings("answers", *arguments, *target, "--only", only, "--json", *out)
        assert done.code == 0, done.err
        found = json.loads(done.out)
        assert all(caution["text"] in done.err for caution in found["cautions"])
        return found | {"said": " ".join(caution["text"] for caution in found["cautions"])}

    return run


def predictions(name="predictions.csv"):
    header, *rows = csv.reader(Path("out", name).read_text().splitlines())
    return dict(zip(header, zip(*rows, strict=True), strict=True))


@needs_real_data
@pytest.mark.parametrize(
    ("case", "least", "most", "named"),
    [
        ("repeated-rows", -1, 0.05, "copies"),
        ("random-walks", -9, 0.05, "'date'"),
        ("sorted-counter", -1, 0.05, "'customer'"),
        ("leak", 0.3, 0.6, "'y_with_tax'"),
        ("gap-code", 0.9, 0.97, "−999"),
        ("gap-code-shared", -1, 0.05, "−999"),
        ("many-levels", 0.4, 0.6, ""),
        ("rare-remark", 0.95, 0.99, "'damage'"),
        ("postcode", 0.9, 0.99, "'zipcode'"),
    ],
)
def test_the_shared_cases(answers, case, least, most, named):
    found = answers(SHARED / f"cases/scores/{case}.csv")
    assert least < found["table"]["score"]["gain"] < most
    assert named in found["said"] and bool(named) == bool(found["cautions"])


@needs_real_data
@pytest.mark.parametrize(
    ("case", "measure", "least", "most", "named"),
    [
        ("copies", "accuracy", 0.7, 0.85, "copies"),
        ("group-lotid", "gain", 0.9, 1, "known values of 'lotid'"),
        ("group-number", "gain", 0.9, 1, "known values of 'subject#'"),
        ("walks-without-a-date", "gain", -9, 0.05, "the last rows of the file"),
        ("leak-in-two-columns", "gain", 0.99, 1, "'part1', 'part2'"),
        ("panel", "mae", 250, 400, ""),
        ("rare", "accuracy", 0.9, 0.99, "only 1 of the 60 test rows"),
        ("class-codes", "gain", -1, 1, "codes for classes"),
        ("two-words", "accuracy", 0.8, 1, ""),
        (
            "two-sums",
            "gain",
            0.8,
            1,
            "'living' is nearly collinear with 'ground', 'upper', 'attic':",
        ),
        ("not-flattered", "gain", -1, 0.05, "because there the models gain less"),
        ("unit-as-code", "gain", 0.2, 1, ""),
    ],
)
def test_the_shared_tables(workings, case, measure, least, most, named):
    file = SHARED / f"cases/tables/{case}.csv"
    target = file.read_text().partition("\n")[0].split(",")[-1]
    found = json.loads(
        workings("answers", file, "--target", target, "--only", "ridge", "--json").out
    )
    assert least < found["table"]["score"][measure] < most
    said = " ".join(caution["text"] for caution in found["cautions"])
    assert named in said and bool(named) == bool(said)


@pytest.mark.parametrize("key", [lambda n: 5000 + 7 * n, lambda n: n / 8 + 0.01, "lot {}".format])
def test_a_key_of_any_name_and_type_is_found_by_the_score_on_new_groups(answers, rng, key):
    lot, x = rng.permutation(600) % 60, rng.normal(size=600)
    save("t.csv", k=[key(n) for n in lot], x=x, y=rng.normal(0, 9, 60)[lot] + x)
    (rescored,) = answers("t.csv", only="table")["table"]["rescored"]
    assert (rescored["column"], rescored["collapses"]) == ("k", True) and rescored["gain"] < 0.1


def test_the_rows_to_predict_decide_whether_the_last_rows_lead(answers, rng):
    def split(known, new):
        save("t.csv", **{name: walk[known] for name, walk in walks.items()})
        save("new.csv", **{name: walks[name][new] for name in "abc"})
        return answers("t.csv", "--predict", "new.csv")["table"]["split"]["held_out"]

    walks = dict(
        zip("abcy", np.cumsum(np.random.default_rng(0).normal(size=(4, 500)), 1), strict=True)
    )
    among = rng.random(500) < 0.2
    assert (split(slice(400), slice(400, None)), split(~among, among)) == ("last", "random")


def test_a_file_that_is_sorted_by_its_target_is_not_taken_for_a_series(answers, rng):
    x, e = rng.normal(size=(2, N))
    order = np.argsort(x + e)
    save("t.csv", x=x[order], y=(x + e)[order])
    found = answers("t.csv")
    assert (found["table"]["split"]["held_out"], found["cautions"]) == ("random", [])


def test_a_model_behind_its_baseline_is_the_first_caution(answers, rng):
    x, e = rng.normal(size=(2, N))
    save("a.csv", x=x, y=3 * x + e)
    save("b.csv", x=100 * x, y=e)
    first, *others = answers("a.csv", "--test", "b.csv")["cautions"]
    assert "ridge regression did worse than the mean" in first["text"] and others


@pytest.mark.parametrize(
    ("odd", "told"),
    [("12 km/kg", "297 cells in 'kmpl' and 3 cells in 'km/kg'"), ("9 - 12", "3 such")],
)
def test_odd_cells_are_counted_and_can_be_taken_as_gaps(answers, workings, rng, odd, told):
    x = rng.uniform(5, 30, N).round(1)
    cells = [f"{each} kmpl" if "kg" in odd else each for each in x]
    save("t.csv", x=[*cells[:-3], *[odd] * 3], y=x + rng.normal(size=N))
    refusal = workings("answers", "t.csv", "--target", "y").err
    assert told in refusal and "workings.numeric_columns" in refusal
    configure(Path(), numeric_columns=["x"])
    found = answers("t.csv")
    assert found["table"]["score"]["gain"] > 0.9
    assert "took 3 cells as gaps" in str(found["inputs"])


def test_two_words_mean_the_same_in_both_files(answers, rng):
    x = rng.normal(size=N)
    save("a.csv", x=x + rng.normal(size=N), y=np.where(x > 0.5, "Ill", "Well"))
    save("b.csv", x=[2, 3, 4, -2], y=["ill", "ill", "ill", "well"])
    found = answers("a.csv", "--test", "b.csv")["table"]
    assert (found["yes"], found["score"]["accuracy"]) == ("Ill", 1)


@pytest.mark.parametrize("name", ["", "index"])
def test_an_index_that_restarts_is_no_predictor(answers, rng, name):
    x = rng.normal(size=N)
    save("t.csv", **{name: np.arange(N) % 50}, x=x, y=x + rng.normal(size=N))
    assert [each["column"] for each in answers("t.csv")["table"]["drivers"]] == ["x"]


def test_repeated_noise_shows_no_gain_in_the_folds_or_on_the_test_rows(answers, rng):
    X = np.tile(rng.normal(size=(41, 30)), 3)
    save("t.csv", y=X[0], **{f"x{j}": x for j, x in enumerate(X[1:])})
    found = answers("t.csv")
    assert found["table"]["score"]["gain"] < 0.3
    assert min(found["ridge"]["datasets"]["t.csv"]["cv_mse"]) > 0.5 * X[0].var()
    assert [caution["part"] for caution in found["cautions"]] == ["table"]


def test_unrelated_walks_are_scored_on_the_latest_rows_unless_time_is_off(answers, rng, tmp_path):
    walks = np.cumsum(rng.normal(size=(9, N)), axis=1)
    save("t.csv", day=days(N), y=walks[0], **{f"x{j}": x for j, x in enumerate(walks[1:])})
    found = answers("t.csv")["table"]
    last = next(each for each in found["models"] if each["model"] == "last value")
    assert last["mae"] == pytest.approx(np.abs(walks[0, 240:] - walks[0, 239]).mean())
    assert found["split"]["held_out"] == "latest" and found["score"]["gain"] < 0.3
    configure(tmp_path, table={"time": "none"})
    assert answers("t.csv")["table"]["score"]["gain"] > 0.6


def test_without_shuffling_the_last_rows_are_held_out(answers, rng, tmp_path):
    x, y = rng.normal(size=(2, N))
    save("t.csv", x=x, y=y)
    configure(tmp_path, table={"shuffle": False})
    baseline = answers("t.csv")["table"]["score"]["baseline"]
    assert baseline["mae"] == pytest.approx(np.abs(y[240:] - y[:240].mean()).mean())


def test_groups_get_both_scores_until_the_setting_decides(answers, workings, rng, tmp_path):
    who, x = np.arange(N) % 30, rng.normal(size=N)
    save("t.csv", patient=[f"p{i}" for i in who], x=x, few=who % 3, y=rng.normal(0, 9, 30)[who] + x)
    assert "On new groups, which the model has not seen" in answers("t.csv")["said"]
    configure(tmp_path, table={"group": "Patient"})
    found = answers("t.csv")
    assert found["table"]["score"]["gain"] < 0.2 and not found["cautions"]
    configure(tmp_path, table={"group": "few"})
    assert "makes 3 groups" in workings("answers", "t.csv", "--target", "y").err


def test_copies_of_training_rows_in_a_test_file_are_not_scored(answers, rng):
    x, y = rng.normal(size=(2, N))
    save("a.csv", x=x[:200], y=y[:200])
    save("b.csv", x=x[150:], y=y[150:])
    found = answers("a.csv", "--test", "b.csv")
    assert found["ridge"]["datasets"]["a.csv"]["test_rows"] == 100 and "50 of" in found["said"]


def test_a_wild_row_is_named_by_its_number_in_the_file(answers, rng):
    x, e = rng.normal(size=(2, N))
    save(
        "t.csv",
        x=x,
        y=np.where(np.arange(N) == 1, "", (x + e + 90 * (np.arange(N) == 40)).astype(str)),
    )
    assert "row 42." in answers("t.csv")["said"]


@pytest.mark.parametrize("option", ["--predict", "--test"])
def test_predictions_keep_their_order_and_ids_and_cover_the_truth(answers, rng, option):
    x, e = rng.normal(size=(2, 4 * N))
    ids = [f"{i:05}" for i in rng.permutation(4 * N)]
    save("t.csv", order_id=ids[:N], x=x[:N], y=3 * x[:N] + e[:N])
    save("new.csv", note=ids[N:], X=x[N:], order_id=ids[N:])
    assert not answers("t.csv", option, "new.csv", saved=True)["cautions"]
    found = predictions()
    assert list(found) == ["order_id", "prediction", "low", "high"]
    assert found.pop("order_id") == tuple(ids[N:])
    predicted, low, high = np.array(list(found.values()), float)
    np.testing.assert_allclose(
        predicted, np.polyval(np.polyfit(x[:N], 3 * x[:N] + e[:N], 1), x[N:]), atol=0.15
    )
    truth = 3 * x[N:] + e[N:]
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("option", ["--predict", "--test"])
@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("c,x\na,1\nb,2\na,3\n,\nc,\n", "123.."),
        ("c,x\n,\na,1\n,\n,\nb,2\nc,\n,\n", ".1..2.."),
        ("c\tx\r\na\t1\r\n\t\r\nb\t2\r\na\t3\r\n", "1.23"),
        ('c,x\n\n"a\n\n",1\n \n,\nb,2\na,3\n\n\nSource: a survey\n', "1.23"),
        ("b,\n,\na,1\nb,2\na,3\nb,1\n", "..1231"),
        ("x\n1\n\n2\n3\n\n", "1.23"),
    ],
)
def test_every_row_to_predict_gets_its_line(answers, rng, option, text, filled):
    x = rng.uniform(-4, 4, N)
    save("t.csv", c=rng.choice(list("abc"), N), x=x, y=100 * x + rng.normal(0, 60, N))
    Path("new.csv").write_bytes(text.encode())
    configure(Path(), table={"keep": ["x"]})
    answers("t.csv", option, "new.csv", saved=True)
    hundreds = (round(float(value) / 100) for value in predictions()["prediction"])
    assert "".join(str(value or ".") for value in hundreds) == filled


def test_the_score_is_that_of_a_model_without_a_column_that_new_rows_lack(answers, rng):
    x, z, e = rng.normal(size=(3, N))
    save("t.csv", x=x, z=z, y=2 * x + 3 * z + e)
    save("new.csv", x=x[:5])
    found = answers("t.csv", "--predict", "new.csv", saved=True)
    assert found["table"]["score"]["rmse"] > 2.5 and "'z' is missing" in found["said"]
    assert len(predictions()["prediction"]) == 5


def test_later_rows_to_predict_put_the_latest_rows_first(answers, rng):
    x, e = rng.normal(size=(2, N))
    save("t.csv", day=days(N), x=x, y=x + e)
    save("new.csv", day=days(N + 9)[N:], x=x[:9])
    assert answers("t.csv")["table"]["split"]["held_out"] == "random"
    assert answers("t.csv", "--predict", "new.csv")["table"]["split"]["held_out"] == "latest"


def test_the_ensemble_is_recommended_for_a_curve():
    found = edition("curved table").parts["table"].outcome.answers["table"]
    errors = {each["model"]: each["rmse"] for each in found["models"]}
    assert found["score"]["model"] == "ensemble" and errors["ensemble"] < errors["ridge"] / 3


def test_a_yes_or_no_target_gets_probabilities_and_their_auc():
    found = edition("yes or no").parts["table"].outcome
    score = found.result.score
    assert found.answers["table"]["score"]["auc"] == pytest.approx(
        roc_auc_score(score.actual, score.predicted)
    )
    assert 0 <= score.predicted.min() < 0.2 and 0.8 < score.predicted.max() <= 1


def test_a_coefficients_interval_is_that_of_least_squares():
    found = edition("table").parts["table"].outcome.result
    assert found.largest[0].margin_per_unit == pytest.approx(1.97 / np.sqrt(240), rel=0.2)


def contest(known, y, new):
    train, labels, test = COMPETITION_FILES
    save(train, id=range(len(y)), **known)
    save(labels, id=range(len(y)), y=y)
    save(test, id=range(len(next(iter(new.values())))), **new)


@pytest.mark.parametrize("fault", ["absent", "units", "later"])
def test_the_competitions_score_is_near_the_true_one_and_passes_nothing(answers, rng, fault):
    x, z, e = rng.uniform(1, 9, (3, N + 100))
    y = 9 * x + 9 * z + e + (fault == "later") * np.arange(N + 100)
    known, new = {"x": x[:N], "z": z[:N]}, {"x": x[N:]}
    if fault == "later":
        known["day"], new["day"] = np.split(days(N + 100), [N])
    if fault != "absent":
        new["z"] = {"units": 1000 * z[N:], "later": z[N:]}[fault]
    contest(known, y[:N], new)
    found = answers(".", only="competition", saved=True)
    true = np.abs(np.array(predictions("submission.csv")["y"], float) - y[N:]).mean()
    assert found["competition"]["mae"] == pytest.approx(true, rel=0.5)
    assert found["competition"]["interval_against_pass_mark"] == "in doubt"
    models = [rung["model"] for rung in found["competition"]["ladder"]]
    assert ("the last known value" in models) == (fault == "later")
    assert ("'day'" if fault == "later" else "'z'") in found["said"]


def test_the_pass_mark_is_a_setting(answers, rng, tmp_path):
    x, e = rng.normal(size=(2, 60))
    contest({"x": x}, x + e, {"x": x})
    configure(tmp_path, competition={"pass_mark": 0.1})
    found = answers(".", only="competition")
    assert (found["competition"]["interval_against_pass_mark"], found["said"]) == ("above", "")


def test_a_key_is_found_behind_a_curve_that_ridge_cannot_fit():
    found = edition("curved patients").parts["table"].outcome.result
    (collapse,) = found.collapses
    assert (collapse.column, collapse.comparison.model) == ("who", "ensemble")
    assert collapse.comparison.score.mae.value > 2 * found.score.mae.value
