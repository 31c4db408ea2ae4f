"""The answers, tables and predictions of a study of a user's own table."""

from dataclasses import asdict, replace
from typing import Any

from analysis import Outcome, Table, Uncertain, formats, to_csv
from analysis.methods.paired import Estimate
from analysis.methods.ridge.answers import learning_answers, study_answers
from analysis.methods.ridge.learning_study import Learning
from analysis.methods.ridge.study import Study
from analysis.methods.roles import Role
from analysis.methods.scores import Comparison, Scored
from analysis.parts.tabular.panels import MOST_BARS
from analysis.parts.tabular.table.figures import figures
from analysis.parts.tabular.table.files import OwnTable, id_cells
from analysis.parts.tabular.table.result import TableStudy

PREDICTED = ("prediction", "low", "high")


def outcome(table: OwnTable, found: TableStudy) -> Outcome:
    return Outcome(
        result=found,
        answers={"ridge": _ridge_answers(table.name, found), "table": _answers(found)},
        tables=[*_tables(found), *_ridge_tables(found)],
        figures=figures(found),
        cautions=found.doubts,
        files=_predictions(table, found),
        title=f"Predicting {table.target} from {table.name}",
    )


def _predictions(table: OwnTable, found: TableStudy) -> dict[str, bytes]:
    if not (table.to_predict and (forecast := found.forecast)):
        return {}
    ids = id_cells(table.to_predict, [column.name for column in found.used_as(Role.IDENTIFIER)])
    numbers = (each.tolist() for each in (forecast.predictions, forecast.low, forecast.high))
    rows = zip(*ids.values(), *numbers, strict=True)
    return {"predictions.csv": to_csv([(*ids, *PREDICTED), *rows], verbatim=True)}


def _answers(found: TableStudy) -> dict[str, Any]:
    def scores(each: Scored) -> dict[str, Any]:
        errors = {"model": each.model, "rmse": each.rmse.value, "mae": each.mae.value}
        return errors | ({"accuracy": each.accuracy, "auc": each.auc} if found.is_yes_or_no else {})

    def headline(comparison: Comparison) -> dict[str, Any]:
        score, baseline = comparison.score, scores(comparison.baseline)
        intervals = {
            f"{key}_interval": [e.low, e.high]
            for key, e in (("rmse", score.rmse), ("mae", score.mae))
        }
        return scores(score) | {"gain": comparison.gain, "baseline": baseline} | intervals

    comparison, division = found.comparison, found.division
    chosen = comparison.on_folds[comparison.model]
    return {
        "target": found.target,
        "yes": found.yes or None,
        "loss": found.score.loss,
        "score": headline(comparison),
        "split": {
            "held_out": division.order if found.held_out else "test file",
            "time": division.clock or None,
            "group": division.group or None,
        },
        "latest": headline(division.by_time) if division.by_time else None,
        "random": headline(division.at_random) if division.at_random else None,
        "rescored": [
            {"held_out": each.held_out, "column": each.column or None}
            | {"collapses": each.collapses, **headline(each.comparison)}
            for each in found.rescorings
        ],
        "models": [
            scores(comparison.on_test[model])
            | {"on_folds": scores(each), "behind": each.behind(chosen)}
            for model, each in comparison.on_folds.items()
        ],
        "weights": found.shares,
        "drivers": [{"column": d.name, "twins": d.twins, "rise": d.rise} for d in found.drivers],
        "coverage": found.coverage.share.value,
        "collinear": [asdict(finding) for finding in found.collinear],
        "suggested_group": found.likely_group.column if found.likely_group else None,
    }


def _ridge_answers(name: str, found: TableStudy) -> dict[str, Any]:
    answers = study_answers(found.study) | {
        "target": found.target,
        "gain": found.gain,
        "intercept": found.study.intercepts[found.choice.index],
        "coefficients": [
            {"feature": c.label, "per_unit": c.per_unit, "per_deviation": c.per_deviation}
            for c in found.coefficients
        ],
        "columns": {column.name: column.use for column in found.columns},
    }
    return {"datasets": {name: answers}, "learning_curves": learning_answers(name, found.learning)}


def _cell(estimate: Estimate) -> Uncertain:
    return Uncertain.of(estimate.value, estimate.margin)


