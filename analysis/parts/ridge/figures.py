"""The ridge assignment's figures."""

from dataclasses import replace

import numpy as np

from analysis import Axis, Figure, Panel, Series, plots, source_of
from analysis.methods.arrays import Floats, Ints
from analysis.methods.ridge import cross_validate, learning_curve, study
from analysis.methods.ridge.design import Design
from analysis.methods.ridge.risk import bias_variance, predict_error
from analysis.methods.ridge.solvers import solve_by_gram, solve_by_svd
from analysis.methods.ridge.study import Study
from analysis.parts.ridge import stability, unpenalised
from analysis.parts.ridge.certainty import Certainty
from analysis.parts.ridge.result import MOST_PATHS, MOST_SPECTRA, RidgeResult
from analysis.parts.ridge.sizes import near_square

TEST, TRAINING, VALIDATION = plots.TEST, plots.TRAINING, plots.VALIDATION


def figures(ridge: RidgeResult) -> list[Figure]:
    assessed, start = ridge.certainty.values(), ridge.zoom_start
    extremes = [each.name for each in (*ridge.scarce[:1], ridge.curve_set)]
    contrasted = sorted(ridge.with_split, key=lambda each: each.name not in extremes)[:2]
    zoomed = [_path(each, start) for each in ridge.scarce]
    at_zero = [_spectra(ridge), _peak(ridge)] if ridge.scarce else []
    path_code = source_of(Design.solve, solve_by_gram, solve_by_svd)
    zero_code = source_of(unpenalised.diagnose, unpenalised.sweep, predict_error)
    cv_code = source_of(study.validation_scores, cross_validate)
    return [
        Figure("ridge-paths", [_path(each) for each in ridge.sets], path_code, large=True),
        Figure("ridge-split", [_split(c, start) for c in contrasted], source_of(bias_variance)),
        Figure("ridge-zoom", zoomed, path_code, large=True),
        Figure("ridge-zero", at_zero, zero_code),
        Figure("ridge-cv", [_validation(each) for each in assessed], cv_code),
        Figure("ridge-shrinkage", _shrinkage(ridge), path_code),
        Figure("ridge-learning", [_learning(ridge)], source_of(learning_curve), large=True),
        Figure("ridge-theory", _theory(ridge), source_of(predict_error)),
        Figure("ridge-reshuffled", [_reshuffled(ridge)], source_of(stability.probe)),
    ]


def _noise_floor(each: Certainty, x: Floats | Ints) -> list[Series]:
    """The level below which no model's test MSE can be expected to fall, if it is known."""
    if each.is_shifted or not (each.split and each.split.noise):
        return []
    return [Series("noise floor", [x[0], x[-1]], [each.split.noise] * 2, "level")]


def _path(found: Study, start: int = 0) -> Panel:
    """The graph that is asked for, whose plain axis shows any spike at its full height."""
    return replace(plots.lambda_panel(found, [TEST, TRAINING], start), y=Axis("MSE"))


def _shrinkage(ridge: RidgeResult) -> list[Panel]:
    found, x = ridge.narrowest, plots.lambda_panel(ridge.narrowest, [TEST]).x
    largest = np.argsort(-np.abs(found.weights[:, 0]), kind="stable")[:MOST_PATHS]
    paths = [Series(f"x{j + 1}", found.lambdas, found.weights[j], in_legend=False) for j in largest]
    freedom = [
        Series(each.name, found.lambdas, each.degrees_of_freedom, ink=ink)
        for ink, each in enumerate(list(ridge.certainty.values())[:MOST_SPECTRA])
    ]
    return [
        Panel(f"The weights on {found.name}", x, Axis("Weight"), paths),
        Panel("Effective degrees of freedom", x, Axis("df(λ)"), freedom),
    ]


