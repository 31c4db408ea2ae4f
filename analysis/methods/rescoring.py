"""Scoring again on harder splits, to see whether a key or the order of the rows carries a score.

Random rows ask how well a model fills in rows between known ones. Holding out whole groups asks
about new groups, and holding out the last rows asks about later ones. Ridge stands in for the
model, for speed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods import baselines
from analysis.methods.arrays import Bools, Floats, Ints, one_blas_thread
from analysis.methods.columns import Column, Examples, name_at
from analysis.methods.encoding import encode, moments, plan, scales
from analysis.methods.intervals import Intervals
from analysis.methods.ridge import best_index, predict_folds, score_folds
from analysis.methods.scores import Candidate, Comparison
from analysis.methods.screening.association import correlation, explained_by_levels, ranks
from analysis.methods.screening.groups import likely_keys, merge_groups
from analysis.methods.screening.times import in_order
from analysis.methods.splitting import FOLDS, FORWARD_FOLDS, SplitOrder, Splitter
from analysis.methods.target import Loss, possible

FEWEST_ROWS, MOST_ROWS = 30, 10_000
PENALTIES = np.logspace(-2, 6, 9)
STRETCH = 10  # A flexible model can learn what this many rows in a row have in common.
SERIAL = 0.3  # Neighbouring rows are alike if their errors have this rank correlation.
SORTED = 0.9  # A file is sorted by its target if this share of the changes go one way.
COLLAPSE = 1.5  # An error that is this many times as large is another answer altogether.
LOST = 0.15  # A smaller difference in gain is not worth a word.
SHARED = 0.25  # Rows are alike if they have this share of the variance of their errors in common.


@dataclass(frozen=True)
class Rescoring:
    """Ridge and the rules of thumb, with whole groups or the last rows held out."""

    order: SplitOrder  # It is random for groups.
    position: int | None  # This is that of the key or the time column, if there is one.
    column: str
    known: Floats  # These are that column's distinct values.
    comparison: Comparison
    at_random: Comparison  # This is the same on random rows.
    shared: float  # A group or a stretch of rows has this share of the errors' variance in common.

    @property
    def held_out(self) -> str:
        if self.order is SplitOrder.RANDOM:
            return "groups"
        return SplitOrder.LATEST if self.column else SplitOrder.LAST

    @property
    def phrase(self) -> str:
        """What a message calls the rows that were held out."""
        if self.order is SplitOrder.RANDOM:
            return f"new values of {self.column!r}"
        return f"the latest rows by {self.column!r}" if self.column else "the last rows"

    def flattery(self, headline: Comparison) -> float:
        """How many times the headline's error this split's is, or 1 if chance could explain that.

        Ridge may simply be the weaker model. So no more is claimed than it gains from random rows,
        or would gain from knowing what neighbouring rows have in common.
        """
        harder = self.comparison.score.mae
        informed = min(self.at_random.score.mae.value, harder.value * (1 - self.shared) ** 0.5)
        easier = max(headline.score.mae.value, informed, 1e-9 * harder.value)
        return harder.value / easier if harder.value - harder.margin / 2 > easier else 1.0

    def loses_gain(self, headline: Comparison) -> bool:
        """Whether this split takes away half of a clear gain, and not through ridge's weakness."""
        left = self.comparison.gain
        is_the_split = self.at_random.gain - left >= LOST or self.shared >= SHARED
        is_large = headline.gain >= LOST and headline.gain_is_clear
        return is_large and is_the_split and left <= headline.gain / 2

    def collapses(self, headline: Comparison) -> bool:
        return self.flattery(headline) >= COLLAPSE or self.loses_gain(headline)

    def leaves_no_gain(self, headline: Comparison) -> bool:
        return self.loses_gain(headline) and not self.comparison.gain_is_clear

    def applies_to(self, columns: Sequence[Column]) -> Bools:
        """Which of these rows are of a new group or a later time, as far as a column can show."""
        if self.position is None:
            return np.zeros(len(columns[0].values), bool)
        values = columns[self.position].values
        if self.order is SplitOrder.LATEST:
            return values > np.nanmax(self.known)
        return ~np.isin(values, self.known) & ~np.isnan(values)

    def widen(self, ends: Floats, predicted: Floats, rows: Bools) -> Floats:
        """The ends of intervals, (2, n), with those of these rows wide enough for this split."""
        score = self.comparison.score
        low, high = Intervals.learn(score.actual, score.predicted)(predicted)
        return np.where(rows, [np.minimum(ends[0], low), np.maximum(ends[1], high)], ends)


