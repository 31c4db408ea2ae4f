"""Training and test rows of one regression problem."""

from dataclasses import dataclass

from analysis.methods.arrays import Floats


@dataclass(frozen=True)
class Dataset:
    name: str
    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats
