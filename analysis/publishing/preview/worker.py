"""The process that computes a preview's results once, and then builds it after each rewording.

The user's code runs only there. So it can be ended when it hangs or is edited, and no module that
has changed is ever still loaded.
"""

import logging
import os
import pickle
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any

from analysis.engine import cache
from analysis.engine.request import Request, compute
from analysis.engine.results import Results
from analysis.engine.running import PartRun
from analysis.errors import Problem, explained
from analysis.progress import log
from analysis.project.layout import Project
from analysis.publishing.build import build_files
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.prefetch import prefetching_figures
from analysis.publishing.processes import start_module, stop


@dataclass(frozen=True)
class Build:
    project: Project  # It holds the files as they were read.
    files: dict[str, bytes]  # These are the files of the build folder.


class Worker:
    """The preview's end of the pipes. An answer may be a Problem, in place of what was asked for.

    Attributes:
        computed: It is done once the parts have all run.
        has_died: Whether the process ended with a question unanswered.
    """

    def __init__(self, project: Project, request: Request) -> None:
        self._process, self._post = start_module(__name__), ThreadPoolExecutor(1)
        self.has_died = False
        self.computed: Future[Problem | None] = self._ask((project.root, request, log.level))

    def build(self) -> Future[Build | Problem]:
        """Build the report from the wording as it now is."""
        return self._ask("build")

    def close(self) -> None:
        stop(self._process)
        self._post.shutdown()

    def _ask(self, question: object) -> Future[Any]:
        def exchange(process: subprocess.Popen[bytes]) -> Any:
            assert process.stdin and process.stdout
            try:
                _send(question, process.stdin)
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.has_died = True
                return Problem("Python stopped without a word. It may have run out of memory.")

        return self._post.submit(exchange, self._process)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _build(results: Results) -> Build:
    project = Project(results.project.root)
    runs = {name: _copy(run) for name, run in results.runs.items()}
    results = replace(results, project=project, runs=runs)
    return Build(project, build_files(with_maths_checked(results)))


def _copy(run: PartRun) -> PartRun:
    """A template can change a result, as by `pop`, and the next build must not see that."""
    with suppress(*cache.UNPICKLABLE):
        return replace(run, outcome=pickle.loads(pickle.dumps(run.outcome)))
    return run


def _fault(error: BaseException) -> Problem:
    log.debug("Traceback:", exc_info=error)
    return Problem(explained(error))


def _main() -> None:
    # The pipes are moved aside, so that a part can neither print into one nor read from one.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    root, request, level = pickle.load(questions)
    log.addHandler(logging.StreamHandler())
    log.setLevel(level)
    try:
        with prefetching_figures() as prefetch:
            results = compute(Project(root), request, prefetch)
    except Exception as error:
        _send(_fault(error), answers)
        return
    _send(None, answers)
    while questions.peek() and pickle.load(questions):
        try:
            _send(_build(results), answers)
        except Exception as error:
            _send(_fault(error), answers)


if __name__ == "__main__":
    from analysis.publishing.preview import worker  # What it sends must not belong to __main__.

    worker._main()
