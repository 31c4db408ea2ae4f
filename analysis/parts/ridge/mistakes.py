"""Common mistakes in a student's ridge program, each recognised by the numbers that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from analysis import formats
from analysis.methods.arrays import Floats
from analysis.methods.dataset import Dataset
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import Recipe, fit

TOLERANCE = 1e-6  # This is relative.

# A mistake is known by the words that name it to a student. The empty text stands for none.
INTERCEPTS: dict[Intercept, str] = {
    "penalised": "the intercept is penalised",
    "free": "the intercept is not penalised",
    "none": "the intercept is missing",
}
SCALED = "the features are scaled to unit variance"
PENALTIES: dict[str, Callable[[float], float]] = {
    "": lambda rows: 1,
    "λ is multiplied by the number of rows, as when the loss is a mean": lambda rows: rows,
    "λ is divided by the number of rows": lambda rows: 1 / rows,
    "λ is doubled": lambda rows: 2,
    "λ is halved": lambda rows: 0.5,
}
ROOT = "it takes the root of the MSE, which is the RMSE"
MEASURES: dict[str, Callable[[Floats, Any], Floats]] = {
    "": lambda mse, rows: mse,
    "the squared errors are summed, not averaged": lambda mse, rows: mse * rows,
    ROOT: lambda mse, rows: np.sqrt(mse),
    "the MSE is halved": lambda mse, rows: mse / 2,
}
SUMMED_FOLDS = "the folds' errors are summed, not averaged"
ROOT_LAST = "it does so after averaging the folds"
OTHER_FOLDS = (
    "it uses other folds. They must be consecutive rows in file order, not shuffled, "
    "with every row in one fold and the longer folds first"
)
OTHER_SUBSETS = "the subsets are drawn with replacement, or their errors are not averaged"
INVERTED = "it inverts XᵀX, which has no inverse here. At λ = 0, use numpy.linalg.lstsq or pinv"


@dataclass(frozen=True)
class Variant:
    """One way in which a program may work, where `wanted` is the intercept that it should have."""

    wanted: Intercept
    recipe: Recipe
    penalty: str = ""
    measure: str = ""
    over_folds: str = ""

    @cached_property
    def mistakes(self) -> list[str]:
        found = []
        if self.recipe.intercept != self.wanted:
            found.append(INTERCEPTS[self.recipe.intercept])
        if self.recipe.scale:
            found.append(SCALED)
        return found + [words for words in (self.penalty, self.measure, self.over_folds) if words]

    @cached_property
    def cause(self) -> str:
        return formats.joined(self.mistakes)


@cache
def variants(wanted: Intercept, with_folds: bool = False) -> list[Variant]:
    """Every combination of mistakes, with the fewest first. So the first one is right."""
    over_folds = ("", SUMMED_FOLDS, ROOT_LAST) if with_folds else ("",)
    combinations = product(INTERCEPTS, (False, True), PENALTIES, MEASURES, over_folds)
    every = (
        Variant(wanted, Recipe(intercept, scale), *rest) for intercept, scale, *rest in combinations
    )
    every = (each for each in every if each.over_folds != ROOT_LAST or each.measure == ROOT)
    return sorted(every, key=lambda each: len(each.mistakes))


def discrepancy(found: Floats, right: Floats, data: Dataset) -> Floats:
    """How far apart two MSEs are, relative to their size. Two that are only rounding agree."""
    return np.abs(found - right) / (np.abs(right) + 1e-10 * np.mean(data.y**2) + 1e-300)


def cause_in_test_mse(found: Floats, data: Dataset, lambdas: Floats, intercept: Intercept) -> str:
    """The fewest mistakes that would give these test MSEs, or nothing if no known ones would."""

    @cache
    def mse(recipe: Recipe, penalty: str) -> Floats:
        path = fit(data.X, data.y, PENALTIES[penalty](len(data.y)) * lambdas, recipe=recipe)
        return path.mse(data.X_test, data.y_test)

    for each in variants(intercept):
        theirs = MEASURES[each.measure](mse(each.recipe, each.penalty), len(data.y_test))
        if (discrepancy(found, theirs, data) < TOLERANCE).all():
            return each.cause
    return ""


def cause_in_cv(found: Floats, right: Floats, data: Dataset, folds: int) -> str:
    """The likely cause of wrong CV scores, in a program whose fits and MSEs are right."""
    is_sum = (discrepancy(found, folds * right, data) < TOLERANCE).all()
    return SUMMED_FOLDS if is_sum else OTHER_FOLDS
