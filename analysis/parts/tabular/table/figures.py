"""The figures of a study of a user's own table."""

from dataclasses import replace

import numpy as np

from analysis import Axis, Figure, Panel, Series, plots, source_of
from analysis.methods.calendar import DAY, DAYS_IN_MEAN_YEAR
from analysis.methods.columns import Kind
from analysis.methods.importance import PartialDependence, effect, importances
from analysis.methods.ridge import cross_validate, learning_curve
from analysis.methods.ridge.study import study
from analysis.parts.tabular.comparison import compare
from analysis.parts.tabular.panels import histogram, predicted_against_actual, rises
from analysis.parts.tabular.table.result import MOST_POINTS, TableStudy
from analysis.parts.tabular.table.ridge_model import coefficients

BANDS = 10
SKEWED = 50  # Values that span this ratio are drawn on a log scale.


def figures(found: TableStudy) -> list[Figure]:
    drawn = [
        Figure("table-predicted", [_predicted(found)], source_of(compare)),
        Figure("table-residuals", _residuals(found), source_of(compare)),
    ]
    if found.main_drivers:
        bars = rises({driver.name: driver.rise for driver in found.drivers})
        effects = [_effect(d.effect, found.target) for d in found.main_drivers if d.effect]
        drawn.append(Figure("table-drivers", [bars], source_of(importances)))
        drawn.append(Figure("table-effects", effects, source_of(effect)))
    return drawn + _ridge_figures(found)


def _shown(found: TableStudy) -> np.ndarray:
    """A sample of the test rows, which never leaves out the worst of them."""
    sample = np.random.default_rng(0).permutation(len(found.score.actual))[:MOST_POINTS]
    return np.union1d(sample, found.worst)


def _predicted(found: TableStudy) -> Panel:
    actual, predicted = found.score.actual, found.score.predicted
    if not found.is_yes_or_no:
        rows = _shown(found)
        return predicted_against_actual(actual[rows], predicted[rows], "Test rows", found.target)
    bands = np.array_split(np.argsort(predicted), np.clip(len(actual) // BANDS, 1, BANDS))
    x, y = ([values[rows].mean() for rows in bands] for values in (predicted, actual))
    series = [Series("a band of rows", x, y, "mark"), Series("no error", [0, 1], [0, 1], "guide")]
    return Panel("Test rows", Axis("Predicted probability"), Axis("Share that are yes"), series)


def _residuals(found: TableStudy) -> list[Panel]:
    predicted, rows = found.score.predicted, _shown(found)
    residuals, label = found.score.actual - predicted, "Actual less predicted"
    series = [
        Series("one row", predicted[rows], residuals[rows], "points", in_legend=False),
        Series("no error", [predicted.min(), predicted.max()], [0, 0], "guide", in_legend=False),
    ]
    against = Panel("Residuals", Axis(f"Predicted {found.target}"), Axis(label), series)
    return [against, histogram(residuals, "How often each occurs", label)]


def _effect(found: PartialDependence, target: str) -> Panel:
    column, predicted = found.column, Axis(f"Predicted {target}")
    if column.kind is Kind.TEXT:
        series = Series("mean", found.predictions, found.names, "mark", in_legend=False)
        return Panel(column.name, predicted, Axis(""), [series])
    x, label = column.values, column.name
    if column.kind is not Kind.NUMBER:
        x, label = (x - x[0]) / DAY, f"Days from {found.names[0]}"
    if column.kind is Kind.TIMESTAMP and x[-1] > 3 * DAYS_IN_MEAN_YEAR:
        x, label = x / DAYS_IN_MEAN_YEAR, f"Years from {found.names[0]}"
    series = Series("mean", x, found.predictions, in_legend=False)
    return Panel(column.name, Axis(label, log=plots.spans_decades(x, SKEWED)), predicted, [series])


def _ridge_figures(found: TableStudy) -> list[Figure]:
    path = plots.lambda_panel(found.study, [plots.TEST, plots.TRAINING, plots.VALIDATION])
    marks_cv = [s for s in path.series if s.kind != "mark" or s.ink == plots.VALIDATION]
    curves = np.array([s.y for s in marks_cv if s.kind == "line"])
    steep = plots.spans_decades(curves, plots.STEEP)
    path = replace(path, series=marks_cv, y=replace(path.y, log=steep and not path.y.log_above))
    sizes, margins = np.transpose([(c.per_deviation, c.margin) for c in found.largest])
    whiskers = (sizes - margins, sizes + margins) if np.isfinite(margins).all() else None
    names = [c.label for c in found.largest]
    bars = Panel(
        "The largest coefficients",
        Axis("Change per standard deviation"),
        Axis(""),
        [Series("coefficient", sizes, names, "bars", band=whiskers, in_legend=False)],
    )
    learning = Panel(
        "Learning curves",
        Axis("Training rows, n", log=True),
        plots.learning_axis(found.learning),
        plots.learning_series(found.learning),
    )
    return [
        Figure("table-path", [path], source_of(study, cross_validate)),
        Figure("table-largest", [bars], source_of(coefficients)),
        Figure("table-learning", [learning], source_of(learning_curve)),
    ]
