"""The competition's result, which its templates read. It loads without scikit-learn."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.methods.arrays import Bools, Floats
from analysis.methods.ensemble.settings import Hyperparameters, Member, PipelineStep
from analysis.methods.paired import Estimate, Side
from analysis.methods.roles import UNUSED, Role
from analysis.methods.scores import Candidate
from analysis.parts.tabular.competition.names import PASS_MARK
from analysis.parts.tabular.evaluation import Evaluation

IN_DOUBT, OURS = "in doubt", "our ensemble"
FAR_OUT = 20  # A label is extreme at this many interquartile ranges beyond a quartile.
WORST_SHARE = 0.01  # This share of the held-out rows counts as the worst.
LABEL_BANDS = 10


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
class Tuning:
    rounds: int
    epochs: int
    network_share: float


@dataclass(frozen=True)
class ModelScore:
    model: str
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


@dataclass(frozen=True, kw_only=True)
class Competition(Evaluation):
    rows: RowCounts
    columns: tuple[ColumnReport, ...]  # They are in the table's order.
    ablation: tuple[AblationTrial, ...]  # It is empty when nothing was learnt.
    learnt: bool  # With constant labels or no usable column, the median is given instead.
    settings: Hyperparameters  # These are the scored model's. The submission's are `final()`.
    log_unit: float | None  # This is c in the log target ln(1 + y/c).
    task: str = ""
    pass_mark: float = PASS_MARK

    @property
    def ladder(self) -> list[ModelScore]:
        """Each model's score, from the simplest to ours."""
        return [
            ModelScore(
                OURS if each is self.score else model.phrase, each.mae, each.behind(self.score)
            )
            for model, each in self.comparison.on_test.items()
        ]

    @property
    def tuning(self) -> Tuning:
        own = self.settings
        return Tuning(own.trees.rounds, own.network.epochs, own.weights[Member.NETWORKS])

    @property
    def members(self) -> dict[str, float]:
        """The weight of each member that has one, by its name in lower case."""
        return {
            each.name.lower(): weight for each, weight in self.settings.weights.items() if weight
        }

    @property
    def later_by(self) -> str:
        """By this column the test rows come later, so the latest rows are held out."""
        return self.division.clock if self.division.is_forward else ""

    @property
    def group(self) -> str:
        return self.division.group

    @property
    def ranked_trials(self) -> list[AblationTrial]:
        """From the largest gain to the largest loss."""
        return sorted(self.ablation, key=lambda trial: trial.change.value)

    def _trials(self, effect: TrialEffect) -> tuple[AblationTrial, ...]:
        return tuple(trial for trial in self.ranked_trials if trial.effect is effect)

    @property
    def helped(self) -> tuple[AblationTrial, ...]:
        return self._trials(TrialEffect.HELPED)

    @property
    def negligible(self) -> list[AblationTrial]:
        """The steps that helped by less than 0.2% of the MAE."""
        return [trial for trial in self.helped if -trial.change.value < self.quick_mae / 500]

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
    def treated(self) -> dict[str, list[str]]:
        """The names of the columns that each step worked on, by the step's name in lower case."""
        return {
            step.name.lower(): [column.name for column in self.columns if step in column.steps]
            for step in PipelineStep
        }

    @property
    def applies(self) -> dict[str, bool]:
        """Whether each optional step did anything here, by the step's name in lower case."""
        applied = {step for column in self.columns for step in column.steps}
        applied |= self.settings.steps & {PipelineStep.LOG_TARGET}
        return {step.name.lower(): step in applied for step in PipelineStep}

    @property
    def rivals_behind(self) -> list[str]:
        return [each.model for each in self.ladder if each.behind]

    @property
    def rivals_ahead(self) -> list[str]:
        return [each.model for each in self.ladder if each.ahead]

    @property
    def rivals_level(self) -> list[str]:
        return [each.model for each in self.ladder[:-1] if not (each.behind or each.ahead)]

    @property
    def telling_columns(self) -> list[ColumnReport]:
        return [column for column in self.ranked_columns if column.matters]

    @property
    def mae(self) -> Estimate:
        return self.score.mae

    @property
    def verdict(self) -> str:
        """Where the MAE's interval lies against the pass mark. No pass survives a caution."""
        side = self.mae.side_of(self.pass_mark)
        return IN_DOUBT if self.doubts and side is Side.BELOW else side

    @property
    def with_twins(self) -> list[ColumnReport]:
        return [column for column in self.telling_columns if column.twins]

    @property
    def loss_gap(self) -> float:
        """The MAE that absolute loss saves the plain boosting, which has no log target."""
        scores = self.comparison.on_test
        return scores[Candidate.SQUARED_BOOSTING].behind(scores[Candidate.ABSOLUTE_BOOSTING]).value

    @property
    def log_stands_in_for_loss(self) -> bool:
        """Whether absolute loss saves the plain boosting far more than it saves our recipe.

        Only a user's copy of an earlier write-up reads this.
        """
        ours = (abs(t.change.value) for t in self.ablation if t.step is PipelineStep.ABSOLUTE_LOSS)
        return self.applies["log_target"] and self.loss_gap > 2 * next(ours, np.inf)

    @property
    def extremes(self) -> Band | None:
        """The held-out labels that lie far above all the usual ones, if there are several."""
        low, high = np.quantile(self.score.actual, [0.25, 0.75])
        far = self.score.actual > high + FAR_OUT * (high - low)
        return self._band(far) if far.sum() > 1 and high > low else None

    @property
    def ranked_columns(self) -> tuple[ColumnReport, ...]:
        """The used columns, the most important first."""
        scored = [(each.importance.value, each) for each in self.columns if each.importance]
        return tuple(each for _, each in sorted(scored, key=lambda pair: -pair[0]))

    @property
    def median_error(self) -> float:
        return self.score.median_error

    @property
    def worst_rows(self) -> int:
        return max(1, round(WORST_SHARE * len(self.score.actual)))

    @property
    def worst_error_share(self) -> float:
        """The share of all the error that comes from the `worst_rows` largest errors."""
        return self._share(np.sort(self.score.sizes)[-self.worst_rows :])

    @property
    def mae_without_worst(self) -> float:
        return float(np.sort(self.score.sizes)[: -self.worst_rows].mean())

    @property
    def bands(self) -> tuple[Band, ...]:
        """From the smallest labels to the largest. Equal labels stay in one band."""
        edges = np.quantile(self.score.actual, np.arange(1, LABEL_BANDS) / LABEL_BANDS)
        band = np.searchsorted(edges, self.score.actual)
        return tuple(self._band(band == at) for at in np.unique(band))

    @property
    def worst_band(self) -> Band:
        return max(self.bands, key=lambda band: band.share)

    def _band(self, rows: Bools) -> Band:
        y, errors = self.score.actual[rows], self.score.sizes[rows]
        return Band(
            float(y.min()), float(y.max()), len(y), float(errors.mean()), self._share(errors)
        )

    def _share(self, errors: Floats) -> float:
        return float(errors.sum() / (self.score.sizes.sum() or 1))
