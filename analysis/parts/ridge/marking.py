"""For a class: each student's data, and the answers to 1a and 2a under every common mistake."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from analysis import Data, Mark, mark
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
DIAGNOSED_SETS = 2  # A mistake shows on the smallest sets too, where it is quickest to work out.
CONVENTIONS: dict[Intercept, str] = {
    "penalised": "penalised intercept",
    "free": "free intercept",
    "none": "no intercept",
}


class AskedValue(NamedTuple):
    question: str
    words: str  # They are ASCII, which a spreadsheet cannot garble.
    is_lambda: bool = False
    depends_on_folds: bool = False


ASKED = (
    AskedValue(HINDSIGHT, "the lambda with the least test MSE", is_lambda=True),
    AskedValue(HINDSIGHT, "the test MSE at that lambda"),
    AskedValue(
        VALIDATED, "the lambda that cross-validation chooses", is_lambda=True, depends_on_folds=True
    ),
    AskedValue(VALIDATED, "the CV MSE at that lambda", depends_on_folds=True),
    AskedValue(VALIDATED, "the test MSE at that lambda after refitting"),
)


def deal(data: Data, plan: Plan) -> Callable[[np.random.Generator], dict[str, bytes]]:
    """Each student's training rows are another random choice from both files of a set."""
    course, pools = read_course(data, plan), {}
    for shape in plan.sets:
        rows = course.datasets[shape.name]
        pooled = np.block([[rows.X, rows.y[:, None]], [rows.X_test, rows.y_test[:, None]]])
        pools[shape] = np.array([",".join(map(repr, row)) for row in pooled.tolist()], object)

    def files(rng: np.random.Generator) -> dict[str, bytes]:
        made = {}
        for shape, pool in pools.items():
            train, test = np.split(rng.permutation(pool), [shape.rows])
            for name, lines in ((shape.train_file, train), (shape.test_file, test)):
                made[name] = "\n".join([",".join(shape.header), *lines, ""]).encode()
        return made

    return files


@one_blas_thread()
def marks(data: Data, plan: Plan, method: Method) -> list[Mark]:
    """The rows of the sheet. Their right values come from the same study as the report's."""
    datasets = read_course(data, plan).datasets
    studies = study_each(datasets, method).items()
    smallest = sorted(datasets, key=lambda name: datasets[name].X.size)[:DIAGNOSED_SETS]
    return [
        each
        for name, found in studies
        for each in _marks(datasets[name], found, method, with_mistakes=name in smallest)
    ]


def _marks(rows: Dataset, found: Study, method: Method, with_mistakes: bool) -> Iterator[Mark]:
    # Mixing a wrong penalty with a wrong model as well would triple the time that marking takes.
    every = mistakes.variants(wanted := method.recipe.intercept, with_folds=True)
    slips = [each for each in every if each.recipe == method.recipe or not each.penalty]
    slips = [each for each in slips if each.cause] if with_mistakes else []
    conventions = {
        words: mistakes.Variant(wanted, Recipe(intercept))
        for intercept, words in CONVENTIONS.items()
        if intercept != wanted
    }
    others = cache(lambda: _by_variant(rows, method, [*slips, *conventions.values()]))
    best, chosen = found.hindsight, found.validated
    right = best.penalty, best.test_mse, chosen.penalty, chosen.cv_mse, chosen.test_mse

    def by_mistake(at: int) -> dict[str, float]:
        bearing = (s for s in slips if ASKED[at].question == VALIDATED or not s.over_folds)
        return {slip.cause: others()[slip][at] for slip in bearing}

    def by_convention(at: int) -> dict[str, float]:
        changed = {words: others()[variant][at] for words, variant in conventions.items()}
        return {CONVENTIONS[wanted]: right[at]} | changed

    for at, asked in enumerate(ASKED):
        yield mark(
            asked.question,
            f"{rows.name}: {asked.words}",
            whole(right[at]) if asked.is_lambda else right[at],
            exact=asked.is_lambda,
            slips=partial(by_mistake, at) if slips else {},
            conventions=partial(by_convention, at),
            otherwise={HINDSIGHT: mistakes.OTHER_FOLDS} if asked.depends_on_folds else {},
        )


@one_blas_thread()
def _by_variant(
    data: Dataset, method: Method, variants: Sequence[mistakes.Variant]
) -> dict[mistakes.Variant, tuple[float, ...]]:
    """The values in `ASKED`, as each variant of the program would give them."""
    lambdas, folds, rows = method.lambdas, method.folds, len(data.y)
    held_out = np.array([len(fold) for fold in np.array_split(data.y, folds)])

    @cache
    def errors(recipe: Recipe) -> dict[str, tuple[Floats, Floats]]:
        """One solve serves every mistake in the penalty, since each only moves the grid."""
        penalties = list(
            dict.fromkeys(variant.penalty for variant in variants if variant.recipe == recipe)
        )

        def grids(rows: float) -> Floats:
            return np.concatenate(
                [mistakes.PENALTIES[words](rows) * lambdas for words in penalties]
            )

        test = fit(data.X, data.y, grids(rows), recipe=recipe).mse(data.X_test, data.y_test)
        cv = cross_validate(data.X, data.y, grids(rows - rows / folds), folds, recipe=recipe)
        tests = np.split(without_rounding(test, data.y), len(penalties))
        by_folds = np.split(without_rounding(cv.fold_mse, data.y), len(penalties), axis=1)
        return {words: (tests[at], by_folds[at]) for at, words in enumerate(penalties)}

    found: dict[mistakes.Variant, tuple[float, ...]] = {}
    for variant in variants:
        test, by_fold = errors(variant.recipe)[variant.penalty]
        measure = mistakes.MEASURES[variant.measure]
        test = measure(test, len(data.y_test))
        cv = measure(by_fold, held_out[:, None]).mean(axis=0)
        if variant.over_folds == mistakes.SUMMED_FOLDS:
            cv = folds * cv
        elif variant.over_folds == mistakes.ROOT_LAST:
            cv = by_fold.mean(axis=0) ** 0.5
        best, chosen = best_index(lambdas, test), best_index(lambdas, cv)
        found[variant] = lambdas[best], test[best], lambdas[chosen], cv[chosen], test[chosen]
    return found
