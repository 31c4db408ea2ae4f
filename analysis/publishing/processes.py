"""Ending a process together with all that it started."""

import subprocess
from contextlib import suppress


def stop(process: subprocess.Popen[bytes]) -> None:
    """End the process and its descendants. Quarto starts Deno, which starts Pandoc or Python."""
    if process.poll() is None:
        import psutil

        family = [psutil.Process(process.pid)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.suspend()  # It could otherwise start a child that is never seen.
                family += member.children()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
    for pipe in filter(None, [process.stdin, process.stdout]):
        with suppress(OSError):
            pipe.close()