def _tables(found: TableStudy) -> list[Table]:
    comparison, score = found.comparison, found.score
    chosen = comparison.on_folds[comparison.model]
    error = "RMSE" if score.loss == "squared" else "MAE"

    def name(each: Scored) -> str:
        phrase = each.model.phrase.capitalize()
        return f"{phrase} (recommended)" if each.model is score.model else phrase

    measures: list[Any] = [("MAE", "estimate", lambda s: _cell(s.mae))]
    if found.is_yes_or_no:
        measures = [
            ("Accuracy", "percent", lambda s: s.accuracy),
            ("AUC", "rough", lambda s: s.auc),
        ]
    return [
        Table.of(
            "table-models",
            f"Errors in predicting {found.target} on the test rows",
            comparison.on_test.values(),
            ("Model", "text", name),
            *measures,
            ("RMSE", "estimate", lambda s: _cell(s.rmse)),
        ),
        Table.of(
            "table-folds",
            "Errors on the folds, which chose the model",
            comparison.on_folds.values(),
            ("Model", "text", name),
            (error, "rough", lambda s: _cell(s.error)),
            ("Behind by", "estimate", lambda s: None if s is chosen else _cell(s.behind(chosen))),
        ),
        replace(
            Table.of(
                "table-drivers",
                "The rise in MAE when a column is shuffled",
                found.drivers,
                ("Column", "text", lambda d: ", ".join([d.name, *d.twins])),
                ("Rise in MAE", "estimate", lambda d: _cell(d.rise)),
            ),
            long=len(found.drivers) > MOST_BARS,
        ),
        Table.of(
            "table-worst",
            "The test rows with the largest errors",
            found.worst,
            ("Row", "text", lambda at: str(found.test_numbers[at])),
            ("Actual", "exact", lambda at: score.actual[at]),
            ("Predicted", "rough", lambda at: score.predicted[at]),
            ("Actual less predicted", "rough", lambda at: score.actual[at] - score.predicted[at]),
        ),
    ]


def _ridge_tables(found: TableStudy) -> list[Table]:
    study, per_deviation = found.study, "Per standard deviation"
    ridges = {"Ridge, λ by cross-validation": found.choice, "Ridge, least λ tried": study.at(0)}
    return [
        Table(
            "table-scores",
            f"Ridge regression's errors in predicting {found.target}",
            {
                "Model": "text",
                "λ": "exact",
                "Training MSE": "rough",
                "CV MSE": "rough",
                "Test MSE": "rough",
                "Gain": "percent",
            },
            [
                *(
                    (name, c.penalty, c.train_mse, c.cv_mse, c.test_mse, study.gain(c))
                    for name, c in ridges.items()
                ),
                ("The training mean", None, None, None, study.mean_mse, None),
            ],
        ),
        Table.of(
            "table-largest",
            "The largest coefficients",
            found.largest,
            ("Feature", "text", lambda c: c.label),
            (per_deviation, "estimate", lambda c: Uncertain.of(c.per_deviation, c.margin)),
            ("Per unit", "estimate", lambda c: Uncertain.of(c.per_unit, c.margin_per_unit)),
        ),
        Table(
            "table-coefficients",
            "Coefficients",
            {"Feature": "text", per_deviation: "rough", "Per unit": "rough"},
            [(c.label, c.per_deviation, c.per_unit) for c in found.coefficients],
            long=True,
        ),
        Table(
            "table-columns",
            "How each column was used",
            {"Column": "text", "Taken as": "text", "Features": "exact", "Empty cells": "exact"},
            [(c.name, str(c.use), c.width, c.missing) for c in found.columns],
            long=True,
        ),
        Table.of(  # The terminal omits long tables, so it would not otherwise name these.
            "table-set-aside",
            "Columns set aside",
            [column for column in found.columns if not column.width],
            ("Column", "text", lambda c: c.name),
            ("Taken as", "text", lambda c: c.use),
        ),
        _learning_table(found.learning),
        _path_table(study),
    ]


def _learning_table(learning: Learning) -> Table:
    headings = (f"λ = {formats.exact(curve.penalty)}" for curve in learning.curves)
    return Table(
        "table-learning",
        "Mean test MSE by number of training rows",
        {"Rows": "exact", **dict.fromkeys(headings, "rough")},
        list(zip(learning.sizes, *(curve.mean for curve in learning.curves), strict=True)),
        long=True,
    )


def _path_table(study: Study) -> Table:
    return Table(
        "table-mse",
        f"MSE at every λ on {study.name}",
        {"λ": "exact", "Training MSE": "rough", "Test MSE": "rough", "CV MSE": "rough"},
        list(zip(study.lambdas, study.train_mse, study.test_mse, study.cv_mse, strict=True)),
        long=True,
    )
