"""The base models of the stacked ensemble, all fitted to the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from analysis.methods.arrays import GREATEST_MAGNITUDE, Floats
from analysis.methods.baselines import Linear
from analysis.methods.columns import Column, Examples, take
from analysis.methods.levels import common_levels
from analysis.methods.stacking.gaussian_process import GaussianProcess
from analysis.methods.target import Loss, Target, best_constant, suits_a_log
from analysis.methods.threads import run_jobs, workers_for
from analysis.methods.trees_and_networks.features import Encoder, Features
from analysis.methods.trees_and_networks.network import Network
from analysis.methods.trees_and_networks.scaling import Scale, Scaler, WithLogs
from analysis.methods.trees_and_networks.settings import PipelineStep, settings_for
from analysis.methods.trees_and_networks.target_encoding import learn_groupings
from analysis.methods.trees_and_networks.trees import Booster

KINDS = ("constant", "linear", "kernel", "kernel", "forest", "forest", "boosted trees", "networks")
BLOCK = 10_000  # This many rows are predicted at once.
SMALL = 2000  # A table with fewer rows can afford more trees, and deeper ones.
MOST_SAMPLES = 30_000  # Each of a forest's trees sees at most this many rows.
FEW_LEVELS = 8  # The trees get a 0/1 feature for each level of a category this small.
TAIL = 0.01  # Under absolute loss, members that square their errors see no label beyond this.

MOST_LEVELS = 40  # A category's rarer levels lie together at its origin.


class BaseModels:
    """One fit of each kind of model in `KINDS`.

    The second kernel and the networks learn a skewed target on a log scale, and the second forest
    learns what the linear model leaves.
    """

    def __init__(self, examples: Examples, loss: Loss, seed: int) -> None:
        self._constant = best_constant(loss, examples.labels)
        self._workers = workers_for(len(examples))
        self._settings = settings_for(examples.labels).final()
        self._fitted: list[Any] = []
        # Whole numbers are categories too for the networks, but would crowd the others' inputs.
        self._encoder = Encoder(examples.columns, self._settings)
        self._plain_encoder = Encoder(examples.columns, self._settings.toggle(PipelineStep.CODES))
        if np.ptp(examples.labels) > 0 and any(each.used for each in self._encoder.column_roles):
            self._fit(examples, loss, seed)

    def __call__(self, columns: Sequence[Column]) -> Floats:
        """Each member's predictions, (members, rows)."""
        rows = len(columns[0].values)
        if not (self._fitted and rows):
            return np.full((len(KINDS), rows), self._constant)
        blocks = (take(columns, slice(at, at + BLOCK)) for at in range(0, rows, BLOCK))
        return np.hstack(run_jobs([partial(self._predict, b) for b in blocks], self._workers))

    def _fit(self, examples: Examples, loss: Loss, seed: int) -> None:
        columns, labels, settings = examples.columns, examples.labels, self._settings
        is_absolute, is_skewed = loss == "absolute", suits_a_log(labels)
        clipped = labels.clip(*np.quantile(labels, [TAIL, 1 - TAIL])) if is_absolute else labels
        self._reach = labels.min() - np.ptp(labels), labels.max() + np.ptp(labels)
        self._raw, self._warped = Target(labels, log=False), Target(labels, log=is_skewed)
        raw, warped = self._raw.encode(clipped), self._warped.encode(clipped)

        features, plain = self._encoder(columns), self._plain_encoder(columns)
        self._linear = Linear(Examples(columns, clipped))
        self._points, self._scaler = Points(plain), Scaler(features, settings.network)
        self._groupings, encoded = learn_groupings(
            plain.codes, warped, np.zeros(len(raw)), replace(settings.groups, pairs=2), seed
        )
        points, inputs = self._points(plain), self._scaler(features)
        table = _for_trees(plain, points, encoded[::2])
        by_linear = self._raw.encode(self._linear(columns).clip(*self._reach))
        slow = replace(
            settings.trees,
            rounds=2 * int(np.clip(round(2 * len(raw) ** 0.5), 90, 200)),
            learning_rate=0.05,
            rows_per_leaf=5,
            feature_shares=(0.3, 0.3),
        )
        seeds = np.random.SeedSequence(seed).generate_state(settings.network.count)
        networks = [Network(inputs, settings.network, is_absolute, each) for each in seeds]
        jobs: list[Callable[[], Any]] = [
            partial(GaussianProcess, points, raw, seed),
            partial(GaussianProcess, points, warped, seed) if is_skewed else lambda: None,
            partial(_forest, table, raw, seed),
            partial(_forest, [*table, by_linear], raw - by_linear, seed),
            partial(Booster, table, raw, slow, f"{loss}_error", seed),
            *(partial(network.train, inputs, warped) for network in networks),
        ]
        self._fitted = run_jobs(jobs, self._workers)

    def _predict(self, columns: Sequence[Column]) -> Floats:
        kernel, log_kernel, forest, corrector, booster, *networks = self._fitted
        plain, inputs = self._plain_encoder(columns), self._scaler(self._encoder(columns))
        linear, points = self._linear(columns).clip(*self._reach), self._points(plain)
        encoded = [each(plain.codes, np.zeros(len(linear)))[0] for each in self._groupings]
        table, by_linear = _for_trees(plain, points, encoded), self._raw.encode(linear)
        # Unlike `decode`, this lets a trend carry a prediction beyond the training labels.
        by_kernel = self._raw.restore(kernel(points)).clip(*self._reach)
        return np.array(
            [
                np.full(len(linear), self._constant),
                linear,
                by_kernel,
                self._warped.decode(log_kernel(points)) if log_kernel else by_kernel,
                self._raw.decode(forest.predict(np.transpose(table))),
                self._raw.restore(by_linear + corrector.predict(np.transpose([*table, by_linear]))),
                self._raw.decode(booster.predict(table)),
                self._warped.decode(np.mean([each.predict(inputs) for each in networks], axis=0)),
            ]
        )


