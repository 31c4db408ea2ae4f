"""The inputs of a table's study: its settings, the table, a test file and rows to predict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from analysis import Data, Problem, Sheet, formats, progress
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, take
from analysis.methods.identifiers import ID_WORD
from analysis.methods.intercept import Intercept
from analysis.methods.screening.screen import AUTO, ColumnOptions
from analysis.methods.target import Loss
from analysis.parts.tabular.column_options import column_options

ANSWERS = {"yes": 1.0, "true": 1.0, "y": 1.0, "no": 0.0, "false": 0.0, "n": 0.0}
NO_ANSWER = ("", "na", "n/a", "nan")


@dataclass(frozen=True)
class TableSettings:
    """A value of None is chosen from the data."""

    lambdas: Sequence[float] | None = None
    folds: int = 10
    repeats: int | None = None
    intercept: Intercept = "free"
    scale: bool = True
    shuffle: bool = True
    holdout: float = 0.2
    loss: Loss = "squared"
    is_quick: bool = False  # The quick study leaves out the ensemble.


@dataclass(frozen=True)
class LabelledFile:
    """One file's rows, with NaN for a missing label."""

    name: str
    examples: Examples
    row_numbers: Ints  # They are as a spreadsheet shows them.


@dataclass(frozen=True)
class NewRows:
    """The rows to predict."""

    name: str
    columns: Sequence[Column]
    sheet: Sheet  # It has the ignored columns too, so that ids can be copied from it.


@dataclass(frozen=True)
class TableData:
    """Every file has the same columns in the same order, with the same codes for text."""

    target: str
    train: LabelledFile
    test: LabelledFile | None = None
    new: NewRows | None = None
    options: ColumnOptions = field(default_factory=ColumnOptions)

    @property
    def name(self) -> str:
        return self.train.name


def read_table(
    data: Data, target: str, ignore: Sequence[str], keep: Sequence[str], group: str, time: str
) -> TableData:
    """The files, without the columns to `ignore`. A name that matches no column is refused."""
    train = data.sheet("train", [target])
    label = train.require(target)
    test, new = _other_files(data, train, label)
    sheets = [sheet for sheet in (train, test, new) if sheet]
    data.refuse_unmatched(sheets, ignore=ignore)
    options = column_options(data, train, label, keep, group, time)
    as_written = replace(new, columns=dict(new.columns)) if new else None
    for sheet in sheets:
        _skip(sheet, ignore, needed=[label, options.group])
    if options.time not in (AUTO, "", *train.columns):
        raise Problem(f"{options.time!r} stands under both `time` and `ignore`. Remove one.")
    if not (names := [name for name in train.columns if name != label]):
        raise nothing_to_use(train.source.filename, label)

    places = {name: [(train, name)] for name in train.columns}
    if test:
        for name, match in zip(places, train.match_columns(test, list(places)), strict=True):
            places[name].append((test, match))
    labels = [_targets(*place) for place in places.pop(label)]
    if new:
        for name, place in zip(names, train.align(new, names), strict=True):
            places[name].append(place)
    columns = [
        data.column(each) for each in progress.tracked(places.values(), "Reading the columns")
    ]

    ends = np.cumsum([0, *map(len, sheets)])
    by_file = [take(columns, slice(start, end)) for start, end in pairwise(ends)]
    labelled = [
        LabelledFile(sheet.source.filename, Examples(predictors, y), sheet.row_numbers)
        for sheet, predictors, y in zip(sheets, by_file, labels, strict=False)
    ]
    return TableData(
        target=label,
        train=labelled[0],
        test=labelled[1] if test else None,
        new=NewRows(as_written.source.filename, by_file[-1], as_written) if as_written else None,
        options=options,
    )


def _skip(sheet: Sheet, ignore: Sequence[str], needed: Sequence[str]) -> None:
    kept = {sheet.find(name) for name in needed if name}
    for name in filter(None, map(sheet.find, ignore)):
        if name not in kept and name in sheet.columns:
            sheet.skip(name, f"{name}, as the settings ask")


def nothing_to_use(file: str, target: str) -> Problem:
    return Problem(
        f"{file} has nothing to predict {target!r} from: every other column is constant, an "
        "identifier or set aside. Add a column of measurements."
    )


def id_cells(new: NewRows, identifiers: Sequence[str]) -> dict[str, list[str]]:
    """The columns that name the new rows: those read as `identifiers`, and those so called."""
    wanted = {name.casefold() for name in identifiers}
    named = (n for n in new.sheet.columns if n.casefold() in wanted or ID_WORD.search(n))
    return {name: new.sheet.cells(name) for name in named}


def _other_files(data: Data, train: Sheet, label: str) -> tuple[Sheet | None, Sheet | None]:
    """The test rows and the rows to predict. A test file without labels is the latter."""
    names = list(train.columns)

    def read(role: str, every_row: bool) -> Sheet | None:
        return data.sheet(role, names, names, every_row) if role in data.files else None

    test, new = read("test", every_row=False), read("predict", every_row=True)
    if not test or _has_labels(train, test, label):
        return test, new
    if new:
        files = formats.quoted([test.source.name, new.source.name])
        raise Problem(f"{test.source.name} has no values of {label!r}. Of {files}, give only one.")
    return None, read("test", every_row=True)


def _has_labels(train: Sheet, test: Sheet, label: str) -> bool:
    if not (train.has_header and test.has_header):
        return len(test.columns) != len(train.columns) - 1
    name = test.find(label)
    return bool(name and not test.holds_only(name, [*NO_ANSWER, "?"]))


def _targets(sheet: Sheet, name: str) -> Floats:
    if sheet.holds_only(name, [*NO_ANSWER, *ANSWERS]):
        values = np.array([ANSWERS.get(cell.lower(), np.nan) for cell in sheet.cells(name)])
        sheet.notes.append(f"Read {name} as 1 for yes or true, and 0 for no or false.")
    elif sheet.parse(name).words.all():
        raise sheet.problem(0, name, "is a word, as are the rest. Choose a target of numbers.")
    else:
        values = sheet.numbers(name, allow_missing=True)
    if (missing := int(np.isnan(values).sum())) == len(values):
        raise Problem(f"{sheet.source.name}: the column {name!r} is empty. Fill it in.")
    if missing:
        sheet.notes.append(f"Skipped rows with no {name}: {missing:,}.")
    return values
