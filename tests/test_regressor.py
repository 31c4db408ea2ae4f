"""The regressor's components, each against a slow or obvious account of it."""

import logging
import os
import threading
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_info

from analysis import progress
from analysis.methods import calendar
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.ensemble import model as ensemble
from analysis.methods.ensemble import optimisers, trees
from analysis.methods.ensemble.cooccurrence import learn_embeddings
from analysis.methods.ensemble.features import Encoder, Features
from analysis.methods.ensemble.network import Network
from analysis.methods.ensemble.optimisers import AdamW
from analysis.methods.ensemble.scaling import Inputs, Scale, Scaler
from analysis.methods.ensemble.settings import (
    LARGE,
    GroupSettings,
    Member,
    PipelineStep,
    for_any_table,
    settings_for,
)
from analysis.methods.ensemble.target_encoding import learn_groupings
from analysis.methods.ensemble.trees import ResidualEncodedTrees
from analysis.methods.levels import Levels, common_levels
from analysis.methods.paired import Estimate, Side, difference, mae
from analysis.methods.processes import LocalJob, on_all_cores
from analysis.methods.roles import Role, infer_roles
from analysis.methods.target import Target
from analysis.methods.threads import in_threads, one_openmp_thread, run_jobs
from tests.conftest import eventually
from tests.regressor_tables import DAY, NEW_YEAR_2021, journeys, number, steps, text

