"""The panels of errors and of column importance that both tabular parts draw."""

from collections.abc import Mapping
from dataclasses import astuple

import numpy as np

from analysis import Axis, Panel, Series
from analysis.methods.arrays import Floats
from analysis.methods.paired import Estimate

MOST_BINS, MOST_BARS = 40, 10


def predicted_against_actual(actual: Floats, predicted: Floats, title: str, label: str) -> Panel:
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    series = [
        Series("one row", actual, predicted, "points"),
        Series("no error", ends, ends, "guide"),
    ]
    return Panel(title, Axis(f"Actual {label}"), Axis("Predicted"), series)


def histogram(values: Floats, title: str, label: str, note: str = "") -> Panel:
    counts, edges = np.histogram(values, min(MOST_BINS, len(values) // 4 + 1), _range(values))
    series = Series("rows", edges, np.append(counts, 0), "histogram", in_legend=False)
    return Panel(title, Axis(label), Axis("Rows"), [series], note)


def _range(values: Floats) -> tuple[float, float]:
    """It is never so narrow that rounding would merge its bins."""
    spare = 1e-9 * np.abs(values).max() or 0.5
    return values.min() - spare, values.max() + spare


def rises(by_column: Mapping[str, Estimate]) -> Panel:
    """The rise in error when each of the first few columns is shuffled, with its interval."""
    names = list(by_column)[:MOST_BARS]
    values, low, high = np.transpose([astuple(by_column[name]) for name in names])
    whiskers = (low, high) if np.isfinite(high).all() else None
    bars = Series("importance", values, names, "bars", band=whiskers, in_legend=False)
    return Panel("Columns that matter", Axis("Rise in MAE"), Axis(""), [bars])
