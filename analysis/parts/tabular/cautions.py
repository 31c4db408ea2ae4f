"""Decides which cautions any study raises. The macros in templates/cautions.md word them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Literal

import numpy as np

from analysis import Caution, caution
from analysis.methods.baselines import series_of
from analysis.methods.paired import Estimate
from analysis.methods.rescoring import COLLAPSE, Rescoring
from analysis.methods.screening.drift import drift
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.outliers import find_outliers
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import SplitOrder
from analysis.methods.target import is_yes_or_no
from analysis.parts.tabular.comparison import FittedModels
from analysis.parts.tabular.evaluation import Evaluation
from analysis.parts.tabular.inputs import TableData

MANY_LEVELS = 20


def find_cautions(
    table: TableData,
    screening: Screening,
    models: FittedModels,
    found: Evaluation,
    otherwise: Mapping[Cause, Estimate],
    part: str,
) -> Iterator[Caution]:
    """`otherwise` holds, for some causes, the MAE if their columns were treated the other way."""
    score, division = found.comparison, found.division
    about = partial(cautions_for, target=table.target, mae=score.score.mae, otherwise=otherwise)
    if score.is_behind_baseline:
        yield caution(macro="behind_baseline", comparison=score)
    if screening.are_later and table.new and not table.test:
        yield caution(macro="later_rows", column=division.clock)
    elif screening.are_later and division.at_random:
        at_random = division.at_random
        yield caution(macro="worse_later", column=division.clock, latest=score, at_random=at_random)
    if not (table.new or table.test):  # Such rows show what will be asked.
        for each in found.collapses:
            if _is_grave(each, screening, models):
                yield caution(macro="collapsed", rescoring=each)
    yield from about(screening.findings, new_rows="test" if part == "competition" else "predict")
    if table.test:
        yield from about(_test_file_drift(models), otherwise={}, new_rows="scored")
    if models.rows.are_copies_left_out:
        yield caution(macro="some_test_rows_copied", count=models.rows.copied)
    elif models.rows.copied:
        yield caution(macro="all_test_rows_copied")
    if not is_yes_or_no(models.rows.everything.labels) and (outliers := _outliers(table, models)):
        yield from about([outliers])


def cautions_for(
    findings: Iterable[Finding],
    target: str,
    mae: Estimate,
    otherwise: Mapping[Cause, Estimate],
    new_rows: Literal["predict", "test", "scored"] = "predict",
) -> list[Caution]:
    """A caution for each finding, worded by the macro that is named after its cause.

    The top of templates/cautions.md explains `new_rows`.
    """
    context = {"target": target, "mae": mae, "new_rows": new_rows}
    return [
        caution(
            macro=finding.cause.name.lower(),
            finding=finding,
            context=context | {"other_mae": otherwise.get(finding.cause)},
        )
        for finding in findings
    ]


def _is_grave(rescoring: Rescoring, screening: Screening, models: FittedModels) -> bool:
    """A few scattered levels, such as months, and the series of a panel will be met again."""
    if rescoring.order is SplitOrder.LATEST or rescoring.position is None:
        return rescoring.loses_gain
    train = models.rows.train.examples
    is_series = rescoring.position == series_of(train.columns, screening.time_column)
    are_units = len(rescoring.known) >= MANY_LEVELS or rescoring.is_in_runs(train)
    return rescoring.flattery >= COLLAPSE and are_units and not is_series


def _test_file_drift(models: FittedModels) -> Iterator[Finding]:
    rows, are_later = models.rows, models.rows.order is SplitOrder.LATEST
    for known, tested in zip(rows.train.examples.columns, rows.test.examples.columns, strict=True):
        if (finding := drift(known, tested, are_later)) and finding.cause is not Cause.NEW_GROUPS:
            yield finding


def _outliers(table: TableData, models: FittedModels) -> Finding | None:
    """A training outlier spoils the fit as surely as a test outlier spoils the score."""
    found, rows = models.comparison, models.rows
    numbers = np.hstack([rows.test.numbers, rows.train.numbers[models.scored]])

    def place(at: int) -> str:
        file = table.test.name if table.test and at < len(rows.test) else table.name
        return f"row {numbers[at]}" + (f" of {file}" if table.test or table.new else "")

    both = found.score, found.on_folds[found.model]
    actual, predicted = np.hstack([(each.actual, each.predicted) for each in both])
    return find_outliers(actual, predicted, found.score.loss, place)
