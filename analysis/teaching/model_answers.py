"""The model answers for the marking pages, which are cut from the report on one edition."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from analysis.engine.edition import changed_since, setting_digests
from analysis.engine.part import Part
from analysis.engine.settings import Settings
from analysis.formats import joined
from analysis.publishing.processes import stop
from analysis.teaching.key import ClassKey


@dataclass(frozen=True)
class ModelAnswers:
    sections: Mapping[str, str] = field(default_factory=dict)  # Each is HTML, by its heading's id.
    styles: Sequence[str] = ()
    failure: str = ""  # This is why there are none.


@contextmanager
def rendering_model_answers(
    known: Mapping[str, Part], settings: Settings, record: ClassKey, edition: Path, is_needed: bool
) -> Iterator[Callable[[], ModelAnswers]]:
    """Render the report on an issued folder in the background. The function waits for it.

    A part with hidden labels is left out. Its task has no one answer, and may train for minutes.
    """
    parts = [known[name] for name in record.parts if name in known]
    changed = changed_since(record.settings, setting_digests(parts, settings, public=False))
    only = ",".join(part.name for part in parts if not part.hidden)
    failure = ""
    if not is_needed:
        failure = "No one has handed in a PDF."
    elif not edition.is_dir():
        failure = f"It is made from the data in {edition}, which is not there."
    elif changed or len(parts) < len(record.parts):
        what = f"values of {joined(changed)}" if changed else "parts"
        failure = f"The class was issued with other {what}. Run this in the project that issued it."
    if failure or not only:
        yield lambda: ModelAnswers(failure=failure)
        return

    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+b") as log:
        command = [sys.executable, "-P", "-m", "analysis", "render", str(edition), "--only", only]
        process = subprocess.Popen(
            [*command, "--to", "html", "--out", str(Path(scratch, "out"))],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )

        def finished() -> ModelAnswers:
            if process.wait():
                printed = Path(log.name).read_text("utf-8", "replace")
                return ModelAnswers(failure=printed.rpartition("workings: ")[2].strip())
            return _cut(next(Path(scratch, "out").glob("*.html")))

        try:
            yield finished
        finally:
            stop(process)


def _cut(report: Path) -> ModelAnswers:
    from bs4 import BeautifulSoup  # It is slow to load.

    page = BeautifulSoup(report.read_bytes(), "html.parser")
    for extra in page.select("script, .behind, .folded"):
        extra.decompose()
    sections = {str(section["id"]): str(section) for section in page.select("section[id]")}
    return ModelAnswers(sections, list(map(str, page.select("style, link[rel=stylesheet]"))))
