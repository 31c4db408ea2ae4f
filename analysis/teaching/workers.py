"""Writing a class's editions in a process pool.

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

from analysis.engine.request import Request, before_running, sources_of
from analysis.methods.threads import cores
from analysis.progress import log, tracked
from analysis.project.layout import Project
from analysis.teaching.folders import make_folders, refuse_other_choices, write_folders
from analysis.teaching.key import ClassKey
from analysis.teaching.roster import Student
from analysis.teaching.student_data import StudentData, given_files

EDITIONS_PER_WORKER = 6  # Fewer would not repay the time that a worker takes to start.
MOST_WORKERS = 8
_own: dict[str, StudentData] = {}  # A worker keeps its own here, under the class's secret.


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know."""

    root: Path | None
    request: Request
    record: ClassKey
    out: Path


def write_editions(
    student_data: StudentData, job: Job, students: Sequence[Student | None], first_place: int
) -> None:
    """Write these students' editions. The files do not depend on the number of cores."""
    places = range(first_place, first_place + len(students))
    workers = min(cores(), MOST_WORKERS, len(students) // EDITIONS_PER_WORKER)
    if workers < 2:
        done = map(partial(_write, student_data, job), students, places)
        list(tracked(done, "Writing editions", len(students)))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        finished = pool.map(partial(_write_in_worker, job), students, places)
        list(tracked(finished, "Writing editions", len(students)))
    finally:
        pool.shutdown(cancel_futures=True)


def _write(student_data: StudentData, job: Job, student: Student | None, place: int) -> None:
    made = make_folders(student_data, student, place, list(job.record.points))
    refuse_other_choices(made, job.record)
    write_folders(job.out, student, made)


def _start_worker() -> None:
    """The main process does the talking, and decides when to stop. No worker outlives it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    log.disabled = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _write_in_worker(job: Job, student: Student | None, place: int) -> None:
    if (secret := job.record.secret) not in _own:
        project = Project(job.root)
        found = given_files(before_running(project, job.request), sources_of(project, job.request))
        _own[secret] = StudentData(*found, secret, job.record.has_roster, job.record.format)
    _write(_own[secret], job, student, place)
