"""Starting a helper process, and ending a process together with all that it started."""

import subprocess
import sys
from contextlib import suppress


def start_module(name: str, stderr: int | None = None) -> subprocess.Popen[bytes]:
    """Run one of the package's modules, with pipes to and from it.

    It does not hear the terminal's Ctrl-C, so it must be stopped, or end when its input does.
    """
    command, pipe = [sys.executable, "-P", "-m", name], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)


def stop(process: subprocess.Popen[bytes]) -> None:
    """End the process and its descendants. Quarto starts Deno, which starts Pandoc or Python."""
    if process.poll() is None:
        import psutil

        family = [psutil.Process(process.pid)]
        try:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.suspend()  # It could otherwise start a child that is never seen.
                    family += member.children()
        finally:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
    for pipe in filter(None, [process.stdin, process.stdout]):
        with suppress(OSError):
            pipe.close()
