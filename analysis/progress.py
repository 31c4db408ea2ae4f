"""What long steps say while they run. The command line decides where it goes."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

log = logging.getLogger("workings")

BAR_AFTER, LINE_EVERY = 1.5, 5.0  # These are seconds. Quick work shows nothing.
T = TypeVar("T")


def tracked(items: Iterable[T], doing: str, total: int | None = None) -> Iterator[T]:
    """The items, while a terminal shows a progress bar. Anywhere else gets plain lines.

    A program that calls the package as a library sees neither, unless it turns the log on.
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
