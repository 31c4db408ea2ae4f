"""Finding Quarto: the user's if it is recent and whole, otherwise conda-forge's, installed once."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from analysis.errors import Problem
from analysis.progress import log, waiting
from analysis.publishing.mirror import CHANNEL, mirror

OLDEST = (1, 9)  # This is the first to bundle the Typst packages that theorems need.
SERIES = ".".join(map(str, OLDEST))
SIGNATURE = "# Starts the Quarto that Workings installed."
BY_HAND = f"Install Quarto {SERIES} or later from quarto.org, and put it on PATH."
LAUNCHER = "launch"

# Quarto runs these programs, and each variable tells it where one is.
TOOLS = {
    "deno": "QUARTO_DENO",
    "pandoc": "QUARTO_PANDOC",
    "typst": "QUARTO_TYPST",
    "sass": "QUARTO_DART_SASS",
    "esbuild": "QUARTO_ESBUILD",
}


def find_quarto() -> str:
    """Return the path of a Quarto that can render, after installing or repairing ours if needed.

    Raises:
        Problem: There is none and none can be installed. The message says what to install.
    """
    if (found := shutil.which("quarto")) and _version(found) >= OLDEST:
        prefix = _prefix_started_by(Path(found))
        missing = _missing_from_ours(prefix) if prefix else _missing_from_theirs(found)
        if not missing:
            return found
        if not prefix:
            log.warning(
                f"{found} is not used: it fails `quarto check`, "
                f"and seems to lack {', '.join(missing)}."
            )
    if sys.platform == "win32":
        raise Problem(BY_HAND)
    return str(_our_launcher())


def seems_installed() -> bool:
    """Return whether there is a Quarto at all, so that `find_quarto` is likely to be quick."""
    return bool(shutil.which("quarto")) or (_our_prefix() / LAUNCHER).is_file()


def _our_prefix() -> Path:
    return user_cache_path("workings") / f"quarto-{SERIES}"


def _our_launcher() -> Path:
    prefix = _our_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    launcher = prefix / LAUNCHER
    with FileLock(f"{prefix}.lock"):
        if _prefix_started_by(launcher) != prefix:
            log.warning(f"Quarto {SERIES} or later was not found. Installing it once, in {prefix}")
            _install(prefix)
        elif missing := _missing_from_ours(prefix):
            log.warning(f"The Quarto in {prefix} lacks {', '.join(missing)}. Installing it again.")
            _install(prefix)
        if _version(str(launcher)) < OLDEST:
            raise Problem(
                f"The Quarto in {prefix} does not start. It needs bash and the usual commands "
                "on PATH. If they are there, delete that folder to have it installed again."
            )
        _offer_to_environment(launcher)
    return launcher


def _ask(program: str, *arguments: str) -> str | None:
    """Return what the program prints, or None if it fails."""
    try:
        done = subprocess.run([program, *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout)


def _version(program: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", _ask(program, "--version") or "")[:2]))


def _runnable(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and os.access(path, os.X_OK)


def _prefix_started_by(command: Path) -> Path | None:
    """Return the installation that a launcher of ours starts, or None for any other command."""
    with suppress(OSError), command.open(errors="replace") as file:
        if file.readline(100).startswith("#!") and file.readline(100).strip() == SIGNATURE:
            found = re.search(r"^export QUARTO_CONDA_PREFIX=(.+)", file.read(), re.MULTILINE)
            return Path(*shlex.split(found[1])) if found else None
    return None


def _missing_from_ours(prefix: Path) -> list[str]:
    # The launcher is written last, so an installation that was cut short has none.
    programs = [prefix / LAUNCHER, *(prefix / "bin" / name for name in ("quarto", *TOOLS))]
    files = [prefix / "bin/quarto.js", prefix / "share/quarto/version"]
    missing = [*filterfalse(_runnable, programs), *filterfalse(Path.is_file, files)]
    return [path.name for path in missing]


def _missing_from_theirs(program: str) -> list[str]:
    folder = (_ask(program, "--paths") or "").partition("\n")[0].strip()
    bundled = {path.stem for path in Path(folder, "tools").rglob("*") if _runnable(path)}
    missing = [
        tool
        for tool, variable in TOOLS.items()
        if tool not in bundled and not _runnable(Path(os.environ.get(variable, "")))
    ]
    # A distribution's wrapper may name the tools in private, so Quarto has the last word.
    # Its own check takes a second, which is why the files are looked at first.
    return missing if missing and _ask(program, "check", "versions") is None else []


def _install(prefix: Path) -> None:
    import asyncio

    import rattler
    from rattler.exceptions import SolverError

    channel = mirror() or CHANNEL
    source = CHANNEL if channel == CHANNEL else f"your mirror of {CHANNEL}"

    async def fetch(downloads: Path) -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([channel], [f"quarto {SERIES}.*"], virtual_packages=machine)
        shutil.rmtree(prefix, ignore_errors=True)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    try:
        # Installed files are hard links to the downloads, so kept downloads would share any damage.
        with (
            tempfile.TemporaryDirectory(dir=prefix.parent) as downloads,
            waiting("Installing Quarto"),
        ):
            asyncio.run(fetch(Path(downloads)))
    except SolverError as error:
        raise Problem(f"Quarto {SERIES} for this machine is not in {source}. {BY_HAND}") from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise Problem(f"Quarto could not be fetched from {source} ({cause}). {BY_HAND}") from error
    _write_script(prefix / LAUNCHER, _launch_script(prefix))
    if missing := _missing_from_ours(prefix):
        raise Problem(f"The Quarto from {source} lacks {', '.join(missing)} here. {BY_HAND}")


def _launch_script(prefix: Path) -> str:
    """The build finds its tools by variables. Its own scripts for them break on a space."""
    variables = {variable: prefix / "bin" / tool for tool, variable in TOOLS.items()}
    # Linux on ARM has no build of this HTML parser, and Quarto then uses the one that it carries.
    if parser := next(prefix.glob("lib/deno_dom.*"), None):
        variables["QUARTO_DENO_DOM"] = parser
    variables |= {"QUARTO_SHARE_PATH": prefix / "share" / "quarto", "QUARTO_CONDA_PREFIX": prefix}
    exports = [f"export {key}={shlex.quote(str(path))}" for key, path in variables.items()]
    program = shlex.quote(str(prefix / "bin" / "quarto"))
    return "\n".join(["#!/bin/sh", SIGNATURE, *exports, f'exec {program} "$@"', ""])


def _offer_to_environment(launcher: Path) -> None:
    """Make `quarto render` work in the activated virtual environment too."""
    if sys.prefix == sys.base_prefix:
        return
    command, script = Path(sysconfig.get_path("scripts"), "quarto"), launcher.read_text()
    with suppress(OSError):
        is_outdated = _prefix_started_by(command) and command.read_text() != script
        if is_outdated or not os.path.lexists(command):
            _write_script(command, script)


def _write_script(path: Path, script: str) -> None:
    path.write_text(script)
    path.chmod(0o755)
