"""The tables, figures, answers and submission of the competition."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from analysis import (
    Axis,
    Figure,
    Outcome,
    Panel,
    Series,
    Table,
    Uncertain,
    formats,
    source_of,
    to_csv,
)
from analysis.methods.ensemble.settings import PipelineStep
from analysis.methods.importance import importances
from analysis.methods.paired import Estimate
from analysis.parts.tabular.competition.experiments import solve
from analysis.parts.tabular.competition.files import CompetitionData
from analysis.parts.tabular.competition.result import OURS, ColumnReport, Competition
from analysis.parts.tabular.panels import histogram, predicted_against_actual, rises

BULK = (0.05, 0.95)  # Labels far beyond these quantiles would squeeze the rest into a corner.
MOST_POINTS = 1500
TREATMENTS = {
    PipelineStep.CALENDAR: "calendar features",
    PipelineStep.CODES: "number and category",
    PipelineStep.WORDS: "common words",
    PipelineStep.GROUPS: "group encodings",
    PipelineStep.COOCCURRENCE: "co-occurrence",
}


def outcome(given: CompetitionData, found: Competition) -> Outcome:
    label, predicted = given.target, found.forecast.predictions.tolist() if found.forecast else []
    submission = zip(given.test_ids, predicted, strict=True)
    return Outcome(
        result=found,
        answers={"competition": _answers(found) | {"label": label}},
        tables=_tables(found),
        figures=_figures(found, label),
        cautions=found.doubts,
        files={"submission.csv": to_csv([(given.id_name, label), *submission], verbatim=True)},
    )


def _answers(found: Competition) -> dict[str, Any]:
    return {
        "mae": found.mae.value,
        "interval": [found.mae.low, found.mae.high],
        "confidence": found.confidence,
        "pass_mark": found.pass_mark,
        "interval_against_pass_mark": found.verdict,
        "split": {"later_by": found.later_by or None, "group": found.group or None},
        "rows": asdict(found.rows),
        "ladder": [asdict(each) for each in found.ladder],
        "ablation": [asdict(trial) | {"effect": trial.effect} for trial in found.ablation],
        "columns": [asdict(column) for column in found.columns],
    }


def _treatment(column: ColumnReport) -> str:
    if not column.used:
        return f"dropped: repeats {column.repeats}" if column.repeats else "dropped"
    return ", ".join(TREATMENTS[step] for step in column.steps) or "used as it is"


def _interval(heading: str, estimate: Callable[[Any], Estimate | None]) -> list[Any]:
    """The columns for a value and the ends of its interval, each rounded to the margin."""

    def cell(end: str, item: Any) -> float | None:
        found = estimate(item)
        return Uncertain.of(getattr(found, end), found.margin) if found else None

    ends = {heading: "value", "Low": "low", "High": "high"}
    return [(name, "rough", partial(cell, end)) for name, end in ends.items()]


def _tables(found: Competition) -> list[Table]:
    return [
        Table.of(
            "competition-ladder",
            "Mean absolute error on the held-out rows",
            found.ladder,
            ("Model", "text", lambda r: r.model.capitalize()),
            ("MAE", "rough", lambda r: Uncertain.of(r.mae.value, r.mae.margin)),
            *_interval("Gap to ours", lambda r: None if r.model == OURS else r.gap),
        ),
        Table.of(
            "competition-columns",
            "What each column was taken to be",
            found.columns,
            ("Column", "text", lambda c: c.name),
            ("Taken as", "text", lambda c: c.role),
            ("Values", "exact", lambda c: c.distinct),
            ("Empty", "exact", lambda c: c.empty),
            ("Treatment", "text", _treatment),
        ),
        Table.of(
            "competition-ablation",
            "The change in MAE from each step",
            found.ranked_trials,
            ("Step", "text", lambda t: t.step.capitalize()),
            ("Already used", "text", lambda t: "yes" if t.adopted else "no"),
            *_interval("Change", lambda t: t.change),
            ("Verdict", "text", lambda t: t.effect),
        ),
    ]


def _figures(found: Competition, label: str) -> list[Figure]:
    low, high = np.quantile(found.score.actual, BULK, method="nearest")
    bulk = np.abs(found.score.actual - np.clip(found.score.actual, low, high)) <= high - low
    actual, predicted = found.score.actual[bulk], found.score.predicted[bulk]
    left_out = f"{(~bulk).sum():,} extreme rows not shown" if not bulk.all() else ""
    fit = [
        histogram(actual, "Held-out labels", label, left_out),
        predicted_against_actual(
            actual[:MOST_POINTS], predicted[:MOST_POINTS], "Predictions for them", label
        ),
    ]
    return [
        Figure("competition-fit", fit, source_of(solve)),
        Figure("competition-error", _errors(found, label), source_of(importances)),
    ]


def _errors(found: Competition, label: str) -> list[Panel]:
    names = [f"{formats.rough(band.low)} to {formats.rough(band.high)}" for band in found.bands]
    shares = Series("share", [100 * b.share for b in found.bands], names, "bars", in_legend=False)
    panels = [Panel(f"Error by {label}", Axis("Share of all error, %"), Axis(""), [shares])]
    ranked = {c.name: c.importance for c in found.ranked_columns if c.importance}
    return [*panels, rises(ranked)] if ranked else panels
