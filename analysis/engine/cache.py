"""The cache: values kept between runs, each under a key of everything that it was made from."""

import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, TypeVar

from platformdirs import user_cache_path

from analysis.engine.imports import dependencies
from analysis.files import PACKAGE_AT_START, is_unchanged

# Every save adds to what is cached of the wording, which must not evict an hour's training.
Section = Literal["results", "wording"]
MOST_ENTRIES = {"results": 100, "wording": 400}
UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError, RecursionError)
T = TypeVar("T")
_is_disabled = ContextVar("is_disabled", default=False)


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def fingerprint_of_code(sources: Iterable[bytes]) -> str:
    """It changes with any of the sources, and with the version of anything that is installed."""
    return fingerprint(_environment(), sorted(hashlib.sha256(text).digest() for text in sources))


@functools.cache
def fingerprint_of_module(file: str) -> str:
    """The fingerprint of one of the package's modules, with all the code that it imports."""
    return fingerprint_of_code(dependencies([Path(file)]).files.values())


@functools.cache
def _environment() -> list[str]:
    """The name of a distribution's metadata folder holds its version."""
    folders = (folder for entry in sys.path for folder in Path(entry).glob("*.*-info"))
    return [sys.version, *sorted({folder.name for folder in folders})]


@contextmanager
def disabled() -> Iterator[None]:
    """Within this block, the cache is neither read nor written."""
    token = _is_disabled.set(True)
    try:
        yield
    finally:
        _is_disabled.reset(token)


def get_or_compute(key: str, compute: Callable[[], T], section: Section = "results") -> T:
    if (value := get(key, section)) is None:
        put(key, value := compute(), section)
    return value


def get(key: str, section: Section = "results") -> Any:
    """The value under `key`, or None if it is missing or damaged."""
    if _is_disabled.get():
        return None
    with suppress(OSError, ImportError, AttributeError):
        stored = (entry := _folder(section) / key).read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            entry.touch()
            return pickle.loads(stored[32:])
    return None


def contains(key: str) -> bool:
    """Whether there is a result under `key`. It is not read, so it may yet prove damaged."""
    return os.access(_folder("results") / key, os.R_OK)


def put(key: str, value: object, section: Section = "results") -> None:
    """A cache that cannot be written, or a value that cannot be pickled, only costs time."""
    # Once the package has been edited, the code that runs may not be the code in the key.
    if _is_disabled.get() or not is_unchanged(PACKAGE_AT_START):
        return
    with suppress(OSError, *UNPICKLABLE):
        payload, folder = pickle.dumps(value), _folder(section)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(folder / key)
        if len(entries := list(folder.glob("?" * len(key)))) > MOST_ENTRIES[section]:
            for old in sorted(entries, key=os.path.getmtime)[: -MOST_ENTRIES[section]]:
                old.unlink()


def _folder(section: Section) -> Path:
    return Path(os.environ.get("WORKINGS_CACHE") or user_cache_path("workings")) / section