ROWS = 200
ORDINARY = settings_for(np.arange(ROWS, dtype=float))
quick = settings(max_examples=40, deadline=None, derandomize=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def roles(*columns):
    column_roles = sorted(infer_roles(columns), key=lambda column_role: column_role.position)
    return [column_role.role for column_role in column_roles]


def fit(columns, labels, settings, seed, run=None):
    return ensemble.fit(Examples(columns, labels), settings, seed, run or in_threads(0))


def error(columns, labels):
    """The MAE on the last third of the rows, as a share of the median's."""
    known, new = slice(len(labels) * 2 // 3), slice(len(labels) * 2 // 3, None)
    model = fit([c.take(known) for c in columns], labels[known], settings_for(labels[known]), 0)
    predicted = model([column.take(new) for column in columns])
    return np.abs(predicted - labels[new]).mean() / np.abs(labels[new] - np.median(labels)).mean()


@pytest.mark.parametrize(
    ("column", "role"),
    [
        (number(np.arange(ROWS) / 3), Role.NUMBER),
        (number(np.arange(ROWS)), Role.NUMBER),
        (number(np.arange(ROWS) % 2), Role.NUMBER),
        (number(np.arange(ROWS) % 7 + 0.5), Role.NUMBER),
        (number(np.arange(ROWS) % 7), Role.CODE),
        (number(np.full(ROWS, 4)), Role.CONSTANT),
        (number(np.tile([4, np.nan], ROWS)), Role.FLAG),
        (number(np.full(ROWS, np.nan)), Role.EMPTY),
        (text(np.arange(ROWS) % 7), Role.CATEGORY),
        (text(np.arange(ROWS)), Role.IDENTIFIER),
        (text(np.arange(ROWS), pattern="note number {}"), Role.FREE_TEXT),
        (Column("t", Kind.TIMESTAMP, np.arange(ROWS) * 1e4), Role.TIMESTAMP),
        (Column("t", Kind.YEARLESS, np.arange(ROWS) * 1e4), Role.YEARLESS),
    ],
)
def test_a_role_is_read_from_the_values(column, role):
    assert roles(column) == [role]


def test_rescaled_reversed_and_relabelled_copies_are_redundant(rng):
    code, label = rng.integers(1, 9, ROWS), rng.integers(5, size=ROWS)
    found = roles(
        number(code * 1.128), number(np.round(1 / code, 4)), number(code), number(code % 4)
    )
    assert found == [Role.REDUNDANT, Role.REDUNDANT, Role.CODE, Role.CODE]
    assert set(roles(text(label), text((label + 2) % 5))) == {Role.CATEGORY, Role.REDUNDANT}


def test_the_gap_between_two_clocks_is_learnt_though_they_order_the_rows_alike(rng):
    start = NEW_YEAR_2021 + rng.permutation(600) * float(DAY)
    gap = rng.uniform(0, 3600, 600)
    candidates = [Column("t", Kind.TIMESTAMP, each) for each in (start, start + gap)]
    assert error(candidates, gap) < 0.2


def test_a_telling_word_in_free_text_is_learnt(rng):
    urgent = rng.integers(2, size=600)
    levels = tuple(f"{'Urgent' if u else 'normal'} case {at:03}" for at, u in enumerate(urgent))
    notes = Column("t", Kind.TEXT, np.arange(600.0), levels)
    assert error([notes], 10 * urgent + rng.normal(size=600)) < 0.3


@quick
@given(st.integers(-(2**31), 2**32))
def test_the_calendar_agrees_with_the_standard_library(seconds):
    moment = datetime(1970, 1, 1, tzinfo=UTC) + np.timedelta64(seconds, "s").item()
    values = np.array([float(seconds)])
    assert int(calendar.hour_of_day(values)[0]) == moment.hour
    assert calendar.weekday(values)[0] == moment.weekday()
    assert calendar.month(values)[0] == moment.month - 1
    days = (moment - datetime(moment.year, 1, 1, tzinfo=UTC)).total_seconds() / DAY
    slip = abs(calendar.day_of_year(values)[0] - days)
    assert min(slip, abs(slip - 365)) < 2


@pytest.mark.parametrize("year", [2019, 2020])
def test_yearless_dates_a_week_apart_share_a_weekday(year):
    days = np.arange(f"{year}-01-01", f"{year + 1}-01-01", dtype="datetime64[D]")
    moved = np.array([f"2000{str(day)[4:]}" for day in days], dtype="datetime64[s]")
    columns = [Column("t", Kind.YEARLESS, moved.astype(float))]
    _, weekday, *_ = Encoder(columns, ORDINARY)(columns).derived
    assert np.array_equal(weekday[7:], weekday[:-7])


def test_an_unseen_level_is_zero_and_an_empty_cell_is_a_level():
    levels = Levels.learn(np.array([5, np.nan, 2, 5]))
    assert levels(np.array([2, 5, np.nan, 3, 99])).tolist() == [1, 2, 3, 0, 0]


def test_levels_seen_once_or_too_rarely_are_pooled():
    codes = np.repeat([1, 2, 3, 4], [2, 1, 5, 3])
    assert common_levels(codes, 9).tolist() == [0, 3, 0, 1, 2]
    assert common_levels(codes, 2).tolist() == [0, 0, 0, 1, 2]


def test_a_group_is_encoded_by_its_capped_surprises_shrunk_by_its_size():
    codes, labels = np.repeat([1, 2], [2, 5]), np.array([1, 1e6, -1, -1, -1, -1, 0.5])
    (grouping,), _ = learn_groupings([codes], labels, np.zeros(7), GroupSettings(smoothing=3), 0)
    surprises = np.minimum(labels, 2.5)  # The typical error is 1.
    total = (surprises - surprises.mean())[:2].sum()
    found, _ = grouping([np.array([1, 2, 0])], np.zeros(3))
    assert found == pytest.approx([total / (2 + 3), -total / (5 + 3), 0])


def test_a_training_rows_guess_is_compared_with_the_rest_of_its_group():
    guess = np.array([1.0, 2.0, 6.0, 9.0])
    _, (_, gaps) = learn_groupings([np.array([1, 1, 1, 2])], guess, guess, GroupSettings(), 0)
    np.testing.assert_array_equal(gaps, [1 - 4, 2 - 3.5, 6 - 1.5, np.nan])


def test_a_rows_own_label_is_not_in_its_group_encoding(rng):
    codes = [rng.integers(1, 500, 2000)]
    labels, guess = rng.normal(size=2000), np.zeros(2000)
    (grouping,), (out_of_fold, _) = learn_groupings(codes, labels, guess, GroupSettings(), 0)
    in_sample, _ = grouping(codes, guess)
    assert np.corrcoef(in_sample, labels)[0, 1] > 0.4
    assert abs(np.corrcoef(out_of_fold, labels)[0, 1]) < 0.1


def test_the_pair_that_interacts_is_the_one_kept(rng):
    codes = list(rng.integers(1, 5, (4, 2000)))
    labels = (codes[1] + codes[3]) % 2 + rng.normal(size=2000)
    groupings, _ = learn_groupings(codes, labels, np.zeros(2000), GroupSettings(pairs=1), 0)
    assert set(groupings[-1].members) == {1, 3}


def test_cooccurrence_finds_two_towns_among_scrambled_codes(rng):
    names, town = rng.permutation(80).astype(float), rng.integers(2, size=5000)
    ends = {at: names[town * 40 + rng.integers(40, size=5000)] for at in range(2)}
    first_axis = learn_embeddings(ends, 2)[0](ends[0])[0]
    assert abs(np.corrcoef(first_axis, town)[0, 1]) > 0.99


@pytest.mark.parametrize("absolute", [True, False])
def test_the_networks_gradient_matches_finite_differences(rng, absolute):
    inputs = Inputs(rng.normal(size=(8, 3)).astype(np.float32), rng.integers(4, size=(8, 2)))
    y = rng.normal(size=8)
    exact = replace(ORDINARY.network, hidden=(5, 4), noise=0, level_dropout=0, rounding=0)
    network = Network(inputs, exact, absolute, seed=0)
    gradient, start = network.gradient(inputs, y), network.parameters.copy()

    def loss(shift):
        network.parameters[:] = start + shift
        errors = network.predict(inputs) - y
        return np.mean(np.abs(errors) if absolute else errors**2 / 2)

    slopes = [(loss(shift) - loss(-shift)) / 2e-4 for shift in np.eye(len(start)) * 1e-4]
    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(gradient, slopes, atol=5e-4)


def test_small_errors_pull_in_proportion_and_large_ones_equally():
    inputs = Inputs(np.ones((5, 1), np.float32), np.zeros((5, 0), np.int64))
    network = Network(inputs, ORDINARY.network, absolute=True, seed=0)
    y = network.predict(inputs) - [0.5, 1, 2, 30, 400]
    of_last_bias = network.gradient(inputs, y)[-1]
    assert of_last_bias == pytest.approx(np.mean([0.5 / 2, 1 / 2, 1, 1, 1]))


def test_a_steady_gradient_moves_a_parameter_by_the_rate_after_its_decay():
    parameters = np.array([1, 1], np.float32)
    optimiser, expected = AdamW(parameters, weight_decay=0.5), parameters.copy()
    for _ in range(3):
        optimiser.step(np.array([200, -0.01], np.float32), rate=0.1)
        expected = expected * (1 - 0.1 * 0.5) - [0.1, -0.1]
        np.testing.assert_allclose(parameters, expected, rtol=1e-4)


def correlated_fit(optimiser_for):
    """The error that is left after a few steps of least squares on ramps of one number."""
    rng = np.random.default_rng(0)
    X = np.clip(rng.uniform(0, 12, (300, 1)) - np.arange(12), 0, 1)
    Y, weights = X @ rng.normal(size=(12, 3)), np.zeros(36, np.float32)
    optimiser = optimiser_for(weights)
    for step in range(60):
        errors = X @ weights.reshape(12, 3) - Y
        optimiser.step((X.T @ errors).astype(np.float32).ravel(), 0.2 * (1 - step / 60))
    return np.abs(errors).mean()


def test_turned_axes_learn_correlated_inputs_sooner_unless_a_layer_is_too_large(monkeypatch):
    def turned(weights):
        return optimisers.Soap(weights, 0, lambda flat: [flat.reshape(12, 3)])

    plain = correlated_fit(lambda weights: AdamW(weights, 0))
    assert correlated_fit(turned) < plain / 3
    monkeypatch.setattr(optimisers, "MOST_AXES", 2)
    assert correlated_fit(turned) == plain


def test_on_many_rows_the_networks_also_see_the_log_of_a_skewed_number(rng):
    logs = rng.normal(size=ROWS)
    features = Features([np.exp(logs), logs], [], [])
    plain, wider = (
        Scaler(features, replace(settings_for(np.arange(rows)).network, pieces=0))(features).numbers
        for rows in (LARGE - 1, LARGE)
    )
    assert (plain.shape[1], wider.shape[1]) == (2, 3)
    assert np.corrcoef(wider[:, -1], logs)[0, 1] > 0.98


def test_a_first_model_of_few_rows_draws_them_from_the_whole_table(rng, monkeypatch):
    monkeypatch.setattr(trees, "PILOT_ROWS", 100)
    x = np.linspace(0, 1, 1000)
    features, ones = Features([x], [], [rng.integers(1, 4, 1000)]), np.ones(1000)
    (guess,) = run_jobs(
        [lambda: ResidualEncodedTrees(features, x, ORDINARY, 0)._pilot.predict([x, ones])], 1
    )
    assert np.abs(guess - x).mean() < 0.1


def test_one_wild_value_does_not_set_the_scale(rng):
    values = np.append(rng.normal(size=ROWS), 1e9)
    standardised, *_ = Scale.learn(values, pieces=0)(values)
    assert standardised[:-1].std() == pytest.approx(1, abs=0.1)
    assert standardised[-1] < 10


def test_a_log_target_makes_equal_ratios_equal_steps():
    target = Target(np.arange(1.0, 10), log=True)
    first, second = np.diff(target.encode(np.array([1e3, 1e4, 1e5])))
    assert first == pytest.approx(second, rel=1e-3)


@quick
@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=30), st.booleans())
def test_labels_survive_the_round_trip_and_bound_the_predictions(whole, log):
    labels = np.array(whole) / 8
    target = Target(labels, log)
    np.testing.assert_allclose(target.decode(target.encode(labels)), labels, atol=1e-6)
    extremes = target.decode(np.array([-1e12, 1e12]))
    np.testing.assert_allclose(extremes, [labels.min(), labels.max()], atol=1e-6)


