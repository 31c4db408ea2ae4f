"""The process pool, for work that holds the GIL, as fitting models to a small table does."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any

from analysis.methods.threads import (
    FEWEST_ROWS,
    MOST_THREADS,
    JobRunner,
    cores,
    in_threads,
    run_jobs,
)
from analysis.progress import log, tracked

WORTH_A_PROCESS = 200  # The fits to fewer rows are over before another process has started.
Job = Callable[[], Any]


class LocalJob(partial[Any]):
    """A job that is not to be sent to another process."""


@contextmanager
def process_pool(workers: int, wait: bool = True) -> Iterator[ProcessPoolExecutor]:
    """Unless it must `wait` for their jobs, the workers end while the caller goes on."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    finally:
        pool.shutdown(wait, cancel_futures=True)


@contextmanager
def on_all_cores(rows: int, module: str) -> Iterator[JobRunner]:
    """Runs fits to that many rows. Other processes join in once they have imported the `module`."""
    others = min(cores(), MOST_THREADS) - 1
    if not (others and WORTH_A_PROCESS <= rows < FEWEST_ROWS):
        yield in_threads(rows)
        return

    def run(jobs: Sequence[Job], doing: str) -> list[Any]:
        local = deque(at for at, job in enumerate(jobs) if isinstance(job, LocalJob))
        free, results = deque(at for at in range(len(jobs)) if at not in local), {}

        def feed_the_pool() -> None:
            started[0].result()
            for at in _drained(free):
                results[at] = pool.submit(run_jobs, [jobs[at]], 1).result()[0]

        def work_here() -> None:
            for at in tracked(chain(_drained(local), _drained(free)), doing, len(jobs)):
                results[at] = jobs[at]()

        # Two threads feed each process, so that it has its next job waiting.
        run_jobs([work_here, *[feed_the_pool] * 2 * others], 1 + 2 * others)
        return [results[at] for at in range(len(jobs))]

    with process_pool(others, wait=False) as pool:
        started = [pool.submit(_load, module) for _ in range(others)]
        yield run


def _drained(queue: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def _load(module: str) -> None:
    import_module(module)


def _start_worker() -> None:
    """The main process does the talking, and decides when to stop. No worker outlives it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    log.disabled = True
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
