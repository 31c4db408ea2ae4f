"""Working through a class's editions in a process pool.

A part may draw with pyplot or change the current folder, so each worker is a process. A project's
code cannot be sent to one, so it opens the project for itself.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from analysis.methods.processes import process_pool
from analysis.methods.threads import cores
from analysis.progress import tracked
from analysis.teaching.student_data import StudentData

EDITIONS_PER_WORKER = 6  # Fewer would not repay the time that a worker takes to start.
MOST_WORKERS = 8
# It takes a function of the class's data and an item, the items, and the words for the progress.
ClassMap = Callable[[Callable[[StudentData, Any], Any], Sequence[Any], str], list[Any]]
_opened: list[StudentData] = []  # A worker keeps its own here.


@contextmanager
def class_map(
    student_data: StudentData, reopen: Callable[[], StudentData], editions: int
) -> Iterator[ClassMap]:
    """A parallel map over that many editions. The workers start now, to be ready when needed."""
    workers = min(cores(), MOST_WORKERS, editions // EDITIONS_PER_WORKER)
    if workers < 2:
        yield lambda work, items, doing: [work(student_data, i) for i in tracked(items, doing)]
        return

    def in_pool(work: Callable[[StudentData, Any], Any], items: Sequence[Any], doing: str) -> Any:
        return list(tracked(pool.map(partial(_in_worker, reopen, work), items), doing, len(items)))

    with process_pool(workers) as pool:
        for _ in range(workers):
            pool.submit(_open, reopen)
        yield in_pool


def _open(reopen: Callable[[], StudentData]) -> None:
    if not _opened:
        _opened.append(reopen())


def _in_worker(
    reopen: Callable[[], StudentData], work: Callable[[StudentData, Any], Any], item: Any
) -> Any:
    _open(reopen)
    return work(_opened[0], item)
