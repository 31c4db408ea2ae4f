"""The ridge data sets, from the course's files."""

from dataclasses import dataclass, replace

import numpy as np

from analysis import Data, Problem, Sheet
from analysis.methods.dataset import Dataset
from analysis.parts.ridge.plan import COURSE, Plan


@dataclass(frozen=True)
class Course:
    datasets: dict[str, Dataset]
    headers: dict[str, list[str]]  # These are the training files', with the label last.


def read_course(data: Data, plan: Plan = COURSE) -> Course:
    """Read the plan's sets and cut its subsets. A file must have the shape that its name says."""
    datasets, headers = {}, {}
    for shape in plan.sets:
        pair, rows, features = shape.name, shape.rows, shape.features
        train, test = (_read(data, file, features) for file in (shape.train_file, shape.test_file))
        names = _label_last(train)
        by_name = train.has_header and test.has_header
        test_names = train.match_columns(test, names) if by_name else _label_last(test)
        A = np.column_stack([train.numbers(name) for name in names])
        B = np.column_stack([test.numbers(name) for name in test_names])
        if len(train) != rows:
            raise Problem(
                f"{train.source.name} has {len(train):,} rows, and its name says {rows:,}. "
                "Use the course's file as it was issued."
            )
        datasets[pair] = Dataset(pair, A[:, :-1].copy(), A[:, -1], B[:, :-1].copy(), B[:, -1])
        usual = [*(f"x{j + 1}" for j in range(features)), "y"]
        headers[pair] = names if train.has_header else usual
        train.notes += [
            f"Did not read {data.files[cut.train_file].name}: it is made afresh from this file."
            for cut in plan.families.get(shape, ())
            if cut.train_file in data.files
        ]
    for cut in plan.subsets:
        whole, first = datasets[cut.origin.name], slice(cut.rows)
        datasets[cut.name] = replace(whole, name=cut.name, X=whole.X[first], y=whole.y[first])
    return Course(datasets, headers)


def _read(data: Data, file: str, features: int) -> Sheet:
    sheet = data.sheet(file, expected=["y"])
    first = next(iter(sheet.columns))
    if len(sheet.columns) == features + 2 and sheet.counts_rows(first):
        sheet.skip(first, f"{first}, which numbers the rows")
    if len(sheet.columns) != features + 1:
        usual = {*(f"x{j + 1}" for j in range(features)), "y"}
        odd = sorted(usual ^ {name.lower() for name in sheet.columns})
        raise Problem(
            f"{sheet.source.name} has {len(sheet.columns)} columns, and its name says {features} "
            f"features and a label. Give it the columns x1 to x{features} and y"
            + (f"; it differs in {', '.join(odd)}." if len(odd) <= 5 else ".")
        )
    return sheet


def _label_last(sheet: Sheet) -> list[str]:
    label = sheet.find("y") or list(sheet.columns)[-1]
    return [*(name for name in sheet.columns if name != label), label]
