"""Drawing a `Panel` with matplotlib. All lengths are in points.

The margins come from measuring the text. That is quicker than matplotlib's own layout, and it
fixes where each curve lies before anything is drawn, so that its name can be put clear of it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.artist import Artist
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
from analysis.exhibits.figures import Drawing, Panel, Series, Slider
from analysis.exhibits.style import INKS, finished, house_style, magnified, overlaid

WHOLE, HALF, THIRD = 256.0, 230.4, 153.6  # A wider picture would have tiny type on a phone.
MAGNIFICATION = 1.3  # So a large panel that stands alone is magnified, together with its type.
BY_HAND = {"text.parse_math": False, "figure.constrained_layout.use": False}


def draw_all(panels: Sequence[Panel | Drawing], large: bool = False) -> list[Drawing]:
    """The pictures of one figure, sized so that its rows fill the width of a page."""
    is_plain = all(isinstance(p, Panel) and not (p.equal_scales or row_names(p)) for p in panels)
    if len(panels) == 1:
        size = WHOLE, 176.0
    elif large:
        size = THIRD if len(panels) == 3 else HALF, 190.0 if len(panels) < 4 else 160.0
    elif is_plain and len(panels) not in (2, 4):
        size = THIRD, 128.0
    else:
        size = HALF, 148.0 if len(panels) == 2 else 126.0
    with house_style(BY_HAND):
        figures = {i: _figure(p, *size) for i, p in enumerate(panels) if isinstance(p, Panel)}
        # A name that needs a legend in one panel gets one in all, so that they are read alike.
        keys = {key for figure in figures.values() for key in _keys(figure)}
        drawings = []
        for i, each in enumerate(panels):
            if isinstance(each, Panel):
                if keys & {s.label for s in each.series if s.in_legend} - _keys(figures[i]):
                    figures[i] = _figure(each, *size, keys)
                each = finished(figures[i], [each])
            drawings.append(each)
    return [magnified(drawings[0], MAGNIFICATION)] if large and len(panels) == 1 else drawings


def draw(panel: Panel, width: float, height: float) -> Drawing:
    with house_style(BY_HAND):
        return finished(_figure(panel, width, height), [panel])


def _figure(panel: Panel, width: float, height: float, keys: Collection[str] = ()) -> Figure:
    if panel.equal_scales:
        width, height = min(width, HALF), 200.0
    figure = Figure(figsize=(width / 72, height / 72), dpi=72)
    _lay_out(figure, panel, add_title(figure, panel), keys)
    return figure


def _keys(figure: Figure) -> set[str]:
    return {text.get_text() for legend in figure.legends for text in legend.texts}


def draw_frames(slider: Slider, large: bool = False) -> list[list[Drawing]]:
    """For each of a frame's panels, its picture in every frame. The printed frames fill rows."""
    width, height = (HALF, 148.0) if len(slider.shown) % 3 else (THIRD, 128.0)
    height += 32 if large else 0
    pictures = []
    for versions in zip(*slider.frames, strict=True):
        panels = [each for each in versions if isinstance(each, Panel)]
        if len(panels) == len(versions) and all(_form(p) == _form(panels[0]) for p in panels):
            pictures.append(_on_fixed_axes(panels, width, height))
        else:
            pictures.append(
                [draw(v, width, height) if isinstance(v, Panel) else v for v in versions]
            )
    return pictures


def _form(panel: Panel) -> tuple[Any, ...]:
    """All that a panel's axes and legend show."""
    keys = [(each.label, each.kind, each.ink, each.in_legend) for each in panel.series]
    return panel.x, panel.y, panel.equal_scales, keys


def _on_fixed_axes(panels: Sequence[Panel], width: float, height: float) -> list[Drawing]:
    """The axes fit all the panels and are drawn once. Each adds its title and what has changed."""
    first = panels[0]
    moving = [
        index
        for index, series in enumerate(first.series)
        if not all(_same_values(series, panel.series[index]) for panel in panels)
    ]
    fixed = [series for index, series in enumerate(first.series) if index not in moving]
    changing = [panel.series[index] for panel in panels for index in moving]
    with house_style(BY_HAND):
        figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        layers: list[list[Artist]] = []
        under_title = height
        for panel in panels:
            written = len(figure.texts)
            under_title = min(under_title, add_title(figure, panel))
            layers.append([*figure.texts[written:]])
        together = replace(first, series=fixed + changing)
        plotted = _lay_out(
            figure, together, under_title, [s.label for s in changing], len(first.series)
        )
        for position, artists in enumerate(plotted[len(fixed) :]):
            layers[position // len(moving)] += artists
        for artist in chain(*layers):
            artist.set_visible(False)
        axes = finished(figure, [])
        return [
            overlaid(replace(axes, shows=[panel]), figure, layer)
            for panel, layer in zip(panels, layers, strict=True)
        ]


def _same_values(one: Series, other: Series) -> bool:
    fields = "x", "y", "band", "sizes"
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in fields)


def _lay_out(
    figure: Figure, panel: Panel, under_title: float, keys: Collection[str], most: int | None = None
) -> list[list[Artist]]:
    """Plot the series, name at `most` so many of them, and return the artists of each.

    A name goes beside its line if that is clear and it is not in `keys`, or else in a legend.
    """
    width, height = figure.bbox.size
    axes, rows = figure.add_axes((0, 0, 1, 1), ymargin=0.08), row_names(panel)
    set_scale(axes.xaxis, panel.x, [x for series in panel.series for x in series.x])
    set_scale(axes.yaxis, panel.y, [y for series in panel.series for y in series.y])
    handles, plotted = [], []
    for series in panel.series:
        before = set(axes.get_children())
        handles.append(_plot(axes, series, rows))
        plotted.append([artist for artist in axes.get_children() if artist not in before])
    make_room_under_levels(axes, panel, under_title - 4 * LINE)
    bottom = add_ticks(axes.xaxis, panel.x, width - 45)
    left = name_rows(axes, rows) if rows else add_ticks(axes.yaxis, panel.y, under_title - bottom)
    right = width - EDGE - max([8, *map(text_width, tick_labels(axes.xaxis)[-1:])]) / 2

    named = panel.series[:most]
    wanted = [i for i, s in enumerate(named) if s.in_legend or s.kind == "level"]
    keyed = [
        i for i in wanted if rows or named[i].label in keys or not can_be_labelled(named[i], panel)
    ]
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
    return plotted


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
            if series.sizes is not None:
                areas = size**2 * np.asarray(series.sizes)
                return axes.scatter(x, y, areas, colour, marker=marker, alpha=0.8, linewidths=0)
            return axes.plot(x, y, marker, color=colour, ms=size, alpha=alpha, mew=0)[0]
        case "mark":
            hollow: Any = {"mfc": "none", "mew": 1.2, "ms": 5.5, "zorder": 4, "clip_on": False}
            return axes.plot(x, y, marker, color=colour, **hollow)[0]
        case "histogram":
            return axes.fill_between(x, y, step="post", color=colour, alpha=0.75, linewidth=0)
        case "region":
            return axes.fill(x, y, color=colour, alpha=0.16, linewidth=0, zorder=0.9)[0]
        case "bars":
            axes.axvline(0, color=GREY, linewidth=0.6)
            if series.band:
                axes.hlines(y, *series.band, color="#111111", linewidth=0.9, zorder=3)
            return axes.barh(y, x, height=0.62, color=colour, alpha=0.75)
