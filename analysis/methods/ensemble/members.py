"""The ensemble's members. Each is fitted to a `Training`, and then called on prepared rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats, Ints
from analysis.methods.baselines import Linear
from analysis.methods.columns import Column, Examples
from analysis.methods.ensemble.features import Encoder, Features
from analysis.methods.ensemble.gaussian_process import GaussianProcess
from analysis.methods.ensemble.network import Network
from analysis.methods.ensemble.scaling import Points, Scaler, indicators
from analysis.methods.ensemble.settings import Hyperparameters, Member, PipelineStep
from analysis.methods.ensemble.target_encoding import Grouping, learn_groupings
from analysis.methods.ensemble.trees import Booster, ResidualEncodedTrees
from analysis.methods.levels import common_levels
from analysis.methods.target import Loss, Target, best_constant
from analysis.methods.threads import run_jobs, workers_for

READ_THE_LINEAR_MODEL = {Member.LINEAR, Member.ROUGH_KERNEL, Member.FOREST}
NEED_SCIKIT_LEARN = {Member.FOREST, Member.BOOSTED_TREES, Member.ENCODED_TREES}
SMALL = 2000  # A table with fewer rows can afford more trees, and deeper ones.
MOST_SAMPLES = 30_000  # Each of a forest's trees sees at most this many rows.
FEW_LEVELS = 8  # The trees get a 0/1 feature for each level of a category this small.
TAIL = 0.01  # Under absolute loss, members that square their errors see no label beyond this.
RAMPS = 4  # The smooth kernel also sees each number cut into this many pieces.


@dataclass(frozen=True)
class Prepared:
    """Some rows as the members read them."""

    features: Features
    linear: Floats  # These are the linear model's predictions, or zeros if no member reads them.


@dataclass(frozen=True)
class Training:
    rows: Prepared
    labels: Floats
    settings: Hyperparameters
    seed: int

    @property
    def can_learn(self) -> bool:
        features = self.rows.features
        return bool(np.ptp(self.labels) > 0 and (features.numbers or features.codes))

    def target(self, may_take_log: bool = False) -> Target:
        return Target(self.labels, may_take_log and PipelineStep.LOG_TARGET in self.settings.steps)

    @property
    def for_squared_error(self) -> Floats:
        return _winsorised(self.labels, self.settings.loss)


class Preprocessing:
    """Learns from the training rows what all the members share."""

    def __init__(
        self, examples: Examples, members: Collection[Member], settings: Hyperparameters
    ) -> None:
        self.encoder, self._linear = Encoder(examples.columns, settings), None
        self._reach = Target(examples.labels, log=False).reach
        if READ_THE_LINEAR_MODEL & {*members}:
            labels = _winsorised(examples.labels, settings.loss)
            self._linear = Linear(Examples(examples.columns, labels))

    def __call__(self, columns: Sequence[Column]) -> Prepared:
        linear = self._linear(columns) if self._linear else np.zeros(len(columns[0].values))
        return Prepared(self.encoder(columns), linear.clip(*self._reach))


class Constant:
    def __init__(self, training: Training) -> None:
        self._value = best_constant(training.settings.loss, training.labels)

    def __call__(self, rows: Prepared) -> Floats:
        return np.full(len(rows.linear), self._value)


class SmoothKernel:
    """A Gaussian process for smooth curves. It learns a skewed target on a log scale."""

    def __init__(self, training: Training) -> None:
        self._target = training.target(may_take_log=True)
        self._points = Points(training.rows.features.plain, RAMPS)
        y = self._target.encode(training.for_squared_error)
        self._model = GaussianProcess(self._points(training.rows.features.plain), y, training.seed)
        # The mean of a log is not the log of the mean, so the noise is put back before decoding.
        self._noise = self._model.noise_deviation if training.settings.loss == "squared" else 0.0

    def __call__(self, rows: Prepared) -> Floats:
        predicted = self._model(self._points(rows.features.plain))
        if self._target.log_unit is None:
            return self._target.extrapolate(predicted)
        return self._target.decode(np.add.outer([-self._noise, self._noise], predicted)).mean(
            axis=0
        )


class RoughKernel:
    """A Gaussian process for local effects, which corrects the linear model."""

    def __init__(self, training: Training) -> None:
        self._target, self._points = training.target(), Points(training.rows.features.plain)
        blocks, linear = self._inputs(training.rows)
        left = self._target.encode(training.for_squared_error) - linear
        self._model = GaussianProcess(blocks, left, training.seed, is_rough=True)

    def __call__(self, rows: Prepared) -> Floats:
        blocks, linear = self._inputs(rows)
        return self._target.extrapolate(linear + self._model(blocks))

    def _inputs(self, rows: Prepared) -> tuple[list[Floats], Floats]:
        linear = self._target.encode(rows.linear)
        return [*self._points(rows.features.plain), linear[:, None]], linear


class Forest:
    """Extremely randomised trees, which correct the linear model."""

    def __init__(self, training: Training) -> None:
        from sklearn.ensemble import ExtraTreesRegressor  # It is slow to load.

        self._target, (self._table, inputs) = training.target(), TreeTable.learn(training)
        linear, rows = self._target.encode(training.rows.linear), len(training.labels)
        left = self._target.encode(training.for_squared_error) - linear
        self._model = ExtraTreesRegressor(
            n_estimators=60 if rows < SMALL else 35,
            max_features=0.4,
            min_samples_leaf=1 if rows < SMALL else 2,
            bootstrap=rows > MOST_SAMPLES,
            max_samples=MOST_SAMPLES if rows > MOST_SAMPLES else None,
            random_state=training.seed,
        ).fit(np.transpose([*inputs, linear]), left)

    def __call__(self, rows: Prepared) -> Floats:
        linear = self._target.encode(rows.linear)
        left = self._model.predict(np.transpose([*self._table(rows.features.plain), linear]))
        return self._target.extrapolate(linear + left)


class BoostedTrees:
    """Boosting with small leaves, which suits few rows."""

    def __init__(self, training: Training) -> None:
        self._target, (self._table, inputs) = training.target(), TreeTable.learn(training)
        settings = replace(
            training.settings.trees,
            rounds=int(np.clip(3 * len(training.labels) ** 0.5, 80, 300)),
            learning_rate=0.1,
            rows_per_leaf=5,
            feature_shares=(0.3, 0.3),
        )
        y, loss = self._target.encode(training.labels), training.settings.loss
        self._model = Booster(inputs, y, settings, loss, training.seed)

    def __call__(self, rows: Prepared) -> Floats:
        return self._target.decode(self._model.predict(self._table(rows.features.plain)))


class EncodedTrees:
    """Boosting on encodings of a first model's residuals, which suits many rows and levels."""

    def __init__(self, training: Training) -> None:
        self._target = training.target(may_take_log=True)
        features, y = training.rows.features, self._target.encode(training.labels)
        self._model = ResidualEncodedTrees(features, y, training.settings, training.seed)

    def __call__(self, rows: Prepared) -> Floats:
        return self._target.decode(self._model.predict(rows.features))


