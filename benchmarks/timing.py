"""Clocks, and Markdown rows."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))


def cpu_time(work: Callable[[], T]) -> tuple[float, T]:
    """The best of up to five runs, stopping once three seconds are spent."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def wall_time(command: Sequence[object], cwd: Path, cache: Path) -> float:
    environment = os.environ | {"WORKINGS_CACHE": str(cache)}
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - start
