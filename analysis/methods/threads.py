"""Pieces of numpy's work, side by side.

The caller cuts the work into pieces by its size alone, and each piece adds up in one order. So no
result depends on the number of cores.
"""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

MOST_THREADS = 4  # Each holds the temporary arrays of its own piece.
FEWEST_CELLS = 1_000_000  # Work on fewer numbers is mostly Python's, where threads only queue.
FEWEST_ROWS = 20_000  # So is work on shorter columns, however many there are.

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], pieces: Iterable[T], cells: int) -> Iterator[R]:
    """Do some work on each of several pieces, in threads if there is enough of it.

    Args:
        work: What to do. It gains only where it lets go of Python's lock, as numpy does.
        pieces: What to do it to. They are drawn in the calling thread, only a few ahead.
        cells: How many numbers the pieces hold in all.

    Yields:
        The results, in order. If the work raises an exception, so does this function.
    """
    threads = min(cores(), MOST_THREADS) if cells >= FEWEST_CELLS else 1
    if threads < 2:
        yield from map(work, pieces)
        return
    pool, waiting = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for piece in pieces:
            waiting.append(pool.submit(work, piece))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:  # Ctrl-C should not wait for the pieces that have not begun.
        pool.shutdown(wait=False, cancel_futures=True)


def by_column(work: Callable[[T], R], columns: Collection[T], rows: int) -> Iterator[R]:
    """Return `in_parallel` of some `work` on each of a table's `columns` of that many `rows`."""
    return in_parallel(work, columns, rows * len(columns) if rows >= FEWEST_ROWS else 0)
