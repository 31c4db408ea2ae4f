"""The outcome of the ridge part: its answers, tables, figures and derived files."""

from typing import Any

import numpy as np

from analysis.engine.outcome import Outcome
from analysis.exhibits.checks import Check
from analysis.exhibits.tables import to_csv
from analysis.methods.ridge.answers import choice_answers, learning_answers, study_answers
from analysis.parts.ridge.assignment import Ridge
from analysis.parts.ridge.cautions import cautions
from analysis.parts.ridge.certainty import Certainty
from analysis.parts.ridge.figures import figures
from analysis.parts.ridge.files import Course
from analysis.parts.ridge.names import Shape
from analysis.parts.ridge.symbols import symbols
from analysis.parts.ridge.tables import tables


def outcome(course: Course, ridge: Ridge, checks: list[Check]) -> Outcome:
    return Outcome(
        result=ridge,
        answers={"ridge": _answers(ridge)},
        tables=tables(ridge),
        figures=figures(ridge),
        checks=checks,
        symbols=symbols(ridge.seed),
        cautions=list(cautions(ridge)),
        files={cut.train_file: _as_file(course, cut) for cut in ridge.plan.subsets},
    )


def _answers(ridge: Ridge) -> dict[str, Any]:
    return {
        "intercept": ridge.method.recipe.intercept,
        "folds": ridge.method.folds,
        "datasets": {
            name: study_answers(each.study) | _certainty(each)
            for name, each in ridge.certainty.items()
        },
        "learning_curves": learning_answers(ridge.curve_set.name, ridge.learning)
        | {"predicted": ridge.forecast.curves},
        "conventions": {
            intercept: {name: choice_answers(s.hindsight, s.validated) for name, s in sets.items()}
            for intercept, sets in ridge.conventions.items()
        },
    }


def _certainty(each: Certainty) -> dict[str, Any]:
    return {"as_good": each.as_good, "cv_loss": each.loss, "split": each.split, "shift": each.shift}


def _as_file(course: Course, subset: Shape) -> bytes:
    data = course.datasets[subset.name]
    return to_csv([course.headers[subset.origin.name], *np.column_stack([data.X, data.y]).tolist()])
