"""Sample data, which the parts generate when there is none. It is never handed in."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from analysis.engine.part import Part, Sampler
from analysis.exhibits.tables import rows_of, to_csv
from analysis.inputs.sources import Source

MARKER = "generated.json"  # It lies beside a written sample, and lists the digests of its files.
KEY = "key"  # This folder holds what students must not get.


def sample_files(parts: Iterable[Part], seed: int) -> dict[str, bytes]:
    """The files that these parts generate. No part's files depend on which others there are."""
    return {
        f"{KEY}/{name}" if name in part.hidden else name: content
        for part in parts
        if part.sample
        for name, content in drawn(part.sample, seed).items()
    }


def drawn(sampler: Sampler, seed: int) -> dict[str, bytes]:
    """The files that a part's `sample`, or a function like it, makes from this seed."""
    made = sampler(np.random.default_rng(seed))
    return {name: file if isinstance(file, bytes) else _as_csv(file) for name, file in made.items()}


def _as_csv(columns: Any) -> bytes:
    cells = rows_of(*(np.asarray(columns[name]).tolist() for name in columns))
    return to_csv([list(columns), *cells], verbatim=True)


def marked(files: dict[str, bytes], seed: int) -> dict[str, bytes]:
    digests = sorted(hashlib.sha256(content).hexdigest() for content in files.values())
    return files | {MARKER: json.dumps({"seed": seed, "sha256": digests}, indent=1).encode()}


def seed_of(used: Iterable[Source], beside: Sequence[Source]) -> str | None:
    """The seed in a marker, among the files `beside`, that lists any of the files `used`."""
    digests = [source.sha256.encode() for source in used]
    for marker in (source.content for source in beside if source.filename == MARKER):
        if any(digest in marker for digest in digests):
            return "".join(re.findall(r'"seed": *(\d+)', marker.decode(errors="replace")))
    return None
