"""The process pool, for work that holds the GIL, as fitting models to a small table does."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from analysis.methods.threads import (
    FEWEST_ROWS,
    MOST_THREADS,
    JobRunner,
    cores,
    in_threads,
    run_jobs,
)
from analysis.progress import log

WORTH_A_PROCESS = 200  # The fits to fewer rows are over before another process has started.
Job = Callable[[], Any]


@contextmanager
def process_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_all_cores(rows: int, module: str) -> Iterator[JobRunner]:
    """Runs fits to that many rows. Other processes join in once they have imported the `module`."""
    others = min(cores(), MOST_THREADS) - 1
    if not (others and WORTH_A_PROCESS <= rows < FEWEST_ROWS):
        yield in_threads(rows)
        return
    places = SimpleQueue[Callable[[Job], Any]]()
    places.put(lambda job: job())

    def join_in(started: Future[None]) -> None:
        if not (started.cancelled() or started.exception()):
            for _ in range(2):  # A process then has its next job waiting.
                places.put(lambda job: pool.submit(run_jobs, [job], 1).result()[0])

    def anywhere(job: Job) -> Any:
        place = places.get()
        try:
            return place(job)
        finally:
            places.put(place)

    def run(jobs: Sequence[Job], doing: str) -> list[Any]:
        return run_jobs([partial(anywhere, job) for job in jobs], 1 + 2 * others, doing)

    with process_pool(others) as pool:
        for _ in range(others):
            pool.submit(_load, module).add_done_callback(join_in)
        yield run


def _load(module: str) -> None:
    import_module(module)


def _start_worker() -> None:
    """The main process does the talking, and decides when to stop. No worker outlives it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    log.disabled = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
