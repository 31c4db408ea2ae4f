"""Makes each student's competition files. All get the same rows, so that scores compare."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis import Data, Sheet, progress, to_csv
from analysis.parts.tabular.competition.files import features_of, labels_for
from analysis.parts.tabular.competition.names import COMPETITION_FILES, TEST_LABELS

HELD_OUT = 0.2  # Without test labels, this share of the labelled rows becomes the test rows.


def deal(data: Data, rng: np.random.Generator) -> Callable[[np.random.Generator], dict[str, bytes]]:
    """Each student's test rows have their own ids and order, so copied predictions do not fit.

    The hidden labels keep one order for all, in which the leaderboard compares them.
    """
    train, labelled, test = (data.sheet(name, ["id"]) for name in COMPETITION_FILES)
    names = features_of(train)
    label, labels = labels_for(train, labelled)
    rows = _lines([(train, name) for name in names], train)
    if TEST_LABELS in data.files:
        hidden = labels_for(test, data.sheet(TEST_LABELS, ["id"]))[1]
        rows = pa.concat_arrays([rows, _lines(train.align(test, names), train)])
        is_test = np.arange(len(rows)) >= len(labels)
        labels = np.concatenate([labels, hidden])
    else:
        progress.log.warning(
            f"There is no {TEST_LABELS}, so a secret fifth of the labelled rows is issued as the "
            f"test rows, in place of {test.source.name}."
        )
        is_test = rng.permutation(len(labels)) < HELD_OUT * len(labels)
    known = ~np.isnan(labels)
    training, testing = np.flatnonzero(known & ~is_test), np.flatnonzero(known & is_test)
    delimiter = _delimiter(train)
    header = delimiter.join(_quoted(pa.array(["id", *names]), delimiter).to_pylist())
    numbers = pa.array(labels).cast(pa.string())
    label_header = to_csv([["id", label]], verbatim=True).decode().strip()

    def files(rng: np.random.Generator) -> dict[str, bytes]:
        first = 10 ** (len(str(len(labels))) + 2)
        ids = pa.array(first + rng.choice(9 * first, len(labels), replace=False)).cast(pa.string())

        def table(header: str, cells: pa.Array, delimiter: str, chosen: np.ndarray) -> bytes:
            lines = pc.binary_join_element_wise(ids.take(chosen), cells.take(chosen), delimiter)
            return "\n".join([header, *lines.to_pylist(), ""]).encode()

        made = (
            table(header, rows, delimiter, training),
            table(label_header, numbers, ",", training),
            table(header, rows, delimiter, rng.permutation(testing)),
            table(label_header, numbers, ",", testing),
        )
        return dict(zip((*COMPETITION_FILES, TEST_LABELS), made, strict=True))

    return files


def _delimiter(sheet: Sheet) -> str:
    """A semicolon is kept, since it tells how to read a comma in a number."""
    return ";" if sheet.delimiter == ";" else ","


def _lines(columns: list[tuple[Sheet, str]], like: Sheet) -> pa.Array:
    """Each row's features as one line of text, with every cell as it was written."""
    cells = (_quoted(sheet.columns[name], _delimiter(like)) for sheet, name in columns)
    return pc.binary_join_element_wise(*cells, _delimiter(like)).combine_chunks()


def _quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f'["{delimiter}\r\n]'), in_quotes, cells)
