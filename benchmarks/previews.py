"""Seconds from saving a file until a running preview serves the new words."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from analysis.publishing.processes import stop

SAVES = 3
TYPING = 1.5  # These are the seconds between seeing a page and saving again.
LIMIT = 600


def save_to_page(command: Sequence[object], edited: Path, cwd: Path, cache: Path) -> float:
    """The median over some saves, after the first page. Every server is polled in the same way."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen(
        [*map(str, command), "--no-browser", "--port", str(port)],
        cwd=cwd,
        env=os.environ | {"WORKINGS_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    address = f"http://127.0.0.1:{port}/"
    if server.stdout and "analysis" in command:  # Ours prints its address, with a token.
        address = server.stdout.readline().decode().strip()

    def save() -> None:
        with edited.open("a") as file:
            file.write(f"\nSaved{time.time_ns()}.\n")

    def seconds_until_shown() -> float:
        words, start = edited.read_bytes().split()[-1], time.perf_counter()
        while server.poll() is None and time.perf_counter() < start + LIMIT:
            with suppress(OSError), urlopen(address) as page:
                if words in page.read():
                    return time.perf_counter() - start
            time.sleep(0.04)
        raise RuntimeError(f"{command} never showed the edit to {edited}.")

    try:
        save()
        seconds_until_shown()
        times = []
        for _ in range(SAVES):
            time.sleep(TYPING)
            save()
            times.append(seconds_until_shown())
        return statistics.median(times)
    finally:
        stop(server)
