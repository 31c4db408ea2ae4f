"""Gradient-boosted trees, on the features and their target encodings.

The method is from Friedman (2001), "Greedy Function Approximation: A Gradient Boosting Machine".
scikit-learn finds the splits from histograms, as in Ke and others (2017), "LightGBM: A Highly
Efficient Gradient Boosting Decision Tree".
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.methods.arrays import Floats
from analysis.methods.ensemble.features import Features
from analysis.methods.ensemble.settings import Hyperparameters, PipelineStep, TreeSettings
from analysis.methods.ensemble.target_encoding import learn_groupings
from analysis.methods.target import Loss
from analysis.methods.threads import one_openmp_thread

PILOT_ROWS = 30_000  # The first model's guess is rough anyway, so it sees at most this many rows.


class ResidualEncodedTrees:
    """Boosted trees, fitted after a quick first model has been used to encode the groups."""

    def __init__(self, features: Features, y: Floats, settings: Hyperparameters, seed: int) -> None:
        inputs, loss = _plain(features), settings.loss
        self._pilot = None
        if features.codes and PipelineStep.GROUPS in settings.steps:
            few = np.sort(np.random.default_rng(seed).permutation(len(y))[:PILOT_ROWS])
            self._pilot = Booster([x[few] for x in inputs], y[few], settings.pilot, loss, seed)
            guess = self._pilot.predict(inputs)
            self._groupings, encoded = learn_groupings(
                features.codes, y, guess, settings.groups, seed
            )
            inputs = [*inputs, guess, *encoded]
        trees = settings.trees
        if PipelineStep.LARGER_TREES in settings.steps:
            trees = replace(trees, leaves=trees.leaves * settings.larger_by)
        self._booster = Booster(inputs, y, trees, loss, seed)

    def predict(self, features: Features) -> Floats:
        inputs = _plain(features)
        if self._pilot is not None:
            guess = self._pilot.predict(inputs)
            encoded = [each for group in self._groupings for each in group(features.codes, guess)]
            inputs = [*inputs, guess, *encoded]
        return self._booster.predict(inputs)


class Booster:
    """scikit-learn's histogram boosting, fitted to a list of inputs that may hold NaN."""

    def __init__(
        self, inputs: Sequence[Floats], y: Floats, settings: TreeSettings, loss: Loss, seed: int
    ) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor  # It is slow to load.

        # scikit-learn cannot bin an input that is empty throughout.
        self._empty = [np.isnan(each).all() for each in inputs]
        share = np.clip(settings.features_tried / len(inputs), *settings.feature_shares)
        self._model = HistGradientBoostingRegressor(
            loss=f"{loss}_error",
            max_iter=settings.rounds,
            max_leaf_nodes=settings.leaves,
            learning_rate=settings.learning_rate,
            min_samples_leaf=settings.rows_per_leaf,
            max_features=float(share),
            early_stopping=False,
            random_state=seed,
        )
        with one_openmp_thread():
            self._model.fit(self._matrix(inputs), y)

    def predict(self, inputs: Sequence[Floats]) -> Floats:
        with one_openmp_thread():
            return self._model.predict(self._matrix(inputs))

    def _matrix(self, inputs: Sequence[Floats]) -> Floats:
        matrix = np.array(inputs)
        matrix[self._empty] = 0
        return matrix.T


def _plain(features: Features) -> list[Floats]:
    return features.numbers + [np.where(code > 0, code, np.nan) for code in features.codes]
