"""CPU seconds on one thread, for 151 values of λ and 10 folds, and the gain from a second core."""

import os
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import ridge_regression
from threadpoolctl import threadpool_limits

import analysis
from analysis import Data
from analysis.inputs.sources import Source, find_sources
from analysis.methods import threads
from analysis.methods.arrays import Floats
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.risk import with_ones
from analysis.parts.ridge.files import read_course
from analysis.parts.ridge.plan import COURSE_SETS
from analysis.parts.ridge.sample import DEFAULT_SAMPLE, sample_files
from benchmarks.categories import PENALTIES, SHAPES, Shape
from benchmarks.peers import PEERS, Peer, grid_search
from benchmarks.timing import cpu_time, header, row

LAMBDAS, FOLDS = np.arange(151.0), 10
REAL = Path("../shared/data/2018")
HIMALAYA_ROWS = 10_000  # Its λ × held-out × training arrays take 40 GB at 20,000 rows.
GRID_SEARCH_SAMPLE = 3  # On large inputs, its time is scaled up from this many values of λ.


def generated(n: int, d: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(n + d)
    X = rng.random((n, d))
    return X, X @ rng.random(d) + rng.normal(0, 2, n)


def course() -> list[Dataset]:
    files = sample_files(np.random.default_rng(0), COURSE_SETS, DEFAULT_SAMPLE)
    sample = [Source.of_bytes(*file) for file in files.items()]
    sources = find_sources(REAL) if REAL.is_dir() else sample
    sets = read_course(Data({source.filename: source for source in sources})).datasets.values()
    return [Dataset(s.name, with_ones(s.X), s.y, with_ones(s.X_test), s.y_test) for s in sets]


def ours(X: Floats, y: Floats, lambdas: Floats, folds: int) -> Floats:
    return analysis.cross_validate(X, y, lambdas, folds).mse


def compare(
    name: str, mine: Callable[[], Floats], peers: dict[str, Callable[[], Floats]], grid_seconds: str
) -> None:
    seconds, answer = cpu_time(mine)
    times = {}
    for peer, work in peers.items():
        times[peer], theirs = cpu_time(work)
        # The first λ is 0, where the peers go wrong on singular data; `accuracy` shows that.
        assert_allclose(theirs[..., 1:], answer[..., 1:], rtol=1e-6, err_msg=peer)
    fastest = min(times, key=times.__getitem__)
    ratio = f"{times[fastest] / seconds:.1f}×"
    row(name, f"{seconds:.3f}", f"{times[fastest]:.2f} ({fastest})", ratio, grid_seconds)


def six_sets() -> None:
    sets = course()

    def everything(validate: Peer, weights: Callable[[Dataset], Floats]) -> Floats:
        curves = []
        for s in sets:
            W = weights(s)
            curves += [
                np.mean((X @ W - y[:, None]) ** 2, 0) for X, y in [(s.X, s.y), (s.X_test, s.y_test)]
            ]
            curves.append(validate(s.X, s.y, LAMBDAS, FOLDS))
        return np.array(curves)

    def their_path(s: Dataset) -> Floats:
        return ridge_regression(s.X, np.tile(s.y[:, None], len(LAMBDAS)), LAMBDAS, solver="svd").T

    compare(
        "The six course sets, paths and CV",
        partial(everything, ours, lambda s: analysis.fit(s.X, s.y, LAMBDAS).weights),
        {name: partial(everything, peer, their_path) for name, peer in PEERS.items()},
        f"{cpu_time(partial(everything, grid_search, their_path))[0]:.0f}",
    )


def large(n: int, d: int) -> None:
    X, y = generated(n, d)
    peers = {name: peer for name, peer in PEERS.items() if name != "himalaya" or n < HIMALAYA_ROWS}
    few = cpu_time(partial(grid_search, X, y, LAMBDAS[1 : GRID_SEARCH_SAMPLE + 1], FOLDS))[0]
    compare(
        f"CV, {n:,} × {d:,}",
        partial(ours, X, y, LAMBDAS, FOLDS),
        {name: partial(peer, X, y, LAMBDAS, FOLDS) for name, peer in peers.items()},
        f"about {few * len(LAMBDAS) / GRID_SEARCH_SAMPLE:.0f}",
    )


def learning_curves() -> None:
    s, lambdas, repeats = course()[2], np.array([1.0, 25, 150]), 100
    sizes = np.linspace(10, 1000, 30).astype(int)

    def theirs(solver: str) -> Floats:
        rng, curves = np.random.default_rng(0), np.empty((repeats, len(sizes), len(lambdas)))
        for curve in curves:
            order = rng.permutation(len(s.y))
            for j, size in enumerate(sizes):
                X, y = s.X[order[:size]], np.tile(s.y[order[:size], None], len(lambdas))
                W = ridge_regression(X, y, lambdas, solver=solver, check_input=False)
                curve[j] = np.mean((s.X_test @ W.T - s.y_test[:, None]) ** 2, axis=0)
        return curves

    compare(
        "Learning curves, 30 sizes × 100 repeats",
        partial(analysis.learning_curve, s.X, s.y, s.X_test, s.y_test, lambdas, sizes, repeats),
        {
            "scikit-learn, Cholesky": partial(theirs, "cholesky"),
            "scikit-learn, SVD": partial(theirs, "svd"),
        },
        "–",
    )


def sparse(shape: Shape) -> None:
    X, y = shape.matrix()
    recipe = analysis.Recipe("free")
    seconds, scores = cpu_time(partial(analysis.cross_validate, X, y, PENALTIES, recipe=recipe))
    grid_seconds, theirs = cpu_time(partial(grid_search, X, y, PENALTIES, FOLDS, intercept=True))
    apart = np.abs(theirs / scores.mse - 1)
    assert apart[scores.best_index] < 1e-3  # scikit-learn stops iterating at a residual of 1e-4.
    row(
        shape.name,
        f"{seconds:.2f}",
        f"{grid_seconds:.1f}",
        f"{grid_seconds / seconds:.1f}×",
        f"{apart.max():.0e}",
    )


def second_core(n: int, d: int) -> None:
    """The best wall time of several runs, taken in turn on one core and on two."""
    (X, y), allowed = generated(n, d), sorted(os.sched_getaffinity(0))
    best, answers = {1: np.inf, 2: np.inf}, {}
    for count in [1, 2] * 7:
        os.sched_setaffinity(0, allowed[:count])
        start = time.perf_counter()
        answers[count] = ours(X, y, LAMBDAS, FOLDS)
        best[count] = min(best[count], time.perf_counter() - start)
    os.sched_setaffinity(0, allowed)
    assert_array_equal(answers[1], answers[2])
    row(f"CV, {n:,} × {d:,}", f"{best[1]:.3f}", f"{best[2]:.3f}", f"{best[1] / best[2]:.2f}×")


def main() -> None:
    header("Work", "Workings", "Fastest peer", "Ratio", "`GridSearchCV`")
    with (
        threadpool_limits(1),
        patch.object(threads, "MOST_THREADS", 1),
        warnings.catch_warnings(action="ignore"),
    ):
        six_sets()
        for shape in [(20_000, 500), (200_000, 100), (300, 5_000)]:
            large(*shape)
        learning_curves()
        print()
        header("Sparse CV, 91 values of λ", "Workings", "`GridSearchCV`", "Ratio", "Furthest apart")
        for table in SHAPES:
            sparse(table)
    if hasattr(os, "sched_setaffinity") and threads.cores() > 1:
        print()
        header("Wall seconds", "One core", "Two cores", "Ratio")
        second_core(20_000, 500)
        second_core(200_000, 100)
