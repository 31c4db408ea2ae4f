"""Question 3: test MSE against the number of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.methods.arrays import Floats, Ints
from analysis.methods.dataset import Dataset
from analysis.methods.ridge import Recipe, learning_curve
from analysis.methods.ridge.study import without_rounding

BAND = (10, 90)  # These are percentiles.
VISIBLE = 0.02  # A relative change of this size shows in a figure.
STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Bump:
    """A rise in a learning curve that is more than the luck of the draw."""

    start: int
    start_mse: float
    peak: int
    peak_mse: float


@dataclass(frozen=True)
class Curve:
    penalty: float
    sizes: Ints
    mean: Floats
    low: Floats
    high: Floats
    bump: Bump | None

    @property
    def first(self) -> float:
        return float(self.mean[0])

    @property
    def last(self) -> float:
        return float(self.mean[-1])

    @property
    def improves(self) -> bool:
        return self.last < (1 - VISIBLE) * self.first

    @property
    def worsens(self) -> bool:
        return self.last > (1 + VISIBLE) * self.first

    @property
    def lowest(self) -> int:
        """The index of the size with the least mean error."""
        return int(self.mean.argmin())

    @property
    def rises_again(self) -> bool:
        return self.first > (1 + VISIBLE) * float(self.mean[self.lowest]) and self.last > (
            1 + VISIBLE
        ) * float(self.mean[self.lowest])

    @property
    def still_falling(self) -> bool:
        return self.last < (1 - VISIBLE) * float(self.mean[self.halfway])

    @property
    def halfway(self) -> int:
        """The index of the size nearest to half the largest."""
        return int(np.abs(self.sizes - self.sizes[-1] / 2).argmin())

    def bumps_near(self, size: int) -> bool:
        return self.bump is not None and size / 2 <= self.bump.peak <= 1.5 * size


@dataclass(frozen=True)
class Learning:
    curves: tuple[Curve, ...]
    repeats: int

    @property
    def sizes(self) -> Ints:
        return self.curves[0].sizes

    def best_at(self, index: int) -> Curve:
        return min(self.curves, key=lambda curve: curve.mean[index])

    @property
    def leads_from(self) -> int:
        """The size from which the curve that ends lowest is the lowest at every size."""
        others = [at for at in range(len(self.sizes)) if self.best_at(at) is not self.best_at(-1)]
        return int(self.sizes[max(others, default=-1) + 1])

    def worst_at(self, index: int) -> Curve:
        return max(self.curves, key=lambda curve: curve.mean[index])

    def ties_at(self, index: int) -> bool:
        return bool(self.best_at(index).mean[index] == self.worst_at(index).mean[index])

    def gap_at(self, index: int) -> float:
        return float(self.worst_at(index).mean[index] - self.best_at(index).mean[index])

    @property
    def underfitting_at_first(self) -> list[Curve]:
        best = self.best_at(0)
        return [c for c in self.curves if c.penalty > best.penalty and c.first > 2 * best.first]

    @property
    def converges(self) -> bool:
        return self.gap_at(-1) < self.gap_at(0) / 2


def learn(
    data: Dataset, lambdas: Sequence[float], sizes: Ints, recipe: Recipe, repeats: int, seed: int
) -> Learning:
    draws = learning_curve(
        data.X, data.y, data.X_test, data.y_test, lambdas, sizes, repeats, recipe=recipe, seed=seed
    )
    curves = []
    for penalty, mse in zip(
        lambdas, np.moveaxis(without_rounding(draws, data.y), 2, 0), strict=True
    ):
        low, high = np.percentile(mse, BAND, axis=0)
        curves.append(Curve(penalty, sizes, mse.mean(axis=0), low, high, _bump(sizes, mse)))
    return Learning(tuple(curves), repeats)


def _bump(sizes: Ints, mse: Floats) -> Bump | None:
    mean = mse.mean(axis=0)
    peak = int((mean - np.minimum.accumulate(mean)).argmax())
    start = int(mean[: peak + 1].argmin())
    if mean[peak] <= (1 + VISIBLE) * mean[start] or mean[-1] >= (1 - VISIBLE) * mean[peak]:
        return None
    # Each rise is scaled to at most 1, or one wild subset would hide a bump that all of them show.
    rises = (mse[:, peak] - mse[:, start]) / np.maximum(mse[:, peak] + mse[:, start], 1e-300)
    chance = STANDARD_ERRORS * rises.std(ddof=1) / np.sqrt(len(mse)) if len(mse) > 2 else np.inf
    bump = Bump(int(sizes[start]), float(mean[start]), int(sizes[peak]), float(mean[peak]))
    return bump if rises.mean() > chance else None
