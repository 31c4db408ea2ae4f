"""The thread pool, for pieces of array work and for fitting several models at once.

The caller cuts the work into pieces by its size alone, and each piece adds up in one order. So no
result depends on the number of cores.
"""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from analysis.methods.arrays import one_blas_thread
from analysis.progress import tracked

MOST_THREADS = 4  # Each holds the temporary arrays of its own piece.
FEWEST_CELLS = 1_000_000  # Work on fewer numbers is mostly Python's, where threads only queue.
FEWEST_ROWS = 20_000  # So is work on shorter columns, however many there are.

T = TypeVar("T")
R = TypeVar("R")
# It gives the results of some jobs in order, and shows their progress under the name of the work.
JobRunner = Callable[[Sequence[Callable[[], Any]], str], list[Any]]


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def workers_for(rows: int) -> int:
    """How many threads are worth using to fit models to that many rows."""
    return min(cores(), MOST_THREADS) if rows >= FEWEST_ROWS else 1


def in_parallel(work: Callable[[T], R], pieces: Iterable[T], cells: int) -> Iterator[R]:
    """Like `map`, but in threads if the pieces hold enough `cells` in all.

    It gains only where the work releases the GIL, as numpy does.
    """
    threads = min(cores(), MOST_THREADS) if cells >= FEWEST_CELLS else 1
    return _map(work, pieces, threads, ahead=2 * threads)


def by_column(work: Callable[[T], R], columns: Collection[T], rows: int) -> Iterator[R]:
    """`in_parallel` over the columns of a table with that many rows."""
    return in_parallel(work, columns, rows * len(columns) if rows >= FEWEST_ROWS else 0)


def run_jobs(jobs: Sequence[Callable[[], R]], workers: int, doing: str = "") -> list[R]:
    """The results of jobs that each use one thread. Put the longest first.

    Progress is shown if `doing` names the work.
    """
    with one_blas_thread():
        results = _map(lambda job: job(), jobs, workers, ahead=len(jobs))
        return list(tracked(results, doing, len(jobs)) if doing else results)


def one_openmp_thread() -> AbstractContextManager[Any]:
    """Keeps scikit-learn, which must be loaded by now, to the calling thread.

    OpenMP's threads spin while they wait, so one fit that is spread over the cores collapses as
    soon as another process wants one.
    """
    return _openmp().limit(limits=1)


def in_threads(rows: int) -> JobRunner:
    """Runs fits to that many rows, side by side if the rows are enough for threads to gain."""
    return lambda jobs, doing: run_jobs(jobs, workers_for(rows), doing)


def _map(work: Callable[[T], R], items: Iterable[T], threads: int, ahead: int) -> Iterator[R]:
    """The results in order. Items are drawn in the calling thread, only so many `ahead`.

    The threads are daemons, so that Ctrl-C abandons a long job. `ThreadPoolExecutor` would wait for
    it, and `multiprocessing`'s pool takes longer to start than small pieces of work do.
    """
    if threads < 2:
        yield from map(work, items)
        return
    tasks = SimpleQueue[tuple[Future[R], T] | None]()  # None tells a thread to end.

    waiting = deque[Future[R]]()
    try:
        for _ in range(threads):
            Thread(target=_serve, args=(work, tasks), daemon=True).start()
        for item in items:
            waiting.append(Future())
            tasks.put((waiting[-1], item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
        for _ in range(threads):
            tasks.put(None)


def _serve(work: Callable[[T], R], tasks: SimpleQueue[tuple[Future[R], T] | None]) -> None:
    while task := tasks.get():
        future, item = task
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(item))
            except BaseException as error:  # It is raised again in the calling thread.
                future.set_exception(error)


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
