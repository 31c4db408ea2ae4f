"""The algorithms of boosting, likelihood and conjunctions, and the checks on their proofs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from analysis.engine import cache
from analysis.exhibits.checks import Check, exceptions
from analysis.methods import boosting, conjunctions, likelihood
from analysis.methods.boosting import Stump, boost, error_rate, listed, stumps
from analysis.methods.conjunctions import Conjunction, Oracle, learn_by_queries
from analysis.parts.boosting.checks import check_boosting
from analysis.parts.boosting.run import run_boosting
from analysis.parts.conjunctions.checks import truth_tables
from analysis.parts.likelihood import checks as likelihood_checks
from analysis.parts.likelihood.experiments import three_points

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_the_chosen_stump_has_the_least_weighted_error(seed):
    rng = np.random.default_rng(seed)
    X, y, D = rng.integers(4, size=(12, 2)), rng.choice([-1, 1], 12), rng.dirichlet(np.ones(12))
    every = [Stump(j, t, s) for j in (0, 1) for t in range(-1, 4) for s in (-1, 1)]
    least = min(D[stump(X) != y].sum() for stump in every)
    for pool in (stumps(X), listed(every, X)):
        assert D[pool(D * y)(X) != y].sum() == pytest.approx(least)


def test_boosting_stays_finite_long_after_the_weights_underflow():
    X = np.arange(9.0)[:, None]
    y = np.array([1, 1, 1, -1, -1, -1, 1, 1, 1])
    ensemble = boost(X, y, 5000)
    assert len(ensemble.rounds) == 5000
    assert np.isfinite(ensemble.log_weights).all()
    assert (y * ensemble.scores(X) > 800).all()  # exp(−800) is 0 as a float


def test_a_perfect_classifier_ends_boosting():
    X, y = np.array([[0.0], [1.0]]), np.array([-1, 1])
    ensemble = boost(X, y, 10)
    assert (ensemble.stop, len(ensemble.rounds)) == ("perfect", 1)
    assert error_rate(ensemble.scores(X), y) == 0


def test_no_edge_ends_boosting_and_a_tie_is_an_error():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([-1, 1, 1, -1])
    ensemble = boost(X, y, 10)
    assert (ensemble.stop, ensemble.rounds) == ("stalled", ())
    assert error_rate(ensemble.scores(X), y) == 1


def test_the_three_point_example():
    optima = three_points().optima
    assert_allclose([*optima.constrained, optima.multiplier], [0.775, 0.632, 0.194], atol=5e-4)


@given(seeds, st.integers(1, 12), st.integers(1, 8), st.sampled_from([0.01, 1, 1e6]))
def test_the_optima_satisfy_their_conditions(seed, n, d, scale):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, d)), scale * rng.normal(size=n)
    (A, b), optima = likelihood.linear_system(X, y), likelihood.maximise(X, y)
    beta, mu = optima.constrained, optima.multiplier
    assert optima.kernel.shape == (d, max(d - n, 0))
    assert_allclose(A @ optima.free, b, atol=1e-9 * scale)
    assert_allclose(A @ beta + mu * beta, b, atol=1e-9 * scale)
    assert np.linalg.norm(beta) == pytest.approx(1) if mu else np.linalg.norm(beta) <= 1


@given(st.integers(1, 200), st.randoms(use_true_random=False))
def test_d_queries_find_the_target(d, random):
    positive, relevant = random.getrandbits(d), random.getrandbits(d)
    oracle = Oracle(target := Conjunction(positive & relevant, ~positive & relevant))
    assert learn_by_queries(positive, d, oracle) == target
    assert len(oracle.asked) == d


def test_the_error_formula_counts_the_points_in_dispute():
    tables = truth_tables(3).items()
    assert all(f.error(h) == len(a ^ b) / 8 for f, a in tables for h, b in tables)


@pytest.mark.parametrize("seed", [*range(12), 2**32 - 1])
def test_checks_pass_whatever_the_seed(seed):
    checks = check_boosting(run_boosting(seed)) + likelihood_checks.check_likelihood(
        three_points(), seed
    )
    assert [check.claim for check in checks if not check.passed] == []


def test_an_empty_or_undefined_check_fails():
    assert not Check("q", "p", "c", "on", exceptions([])).passed


def unweighted(X, y):
    return X.T @ X / len(y), X.T @ y / len(y)


def rescaled(values, along):
    return along / values / max(np.linalg.norm(along / values), 1), 0.0


@pytest.mark.parametrize(
    ("module", "name", "broken", "question"),
    [
        (boosting, "vote_weight", lambda right, wrong: right - wrong, "boosting-iii"),
        (likelihood, "linear_system", unweighted, "likelihood-i"),
        (likelihood, "onto_ball", rescaled, "likelihood-i"),
        (likelihood, "loss", lambda beta, X, y: np.mean((y - X @ beta) ** 2) / 2, "likelihood-i"),
        (conjunctions, "hypothesis_count", lambda d: 2**d, "conjunctions-ii"),
        (conjunctions, "sufficient_examples", lambda d, epsilon, delta: d, "conjunctions-ii"),
        (conjunctions, "learn_by_queries", lambda x, d, _: Conjunction(x), "conjunctions-i"),
        (conjunctions, "_lowest_bit", lambda bits: 1, "conjunctions-iii"),
    ],
)
def test_a_broken_formula_stops_the_run(module, name, broken, question, workings, monkeypatch):
    monkeypatch.setattr(module, name, broken)
    with cache.disabled():  # The cache cannot see a function that is replaced in memory.
        run = workings("answers", "--only", question.split("-")[0])
    assert run.code == 1
    assert f"A check of {question} failed" in run.err or "This step is false" in run.err
