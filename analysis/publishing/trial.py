"""A trial run of a hand-in's program in an empty folder, as its marker will run it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from analysis.engine.results import Results
from analysis.errors import Problem, sentence
from analysis.exhibits.serialise import plain
from analysis.files import write_all
from analysis.formats import quoted
from analysis.progress import log, waiting
from analysis.project.layout import INSTALLED, Project

LAUNCHER = Path(__file__).with_name("trial_main.py")


def try_out(name: str, members: Mapping[str, bytes], results: Results, setting: str) -> None:
    """Raise Problem if the program in the zip called `name` fails. `setting` adds files to it."""
    project = results.project
    has_package = "analysis/__main__.py" in members
    if not has_package and "analysis.py" not in members:
        return  # A part's `hand_in` gave a program that is started in some other way.
    log.info(doing := f"Running the program in {name}")
    with tempfile.TemporaryDirectory(prefix="workings-") as scratch, waiting(doing):
        write_all(folder := Path(scratch, "unzipped"), members)
        out = Path(scratch, "results")
        hidden = project.root or project.data.absolute()
        visible = [scratch, *(str(each) for each in INSTALLED if each.is_relative_to(hidden))]
        command = [sys.executable, "-P", str(LAUNCHER), json.dumps([str(hidden), *visible])]
        done = subprocess.run(
            [*command, "answers", *(["--out", str(out)] if has_package else [])],
            cwd=folder,
            env=os.environ | {"WORKINGS_CACHE": str(Path(scratch, "cache")), "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        log.debug(done.stderr)
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2].removeprefix("workings: ")
            cause = sentence(last_line.replace(f"{folder}{os.sep}", ""))
            raise Problem(_failure(name, cause, _lacking(project, members, cause), setting))
        changed = _changed(results, out / "answers.json") if has_package else []
    if changed:
        log.warning(
            f"Run by itself, {name} gives other values for {quoted(changed)}. If the code looks "
            f"for files that the zip lacks, list them under {setting} in _quarto.yml."
        )


def _failure(name: str, cause: str, lacking: list[str], setting: str) -> str:
    if not lacking:
        return (
            f"{name} was not written, because its program fails in an empty folder: {cause} If it "
            f"needs a file, keep that in the project and list it under {setting} in _quarto.yml."
        )
    return (
        f"{name} was not written, because it lacks {quoted(lacking)}: {cause} List the file under "
        f"{setting} in _quarto.yml, and open it by a path that is relative to the project."
    )


def _lacking(project: Project, members: Mapping[str, bytes], cause: str) -> list[str]:
    """The project's files and folders that an error names, and that the zip does not hold."""
    if not (root := project.root):
        return []
    words = [*re.findall(r"'(.+?)'", cause), *(word.rstrip(".,:") for word in cause.split())]
    named = [root / word for word in words if word.strip("./")]
    for module in re.findall(r"No module named '([\w.]+)'", cause):
        path = module.replace(".", "/")
        named += [*root.glob(f"**/{path}.py"), *root.glob(f"**/{path}/__init__.py")]
    existing = filter(os.path.exists, filter(project.owns, named))
    found = map(project.relative, existing)
    return [name for name in dict.fromkeys(found) if name not in members]


def _changed(results: Results, answers: Path) -> list[str]:
    """A part that looks for files, and finds none, may still run to its end."""
    theirs = json.loads(answers.read_bytes())
    return [
        f"{name}.{key}"
        for name, run in results.with_dependencies.items()
        if results.project.owns(run.part.file)
        for key, value in plain(run.outcome.answers.get(name, {})).items()
        if theirs.get(name, {}).get(key) != value
    ]
