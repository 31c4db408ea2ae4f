"""The outcome of the ridge part, with its answers, cautions and the symbols of its formulas."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis import Caution, Check, Outcome, caution
from analysis.methods.ridge.answers import choice_answers, learning_answers, study_answers
from analysis.methods.ridge.risk import LeastSquares
from analysis.methods.ridge.study import WORTHWHILE, ratio
from analysis.parts.ridge.figures import figures
from analysis.parts.ridge.files import CourseData, as_csv
from analysis.parts.ridge.result import RidgeResult
from analysis.parts.ridge.slider import slider
from analysis.parts.ridge.tables import tables

SYMBOL_SHAPES = [(6, 3), (3, 4)]  # One sample has fewer rows than weights.


def outcome(course: CourseData, ridge: RidgeResult, checks: list[Check]) -> Outcome:
    explored = ridge.explored
    return Outcome(
        result=ridge,
        answers={"ridge": _answers(ridge)},
        tables=tables(ridge),
        figures=[*figures(ridge), slider(course.datasets[explored.name], explored)],
        checks=checks,
        symbols=_symbols(ridge.seed),
        cautions=[*_shift_cautions(ridge), *_other_cautions(ridge)],
        files=dict(_subset_files(course, ridge)),
    )


def _answers(ridge: RidgeResult) -> dict[str, Any]:
    return {
        "intercept": ridge.method.recipe.intercept,
        "folds": ridge.method.folds,
        "datasets": {
            name: study_answers(c.study)
            | {"as_good": c.as_good, "cv_loss": c.loss, "split": c.split, "shift": c.shift}
            for name, c in ridge.certainty.items()
        },
        "learning_curves": learning_answers(ridge.curve_set.name, ridge.learning)
        | {"predicted": ridge.forecast.curves},
        "conventions": {
            intercept: {name: choice_answers(s.hindsight, s.validated) for name, s in sets.items()}
            for intercept, sets in ridge.conventions.items()
        },
    }


def _subset_files(course: CourseData, ridge: RidgeResult) -> Iterator[tuple[str, bytes]]:
    for subset in ridge.plan.subsets:
        rows = course.datasets[subset.name]
        yield subset.train_file, as_csv(course.headers[subset.origin.name], rows.X, rows.y)


def _shift_cautions(ridge: RidgeResult) -> Iterator[Caution]:
    """One for them all, which describes each file together with its subsets."""
    shifts = dict.fromkeys(each.shift for each in ridge.shifted)
    files = [([c.name for c in ridge.shifted if c.shift == shift], shift) for shift in shifts]
    if files:
        names = [each.name for each in ridge.shifted]
        yield caution(macro="shifted", names=names, total=len(ridge.sets), files=files)


def _other_cautions(ridge: RidgeResult) -> Iterator[Caution]:
    """Each caution has a macro of its own name."""
    for sign, found in ridge.trouble.items():
        # A shift is the cause of whatever else it brings about.
        sets = [study for study in found if not ridge.certainty[study.name].is_shifted]
        if not sets:
            continue
        choices = [study.validated for study in sets]
        sizes = {
            "no_gain": max(0, *(study.best_gain for study in sets)),
            "test_low": max(ratio(c.train_mse, c.test_mse) for c in choices),
            "test_high": max(ratio(c.test_mse, c.cv_mse) for c in choices),
        }
        values: dict[str, Any] = {"names": [s.name for s in sets], "total": len(ridge.sets)}
        if sign in sizes:
            values |= {"size": sizes[sign], "fewest_rows": min(study.rows for study in sets)}
        if sign == "no_gain":
            freed = max(ridge.conventions["free"][study.name].best_gain for study in sets)
            values["freed"] = freed if freed >= WORTHWHILE else None
        yield caution(macro=sign, **values)


def _symbols(seed: int) -> list[dict[str, Any]]:
    """Small random problems, since the formulas are evaluated term by term and hold for any."""
    rng, samples = np.random.default_rng(seed), []
    for shape in SYMBOL_SHAPES:
        X, y = rng.normal(size=shape), rng.normal(size=shape[0])
        fit = LeastSquares.of(X, y)
        decomposition = {r"\sigma_i": fit.singular, "u_i": fit.U.T, "v_i": fit.V.T}
        samples.append({"X": X, "y": y, "k": len(fit.singular), **decomposition})
    return samples
