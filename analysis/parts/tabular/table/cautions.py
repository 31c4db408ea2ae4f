"""Decides which cautions a table's study raises. Templates named cautions.md word them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from analysis import Caution, caution
from analysis.methods.paired import Estimate
from analysis.methods.screening.drift import drift
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.outliers import find_outliers
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import SplitOrder
from analysis.parts.tabular.cautions import cautions_for
from analysis.parts.tabular.table.comparison import FittedModels
from analysis.parts.tabular.table.inputs import TableData
from analysis.parts.tabular.table.result import TableStudy
from analysis.parts.tabular.table.scores import Candidate, Comparison

INSEPARABLE = 0.999  # Milder collinearity is common, and is mentioned beside the coefficients.
MANY_NEGATIVE = 0.02


def find_cautions(
    table: TableData,
    screening: Screening,
    models: FittedModels,
    found: TableStudy,
    otherwise: Mapping[Cause, Estimate],
    at_random: Comparison | None,
) -> Iterator[Caution]:
    """Every caution. `at_random` is the score on random rows, if the latest rows did worse."""
    mae, time = found.score.mae, found.division.clock
    about = partial(
        cautions_for, target=table.target, mae=mae, otherwise=otherwise, new_rows="predict"
    )
    if screening.are_later and not table.test:
        yield caution(macro="later_rows", column=time)
    if at_random:
        yield caution(
            macro="worse_later", column=time, latest=found.comparison, at_random=at_random
        )
    yield from about(screening.findings)
    if table.test:
        yield from about(_test_file_drift(models), otherwise={}, new_rows="scored")
    if models.rows.are_copies_left_out:
        yield caution(macro="some_test_rows_copied", count=models.rows.copied)
    elif models.rows.copied:
        yield caution(macro="all_test_rows_copied")
    if not found.is_yes_or_no and (outliers := _outliers(table, models)):
        yield from about([outliers])
    yield from _of_the_fit(found, screening.findings, table.options.keep)
    yield from about(each for each in found.collinear if each.size >= INSEPARABLE)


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
        return f"row {numbers[at]}" + (f" of {file}" if table.test else "")

    both = found.score, found.on_folds[found.model]
    actual, predicted = np.hstack([(each.actual, each.predicted) for each in both])
    return find_outliers(actual, predicted, found.score.loss, place)


def _of_the_fit(
    found: TableStudy, findings: Sequence[Finding], keep: Collection[str]
) -> Iterator[Caution]:
    target, top = found.target, found.largest[0]
    is_explained = top.column.name in keep or any(f.cause is Cause.KNOWN_LEAK for f in findings)
    if found.is_suspiciously_good and not is_explained:
        main = (c for c in found.largest if abs(c.per_deviation) > abs(top.per_deviation) / 20)
        names = list(dict.fromkeys(coefficient.column.name for coefficient in main))
        yield caution(
            macro="almost_perfect_fit", target=target, columns=names, error=found.typical_error
        )
    if found.score.model is Candidate.RIDGE and found.negative_share >= MANY_NEGATIVE:
        yield caution(macro="negative_predictions", target=target, share=found.negative_share)
    if found.forecast and found.coverage.is_short:
        yield caution(macro="narrow_intervals", coverage=found.coverage)
