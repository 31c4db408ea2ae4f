"""Writing a class's editions on all the cores.

A part may draw with pyplot or change the current folder, so each worker is a process. A project's
code cannot be sent to one, so it opens the project for itself.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from analysis.engine.request import Request, sources_of, unsolved
from analysis.methods.threads import cores
from analysis.progress import log, tracked
from analysis.project.layout import Project
from analysis.teaching.dealing import Dealer, given_files
from analysis.teaching.folders import make_folders, write_folders
from analysis.teaching.key import ClassKey
from analysis.teaching.roster import Student

EDITIONS_PER_WORKER = 6  # Fewer would not repay the time that a worker takes to start.
MOST_WORKERS = 8
_own: dict[str, Dealer] = {}  # A worker keeps its dealer here, under the class's secret.


@dataclass(frozen=True)
class Order:
    """All that a worker needs to know."""

    root: Path | None
    request: Request
    record: ClassKey
    out: Path


def write_editions(
    dealer: Dealer, order: Order, students: Sequence[Student | None], first_place: int
) -> None:
    """Write these students' editions. The files do not depend on the number of cores."""
    places = range(first_place, first_place + len(students))
    workers = min(cores(), MOST_WORKERS, len(students) // EDITIONS_PER_WORKER)
    if workers < 2:
        done = map(partial(_write, dealer, order), students, places)
        list(tracked(done, "Writing editions", len(students)))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        finished = pool.map(partial(_write_in_worker, order), students, places)
        list(tracked(finished, "Writing editions", len(students)))
    finally:
        pool.shutdown(cancel_futures=True)


def _write(dealer: Dealer, order: Order, student: Student | None, place: int) -> None:
    write_folders(
        order.out, student, make_folders(dealer, student, place, list(order.record.points))
    )


def _start_worker() -> None:
    """The main process does the talking, and decides when to stop. No worker outlives it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    log.disabled = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _write_in_worker(order: Order, student: Student | None, place: int) -> None:
    if (secret := order.record.secret) not in _own:
        project = Project(order.root)
        found = given_files(unsolved(project, order.request), sources_of(project, order.request))
        _own[secret] = Dealer(*found, secret, order.record.has_roster, order.record.format)
    _write(_own[secret], order, student, place)
