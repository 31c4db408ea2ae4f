"""Scoring again on harder splits, to see whether a key or the order of the rows carries a score.

Random rows ask how well a model fills in rows between known ones. Holding out whole groups asks
about new groups, and holding out the last rows asks about later ones. Ridge tries each split first,
for speed, and a slower model is fitted again only where ridge finds the split harder.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from analysis.methods import baselines
from analysis.methods.arrays import Floats, Ints, one_blas_thread
from analysis.methods.columns import Examples, Fit, Kind, name_at
from analysis.methods.encoding import encode, moments, plan, scales
from analysis.methods.rescoring import Rescoring
from analysis.methods.ridge import best_index, predict_folds, score_folds
from analysis.methods.scores import Candidate, Comparison
from analysis.methods.screening.association import (
    correlation,
    linear_residuals,
    ranks,
)
from analysis.methods.screening.groups import likely_keys, merge_groups
from analysis.methods.screening.times import in_order
from analysis.methods.splitting import FOLDS, FORWARD_FOLDS, SplitOrder, Splitter
from analysis.methods.target import Loss, possible

FEWEST_ROWS, MOST_ROWS = 30, 10_000
PENALTIES = np.logspace(-2, 6, 9)
ENOUGH_ROWS, ENOUGH_GROUPS = 150, 50  # If one fold scores fewer, a slow model is fitted to two.
WORTH_A_FIT = 0.2  # A key is tried with the ensemble if it seems to add this share to its MSE.
SERIAL = 0.3  # Neighbouring rows are alike if their errors have this rank correlation.
# A file is sorted by its target if this share of the changes go one way, or if they are so few.
SORTED, FEWEST_CHANGES = 0.9, 10


@one_blas_thread()
def rescore(
    examples: Examples,
    splitter: Splitter,
    usual: Comparison,
    refit: Fit,
    time_column: int | None,
    keep: Collection[str] = (),
    tries_order: bool = True,
) -> list[Rescoring]:
    """The likeliest key, and then the order of the rows, if they might carry the `usual` score.

    The rows are in their file's order. `refit` fits the model that `usual` recommends.
    """
    if len(examples) < FEWEST_ROWS or (usual.model.is_baseline and time_column is None):
        return []
    serial = _serial_correlation(examples.labels[:MOST_ROWS])

    def by_ridge(at: int | None, split: Splitter) -> Rescoring:
        time = at if split.order is SplitOrder.LATEST else None
        known = np.unique(examples.columns[at].values) if at is not None else np.empty(0)
        comparison = quick_comparison(examples, split, usual.score.loss, time)
        return Rescoring(
            split.order, at, name_at(examples.columns, at), known, comparison, usual, serial
        )

    def by_the_model(rough: Rescoring, split: Splitter) -> Rescoring:
        if usual.model is not Candidate.ENSEMBLE or not rough.is_harder:
            return rough
        folds = split.folds(FORWARD_FOLDS if split.order is SplitOrder.LATEST else FOLDS)
        folds = folds[: 1 if _are_enough(folds[0][1], split) else 2]
        loss, time = usual.score.loss, time_column if split.order is SplitOrder.LATEST else None
        predicted = baselines.on_folds(examples, split, folds, loss, time)
        by_fold = (refit(examples.take(on))(examples.take(held).columns) for on, held in folds)
        predicted[usual.model] = np.hstack(list(by_fold))
        return replace(
            rough, comparison=Comparison.of_folds(predicted, examples.labels, split, folds, loss)
        )

    keys = [
        (by_ridge(*each), each[1]) for each in _by_groups(examples, splitter, keep, time_column)
    ]
    if keys and usual.model is Candidate.ENSEMBLE:
        # Ridge is the weaker model anyway, so where it can use the key, it is compared with itself.
        # Squared errors add, so what it loses would be added to the ensemble's smaller error.
        plain = quick_comparison(examples, splitter, usual.score.loss).score.rmse.value
        most = plain**2 + WORTH_A_FIT * usual.score.rmse.value**2
        keys = [
            (key, split)
            for key, split in keys
            if examples.columns[key.position or 0].kind is not Kind.TEXT
            or key.comparison.score.rmse.value**2 > most
        ]
    found = [by_the_model(*max(keys, key=lambda pair: pair[0].flattery))] if keys else []
    # If each group's rows lie together, the last rows are only new groups again.
    is_explained = any(each.collapses and each.is_in_runs(examples) for each in found)
    if tries_order and (time_column is not None or (not is_explained and _may_be_serial(examples))):
        forward = replace(splitter, order=SplitOrder.LATEST)
        found.append(by_the_model(by_ridge(time_column, forward), forward))
    return found


def quick_comparison(
    examples: Examples, splitter: Splitter, loss: Loss, time_column: int | None = None
) -> Comparison:
    """Ridge and the rules of thumb, on the splitter's folds."""
    if len(examples) > MOST_ROWS:
        rows = np.sort(replace(splitter, order=SplitOrder.RANDOM).hold_out(MOST_ROWS)[1])
        examples, splitter = examples.take(rows), splitter.take(rows)
    folds = splitter.folds(FORWARD_FOLDS if splitter.order is SplitOrder.LATEST else FOLDS)
    predicted = baselines.on_folds(examples, splitter, folds, loss, time_column)
    columns, y = baselines.clipped(examples.columns), examples.labels
    encodings = plan(columns, most_levels=baselines.MOST_LEVELS)
    if any(each.width for each in encodings):
        X = encode(columns, encodings, scales(encodings, moments(columns, encodings)[1]))
        errors = score_folds(X, y, PENALTIES, folds, baselines.RECIPE).mean(axis=0)
        by_fold = predict_folds(
            X, y, PENALTIES[best_index(PENALTIES, errors)], folds, baselines.RECIPE
        )
        predicted[Candidate.RIDGE] = possible(np.hstack(by_fold), y)
    return Comparison.of_folds(predicted, y, splitter, folds, loss)


def _are_enough(rows: Ints, splitter: Splitter) -> bool:
    return len(rows) >= ENOUGH_ROWS and splitter.take(rows).group_count >= ENOUGH_GROUPS


def _by_groups(
    examples: Examples, splitter: Splitter, keep: Collection[str], time_column: int | None
) -> Iterator[tuple[int | None, Splitter]]:
    for at in likely_keys(examples):
        column = examples.columns[at]
        grouped = replace(splitter, groups=merge_groups(splitter.groups, column.values))
        if at != time_column and column.name not in keep and grouped.group_count > FOLDS:
            yield at, grouped


def _may_be_serial(examples: Examples) -> bool:
    """Whether neighbouring rows have like labels or errors, and not because they were sorted."""
    first = examples.take(slice(MOST_ROWS))
    changes = np.count_nonzero(np.diff(examples.labels))
    if in_order(examples.labels) >= SORTED or changes < FEWEST_CHANGES:
        return False
    both = first.labels, linear_residuals(first.columns, first.labels)
    return max(map(_serial_correlation, both)) >= max(SERIAL, 4 / len(first) ** 0.5)


def _serial_correlation(values: Floats) -> float:
    ranked = ranks(values)
    return correlation(ranked[1:], ranked[:-1])
