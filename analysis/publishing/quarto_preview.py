"""Making `quarto preview` follow a project's templates, parts and data.

Quarto watches the document, its configuration and its filters, and nothing that a hook reads. So a
small process beside it touches the filter whenever a template, a part or the data changes.
"""

import subprocess
import sys
import time
from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote

import psutil

from analysis.files import snapshot, walk
from analysis.project.layout import EXTENSION, PARTS, STYLE, TEMPLATES
from analysis.publishing.manifest import read_manifest

FILTERS = [Path(folder, "report.lua") for folder in (EXTENSION, STYLE)]
INDEX = "index.html"
SIGNATURE = (
    "<!-- This page leads `quarto preview` to the report, and goes when the preview ends. -->"
)
PAUSE, TIMEOUT = 0.25, 2  # These are the seconds between looks, and between touches.


def follow(quarto: psutil.Process, out: Path) -> None:
    """Note what this render starts from, and see that a watcher is running."""
    is_watched = _notes(quarto).exists()
    _notes(quarto).parent.mkdir(exist_ok=True)
    _notes(quarto).write_text(_state())
    if not is_watched:
        command = [sys.executable, "-P", "-m", __name__, str(quarto.pid), str(out)]
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def lead_to_report(out: Path) -> None:
    """Quarto serves index.html at the root of the preview's address."""
    pages = [
        name for name in read_manifest(out) if name.endswith(".html") and (out / name).exists()
    ]
    if pages and not (out / INDEX).exists():
        address = escape(quote(pages[-1]))
        (out / INDEX).write_text(
            f'{SIGNATURE}\n<meta http-equiv="refresh" content="0; {address}">\n'
        )


def _watch(quarto: psutil.Process, out: Path) -> None:
    # Quarto overlooks a touch that comes during a render, so it is repeated until one starts.
    with suppress(psutil.NoSuchProcess):
        while quarto.is_running() and quarto.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PAUSE)
            with suppress(FileNotFoundError):  # An editor may be replacing a file just now.
                if not quarto.children() and _state() != _notes(quarto).read_text():
                    for file in filter(Path.exists, FILTERS):
                        file.touch()
                    time.sleep(TIMEOUT)
    _notes(quarto).unlink(missing_ok=True)
    if (out / INDEX).is_file() and (out / INDEX).read_bytes().startswith(SIGNATURE.encode()):
        (out / INDEX).unlink()


def _notes(quarto: psutil.Process) -> Path:
    return Path(".quarto", f"workings-{quarto.pid}-{quarto.create_time():.0f}")


def _state() -> str:
    """The signatures of the templates, the code and the data."""
    nested = (file for top in (TEMPLATES, PARTS, "data") for file in walk(Path(top)))
    files = sorted({*Path().glob("*.py"), *nested}.difference(FILTERS))
    return ascii(snapshot(file for file in files if file.suffix != ".pyc"))


if __name__ == "__main__":
    _watch(psutil.Process(int(sys.argv[1])), Path(sys.argv[2]))
