"""Questions 1 and 2: logistic regression."""

from typing import Annotated, Any

import numpy as np
from parts import points
from pydantic import Field
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

import analysis


def marks(result: Any) -> list[object]:
    # Programs stop their search at slightly different weights, which may flip a test point.
    weights = (
        analysis.mark("logistic-2", f"the weight of {name}", weight, within=0.005)
        for name, weight in zip(["the leading 1", "x1", "x2"], result.weights, strict=True)
    )
    error = analysis.mark("logistic-2", "the test error rate", result.error, within=0.01)
    return [*weights, error]


@analysis.part(files=points.FILES, sample=points.sample, marks=marks)
def logistic(
    data: analysis.Data, seed: int, penalty: Annotated[float, Field(gt=0)] = 0.01
) -> dict[str, object]:
    train, test = (points.read(data, file) for file in points.FILES)
    X, y = np.column_stack([np.ones(len(train.y)), train.X]), train.y

    def loss(w: np.ndarray) -> float:
        return np.mean(np.logaddexp(0, X @ w) - y * (X @ w)) + penalty / 2 * w @ w

    def gradient(w: np.ndarray) -> np.ndarray:
        return X.T @ (expit(X @ w) - y) / len(y) + penalty * w

    def probability(rows: np.ndarray) -> np.ndarray:
        return expit(w[0] + rows @ w[1:])

    w = minimize(loss, np.zeros(3), jac=gradient).x
    wrong = (probability(test.X) > 0.5) != test.y
    anywhere = np.random.default_rng(seed).normal(size=3)
    is_lopsided = not 0.1 < y.mean() < 0.9
    return {
        "weights": w,
        "wrong": wrong,
        "error": wrong.mean(),
        "guessing_error": np.mean(test.y != (y.mean() > 0.5)),
        "boundary": points.boundary(train, probability, "Logistic regression"),
        "gradient": analysis.check(
            "The gradient in the code equals the slope of the loss, by finite differences",
            gradient(anywhere) / np.abs(X).max(),
            approx_fprime(anywhere, loss) / np.abs(X).max(),
            tolerance=1e-5,
            on="at a random point",
        ),
        "lopsided": analysis.caution("One class is rare, so a low error rate proves little.")
        if is_lopsided
        else None,
    }
