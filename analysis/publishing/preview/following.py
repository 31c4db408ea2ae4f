"""The preview's loop: make the report, wait for an edit, and make it again."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from analysis.core.project import BUILD, TEMPLATES, Project
from analysis.core.request import Request
from analysis.errors import Problem, explained
from analysis.progress import log
from analysis.publishing.chunks import PASTED
from analysis.publishing.preview.page import Page
from analysis.publishing.preview.watching import Watcher
from analysis.publishing.preview.worker import Build, Worker
from analysis.publishing.quarto import PAUSE, Typesetter

QUIET = 0.02  # Some editors save in steps, so the files must be left alone for so many seconds.
PATIENCE = 2.0  # Templates that take longer to fill may be in an endless loop.
T = TypeVar("T")


class _Overtaken(BaseException):
    """An edit has made the work in hand useless. That is no fault, so it is no Exception."""


class Follower:
    """Keeps a report current. It must be closed.

    Args:
        project: The project to follow.
        request: Which parts to show, and on which data.
        show: This is given each page that takes the last one's place.
    """

    def __init__(self, project: Project, request: Request, show: Callable[[Page], None]) -> None:
        self._project, self._request, self._show = project, request, show
        self._watcher = Watcher(project, request.data or (project.root or Path()) / "data")
        self._typesetter, self._page = Typesetter(["html"]), Page.at_start()
        self._worker: Worker | None = None
        self._opened = set[Path]()  # The parts read these files for themselves.
        self._changed = set[Path]()  # These have changed since the latest report was begun.
        self._runs_chunks = False

    def run(self) -> None:
        """Follow the project until interrupted."""
        echoes = set[Path]()
        while True:
            try:
                self._page = self._made()
            except _Overtaken:
                echoes = set()
            else:
                # A file that changes during two makings in a row is one that a chunk writes.
                self._changed -= {file for file in echoes if not self._feeds_parts(file)}
                echoes = set(self._changed) if self._runs_chunks else set()
                self._show(replace(self._page, is_current=not self._changed))
                self._typesetter.stand_by(self._project)  # Any sooner would slow this page down.
            self._await_edit()

    def close(self) -> None:
        self._typesetter.close()
        self._drop_worker()

    def _await_edit(self) -> None:
        while not self._changed:
            time.sleep(PAUSE)
            self._changed = self._watcher.changes()
        self._show(replace(self._page, is_current=False))
        while True:
            time.sleep(QUIET)
            if not (more := self._watcher.changes(at_once=True)):
                return
            self._changed |= more

    def _made(self) -> Page:
        """The report as it now is, or else its fault."""
        start = time.time()
        try:
            build = self._built(self._computed(start))
            self._watcher.follow(build.named, read_since=time.time())
            self._runs_chunks = f"{BUILD}/{PASTED}" not in build.files
            made = self._typesetter.render(build.project, build.files, self._give_way)
        except Exception as error:
            log.debug("Traceback:", exc_info=error)
            log.error(f"workings: {explained(error)}")
            return Page.of_fault(explained(error))
        log.info(f"Made the page in {time.time() - start:.1f} s.")
        return Page(next(iter(made.values())))

    def _computed(self, start: float) -> Worker:
        """A worker whose results are current. A change of wording keeps the one that there is."""
        if not all(map(self._is_wording, self._changed)):
            self._drop_worker()
        self._changed = set()
        self._worker = worker = self._worker or Worker(self._project, self._request)
        self._typesetter.stand_by(self._project)
        try:
            # No wording has been read yet, so an edit to it does not end a long training.
            self._opened = self._answer(worker.computed, lambda file: not self._is_wording(file))
        except Problem:
            self._drop_worker()
            raise
        self._watcher.follow(self._opened, read_since=start)
        self._changed = {file for file in self._changed if not self._is_wording(file)}
        return worker

    def _built(self, worker: Worker) -> Build:
        asked, deadline = worker.build(), time.monotonic() + PATIENCE
        try:
            return self._answer(asked, lambda _: time.monotonic() > deadline)
        finally:
            if worker.has_died or not asked.done():
                self._drop_worker()

    def _answer(self, asked: Future[T | Problem], overtakes: Callable[[Path], bool]) -> T:
        while not wait([asked], PAUSE).done:
            self._give_way(overtakes)
        if isinstance(answer := asked.result(), Problem):
            raise answer
        return answer

    def _give_way(self, overtakes: Callable[[Path], bool] = lambda _: True) -> None:
        """Only what is typed ends the work in hand. Any other change may be that work's own."""
        self._changed |= self._watcher.changes()
        for file in filter(overtakes, self._changed):
            is_code = file.suffix == ".py" or file.name.startswith("_quarto")
            if is_code or self._is_wording(file):
                raise _Overtaken

    def _is_wording(self, file: Path) -> bool:
        templates = (self._project.root or Path()) / TEMPLATES
        is_text = file.suffix == ".qmd" or file.is_relative_to(templates)
        return is_text and file.suffix != ".py" and file not in self._opened

    def _feeds_parts(self, file: Path) -> bool:
        return file in self._opened or file.is_relative_to(self._watcher.data)

    def _drop_worker(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None
