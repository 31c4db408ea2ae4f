"""The settings that shape the study."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.methods.intercept import Intercept
from analysis.methods.losses import Loss


@dataclass(frozen=True)
class Plan:
    """A value of None is chosen from the data."""

    lambdas: Sequence[float] | None = None
    folds: int = 10
    repeats: int | None = None
    intercept: Intercept = "free"
    scale: bool = True
    shuffle: bool = True
    holdout: float = 0.2
    loss: Loss = "squared"
    is_quick: bool = False  # The quick study leaves out the ensemble.
