"""Reading a user's matplotlib figure back into panels, for its alt text and its CSV."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer

from analysis.exhibits.figures import Axis, Drawing, Panel, Series
from analysis.exhibits.style import finished


def capture(drawn: Any, note: str = "") -> Drawing:
    """The picture of a figure, or of the figure that these axes belong to, under any note."""
    figure = drawn.figure.get_figure(root=True)
    if note:
        figure.suptitle(", ".join(filter(None, [figure.get_suptitle(), note])), size="medium")
    for axes in figure.axes:
        if axes.images or any(isinstance(each, QuadMesh) for each in axes.collections):
            axes.grid(visible=False)  # The house style's grid would cut through a picture.
    shows = [_panel(axes, note) for axes in figure.axes if not hasattr(axes, "_colorbar")]
    drawing = finished(figure, shows)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)
    return drawing


def _panel(axes: Axes, note: str) -> Panel:
    x, y = (Axis(a.get_label_text(), a.get_scale() == "log") for a in (axes.xaxis, axes.yaxis))
    title = axes.get_title("left") or axes.get_title("center")
    return Panel(title, x, y, list(_series(axes)), note)


def _series(axes: Axes) -> Iterator[Series]:
    def named(artist: Any, x: Any, y: Any, kind: Any) -> Series:
        label = artist.get_label()
        is_named = not label.startswith("_")
        return Series(label if is_named else axes.get_ylabel(), x, y, kind, in_legend=is_named)

    for line in axes.lines:
        if line.get_transform() == axes.transData:  # A rule drawn across the axes holds no data.
            kind = "points" if line.get_linestyle() == "None" else "line"
            x, y = np.transpose(line.get_xydata())
            is_numeric = np.asarray(line.get_xdata()).dtype.kind in "iuf"
            x = x if is_numeric else np.array(list(map(str, np.ravel(line.get_xdata()))))
            yield named(line, x[~np.isnan(y)], y[~np.isnan(y)], kind)
    for points in axes.collections:
        if isinstance(points, PathCollection):
            x, y = np.transpose(np.ma.filled(points.get_offsets(), np.nan))
            yield named(points, x, y, "points")
    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            is_upright = bars.orientation == "vertical"
            axis = axes.xaxis if is_upright else axes.yaxis
            ticks = dict(zip(np.round(axis.get_ticklocs(), 9), axis.get_ticklabels(), strict=False))
            middles = [np.round(bar.get_center()[0 if is_upright else 1], 9) for bar in bars]
            places = [ticks[at].get_text() if at in ticks else at for at in middles]
            yield named(bars, places, np.asarray(bars.datavalues), "points")
