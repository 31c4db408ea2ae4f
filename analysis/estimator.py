"""The ensemble as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, get_args

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from analysis.errors import suggestion
from analysis.formats import quoted, rough
from analysis.inputs.frames import ColumnReader, arrays_of, as_arrow, is_frame
from analysis.methods import baselines
from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.columns import Column, Examples
from analysis.methods.ensemble.model import fit, stack
from analysis.methods.ensemble.settings import for_any_table
from analysis.methods.harder_splits import rescore
from analysis.methods.intervals import Intervals
from analysis.methods.scores import Candidate, Comparison
from analysis.methods.screening.findings import Cause
from analysis.methods.screening.groups import merge_groups
from analysis.methods.screening.screen import ColumnOptions, screen
from analysis.methods.splitting import Splitter
from analysis.methods.target import Loss
from analysis.methods.threads import in_threads

# A caller who passes a column means it to be used, so only a clear finding changes one.
WARNED = (Cause.MISSING_CODE, Cause.TARGET_MISSING_CODE, Cause.LEAK, Cause.ROW_COUNTER)


class TableRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A weighted average of a linear model, kernel regression, a forest, boosting and networks.

    It takes any library's DataFrame as it is, with text, categories, timestamps and missing values,
    or an array. A DataFrame's columns are matched by name. For labels of 0 and 1, a
    prediction is the probability of a 1.

    Args:
        loss: "squared" aims at the mean, and "absolute" at the median.
        keep: The names of columns to use as they are, even if they look like row counters or seem
            to hold missing-value codes. The name of the labels' Series protects the labels.
        random_state: The seed of every random choice: a whole number or a `RandomState`.

    Attributes:
        weights_: The share of each kind of member in the average.
        findings_: What screening found, such as missing-value codes and suspected leaks.

    Example:
        >>> X = np.random.default_rng(0).uniform(0, 6, (80, 1))
        >>> model = TableRegressor().fit(X, np.sin(X[:, 0]))
        >>> model.predict([[np.pi / 2]]).round(1)
        array([1.])
    """

    def __init__(self, loss: Loss = "squared", keep: Any = (), random_state: Any = 0) -> None:
        self.loss = loss
        self.keep = keep
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: Any, y: Any, groups: Any = None) -> "TableRegressor":
        """Screen the rows, weigh the members on held-out folds, and fit them to all the rows.

        Args:
            X: A DataFrame or an array of n rows.
            y: Their labels, (n,).
            groups: A name for each row's group, (n,), if the rows to predict are of other groups.

        Returns:
            The estimator itself.

        Raises:
            ValueError: The shapes disagree, a label is not finite, the loss is unknown, or a name
                in `keep` matches nothing.
        """
        if self.loss not in get_args(Loss):
            raise ValueError(f"loss must be one of {get_args(Loss)}: got {self.loss!r}")
        if y is None:
            raise ValueError("TableRegressor requires y to be passed, but the target y is None")
        columns, label_name = self._learn_columns(X), getattr(y, "name", None)
        keep = [self.keep] if isinstance(self.keep, str) else list(map(str, self.keep))
        names = [column.name for column in columns]
        if unknown := [name for name in keep if name not in (*names, label_name)]:
            hint = suggestion(unknown[0], names)
            raise ValueError(f"keep names {quoted(unknown)}, which X does not have.{hint}")
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y"
        )
        if len(labels) != len(columns[0].values):
            raise ValueError(f"X has {len(columns[0].values)} rows, and y has {len(labels)}")
        examples, seed = Examples(columns, labels), _seed(self.random_state)
        screening = screen(examples, ColumnOptions(keep, keeps_labels=label_name in keep))
        screening = screening.restoring(Cause.LEAK)
        known, rows = screening.repairs.labelled(examples)
        splitter = screening.splitter(examples, seed)
        if groups is not None:
            group = ColumnReader.learn("groups", as_arrow(np.ravel(groups)))[1].values[rows]
            splitter = replace(splitter, groups=merge_groups(splitter.groups, group))
        if splitter.group_count < 2:
            raise ValueError("At least 2 samples, in 2 groups, are needed: got 1 sample or 1 group")
        for found in (each for each in screening.findings if each.cause in WARNED):
            warnings.warn(f"{found.column or 'y'}: {found.cause} ({found.size:.4g})", stacklevel=3)

        on_folds = self._fit_ensemble(known, splitter)
        refit = partial(
            fit, settings=self._ensemble.settings, seed=seed, run=in_threads(len(known))
        )
        time = screening.time_column
        harder = rescore(known, splitter, on_folds, refit, time, keep) if groups is None else []
        self._harder = [each for each in harder if each.collapses]
        for each in self._harder:
            errors = rough(on_folds.score.mae.value), rough(each.comparison.score.mae.value)
            warnings.warn(
                f"The MAE is {errors[0]} on random rows, but about {errors[1]} on {each.phrase}.",
                stacklevel=3,
            )
        self._repairs, self.findings_ = screening.repairs, screening.findings
        return self

    def predict(self, X: Any) -> Floats:
        """Return the predictions, (m,), for `X`, which has m rows in the training columns."""
        columns = self._columns(X)
        return self._ensemble(columns)

    def predict_interval(self, X: Any) -> Floats:
        """Return the lower and upper end, (m, 2), of a 90% interval for each row of `X`.

        It is wider for a row of a new group or a later time, if such rows proved harder to predict.
        """
        columns = self._columns(X)
        ends = np.array(self._intervals(predicted := self._ensemble(columns)))
        for each in self._harder:
            rows = each.applies_to(columns) | (each.is_series and not each.column)
            ends = each.widen(ends, predicted, rows)
        return ends.T

    def _fit_ensemble(self, known: Examples, splitter: Splitter) -> Comparison:
        """Returns its score on the folds."""
        folds, run = splitter.folds_to_compare(), in_threads(len(known))
        stacking = stack(known, folds, for_any_table(known.labels, self.loss), splitter.seed, run)
        self._ensemble = fit(known, stacking.settings.final(), splitter.seed, run)
        self.weights_ = stacking.settings.shares
        predicted = baselines.on_folds(known, splitter, folds, self.loss, None)
        predicted[Candidate.ENSEMBLE] = stacking.out_of_fold
        on_folds = Comparison.of_folds(predicted, known.labels, splitter, folds, self.loss)
        self._intervals = Intervals.learn(on_folds.score.actual, stacking.out_of_fold)
        return on_folds

    def _learn_columns(self, X: Any) -> list[Column]:
        learnt = [ColumnReader.learn(*each) for each in arrays_of(self._checked(X, reset=True))]
        self._readers, names = [reader for reader, _ in learnt], [c.name for _, c in learnt]
        if is_frame(X):
            self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
        for reader in (reader for reader in self._readers if reader.fault):
            warnings.warn(f"{reader.fault}. It was read as {reader.known.kind}.", stacklevel=4)
        return [column for _, column in learnt]

    def _columns(self, X: Any) -> list[Column]:
        check_is_fitted(self)
        arrays = list(arrays_of(self._checked(X, reset=False)))
        if is_frame(X) and hasattr(self, "feature_names_in_"):
            by_name = dict(arrays)
            if lacking := [name for name in self.feature_names_in_ if name not in by_name]:
                raise ValueError(f"X lacks the columns {quoted(lacking)}.")
            arrays = [(name, by_name[name]) for name in self.feature_names_in_]
        if len(arrays) != len(self._readers):
            raise ValueError(
                f"X has {len(arrays)} features, but {len(self._readers)} are expected."
            )
        pairs = zip(self._readers, arrays, strict=True)
        return self._repairs([read(cells) for read, (_, cells) in pairs])

    def _checked(self, X: Any, reset: bool) -> Any:
        if not is_frame(X):
            X = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(X, dtype=None, ensure_all_finite=False)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        names = list(map(str, getattr(X, "column_names", None) or X.columns))
        if 0 in X.shape or len(set(names)) < len(names):
            raise ValueError(f"X must have a row, and columns with distinct names: got {names}")
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, Integral):
        return int(random_state or 0)
    return int(check_random_state(random_state).randint(2**31))
