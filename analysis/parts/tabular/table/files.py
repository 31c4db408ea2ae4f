"""Reads a user's table, with any test file and any rows to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.engine.data import Data, no_column
from analysis.errors import Problem
from analysis.formats import quoted
from analysis.inputs.arrow import texts
from analysis.inputs.kinds import read_column
from analysis.inputs.record import InputRecord
from analysis.inputs.sheet import Sheet, aligned
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, take
from analysis.methods.identifiers import ID_WORD
from analysis.methods.screening.screen import Wishes
from analysis.parts.tabular.column_options import wishes_for
from analysis.progress import tracked

ANSWERS = {"yes": 1.0, "true": 1.0, "y": 1.0, "no": 0.0, "false": 0.0, "n": 0.0}
NO_ANSWER = ("", "na", "n/a", "nan")


@dataclass(frozen=True)
class Labelled:
    """One file's rows, with NaN for a missing label."""

    name: str
    examples: Examples
    row_numbers: Ints  # They are as a spreadsheet shows them.


@dataclass(frozen=True)
class NewRows:
    """The rows to predict."""

    name: str
    columns: Sequence[Column]
    cells: Mapping[str, pa.ChunkedArray]  # The columns are as written, so that ids can be copied.


@dataclass(frozen=True)
class OwnTable:
    """Every file has the same columns in the same order, with the same codes for text."""

    target: str
    train: Labelled
    test: Labelled | None = None
    new: NewRows | None = None
    wishes: Wishes = field(default_factory=Wishes)
    records: tuple[InputRecord, ...] = ()

    @property
    def name(self) -> str:
        return self.train.name


def read_table(
    data: Data, target: str, ignore: Sequence[str], keep: Sequence[str], group: str, time: str
) -> OwnTable:
    """The files, without the columns to `ignore`. A name that matches no column is refused."""
    train = data.sheet("train", [target])
    if not (label := train.find(target)):
        raise no_column(target, [train])
    test, new = _other_files(data, train, label)
    sheets = [sheet for sheet in (train, test, new) if sheet]
    data.refuse_unmatched(sheets, ignore=ignore)
    wishes = wishes_for(data, train, label, keep, group, time)
    cells = dict(new.columns) if new else {}
    for sheet in sheets:
        needed = {sheet.find(name) for name in (label, wishes.group) if name}
        for name in filter(None, map(sheet.find, ignore)):
            if name not in needed and name in sheet.columns:
                sheet.skip(name, f"{name}, as the settings ask")
    if wishes.time not in ("auto", "", *train.columns):
        raise Problem(f"{wishes.time!r} stands under both `time` and `ignore`. Remove one.")

    names = [name for name in train.columns if name != label]
    if not names:
        raise nothing_to_use(train.source.filename, label)
    spellings = [
        list(train.columns),
        *([train.match_columns(test, list(train.columns))] if test else []),
    ]
    places = {
        name: [(sheet, own[j]) for sheet, own in zip(sheets, spellings, strict=False)]
        for j, name in enumerate(train.columns)
    }
    labels = [_targets(*place) for place in places.pop(label)]
    for name, place in zip(names, aligned(train, new, names) if new else (), strict=False):
        places[name].append(place)
    columns = [
        read_column(place, data.categories)
        for place in tracked(places.values(), "Reading the columns")
    ]

    ends = np.cumsum([0, *map(len, sheets)])
    parts = [take(columns, slice(*ends[at : at + 2])) for at in range(len(sheets))]
    labelled = [
        Labelled(sheet.source.filename, Examples(own, y), sheet.row_numbers)
        for sheet, own, y in zip(sheets, parts, labels, strict=False)
    ]
    return OwnTable(
        target=label,
        train=labelled[0],
        test=labelled[1] if test else None,
        new=NewRows(new.source.filename, parts[-1], cells) if new else None,
        wishes=wishes,
        records=tuple(sheet.record for sheet in sheets),
    )


def nothing_to_use(file: str, target: str) -> Problem:
    return Problem(
        f"{file} has nothing to predict {target!r} from: every other column is constant, an "
        "identifier or set aside. Add a column of measurements."
    )


def id_cells(new: NewRows, identifiers: Sequence[str]) -> dict[str, list[str]]:
    """The columns that name the new rows: those read as `identifiers`, and those so called."""
    wanted = {name.casefold() for name in identifiers}
    named = (name for name in new.cells if name.casefold() in wanted or ID_WORD.search(name))
    return {name: new.cells[name].to_pylist() for name in named}


def _other_files(data: Data, train: Sheet, label: str) -> tuple[Sheet | None, Sheet | None]:
    """The test rows and the rows to predict. A test file without labels is the latter."""
    names = list(train.columns)

    def read(role: str, every_row: bool) -> Sheet | None:
        return data.sheet(role, names, names, every_row) if role in data.files else None

    test, new = read("test", every_row=False), read("predict", every_row=True)
    if not test or _has_labels(train, test, label):
        return test, new
    if new:
        files = quoted([test.source.name, new.source.name])
        raise Problem(f"{test.source.name} has no values of {label!r}. Of {files}, give only one.")
    return None, read("test", every_row=True)


def _has_labels(train: Sheet, test: Sheet, label: str) -> bool:
    if not (train.has_header and test.has_header):
        return len(test.columns) != len(train.columns) - 1
    name = test.find(label)
    return bool(name and not pc.all(pc.is_in(_lower(test, name), texts([*NO_ANSWER, "?"]))).as_py())


def _lower(sheet: Sheet, name: str) -> pa.ChunkedArray:
    return pc.utf8_lower(sheet.columns[name])


def _targets(sheet: Sheet, name: str) -> Floats:
    cells = _lower(sheet, name)
    if pc.all(pc.is_in(cells, texts([*NO_ANSWER, *ANSWERS]))).as_py():
        values = np.array([ANSWERS.get(cell, np.nan) for cell in cells.to_pylist()])
        sheet.notes.append(f"Read {name} as 1 for yes or true, and 0 for no or false.")
    elif sheet.parse(name).words.all():
        raise sheet.problem(0, name, "is a word, as are the rest. Choose a target of numbers.")
    else:
        values = sheet.numbers(name, gaps=True)
    if (missing := int(np.isnan(values).sum())) == len(values):
        raise Problem(f"{sheet.source.name}: the column {name!r} is empty. Fill it in.")
    if missing:
        sheet.notes.append(f"Skipped rows with no {name}: {missing:,}.")
    return values
