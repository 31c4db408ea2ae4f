"""For a class: each student's rows, and the numbers of 1a and 2a with every usual slip."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from analysis.engine.part import Sampler
from analysis.exhibits.marks import Mark, mark
from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.dataset import Dataset
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import Recipe, best_index, cross_validate, fit
from analysis.methods.ridge.answers import whole
from analysis.methods.ridge.study import Method, Study, without_rounding
from analysis.parts.ridge import mistakes
from analysis.parts.ridge.experiments import study_each
from analysis.parts.ridge.files import read_course
from analysis.parts.ridge.plan import Plan

HINDSIGHT, VALIDATED = "ridge-1a", "ridge-2a"
CONVENTIONS: dict[Intercept, str] = {
    "penalised": "penalised intercept",
    "free": "free intercept",
    "none": "no intercept",
}
# The sheet's text is ASCII, which a spreadsheet cannot garble.
ROWS = (
    (HINDSIGHT, "the lambda with the least test MSE"),
    (HINDSIGHT, "the test MSE at that lambda"),
    (VALIDATED, "the lambda that cross-validation chooses"),
    (VALIDATED, "the CV MSE at that lambda"),
    (VALIDATED, "the test MSE at that lambda after refitting"),
)
CHOICES, SET_BY_FOLDS = (0, 2), (2, 3)  # These are places among the `ROWS`.


def deal(data: Any, plan: Plan) -> Sampler:
    """Each student's training rows are another random choice from both files of a set."""
    course, pools = read_course(data, plan), {}
    for shape in plan.sets:
        rows = course.datasets[shape.name]
        pooled = np.block([[rows.X, rows.y[:, None]], [rows.X_test, rows.y_test[:, None]]])
        pools[shape] = np.array([",".join(map(repr, row)) for row in pooled.tolist()], object)

    def files(rng: np.random.Generator) -> dict[str, bytes]:
        made = {}
        for shape, pool in pools.items():
            header = ",".join([*(f"x{j + 1}" for j in range(shape.features)), "y"])
            train, test = np.split(rng.permutation(pool), [shape.rows])
            for name, lines in ((shape.train_file, train), (shape.test_file, test)):
                made[name] = "\n".join([header, *lines, ""]).encode()
        return made

    return files


@one_blas_thread()
def marks(data: Any, plan: Plan, method: Method) -> list[Mark]:
    """The rows of the sheet. Their right values come from the same study as the report's."""
    datasets = read_course(data, plan).datasets
    studies = study_each(datasets, method).items()
    return [each for name, found in studies for each in _marks(datasets[name], found, method)]


def _marks(rows: Dataset, found: Study, method: Method) -> Iterator[Mark]:
    others = _other_ways(rows, method)
    best, chosen = found.hindsight, found.validated
    right = best.penalty, best.test_mse, chosen.penalty, chosen.cv_mse, chosen.test_mse
    for at, (question, asked) in enumerate(ROWS):
        yield mark(
            question,
            f"{rows.name}: {asked}",
            whole(right[at]) if at in CHOICES else right[at],
            exact=at in CHOICES,
            slips={
                way.words: values[at]
                for way, values in others.items()
                if way.words and (question == VALIDATED or not way.over_folds)
            },
            conventions={
                words: others[mistakes.Way(method.recipe.intercept, Recipe(intercept))][at]
                for intercept, words in CONVENTIONS.items()
            },
            otherwise={HINDSIGHT: mistakes.OTHER_FOLDS} if at in SET_BY_FOLDS else {},
        )


def _other_ways(data: Dataset, method: Method) -> dict[mistakes.Way, tuple[float, ...]]:
    """The five numbers that a program would give which works in each of the known ways."""
    lambdas, folds, rows = method.lambdas, method.folds, len(data.y)
    held_out = np.array([len(fold) for fold in np.array_split(data.y, folds)])
    # Mixing a wrong penalty with a wrong model as well would triple the time that a class takes.
    every = mistakes.ways(method.recipe.intercept, with_folds=True)
    ways = [way for way in every if way.recipe == method.recipe or not way.penalty]

    @cache
    def errors(recipe: Recipe) -> dict[str, tuple[Floats, Floats]]:
        """One solve serves every slip in the penalty, since each only moves the grid."""
        penalties = list(dict.fromkeys(way.penalty for way in ways if way.recipe == recipe))

        def grids(rows: float) -> Floats:
            return np.concatenate(
                [mistakes.PENALTIES[words](rows) * lambdas for words in penalties]
            )

        test = fit(data.X, data.y, grids(rows), recipe=recipe).mse(data.X_test, data.y_test)
        cv = cross_validate(data.X, data.y, grids(rows - rows / folds), folds, recipe=recipe)
        each = (
            np.split(without_rounding(e, data.y), len(penalties), -1) for e in (test, cv.fold_mse)
        )
        return dict(zip(penalties, zip(*each, strict=True), strict=True))

    found: dict[mistakes.Way, tuple[float, ...]] = {}
    for way in ways:
        (test, by_fold), measure = errors(way.recipe)[way.penalty], mistakes.MEASURES[way.measure]
        test = measure(test, len(data.y_test))
        cv = measure(by_fold, held_out[:, None]).mean(axis=0)
        if way.over_folds:
            cv = (
                folds * cv
                if way.over_folds == mistakes.SUMMED_FOLDS
                else by_fold.mean(axis=0) ** 0.5
            )
        best, chosen = best_index(lambdas, test), best_index(lambdas, cv)
        found[way] = lambdas[best], test[best], lambdas[chosen], cv[chosen], test[chosen]
    return found
