"""Our regressor beside scikit-learn's default boosting: CPU time and MAE on the same rows.

Ours has the settings of the submission's model.

python -m benchmarks.competition [DATA] [--seeds N] [--growth]
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from analysis.parts.tabular.competition.split import split_rows

from analysis.engine.data import Data
from analysis.inputs.sources import find_sources, pick
from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.ensemble.settings import settings_for
from analysis.methods.paired import difference, mae
from analysis.methods.screening.groups import copies
from analysis.methods.splitting import Splitter
from analysis.methods.threads import run_jobs, workers_for
from analysis.parts.tabular.competition import ladder
from analysis.parts.tabular.competition.experiments import fit_and_tune, solve
from analysis.parts.tabular.competition.files import read_competition
from analysis.parts.tabular.competition.names import COMPETITION_FILES
from tests.regressor_tables import TABLES, journeys

DATA = Path("../shared/data/2018")
SIZES = (300, 3_000, 30_000)
GROWTH = (200_000, 2_000_000)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA, help="a competition's files")
    parser.add_argument("--seeds", type=int, default=1, help="how many splits of each table")
    parser.add_argument("--growth", action="store_true", help="also time ten times the rows")
    options = parser.parse_args(arguments)

    print(
        "| Table | Rows | Seed | Median | Squared boosting (CPU s) | Absolute boosting (CPU s) "
        "| Ours (CPU s) | Gain on absolute boosting (95% interval) |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, examples in _tables(options.data):
        for seed in range(options.seeds):
            print(compare(name, examples, seed), flush=True)
    if options.growth:
        print("\n| Rows | Wall s | CPU s | Peak MB |\n|--:|--:|--:|--:|")
        for rows in GROWTH:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for its own peak memory
                print(fresh.submit(whole_run, rows).result(), flush=True)


def compare(name: str, examples: Examples, seed: int) -> str:
    split = split_rows(examples, Splitter(copies(examples), seed=seed))
    actual, table = split.held_out.labels, ladder.plain_table(split.seen, split.held_out)
    settings, workers = settings_for(split.fitting.labels), workers_for(len(split.fitting))
    timed = [
        _timed(partial(ladder.boosting, table, "squared_error", seed)),
        _timed(partial(ladder.boosting, table, "absolute_error", seed)),
        _timed(
            lambda: fit_and_tune(split, settings.final(), seed, workers).predict(
                split.held_out.columns
            )
        ),
    ]
    gain = difference(actual, timed[1][0], timed[2][0])
    cells = [
        name,
        f"{len(examples):,}",
        str(seed),
        f"{mae(actual, ladder.median(table)).value:.4g}",
        *(f"{mae(actual, predicted).value:.4g} ({cpu:.1f})" for predicted, cpu in timed),
        f"{gain.value:.3g} ({gain.low:.3g} to {gain.high:.3g})",
    ]
    return f"| {' | '.join(cells)} |"


def whole_run(rows: int) -> str:
    """`solve`, experiments included."""
    import resource  # absent on Windows, where the rest of the benchmark still runs

    examples = journeys(rows + rows // 5, np.random.default_rng(0))
    train, test = examples.take(slice(rows)), examples.take(slice(rows, None))
    start = time.perf_counter()
    solve(train.columns, train.labels, test.columns, seed=0)
    wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"| {rows:,} | {wall:.0f} | {usage.ru_utime + usage.ru_stime:.0f} | {megabytes:,.0f} |"


def without_year(column: Column) -> Column:
    """As if the file had given month, day and time only."""
    if column.kind is not Kind.TIMESTAMP:
        return column
    moments = np.nan_to_num(column.values).astype("datetime64[s]")
    months = moments.astype("datetime64[M]")
    moved = np.datetime64("2000-01") + months.astype(int) % 12 + (moments - months)
    seconds = np.where(np.isnan(column.values), np.nan, moved.astype(np.int64))
    return replace(column, kind=Kind.YEARLESS, values=seconds)


def _tables(data: Path) -> Iterator[tuple[str, Examples]]:
    if data.exists():
        files = zip(COMPETITION_FILES, pick(find_sources(data), COMPETITION_FILES), strict=True)
        given = read_competition(Data(dict(files)))
        yield "The competition", Examples(given.train, given.labels)
        yield "The same, yearless", Examples(list(map(without_year, given.train)), given.labels)
    else:
        print(f"{data} is missing, so only generated tables are compared.", file=sys.stderr)
    for name, make in TABLES.items():
        for rows in SIZES:
            yield name.capitalize(), make(rows, np.random.default_rng(rows))


def _timed(job: Callable[[], Floats]) -> tuple[Floats, float]:
    """OpenMP is held to one thread, so that its spinning is not counted against the rivals."""

    def run() -> tuple[Floats, float]:
        start = time.process_time()
        return job(), time.process_time() - start

    return run_jobs([run], workers=1)[0]


if __name__ == "__main__":
    main(sys.argv[1:])
