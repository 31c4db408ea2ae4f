"""The worst relative error in cross-validated MSE, against 150-digit arithmetic."""

import warnings

import numpy as np

from benchmarks.numerics import generated, ours
from benchmarks.peers import PEERS, grid_search
from benchmarks.timing import header, row
from tests.reference import cross_validate_precisely, hard_cases

LAMBDAS, FOLDS = np.array([0, 1e-3, 0.5, 1, 25, 150]), 3


def main() -> None:
    routes = {"Workings": ours, **PEERS, "`GridSearchCV`": grid_search}
    header("Data", *routes)
    for name, (X, y) in ({"ordinary": generated(80, 8)} | hard_cases(seed=1)).items():
        exact, errors = cross_validate_precisely(X, y, LAMBDAS, FOLDS), []
        for route in routes.values():
            try:
                with warnings.catch_warnings(action="ignore"):
                    errors.append(f"{np.abs(route(X, y, LAMBDAS, FOLDS) / exact - 1).max():.0e}")
            except (ValueError, RuntimeError):
                errors.append("fails")
        row(name.capitalize(), *errors)
