"""The log, and progress bars for long steps. The command line decides where they go."""

import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from itertools import cycle
from typing import TypeVar

log = logging.getLogger("workings")

BAR_AFTER, LINE_EVERY = 1.5, 5.0  # These are seconds. Quick work shows nothing.
BAR_WIDTH = 30
T = TypeVar("T")


def tracked(items: Iterable[T], doing: str, total: int | None = None) -> Iterator[T]:
    """The items, while a terminal shows a progress bar. Anywhere else gets plain lines.

    A program that calls the package as a library sees neither, unless it turns the log on.

    Args:
        items: What to go through.
        doing: What to call the work.
        total: The number of items, if they have no length.
    """
    total = len(items) if isinstance(items, Sized) else total
    if not log.isEnabledFor(logging.INFO):
        yield from items
    elif sys.stderr.isatty():
        from tqdm import tqdm

        shape = "{desc} {bar:30} {n_fmt} of {total_fmt}, {elapsed}"
        yield from tqdm(items, doing, total, leave=False, delay=BAR_AFTER, bar_format=shape)
    else:
        last_line = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - last_line > LINE_EVERY and done != total:
                log.info(f"{doing}: {done:,} of {total:,}" if total else f"{doing}: {done:,}")
                last_line = time.monotonic()


@contextmanager
def waiting(doing: str) -> Iterator[None]:
    """Show `doing` and the time that passes, during work which has no steps to count.

    A terminal gets a bar that moves to and fro, and anywhere else gets plain lines. As with
    `tracked`, quick work shows nothing, and neither does a call from a library.
    """
    if not log.isEnabledFor(logging.INFO):
        yield
        return
    done = threading.Event()
    clock = threading.Thread(target=_bar if sys.stderr.isatty() else _lines, args=(doing, done))
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()


def _bar(doing: str, done: threading.Event) -> None:
    from tqdm import tqdm

    places = [*range(BAR_WIDTH - 3), *range(BAR_WIDTH - 3, 0, -1)]
    with tqdm(leave=False, delay=BAR_AFTER, miniters=1, bar_format="{desc} {elapsed}") as bar:
        for place in cycle(places):
            if done.wait(0.1):
                return
            bar.set_description_str(f"{doing} [{' ' * place + '===':{BAR_WIDTH}}]", refresh=False)
            bar.update()


def _lines(doing: str, done: threading.Event) -> None:
    start = time.monotonic()
    while not done.wait(LINE_EVERY):
        log.info(f"{doing}: {time.monotonic() - start:.0f} s so far")
