"""Co-occurrence embeddings, in which levels that appear with the same other levels lie close.

A level's profile is the share of its rows that has each level of the other categories. The
coordinates are principal components of the profiles' square roots, which is the Hellinger
transformation of Legendre and Gallagher (2001), Oecologia 129, 271–280.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.levels import Levels, common_levels

FEWEST_LEVELS = 32  # A tree easily tells fewer levels apart.
MOST_LEVELS = 400  # Rarer levels share one place, which bounds the size of the SVD.
MOST_CATEGORIES = 4


@dataclass(frozen=True)
class Embedding:
    """The coordinates of each level of one category."""

    levels: Levels
    coordinates: Floats  # The shape is (dimensions, levels + 1), with unseen levels first.

    def __call__(self, values: Floats) -> Floats:
        return self.coordinates[:, self.levels(values)]


def learn_embeddings(categories: Mapping[int, Floats], dimensions: int) -> dict[int, Embedding]:
    """Embed the categories that have the most levels. Both mappings are by column position."""
    levels = {at: Levels.learn(values) for at, values in categories.items()}
    sizes = {at: len(each.known) for at, each in levels.items() if len(each.known) >= FEWEST_LEVELS}
    if len(sizes) < 2:
        return {}
    chosen = nlargest(MOST_CATEGORIES, sizes, key=lambda at: sizes[at])
    codes = {at: levels[at](categories[at]) for at in chosen}
    slots = {at: common_levels(codes[at], MOST_LEVELS) for at in chosen}
    rows = {at: slots[at][codes[at]] for at in chosen}
    embeddings = {}
    for at in chosen:
        counts = np.hstack([_crosstab(rows[at], rows[other]) for other in chosen if other != at])
        embeddings[at] = Embedding(levels[at], _coordinates(counts, dimensions)[:, slots[at]])
    return embeddings


def _crosstab(rows: Ints, columns: Ints) -> Ints:
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _coordinates(counts: Ints, dimensions: int) -> Floats:
    """The rows' principal components. Square roots stop a busy column taking them all."""
    totals = counts.sum(axis=1)
    weights = totals / totals.sum()
    profiles = np.sqrt(counts / np.maximum(totals, 1)[:, None])
    profiles -= weights @ profiles
    _, _, axes = np.linalg.svd(profiles * np.sqrt(weights)[:, None], full_matrices=False)
    return axes[:dimensions] @ profiles.T
