"""The ridge assignment's tables."""

from collections.abc import Callable
from typing import Any

from analysis import Table, formats
from analysis.methods.paired import Estimate
from analysis.methods.ridge.learning_study import Learning
from analysis.methods.ridge.study import Choice, Study
from analysis.parts.ridge.certainty import Certainty
from analysis.parts.ridge.result import RidgeResult
from analysis.parts.ridge.sizes import tabulated
from analysis.parts.ridge.stability import FOLD_COUNTS


def tables(ridge: RidgeResult) -> list[Table]:
    learning = ridge.learning
    return [
        Table.of(
            "ridge-best",
            "1a. The λ with the least test MSE",
            ridge.sets,
            ("Data set", "text", lambda s: s.name),
            ("Rows", "exact", lambda s: s.rows),
            ("Features", "exact", lambda s: s.features),
            ("Best λ", "exact", lambda s: s.hindsight.penalty),
            ("Training MSE", "number", lambda s: s.hindsight.train_mse),
            ("Test MSE", "number", lambda s: s.hindsight.test_mse),
            ("Test MSE of the mean", "number", lambda s: s.mean_mse),
        ),
        Table.of(
            "ridge-zero",
            "1c. The fit at λ = 0",
            ridge.diagnoses.values(),
            ("Data set", "text", lambda d: d.name),
            ("p", "exact", lambda d: d.unknowns),
            ("Rank", "exact", lambda d: d.rank),
            ("Least σ", "number", lambda d: d.smallest),
            ("Σ 1/σ²", "number", lambda d: d.amplification),
            ("Training MSE", "number", lambda d: d.train_mse),
            ("Test MSE", "number", lambda d: d.test_mse),
            ("‖w‖", "number", lambda d: d.norm),
            ("‖w‖, penalised", "number", lambda d: d.penalised_norm),
        ),
        Table.of(
            "ridge-cv",
            f"2a. The λ chosen by {ridge.method.folds}-fold cross-validation",
            ridge.sets,
            ("Data set", "text", lambda s: s.name),
            ("Chosen λ", "exact", lambda s: s.validated.penalty),
            ("CV MSE", "number", lambda s: s.validated.cv_mse),
            ("Test MSE", "number", lambda s: s.validated.test_mse),
        ),
        Table.of(
            "ridge-comparison",
            "2b. Cross-validation beside the best choice in hindsight",
            ridge.sets,
            ("Data set", "text", lambda s: s.name),
            ("λ, 1a", "exact", lambda s: s.hindsight.penalty),
            ("λ, CV", "exact", lambda s: s.validated.penalty),
            ("Test MSE, 1a", "number", lambda s: s.hindsight.test_mse),
            ("Test MSE, CV", "number", lambda s: s.validated.test_mse),
            ("Regret", "percent", lambda s: s.cv_regret),
        ),
        Table.of(
            "ridge-stability",
            "2c. Cross-validation with the rows in other orders",
            ridge.probes,
            ("Data set", "text", lambda p: p.name),
            ("Least λ", "exact", lambda p: p.least_penalty),
            ("Greatest λ", "exact", lambda p: p.greatest_penalty),
            ("Mean regret", "percent", lambda p: p.mean_regret),
            ("CV MSE, file order", "number", lambda p: p.study.validated.cv_mse),
            ("CV MSE, sorted", "number", lambda p: p.sorted_cv_mse),
        ),
        _folds(ridge),
        *_with_uncertainty(ridge),
        learning_table("ridge-learning", learning, tabulated(ridge.plan.curve_set)),
        Table.of(
            "ridge-conventions",
            "1a and 2a under each intercept convention",
            [study for studies in ridge.conventions.values() for study in studies.values()],
            ("Intercept", "text", lambda s: s.recipe.intercept),
            ("Data set", "text", lambda s: s.name),
            ("λ, 1a", "exact", lambda s: s.hindsight.penalty),
            ("Test MSE, 1a", "number", lambda s: s.hindsight.test_mse),
            ("λ, CV", "exact", lambda s: s.validated.penalty),
            ("Test MSE, CV", "number", lambda s: s.validated.test_mse),
        ),
        learning_table("ridge-learning-all", learning, long=True),
        *(path_table(f"ridge-mse-{study.name}", study) for study in ridge.sets),
    ]