@one_blas_thread()
def rescore(
    examples: Examples,
    splitter: Splitter,
    loss: Loss,
    time_column: int | None,
    *,
    keep: Collection[str] = (),
    tries_order: bool = True,
) -> list[Rescoring]:
    """The splits that might be harder than this random one. The rows are in their file's order."""
    if len(examples) < FEWEST_ROWS or not np.ptp(examples.labels):
        return []
    harder = list(_by_groups(examples, splitter, keep, time_column))
    if tries_order and (time_column is not None or _has_runs(examples.labels)):
        harder.append((time_column, replace(splitter, order=SplitOrder.LATEST)))
    if not harder:
        return []
    at_random, scored = quick_comparison(examples, splitter, loss)
    if harder[-1][0] is None and not _has_runs(_residuals(at_random)[np.argsort(scored)]):
        harder.pop()  # The columns explain why neighbouring rows are alike.
    return [_rescoring(examples, split, loss, at, at_random) for at, split in harder]


def quick_comparison(
    examples: Examples, splitter: Splitter, loss: Loss, time_column: int | None = None
) -> tuple[Comparison, Ints]:
    """Ridge and the rules of thumb on the splitter's folds, and the rows that those scored."""
    rows = np.arange(len(examples))
    if len(rows) > MOST_ROWS:
        rows = np.sort(replace(splitter, order=SplitOrder.RANDOM).hold_out(MOST_ROWS)[1])
        examples, splitter = examples.take(rows), splitter.take(rows)
    folds = splitter.folds(FORWARD_FOLDS if splitter.order is SplitOrder.LATEST else FOLDS)
    predicted = baselines.on_folds(examples, splitter, folds, loss, time_column)
    columns, y = baselines.clipped(examples.columns), examples.labels
    encodings = plan(columns, most_levels=baselines.MOST_LEVELS)
    if any(each.width for each in encodings):
        X = encode(columns, encodings, scales(encodings, moments(columns, encodings)[1]))
        errors = score_folds(X, y, PENALTIES, folds, baselines.RECIPE).mean(axis=0)
        penalty = PENALTIES[best_index(PENALTIES, errors)]
        by_fold = predict_folds(X, y, penalty, folds, baselines.RECIPE)
        predicted[Candidate.RIDGE] = possible(np.hstack(by_fold), y)
    scored = rows[np.hstack([held for _, held in folds])]
    return Comparison.of_folds(predicted, y, splitter, folds, loss), scored


def _by_groups(
    examples: Examples, splitter: Splitter, keep: Collection[str], time_column: int | None
) -> Iterator[tuple[int | None, Splitter]]:
    for at in likely_keys(examples):
        column = examples.columns[at]
        grouped = replace(splitter, groups=merge_groups(splitter.groups, column.values))
        if at != time_column and column.name not in keep and grouped.group_count > FOLDS:
            yield at, grouped


def _has_runs(values: Floats) -> bool:
    """Whether neighbouring values are alike, and not merely because they have been sorted."""
    ranked = ranks(values)
    is_serial = correlation(ranked[1:], ranked[:-1]) >= max(SERIAL, 4 / len(values) ** 0.5)
    return is_serial and in_order(values) < SORTED


def _residuals(comparison: Comparison) -> Floats:
    return comparison.score.actual - comparison.score.predicted


def _rescoring(
    examples: Examples, splitter: Splitter, loss: Loss, at: int | None, at_random: Comparison
) -> Rescoring:
    values = np.arange(len(examples), dtype=float) if at is None else examples.columns[at].values
    if splitter.order is SplitOrder.LATEST:
        comparison, scored = quick_comparison(examples, splitter, loss, at)
        neighbours = ranks(values[scored]) // STRETCH
    else:
        assert at is not None
        emptied = replace(examples.columns[at], values=np.full(len(values), np.nan))
        columns = [*examples.columns[:at], emptied, *examples.columns[at + 1 :]]
        comparison, scored = quick_comparison(Examples(columns, examples.labels), splitter, loss)
        neighbours = values[scored]
    shared = max(explained_by_levels(neighbours, _residuals(comparison)), 0)
    name, known = name_at(examples.columns, at), np.unique(values)
    return Rescoring(splitter.order, at, name, known, comparison, at_random, shared)
