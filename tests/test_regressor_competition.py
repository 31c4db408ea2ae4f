"""`solve` as a whole: an honest score, and sensible answers on awkward tables."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.ensemble.settings import PipelineStep, settings_for
from analysis.methods.paired import Side
from analysis.methods.roles import Role
from analysis.parts.tabular.competition import ablation, experiments
from analysis.parts.tabular.competition.files import MINIMUM_ROWS
from analysis.parts.tabular.competition.result import TrialEffect
from analysis.parts.tabular.inputs import LabelledFile, NewRows, TableData
from tests.editions import with_score
from tests.regressor_tables import TABLES, categories, journeys, linear, number, text


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def solved(table, test=None, seed=0):
    train = LabelledFile("train.csv", table, np.arange(len(table)))
    new = NewRows("test.csv", table.columns if test is None else test)
    return experiments.solve(TableData("y", train, new=new), seed)


def rung(result, model):
    return next(each for each in result.ladder if each.model == model)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    made = journeys(2000, rng)
    extras = [number(made.columns[-1].values * 2.5, "copy"), number(rng.normal(size=2000), "junk")]
    return Examples([*made.columns, *extras], made.labels)


@pytest.fixture(scope="module")
def result(table):
    return solved(table)


def test_the_ladder_is_scored_on_the_held_out_rows(result):
    rivals = ["the median", "ridge regression", "squared-error boosting", "absolute-error boosting"]
    assert [each.model for each in result.ladder] == [*rivals, "our ensemble"]
    assert (result.rows.train, result.rows.held_out, len(result.score.actual)) == (2000, 400, 400)
    assert result.mae.value == pytest.approx(result.score.sizes.mean())
    for each in result.ladder:
        assert each.gap.value == pytest.approx(each.mae.value - result.mae.value)
    assert rung(result, "the median").behind and rung(result, "absolute-error boosting").behind


def test_the_verdict_follows_the_interval(result):
    marks = result.mae.high + 1, result.mae.value, result.mae.low - 1
    verdicts = [replace(result, pass_mark=mark, doubts=()).verdict for mark in marks]
    assert verdicts == [Side.BELOW, Side.STRADDLES, Side.ABOVE]


def test_the_ablation_tries_only_what_applies(result):
    trials = {trial.step: trial for trial in result.ablation}
    assert set(trials) == set(PipelineStep) - {PipelineStep.WORDS, PipelineStep.COOCCURRENCE}
    assert trials[PipelineStep.CALENDAR].effect is TrialEffect.HELPED
    assert trials[PipelineStep.CALENDAR].adopted and not trials[PipelineStep.TRIMMING].adopted
    for trial in result.ablation:
        assert trial.change.value == pytest.approx(trial.mae_with - trial.mae_without)
        assert trial.change.low < trial.change.high, f"{trial.step} changed nothing"


def test_columns_are_described_and_ranked(result):
    columns = {column.name: column for column in result.columns}
    assert (columns["copy"].role, columns["copy"].repeats) == (Role.REDUNDANT, "vehicle")
    assert PipelineStep.CALENDAR in columns["start"].steps
    assert columns["x0"].matters and not columns["junk"].matters
    assert result.ranked_columns[0].name in {"x0", "x1", "x2", "x3"}


def test_the_error_is_traced_to_where_it_lies(result):
    actual = np.arange(200.0)
    missed = with_score(result, actual=actual, predicted=actual + np.r_[np.ones(198), 99, 99])
    assert (missed.worst_rows, missed.worst_error_share, missed.mae_without_worst) == (2, 0.5, 1)
    assert (missed.worst_band.low, missed.worst_band.rows) == (180, 20)
    assert sum(band.share for band in missed.bands) == pytest.approx(1)


def test_a_cached_result_loads_without_the_heavy_libraries(result):
    code = "import pickle, sys; pickle.load(sys.stdin.buffer).bands; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(result), capture_output=True, check=True
    )
    assert not {"sklearn", "scipy"} & set(done.stdout.decode().split())


@pytest.fixture(scope="module")
def small(table):
    """Fewer rows, with their result, for tests that solve again to compare."""
    table = table.take(slice(300))
    return table, solved(table)


def test_names_and_positions_change_nothing_but_the_seed_does(small):
    table, result = small
    disguised = [replace(column, name=f"c{at}") for at, column in enumerate(table.columns[::-1])]
    again = solved(Examples(disguised, table.labels))
    assert np.array_equal(again.forecast.predictions, result.forecast.predictions)
    assert (again.ladder, again.ablation) == (result.ladder, result.ablation)
    assert not np.array_equal(
        solved(table, seed=1).forecast.predictions, result.forecast.predictions
    )


def test_held_out_labels_reach_the_submission_but_not_the_score(small):
    table, result = small
    rows = result.test_numbers
    labels = table.labels.copy()
    labels[rows] += 5000
    changed = solved(Examples(table.columns, labels))
    assert np.array_equal(changed.score.predicted, result.score.predicted)
    assert not np.array_equal(changed.forecast.predictions, result.forecast.predictions)


def test_extra_networks_reach_the_submission_but_not_the_score(small, monkeypatch):
    table, result = small
    monkeypatch.setattr(
        experiments, "settings_for", lambda *given: replace(settings_for(*given), extra_networks=1)
    )
    changed = solved(table)
    assert np.array_equal(changed.score.predicted, result.score.predicted)
    assert not np.array_equal(changed.forecast.predictions, result.forecast.predictions)


def test_with_shuffled_labels_the_score_is_no_better_than_the_medians(rng):
    table = categories(1500, rng)  # its rare levels would let a leak memorise the labels
    shuffled = solved(Examples(table.columns, rng.permutation(table.labels)))
    median = rung(shuffled, "the median")
    assert not median.behind
    assert shuffled.mae.value > 0.99 * median.mae.value


@pytest.mark.parametrize("rows", [300, 2000])
@pytest.mark.parametrize("kind", TABLES)
def test_the_baseline_is_beaten_or_tied(kind, rows, rng, monkeypatch):
    monkeypatch.setattr(ablation, "ablate", lambda *_: ())
    assert not rung(solved(TABLES[kind](rows, rng)), "absolute-error boosting").ahead


def test_wild_values_and_empty_cells_do_little_harm(rng):
    both = linear(800, rng)
    clean, test = both.take(slice(500)), both.take(slice(500, None))
    dirty = clean.take(np.arange(500))
    dirty.labels[:2] = 1e12, -1e9
    for column in dirty.columns:
        column.values[rng.choice(500, 12, replace=False)] = [1e300, -1e15, *[np.nan] * 10]
    before, after = (
        np.abs(solved(each, test.columns).forecast.predictions - test.labels).mean()
        for each in (clean, dirty)
    )
    assert after < 1.25 * before


def test_an_unseen_category_gets_an_ordinary_prediction(rng):
    level, x = rng.integers(5, size=400), rng.uniform(0, 100, 400)
    train = Examples([text(level), number(x)], x + level + rng.normal(size=400))
    predictions = solved(
        train, [text(np.array([9, np.nan])), number([20, 80])]
    ).forecast.predictions
    np.testing.assert_allclose(predictions, [22, 82], atol=5)


def test_with_nothing_to_learn_the_median_is_predicted(rng):
    useless = [number(np.ones(41)), number(np.full(41, np.nan)), text(np.arange(41))]
    for table in (
        Examples(useless, rng.normal(size=41)),
        Examples([number(rng.normal(size=41))], np.full(41, -7.0)),
    ):
        result = solved(table)
        assert (result.learnt, result.ablation) == (False, ())
        np.testing.assert_allclose(result.forecast.predictions, np.median(table.labels))
        assert result.worst_error_share < 1


def test_the_fewest_rows_and_no_test_rows_are_accepted(rng):
    table = linear(MINIMUM_ROWS, rng)
    assert solved(table, table.take(slice(0)).columns).forecast.predictions.shape == (0,)


@st.composite
def awkward_columns(draw, rows):
    kind = draw(st.sampled_from(Kind))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    values = rng.integers(draw(st.sampled_from([1, 2, 3, 40, 1000])), size=rows).astype(float)
    if kind is not Kind.TEXT:
        values *= draw(st.sampled_from([1e-200, 1, 1e200] if kind is Kind.NUMBER else [1, 1e5]))
    values[rng.uniform(size=rows) < draw(st.sampled_from([0, 0.3, 0.95, 1]))] = np.nan
    pattern = draw(st.sampled_from(["w{}", "some words {}"]))
    return Column("c", kind, values, tuple(map(pattern.format, range(1000))))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    st.lists(awkward_columns(60), min_size=1, max_size=4),
    st.lists(st.sampled_from([-3.0, 0.0, 1e-9, 1.0, 2.5, 1e12]), min_size=45, max_size=45),
)
def test_any_table_gets_predictions_near_the_range_of_its_labels(columns, labels):
    train = Examples([column.take(slice(45)) for column in columns], np.array(labels))
    result = solved(train, [column.take(slice(45, None)) for column in columns])
    assert result.forecast.predictions.shape == (15,)
    spread = np.ptp(labels)
    assert (np.abs(result.forecast.predictions - np.median(labels)) <= 2 * spread).all()
    assert np.isfinite([rung.mae.high for rung in result.ladder]).all()
