"""Rendering a report with Quarto, one process for each format."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property

import yaml

from analysis.errors import Problem, sentence
from analysis.formats import joined
from analysis.progress import log, waiting
from analysis.project.layout import BUILD, DOCUMENT, Project
from analysis.publishing.chunks import PASTED
from analysis.publishing.install import find_quarto, seems_installed
from analysis.publishing.placeholders import fill_placeholders
from analysis.publishing.quarto_process import PLACEHOLDER, QuartoProcess

# Quarto only warns of these, and would hand back a report with a hole in it.
HOLES = (
    r"Unable to resolve crossref|Could not convert TeX|citation \S+ not found|Could not fetch"
    r"|(?:layout|document) did not converge"
)
OUR_MESSAGE = re.compile(r"^workings: (.+)", re.MULTILINE)  # The kernel and the filter write it.
PORT_TAKEN = "Address already in use"  # Kernels that start together may pick the same port.
PAUSE = 0.01  # These are the seconds between polls of a Quarto that is at work.


def render(
    project: Project, built: Mapping[str, bytes], formats: Sequence[str]
) -> dict[str, bytes]:
    """The documents, by file name. See `Renderer.render`."""
    with closing(Renderer(formats)) as renderer:
        return renderer.render(project, built)


class Renderer:
    """Renders reports in some of "html", "pdf" and "docx". It must be closed."""

    def __init__(self, formats: Sequence[str]) -> None:
        self.formats = formats
        self._waiting: dict[str, QuartoProcess] = {}

    def start_early(self, project: Project) -> None:
        """Start Quarto now for the next render. Whatever goes wrong is left for that to report."""
        as_it_is = Project(project.root)  # A project keeps the files that it has once read.
        with suppress(OSError, Problem, yaml.YAMLError):
            for form in self.formats:
                if form not in self._waiting and seems_installed():
                    self._waiting[form] = QuartoProcess(self._quarto, as_it_is, form)

    def render(
        self,
        project: Project,
        built: Mapping[str, bytes],
        meanwhile: Callable[[], object] = lambda: None,
    ) -> dict[str, bytes]:
        """The documents, by file name. Raises Problem if Quarto fails or leaves a hole in one.

        `meanwhile` is called again and again while Quarto works, and may raise to give it up.
        """
        # The filter names the line of an error in the document as it was typed.
        overlay = {**built, f"{BUILD}/{DOCUMENT}": project.files[DOCUMENT]}
        overlay[DOCUMENT] = built.get(f"{BUILD}/{PASTED}", project.files[DOCUMENT])
        documents: dict[str, bytes] = {}
        with ExitStack() as running:

            def start(form: str) -> QuartoProcess:
                return running.enter_context(closing(self._started(project, form, overlay)))

            def succeeds(quarto: QuartoProcess) -> bool:
                while quarto.process.poll() is None:
                    meanwhile()
                    time.sleep(PAUSE)
                log.debug(quarto.printed)
                has_failed = quarto.process.returncode or re.search(HOLES, quarto.printed)
                return not has_failed and bool(quarto.documents)

            processes = list(map(start, self.formats))
            log.info(doing := f"Rendering {joined([form.upper() for form in self.formats])}")
            running.enter_context(waiting(doing))
            for quarto in processes:
                if not succeeds(quarto) and not (
                    _deserves_retry(quarto) and succeeds(quarto := start(quarto.form))
                ):
                    raise Problem(
                        f"Quarto could not make the {quarto.form.upper()}: "
                        f"{_cause(quarto.printed)} Run with --verbose to see all that it printed."
                    )
                documents |= quarto.documents
        return fill_placeholders(documents, built.__getitem__)

    def close(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1].close()

    def _started(self, project: Project, form: str, overlay: Mapping[str, bytes]) -> QuartoProcess:
        if early := self._waiting.pop(form, None):
            with ExitStack() as unless_resumed:
                unless_resumed.callback(early.close)
                if early.suits(project):
                    early.resume(project, overlay)
                    unless_resumed.pop_all()
                    return early
        return QuartoProcess(self._quarto, project, form, overlay)

    @cached_property
    def _quarto(self) -> str:
        return find_quarto()


def _deserves_retry(quarto: QuartoProcess) -> bool:
    """An early start must never be what stops a render, so it falls back to a plain one."""
    output = quarto.printed
    is_users_error = OUR_MESSAGE.search(output) and PLACEHOLDER not in output
    return PORT_TAKEN in output or (quarto.was_started_early and not is_users_error)


def _cause(output: str) -> str:
    """The one line that says what went wrong."""
    if found := OUR_MESSAGE.search(output):
        return found[1]
    found = re.search(rf"(?:{HOLES}).*", output) or re.search(r"(?i)\berror\b:? ?\S.*", output)
    return sentence(found[0] if found else output.strip().rpartition("\n")[2])
