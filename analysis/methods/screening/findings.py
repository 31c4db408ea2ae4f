"""What screening can find in a table, and the repairs that it can make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.roles import Role


class Cause(StrEnum):
    """The kinds of finding. Each comment says what a finding's size measures.

    A kind's name, in lower case, is that of the macro in templates/cautions.md that words it.
    """

    MISSING_CODE = "gap code"  # It is the code.
    TARGET_MISSING_CODE = "gap code in the target"  # It is the code.
    ROW_COUNTER = "row counter"  # It is the rank correlation with the target.
    CATEGORY_CODE = "code used as a number"  # It is its share of the residual variance.
    OPTIONAL_TEXT = "optional text"  # It is the share of the variance that being filled explains.
    LEAK = "suspected leak"  # It is the share of the variance that the column explains.
    KNOWN_LEAK = "suspected leak that the new rows have"  # It is the same share.
    LACKING = "lacking in the new rows"  # It is the share of the new rows that are empty.
    EMPTIER = "emptier in the new rows"  # It is the same share.
    UNITS = "other units"  # It is the ratio of the new values to the known ones.
    OUT_OF_RANGE = "outside the training range"  # It is the share of the new rows that are outside.
    UNSEEN_LEVELS = "unseen levels"  # It is the share of the new rows that have one.
    NEW_GROUPS = "new groups"  # It is the same share.
    GROUP = "group"  # It is the gain that is lost on new groups.
    FORMULA = "formula for the target"  # It is the share of the variance that the others explain.
    CLASS_CODES = "class codes as the target"  # It is the number of classes.
    COPIES = "copies of rows"  # It is the share of the rows that repeat an earlier one.
    COLLINEAR = "nearly collinear"  # It is the share of its variance that the others explain.
    OUTLIERS = "a few rows make most of the error"  # It is their share of the error.


# The files cannot settle these, so the score is given both with the column and without it.
SUSPICIONS = (Cause.LEAK, Cause.KNOWN_LEAK, Cause.LACKING, Cause.UNITS)


@dataclass(frozen=True)
class Finding:
    """One fault in a table."""

    cause: Cause
    column: str  # It is "" if the fault lies in whole rows.
    size: float  # Its cause says what this measures.
    count: int = 0  # This many rows or levels are concerned.
    others: tuple[str, ...] = ()  # These are other columns concerned, or the places of rows.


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

    def role_of(self, at: int) -> Role | None:
        """What a column that was set aside counts as."""
        if at not in self.aside:
            return None
        return Role.IDENTIFIER if self.aside[at] is Cause.ROW_COUNTER else Role.SET_ASIDE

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
