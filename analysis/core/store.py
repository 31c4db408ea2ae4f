"""Results kept between runs, each under a key of everything that it was made from."""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any, Literal, TypeVar

from platformdirs import user_cache_path

from analysis.core.imports import Code, code_behind

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "python-calamine", "matplotlib")
# Every save adds to what is kept of the wording, which must not push out an hour's training.
Shelf = Literal["results", "wording"]
MOST_ENTRIES = {"results": 100, "wording": 400}
T = TypeVar("T")
_is_unused = ContextVar("is_unused", default=False)


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the libraries that the numbers and figures come from."""
    found = {"Python": sys.version.split()[0]}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def fingerprint_of_code(code: Code) -> str:
    """It changes when a module is edited, and when a library that they import is installed anew."""
    modules = sorted(hashlib.sha256(source).digest() for source in code.files.values())
    specs = filter(None, map(util.find_spec, sorted(code.libraries)))
    installed = [
        Path(spec.origin).stat().st_mtime for spec in specs if spec.has_location and spec.origin
    ]
    return fingerprint(versions(), modules, installed)


@contextmanager
def unused() -> Iterator[None]:
    """Within this block, nothing is recalled and nothing is kept."""
    token = _is_unused.set(True)
    try:
        yield
    finally:
        _is_unused.reset(token)


@cache
def fingerprint_of_module(file: str) -> str:
    """The fingerprint of one of the package's modules, with all the code that it rests on."""
    return fingerprint_of_code(code_behind([Path(file)]))


def remember(
    key: str,
    compute: Callable[[], T],
    is_fresh: Callable[[T], bool] = bool,
    shelf: Shelf = "results",
) -> T:
    """The stored result for `key`. One that is missing, damaged or not fresh is computed anew."""
    if (result := recall(key, shelf)) is None or not is_fresh(result):
        keep(key, result := compute(), shelf)
    return result


def recall(key: str, shelf: Shelf = "results") -> Any:
    """What was kept under `key`, or None if that is missing or damaged."""
    if _is_unused.get():
        return None
    with suppress(OSError, ImportError, AttributeError):
        stored = (entry := _folder(shelf) / key).read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            entry.touch()
            return pickle.loads(stored[32:])
    return None


def holds(key: str) -> bool:
    """Whether a result has been kept under `key`. It is not read, so it may yet prove damaged."""
    return os.access(_folder("results") / key, os.R_OK)


def keep(key: str, result: object, shelf: Shelf = "results") -> None:
    """A store that cannot be written, or a result that cannot be pickled, only costs time."""
    if _is_unused.get():
        return
    with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
        payload, folder = pickle.dumps(result), _folder(shelf)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(folder / key)
        if len(entries := list(folder.glob("?" * len(key)))) > MOST_ENTRIES[shelf]:
            for old in sorted(entries, key=os.path.getmtime)[: -MOST_ENTRIES[shelf]]:
                old.unlink()


def _folder(shelf: Shelf) -> Path:
    return Path(os.environ.get("WORKINGS_CACHE") or user_cache_path("workings")) / shelf
