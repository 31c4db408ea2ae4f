"""A slider for λ, which moves the coefficients, the predictions and the errors together."""

from dataclasses import replace

import numpy as np

from analysis import Axis, Figure, Panel, Series, formats, frames, plots, source_of
from analysis.methods.arrays import Floats, Ints
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.design import Design
from analysis.methods.ridge.solvers import solve_by_gram, solve_by_svd
from analysis.methods.ridge.study import Study

STEPS = 12  # The slider has this many even steps, and as many that crowd towards the least λ.
MOST_POINTS = 200
WILD = 2.0  # A fit with this many times the error of predicting the mean does not set the scales.


def slider(data: Dataset, study: Study) -> Figure:
    """It stops at the ends of the grid and at the best λ for the test rows, which are printed."""
    count, best = len(study.lambdas), study.hindsight.index
    stops = np.unique(
        [*_spread(count, STEPS), *np.geomspace(1, count, STEPS).astype(int) - 1, best]
    )
    rows, features = _spread(len(data.y_test), MOST_POINTS), _spread(study.features, MOST_POINTS)
    labels, predictions = data.y_test[rows], predict(data, study, rows, stops)
    weights = study.weights[features][:, stops]

    is_tame = study.test_mse[stops] <= WILD * max(study.mean_mse, study.test_mse[best])
    weight_axis = Axis("Weight", limits=_limits(weights[:, is_tame], np.zeros(1)))
    prediction_axis = Axis("Prediction", limits=_limits(predictions[:, is_tame], labels))
    zero = Series("zero", [1, study.features], [0, 0], "guide", in_legend=False)
    diagonal = Series("no error", _limits(labels), _limits(labels), "guide", in_legend=False)
    errors = plots.lambda_panel(study, [plots.TEST, plots.TRAINING])
    curves = [series for series in errors.series if series.kind == "line"]

    def frame(stop: int) -> list[Panel]:
        at = study.at(stops[stop])
        fitted = Series("weight", features + 1, weights[:, stop], "points", 2, in_legend=False)
        predicted = Series("test row", labels, predictions[:, stop], "points", in_legend=False)
        marks = [
            Series(f"{name} now", [at.penalty], [mse], "mark", ink, in_legend=False)
            for name, mse, ink in (
                ("test", at.test_mse, plots.TEST),
                ("training", at.train_mse, plots.TRAINING),
            )
        ]
        note = f"test {formats.rough(at.test_mse)}"
        return [
            _cloud("Coefficients", Axis("Feature"), weight_axis, zero, fitted),
            _cloud("Predictions", Axis("Test label"), prediction_axis, diagonal, predicted),
            replace(errors, title="MSE", note=note, series=[*curves, *marks]),
        ]

    middle = best if 0 < best < count - 1 else stops[len(stops) // 2]
    return frames(
        {study.lambdas[index]: frame(stop) for stop, index in enumerate(stops)},
        label="λ",
        shown=study.lambdas[[0, middle, -1]].tolist(),
        id="ridge-slider",
        code=source_of(Design.solve, solve_by_gram, solve_by_svd, predict),
    )


def predict(data: Dataset, study: Study, rows: Ints, stops: Ints) -> Floats:
    return data.X_test[rows] @ study.weights[:, stops] + study.intercepts[stops]


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _limits(*values: Floats) -> tuple[float, float]:
    low, high = min(each.min() for each in values), max(each.max() for each in values)
    margin = 0 if low < high else abs(low) or 1
    return float(low - margin), float(high + margin)


def _cloud(title: str, x: Axis, y: Axis, guide: Series, points: Series) -> Panel:
    """Points beyond the limits are left out, and the note counts them."""
    assert y.limits
    is_in = (y.limits[0] <= points.y) & (points.y <= y.limits[1])
    note = "" if is_in.all() else f"{np.count_nonzero(~is_in)} off scale"
    return Panel(title, x, y, [guide, replace(points, x=points.x[is_in], y=points.y[is_in])], note)
