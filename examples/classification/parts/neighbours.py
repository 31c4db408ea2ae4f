"""Questions 3 and 4: nearest neighbours, and how they compare with logistic regression."""

from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from parts import points
from pydantic import PositiveInt
from scipy.spatial import KDTree
from scipy.stats import binomtest

import analysis


def marks(result: Any) -> list[object]:
    accuracy = {"it counts the right predictions, not the wrong ones": 1 - result.error}
    return [
        analysis.mark("neighbours-3", "the chosen k", result.k),
        analysis.mark("neighbours-3", "its test error rate", result.error, slips=accuracy),
    ]


@analysis.part(files=points.FILES, sample=points.sample, topic="nearest neighbours", marks=marks)
def neighbours(
    data: analysis.Data, logistic: Any, ks: tuple[PositiveInt, ...] = (1, 5, 25)
) -> dict[str, object]:
    train, test = (points.read(data, file) for file in points.FILES)
    if max(ks) >= len(train.y):
        raise analysis.Problem(f"Every k must be below the {len(train.y)} training points.")
    tree, ks = KDTree(train.X), tuple(sorted(ks))

    def share_of_ones(k: int, rows: np.ndarray) -> np.ndarray:
        return train.y[tree.query(rows, range(1, k + 1))[1]].mean(axis=1)

    # Each training point is judged by the others, so it is taken out of its own neighbours.
    nearest = tree.query(train.X, max(ks) + 1)[1]
    others = np.array([row[row != i][: max(ks)] for i, row in enumerate(nearest)])
    left_out = [np.mean((train.y[others[:, :k]].mean(axis=1) > 0.5) != train.y) for k in ks]
    wrong = {k: (share_of_ones(k, test.X) > 0.5) != test.y for k in ks}
    tested, best = [wrong[k].mean() for k in ks], ks[np.argmin(left_out)]

    curve, axes = plt.subplots(figsize=(3.2, 2.9))
    axes.plot(ks, left_out, label="leave-one-out")
    axes.plot(ks, tested, label="test")
    axes.set(title="Error against k", xlabel="Neighbours, k", ylabel="Error rate")
    curve.legend(loc="outside lower center", ncols=2)

    # McNemar's test looks only at the test points on which the two models disagree.
    wins, losses = np.sum(logistic.wrong & ~wrong[best]), np.sum(~logistic.wrong & wrong[best])
    is_clear = wins != losses and binomtest(wins, wins + losses).pvalue < 0.05
    return {
        "k": best,
        "error": wrong[best].mean(),
        "wins": wins,
        "losses": losses,
        "winner": ("neighbours" if wins > losses else "logistic") if is_clear else None,
        "choice": [curve, points.boundary(train, partial(share_of_ones, best), f"k = {best}")],
        "errors": analysis.table(
            {"k": ks, "Leave-one-out": left_out, "Test": tested},
            title="Error rates of nearest neighbours",
            styles={"Leave-one-out": "percent", "Test": "percent"},
        ),
    }
