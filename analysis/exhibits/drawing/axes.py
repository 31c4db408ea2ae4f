"""The scales, ticks and labels of a panel's axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from analysis.exhibits.drawing.labels import Points
from analysis.exhibits.drawing.text import (
    EDGE,
    LARGE,
    LINE,
    SMALL,
    shortened,
    text_width,
    wrapped_lines,
)
from analysis.exhibits.figures import Axis, Panel
from analysis.formats import exact, power_of_ten

LOG_SHARE = 0.3  # The values beyond `log_above` get this much of an axis.


def row_names(panel: Panel) -> list[str]:
    return list(dict.fromkeys(y for s in panel.series for y in s.y if isinstance(y, str)))


def name_rows(axes: Axes, rows: list[str]) -> float:
    """Returns the margin that the names take."""
    axes.set_yticks(range(len(rows)), [shortened(name, 24) for name in rows], size=SMALL)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(visible=False, axis="y")
    axes.grid(axis="x")
    return EDGE + 5 + max(map(text_width, tick_labels(axes.yaxis)))


def tick_labels(mpl_axis: Any) -> list[str]:
    return list(mpl_axis.get_major_formatter().format_ticks(mpl_axis.get_majorticklocs()))


def set_scale(mpl_axis: Any, axis: Axis, values: Sequence[Any]) -> None:
    scale, limit = (
        getattr(mpl_axis.axes, f"set_{mpl_axis.axis_name}{key}") for key in ("scale", "lim")
    )
    finite = [v for v in values if math.isfinite(v)] if axis.log_above else []
    if axis.log:
        scale("log")
    elif (knee := axis.log_above) and finite and 0 < knee < max(finite) and min(finite) < knee:
        stretch = (knee - min(finite)) * LOG_SHARE / (1 - LOG_SHARE) / math.log(max(finite) / knee)

        def forward(v: Points) -> Points:
            return np.minimum(v, knee) + stretch * np.log(np.maximum(v, knee) / knee)

        def inverse(v: Points) -> Points:
            return np.minimum(v, knee) * np.exp(np.maximum(v - knee, 0) / stretch)

        scale("function", functions=(forward, inverse))
        shade = mpl_axis.axes.axhspan if mpl_axis.axis_name == "y" else mpl_axis.axes.axvspan
        shade(knee, max(finite), color="#f1f1f1", linewidth=0, zorder=0)
    if axis.limits:
        margin = 0 if axis.log else 0.05 * (axis.limits[1] - axis.limits[0])
        limit(axis.limits[0] - margin, axis.limits[1] + margin)


def add_ticks(mpl_axis: Any, axis: Axis, room: float) -> float:
    """Put on an axis's ticks and its label. Returns the margin that they take."""
    is_upright, scale = mpl_axis.axis_name == "y", mpl_axis.get_scale()
    low, high = getattr(mpl_axis.axes, f"set_{mpl_axis.axis_name}lim")(mpl_axis.get_view_interval())
    most, remarks = 5 if room > 75 else 4, ["(log scale)"] if axis.log else []
    if axis.log and high > 6.3 * low:
        ticks = _log_ticks(low, high, most)
    elif scale == "function" and (knee := axis.log_above):
        above = _log_ticks(knee * (high / knee) ** 0.3, high, 2)
        ticks = _even_ticks(low, knee, most - 1, 0) | dict(list(above.items())[-1:])
        remarks = [f"(log above {exact(float(f'{knee:.3g}'))})"]
    else:
        power = math.floor(math.log10(max(abs(low), abs(high))))
        power = 0 if -3 < power < 5 else power // 3 * 3
        ticks = _even_ticks(low, high, most, power)
        if power:
            remarks.append(f"(× {power_of_ten(power)})")
    ticks = _in_one_notation(ticks)
    mpl_axis.set_minor_locator(NullLocator())
    mpl_axis.set_ticks(list(ticks), list(ticks.values()), size=SMALL)
    mpl_axis.set_tick_params(pad=2)

    lines = wrapped_lines([*shortened(axis.label, 44).split(), *remarks], room, LARGE)
    mpl_axis.set_label_text("\n".join(lines), linespacing=1.05)
    mpl_axis.labelpad = 2.5
    depth = max(map(text_width, ticks.values()), default=0) if is_upright else SMALL
    return EDGE + 6 + depth + LINE * len(lines)


def _in_one_notation(ticks: dict[float, str]) -> dict[float, str]:
    """If one label has a power of ten, so does every other that would be long without one."""
    if not any(set(label) & set("⁰¹²³⁴⁵⁶⁷⁸⁹") for label in ticks.values()):
        return ticks

    def scientific(tick: float) -> str:
        mantissa, exponent = f"{tick:.9e}".split("e")
        return f"{exact(float(mantissa))} × {power_of_ten(int(exponent))}".removeprefix("1 × ")

    return ticks | {
        tick: scientific(tick) for tick in ticks if tick and not 1e-3 <= abs(tick) < 1e4
    }


def _even_ticks(low: float, high: float, most: int, power: int) -> dict[float, str]:
    """Round values, each with its label in units of a power of ten."""
    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=high - low > 3)
    decimals = 2 + power - math.floor(math.log10(high - low))
    ticks = (tick for tick in locator.tick_values(low, high) if low <= tick <= high)
    return {tick: exact(round(tick / 10.0**power, decimals)) for tick in ticks}


def _log_ticks(low: float, high: float, most: int) -> dict[float, str]:
    decades = math.log10(high / low)
    locator = LogLocator(subs=(1, 2, 5) if decades < most / 2 else (1,), numticks=most + 1)
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    are_powers = all(math.log10(tick) % 1 == 0 for tick in ticks) and not 1e-3 < low < high < 1e4
    return {t: power_of_ten(round(math.log10(t))) if are_powers else exact(t) for t in ticks}