def _with_uncertainty(ridge: RidgeResult) -> list[Table]:
    def at_best(term: str) -> Callable[[Certainty], float]:
        return lambda c: getattr(c.split, term)[c.study.hindsight.index]

    def with_margin(estimate: Estimate) -> str:
        return formats.give_or_take(estimate.value, estimate.high - estimate.value)

    def df_at(choose: Callable[[Certainty], Choice]) -> Callable[[Certainty], float]:
        return lambda c: c.degrees_of_freedom[choose(c).index]

    assessed = ridge.certainty.values()
    return [
        Table.of(
            "ridge-split",
            "1. What the test MSE at the best λ is made of",
            ridge.with_split,
            ("Data set", "text", lambda c: c.name),
            ("Noise", "number", lambda c: c.split and c.split.noise),
            ("Bias²", "number", at_best("bias")),
            ("Variance", "number", at_best("variance")),
            ("Sum", "number", at_best("total")),
            ("Test MSE", "number", lambda c: c.study.hindsight.test_mse),
        ),
        Table.of(
            "ridge-certainty",
            "1a. How certain the best λ and its gain are",
            assessed,
            ("Data set", "text", lambda c: c.name),
            ("Best λ", "exact", lambda c: c.study.hindsight.penalty),
            ("Similar from λ", "exact", lambda c: c.as_good[0]),
            ("Similar up to λ", "exact", lambda c: c.as_good[1]),
            ("Gain over the mean", "text", lambda c: with_margin(c.gain)),
            ("Verdict", "text", lambda c: c.against_mean),
        ),
        Table.of(
            "ridge-unpenalised",
            "1c. Without a penalty",
            ridge.diagnoses.values(),
            ("Data set", "text", lambda d: d.name),
            ("Rows", "exact", lambda d: d.rows),
            ("Weights", "exact", lambda d: d.unknowns),
            ("Σ 1/σ²", "number", lambda d: d.amplification),
            ("Training MSE", "number", lambda d: d.train_mse),
            ("Test MSE", "number", lambda d: d.test_mse),
            ("Best test MSE, λ > 0", "number", lambda d: d.penalised_test_mse),
        ),
        Table.of(
            "ridge-one-se",
            "2c. The one-standard-error rule",
            assessed,
            ("Data set", "text", lambda c: c.name),
            ("λ, CV", "exact", lambda c: c.study.validated.penalty),
            ("df, CV", "rough", df_at(lambda c: c.study.validated)),
            ("Test MSE, CV", "number", lambda c: c.study.validated.test_mse),
            ("λ, 1 SE", "exact", lambda c: c.one_standard_error.penalty),
            ("df, 1 SE", "rough", df_at(lambda c: c.one_standard_error)),
            ("Test MSE, 1 SE", "number", lambda c: c.one_standard_error.test_mse),
        ),
        Table.of(
            "ridge-regret",
            "2b. What choosing by cross-validation costs",
            assessed,
            ("Data set", "text", lambda c: c.name),
            ("λ, 1a", "exact", lambda c: c.study.hindsight.penalty),
            ("λ, CV", "exact", lambda c: c.study.validated.penalty),
            ("Extra test MSE", "text", lambda c: with_margin(c.loss)),
            ("Regret", "percent", lambda c: c.study.cv_regret),
            ("More than luck", "text", lambda c: "yes" if c.loses_clearly else "no"),
        ),
    ]


def _folds(ridge: RidgeResult) -> Table:
    return Table(
        "ridge-folds",
        "2d. The chosen λ by number of folds",
        {
            "Data set": "text",
            **{f"λ, k = {k}": "exact" for k in (*FOLD_COUNTS, "n")},
            "Worst regret": "percent",
            **{f"CV MSE, k = {k}": "number" for k in (FOLD_COUNTS[0], "n")},
        },
        [
            (
                probe.name,
                *(probe.by_folds[k].penalty if k in probe.by_folds else None for k in FOLD_COUNTS),
                probe.one_out.penalty,
                probe.scheme_regret,
                probe.schemes[0].cv_mse,
                probe.one_out.cv_mse,
            )
            for probe in ridge.probes
        ],
    )


def learning_table(
    id: str, learning: Learning, rows: Any = slice(None), long: bool = False
) -> Table:
    return Table(
        id,
        "Mean test MSE by number of training rows",
        {"Rows": "exact", **{f"λ = {formats.exact(c.penalty)}": "number" for c in learning.curves}},
        list(zip(learning.sizes[rows], *(c.mean[rows] for c in learning.curves), strict=True)),
        long,
    )


def path_table(id: str, study: Study) -> Table:
    return Table(
        id,
        f"MSE at every λ on {study.name}",
        {"λ": "exact", "Training MSE": "number", "Test MSE": "number", "CV MSE": "number"},
        list(zip(study.lambdas, study.train_mse, study.test_mse, study.cv_mse, strict=True)),
        long=True,
    )
