"""Decides which cautions a table's study raises. Templates named cautions.md word them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from analysis import Caution, caution
from analysis.methods.paired import Estimate
from analysis.methods.screening.drift import drift
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.outliers import few_rows
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import Order
from analysis.parts.tabular.cautions import cautions_for
from analysis.parts.tabular.table.comparison import Contest
from analysis.parts.tabular.table.inputs import OwnTable
from analysis.parts.tabular.table.result import TableStudy
from analysis.parts.tabular.table.scores import Comparison, Model

INSEPARABLE = 0.999  # Milder collinearity is common, and is mentioned beside the coefficients.
MANY_NEGATIVE = 0.02


def find_cautions(
    own: OwnTable,
    screening: Screening,
    contest: Contest,
    found: TableStudy,
    otherwise: Mapping[Cause, Estimate],
    at_random: Comparison | None,
) -> Iterator[Caution]:
    """Every caution. `at_random` is the score on random rows, if the latest rows did worse."""
    mae, time = found.score.mae, found.division.clock
    about = partial(
        cautions_for, target=own.target, mae=mae, otherwise=otherwise, new_rows="predict"
    )
    if screening.are_later and not own.test:
        yield caution(macro="later_rows", column=time)
    if at_random:
        yield caution(
            macro="worse_later", column=time, latest=found.comparison, at_random=at_random
        )
    yield from about(screening.findings)
    if own.test:
        yield from about(_test_file_drift(contest), otherwise={}, new_rows="scored")
    if contest.rows.are_copies_left_out:
        yield caution(macro="some_test_rows_copied", count=contest.rows.copied)
    elif contest.rows.copied:
        yield caution(macro="all_test_rows_copied")
    if not found.is_yes_or_no and (outliers := _outliers(own, contest)):
        yield from about([outliers])
    yield from _of_the_fit(found, screening.findings, own.wishes.keep)
    yield from about(each for each in found.collinear if each.size >= INSEPARABLE)


def _test_file_drift(contest: Contest) -> Iterator[Finding]:
    rows, are_later = contest.rows, contest.rows.order is Order.LATEST
    for known, tested in zip(rows.train.examples.columns, rows.test.examples.columns, strict=True):
        if (finding := drift(known, tested, are_later)) and finding.cause is not Cause.NEW_GROUPS:
            yield finding


def _outliers(own: OwnTable, contest: Contest) -> Finding | None:
    """An outlier spoils the fit in a training row as surely as it spoils the score in a test row."""
    found, rows = contest.comparison, contest.rows
    numbers = np.hstack([rows.test.numbers, rows.train.numbers[contest.scored]])

    def place(at: int) -> str:
        file = own.test.name if own.test and at < len(rows.test) else own.name
        return f"row {numbers[at]}" + (f" of {file}" if own.test else "")

    both = found.score, found.on_folds[found.model]
    actual, predicted = np.hstack([(each.actual, each.predicted) for each in both])
    return few_rows(actual, predicted, found.score.loss, place)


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
    if found.score.model is Model.RIDGE and found.negative_share >= MANY_NEGATIVE:
        yield caution(macro="negative_predictions", target=target, share=found.negative_share)
    if found.forecast and found.coverage.is_short:
        yield caution(macro="narrow_intervals", coverage=found.coverage)
