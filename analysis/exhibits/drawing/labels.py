"""Direct labels: each curve's name is put beside its line, clear of everything else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from analysis.exhibits.drawing.text import GREY, SMALL, shortened, text_width, write_text
from analysis.exhibits.figures import Panel, Series
from analysis.exhibits.style import INKS

Points = NDArray[np.float64]
CURVES = ("line", "prediction", "level", "guide")
CLEARANCE = 1.3  # Nothing comes nearer to a name than this.
PASSING = 3.0  # A leader passes another name at no less than this.
LEAD = 2.5  # A name is at least this much nearer to its own curve than to any other.
# A name is tried at these offsets. Those that are away get a leader line.
BESIDE, AWAY = (0.3, 3), (8, 14, 21, 30, 42)
SIDES = np.array([(x, y) for x in (0, 0.5, -0.5, 1, -1) for y in (1, -1)] + [(1, 0), (-1, 0)])


@dataclass(frozen=True)
class _Trace:
    """Points close together along all that can be seen of a series, and how far its ink spreads."""

    series: Series
    points: Points
    radius: float

    def distances(self, centres: Points, half: Points) -> Points:
        """From its ink to each of some boxes of one size."""
        points, centres = self.points.astype(np.float32), centres.astype(np.float32)
        x, y = (
            np.maximum(abs(points[:, side] - centres[:, side, None]) - float(half[side]), 0)
            for side in (0, 1)
        )
        return np.asarray(np.sqrt((x * x + y * y).min(axis=1, initial=np.inf)) - self.radius)

    def could_be_taken_for(self, named: Series) -> bool:
        if named.kind == "mark":
            return self.series.kind == "mark"
        is_its_theory = self.series.kind == "prediction" and self.series.ink == named.ink
        is_rival = self.series.kind in CURVES and self.series.label != named.label
        return is_rival and not (named.kind == "line" and is_its_theory)


@dataclass(frozen=True)
class _LabelBox:
    """The box of a name, and points along the line from there to its series, if it needs one."""

    centre: Points
    half: Points
    leader: Points | None


def can_be_labelled(series: Series, panel: Panel) -> bool:
    if series.kind == "prediction":  # A name that stands for several predictions needs a key.
        return all(other.in_legend for other in panel.series if other.kind == "prediction")
    return series.kind in CURVES or (series.kind == "mark" and len(series.x) == 1)


def _trace(axes: Axes, series: Series) -> _Trace:
    points = axes.transData.transform(np.column_stack([series.x, series.y]).astype(float))
    low, high = axes.bbox.get_points()
    points = points[np.isfinite(points).all(axis=1)].clip(low - 2000, high + 2000)
    if series.kind in CURVES and len(points) > 1:
        along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        steps = np.linspace(0, along[-1], min(int(along[-1] / 1.5) + 2, 20_000))
        points = np.column_stack([np.interp(steps, along, side) for side in points.T])
    points = points[((low - 1 <= points) & (points <= high + 1)).all(axis=1)]
    # A jagged curve or a cloud passes the same spot many times, and once is enough.
    points = points[np.unique(points.round() @ [4096, 1], return_index=True)[1]]
    radius = {"mark": 4.0, "points": 1.8, "prediction": 1.2}.get(series.kind, 0.6)
    return _Trace(series, points, radius)


def label_positions(
    axes: Axes, shown: Sequence[Series], wanted: Sequence[int]
) -> dict[int, _LabelBox]:
    """A place for each of the wanted names that has a clear one. Marks have the least choice."""
    traces = [_trace(axes, series) for series in shown] if wanted else []
    frame = axes.bbox.get_points() + np.array([[1.5, 1.5], [3, 4]])
    places: dict[int, _LabelBox] = {}
    for index in sorted(wanted, key=lambda index: shown[index].kind != "mark"):
        for offsets in (BESIDE, AWAY):
            if place := _best_position(traces[index], traces, frame, offsets, [*places.values()]):
                places[index] = place
                break
    return places


def _best_position(
    own: _Trace,
    traces: Sequence[_Trace],
    frame: Points,
    offsets: Sequence[float],
    taken: list[_LabelBox],
) -> _LabelBox | None:
    half = np.array([text_width(shortened(own.series.label, 40)) / 2 + 0.5, 0.47 * SMALL])
    spots = own.points[:: -max(len(own.points) // 16, 1)]
    reaches = [own.radius + CLEARANCE + offset for offset in offsets]
    centres = np.concatenate([spots + side * (half + reach) for reach in reaches for side in SIDES])
    anchors = np.tile(spots, (len(offsets) * len(SIDES), 1))
    fits = ((frame[0] + half <= centres) & (centres <= frame[1] - half)).all(axis=1)
    centres, anchors = centres[fits], anchors[fits]
    starts = anchors.clip(centres - half, centres + half)

    rivals = [
        trace for trace in traces if trace is not own and trace.could_be_taken_for(own.series)
    ]
    is_clear = _nearest(traces, centres, half) >= CLEARANCE
    for other in taken:
        is_clear &= (abs(centres - other.centre) > half + other.half + [4, 1]).any(axis=1)
        if other.leader is not None:
            is_clear &= _Trace(own.series, other.leader, PASSING).distances(centres, half) > 0
    if offsets == BESIDE:
        distance = own.distances(centres, half)
        lead = _nearest(rivals, centres, half) - distance
        is_clear &= lead >= (0 if own.series.kind == "level" else LEAD)  # Its grey sets it apart.
    else:  # It is the leader's tip that must be unmistakable, and a mark has a colour and a shape.
        distance = np.hypot(*(starts - anchors).T) / 4
        lead = _nearest(rivals, anchors, np.zeros(2))
        is_clear &= (lead >= LEAD) | (own.series.kind == "mark")
        leaders = np.linspace(starts, anchors, 12)
        for other in taken:
            is_clear &= (abs(leaders - other.centre) > other.half + PASSING).any(axis=2).all(axis=0)
    if not is_clear.any():
        return None
    # The best place is near its own curve, far from others, and where a reader's eye ends.
    merit = np.minimum(lead, 12) - 2 * distance + 4 * centres[:, 0] / frame[1, 0]
    best = np.where(is_clear, merit, -np.inf).argmax()
    way = starts[best] - anchors[best]
    tip = anchors[best] + way * own.radius / np.hypot(*way)
    return _LabelBox(
        centres[best], half, None if offsets == BESIDE else np.linspace(starts[best], tip, 12)
    )


def _nearest(traces: Sequence[_Trace], centres: Points, half: Points) -> Points:
    none = np.full(len(centres), np.inf)
    return np.asarray(np.min([none, *(trace.distances(centres, half) for trace in traces)], axis=0))


def add_label(figure: Figure, series: Series, place: _LabelBox) -> None:
    ink = GREY if series.kind in ("level", "guide") else INKS[series.ink][0]
    colour: Any = tuple(0.75 * channel for channel in to_rgb(ink))  # Type needs more contrast.
    style: Any = {"size": SMALL, "ha": "center", "va": "center_baseline", "color": colour}
    write_text(figure, place.centre[0], place.centre[1], shortened(series.label, 40), **style)
    if place.leader is not None:
        x, y = (place.leader[[0, -1]] / figure.bbox.size).T
        figure.add_artist(Line2D(x, y, color=colour, linewidth=0.4, linestyle="-"))


def make_room_under_levels(axes: Axes, panel: Panel, height: float) -> None:
    """Curves tend to crowd a floor from above, so its name needs a place below it."""
    if levels := [series.y[0] for series in panel.series if series.kind == "level"]:
        scale = axes.yaxis.get_transform()
        low, high, level = scale.transform(np.array([*axes.get_ylim(), min(levels)]))
        share = 13 / max(height - 13, 13)
        lowest = min(low, level - share * (high - level))
        axes.set_ylim(*scale.inverted().transform(np.array([lowest, high])))
