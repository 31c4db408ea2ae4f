"""The competition's result, which its templates read. It loads without scikit-learn."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis import Caution
from analysis.methods.arrays import Bools, Floats
from analysis.methods.paired import CONFIDENCE, Estimate, Side
from analysis.methods.trees_and_networks.roles import UNUSED, Role
from analysis.methods.trees_and_networks.settings import Hyperparameters, PipelineStep, Tuning
from analysis.parts.tabular.cautions import topics
from analysis.parts.tabular.competition.names import PASS_MARK

IN_DOUBT = "in doubt"
FAR_OUT = 20  # A label is extreme at this many interquartile ranges beyond a quartile.
WORST_SHARE = 0.01  # This share of the held-out rows counts as the worst.
LABEL_BANDS = 10


class LadderModel(StrEnum):
    MEDIAN = "the median"
    LAST_VALUE = "the last known value"
    RIDGE = "ridge regression"
    SQUARED_BOOSTING = "squared-error boosting"
    ABSOLUTE_BOOSTING = "absolute-error boosting"
    OURS = "our ensemble"


class TrialEffect(StrEnum):
    HELPED = "helped"
    HURT = "hurt"
    WITHIN_NOISE = "within noise"


@dataclass(frozen=True)
class RowCounts:
    """The first three divide the training file. The submission's model is fitted to them all."""

    fitting: int
    validation: int
    held_out: int
    test: int
    ablation: int  # Each experiment trains on this many of the fitting rows.
    importance: int  # This many held-out rows are shuffled.

    @property
    def train(self) -> int:
        return self.fitting + self.validation + self.held_out


@dataclass(frozen=True)
class ColumnReport:
    """A column as the scored model read it, on the fitting rows."""

    name: str
    role: Role
    steps: tuple[PipelineStep, ...]  # These steps of the recipe worked on it.
    distinct: int
    empty: int
    repeats: str | None  # That column makes this one redundant.
    importance: Estimate | None  # It is the rise in MAE on shuffling, or None if not measured.
    twins: tuple[str, ...] = ()  # These order the rows almost alike, and are shuffled with it.

    @property
    def used(self) -> bool:
        return self.role not in UNUSED

    @property
    def with_its_twins(self) -> list[str]:
        return [self.name, *self.twins]

    @property
    def matters(self) -> bool:
        return self.importance is not None and self.importance.side_of(0) is Side.ABOVE


@dataclass(frozen=True)
class Rung:
    """One model on the ladder, which runs from the simplest model to ours."""

    model: LadderModel
    mae: Estimate
    gap: Estimate  # This is its MAE less ours, on the same rows.

    @property
    def behind(self) -> bool:
        return self.gap.side_of(0) is Side.ABOVE

    @property
    def ahead(self) -> bool:
        return self.gap.side_of(0) is Side.BELOW


@dataclass(frozen=True)
class AblationTrial:
    """The recipe with one step and without it, all else equal."""

    step: PipelineStep
    adopted: bool
    mae_with: float
    mae_without: float
    change: Estimate  # This is the MAE with it less that without, so a fall is a gain.

    @property
    def effect(self) -> TrialEffect:
        effects = {Side.BELOW: TrialEffect.HELPED, Side.ABOVE: TrialEffect.HURT}
        return effects.get(self.change.side_of(0), TrialEffect.WITHIN_NOISE)


@dataclass(frozen=True)
class Band:
    """The held-out rows whose labels lie between two quantiles."""

    low: float
    high: float
    rows: int
    mae: float
    share: float  # This is its share of the total absolute error.


