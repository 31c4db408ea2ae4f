"""Ridge's expected test error in theory: bias and variance, and predicted learning curves.

Everything here assumes that a label is a linear function of its row plus independent noise of one
variance, σ². X has n rows, and A is X as the intercept's convention prepares it.
"""

from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats, Ints, one_blas_thread
from analysis.methods.intercept import Intercept
from analysis.methods.ridge.solvers import compact_svd

FEWEST_RESIDUAL_DF = 20  # With fewer rows than this beyond its rank, a fit says little about noise.
BISECTIONS = 60


@dataclass(frozen=True)
class LeastSquares:
    """The unpenalised fit of y to a matrix A = U diag(singular) Vᵀ, cut to its rank."""

    U: Floats
    singular: Floats
    V: Floats
    y: Floats

    @classmethod
    def of(cls, A: Floats, y: Floats) -> "LeastSquares":
        return cls(*compact_svd(A, len(A)), y)

    @property
    def residual_df(self) -> int:
        return len(self.y) - len(self.singular)

    @property
    def noise(self) -> float:
        """The unbiased estimate of σ²."""
        residuals = self.y - self.U @ (self.U.T @ self.y)
        return float(residuals @ residuals / max(self.residual_df, 1))

    @property
    def spread(self) -> Floats:
        """The matrix S, (p, r), that turns Uᵀy into the weights, whose covariance is σ² S Sᵀ."""
        return self.V / self.singular

    @property
    def weights(self) -> Floats:
        """The weights of least norm, (p,)."""
        return self.spread @ (self.U.T @ self.y)


@dataclass(frozen=True)
class BiasVariance:
    """The three terms of the expected test MSE. `bias` is squared."""

    noise: float
    bias: Floats  # This and the variance have one value for each λ.
    variance: Floats

    @property
    def total(self) -> Floats:
        return self.noise + self.bias + self.variance


def with_ones(X: Floats) -> Floats:
    return np.column_stack([np.ones(len(X)), X])


def prepared(X: Floats, training: Floats, intercept: Intercept) -> Floats:
    """The rows X as a ridge model sees them once it is fitted to `training`."""
    if intercept == "free":
        return X - training.mean(axis=0)
    return with_ones(X) if intercept == "penalised" else X


@one_blas_thread()
def bias_variance(
    X: Floats, X_test: Floats, truth: LeastSquares, lambdas: Floats, intercept: Intercept
) -> BiasVariance:
    """Split the expected test MSE into noise, bias² and variance (Hastie et al., 2009, §7.3).

    X is held fixed while the noise is drawn again. `truth` is the fit to `with_ones(X_test)`, which
    stands in for the true function. Its own error would count as bias, so its expected size is
    subtracted.
    """
    U, singular, V = compact_svd(prepared(X, X, intercept), len(X))
    gains = singular[:, None] / (singular[:, None] ** 2 + lambdas)
    # In the basis truth.U, the average fit's error is T c for the true function c, where
    # T = K diag(gain) M + D. D subtracts the truth, and adds the mean that a free intercept keeps.
    on_training = with_ones(X) @ truth.spread
    K, M = truth.U.T @ prepared(X_test, X, intercept) @ V, U.T @ on_training
    is_free, c = intercept == "free", truth.U.T @ truth.y
    D = is_free * np.outer(truth.U.sum(axis=0), on_training.mean(axis=0)) - np.eye(len(c))
    errors = K @ (gains * (M @ c)[:, None]) + (D @ c)[:, None]
    squares_of_T = np.sum(gains * (((K.T @ K) * (M @ M.T)) @ gains), axis=0)
    squares_of_T += 2 * np.sum(K * (D @ M.T), axis=0) @ gains + np.sum(D**2)
    bias = (np.sum(errors**2, axis=0) - truth.noise * squares_of_T) / len(X_test)
    variance = np.sum(K**2, axis=0) @ gains**2 / len(X_test) + is_free / len(X)
    return BiasVariance(truth.noise, np.maximum(bias, 0), truth.noise * variance)


@one_blas_thread()
def predict_error(
    X: Floats, y: Floats, sizes: Ints, penalty: float, intercept: Intercept
) -> Floats:
    """Predict the test MSE of ridge on n rows like these, from the training rows alone.

    This is the random-matrix equivalent of Hastie et al. (2022) and Bach (2024). Let sⱼ be the
    eigenvalues of AᵀA / N, and cⱼ the least-squares weights in their basis. A sample of n rows
    acts like infinitely many under the larger penalty κ = λ/n + (κ/n) Σ sⱼ/(sⱼ + κ). The MSE is
    then (σ² + κ² Σ sⱼ cⱼ²/(sⱼ + κ)²) / (1 − df₂/n), with df₂ = Σ sⱼ²/(sⱼ + κ)².

    X has N rows, well above its number of columns, and `sizes` holds the values of n. A free
    intercept uses up a row. The MSE is NaN where it is unbounded: at λ = 0 with n at the rank.
    """
    is_free = intercept == "free"
    fit = LeastSquares.of(prepared(X, X, intercept), y - is_free * y.mean())
    s, n = fit.singular[:, None] ** 2 / len(y), sizes - float(is_free)
    signal = ((fit.U.T @ fit.y) ** 2 - fit.noise)[:, None] / len(y)  # This is sⱼ cⱼ², unbiased.

    scale = penalty + s.sum() or 1.0
    low, high = np.full(len(n), 1e-30 * scale), np.full(len(n), 2 * scale)
    for _ in range(BISECTIONS):
        kappa = np.sqrt(low * high)
        is_small = penalty / kappa + np.sum(s / (s + kappa), axis=0) > n
        low, high = np.where(is_small, kappa, low), np.where(is_small, high, kappa)
    bias = np.maximum(np.sum(signal * (kappa / (s + kappa)) ** 2, axis=0), 0)
    room = 1 - np.sum((s / (s + kappa)) ** 2, axis=0) / n
    return (fit.noise + bias) * (1 + is_free / sizes) / np.where(room > 1e-9, room, np.nan)
