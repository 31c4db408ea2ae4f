"""Reads the competition's three files, and joins them by id."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis import Data, Problem, Sheet, formats
from analysis.methods.arrays import Floats
from analysis.methods.columns import Examples, take
from analysis.methods.screening.screen import AUTO
from analysis.parts.tabular.competition.names import COMPETITION_FILES
from analysis.parts.tabular.inputs import LabelledFile, NewRows, TableData, column_options

MINIMUM_ROWS = 30


@dataclass(frozen=True)
class CompetitionData(TableData):
    id_name: str = "id"
    test_ids: Sequence[str] = ()  # They are exactly as written.


def read_competition(
    data: Data, keep: Sequence[str] = (), group: str = "", time: str = AUTO
) -> CompetitionData:
    """The labelled rows, in the order of the training file, and the rows to predict."""
    train, labelled, test = (data.sheet(name, ["id"]) for name in COMPETITION_FILES)
    data.refuse_unmatched([train])
    names, test_ids = features_of(train), _ids(test)
    label, labels = labels_for(train, labelled)
    usable = np.flatnonzero(~np.isnan(labels))
    if unlabelled := len(labels) - len(usable):
        labelled.notes.append(f"Skipped rows with no label: {unlabelled:,}.")

    if len(usable) < MINIMUM_ROWS:
        raise Problem(
            f"{train.source.name} has {len(usable)} labelled rows. "
            f"At least {MINIMUM_ROWS} are needed, so that some can be held out for the score."
        )

    options = column_options(data, train, label, keep, group, time)
    if train.find("id") in (options.group, options.time):
        raise Problem("The id only names a row, so it cannot stand under `group` or `time`.")
    columns = [
        data.column([(train, name), place])
        for name, place in zip(names, train.align(test, names), strict=True)
    ]
    examples = Examples([column.take(usable) for column in columns], labels[usable])
    return CompetitionData(
        target=label,
        train=LabelledFile(train.source.filename, examples, train.row_numbers[usable]),
        new=NewRows(test.source.filename, take(columns, slice(len(train), None))),
        options=options,
        id_name=test.find("id") or "id",
        test_ids=test_ids.to_pylist(),
    )


def features_of(examples: Sheet) -> list[str]:
    """The names of the columns besides the id."""
    if not (names := [name for name in examples.columns if name != examples.find("id")]):
        raise Problem(f"{examples.source.name} has no column besides id. Add the features.")
    return names


def labels_for(examples: Sheet, labelled: Sheet) -> tuple[str, Floats]:
    """The label's name, and its value in each of the `examples`, with NaN if it is missing."""
    ids, label_ids = (_ids(sheet, for_joining=True) for sheet in (examples, labelled))
    others = [name for name in labelled.columns if name != labelled.find("id")]
    if len(others) != 1:
        raise Problem(
            f"{labelled.source.name} must have the columns id and one label, "
            f"and has {formats.quoted(list(labelled.columns))}."
        )
    _refuse_unmatched(examples, ids, labelled, label_ids)
    _refuse_unmatched(labelled, label_ids, examples, ids)
    rows = pc.index_in(ids, label_ids).to_numpy()
    return others[0], labelled.numbers(others[0], allow_missing=True)[rows]


def _ids(sheet: Sheet, for_joining: bool = False) -> pa.ChunkedArray:
    if not (name := sheet.find("id")):
        raise Problem(f"{sheet.source.name} has no column called id. Give it a header with one.")
    ids = sheet.columns[name]
    if for_joining:  # pandas writes 7 as 7.0 once a column has held a missing value.
        ids = pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")
    if (row := pc.index(ids, "").as_py()) >= 0:
        raise sheet.problem(row, name, "holds no id. Fill it in.")
    counts = pc.value_counts(ids)
    if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)).to_pylist():
        raise Problem(
            f"{sheet.source.name} repeats the ids {formats.quoted(repeated)}. Keep one row each."
        )
    return ids


def _refuse_unmatched(
    sheet: Sheet, ids: pa.ChunkedArray, other: Sheet, other_ids: pa.ChunkedArray
) -> None:
    if unmatched := ids.filter(pc.invert(pc.is_in(ids, other_ids))).to_pylist():
        raise Problem(
            f"{sheet.source.name} has ids that {other.source.name} lacks: "
            f"{formats.quoted(unmatched)}. Both files must list the same ids, written the same way."
        )