def _split(each: Certainty, start: int) -> Panel:
    assert each.split
    lambdas, split = each.study.lambdas[start:], each.split
    series = [
        Series("test", lambdas, each.study.test_mse[start:], ink=TEST),
        Series("sum", lambdas, split.total[start:], "prediction", TEST),
        Series("bias²", lambdas, split.bias[start:], ink=1),
        Series("variance", lambdas, split.variance[start:], ink=2),
        *_noise_floor(each, lambdas),
    ]
    return Panel(each.name, plots.lambda_panel(each.study, [TEST], start).x, Axis("MSE"), series)


def _validation(each: Certainty) -> Panel:
    panel = plots.lambda_panel(each.study, [TEST, VALIDATION])
    test, scores, best, chosen = panel.series
    band = np.maximum(scores.y - each.cv_error, 0), scores.y + each.cv_error
    series = [
        test,
        replace(scores, band=band),
        replace(best, label="best"),
        replace(chosen, label="chosen"),
    ]
    return replace(panel, series=series)


def _spectra(ridge: RidgeResult) -> Panel:
    series = [
        Series(d.name, np.arange(1, d.rank + 1), d.singular, ink=ink)
        for ink, d in enumerate(ridge.with_spectrum)
    ]
    y = Axis("Singular value", log=any(d.rank for d in ridge.with_spectrum))
    return Panel("Non-zero singular values", Axis("Position, largest first"), y, series)


def _peak(ridge: RidgeResult) -> Panel:
    peak, name = ridge.peak, ridge.curve_set.name
    series = [Series("median", peak.sizes, peak.median)]
    if ridge.forecast.exists and ridge.theory_applies:
        series.append(Series("theory", peak.sizes, peak.predicted, "prediction", ink=3))
    series += _noise_floor(ridge.certainty[name], peak.sizes)
    if peak.square <= peak.sizes[-1]:
        heights = [peak.median.min(), peak.median.max()]
        series.append(Series(f"n = {peak.square}", [peak.square] * 2, heights, "guide"))
    y = Axis("Test MSE", log=plots.spans_decades(peak.median, plots.STEEP))
    return Panel(f"λ = 0 on subsets of {name}", Axis("Training rows, n"), y, series)


def _reshuffled(ridge: RidgeResult) -> Panel:
    names = [probe.name for probe in ridge.probes for _ in probe.reshuffled]
    chosen = [choice.penalty for probe in ridge.probes for choice in probe.reshuffled]
    best = [s.hindsight.penalty for s in ridge.sets]
    series = [
        Series("chosen by CV", chosen, names, "points", VALIDATION),
        Series("best on the test file", best, list(ridge.studies), "mark", TEST),
    ]
    return Panel("λ over reshuffled folds", Axis("λ"), Axis(""), series)


def _learning(ridge: RidgeResult) -> Panel:
    curves = [replace(each, band=None) for each in plots.learning_series(ridge.learning)]
    x, y = Axis("Training rows, n"), plots.learning_axis(ridge.learning)
    if y.log:  # The axis starts at a tick, since the curves end near its foot.
        least, most = np.min([c.y for c in curves]), np.max([c.y for c in curves])
        ticks = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5])
        y = replace(y, limits=(0.99 * ticks[ticks <= least][-1], 1.2 * most))
    return Panel(ridge.curve_set.name, x, y, curves)


def _theory(ridge: RidgeResult) -> list[Panel]:
    x, y = Axis("Training rows, n"), plots.learning_axis(ridge.learning)
    name = ridge.curve_set.name

    def series(rows: slice) -> list[Series]:
        sizes = ridge.learning.sizes[rows]
        theory = [
            Series("theory", sizes, predicted[rows], "prediction", ink, in_legend=not ink)
            for ink, predicted in enumerate(ridge.forecast.curves)
            if ridge.forecast.exists
        ]
        floor = _noise_floor(ridge.certainty[name], sizes)
        return [*plots.learning_series(ridge.learning, rows), *theory, *floor]

    panels = [Panel(name, x, y, series(slice(None)))]
    if near := near_square(ridge.plan.curve_set):
        first, *_, last = ridge.learning.sizes[near]
        panels.append(Panel(f"The same, from n = {first} to {last}", x, y, series(near)))
    return panels
