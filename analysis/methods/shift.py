"""Significance tests for a shift in distribution between training labels and test labels.

The test file's least-squares fit is the reference. Each test allows the two files different noise,
so that a change of one kind is not reported as another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtr, fdtrc

from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.ridge.risk import FEWEST_RESIDUAL_DF, LeastSquares, with_ones

SIGNIFICANCE = 1e-4  # A dozen tests then raise a false alarm on about one run in a thousand.
ROUNDING = 1e-12  # A variance this small beside the labels' mean square is no evidence.


@dataclass(frozen=True)
class Shift:
    """How the test labels differ from the training labels. A pair is training, then test."""

    kinds: tuple[str, ...]  # Those of "mean", "spread", "noise" and "weights" that are significant.
    offset: float  # A test label is this much above a training label with the same features.
    deviations: tuple[float, float]  # These are the labels' standard deviations.
    noises: tuple[float, float] | None  # These are the noise's, if both files have enough rows.

    @property
    def is_flat(self) -> bool:
        """Whether the test labels are almost constant beside the training labels."""
        return "spread" in self.kinds and self.deviations[1] < self.deviations[0] / 10


@one_blas_thread()
def find_shift(X: Floats, y: Floats, X_test: Floats, y_test: Floats) -> Shift:
    """X may have fewer rows than columns. With too few test rows, the features are not used."""
    if len(y_test) < X.shape[1] + 1 + FEWEST_RESIDUAL_DF:
        X, X_test = X[:, :0], X_test[:, :0]
    Z, floor = with_ones(X), ROUNDING * float(np.mean(y**2) + np.mean(y_test**2)) + 1e-300
    train, test = LeastSquares.of(Z, y), LeastSquares.of(with_ones(X_test), y_test)
    residuals, fitted = y - Z @ test.weights, Z @ test.weights
    scatter = residuals.var(ddof=1) + floor
    df = min(len(y) - 1, test.residual_df)

    # Part of the mean residual is the reference's own error at the mean training row.
    own_variance = test.noise * np.sum((Z.mean(axis=0) @ test.spread) ** 2)
    p_values = {"mean": fdtrc(1, df, residuals.mean() ** 2 / (scatter / len(y) + own_variance))}
    p_values["spread"] = _brown_forsythe(y, y_test, floor, df)
    has_noises = X.size and train.residual_df >= FEWEST_RESIDUAL_DF
    if has_noises:
        ratio = (train.noise + floor) / (test.noise + floor)
        below = fdtr(train.residual_df, test.residual_df, ratio)
        p_values["noise"] = 2 * min(below, 1 - below)
        p_values["weights"] = _wald(train, test, floor)
    elif X.size:
        # Too few rows can still show whether their residuals follow the reference's predictions.
        # The reference's own error makes them do so a little, and that much is added back.
        centred = fitted - fitted.mean()
        own_error = test.noise * np.sum(((Z - Z.mean(axis=0)) @ test.spread) ** 2)
        score = (residuals @ centred + own_error) ** 2
        p_values["weights"] = fdtrc(1, df, score / (2 * scatter * (centred @ centred + floor)))
    return Shift(
        kinds=tuple(kind for kind, p in p_values.items() if p < SIGNIFICANCE),
        offset=-float(residuals.mean()),
        deviations=(float(y.std()), float(y_test.std())),
        noises=(train.noise**0.5, test.noise**0.5) if has_noises else None,
    )


def _brown_forsythe(y: Floats, y_test: Floats, floor: float, df: int) -> float:
    """The p-value for equal spreads, from the mean distances from the median."""
    distances = [np.abs(labels - np.median(labels)) for labels in (y, y_test)]
    variance = np.concatenate(distances).var() * (1 / len(y) + 1 / len(y_test)) + floor
    return float(fdtrc(1, df, (distances[0].mean() - distances[1].mean()) ** 2 / variance))


def _wald(train: LeastSquares, test: LeastSquares, floor: float) -> float:
    """The p-value for equal weights in the two fits, apart from the intercept."""
    difference = (train.weights - test.weights)[1:]
    spreads = [(fit.noise + floor) ** 0.5 * fit.spread[1:] for fit in (train, test)]
    standardised, _, rank, _ = np.linalg.lstsq(np.hstack(spreads), difference)
    df = min(train.residual_df, test.residual_df)
    return float(fdtrc(rank, df, standardised @ standardised / rank)) if rank else 1.0
