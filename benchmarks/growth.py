"""Wall seconds and peak memory on large inputs, with all cores allowed."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from analysis.parts.tabular.table.inputs import LabelledFile, TableData, TableSettings
from analysis.parts.tabular.table.study import solve

from analysis import cross_validate
from analysis.methods.boosting import boost
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.likelihood import maximise
from benchmarks.categories import PENALTIES, SHAPES, TALL, Shape
from benchmarks.commands import WORKINGS, first_release, write_table
from benchmarks.numerics import FOLDS, LAMBDAS, generated
from benchmarks.peers import grid_search
from benchmarks.timing import header, row

Work = Callable[[], object]
ROOT = Path(__file__).parent.parent
# A child's peak starts at its parent's size, so a small process starts the command and reports.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


def validation(n: int) -> Work:
    return partial(cross_validate, *generated(n, 100), LAMBDAS)


def boosting(n: int) -> Work:
    X, y = generated(n, 10)
    return partial(boost, X, np.where(y > np.median(y), 1, -1), 1000)


def likelihood(n: int) -> Work:
    return partial(maximise, *generated(n, 1000))


def categories(n: int) -> Work:
    rng = np.random.default_rng(0)
    codes, levels = rng.integers(100, size=(5, n)), tuple(map(str, range(100)))
    columns = [
        Column(f"c{j}", Kind.TEXT, code.astype(float), levels) for j, code in enumerate(codes)
    ]
    y = rng.normal(size=100)[codes].sum(axis=0) + rng.normal(size=n)
    rows = LabelledFile("t", Examples(columns, y), np.arange(n))
    return partial(solve, TableData("y", rows), TableSettings(is_quick=True), 0)


WORK = {
    "Cross-validation, 100 columns": (validation, 200_000),
    "Boosting, 10 columns, 1,000 rounds": (boosting, 10_000),
    "Both likelihood optima, d = 1,000": (likelihood, 5_000),
    "The quick study of five categories with 100 levels each": (categories, 20_000),
}


def measure(work: Work) -> str:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s, {peak / 1e6:,.0f} MB"


class Run(NamedTuple):
    seconds: float
    peak: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak / 1e6:,.0f} MB"

    @property
    def test_mse(self) -> float:
        (found,) = json.loads(self.output)["ridge"]["datasets"].values()
        return found["cv"]["test_mse"]


def run(command: list[str], folder: Path, checkout: Path | str = ROOT) -> Run:
    """The best of up to three runs with nothing stored, stopping once eight seconds are spent."""
    runs: list[Run] = []
    while len(runs) < 3 and sum(each.seconds for each in runs) < 8:
        own = {"WORKINGS_CACHE": tempfile.mkdtemp(dir=folder), "PYTHONPATH": str(checkout)}
        launch = [sys.executable, "-c", LAUNCHER, *command]
        done = subprocess.run(
            launch, cwd=folder, env=os.environ | own, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(Run(*map(float, done.stderr.split()[-2:]), done.stdout))
    return min(runs)


def quick_study(
    name: str, folder: Path, peer: tuple[str, float] | None, then: bool = False
) -> None:
    """Time the command on t.csv, beside a peer's seconds and, with `then`, the first release."""
    command = [*WORKINGS, "answers", "t.csv", "--target", "y", "--only", "ridge", "--json"]
    ours, before = run(command, folder), "–"
    if then and (baseline := first_release(folder / "release")):
        theirs = run(command, folder, baseline)
        assert ours.test_mse < 1.05 * theirs.test_mse
        before = f"{theirs} ({ours.seconds / theirs.seconds:.2f}×)"
    against = f"{peer[0]}, {peer[1]:.1f} s ({ours.seconds / peer[1]:.2f}×)" if peer else "–"
    row(name, ours, against, before)


def searched(shape: Shape) -> tuple[str, float]:
    """The search alone, with its imports done and its matrix made."""
    X, y = shape.matrix()
    start = time.perf_counter()
    grid_search(X, y, PENALTIES, FOLDS, intercept=True)
    return "`GridSearchCV`", time.perf_counter() - start


def commands(folder: Path) -> None:
    header("`answers --only ridge`", "Time, peak memory", "Peer", "The first release")
    file = folder / "t.csv"
    for shape in SHAPES:
        shape.save(file)
        quick_study(shape.name, folder, searched(shape))
    TALL.save(file)
    quick_study(TALL.name, folder, None, then=True)
    write_table(file, 200_000, 100)
    reading = run([sys.executable, "-c", "import pandas; pandas.read_csv('t.csv')"], folder)
    quick_study("200,000 rows of 100 numbers", folder, ("pandas' read", reading.seconds), then=True)
    write_table(file, 200, 49_999)
    quick_study("200 rows of 50,000 numbers", folder, None)
    SHAPES[0].save(file)
    (folder / "_quarto.yml").write_text(
        "workings: {table: {lambdas: {from: 1, to: 10000, step: 1}}}"
    )
    quick_study("The first table, with 10,000 values of λ", folder, None)


def main() -> None:
    header("Work", "Rows", "Time, memory beyond the input", "At ten times the rows")
    for name, (prepare, rows) in WORK.items():
        row(name, f"{rows:,}", measure(prepare(rows)), measure(prepare(10 * rows)))
    print()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