@dataclass(frozen=True)
class Competition:
    predictions: Floats  # There is one for each test row.
    rows: RowCounts
    columns: tuple[ColumnReport, ...]  # They are in the table's order.
    actual: Floats  # These are the held-out labels.
    predicted: Floats  # They come from a model that never saw those rows.
    ladder: tuple[Rung, ...]  # The rungs are in the order of `LadderModel`.
    ablation: tuple[AblationTrial, ...]  # It is empty when nothing was learnt.
    learnt: bool  # With constant labels or no usable column, the median is given instead.
    settings: Hyperparameters  # These are the scored model's. The submission's are `final()`.
    tuning: Tuning
    log_unit: float | None  # This is c in the log target ln(1 + y/c), if there is one.
    later_by: str = ""  # By this column the test rows come later, so the latest rows are held out.
    group: str = ""  # The levels of this column are held out whole.
    doubts: tuple[Caution, ...] = ()
    task: str = ""
    pass_mark: float = PASS_MARK
    confidence: float = CONFIDENCE

    def rung(self, model: LadderModel) -> Rung:
        return next(rung for rung in self.ladder if rung.model is model)

    def _trials(self, effect: TrialEffect) -> tuple[AblationTrial, ...]:
        return tuple(trial for trial in self.ablation if trial.effect is effect)

    @property
    def helped(self) -> tuple[AblationTrial, ...]:
        return self._trials(TrialEffect.HELPED)

    @property
    def hurt(self) -> tuple[AblationTrial, ...]:
        return self._trials(TrialEffect.HURT)

    @property
    def within_noise(self) -> tuple[AblationTrial, ...]:
        return self._trials(TrialEffect.WITHIN_NOISE)

    @property
    def most_helpful(self) -> AblationTrial:
        return min(self.helped, key=lambda trial: trial.change.value)

    @property
    def quick_mae(self) -> float:
        """The MAE of the quicker model, from which each trial differs by one step."""
        trial = self.ablation[0]
        return trial.mae_with if trial.adopted else trial.mae_without

    @property
    def applies(self) -> dict[str, bool]:
        """Whether each optional step did anything here, by the step's name in lower case."""
        applied = {step for column in self.columns for step in column.steps}
        applied |= self.settings.steps & {PipelineStep.LOG_TARGET}
        return {step.name.lower(): step in applied for step in PipelineStep}

    @property
    def rivals_behind(self) -> list[LadderModel]:
        return [rung.model for rung in self.ladder if rung.behind]

    @property
    def rivals_ahead(self) -> list[LadderModel]:
        return [rung.model for rung in self.ladder if rung.ahead]

    @property
    def rivals_level(self) -> list[LadderModel]:
        return [rung.model for rung in self.ladder[:-1] if not (rung.behind or rung.ahead)]

    @property
    def telling_columns(self) -> list[ColumnReport]:
        return [column for column in self.ranked_columns if column.matters]

    @property
    def mae(self) -> Estimate:
        return self.rung(LadderModel.OURS).mae

    @property
    def verdict(self) -> str:
        """Where the MAE's interval lies against the pass mark. No pass survives a caution."""
        side = self.mae.side_of(self.pass_mark)
        return IN_DOUBT if self.doubts and side is Side.BELOW else side

    @property
    def topics(self) -> list[str]:
        return topics(self.doubts)

    @property
    def with_twins(self) -> list[ColumnReport]:
        return [column for column in self.telling_columns if column.twins]

    @property
    def loss_gap(self) -> float:
        """The MAE that absolute loss saves the plain boosting, which has no log target."""
        return self.rung(LadderModel.SQUARED_BOOSTING).mae.value - self.baseline.mae.value

    @property
    def log_stands_in_for_loss(self) -> bool:
        """Whether absolute loss saves the plain boosting far more than it saves our recipe."""
        ours = (abs(t.change.value) for t in self.ablation if t.step is PipelineStep.ABSOLUTE_LOSS)
        return self.applies["log_target"] and self.loss_gap > 2 * next(ours, np.inf)

    @property
    def extremes(self) -> Band | None:
        """The held-out labels that lie far above all the usual ones, if there are several."""
        low, high = np.quantile(self.actual, [0.25, 0.75])
        far = self.actual > high + FAR_OUT * (high - low)
        return self._band(far) if far.sum() > 1 and high > low else None

    @property
    def baseline(self) -> Rung:
        return self.rung(LadderModel.ABSOLUTE_BOOSTING)

    @property
    def ranked_columns(self) -> tuple[ColumnReport, ...]:
        """The used columns, the most important first."""
        scored = [(each.importance.value, each) for each in self.columns if each.importance]
        return tuple(each for _, each in sorted(scored, key=lambda pair: -pair[0]))

    @property
    def errors(self) -> Floats:
        return np.abs(self.predicted - self.actual)

    @property
    def median_error(self) -> float:
        return float(np.median(self.errors))

    @property
    def worst_rows(self) -> int:
        return max(1, round(WORST_SHARE * len(self.actual)))

    @property
    def worst_error_share(self) -> float:
        """The share of all the error that comes from the `worst_rows` largest errors."""
        return self._share(np.sort(self.errors)[-self.worst_rows :])

    @property
    def mae_without_worst(self) -> float:
        return float(np.sort(self.errors)[: -self.worst_rows].mean())

    @property
    def bands(self) -> tuple[Band, ...]:
        """From the smallest labels to the largest. Equal labels stay in one band."""
        edges = np.quantile(self.actual, np.arange(1, LABEL_BANDS) / LABEL_BANDS)
        band = np.searchsorted(edges, self.actual)
        return tuple(self._band(band == at) for at in np.unique(band))

    @property
    def worst_band(self) -> Band:
        return max(self.bands, key=lambda band: band.share)

    def _band(self, rows: Bools) -> Band:
        y, errors = self.actual[rows], self.errors[rows]
        return Band(
            float(y.min()), float(y.max()), len(y), float(errors.mean()), self._share(errors)
        )

    def _share(self, errors: Floats) -> float:
        return float(errors.sum() / (self.errors.sum() or 1))
