"""Ready-made curves for a ridge study's figures: MSE against λ, and learning curves."""

import numpy as np

from analysis.exhibits.figures import Axis, Panel, Series
from analysis.formats import exact
from analysis.methods.arrays import Floats
from analysis.methods.ridge.learning_study import Learning
from analysis.methods.ridge.study import Study

TEST, TRAINING, VALIDATION = range(3)  # Each has its own ink.
HEADROOM = 1.25  # Past this many times the curves' usual range, a spike is on a log scale.
WIDE, STEEP = 300, 8  # These ratios call for a log axis: always, and where the low end matters.


def lambda_panel(study: Study, inks: list[int], start: int = 0) -> Panel:
    """Plot MSE against λ, and mark the minimum of the test curve and of the CV curve.

    Args:
        study: The errors of one data set at every λ.
        inks: The curves to draw, from among `TEST`, `TRAINING` and `VALIDATION`.
        start: The position of the first λ to draw.
    """
    curves = {
        TEST: ("test", study.test_mse),
        TRAINING: ("training", study.train_mse),
        VALIDATION: ("CV", study.cv_mse),
    }
    lambdas, shown = study.lambdas[start:], np.array([curves[ink][1][start:] for ink in inks])
    series = [
        Series(curves[ink][0], lambdas, mse, ink=ink) for ink, mse in zip(inks, shown, strict=True)
    ]
    for ink in (ink for ink in inks if ink != TRAINING):
        least = study.chosen_by(curves[ink][1], start)
        point = [least.penalty], [curves[ink][1][least.index]]
        series.append(Series(f"λ = {exact(least.penalty)}", *point, kind="mark", ink=ink))
    even = np.allclose(np.diff(lambdas), lambdas[1] - lambdas[0])
    x = Axis("λ", log=not even and spans_decades(lambdas))
    return Panel(study.name, x, _mse_axis(lambdas, shown), series)


def _mse_axis(lambdas: Floats, shown: Floats) -> Axis:
    bulk = shown[:, lambdas >= min(1, lambdas[-1])]
    top = max(bulk.min() + HEADROOM * np.ptp(bulk), shown.min(axis=1).max())
    # The log scale is there to squeeze a tall spike. It would stretch a short one.
    is_tall = shown[:, 0].max() - top > top - shown.min()
    if lambdas[0] == 0 and is_tall and top > max(shown.min(), 0):
        return Axis("MSE", log_above=float(top))
    return Axis("MSE", log=spans_decades(shown))


def spans_decades(values: Floats, ratio: float = WIDE) -> bool:
    """Whether the `values` are all positive, and the greatest is over `ratio` times the least."""
    return bool(values.min() > 0 and values.max() > ratio * values.min())


def learning_series(learning: Learning, rows: slice = slice(None)) -> list[Series]:
    """A line with its band for each curve of `learning`, at the sizes that `rows` selects."""
    return [
        Series(
            f"λ = {exact(curve.penalty)}",
            curve.sizes[rows],
            curve.mean[rows],
            ink=ink,
            band=(curve.low[rows], curve.high[rows]),
        )
        for ink, curve in enumerate(learning.curves)
    ]


def learning_axis(learning: Learning) -> Axis:
    """The vertical axis for the curves of `learning`, which is logarithmic if they are steep."""
    bands = np.array([[curve.low, curve.mean, curve.high] for curve in learning.curves])
    return Axis("Test MSE", log=spans_decades(bands, STEEP))
