"""Writing Quarto's frozen output, so that a plain `quarto render` needs no kernel.

Quarto runs no chunks if it finds their frozen output. So the hook writes that output, for one
render only. Freezing is turned on by a file that `_quarto.yml` names, and that is otherwise absent.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from analysis.files import write_all
from analysis.project.layout import BUILD, DOCUMENT, Project
from analysis.publishing.chunks import PASTED

SWITCH = f"{BUILD}/freeze.yml"
FREEZER = Path("_freeze", Path(DOCUMENT).stem)
TESTED_VERSIONS = ("1.9.",)
RESULTS = "execute-results"
ENDINGS = ("html", "typ", "docx")  # Quarto names a frozen output after the file that Pandoc writes.


def offer(project: Project, built: Mapping[str, bytes]) -> None:
    """Leave the document with its chunks' output in place, if there is one, for Quarto to thaw."""
    if (pasted := built.get(f"{BUILD}/{PASTED}")) and _knows_layout():
        source = project.files[DOCUMENT].replace(b"\r\n", b"\n")
        digest = hashlib.md5(source, usedforsecurity=False).hexdigest()
        result = {"engine": "jupyter", "markdown": pasted.decode(), "supporting": [], "filters": []}
        output = json.dumps({"hash": digest, "result": result}).encode()
        write_all(FREEZER / RESULTS, {f"{ending}.json": output for ending in ENDINGS})
        Path(SWITCH).write_text("execute: {freeze: auto}\n")


def _knows_layout() -> bool:
    """The layout of frozen output is private to Quarto, so any other version starts its kernel."""
    version = Path(os.environ.get("QUARTO_SHARE_PATH", ""), "version")
    return version.is_file() and version.read_text().startswith(TESTED_VERSIONS)


def discard() -> None:
    """Remove the document's frozen output, whoever wrote it. It knows only of report.qmd itself."""
    Path(SWITCH).unlink(missing_ok=True)
    for freezer in (FREEZER, ".quarto" / FREEZER):  # A preview keeps the second for itself.
        # The folder also holds the output of any document under report/.
        shutil.rmtree(freezer / RESULTS, ignore_errors=True)
    for folder in (FREEZER, FREEZER.parent):
        with suppress(OSError):
            folder.rmdir()
