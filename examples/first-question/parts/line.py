"""A first part. Its templates are in templates/line/, and read what it returns as `line.KEY`."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import analysis


def marks(result: Any) -> list[object]:
    """What `workings handout` puts on the answer sheet, and `workings grade` marks."""
    return [analysis.mark("line-1", "the prediction", result.prediction)]


@analysis.part(files=["points.csv"], marks=marks)
def line(data: analysis.Data, at: float = 10.0) -> dict[str, object]:
    x, y = data["points.csv"].matrix(["x", "y"]).T
    slope, intercept = np.polyfit(x, y, 1)
    fitted = intercept + slope * x

    figure, axes = plt.subplots()
    axes.plot(x, y, "o", label="points")
    axes.plot(x, fitted, label="line")
    axes.set(xlabel="x", ylabel="y")
    axes.legend()

    return {
        "slope": slope,
        "prediction": intercept + slope * at,
        "fit": figure,
        "points": analysis.table({"x": x, "y": y, "Fitted": fitted}),
    }
