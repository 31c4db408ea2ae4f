"""The ridge assignment's tables."""

import numpy as np

from analysis.exhibits import Table
from analysis.parts.curves import learning_table, path_table
from analysis.questions.ridge.assignment import Ridge
from analysis.questions.ridge.stability import FOLD_COUNTS

SHOWN_SIZES = (10, 50, 100, 150, 200, 500, 1000)


def tables(ridge: Ridge) -> list[Table]:
    learning = ridge.learning
    return [
        _best(ridge),
        _unpenalised(ridge),
        _validated(ridge),
        _comparison(ridge),
        _stability(ridge),
        _folds(ridge),
        learning_table("ridge-learning", learning, np.isin(learning.sizes, SHOWN_SIZES)),
        _conventions(ridge),
        learning_table("ridge-learning-all", learning, long=True),
        *(path_table(f"ridge-mse-{study.name}", study) for study in ridge.sets),
    ]


def _best(ridge: Ridge) -> Table:
    return Table(
        "ridge-best",
        "1a. The λ with the least test MSE",
        {"Data set": "text", "Rows": "exact", "Features": "exact", "Best λ": "exact"}
        | {"Training MSE": "number", "Test MSE": "number", "Test MSE of the mean": "number"},
        [
            (s.name, s.rows, s.features, best.penalty, best.train_mse, best.test_mse, s.mean_mse)
            for s in ridge.sets
            for best in [s.hindsight]
        ],
    )


def _unpenalised(ridge: Ridge) -> Table:
    return Table(
        "ridge-zero",
        "1c. The fit at λ = 0",
        {"Data set": "text", "p": "exact", "Rank": "exact", "Least σ": "number"}
        | {"Σ 1/σ²": "number", "Training MSE": "number", "Test MSE": "number"}
        | {"‖w‖": "number", "‖w‖, penalised": "number"},
        [
            (
                *(d.name, d.unknowns, d.rank, d.smallest, d.amplification),
                *(d.train_mse, d.test_mse, d.norm, d.penalised_norm),
            )
            for d in ridge.diagnoses.values()
        ],
    )


def _validated(ridge: Ridge) -> Table:
    return Table(
        "ridge-cv",
        f"2a. The λ chosen by {ridge.method.folds}-fold cross-validation",
        {"Data set": "text", "Chosen λ": "exact", "CV MSE": "number", "Test MSE": "number"},
        [
            (s.name, s.validated.penalty, s.validated.cv_mse, s.validated.test_mse)
            for s in ridge.sets
        ],
    )


def _comparison(ridge: Ridge) -> Table:
    return Table(
        "ridge-comparison",
        "2b. Cross-validation beside the best choice in hindsight",
        {"Data set": "text", "λ, 1a": "exact", "λ, CV": "exact"}
        | {"Test MSE, 1a": "number", "Test MSE, CV": "number", "Regret": "percent"},
        [
            (s.name, best.penalty, cv.penalty, best.test_mse, cv.test_mse, s.cv_regret)
            for s in ridge.sets
            for best, cv in [(s.hindsight, s.validated)]
        ],
    )


def _stability(ridge: Ridge) -> Table:
    return Table(
        "ridge-stability",
        "2c. Cross-validation with the rows in other orders",
        {"Data set": "text", "Least λ": "exact", "Greatest λ": "exact", "Mean regret": "percent"}
        | {"CV MSE, file order": "number", "CV MSE, sorted": "number"},
        [
            (
                *(p.name, p.least_penalty, p.greatest_penalty, p.mean_regret),
                *(p.study.validated.cv_mse, p.sorted_cv_mse),
            )
            for p in ridge.probes
        ],
    )


def _folds(ridge: Ridge) -> Table:
    return Table(
        "ridge-folds",
        "2d. The chosen λ by number of folds",
        {"Data set": "text"}
        | {f"λ, k = {k}": "exact" for k in (*FOLD_COUNTS, "n")}
        | {"Worst regret": "percent"}
        | {f"CV MSE, k = {FOLD_COUNTS[0]}": "number", "CV MSE, k = n": "number"},
        [
            (
                *(p.name, *(choice.penalty for choice in p.schemes)),
                *(p.scheme_regret, p.schemes[0].cv_mse, p.one_out.cv_mse),
            )
            for p in ridge.probes
        ],
    )


def _conventions(ridge: Ridge) -> Table:
    return Table(
        "ridge-conventions",
        "1a and 2a under each intercept convention",
        {"Intercept": "text", "Data set": "text", "λ, 1a": "exact", "Test MSE, 1a": "number"}
        | {"λ, CV": "exact", "Test MSE, CV": "number"},
        [
            (intercept, s.name, best.penalty, best.test_mse, cv.penalty, cv.test_mse)
            for intercept, studies in ridge.conventions.items()
            for s in studies.values()
            for best, cv in [(s.hindsight, s.validated)]
        ],
    )
