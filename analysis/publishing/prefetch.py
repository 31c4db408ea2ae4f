"""Prefetching: a helper process draws each part's figures into the cache while later parts run.

Whatever it fails to draw is drawn when the report is built.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache as once
from importlib import import_module

from analysis.engine import cache
from analysis.engine.running import PartRun
from analysis.exhibits.figures import Panel
from analysis.progress import waiting
from analysis.publishing.embeds import Exhibits
from analysis.publishing.processes import start_module, stop


@contextmanager
def prefetching_figures(start_now: bool = False) -> Iterator[Callable[[PartRun], None]]:
    """Yields a function that takes a part, whose figures are in the cache when the block ends.

    With only one part to come, the helper should `start_now`, to have matplotlib loaded by then.
    """
    sent = []

    @once
    def helper() -> subprocess.Popen[bytes]:
        process = start_module(__name__, stderr=subprocess.DEVNULL)
        ending.callback(stop, process)
        return process

    def draw(run: PartRun) -> None:
        panels = (panel for figure in run.outcome.figures for panel in figure.panels)
        has_work = any(isinstance(panel, Panel) for panel in panels)  # A user's come drawn.
        if has_work and not cache.contains((exhibits := Exhibits.of(run)).key):
            with suppress(*cache.UNPICKLABLE):
                sent.append(post.submit(_send, helper(), pickle.dumps(exhibits)))

    # A thread does the sending, since the helper reads nothing while it draws.
    with ThreadPoolExecutor(1) as post, ExitStack() as ending:
        if start_now:
            helper()
        yield draw
        if sent:
            post.submit(_send, helper(), pickle.dumps(None))
            with waiting("Drawing the figures"):
                helper().wait()


def _send(helper: subprocess.Popen[bytes], message: bytes) -> None:
    assert helper.stdin
    helper.stdin.write(message)
    helper.stdin.flush()


if __name__ == "__main__":
    import_module("analysis.exhibits.drawing")
    while exhibits := pickle.load(sys.stdin.buffer):
        exhibits.pieces()
    os._exit(0)  # Tidying up matplotlib would only keep the caller waiting.
