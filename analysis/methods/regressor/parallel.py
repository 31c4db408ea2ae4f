"""Single-threaded jobs, side by side.

OpenMP and BLAS threads spin while they wait, so one fit spread over the cores collapses as soon
as another process wants one. A job on one thread also adds up in one order, whatever the cores.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from analysis.methods.arrays import one_blas_thread
from analysis.methods.threads import cores
from analysis.progress import tracked

MOST_WORKERS = 4  # Each worker holds its own copy of the features.
FEWEST_ROWS = 20_000  # Smaller fits spend their time in Python, where threads only queue.

T = TypeVar("T")


def workers_for(rows: int) -> int:
    """Return how many threads are worth using on this machine for a table of that many `rows`."""
    return min(cores(), MOST_WORKERS) if rows >= FEWEST_ROWS else 1


def side_by_side(jobs: Sequence[Callable[[], T]], workers: int, doing: str = "") -> list[T]:
    """Run some jobs, each with BLAS and OpenMP held to one thread.

    Args:
        jobs: Functions of no arguments. Put the longest first.
        workers: How many may run at once. With 1, they run in the calling thread.
        doing: What to call the work while its progress is shown. By default none is shown.

    Returns:
        The jobs' results, in order. If a job raises an exception, so does this function.
    """

    def run(job: Callable[[], T]) -> T:
        with _openmp().limit(limits=1):  # The limit holds only in the thread that sets it.
            return job()

    def gather(results: Iterator[T]) -> list[T]:
        return list(tracked(results, doing, len(jobs)) if doing else results)

    with one_blas_thread(), _openmp().limit(limits=1):
        if workers == 1:
            return gather(job() for job in jobs)
        with ThreadPool(workers) as pool:  # Unlike an executor, it lets Ctrl-C abandon a job.
            return gather(pool.imap(run, jobs))


@cache
def _openmp() -> Any:
    # The controller sees only the libraries that are already loaded.
    import sklearn.ensemble  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
