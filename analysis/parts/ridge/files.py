"""Reads the course's data files, and writes the files that a student hands in."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis import Data, Problem, Sheet, to_csv
from analysis.methods.arrays import Floats
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.answers import whole
from analysis.parts.ridge.plan import COURSE, IMPLEMENTATION, Plan, Shape
from analysis.parts.ridge.result import RidgeResult

DRIVER = Path(__file__).parent / "program" / "driver.py"


@dataclass(frozen=True)
class CourseData:
    datasets: dict[str, Dataset]
    headers: dict[str, list[str]]  # These are the training files', with the label last.


def read_course(data: Data, plan: Plan = COURSE) -> CourseData:
    """Read the plan's sets and cut its subsets. A file must have the shape that its name says."""
    datasets, headers = {}, {}
    for shape in plan.sets:
        train, test = _read(data, shape.train_file, shape), _read(data, shape.test_file, shape)
        names = _label_last(train)
        by_name = train.has_header and test.has_header
        test_names = train.match_columns(test, names) if by_name else _label_last(test)
        datasets[shape.name] = Dataset(shape.name, *_X_y(train, names), *_X_y(test, test_names))
        if len(train) != shape.rows:
            raise Problem(
                f"{train.source.name} has {len(train):,} rows, and its name says {shape.rows:,}. "
                "Use the course's file as it was issued."
            )
        headers[shape.name] = names if train.has_header else shape.header
        train.notes += [
            f"Did not read {data.files[cut.train_file].name}: it is made afresh from this file."
            for cut in plan.families.get(shape, ())
            if cut.train_file in data.files
        ]
    for cut in plan.subsets:
        parent, first = datasets[cut.origin.name], slice(cut.rows)
        datasets[cut.name] = replace(parent, name=cut.name, X=parent.X[first], y=parent.y[first])
    return CourseData(datasets, headers)


def _read(data: Data, file: str, shape: Shape) -> Sheet:
    sheet = data.sheet(file, expected=["y"])
    first, features = next(iter(sheet.columns)), shape.features
    if len(sheet.columns) == features + 2 and sheet.counts_rows(first):
        sheet.skip(first, f"{first}, which numbers the rows")
    if len(sheet.columns) != features + 1:
        odd = sorted(set(shape.header) ^ {name.lower() for name in sheet.columns})
        raise Problem(
            f"{sheet.source.name} has {len(sheet.columns)} columns, and its name says {features} "
            f"features and a label. Give it the columns x1 to x{features} and y"
            + (f"; it differs in {', '.join(odd)}." if len(odd) <= 5 else ".")
        )
    return sheet


def _label_last(sheet: Sheet) -> list[str]:
    label = sheet.find("y") or list(sheet.columns)[-1]
    return [*(name for name in sheet.columns if name != label), label]


def _X_y(sheet: Sheet, names: list[str]) -> tuple[Floats, Floats]:
    table = np.column_stack([sheet.numbers(name) for name in names])
    return table[:, :-1].copy(), table[:, -1]


def as_csv(header: list[str], X: Floats, y: Floats) -> bytes:
    return to_csv([header, *np.column_stack([X, y]).tolist()])


def hand_in(ridge: RidgeResult, data: Data) -> dict[str, bytes]:
    """A small program that runs by itself, with its data as plain CSV, whatever form that had."""
    files, plan = {}, ridge.plan
    datasets = read_course(data, plan).datasets
    for shape in plan.all:
        rows = datasets[shape.name]
        files[f"data/{shape.train_file}"] = as_csv(shape.header, rows.X, rows.y)
        files[f"data/{shape.test_file}"] = as_csv(shape.header, rows.X_test, rows.y_test)
    settings = {
        "datasets": {shape.name: (shape.train_file, shape.test_file) for shape in plan.all},
        "lambdas": list(map(whole, ridge.method.lambdas)),
        "folds": ridge.method.folds,
        "zoomed": [shape.name for shape in plan.scarce],
        "zoom_start": ridge.zoom_start,
        "curve_dataset": plan.curve_set.name,
        "curve_lambdas": [whole(curve.penalty) for curve in ridge.learning.curves],
        "sizes": ridge.learning.sizes.tolist(),
        "repeats": ridge.learning.repeats,
        "seed": ridge.seed,
    }
    lines = ",\n".join(
        f" {json.dumps(key)}: {json.dumps(value)}" for key, value in settings.items()
    )
    return files | {
        IMPLEMENTATION: ridge.listing.source.encode(),
        "analysis.py": DRIVER.read_bytes(),
        "settings.json": f"{{\n{lines}\n}}\n".encode(),
    }
