"""The reasons to doubt the ridge answers, in words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from analysis.exhibits.checks import Caution
from analysis.formats import joined, percent, rough
from analysis.methods.ridge.study import Study, ratio
from analysis.methods.shift import Shift
from analysis.parts.ridge.assignment import Ridge

FEW_ROWS = 50
BY_CHANCE = ("no_gain", "test_low", "test_high")  # Sound data of fewer rows can show these.
SIGNS = {
    "upper_edge": "On {sets}, the best λ is the largest one tried, so a better one may lie beyond "
    "it. Extend lambdas upwards in _quarto.yml.",
    "lower_edge": "On {sets}, the best λ is the smallest one tried, so a better one may lie below "
    "it. Start lambdas from 0 in _quarto.yml.",
    "constant": "On {sets}, every test label equals the training mean, so there is nothing to "
    "learn. Check that the column y holds the labels.",
    "no_gain": "On {sets}, no λ does noticeably better than predicting the training mean. The most "
    "that one gains is {gain} of its MSE. Check that the labels belong to these rows. If they are "
    "far from zero, a penalised or missing intercept may be the cause.",
    "test_low": "On {sets}, training MSE is far above test MSE at the λ that cross-validation "
    "chooses, up to {low} times as high. Look for outliers among the training labels.",
    "test_high": "On {sets}, test MSE is up to {high} times what cross-validation predicts. Look "
    "for outliers among the test labels.",
}


def cautions(ridge: Ridge) -> Iterator[Caution]:
    def named(sets: Sequence[Any]) -> str:
        return ridge.as_all(sets) or joined([each.name for each in sets])

    by_files = sorted(ridge.shifted, key=lambda each: each.shift.offset)
    groups = [(shift, list(sets)) for shift, sets in groupby(by_files, lambda each: each.shift)]
    for shift, sets in sorted(groups, key=lambda group: -max(s.above_floor for s in group[1])):
        yield Caution(
            f"On {named(sets)}, the test labels are shifted: they do not have the same "
            f"distribution as the training labels. {' '.join(_changes(shift))} Test MSE there "
            "measures this change as well as the model. Check that the training and test files "
            "belong together."
        )
    shifted = {each.name for each in ridge.shifted}
    for sign, found in ridge.trouble.items():
        # A shift is the cause of whatever else it brings about.
        if sets_of_sign := [study for study in found if study.name not in shifted]:
            text = SIGNS[sign].format(sets=named(sets_of_sign), **_sizes(sets_of_sign))
            if sign in BY_CHANCE and any(study.rows < FEW_ROWS for study in sets_of_sign):
                text += f" With fewer than {FEW_ROWS} training rows, it may also be only chance."
            yield Caution(text)


def _changes(shift: Shift) -> Iterator[str]:
    if "mean" in shift.kinds:
        side = "higher" if shift.offset > 0 else "lower"
        size = rough(abs(shift.offset), 2)
        yield f"For the same features, test labels are on average {size} {side} than in training."
    if "spread" in shift.kinds:
        training, test = map(rough, shift.deviations)
        yield f"The labels' standard deviation is {test} in testing and {training} in training."
    if "noise" in shift.kinds and shift.noises:
        training, test = map(rough, shift.noises)
        yield f"The noise has a standard deviation of {test} in testing and {training} in training."
    if "weights" in shift.kinds:
        yield "The test labels depend on the features through other weights."


def _sizes(sets: Sequence[Study]) -> dict[str, str]:
    choices = [study.validated for study in sets]
    return {
        "gain": percent(max(0, *(study.best_gain for study in sets))),
        "low": rough(max(ratio(c.train_mse, c.test_mse) for c in choices), 2),
        "high": rough(max(ratio(c.test_mse, c.cv_mse) for c in choices), 2),
    }
