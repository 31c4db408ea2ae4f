"""Ridge regression and cross-validation: nine questions on the data sets that the settings name."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from analysis import Mark, Outcome, part
from analysis.methods.ridge_options import Convention, CurveLambdas, Folds, Grid, Repeats
from analysis.parts.ridge.plan import AUTO, COURSE_SETS, IMPLEMENTATION, REQUIRED_REPEATS, plan_of
from analysis.parts.ridge.sample import DEFAULT_SAMPLE, SampleOptions, sample_files
from analysis.parts.ridge.settings import OneSet, Sets, SomeSets, Subsets, advice

COURSE_LAMBDAS = tuple(map(float, range(151)))


def _files(sets: Sets, subsets: Subsets, scarce_sets: SomeSets, curve_set: OneSet) -> list[str]:
    """The whole plan is made, so that conflicting settings are reported before missing files."""
    return plan_of(sets, subsets, scarce_sets, curve_set).files


def _derived_files(sets: Sets, subsets: Subsets) -> list[str]:
    return plan_of(sets, subsets).derived_files


def _advice(unread: Sequence[str], sets: Sets, subsets: Subsets) -> str:
    return advice(unread, plan_of(sets, subsets))


def _hand_in(result: Any, data: Any) -> dict[str, bytes]:
    from analysis.parts.ridge.files import hand_in

    return hand_in(result, data)


def _marks(
    data: Any, sets: Sets, subsets: Subsets, lambdas: Grid, folds: Folds, intercept: Convention
) -> Iterable[Mark]:
    from analysis.methods.ridge import Recipe
    from analysis.methods.ridge.study import Method
    from analysis.parts.ridge.marking import marks

    return marks(data, plan_of(sets, subsets), Method(np.array(lambdas), folds, Recipe(intercept)))


def _for_questions(
    sets: Sets,
    subsets: Subsets,
    scarce_sets: SomeSets,
    curve_set: OneSet,
    lambdas: Grid,
    folds: Folds,
    intercept: Convention,
) -> dict[str, Any]:
    from analysis.methods.ridge import Recipe
    from analysis.methods.ridge.study import Method

    method = Method(np.array(lambdas), folds, Recipe(intercept))
    return {
        "plan": plan_of(sets, subsets, scarce_sets, curve_set),
        "method": method,
        "zoom_start": method.zoom_start,
        "required_repeats": REQUIRED_REPEATS,
    }


def _deal(data: Any, rng: np.random.Generator, sets: Sets) -> Callable[..., dict[str, bytes]]:
    from analysis.parts.ridge.marking import deal

    return deal(data, plan_of(sets, ()))


@part(
    files=_files,
    optional_files=_derived_files,
    sample=sample_files,
    advice=_advice,
    topic="ridge regression",
    shared=["lambdas", "curve_lambdas", "folds", "repeats", "intercept"],
    program=IMPLEMENTATION,
    hand_in=_hand_in,
    marks=_marks,
    for_questions=_for_questions,
    deal=_deal,
    cache=True,
)
def ridge(
    data: Any,
    seed: int,
    program: Path | None,
    lambdas: Grid = COURSE_LAMBDAS,
    curve_lambdas: CurveLambdas = (1.0, 25.0, 150.0),
    folds: Folds = 10,
    repeats: Repeats = 100,
    intercept: Convention = "penalised",
    sets: Sets = COURSE_SETS,
    subsets: Subsets = AUTO,
    scarce_sets: SomeSets = AUTO,
    curve_set: OneSet = AUTO,
    sample: SampleOptions = DEFAULT_SAMPLE,
) -> Outcome:
    """Fit every λ on each data set, choose among them, and draw learning curves."""
    from analysis.methods.ridge import Recipe
    from analysis.methods.ridge.study import Method
    from analysis.parts.ridge.exhibits import outcome
    from analysis.parts.ridge.experiments import solve
    from analysis.parts.ridge.files import read_course
    from analysis.parts.ridge.listing import check_listing, listing_of

    listing = listing_of(program, intercept)
    plan = plan_of(sets, subsets, scarce_sets, curve_set)
    course = read_course(data, plan)
    method = Method(np.array(lambdas), folds, Recipe(intercept))
    found = solve(course.datasets, plan, method, listing, curve_lambdas, repeats=repeats, seed=seed)
    checks = check_listing(listing, course.datasets, found.sets, folds, plan.curve_set.name)
    return outcome(course, found, checks)
