"""A part's files, as the part sees them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.errors import Problem, suggestion
from analysis.formats import quoted
from analysis.inputs.kinds import read_column
from analysis.inputs.sheet import Sheet, read_sheet
from analysis.inputs.sources import InputRecord, Source
from analysis.methods.arrays import Floats
from analysis.methods.columns import Kind


class NoSuchName(Problem, KeyError):
    """It is a KeyError too, so that `in` and `get` work as they do on a dictionary."""

    __str__ = Problem.__str__


@dataclass(frozen=True, eq=False)
class Columns(Mapping[str, np.ndarray]):
    """One table, as a mapping from each column's name to an array of shape (n,).

    Numbers are floats, with NaN for a gap. Text is `str`, with "" for a gap, and timestamps are
    `datetime64`. Names match in any letter case. `pandas.DataFrame(dict(columns))` gives a frame.
    """

    sheet: Sheet
    categories: Sequence[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.sheet.columns)

    def __len__(self) -> int:
        return len(self.sheet.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        column = read_column([(self.sheet, self._find(name))], self.categories)
        if column.kind is Kind.TEXT:
            codes = np.nan_to_num(column.values, nan=-1).astype(int)
            return np.array([*column.levels, ""])[codes]
        return column.values.copy() if column.kind is Kind.NUMBER else column.values.astype("M8[s]")

    def matrix(self, names: Sequence[str]) -> Floats:
        """These columns as an array of shape (n, len(names)). A word or a gap is refused."""
        return np.column_stack([self.sheet.numbers(self._find(name)) for name in names])

    def _find(self, name: str) -> str:
        if not (found := self.sheet.find(name)):
            raise no_column(name, [self.sheet])
        return found


@dataclass(frozen=True, eq=False)
class Data(Mapping[str, Columns]):
    """The files that a part declared, as a mapping from each name to that table's `Columns`."""

    files: Mapping[str, Source]
    categories: Sequence[str] = ()
    optional_columns: Sequence[str] = ()
    sheets: dict[str, Sheet] = field(default_factory=dict)  # These are the tables read so far.
    indexed: set[str] = field(default_factory=set)  # These were asked for as `data[name]`.

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, name: str) -> Columns:
        self.indexed.add(name)
        return Columns(self.sheets.get(name) or self.sheet(name), self.categories)

    def sheet(
        self,
        name: str,
        expected: Collection[str] = (),
        alone: Collection[str] = (),
        every_row: bool = False,
    ) -> Sheet:
        """Read a table as cells of text. The report lists the file with the sheet's notes.

        Args:
            name: The declared name of the file.
            expected: Names that mark a row as the header, where the layout leaves a doubt.
            alone: Names of columns that may be the file's only one.
            every_row: Whether empty rows are kept too, as they must be among rows to predict.
        """
        self.sheets[name] = read_sheet(self._source(name), expected, alone, every_row)
        return self.sheets[name]

    def records(self) -> list[InputRecord]:
        """What was read from each table, in order. A category that matches no column is refused."""
        if self.indexed:
            self.refuse_unmatched([s for name, s in self.sheets.items() if name in self.indexed])
        return [sheet.record for sheet in self.sheets.values()]

    def content(self, name: str) -> bytes:
        """The bytes of a file, for one that is not a table."""
        return self._source(name).content

    def refuse_unmatched(self, sheets: Sequence[Sheet], **settings: Sequence[str]) -> None:
        """Stop at a name, under `categories` or one of these settings, that no table has."""
        for setting, names in {"categories": self.categories, **settings}.items():
            for name in names:
                if name not in self.optional_columns and not any(s.find(name) for s in sheets):
                    raise Problem(
                        f"{no_column(name, sheets)} The name stands under `{setting}` in "
                        "_quarto.yml. If it is meant for another table, list it under "
                        "workings.optional_columns too."
                    )

    def _source(self, name: str) -> Source:
        if name not in self.files:
            hint = suggestion(name, self.files) or " List it under `files` in `@analysis.part`."
            raise NoSuchName(f"The part has no file called {name!r}.{hint}")
        return self.files[name]


def no_column(name: str, sheets: Sequence[Sheet]) -> Problem:
    """The error for a column that is not there, with the nearest name."""
    names = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    hint = suggestion(name, names) or f" It has {quoted(names, 12)}."
    return NoSuchName(f"{sheets[0].source.name} has no column called {name!r}.{hint}")
