"""Runs the experiment behind each of the nine questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from analysis import Problem
from analysis.methods.arrays import one_blas_thread
from analysis.methods.dataset import Dataset
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import Recipe
from analysis.methods.ridge.learning_study import learn
from analysis.methods.ridge.study import Method, Study, study
from analysis.methods.shift import find_shift
from analysis.parts.ridge import stability, unpenalised
from analysis.parts.ridge.certainty import assess
from analysis.parts.ridge.forecast import forecast
from analysis.parts.ridge.listing import Listing
from analysis.parts.ridge.plan import Plan
from analysis.parts.ridge.result import RidgeResult
from analysis.parts.ridge.sizes import curve_sizes


@one_blas_thread()
def study_each(datasets: Mapping[str, Dataset], method: Method) -> dict[str, Study]:
    """Every λ's training, test and CV error on each set, which answers questions 1 to 2b."""
    smallest = min(datasets.values(), key=lambda data: len(data.y))
    if (rows := len(smallest.y)) < method.folds:
        raise Problem(
            f"train-{smallest.name}.csv has {rows} rows, fewer than the {method.folds} folds. "
            f"Lower workings.folds to {rows} or less in _quarto.yml, or use larger sets."
        )
    return {name: study(data, method) for name, data in datasets.items()}


@one_blas_thread()
def solve(
    datasets: Mapping[str, Dataset],
    plan: Plan,
    method: Method,
    listing: Listing,
    curve_lambdas: Sequence[float],
    *,
    repeats: int,
    seed: int,
) -> RidgeResult:
    recipe = method.recipe
    conventions = {
        intercept: study_each(datasets, replace(method, recipe=Recipe(intercept)))
        for intercept in get_args(Intercept)
    }
    studied = [(datasets[name], found) for name, found in conventions[recipe.intercept].items()]
    curve_data = datasets[plan.curve_set.name]
    learning = learn(curve_data, curve_lambdas, curve_sizes(plan.curve_set), recipe, repeats, seed)
    # A subset has its parent's distribution, and the parent has more rows to show a shift.
    issued = (datasets[shape.name] for shape in plan.sets)
    shifts = {d.name: find_shift(d.X, d.y, d.X_test, d.y_test) for d in issued}
    shifts |= {cut.name: shifts[cut.origin.name] for cut in plan.subsets}
    return RidgeResult(
        plan=plan,
        method=method,
        conventions=conventions,
        diagnoses={s.name: unpenalised.diagnose(data, s) for data, s in studied},
        peak=unpenalised.sweep(curve_data, recipe, repeats, seed),
        stability={s.name: stability.probe(data, s, method, seed) for data, s in studied},
        learning=learning,
        certainty={s.name: assess(data, s, method.folds, shifts[s.name]) for data, s in studied},
        forecast=forecast(curve_data, learning, recipe, seed),
        listing=listing,
        seed=seed,
    )
