"""The result of a table's study, which its templates read. It loads without scikit-learn."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis import Caution
from analysis.methods.arrays import Floats, Ints
from analysis.methods.encoding import Encoded
from analysis.methods.importance import PartialDependence
from analysis.methods.intervals import COVERAGE
from analysis.methods.paired import CONFIDENCE, Estimate, Side
from analysis.methods.ridge.learning_study import BAND, Curve, Learning
from analysis.methods.ridge.study import WORTHWHILE, Choice, Method, Study
from analysis.methods.screening.findings import Finding
from analysis.methods.splitting import SplitOrder
from analysis.parts.tabular.cautions import topics
from analysis.parts.tabular.table.ridge_model import COEFFICIENTS_SHOWN, Coefficient
from analysis.parts.tabular.table.scores import Comparison, Scored

SUSPICIOUS = 0.9999  # At this gain, the columns together may be giving the target away.
WORST_SHOWN = 5
MOST_POINTS = 1500  # A figure shows about this many rows at most.


class Usefulness(StrEnum):
    CONSTANT = "constant"
    USELESS = "useless"
    UNCLEAR = "unclear"
    USEFUL = "useful"


@dataclass(frozen=True)
class SplitSummary:
    """How the rows were divided for the leading score."""

    order: SplitOrder
    clock: str  # This is the time column, if there is one.
    series: str  # The last known value is that of each level of this column.
    group: str  # The levels of this column were held out whole.
    copies: int  # This many training rows repeat another.
    by_time: Comparison | None  # This is the score on the latest rows, if it does not lead.


@dataclass(frozen=True)
class Driver:
    """A column, with any twins of it, and what the recommended model does with them."""

    name: str
    twins: tuple[str, ...]
    rise: Estimate  # The MAE rises by this much when they are shuffled.
    effect: PartialDependence | None = None

    @property
    def matters(self) -> bool:
        return self.rise.side_of(0) is Side.ABOVE


@dataclass(frozen=True)
class Predictions:
    """The predictions for the new rows, each with its interval."""

    file: str
    rows: int  # The model was refitted to this many rows.
    predictions: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Coverage:
    """How the intervals did on the test rows, which played no part in sizing them."""

    share: Estimate
    width: float  # This is the median width.

    wanted = COVERAGE

    @property
    def is_short(self) -> bool:
        return self.share.high < COVERAGE and self.share.value < COVERAGE - 0.05


@dataclass(frozen=True)
class TableStudy:
    target: str
    is_yes_or_no: bool
    is_skewed: bool
    held_out: bool  # The test rows were drawn from the one file.
    division: SplitSummary
    comparison: Comparison
    shares: dict[str, float]  # These are the ensemble's weights. The quick study has none.
    test_numbers: Ints  # These are the test rows' numbers in their file.
    drivers: list[Driver]  # The most important comes first.
    coverage: Coverage
    forecast: Predictions | None
    doubts: list[Caution]
    likely_group: Finding | None
    collinear: list[Finding]
    # The rest is about the ridge model alone.
    method: Method
    columns: list[Encoded]
    study: Study
    coefficients: list[Coefficient]  # The largest comes first.
    negative_share: float  # It predicts below 0 for this share of rows, though no label is.
    learning: Learning

    band, confidence = BAND, CONFIDENCE

    @property
    def score(self) -> Scored:
        return self.comparison.score

    @property
    def verdict(self) -> Usefulness:
        if not self.comparison.baseline.losses.any():
            return Usefulness.CONSTANT
        if self.score.model.is_baseline or self.comparison.gain < WORTHWHILE:
            return Usefulness.USELESS
        return Usefulness.USEFUL if self.comparison.gain_is_clear else Usefulness.UNCLEAR

    @property
    def topics(self) -> list[str]:
        return topics(self.doubts)

    @property
    def topics_of_score(self) -> list[str]:
        """Collinearity harms the coefficients, but not the score."""
        return topics(each for each in self.doubts if each.macro != "collinear")

    @property
    def main_drivers(self) -> list[Driver]:
        return [driver for driver in self.drivers if driver.effect]

    @property
    def worst(self) -> Ints:
        """The positions of the test rows with the largest errors."""
        return np.argsort(-self.score.sizes, kind="stable")[:WORST_SHOWN]

    @property
    def worst_share(self) -> float:
        """The share of the loss on the test rows that the very worst row makes."""
        return float(self.score.losses.max() / (self.score.losses.sum() or 1))

    @property
    def choice(self) -> Choice:
        return self.study.validated

    @property
    def gain(self) -> float:
        return self.study.gain(self.choice)

    @property
    def typical_error(self) -> float:
        return float(np.sqrt(self.choice.test_mse))

    @property
    def is_suspiciously_good(self) -> bool:
        return self.gain > SUSPICIOUS

    @property
    def largest(self) -> list[Coefficient]:
        return self.coefficients[:COEFFICIENTS_SHOWN]

    @property
    def curve(self) -> Curve:
        """The learning curve at the chosen λ."""
        return next(c for c in self.learning.curves if c.penalty == self.choice.penalty)

    @property
    def penalty_helps(self) -> bool:
        return bool(self.study.cv_mse[0] > (1 + WORTHWHILE) * self.choice.cv_mse)

    @property
    def with_gaps(self) -> list[Encoded]:
        return [c for c in (*self.used_as("number"), *self.used_as("date")) if c.missing]

    @property
    def with_pooled_levels(self) -> list[Encoded]:
        return [column for column in self.columns if column.pooled]

    def used_as(self, use: str) -> list[Encoded]:
        return [column for column in self.columns if column.use == use]
