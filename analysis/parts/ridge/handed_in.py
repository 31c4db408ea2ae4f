"""What a student hands in with the PDF: a small program that runs by itself, and its data."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from analysis.exhibits.tables import to_csv
from analysis.methods.ridge.answers import whole
from analysis.parts.ridge.assignment import Ridge
from analysis.parts.ridge.files import read_course
from analysis.parts.ridge.names import IMPLEMENTATION

DRIVER = Path(__file__).parent / "program" / "driver.py"


def files_of(ridge: Ridge, data: Any) -> dict[str, bytes]:
    """The data is written as plain CSV, whatever form it was given in."""
    files, pairs, plan = {}, {}, ridge.plan
    datasets = read_course(data, plan).datasets
    for shape in plan.all:
        name, rows = shape.name, datasets[shape.name]
        pairs[name] = shape.train_file, shape.test_file
        header = [*(f"x{j + 1}" for j in range(rows.X.shape[1])), "y"]
        for file, table in zip(
            pairs[name], [(rows.X, rows.y), (rows.X_test, rows.y_test)], strict=True
        ):
            files[f"data/{file}"] = to_csv([header, *np.column_stack(table).tolist()])
    settings = {
        "datasets": pairs,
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
