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
from typing import TypeVar

from platformdirs import user_cache_path

from analysis.core.imports import Code

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "python-calamine", "matplotlib")
MOST_ENTRIES = 100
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


def remember(key: str, compute: Callable[[], T], is_fresh: Callable[[T], bool] = bool) -> T:
    """The stored result for `key`. One that is missing, damaged or not fresh is computed anew."""
    if _is_unused.get():
        return compute()
    folder = Path(os.environ.get("WORKINGS_CACHE") or user_cache_path("workings")) / "results"
    entry = folder / key
    with suppress(OSError, ImportError, AttributeError):
        stored = entry.read_bytes()
        is_whole = stored[:32] == hashlib.sha256(stored[32:]).digest()
        if is_whole and is_fresh(result := pickle.loads(stored[32:])):
            entry.touch()
            return result
    result = compute()
    # A store that cannot be written, or a result that cannot be pickled, only costs time.
    with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
        _keep(entry, pickle.dumps(result))
    return result


def _keep(entry: Path, payload: bytes) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(hashlib.sha256(payload).digest() + payload)
        draft.replace(entry)
    by_age = sorted(entry.parent.glob("?" * len(entry.name)), key=os.path.getmtime)
    for old in by_age[:-MOST_ENTRIES]:
        old.unlink()
