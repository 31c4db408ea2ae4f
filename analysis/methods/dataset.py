"""Training and test rows of one regression problem."""

from dataclasses import dataclass

from analysis.methods.arrays import Floats, Matrix


@dataclass(frozen=True)
class Dataset:
    """A regression problem with d features.

    Attributes:
        name: What the report calls it.
        X: The training rows, (n, d), dense or sparse.
        y: Their labels, (n,).
        X_test: The test rows, (m, d).
        y_test: Their labels, (m,).
    """

    name: str
    X: Matrix
    y: Floats
    X_test: Matrix
    y_test: Floats