def _for_trees(
    features: Features, points: Sequence[Floats], groups: Sequence[Floats]
) -> list[Floats]:
    """The numbers, with missing values below them all, then small categories and encodings."""
    categories = points[len(points) - len(features.codes) :]
    small = [block.T[: 1 if block.shape[1] == 2 else None] for block in categories]
    flags = [flag for block in small if len(block) <= FEW_LEVELS for flag in block]
    return [*(np.nan_to_num(x, nan=-GREATEST_MAGNITUDE) for x in features.numbers), *flags, *groups]


def _forest(table: Sequence[Floats], y: Floats, seed: int) -> Any:
    is_small, is_sampled = len(y) < SMALL, len(y) > MOST_SAMPLES
    return ExtraTreesRegressor(
        n_estimators=60 if is_small else 35,
        max_features=0.4,
        min_samples_leaf=1 if is_small else 2,
        bootstrap=is_sampled,
        max_samples=MOST_SAMPLES if is_sampled else None,
        random_state=seed,
    ).fit(np.transpose(table), y)


class Points:
    """Learns how features become coordinates of about unit spread, for measuring distances."""

    def __init__(self, features: Features) -> None:
        self._numbers = WithLogs(features)
        self._scales = [Scale.learn(values, 0) for values in self._numbers(features)]
        self._slots = [common_levels(codes, MOST_LEVELS) for codes in features.codes]

    def __call__(self, features: Features) -> list[Floats]:
        """A block of coordinates, (rows, k), for each number and category."""
        numbers = zip(self._scales, self._numbers(features), strict=True)
        blocks = [
            np.nan_to_num(view)[:, None] for scale, values in numbers for view in scale(values)
        ]
        for slots, codes in zip(self._slots, features.codes, strict=True):
            blocks.append((slots[codes][:, None] == np.arange(1, slots.max() + 1)).astype(float))
        return blocks
