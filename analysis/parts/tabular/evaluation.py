"""What every study finds. Each front end's result adds to it. It loads without scikit-learn."""

from dataclasses import dataclass

from analysis import Caution
from analysis.methods.arrays import Floats, Ints
from analysis.methods.importance import PartialDependence
from analysis.methods.intervals import COVERAGE
from analysis.methods.paired import CONFIDENCE, Estimate, Side
from analysis.methods.rescoring import Rescoring
from analysis.methods.scores import Comparison, Scored
from analysis.methods.splitting import SplitOrder


@dataclass(frozen=True)
class SplitSummary:
    """How the rows were divided for the leading score."""

    order: SplitOrder
    clock: str  # This is the time column, if there is one.
    series: str  # The last known value is that of each level of this column.
    group: str  # The levels of this column were held out whole.
    copies: int  # This many training rows repeat another.
    by_time: Comparison | None  # This is the score on the latest rows, if it is no worse.
    at_random: Comparison | None  # This is the score on random rows, if a harder split leads.
    is_forward: bool  # Each fold is predicted from the rows before it.


@dataclass(frozen=True)
class Driver:
    """A column, with any twins of it, and what the recommended model does with them."""

    name: str
    twins: tuple[str, ...]
    rise: Estimate  # The MAE rises by this much when they are shuffled.
    rows: int  # They were shuffled among this many test rows.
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
    widened: int  # This many rows are of new groups or later times, and have wider intervals.


@dataclass(frozen=True)
class Coverage:
    """How the intervals did on the test rows, which played no part in sizing them."""

    share: Estimate
    width: float  # This is the median width.

    wanted = COVERAGE

    @property
    def is_short(self) -> bool:
        return self.share.high < COVERAGE and self.share.value < COVERAGE - 0.05


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    target: str
    held_out: bool  # The test rows were drawn from the one file.
    division: SplitSummary
    comparison: Comparison
    rescorings: list[Rescoring]
    collapses: list[Rescoring]  # On these splits, which do not lead, the score collapses.
    test_numbers: Ints  # These are the test rows' numbers in their file.
    drivers: list[Driver]  # The most important comes first.
    coverage: Coverage
    forecast: Predictions | None
    doubts: list[Caution]

    confidence = CONFIDENCE

    @property
    def score(self) -> Scored:
        return self.comparison.score

    @property
    def topics(self) -> list[str]:
        """What the cautions concern, each once. They have topics once the part has returned."""
        return list(dict.fromkeys(each.topic for each in self.doubts))
