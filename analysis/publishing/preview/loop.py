"""The preview's loop: make the report, wait for an edit, and make it again."""

import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from analysis.engine.request import Request
from analysis.engine.templates import CAUTIONS
from analysis.errors import Problem, explained
from analysis.formats import quoted
from analysis.progress import log
from analysis.project.layout import ASSETS, TEMPLATES, Project
from analysis.publishing.preview.page import UPDATING, Page
from analysis.publishing.preview.watcher import Watcher
from analysis.publishing.preview.worker import Build, Worker
from analysis.publishing.quarto import PAUSE, Renderer

DEBOUNCE = 0.02  # Some editors save in steps, so the files must be left alone for so many seconds.
TIMEOUT = 2.0  # Templates that take longer to fill may be in an endless loop.
ROUNDS = 3  # A file that changes during so many builds in a row may be one that they write.
T = TypeVar("T")


class _Superseded(BaseException):
    """An edit has made the work in hand useless. That is no fault, so it is no Exception."""


class PreviewLoop:
    """Keeps a report current. It must be closed.

    Args:
        project: The project to follow.
        request: Which parts to show, and on which data.
        show: This is given each page that takes the last one's place.
    """

    def __init__(self, project: Project, request: Request, show: Callable[[Page], None]) -> None:
        self._project, self._request, self._show = project, request, show
        self._watcher = Watcher(project, request.data or (project.root or Path()) / "data")
        self._renderer, self._page = Renderer(["html"]), Page.at_start()
        self._worker: Worker | None = None
        self._changed = set[Path]()  # These have changed since the latest report was begun.

    def run(self) -> None:
        """Follow the project until interrupted."""
        rounds = Counter[Path]()
        while True:
            try:
                self._page = self._made()
            except _Superseded:
                rounds.clear()
            else:
                self._changed |= self._watcher.changes(at_once=True)
                rounds = Counter({file: rounds[file] + 1 for file in self._changed})
                self._pass_over([file for file, count in rounds.items() if count >= ROUNDS])
                self._show(replace(self._page, banner=UPDATING) if self._changed else self._page)
                self._renderer.start_early(self._project)  # Any sooner would slow this page down.
            self._await_edit()

    def _pass_over(self, restless: list[Path]) -> None:
        """Building again for these might never end. Nobody can tell who wrote them, so say so."""
        if restless := [file for file in restless if not self._is_typed(file)]:
            self._changed -= set(restless)
            self._drop_worker()
            names = quoted([os.path.relpath(file, self._project.root) for file in restless], 3)
            banner = f"This page may be out of date: {names} changed while it was being made."
            self._page = replace(self._page, banner=banner)

    def close(self) -> None:
        self._renderer.close()
        self._drop_worker()

    def _await_edit(self) -> None:
        while not self._changed:
            time.sleep(PAUSE)
            self._changed = self._watcher.changes()
        self._show(replace(self._page, banner=UPDATING))
        while True:
            time.sleep(DEBOUNCE)
            if not (more := self._watcher.changes(at_once=True)):
                return
            self._changed |= more

    def _made(self) -> Page:
        """The report as it now is, or else its fault."""
        start = time.time()
        try:
            build = self._built(self._computed())
            made = self._renderer.render(build.project, build.files, self._poll)
        except Exception as error:
            log.debug("Traceback:", exc_info=error)
            log.error(f"workings: {explained(error)}")
            return Page.of_fault(explained(error))
        log.info(f"Made the page in {time.time() - start:.1f} s.")
        return Page(next(iter(made.values())))

    def _computed(self) -> Worker:
        """A worker whose results are current. A change of wording keeps the one that there is."""
        if not all(map(self._is_wording, self._changed)):
            self._drop_worker()
        self._changed = set()
        self._worker = worker = self._worker or Worker(self._project, self._request)
        self._renderer.start_early(self._project)
        try:
            # No wording has been read yet, so an edit to it does not end a long training.
            self._answer(worker.computed, lambda file: not self._is_wording(file))
        except Problem:
            self._drop_worker()
            raise
        self._changed = {file for file in self._changed if not self._is_wording(file)}
        return worker

    def _built(self, worker: Worker) -> Build:
        asked, deadline = worker.build(), time.monotonic() + TIMEOUT
        try:
            return self._answer(asked, lambda _: time.monotonic() > deadline)
        finally:
            if worker.has_died or not asked.done():
                self._drop_worker()

    def _answer(self, asked: Future[T | Problem], supersedes: Callable[[Path], bool]) -> T:
        while not wait([asked], PAUSE).done:
            self._poll(supersedes)
        if isinstance(answer := asked.result(), Problem):
            raise answer
        return answer

    def _poll(self, supersedes: Callable[[Path], bool] = lambda _: True) -> None:
        """Only what is typed ends the work in hand. Any other change may be that work's own."""
        self._changed |= self._watcher.changes()
        if any(map(self._is_typed, filter(supersedes, self._changed))):
            raise _Superseded

    def _is_typed(self, file: Path) -> bool:
        return file.suffix == ".py" or file.name.startswith("_quarto") or self._is_wording(file)

    def _is_wording(self, file: Path) -> bool:
        templates = (self._project.root or Path()) / TEMPLATES
        is_template = file.is_relative_to(templates) and bool(ASSETS.search(file.name))
        # The cautions are worded as each part ends, so a change to them needs the parts again.
        return file.suffix == ".qmd" or (is_template and file.stem != CAUTIONS)

    def _drop_worker(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None
