"""A ridge study's entries in answers.json. A study of a user's own table has the same ones."""

from typing import Any

from analysis.methods.ridge.learning_study import Learning
from analysis.methods.ridge.study import Choice, Study


def whole(penalty: float) -> float:
    """A whole λ is written as 9 rather than 9.0."""
    return int(penalty) if float(penalty).is_integer() and penalty < 2**53 else float(penalty)


def choice_answers(best: Choice, cv: Choice) -> dict[str, Any]:
    return {
        "best": {"lambda": whole(best.penalty), "test_mse": best.test_mse},
        "cv": {"lambda": whole(cv.penalty), "cv_mse": cv.cv_mse, "test_mse": cv.test_mse},
    }


def study_answers(study: Study) -> dict[str, Any]:
    return choice_answers(study.hindsight, study.validated) | {
        "rows": study.rows,
        "test_rows": study.test_rows,
        "features": study.features,
        "mean_test_mse": study.mean_mse,
        "lambdas": [whole(penalty) for penalty in study.lambdas],
        "train_mse": study.train_mse,
        "test_mse": study.test_mse,
        "cv_mse": study.cv_mse,
    }


def learning_answers(name: str, learning: Learning) -> dict[str, Any]:
    return {
        "dataset": name,
        "repeats": learning.repeats,
        "sizes": learning.sizes,
        "curves": [
            {"lambda": whole(c.penalty), "test_mse": c.mean, "low": c.low, "high": c.high}
            for c in learning.curves
        ],
    }
