"""Typesetting a report with Quarto, one process for each format."""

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
from analysis.publishing.extras import put_back
from analysis.publishing.install import find_quarto, seems_installed
from analysis.publishing.stage import Stage

# Quarto only warns of these, and would hand back a report with a hole in it.
HOLES = (
    r"Unable to resolve crossref|Could not convert TeX|citation \S+ not found|Could not fetch"
    r"|layout did not converge"
)
PORT_TAKEN = "Address already in use"  # Kernels that start together may pick the same port.
PAUSE = 0.01  # These are the seconds between looks at a Quarto that is at work.


def render(
    project: Project, built: Mapping[str, bytes], formats: Sequence[str]
) -> dict[str, bytes]:
    """The documents, by file name. See `Typesetter.render`."""
    with closing(Typesetter(formats)) as typesetter:
        return typesetter.render(project, built)


class Typesetter:
    """Makes reports in some of "html", "pdf" and "docx". It must be closed."""

    def __init__(self, formats: Sequence[str]) -> None:
        self.formats = formats
        self._ready: dict[str, Stage] = {}

    def stand_by(self, project: Project) -> None:
        """Start Quarto now for the next render. Whatever goes wrong is left for that to report."""
        as_it_is = Project(project.root)  # A project keeps the files that it has once read.
        with suppress(OSError, Problem, yaml.YAMLError):
            for form in self.formats:
                if form not in self._ready and seems_installed():
                    self._ready[form] = self._stage(as_it_is, form)

    def render(
        self,
        project: Project,
        built: Mapping[str, bytes],
        meanwhile: Callable[[], object] = lambda: None,
    ) -> dict[str, bytes]:
        """The documents, by file name. Raises Problem if Quarto fails or leaves a hole in one.

        Args:
            project: The project, whose folder is not written to.
            built: The files of the build folder.
            meanwhile: This is called again and again while Quarto works. It may raise an error to
                give the render up.
        """
        # The filter names the line of a fault in the document as it was typed.
        over = {**built, f"{BUILD}/{DOCUMENT}": project.files[DOCUMENT]}
        over[DOCUMENT] = built.get(f"{BUILD}/{PASTED}", project.files[DOCUMENT])
        documents: dict[str, bytes] = {}
        with ExitStack() as running:

            def begun(form: str) -> Stage:
                stage = running.enter_context(closing(self._stage(project, form)))
                stage.begin(project, over)
                return stage

            def fails(stage: Stage) -> bool:
                while stage.process.poll() is None:
                    meanwhile()
                    time.sleep(PAUSE)
                return bool(stage.process.returncode)

            stages = list(map(begun, self.formats))
            log.info(doing := f"Rendering {joined([form.upper() for form in self.formats])}")
            running.enter_context(waiting(doing))
            for stage in stages:
                if fails(stage) and PORT_TAKEN in stage.printed:
                    stage = begun(stage.form)
                failed = fails(stage)
                log.debug(output := stage.printed)
                if failed or re.search(HOLES, output) or not (made := stage.documents):
                    raise Problem(
                        f"Quarto could not make the {stage.form.upper()}: {_cause(output)} "
                        "Run with --verbose to see all that it printed."
                    )
                documents |= made
        return put_back(documents, built.__getitem__)

    def close(self) -> None:
        """End any Quarto that is standing by."""
        while self._ready:
            self._ready.popitem()[1].close()

    def _stage(self, project: Project, form: str) -> Stage:
        if stage := self._ready.pop(form, None):
            if stage.suits(project):
                return stage
            stage.close()
        return Stage(self._quarto, project, form)

    @cached_property
    def _quarto(self) -> str:
        return find_quarto()


def _cause(output: str) -> str:
    """The one line that says what went wrong."""
    if found := re.search(r"^workings: (.+)", output, re.MULTILINE):  # The kernel or filter says.
        return found[1]
    found = re.search(rf"(?:{HOLES}).*", output) or re.search(r"(?i)\berror\b:? ?\S.*", output)
    return sentence(found[0] if found else output.strip().rpartition("\n")[2])
