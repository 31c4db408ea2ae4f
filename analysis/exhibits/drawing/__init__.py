"""Drawing a `Panel` with matplotlib. All lengths are in points.

The margins come from measuring the text. That is quicker than matplotlib's own layout, and it
fixes where each curve lies before anything is drawn, so that its name can be put clear of it.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.exhibits.drawing.axes import add_ticks, name_rows, row_names, set_scale, tick_labels
from analysis.exhibits.drawing.labels import (
    add_label,
    can_be_labelled,
    label_positions,
    make_room_under_levels,
)
from analysis.exhibits.drawing.text import (
    EDGE,
    GREY,
    LINE,
    add_legend,
    add_title,
    columns_that_fit,
    shortened,
    text_width,
)
from analysis.exhibits.figures import Drawing, Panel, Series
from analysis.exhibits.style import INKS, finished, house_style


def draw_all(panels: Sequence[Panel | Drawing]) -> list[Drawing]:
    """The pictures of one figure, sized so that its rows fill the width of a page."""
    is_plain = all(isinstance(p, Panel) and not (p.equal_scales or row_names(p)) for p in panels)
    if len(panels) == 1:
        size = 320.0, 168.0
    elif is_plain and len(panels) not in (2, 4):
        size = 153.6, 128.0
    else:
        size = 230.4, 148.0 if len(panels) == 2 else 126.0
    return [draw(each, *size) if isinstance(each, Panel) else each for each in panels]


def draw(panel: Panel, width: float, height: float) -> Drawing:
    """One picture. A series is named beside its line if that is clear, or else in a legend."""
    with house_style({"text.parse_math": False, "figure.constrained_layout.use": False}):
        if panel.equal_scales:
            width, height = min(width, 230.4), 200.0
        figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        axes, rows = figure.add_axes((0, 0, 1, 1), ymargin=0.08), row_names(panel)
        set_scale(axes.xaxis, panel.x, [x for series in panel.series for x in series.x])
        set_scale(axes.yaxis, panel.y, [y for series in panel.series for y in series.y])
        handles = [_plot(axes, series, rows) for series in panel.series]
        under_title = add_title(figure, panel)
        make_room_under_levels(axes, panel, under_title - 4 * LINE)
        bottom = add_ticks(axes.xaxis, panel.x, width - 45)
        left = (
            name_rows(axes, rows) if rows else add_ticks(axes.yaxis, panel.y, under_title - bottom)
        )
        right = width - EDGE - max([8, *map(text_width, tick_labels(axes.xaxis)[-1:])]) / 2

        wanted = [i for i, s in enumerate(panel.series) if s.in_legend or s.kind == "level"]
        keyed = [i for i in wanted if rows or not can_be_labelled(panel.series[i], panel)]
        while True:  # A legend takes room from the curves, which may push more names into it.
            labels = [shortened(panel.series[i].label, 40) for i in keyed]
            columns = columns_that_fit(labels, width - 2 * EDGE)
            top = under_title - 4 - LINE * math.ceil(len(keyed) / columns)
            box = np.array([left, bottom, right - left, max(top - bottom, 20)])
            axes.set_position(tuple(box / [width, height, width, height]))
            if panel.equal_scales:
                axes.set_aspect("equal", anchor="W")
                axes.apply_aspect()
            places = label_positions(axes, panel.series, [i for i in wanted if i not in keyed])
            if len(places) + len(keyed) == len(wanted):
                break
            keyed = [i for i in wanted if i not in places]

        for index, place in places.items():
            add_label(figure, panel.series[index], place)
        if keyed:
            add_legend(figure, [handles[i] for i in keyed], labels, columns, under_title)
        return finished(figure, [panel])


def _plot(axes: Axes, series: Series, rows: list[str]) -> Any:
    colour, dash, marker = INKS[series.ink]
    x, y = series.x, [rows.index(name) for name in series.y] if rows else series.y
    match series.kind:
        case "line":
            if series.band:
                axes.fill_between(x, *series.band, color=colour, alpha=0.14, linewidth=0)
            return axes.plot(x, y, color=colour, linestyle=dash)[0]
        case "prediction":
            # The beads keep it in sight even where it lies exactly on the measured line.
            beads: Any = {"ms": 2.4, "mfc": "white", "mew": 0.5}
            beads["markevery"] = 0.06 if np.isfinite(y).any() else None
            return axes.plot(x, y, "o-", color=colour, linewidth=0.5, zorder=3, **beads)[0]
        case "guide" | "level":
            return axes.plot(x, y, color=GREY, linewidth=0.6, linestyle="-", zorder=1.9)[0]
        case "points":
            size, alpha = (2.2, 0.4) if len(x) > 200 else (3.5, 0.55)
            return axes.plot(x, y, marker, color=colour, ms=size, alpha=alpha, mew=0)[0]
        case "mark":
            hollow: Any = {"mfc": "none", "mew": 1.2, "ms": 5.5, "zorder": 4, "clip_on": False}
            return axes.plot(x, y, marker, color=colour, **hollow)[0]
        case "histogram":
            return axes.fill_between(x, y, step="post", color=colour, alpha=0.75, linewidth=0)
        case "bars":
            axes.axvline(0, color=GREY, linewidth=0.6)
            if series.band:
                axes.hlines(y, *series.band, color="#111111", linewidth=0.9, zorder=3)
            return axes.barh(y, x, height=0.62, color=colour, alpha=0.75)
