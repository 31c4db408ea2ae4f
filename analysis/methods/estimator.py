"""The stacked ensemble as a scikit-learn estimator. It reads DataFrames without needing pandas."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from numbers import Real
from typing import Any, get_args

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind, take
from analysis.methods.intervals import Intervals
from analysis.methods.screening.findings import Cause
from analysis.methods.screening.groups import merge_groups
from analysis.methods.screening.screen import ColumnOptions, screen
from analysis.methods.stacking.ensemble import train
from analysis.methods.target import Loss

# A caller who passes a column means it to be used, so only a clear finding changes one.
WARNED = (Cause.MISSING_CODE, Cause.TARGET_MISSING_CODE, Cause.LEAK, Cause.ROW_COUNTER)

ISO_DATE_LENGTH = len("2024-01-31")


class TableRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A weighted average of a linear model, kernel regression, forests, boosting and networks.

    It takes a DataFrame as it is, with text, categories, timestamps and missing values, or an
    array. For labels of 0 and 1, a prediction is the probability of a 1.

    Args:
        loss: "squared" aims at the mean, and "absolute" at the median.
        keep: The names of columns to use as they are, even if they look like row counters or seem
            to hold missing-value codes. The name of the labels' Series protects the labels.
        random_state: The seed of every random choice, a whole number.

    Attributes:
        weights_: The share of each kind of member in the average.
        findings_: What screening found, such as missing-value codes and suspected leaks.

    Example:
        >>> X = np.linspace(0, 6, 80)[:, None]
        >>> model = TableRegressor().fit(X, np.sin(X[:, 0]))
        >>> model.predict([[np.pi / 2]]).round(1)
        array([1.])
    """

    def __init__(self, loss: Loss = "squared", keep: Any = (), random_state: int = 0) -> None:
        self.loss = loss
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> "TableRegressor":
        """Screen the rows, weigh the members on held-out folds, and fit them to all the rows.

        Args:
            X: A DataFrame or an array of n rows.
            y: Their labels, (n,).
            groups: A name for each row's group, (n,), if the rows to predict are of other groups.

        Returns:
            The estimator itself.

        Raises:
            ValueError: The shapes disagree, a label is not finite, or the loss is unknown.
        """
        if self.loss not in get_args(Loss):
            raise ValueError(f"loss must be one of {get_args(Loss)}: got {self.loss!r}")
        if y is None:
            raise ValueError("TableRegressor requires y to be passed, but the target y is None")
        keep = [self.keep] if isinstance(self.keep, str) else list(self.keep)
        options = ColumnOptions(keep, keeps_labels=getattr(y, "name", None) in keep)
        columns = columns_of(self._checked(X, reset=True))
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y"
        )
        if len(labels) != len(columns[0].values):
            raise ValueError(f"X has {len(columns[0].values)} rows, and y has {len(labels)}")
        examples, seed = Examples(columns, labels), self.random_state or 0
        screening = screen(examples, options).restoring(Cause.LEAK)
        known, rows = screening.repairs.labelled(examples)
        splitter = screening.splitter(examples, seed)
        if groups is not None:
            group = columns_of(np.asarray(groups).reshape(len(labels), 1))[0].values[rows]
            splitter = replace(splitter, groups=merge_groups(splitter.groups, group))
        if splitter.group_count < 2:
            raise ValueError("At least 2 samples, in 2 groups, are needed: got 1 sample or 1 group")
        for each in (each for each in screening.findings if each.cause in WARNED):
            warnings.warn(f"{each.column or 'y'}: {each.cause} ({each.size:.4g})", stacklevel=2)

        folds = splitter.folds_to_compare()
        self._ensemble, unseen = train(known, folds, self.loss, seed)
        self._intervals = Intervals.learn(known.labels[np.hstack([s for _, s in folds])], unseen)
        self._columns, self._repairs = take(columns, slice(0)), screening.repairs
        self.weights_, self.findings_ = self._ensemble.shares, screening.findings
        return self

    def predict(self, X: Any) -> Floats:
        """Return the predictions, (m,), for `X`, which has m rows in the training columns."""
        check_is_fitted(self)
        columns = columns_of(self._checked(X, reset=False), self._columns)
        return self._ensemble(self._repairs(columns))

    def predict_interval(self, X: Any) -> Floats:
        """Return the lower and upper end, (m, 2), of a 90% interval for each row of `X`."""
        predicted = self.predict(X)
        return np.column_stack(self._intervals(predicted))

    def _checked(self, X: Any, reset: bool) -> Any:
        if not hasattr(X, "iloc"):
            X = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(X, dtype=None, ensure_all_finite=False)
        elif not X.size:
            raise ValueError(f"X must have a row and a column: got the shape {X.shape}")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def columns_of(table: Any, like: Sequence[Column] = ()) -> list[Column]:
    """Read each column of a DataFrame or an array as numbers, times or text.

    They share the kinds and levels of the columns in `like`, if it is given. Raises ValueError if a
    cell is infinite or of another kind.
    """
    is_frame = hasattr(table, "iloc")
    columns = []
    for at in range(table.shape[1]):
        cells = table.iloc[:, at] if is_frame else table[:, at]
        name = str(table.columns[at]) if is_frame else f"x{at}"
        is_declared = str(cells.dtype) == "category"
        empty = np.asarray(cells.isna()) if is_frame else _is_empty(cells)
        if getattr(cells.dtype, "tz", None):  # The hour of the day is the local one.
            cells = cells.dt.tz_localize(None)
        filled = np.asarray(cells[~empty])
        if like:
            kind, levels = like[at].kind, like[at].levels
        else:
            kind, levels = Kind.TEXT if is_declared else _kind(filled), ()
        values = np.full(len(empty), np.nan)
        try:
            if kind is Kind.TEXT:
                values[~empty], levels = _codes(filled, levels)
            else:
                values[~empty] = filled if kind is Kind.NUMBER else _seconds(filled)
        except (TypeError, ValueError) as error:
            message = f"The column {name!r} must hold a {kind} in each cell: {error}"
            raise ValueError(message) from None
        if np.isinf(values).any():
            raise ValueError(f"The column {name!r} holds infinity. Use NaN for a missing value.")
        columns.append(Column(name, kind, values, levels))
    return columns


def _is_empty(cells: Any) -> Any:
    """Only NaN and NaT differ from themselves."""
    return np.array([cell is None or cell != cell for cell in cells.tolist()], dtype=bool)


def _kind(cells: Any) -> Kind:
    if cells.dtype.kind in "biufm" or all(isinstance(cell, Real | np.bool_) for cell in cells):
        return Kind.NUMBER
    if cells.dtype.kind == "M" or all(isinstance(cell, date) for cell in cells):
        return Kind.TIMESTAMP
    if all(isinstance(c, str) and len(c) >= ISO_DATE_LENGTH and c[4:8:3] == "--" for c in cells):
        try:
            _seconds(cells)
        except ValueError:
            return Kind.TEXT
        return Kind.TIMESTAMP
    return Kind.TEXT


def _seconds(cells: Any) -> Floats:
    return cells.astype("datetime64[s]").astype(float)


def _codes(cells: Any, known: tuple[str, ...]) -> tuple[list[int], tuple[str, ...]]:
    """New levels go after the known ones. A code of 7 is one level, whether it is 7 or 7.0."""
    texts = [f"{cell:.17g}" if isinstance(cell, float) else str(cell) for cell in cells.tolist()]
    levels = (*known, *sorted(set(texts) - set(known)))
    position = {level: at for at, level in enumerate(levels)}
    return [position[text] for text in texts], levels
