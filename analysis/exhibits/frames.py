"""A figure that is a sequence of frames, through which the reader moves with a slider."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from analysis.errors import Problem
from analysis.exhibits.figures import Drawing, Figure, Panel, Slider
from analysis.formats import exact

MOST_FRAMES = 200


def frames(
    by_value: Mapping[Any, Any],
    label: str,
    shown: Sequence[Any] = (),
    *,
    id: str = "",
    code: str = "",
    large: bool = False,
) -> Figure:
    """A figure with a slider. Return it from a part, and set it with `figure` like any other.

    In the HTML, the slider changes all of a frame's panels together. The PDF, Word, a printed page
    and a browser without JavaScript have the `shown` frames side by side, and the download has
    their numbers.

    A `Panel` whose axes and series have the same names and styles in every frame is cheap, as its
    axes are drawn once, to fit all the frames. Anything else is drawn afresh for each frame, so
    give it fixed limits, or its axes will jump.

    Args:
        by_value: For each value of the slider, in order, a `Panel` or a matplotlib figure, or a
            list of them. The values are numbers or text. There may be from 1 to 200 frames, all
            with the same number of panels.
        label: What the slider sets, as plain text. Each panel is marked with it and its value.
        shown: The values of the frames to print. The slider starts at the middle one. The default
            is the first and the last, and for panels the middle one too.
        id: Its id, in an `Outcome`. In a dictionary, its key gives the id.
        code: The source that the reader can open. In a dictionary, the default is the module.
        large: Whether panels are drawn taller.

    Raises:
        Problem: The frames are not as described, or a value that is `shown` has no frame.

    Example:
        >>> from analysis import Axis, Series
        >>> def power(p):
        ...     curve = Series("curve", [0, 1, 2], [0, 1, 2**p])
        ...     return Panel("Powers", Axis("x"), Axis("y"), [curve])
        >>> figure = frames({p: power(p) for p in range(1, 9)}, label="p", shown=[1, 8])
        >>> [panel.note for panel in figure.panels]
        ['p = 1', 'p = 8']
    """
    if not isinstance(by_value, Mapping) or not 1 <= len(by_value) <= MOST_FRAMES:
        raise Problem(f"analysis.frames needs a dictionary of 1 to {MOST_FRAMES} frames.")
    keys = list(by_value)
    if absent := [key for key in shown if key not in by_value]:
        raise Problem(f"analysis.frames has no frame for {label} = {absent[0]}. Mend `shown`.")
    values = [exact(float(key)) if isinstance(key, Real) else str(key) for key in keys]
    every = [
        as_panels(frame if isinstance(frame, list | tuple) else [frame], f"{label} = {value}")
        for value, frame in zip(values, by_value.values(), strict=True)
    ]
    for value, panels in zip(values, every, strict=True):
        if not panels or len(panels) != len(every[0]):
            raise Problem(
                f"The frame for {label} = {value} must be a Panel or a matplotlib figure, or a "
                "list of them that is as long in every frame."
            )
    middle = len(keys) // 2 if isinstance(every[0][0], Panel) else 0
    printed = sorted({keys.index(key) for key in shown} or {0, middle, len(keys) - 1})
    panels = [panel for index in printed for panel in every[index]]
    return Figure(id, panels, code, large, Slider(label, values, every, printed))


def as_panels(items: Sequence[Any], note: str = "") -> list[Panel | Drawing]:
    """Panels or matplotlib figures, each marked with the note. Anything else gives none."""
    if all(isinstance(item, Panel) for item in items):
        return [replace(item, note=", ".join(filter(None, [note, item.note]))) for item in items]
    if "matplotlib" in sys.modules and all(
        hasattr(getattr(item, "figure", None), "savefig") for item in items
    ):
        from analysis.exhibits.capture import capture

        return [capture(item, note) for item in items]
    return []
