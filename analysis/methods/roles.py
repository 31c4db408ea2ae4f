"""Inference of each column's role, such as category or free text, from its values alone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind
from analysis.methods.identifiers import is_mostly_distinct, is_optional, is_whole

MOST_DECIMALS = 7
ROWS_PER_CODE = 10  # Whole numbers that repeat this often on average may name categories.


class Role(StrEnum):
    """What a column is taken to be. The roles in `UNUSED` give no feature."""

    NUMBER = "number"
    CODE = "integer-coded category"
    CATEGORY = "category"
    DATE = "date"
    TIMESTAMP = "timestamp"
    YEARLESS = "timestamp without a year"
    FREE_TEXT = "free text"
    FLAG = "filled or empty"
    IDENTIFIER = "identifier"
    SET_ASIDE = "set aside"
    REDUNDANT = "redundant"
    CONSTANT = "constant"
    EMPTY = "empty"


UNUSED = {Role.IDENTIFIER, Role.SET_ASIDE, Role.REDUNDANT, Role.CONSTANT, Role.EMPTY}


@dataclass(frozen=True)
class ColumnRole:
    """One column's role, and the counts behind it."""

    position: int
    role: Role
    distinct: int  # A missing value is not counted.
    empty: int
    repeats: int | None = None  # The column at this position makes this one redundant.

    @property
    def used(self) -> bool:
        return self.role not in UNUSED


def basic_role(column: Column, missing: int) -> Role:
    """What a linear model can make of a column with so many missing values."""
    values, is_text = column.values, column.kind is Kind.TEXT
    if not np.fmin.reduce(values) < np.fmax.reduce(values):
        return Role.CATEGORY if is_text and 0 < missing < len(values) else Role.CONSTANT
    if not is_text:
        return Role.NUMBER if column.kind is Kind.NUMBER else Role.DATE
    if not is_mostly_distinct(values):
        return Role.CATEGORY
    return Role.FLAG if is_optional(values) else Role.IDENTIFIER


def infer_roles(columns: Sequence[Column], *, drop_redundant: bool = True) -> list[ColumnRole]:
    """Every column's role, in an order that depends on neither names nor positions."""
    column_roles = []
    first_with: dict[bytes, int] = {}
    for position in content_order(columns):
        column = columns[position]
        filled = column.values[~np.isnan(column.values)]
        distinct = np.unique(filled)
        role = _role(column, distinct, len(filled))
        repeats = None
        if drop_redundant and role not in UNUSED:
            original = first_with.setdefault(_fingerprint(column, distinct), position)
            if original != position:
                role, repeats = Role.REDUNDANT, original
        empty = len(column.values) - len(filled)
        column_roles.append(ColumnRole(position, role, len(distinct), empty, repeats))
    return column_roles


def content_order(columns: Sequence[Column]) -> list[int]:
    """The positions of the columns, sorted by content.

    Those with fewer decimals come first, so that an original outlives its rescaled copies.
    """

    def key(position: int) -> tuple[str, int, bytes]:
        column = columns[position]
        return column.kind, _decimals(column.values), _digest(column.values)

    return sorted(range(len(columns)), key=key)


def _role(column: Column, distinct: Floats, filled: int) -> Role:
    """The ensemble can tell more kinds of column apart than a linear model."""
    missing = len(column.values) - filled
    match role := basic_role(column, missing):
        case Role.CONSTANT if missing:
            return Role.FLAG if filled else Role.EMPTY
        case Role.DATE:
            return Role.YEARLESS if column.kind is Kind.YEARLESS else Role.TIMESTAMP
        case Role.NUMBER if 2 < len(distinct) <= filled / ROWS_PER_CODE and is_whole(distinct):
            return Role.CODE
        case Role.FLAG | Role.IDENTIFIER:
            phrases = sum(" " in column.levels[int(code)] for code in distinct)
            return Role.FREE_TEXT if phrases > len(distinct) / 2 else role
    return role


def _fingerprint(column: Column, distinct: Floats) -> bytes:
    """A key shared by numbers in the same or reverse order, and by relabelled categories."""
    ranks = np.searchsorted(distinct, column.values)  # An empty cell ranks last.
    empty = ranks == len(distinct)
    if column.kind is Kind.NUMBER:
        forms = [ranks, len(distinct) - 1 - ranks]
    elif column.kind is Kind.TEXT and not is_mostly_distinct(column.values):
        _, first_row = np.unique(ranks, return_index=True)
        forms = [first_row[ranks]]
    else:  # Two timestamps in the same order still differ by a duration that may matter.
        return column.kind.encode() + _digest(column.values)
    return column.kind.encode() + min(_digest(np.where(empty, -1.0, form)) for form in forms)


def _decimals(values: Floats) -> int:
    fractional = values[values != np.round(values)]
    for places in range(MOST_DECIMALS):
        if np.array_equal(fractional, np.round(fractional, places), equal_nan=True):
            return places
    return MOST_DECIMALS


def _digest(values: Floats) -> bytes:
    return hashlib.sha256(values.tobytes()).digest()
