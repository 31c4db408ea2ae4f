"""Training and test rows of one regression problem."""

from dataclasses import dataclass

from analysis.methods.arrays import Floats, Matrix


@dataclass(frozen=True)
class Dataset:
    name: str
    X: Matrix
    y: Floats
    X_test: Matrix
    y_test: Floats
