"""Finding Quarto: the user's if it is recent enough, otherwise conda-forge's, installed once."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from analysis.errors import Problem
from analysis.progress import log

OLDEST = (1, 9)  # the first to bundle the Typst packages that theorems need
SERIES = ".".join(map(str, OLDEST))
SIGNATURE = "# Starts the Quarto that Workings installed."
BY_HAND = f"Install Quarto {SERIES} or later from quarto.org, and put it on PATH."


def find_quarto() -> str:
    if (found := shutil.which("quarto")) and _version(found) >= OLDEST:
        return found
    if sys.platform == "win32":
        raise Problem(BY_HAND)
    prefix = user_cache_path("workings", ensure_exists=True) / f"quarto-{SERIES}"
    launcher = prefix / "launch"
    with FileLock(f"{prefix}.lock"):
        if _version(str(launcher)) < OLDEST:
            log.warning(f"Quarto {SERIES} or later was not found. Installing it once, in {prefix}")
            _install(prefix)
            _write_script(launcher, _launch_script(prefix))
    _offer_to_environment(launcher.read_text())
    return str(launcher)


def _version(program: str) -> tuple[int, ...]:
    try:
        printed = subprocess.run([program, "--version"], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ()
    return tuple(map(int, re.findall(rb"\d+", printed)[:2]))


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def fetch() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(
            ["conda-forge"], [f"quarto {SERIES}.*"], virtual_packages=machine
        )
        await rattler.install(records, prefix, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(fetch())
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise Problem(
            f"Quarto could not be fetched from conda-forge ({cause}). {BY_HAND}"
        ) from error


def _launch_script(prefix: Path) -> str:
    """The build finds its tools by variables. Its own scripts for them break on a space."""
    tools = {"DENO": "deno", "PANDOC": "pandoc", "ESBUILD": "esbuild", "TYPST": "typst"}
    variables = {f"QUARTO_{key}": prefix / "bin" / tool for key, tool in tools.items()} | {
        "QUARTO_DART_SASS": prefix / "bin" / "sass",
        "QUARTO_DENO_DOM": next(prefix.glob("lib/deno_dom.*")),
        "QUARTO_SHARE_PATH": prefix / "share" / "quarto",
        "QUARTO_CONDA_PREFIX": prefix,
    }
    exports = [f"export {key}={shlex.quote(str(path))}" for key, path in variables.items()]
    program = shlex.quote(str(prefix / "bin" / "quarto"))
    return "\n".join(["#!/bin/sh", SIGNATURE, *exports, f'exec {program} "$@"', ""])


def _offer_to_environment(script: str) -> None:
    """So that `quarto render` works in the activated virtual environment too."""
    command = Path(sysconfig.get_path("scripts"), "quarto")
    with suppress(OSError):
        present = command.read_bytes() if command.exists() else SIGNATURE.encode()
        if sys.prefix != sys.base_prefix and SIGNATURE.encode() in present != script.encode():
            _write_script(command, script)


def _write_script(path: Path, script: str) -> None:
    path.write_text(script)
    path.chmod(0o755)
