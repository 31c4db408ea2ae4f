"""Our regressor beside scikit-learn's default boosting: CPU time and MAE on the same rows.

Ours is fitted twice, as the submission's model is: to weigh its members, and then to all the rows.

python -m benchmarks.competition [DATA] [--seeds N] [--growth]
"""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from analysis.engine.data import Data
from analysis.inputs.sources import find_sources, pick
from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.columns import Column, Examples, Fit, Kind, Predictor
from analysis.methods.ensemble.model import fit, stack
from analysis.methods.ensemble.settings import settings_for
from analysis.methods.paired import difference, mae
from analysis.methods.splitting import Splitter
from analysis.methods.threads import in_threads
from analysis.parts.tabular.competition.experiments import solve
from analysis.parts.tabular.competition.files import read_competition
from analysis.parts.tabular.competition.names import COMPETITION_FILES
from analysis.parts.tabular.competition.rivals import boosting
from analysis.parts.tabular.inputs import LabelledFile, NewRows, TableData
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
    splitter, run = Splitter(np.arange(len(examples)), seed=seed), in_threads(len(examples))
    train, test = map(examples.take, splitter.hold_out(len(examples) // 5))

    def ours(train: Examples) -> Predictor:
        fold = splitter.take(slice(len(train))).hold_out(min(len(train) // 8, 3000))
        return fit(
            train,
            stack(train, [fold], settings_for(train.labels), seed, run).settings.final(),
            seed,
            run,
        )

    models = [*(partial(boosting, loss, seed) for loss in ("squared", "absolute")), ours]
    timed, actual = [_timed(model, train, test) for model in models], test.labels
    gain = difference(actual, timed[1][0], timed[2][0])
    cells = [
        name,
        f"{len(examples):,}",
        str(seed),
        f"{mae(actual, np.full(len(test), np.median(train.labels))).value:.4g}",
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
    labelled = LabelledFile("train", train, np.arange(rows))
    solve(TableData("y", labelled, new=NewRows("test", test.columns)), seed=0)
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
        given = read_competition(Data(dict(files))).train.examples
        yield "The competition", given
        yield "The same, yearless", Examples(list(map(without_year, given.columns)), given.labels)
    else:
        print(f"{data} is missing, so only generated tables are compared.", file=sys.stderr)
    for name, make in TABLES.items():
        for rows in SIZES:
            yield name.capitalize(), make(rows, np.random.default_rng(rows))


@one_blas_thread()
def _timed(fit: Fit, train: Examples, test: Examples) -> tuple[Floats, float]:
    start = time.process_time()
    return fit(train)(test.columns), time.process_time() - start


if __name__ == "__main__":
    main(sys.argv[1:])
