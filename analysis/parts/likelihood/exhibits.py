"""The tables, figures and answers of the likelihood part."""

from dataclasses import asdict

import numpy as np

from analysis import Axis, Figure, Outcome, Panel, Series, Table, source_of
from analysis.methods.arrays import one_blas_thread
from analysis.methods.likelihood import maximise, onto_ball
from analysis.parts.likelihood.checks import check_likelihood, symbols
from analysis.parts.likelihood.experiments import (
    Accuracy,
    Example,
    Likelihood,
    accuracy,
    three_points,
)

ANGLES = np.linspace(0, 2 * np.pi, 241)


@one_blas_thread()
def outcome(seed: int) -> Outcome:
    example, errors = three_points(), accuracy(seed)
    optima = example.optima
    points = {
        "Free optimum": optima.free,
        "Constrained optimum": optima.constrained,
        "Free optimum, rescaled": example.rescaled,
    }
    table = Table(
        "likelihood-example",
        "Three candidates for β in the three-point example",
        {"Point": "text", "β₁": "number", "β₂": "number", "‖β‖": "number", "J": "number"},
        [(name, *beta, np.linalg.norm(beta), example.loss(beta)) for name, beta in points.items()],
    )
    solved = {"free": optima.free, "constrained": optima.constrained, "mu": optima.multiplier}
    return Outcome(
        result=Likelihood(example, errors),
        answers={"likelihood": {"example": solved, "squared_error": asdict(errors)}},
        tables=[table],
        figures=[
            Figure("likelihood-geometry", _geometry(example), source_of(maximise, onto_ball)),
            Figure("likelihood-accuracy", [_accuracy(errors)], source_of(accuracy)),
        ],
        checks=check_likelihood(example, seed),
        symbols=symbols(example, seed),
    )


def _geometry(example: Example) -> list[Panel]:
    free, best, rescaled = example.optima.free, example.optima.constrained, example.rescaled
    others = [example.contour(free + share * (best - free), ANGLES) for share in (0.5, 1.6, 2.3)]
    touching = example.contour(best, ANGLES)
    series = [
        Series("contour of J", x, y, "guide", in_legend=j == 0) for j, (x, y) in enumerate(others)
    ]
    series += [
        Series("unit circle", np.cos(ANGLES), np.sin(ANGLES), ink=0),
        Series("touching contour", touching[0], touching[1], ink=1),
        Series("free", free[:1], free[1:], "mark", 2),
        Series("constrained", best[:1], best[1:], "mark", 1),
        Series("rescaled", rescaled[:1], rescaled[1:], "mark", 3),
    ]
    views = {"The unit ball and the contours of J": (-1.1, 2.1), "The same, enlarged": (0.5, 1.1)}
    return [
        Panel(title, Axis("β₁", limits=view), Axis("β₂", limits=view), series, equal_scales=True)
        for title, view in views.items()
    ]


def _accuracy(errors: Accuracy) -> Panel:
    series = [
        Series("solution of Aβ = b", errors.sizes, errors.weighted),
        Series("unweighted", errors.sizes, errors.unweighted, ink=1),
        Series("within the ball", errors.sizes, errors.constrained, ink=2),
        Series("d²/n", errors.sizes, errors.weighted_rate, "prediction"),
        Series("d(d + 2)/n", errors.sizes, errors.unweighted_rate, "prediction", ink=1),
    ]
    x, y = Axis("Sample size, n", log=True), Axis("Mean squared error in β", log=True)
    return Panel("Three estimates of β", x, y, series)