def test_only_positive_skewed_labels_get_a_log(rng):
    skewed = rng.lognormal(size=ROWS)
    assert PipelineStep.LOG_TARGET in settings_for(skewed).steps
    assert PipelineStep.LOG_TARGET not in settings_for(skewed - 1).steps
    assert PipelineStep.LOG_TARGET not in settings_for(rng.normal(100, 1, ROWS)).steps


def test_the_interval_is_that_of_a_paired_t_test(rng):
    actual, first, second = rng.normal(size=(3, 25))
    reference = stats.ttest_rel(abs(first - actual), abs(second - actual)).confidence_interval()
    found = difference(actual, first, second)
    assert (found.low, found.high) == pytest.approx(reference)
    assert mae(np.zeros(3), np.array([0, 0, 9.0])).low == 0


def test_an_interval_is_below_across_or_above_a_mark():
    sides = [Estimate(2, 1, 3).side_of(mark) for mark in (4, 3, 1, 0)]
    assert sides == [Side.BELOW, Side.STRADDLES, Side.STRADDLES, Side.ABOVE]


def test_a_job_that_fails_raises_its_error_in_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_jobs([int, lambda: 1 / 0, int], workers=2)


def test_every_job_runs_on_one_thread_of_each_library():
    import sklearn.ensemble  # noqa: F401

    def job():
        with one_openmp_thread():
            return threading.get_ident(), {pool["num_threads"] for pool in threadpool_info()}

    for thread, limits in run_jobs([job, job], workers=2):
        assert thread != threading.get_ident()
        assert limits == {1}