class Networks:
    """The average of a few networks, each from its own random start."""

    def __init__(self, training: Training) -> None:
        settings, is_absolute = training.settings.network, training.settings.loss == "absolute"
        self._target = training.target(may_take_log=True)
        self._scaler = Scaler(training.rows.features, settings)
        inputs, y = self._scaler(training.rows.features), self._target.encode(training.labels)
        seeds = np.random.SeedSequence(training.seed).generate_state(settings.count)
        jobs = [partial(Network(inputs, settings, is_absolute, s).train, inputs, y) for s in seeds]
        self._networks = run_jobs(jobs, workers_for(len(y)))

    def __call__(self, rows: Prepared) -> Floats:
        inputs = self._scaler(rows.features)
        return self._target.decode(np.mean([each.predict(inputs) for each in self._networks], 0))


@dataclass(frozen=True)
class TreeTable:
    """The numbers, with missing values below them all, then indicators and target encodings."""

    slots: Sequence[Ints]
    groupings: Sequence[Grouping]

    @classmethod
    def learn(cls, training: Training) -> tuple["TreeTable", list[Floats]]:
        """Also returns the training rows' table, whose encodings come from other folds."""
        features, settings = (
            training.rows.features.plain,
            replace(training.settings.groups, pairs=2),
        )
        codes, y = features.codes, training.target(True).encode(training.for_squared_error)
        groupings, encoded = learn_groupings(codes, y, np.zeros(len(y)), settings, training.seed)
        table = cls([common_levels(each, FEW_LEVELS + 1) for each in codes], groupings)
        return table, table._with(features, encoded[::2])

    def __call__(self, features: Features) -> list[Floats]:
        codes = features.codes
        return self._with(features, [each(codes, np.zeros(1))[0] for each in self.groupings])

    def _with(self, features: Features, encoded: Sequence[Floats]) -> list[Floats]:
        numbers = [np.nan_to_num(x, nan=-GREATEST_MAGNITUDE) for x in features.numbers]
        for slots, codes in zip(self.slots, features.codes, strict=True):
            if slots.max() <= FEW_LEVELS:
                numbers += list(indicators(slots, codes).T[: 1 if slots.max() == 2 else None])
        return [*numbers, *encoded]


def _winsorised(labels: Floats, loss: Loss) -> Floats:
    return labels.clip(*np.quantile(labels, [TAIL, 1 - TAIL])) if loss == "absolute" else labels


def _linear(rows: Prepared) -> Floats:
    return rows.linear


MODELS: dict[Member, Callable[[Training], Callable[[Prepared], Floats]]] = {
    Member.CONSTANT: Constant,
    Member.LINEAR: lambda training: _linear,
    Member.SMOOTH_KERNEL: SmoothKernel,
    Member.ROUGH_KERNEL: RoughKernel,
    Member.FOREST: Forest,
    Member.BOOSTED_TREES: BoostedTrees,
    Member.ENCODED_TREES: EncodedTrees,
    Member.NETWORKS: Networks,
}
