"""Splits the labelled rows into those that fit the model, tune it and score it."""

from dataclasses import dataclass, replace

import numpy as np

from analysis import Problem
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Examples
from analysis.methods.splitting import SplitOrder, Splitter

HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 40_000
VALIDATION_SHARE, MOST_VALIDATION = 0.1, 3_000
MOST_AHEAD = 1 / 3  # At most this share is held out to reach as far ahead as the test rows do.
FEWEST_GROUPS = 5


@dataclass(frozen=True)
class Split:
    """Each part is in random order, so its first rows are a fair sample of it."""

    fitting: Examples
    validation: Examples
    held_out: Examples
    seen: Examples  # This is fitting and validation together, which the rivals train on.
    positions: Ints  # These are the held-out rows' positions among all the rows.
    clusters: Ints  # Held-out rows with one number do not err independently.


def split_rows(examples: Examples, splitter: Splitter, test_times: Floats | None = None) -> Split:
    """Hold out random rows or, for later test rows, a period as long as the one they reach over."""
    rows, rng = len(examples), np.random.default_rng(splitter.seed)
    if splitter.group_count < FEWEST_GROUPS:
        raise Problem(
            f"The labelled rows form {splitter.group_count} groups, and at least {FEWEST_GROUPS} "
            "are needed. Change workings.competition.group in _quarto.yml."
        )
    count = min(round(HELD_OUT_SHARE * rows), MOST_HELD_OUT)
    if (
        splitter.order is SplitOrder.LATEST
        and splitter.times is not None
        and test_times is not None
    ):
        start = 2 * np.nanmax(splitter.times) - np.nanmax(test_times)
        count = int(np.clip(np.sum(splitter.times > start), count, MOST_AHEAD * rows))
    seen, held_out = splitter.hold_out(count)
    if splitter.order is not SplitOrder.RANDOM:
        seen, held_out = rng.permutation(seen), rng.permutation(held_out)
    validation = min(round(VALIDATION_SHARE * rows), MOST_VALIDATION)
    # The rows that were seen are in random order, so their first ones serve for validation.
    in_line = replace(splitter.take(seen), order=SplitOrder.LAST)
    validating, fitting = in_line.hold_out(len(seen) - validation)
    return Split(
        fitting=examples.take(seen[fitting]),
        validation=examples.take(seen[validating]),
        held_out=examples.take(held_out),
        seen=examples.take(seen),
        positions=held_out,
        clusters=splitter.take(held_out).clusters,
    )
