"""A small table, and shorthand for reading one, for the tests of the readers."""

import numpy as np

from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import Source

VALUES = [[10.5, 5.25, 7.75], [11.5, -5.5, 5.95], [9.25, 4.02, 6.79], [7.39, 3.89, 3.73]]
NAMES = ["a", "b", "y"]


def read(content, name="t.csv", expected=()):
    content = content.encode() if isinstance(content, str) else content
    return read_sheet(Source.of_bytes(name, content), expected)


def cells(sheet):
    return {name: column.to_pylist() for name, column in sheet.columns.items()}


def matrix(sheet):
    return np.column_stack([sheet.numbers(name) for name in sheet.columns])


def rows(pattern="{},{},{}"):
    return "".join(pattern.format(*row, n=n) + "\n" for n, row in enumerate(VALUES, 1))
