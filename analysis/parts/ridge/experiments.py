"""Running the experiment behind each of the nine questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from analysis.errors import Problem
from analysis.methods.arrays import one_blas_thread
from analysis.methods.dataset import Dataset
from analysis.methods.ridge import Intercept, Recipe, study
from analysis.methods.ridge.learning_study import learn
from analysis.methods.ridge.study import Method, Study
from analysis.methods.shift import find_shift
from analysis.parts.ridge import stability, unpenalised
from analysis.parts.ridge.assignment import Ridge
from analysis.parts.ridge.certainty import assess
from analysis.parts.ridge.forecast import forecast
from analysis.parts.ridge.listing import Listing
from analysis.parts.ridge.plan import Plan
from analysis.parts.ridge.sizes import curve_sizes


@one_blas_thread()
def study_each(datasets: Mapping[str, Dataset], method: Method) -> dict[str, Study]:
    """Every λ's training, test and CV error on each set, by name, which answers 1 to 2b.

    Raises:
        Problem: A set has fewer rows than there are folds.
    """
    smallest = min(datasets.values(), key=lambda data: len(data.y))
    if (rows := len(smallest.y)) < method.folds:
        raise Problem(
            f"train-{smallest.name}.csv has {rows} rows, fewer than the {method.folds} folds. "
            f"Lower workings.folds to {rows} or less in _quarto.yml, or use larger sets."
        )
    return {name: study.study(data, method) for name, data in datasets.items()}


def by_convention(datasets: Mapping[str, Dataset], method: Method) -> dict[str, dict[str, Study]]:
    """What `study_each` gives under each treatment of the intercept."""
    return {
        intercept: study_each(datasets, replace(method, recipe=Recipe(intercept)))
        for intercept in get_args(Intercept)
    }


@one_blas_thread()
def solve(
    datasets: Mapping[str, Dataset],
    plan: Plan,
    method: Method,
    curve_lambdas: Sequence[float],
    repeats: int,
    seed: int,
    listing: Listing,
) -> Ridge:
    """Run the experiment behind each question, on the `datasets` of this `plan`."""
    recipe, conventions = method.recipe, by_convention(datasets, method)
    studied = [(datasets[name], found) for name, found in conventions[recipe.intercept].items()]
    curved = datasets[plan.curve_set.name]
    learning = learn(curved, curve_lambdas, curve_sizes(plan.curve_set), recipe, repeats, seed)
    # A subset has the law of the set that it is cut from, which all of that one's rows show best.
    issued = (datasets[shape.name] for shape in plan.sets)
    shifts = {d.name: find_shift(d.X, d.y, d.X_test, d.y_test) for d in issued}
    shifts |= {cut.name: shifts[cut.origin.name] for cut in plan.subsets}
    return Ridge(
        plan=plan,
        method=method,
        conventions=conventions,
        diagnoses={s.name: unpenalised.diagnose(data, s) for data, s in studied},
        peak=unpenalised.sweep(curved, recipe, repeats, seed),
        stability={s.name: stability.probe(data, s, method, seed) for data, s in studied},
        learning=learning,
        certainty={s.name: assess(data, s, method.folds, shifts[s.name]) for data, s in studied},
        forecast=forecast(curved, learning, recipe, seed),
        listing=listing,
        seed=seed,
    )
