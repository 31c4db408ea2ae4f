"""The result of a table's study, which its templates read. It loads without scikit-learn."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Ints
from analysis.methods.encoding import Encoded
from analysis.methods.ridge.learning_study import BAND, Curve, Learning
from analysis.methods.ridge.study import WORTHWHILE, Choice, Method, Study
from analysis.methods.screening.findings import Cause, Finding
from analysis.parts.tabular.evaluation import Driver, Evaluation
from analysis.parts.tabular.table.ridge_model import COEFFICIENTS_SHOWN, Coefficient

WORST_SHOWN = 5
MOST_POINTS = 1500  # A figure shows about this many rows at most.


class Usefulness(StrEnum):
    CONSTANT = "constant"
    USELESS = "useless"
    UNCLEAR = "unclear"
    USEFUL = "useful"


@dataclass(frozen=True, kw_only=True)
class TableStudy(Evaluation):
    is_yes_or_no: bool
    yes: str  # Of a target's two words, this one counts as a yes.
    is_skewed: bool
    shares: dict[str, float]  # These are the ensemble's weights. The quick study has none.
    collinear: list[Finding]
    # The rest is about the ridge model alone.
    method: Method
    columns: list[Encoded]
    study: Study
    coefficients: list[Coefficient]  # The largest comes first.
    negative_share: float  # It predicts below 0 for this share of rows, though no label is.
    learning: Learning

    band = BAND

    @property
    def likely_group(self) -> Finding | None:
        """The first key on whose new values the score collapses."""
        keys = (each for each in self.collapses if each.held_out == "groups")
        return next(
            (
                Finding(
                    Cause.GROUP,
                    k.column,
                    max(k.at_random.gain - k.comparison.gain, 0),
                    len(k.known),
                )
                for k in keys
            ),
            None,
        )

    @property
    def verdict(self) -> Usefulness:
        if not self.comparison.baseline.losses.any():
            return Usefulness.CONSTANT
        if self.score.model.is_baseline or self.comparison.gain < WORTHWHILE:
            return Usefulness.USELESS
        return Usefulness.USEFUL if self.comparison.gain_is_clear else Usefulness.UNCLEAR

    @property
    def topics_of_score(self) -> list[str]:
        """Collinearity bears on the coefficients, and the headline states the other itself."""
        stated = ("collinear", "behind_baseline")
        return list(dict.fromkeys(each.topic for each in self.doubts if each.macro not in stated))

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
