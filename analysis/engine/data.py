"""The `data` that a part is given: its files, as columns, sheets or bytes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.errors import Problem, suggestion
from analysis.inputs.arrow import release_memory
from analysis.inputs.kinds import read_column
from analysis.inputs.sheet import NoSuchName, Sheet, no_column, read_sheet
from analysis.inputs.sources import InputRecord, Source
from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Kind


@dataclass(frozen=True, eq=False)
class Columns(Mapping[str, np.ndarray]):
    """One table, as a mapping from each column's name to an array of shape (n,).

    Numbers are floats, text is `str` and timestamps are `datetime64`, with NaN, "" or NaT for a
    missing value. Names match in any letter case. `pandas.DataFrame(dict(columns))` gives a frame.
    """

    sheet: Sheet
    data: "Data"

    def __iter__(self) -> Iterator[str]:
        return iter(self.sheet.columns)

    def __len__(self) -> int:
        return len(self.sheet.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        column = self.data.column([(self.sheet, self.sheet.require(name))])
        if column.kind is Kind.TEXT:
            codes = np.nan_to_num(column.values, nan=-1).astype(int)
            return np.array([*column.levels, ""])[codes]
        return column.values.copy() if column.kind is Kind.NUMBER else column.values.astype("M8[s]")

    def matrix(self, names: Sequence[str]) -> Floats:
        """These columns as an array of shape (n, len(names)). Every cell must hold a number."""
        return np.column_stack([self.sheet.numbers(self.sheet.require(name)) for name in names])


@dataclass(frozen=True, eq=False)
class Data(Mapping[str, Columns]):
    """The files that a part declared, as a mapping from each name to that table's `Columns`.

    The report lists every table that is read through it, with the notes of its sheet.

    Attributes:
        files: The files that were found, by declared name.
        categories: The columns that the settings declare to be categories.
        optional_columns: The columns that the settings may name although no table has them.
        numeric_columns: The columns in which the settings make a gap of whatever is not a number.
    """

    files: Mapping[str, Source]
    categories: Sequence[str] = ()
    optional_columns: Sequence[str] = ()
    numeric_columns: Sequence[str] = ()
    _sheets: dict[str, Sheet] = field(default_factory=dict, init=False)
    _released: dict[str, InputRecord] = field(default_factory=dict, init=False)
    _indexed: set[str] = field(default_factory=set, init=False)  # These were read as `data[name]`.

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, name: str) -> Columns:
        self._indexed.add(name)
        return Columns(self._sheets.get(name) or self.sheet(name, one_column=True), self)

    @staticmethod
    def is_called(filename: str, declared: str) -> bool:
        """Whether `filename` is the file with the `declared` name, as `A.xlsx` is `a.csv`."""
        return Source.of_bytes(filename, b"").is_called(declared)

    def sheet(
        self,
        name: str,
        expected: Collection[str] = (),
        one_column: bool = False,
        every_row: bool = False,
    ) -> Sheet:
        """Read a table as cells of text.

        Args:
            name: The declared name of the file.
            expected: Names that mark a row as the header, where the layout leaves a doubt.
            one_column: Whether a single column is a table, and not a sign of an unknown separator.
            every_row: Whether empty rows are kept too, as they must be among rows to predict.

        Raises:
            Problem: The file holds no table, or its rows or names are faulty or ambiguous.
        """
        self._sheets[name] = read_sheet(self._source(name), expected, one_column, every_row)
        return self._sheets[name]

    def column(self, places: Sequence[tuple[Sheet, str]]) -> Column:
        """Read one column down several sheets, so that they agree on its type and its levels.

        Args:
            places: Each sheet, with its own name for the column. Notes go to the first.

        Returns:
            Its `name`, `kind` and `levels`, and the `values` of one sheet after another as floats.

        Raises:
            Problem: A cell is unlike the rest, or could be read in two ways.
        """
        return read_column(places, self.categories, self.numeric_columns)

    def release(self) -> None:
        """Free the sheets read so far. The report keeps their notes as they are now."""
        self._released.update(self._records())
        self._sheets.clear()
        self._indexed.clear()
        release_memory()

    def records(self) -> list[InputRecord]:
        """What was read from each table, in order. A category that matches no column is refused."""
        return list(self._records().values())

    def _records(self) -> dict[str, InputRecord]:
        if self._indexed:
            self.refuse_unmatched([s for name, s in self._sheets.items() if name in self._indexed])
        return self._released | {name: sheet.record for name, sheet in self._sheets.items()}

    def content(self, name: str) -> bytes:
        """The bytes of the file with this declared `name`, for one that is not a table."""
        return self._source(name).content

    def refuse_unmatched(self, sheets: Sequence[Sheet], **settings: Sequence[str]) -> None:
        """Raise Problem if a setting names a column that none of the `sheets` has.

        Args:
            sheets: The tables to look in.
            settings: The names under each of the part's own settings.
        """
        general = {"categories": self.categories, "numeric_columns": self.numeric_columns}
        for setting, names in (general | settings).items():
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
