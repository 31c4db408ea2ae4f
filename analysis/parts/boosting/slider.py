"""A slider for the round, which shows AdaBoost at work on a few points of a plane."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from analysis import Axis, Figure, Panel, Series, frames, source_of
from analysis.methods.arrays import Floats
from analysis.methods.boosting import Stump, WeightedVote, boost, error_rate

POINTS, ROUNDS, SHOWN = 40, 20, (1, 5, 20)
SIDE = (-1.0, 1.0)


def slider(seed: int) -> Figure:
    """The half of the points that lie nearest the centre of a square are labelled +1."""
    X = np.random.default_rng(seed).uniform(*SIDE, size=(POINTS, 2))
    radius = np.linalg.norm(X, axis=1)
    y = np.where(radius < np.median(radius), 1.0, -1.0)
    vote = boost(X, y, ROUNDS)
    scores, rounds = np.array([*vote.staged_scores(X)]), np.arange(1, len(vote.rounds) + 1)
    errors = np.array([error_rate(g, y) for g in scores])
    bound = np.cumprod([step.normaliser for step in vote.rounds])
    curves = [Series("∏ Z", rounds, bound, ink=2), Series("training", rounds, errors, ink=3)]
    across, up = Axis("x₁", limits=SIDE), Axis("x₂", limits=SIDE)

    def frame(t: int) -> list[Panel]:
        sizes = POINTS * weights_after(scores[t - 1], y)
        points = [
            Series(name, X[y == sign, 0], X[y == sign, 1], "points", ink, sizes=sizes[y == sign])
            for ink, (name, sign) in enumerate([("+1", 1), ("−1", -1)])
        ]
        marks = [
            Series(f"{each.label} now", [t], [each.y[t - 1]], "mark", each.ink, in_legend=False)
            for each in curves
        ]
        region = _positive_region(replace(vote, rounds=vote.rounds[:t]))
        wrong = f"{round(POINTS * errors[t - 1])} wrong"
        return [
            Panel("Weights", across, up, [*points, region]),
            Panel("Error and bound", Axis("Rounds, T"), Axis("Error rate"), curves + marks, wrong),
        ]

    return frames(
        {t: frame(t) for t in rounds.tolist()},
        label="T",
        shown=[min(t, len(rounds)) for t in SHOWN],
        id="boosting-slider",
        code=source_of(boost, weights_after),
        large=True,
    )


def weights_after(scores: Floats, y: Floats) -> Floats:
    weights = np.exp(-y * scores)
    return weights / weights.sum()


def _positive_region(vote: WeightedVote) -> Series:
    """The stumps' thresholds cut the square into rectangles, on each of which g is constant."""
    stumps = [step.classifier for step in vote.rounds if isinstance(step.classifier, Stump)]
    cuts = [
        np.unique(np.clip([*SIDE, *(s.threshold for s in stumps if s.feature == axis)], *SIDE))
        for axis in (0, 1)
    ]
    cells = np.array([*product(*map(pairwise, cuts))])  # Each is ((left, right), (low, high)).
    cells = cells[vote.scores(cells.mean(axis=2)) > 0]
    outlines = np.full((2, len(cells), 6), np.nan)
    outlines[0, :, :5], outlines[1, :, :5] = (
        cells[:, 0, [0, 1, 1, 0, 0]],
        cells[:, 1, [0, 0, 1, 1, 0]],
    )
    return Series("g > 0", outlines[0].ravel(), outlines[1].ravel(), "region")
