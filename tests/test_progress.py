"""What a long step shows on a terminal, and anywhere else."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

WORK = """
import logging, sys, time
from analysis import progress
logging.basicConfig(level=sys.argv[1], format="%(message)s")
progress.BAR_AFTER = progress.LINE_EVERY = 0.01
for _ in progress.tracked(range(3), "Counting"):
    time.sleep(0.11)
with progress.waiting("Resting"):
    input()
"""


def shown(on_terminal, level="INFO"):
    """The wait lasts until it has shown itself."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    if on_terminal:
        pytest.importorskip("termios").tcsetwinsize(theirs, (24, 80))
    start = [sys.executable, "-c", WORK, level]
    work = subprocess.Popen(start, stdin=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    text = b""
    while level == "INFO" and (b"Resting [ ===" if on_terminal else b"so far\n") not in text:
        text += os.read(ours, 4096)
    work.communicate(b"\n")
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as rest:
        while more := rest.read(4096):
            text += more
    return text.decode()


def test_a_terminal_gets_bars_that_leave_no_line():
    text = shown(on_terminal=True)
    assert "2 of 3, 00:" in text
    assert "\rResting [ ===" in text
    assert "\n" not in text
    assert not text.rstrip("\r").rpartition("\r")[2].strip()


def test_a_pipe_gets_plain_lines():
    lines = shown(on_terminal=False).split("\n")
    assert lines[:2] == ["Counting: 1 of 3", "Counting: 2 of 3"]
    assert all(line.startswith("Resting: ") and line.endswith(" s so far") for line in lines[2:-1])


def test_a_library_call_shows_nothing():
    assert shown(on_terminal=True, level="WARNING") == ""
