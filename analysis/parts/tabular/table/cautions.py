"""Decides which cautions a table's study raises. Templates named cautions.md word them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from analysis.formats import give_or_take, percent, quoted, rough
from analysis.methods.paired import Estimate
from analysis.methods.screening.drift import drift
from analysis.methods.screening.findings import Cause, Finding
from analysis.methods.screening.outliers import few_rows
from analysis.methods.screening.screen import Screening
from analysis.methods.splitting import Order
from analysis.parts.tabular.cautions import Doubt, Voice, later_rows
from analysis.parts.tabular.table.comparison import Contest
from analysis.parts.tabular.table.files import OwnTable
from analysis.parts.tabular.table.result import TableStudy
from analysis.parts.tabular.table.scores import Comparison, Model

INSEPARABLE = 0.999  # Milder collinearity is common, and is mentioned beside the coefficients.
MANY_NEGATIVE = 0.02


def doubts(
    own: OwnTable,
    screening: Screening,
    contest: Contest,
    found: TableStudy,
    otherwise: Mapping[Cause, Estimate],
    at_random: Comparison | None,
) -> list[Doubt]:
    """Every caution. `at_random` is the score on random rows, if the latest rows did worse."""
    ours, clock = found.score.mae, found.division.clock
    voice = Voice("table", own.target, ours, otherwise)
    of_test = Voice("table", own.target, ours, {}, "the test rows", acts=False)
    collinear = [each for each in found.collinear if each.size >= INSEPARABLE]
    return [
        *([later_rows(clock)] if screening.are_later and not own.test else []),
        *([_worse_later(clock, found.comparison, at_random)] if at_random else []),
        *voice.doubts(screening.findings),
        *of_test.doubts(_test_file_drift(contest) if own.test else []),
        *_copied(contest),
        *voice.doubts([] if found.is_yes_or_no else filter(None, [_few_rows(own, contest)])),
        *_of_the_fit(found, screening.findings, own.wishes.keep),
        *voice.doubts(collinear),
    ]


def _worse_later(clock: str, latest: Comparison, at_random: Comparison) -> Doubt:
    def told(found: Comparison) -> str:
        ours, theirs = (
            give_or_take(e.value, e.margin) for e in (found.score.mae, found.baseline.mae)
        )
        against = f", against {theirs} for {found.baseline.model.phrase}"
        return ours + against * (found.score is not found.baseline)

    return Doubt(
        f"the order in time of {clock!r}",
        f"The score is measured on the latest rows by {clock!r}, because random rows flatter a "
        "model that has seen their neighbours in time. On random rows the mean absolute error "
        f"would be {told(at_random)}. On the latest rows it is {told(latest)}. If you will never "
        "predict later rows, set table.time to none in _quarto.yml.",
    )


def _test_file_drift(contest: Contest) -> Iterator[Finding]:
    rows, are_later = contest.rows, contest.rows.order is Order.LATEST
    for known, tested in zip(rows.train.examples.columns, rows.test.examples.columns, strict=True):
        if (finding := drift(known, tested, are_later)) and finding.cause is not Cause.NEW_GROUPS:
            yield finding


def _copied(contest: Contest) -> Iterator[Doubt]:
    topic, rows = "copies of training rows in the test file", contest.rows
    if rows.are_copies_left_out:
        text = f"Copies of training rows make up {rows.copied:,} of the test file's rows. They "
        yield Doubt(topic, text + "were left out of the score, since the model has seen them.")
    elif rows.copied:
        text = "Every row of the test file is a copy of a training row, so the score says nothing "
        yield Doubt(topic, text + "about new rows. Leave out --test to score on held-out rows.")


def _few_rows(own: OwnTable, contest: Contest) -> Finding | None:
    """A wild training row spoils the fit as surely as a wild test row spoils the score."""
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
) -> Iterator[Doubt]:
    target, top = repr(found.target), found.largest[0]
    main = [
        c.column.name for c in found.largest if abs(c.per_deviation) > abs(top.per_deviation) / 20
    ]
    is_named = top.column.name in keep or any(f.cause is Cause.KNOWN_LEAK for f in findings)
    if found.is_suspiciously_good and not is_named:
        yield Doubt(
            "an almost perfect fit",
            f"A straight-line formula in {quoted(list(dict.fromkeys(main)))} gives {target} almost "
            f"exactly, to within about {rough(found.typical_error, 2)}. If one of them is computed "
            f"from {target}, the score is false: list that column under table.ignore in "
            "_quarto.yml.",
        )
    if found.score.model is Model.RIDGE and found.negative_share >= MANY_NEGATIVE:
        yield Doubt(
            "negative predictions",
            f"Ridge regression predicts a negative {target} for {percent(found.negative_share)} of "
            "the test rows, though no training row has one. Those predictions were raised to 0. A "
            "straight line suits this target badly.",
        )
    if found.forecast and found.coverage.is_short:
        yield Doubt(
            "the width of the intervals",
            f"Intervals meant to hold {percent(found.coverage.wanted)} of the values held only "
            f"{percent(found.coverage.share.value)} on the test rows. Those in predictions.csv "
            "were widened to fit the test rows too, and may still be too narrow.",
        )
