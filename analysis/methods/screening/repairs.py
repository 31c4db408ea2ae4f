"""The changes that a look at the data decides on. They apply to any rows of the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.screening.findings import Cause


@dataclass(frozen=True)
class Repairs:
    """What is done to each column, by its position. It applies to any rows of the table.

    The `missing` values become NaN, and numbers with `codes` become categories with those levels. A
    column that is set `aside` is emptied, so that the others keep their positions.
    """

    missing: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    missing_labels: tuple[float, ...] = ()
    codes: Mapping[int, Floats] = field(default_factory=dict)
    aside: Mapping[int, Cause] = field(default_factory=dict)

    def __call__(self, columns: Sequence[Column]) -> list[Column]:
        return [self._repaired(at, column) for at, column in enumerate(columns)]

    def labelled(self, examples: Examples) -> tuple[Examples, np.ndarray]:
        """The repaired examples that have a true label, and their positions."""
        is_missing = np.isnan(examples.labels) | np.isin(examples.labels, self.missing_labels)
        rows = np.flatnonzero(~is_missing)
        kept = examples if len(rows) == len(examples) else examples.take(rows)
        return Examples(self(kept.columns), kept.labels), rows

    def _repaired(self, at: int, column: Column) -> Column:
        values = column.values
        if at in self.aside:
            return replace(column, values=np.full(len(values), np.nan))
        if at in self.missing:
            values = np.where(np.isin(values, self.missing[at]), np.nan, values)
        if at not in self.codes:
            return column if values is column.values else replace(column, values=values)
        known = self.codes[at]
        level = np.where(np.isin(values, known), np.searchsorted(known, values), len(known))
        levels = (*(f"{code:.0f}" for code in known), "(new)")
        return Column(column.name, Kind.TEXT, np.where(np.isnan(values), np.nan, level), levels)