def test_other_processes_and_threads_give_the_same_digits(rng, monkeypatch):
    table = journeys(300, rng)
    settings = for_any_table(table.labels, "squared")
    alone = fit(table.columns, table.labels, settings, 3)(table.columns)
    in_four = fit(table.columns, table.labels, settings, 3, lambda jobs, _: run_jobs(jobs, 4))
    assert np.array_equal(in_four(table.columns), alone)
    monkeypatch.setattr("analysis.methods.processes.cores", lambda: 2)
    with on_all_cores(len(table), ensemble.__name__) as run:
        # This process is kept busy until the other one has made the folder.
        waiting = LocalJob(eventually, Path("made").exists)
        assert run([waiting, partial(os.mkdir, Path("made").absolute())], "") == [True, None]
        shared = fit(table.columns, table.labels, settings, 3, run)
    assert np.array_equal(shared(table.columns), alone)


@pytest.mark.parametrize("workers", [1, 2])
def test_only_work_with_a_name_shows_its_progress(workers, caplog, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", -1)
    with caplog.at_level(logging.INFO, "workings"):
        assert run_jobs([int, float, str], workers, "Casting") == [0, 0.0, ""]
        run_jobs([int, float, str], workers)
    assert caplog.messages == ["Casting: 1 of 3", "Casting: 2 of 3"]


def test_predicting_in_blocks_changes_nothing(rng, monkeypatch):
    table = steps(ROWS, rng)
    model = fit(table.columns, table.labels, ORDINARY.brief(), 0)
    at_once = model(table.columns)
    monkeypatch.setattr(ensemble, "BLOCK", 64)
    np.testing.assert_allclose(model(table.columns), at_once, atol=1e-4)


def test_trimming_fits_as_if_the_most_extreme_labels_were_not_there(rng):
    table, brief = steps(ROWS, rng), ORDINARY.brief()
    wild = int(brief.trimmed_share * ROWS)
    labels = np.append(np.full(wild, 1e3), table.labels[wild:])
    trimmed = fit(table.columns, labels, brief.toggle(PipelineStep.TRIMMING), 0)
    without = fit([c.take(slice(wild, None)) for c in table.columns], labels[wild:], brief, 0)
    assert np.array_equal(trimmed(table.columns), without(table.columns))


def test_a_member_that_is_clearly_worse_gets_no_weight_and_is_not_fitted_again(rng):
    table, run = steps(1500, rng), in_threads(0)
    folds = [(np.arange(600), np.arange(600, 1500))]
    stacking = ensemble.stack(table, folds, settings_for(table.labels), 0, run)
    assert stacking.settings.weights[Member.ENCODED_TREES] == 1
    assert list(ensemble.fit(table, stacking.settings, 0, run).members) == [Member.ENCODED_TREES]
