"""The pre-render and post-render hooks of a plain `quarto render` or `quarto preview`."""

import json
import os
import re
import shutil
import sys
import zipfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from analysis.engine.request import Request, compute
from analysis.errors import Problem
from analysis.files import write_all
from analysis.project.layout import BUILD, DOCUMENT, Project
from analysis.project.scaffold import complete
from analysis.project.upgrade import upgrade
from analysis.publishing import frozen, quarto_preview
from analysis.publishing.build import build_files
from analysis.publishing.chunks import OWNER
from analysis.publishing.exports import side_files, stamp
from analysis.publishing.manifest import Stamp
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.outputs import OutputFolder
from analysis.publishing.placeholders import fill_placeholders
from analysis.publishing.prefetch import prefetching_figures

WAITING = "waiting.zip"  # This file of the build folder holds the side files, with their stamp.
ENVIRONMENT = "_environment.local"
OUR_LINE = "# Workings keeps the next line, so that Quarto finds the Python that has its kernel."


def before(project: Project, out: OutputFolder) -> None:
    quarto, arguments = _quarto()
    if re.search(r" (--to|-t)[ =](\S+,)?(pdf|latex)\b", arguments):
        raise Problem(
            "Quarto's `pdf` format needs TeX, and Workings makes its PDF with Typst. Type "
            "`quarto render --to typst`, or `workings render --to pdf`."
        )
    if is_preview := _is_preview(arguments):
        quarto_preview.follow(quarto, out.path)
    frozen.discard()
    with prefetching_figures() as prefetch:
        results = with_maths_checked(compute(project, Request(), prefetch))
    complete(Path.cwd())
    quartos_python = os.environ.get("QUARTO_PYTHON") or shutil.which("python3") or ""
    if Path(quartos_python).parent != Path(sys.executable).parent:
        point_quarto_here(Path())
    built = build_files(results) | {f"{BUILD}/{OWNER}": str(quarto.pid).encode()}
    shutil.rmtree(BUILD, ignore_errors=True)
    write_all(Path(), built)
    # Options on the command line may change what a chunk gives, and other documents have theirs.
    is_plain = arguments and not re.search(r" (-M|--metadata|--no-execute)", arguments)
    is_alone = os.environ.get("QUARTO_PROJECT_INPUT_FILES") == DOCUMENT
    if is_plain and is_alone and not is_preview:
        frozen.offer(project, built)
    with zipfile.ZipFile(Path(BUILD, WAITING), "w") as waiting:
        for name, content in side_files(results).items():
            waiting.writestr(name, content)
        waiting.comment = json.dumps(asdict(stamp(results, with_wording=True))).encode()
    out.claim(Path(DOCUMENT).with_suffix(ending).name for ending in (".html", ".pdf"))
    out.flag()  # Quarto runs no hook when it fails, so the warning is there until it succeeds.


def after(out: OutputFolder) -> None:
    listed = os.environ.get("QUARTO_PROJECT_OUTPUT_FILES", "").splitlines()
    rendered = [file for name in listed if (file := Path(name).resolve()).is_file()]
    documents = {
        file.relative_to(out.path.resolve()).as_posix(): file.read_bytes()
        for file in rendered
        if file.is_relative_to(out.path.resolve())
    }
    documents = fill_placeholders(documents, lambda name: Path(name).read_bytes())
    out.claim(documents, written=True)
    is_preview = _is_preview(_quarto()[1])
    with zipfile.ZipFile(Path(BUILD, WAITING)) as waiting:
        beside = {name: waiting.read(name) for name in waiting.namelist()}
        out.publish(documents | beside, Stamp(**json.loads(waiting.comment)), clear=not is_preview)
    if is_preview:
        quarto_preview.lead_to_report(out.path)
    if not any(f'"{BUILD}/'.encode() in document for document in documents.values()):
        shutil.rmtree(out.path / BUILD, ignore_errors=True)  # Quarto copies what it has embedded.
    shutil.rmtree(BUILD, ignore_errors=True)
    frozen.discard()
    upgrade(Path.cwd())  # Some of it had to wait until Quarto was done.


def point_quarto_here(root: Path) -> None:
    """Name this Python in the project's local environment, unless the user has named one there."""
    file = root / ENVIRONMENT
    present = file.read_text("utf-8") if file.is_file() else ""
    theirs = re.sub(rf"\n?{re.escape(OUR_LINE)}\n.*\n?", "", present)
    python = json.dumps(Path(sys.executable).as_posix(), ensure_ascii=False)
    wanted = "\n".join(filter(None, [theirs, OUR_LINE, f"QUARTO_PYTHON={python}\n"]))
    if "QUARTO_PYTHON" not in theirs and wanted != present:
        file.write_text(wanted, "utf-8")


def _quarto() -> tuple[psutil.Process, str]:
    """The Quarto that runs this hook, and its arguments, of which it tells a hook nothing.

    If its command line cannot be found, they are empty, and the render takes no shortcut.
    """
    if "QUARTO_PROJECT_DIR" not in os.environ:
        raise Problem(
            "`workings hook` is for Quarto to run. Type `quarto render` or `workings render`."
        )
    ancestors = psutil.Process().parents()
    for process in ancestors:
        with suppress(psutil.Error):
            if found := re.search(r"quarto\.[jt]s( .*)", " ".join(process.cmdline())):
                return process, found[1]
    return ancestors[:2][-1], ""  # Quarto runs hook.lua, which runs this.


def _is_preview(arguments: str) -> bool:
    return arguments.split()[:1] == ["preview"]
