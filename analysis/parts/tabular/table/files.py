"""Reads a user's own table, with any test file and rows to predict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from analysis import Data, Problem, Sheet, formats, progress
from analysis.methods.arrays import Floats
from analysis.methods.columns import Examples, take
from analysis.methods.identifiers import ID_WORD
from analysis.methods.screening.screen import AUTO
from analysis.parts.tabular.inputs import LabelledFile, NewRows, TableData, column_options

YES, NO = ("yes", "true", "y"), ("no", "false", "n")
NO_ANSWER = ("", "na", "n/a", "nan", "?")


@dataclass(frozen=True)
class OwnTable(TableData):
    to_predict: Sheet | None = None  # It has the ignored columns too, so that ids can be copied.
    yes: str = ""  # Of a target's two words, this one counts as 1.


def read_table(
    data: Data, target: str, ignore: Sequence[str], keep: Sequence[str], group: str, time: str
) -> OwnTable:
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
    labels, yes = _targets(data, places.pop(label))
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
    return OwnTable(
        target=label,
        train=labelled[0],
        test=labelled[1] if test else None,
        new=NewRows(new.source.filename, by_file[-1]) if new else None,
        options=options,
        to_predict=as_written,
        yes=yes,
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


def id_cells(new: Sheet, identifiers: Sequence[str]) -> dict[str, list[str]]:
    """The columns that name the new rows: those read as `identifiers`, and those so called."""
    wanted = {name.casefold() for name in identifiers}
    named = (n for n in new.columns if n.casefold() in wanted or ID_WORD.search(n))
    return {name: new.cells(name) for name in named}


def _other_files(data: Data, train: Sheet, label: str) -> tuple[Sheet | None, Sheet | None]:
    """The test rows and the rows to predict. A test file without labels is the latter."""
    names = list(train.columns)

    def read(role: str, every_row: bool) -> Sheet | None:
        return data.sheet(role, names, True, every_row) if role in data.files else None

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
    return bool(name and not test.holds_only(name, NO_ANSWER))


def _targets(data: Data, places: Sequence[tuple[Sheet, str]]) -> tuple[list[Floats], str]:
    """Each file's labels and, if they are two words, the one that counts as 1."""
    sheet, name = places[0]
    if name in map(sheet.find, data.numeric_columns):
        return [_refuse_empty(*place, data.column([place]).values) for place in places], ""
    parsed = sheet.parse(name)
    if not (parsed.words.any() and np.isnan(parsed.values).all()):
        return [_refuse_empty(s, n, s.numbers(n, allow_missing=True)) for s, n in places], ""
    column = data.column(places)
    meanings = np.array([*map(_word, column.levels), ""])
    words = meanings[np.nan_to_num(column.values, nan=-1).astype(int) if column.levels else []]
    counts = Counter(words[words != ""].tolist())
    if not 0 < len(counts) < 3:
        rarest = np.argmax(words[: len(sheet)] == counts.most_common()[-1][0]) if counts else 0
        cause = f"is one of {len(counts) or 'many'} words. Choose a target of numbers or two words."
        raise sheet.problem(int(rarest), name, cause)
    # The rarer outcome is usually the one of interest, such as fraud or an illness.
    rarer = min(sorted(counts.keys() - {"no"}, reverse=True), key=counts.__getitem__, default="yes")
    yes = "yes" if "yes" in counts else rarer
    written = "" if yes == "yes" else column.levels[meanings.tolist().index(yes)]
    sheet.notes.append(f"Read {name} as 1 for {written or 'yes or true'}, and otherwise as 0.")
    ends = np.cumsum([len(each) for each, _ in places[:-1]], dtype=int)
    by_file = np.split(np.where(words == "", np.nan, words == yes), ends)
    return [_refuse_empty(*p, each) for p, each in zip(places, by_file, strict=True)], written


def _word(cell: str) -> str:
    word = cell.casefold().rstrip(".")
    return "" if word in NO_ANSWER else "yes" if word in YES else "no" if word in NO else word


def _refuse_empty(sheet: Sheet, name: str, values: Floats) -> Floats:
    if (missing := int(np.isnan(values).sum())) == len(values):
        raise Problem(f"{sheet.source.name}: the column {name!r} is empty. Fill it in.")
    if missing:
        sheet.notes.append(f"Skipped rows with no {name}: {missing:,}.")
    return values
