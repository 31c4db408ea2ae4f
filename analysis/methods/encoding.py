"""From typed columns to the matrix that a linear model needs. No label is looked at."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Kind
from analysis.methods.regressor.calendar import DAY

MOST_LEVELS = 1000  # of one column; rarer ones share an indicator
INDICATOR_CELLS = 100_000_000  # of all columns together
MOSTLY_UNIQUE = 0.9
BLOCK = 1024  # rows
ID_WORD = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|no|nr|row)\.?$|^id[\W_])|[a-z]I[dD]$")
TIME_WORD = re.compile(
    r"(?i)(^|[\W_])(t|time|hour|day|week|month|quarter|year|period|age)s?($|[\W_])"
)


class Use(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    CONSTANT = "constant"


@dataclass(frozen=True)
class Encoded:
    name: str
    use: Use
    gaps: int  # among the training rows
    levels: tuple[str, ...] = ()  # with an indicator each; "" is the empty cell
    pooled: int = 0  # rare levels that share one more indicator

    @property
    def width(self) -> int:
        if self.use == Use.CATEGORY:
            return len(self.levels) + bool(self.pooled)
        return int(self.use in (Use.NUMBER, Use.DATE))


def plan(
    columns: Sequence[Column], train: Ints, file_rows: int, keep: Collection[str] = ()
) -> list[Encoded]:
    """Decide each column's use from the rows `train` of a first file of `file_rows` rows."""
    kept = {name.casefold() for name in keep}
    if len(columns) == 1 and columns[0].kind == Kind.NUMBER:  # 1, 2, 3, … alone is a predictor
        kept.add(columns[0].name.casefold())
    uses = [_use(c, train, file_rows, c.name.casefold() in kept) for c in columns]
    cells = len(columns[0].values) * max(uses.count(Use.CATEGORY), 1) if columns else 1
    most = int(np.clip(INDICATOR_CELLS // cells, 2, MOST_LEVELS))
    encodings = []
    for column, use in zip(columns, uses, strict=True):
        gaps = int(np.isnan(column.values)[train].sum())
        levels, pooled = _levels(column, train, most) if use == Use.CATEGORY else ((), 0)
        encodings.append(Encoded(column.name, use, gaps, levels, pooled))
    return encodings


def _use(column: Column, train: Ints, file_rows: int, keep: bool) -> Use:
    values = column.values[train]
    present = values[~np.isnan(values)]
    blank_is_level = column.kind == Kind.TEXT and len(present) < len(values)
    if not len(present) or (np.ptp(present) == 0 and not blank_is_level):
        return Use.CONSTANT
    if column.kind == Kind.TEXT:
        unique = len(np.unique(present)) > MOSTLY_UNIQUE * len(present)
        return Use.IDENTIFIER if unique and len(present) > 1 and not keep else Use.CATEGORY
    if column.kind != Kind.NUMBER:
        return Use.DATE
    if keep or (present != np.round(present)).any():
        return Use.NUMBER
    whole = column.values[:file_rows]
    counts_rows = whole[0] in (0, 1) and (np.diff(whole) == 1).all()
    counts_rows = counts_rows and not TIME_WORD.search(column.name)
    named = ID_WORD.search(column.name) and len(np.unique(present)) > MOSTLY_UNIQUE * len(present)
    return Use.IDENTIFIER if counts_rows or named else Use.NUMBER


def _codes(column: Column, rows: Ints) -> Ints:
    return np.nan_to_num(column.values[rows], nan=len(column.levels)).astype(np.int64)


def _levels(column: Column, train: Ints, most: int) -> tuple[tuple[str, ...], int]:
    counts = np.bincount(_codes(column, train))
    common = np.argsort(-counts, kind="stable")[: min(most, int((counts > 1).sum()))]
    names = (*column.levels, "")
    return tuple(names[code] for code in sorted(common)), int((counts > 0).sum()) - len(common)


def encode(columns: Sequence[Column], encodings: Sequence[Encoded], rows: Ints) -> Floats:
    """Gaps in numbers stay NaN, for each fold to fill from its own rows."""
    *starts, width = np.cumsum([0, *(encoding.width for encoding in encodings)])
    X = np.zeros((len(rows), width))
    measured = []
    for column, encoding, start in zip(columns, encodings, starts, strict=True):
        if encoding.use == Use.CATEGORY:
            position = {level: j for j, level in enumerate(encoding.levels)}
            slots = [position.get(level, len(position)) for level in (*column.levels, "")]
            slot = np.array(slots)[_codes(column, rows)]
            known = np.flatnonzero(slot < encoding.width)
            X[known, start + slot[known]] = 1
        elif encoding.width:
            measured.append(
                (start, column.values / DAY if encoding.use == Use.DATE else column.values)
            )
    for first in range(0, len(rows), BLOCK):  # columns become rows a cacheful at a time
        block, picked = X[first : first + BLOCK], rows[first : first + BLOCK]
        for start, values in measured:
            block[:, start] = values[picked]
    return X
