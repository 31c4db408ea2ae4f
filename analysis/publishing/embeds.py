"""Figures and folded tables as Quarto Markdown, which takes the place of a template's `embed`."""

import base64
import gzip
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from os.path import commonprefix
from typing import Any

from analysis.engine import cache
from analysis.engine.filters import text
from analysis.engine.results import Results
from analysis.engine.running import PartRun
from analysis.errors import Problem
from analysis.exhibits.figures import Axis, Drawing, Figure, Panel, Slider
from analysis.exhibits.tables import Table, rows_of, to_csv
from analysis.formats import exact, number
from analysis.progress import tracked
from analysis.project.layout import BUILD

EMBED = re.compile(r'^::: \{\.embed name="(.*)"\}\n:::$', re.MULTILINE)
WIDE = 5.0  # A drawing of more inches than this gets the whole width of the page.
NARROW = 2.2  # Drawings of no more inches than this stand three to a row.
MOST_READOUTS = 2000
_loaded: dict[str, dict[str, str]] = {}


def with_embeds(markdown: str, results: Results) -> str:
    def piece(embed: re.Match[str]) -> str:
        for run in results.runs.values():
            if embed[1] in _pieces(run):
                return _pieces(run)[embed[1]]
        raise Problem(f"No part gives a figure or table for {embed[1]!r}.")

    return EMBED.sub(piece, markdown)


def pictures(parts: Iterable[PartRun]) -> dict[str, bytes]:
    """Each panel of each figure as an SVG file, by its name."""
    pieces = (piece for run in parts for piece in _pieces(run).items())
    return {name: svg.encode() for name, svg in pieces if name.endswith(".svg")}


@dataclass(frozen=True)
class Exhibits:
    """A part's figures and tables, with the key under which their Markdown and SVG are cached."""

    key: str
    figures: Sequence[Figure]
    tables: Sequence[Table]

    @classmethod
    def of(cls, run: PartRun) -> "Exhibits":
        key = cache.fingerprint(cache.fingerprint_of_module(__file__), run.key)
        return cls(key, run.outcome.figures, run.outcome.tables)

    def pieces(self) -> dict[str, str]:
        """Each embed's Markdown and each panel's SVG, by name. They are drawn unless cached."""

        def drawn() -> dict[str, str]:
            figures = tracked(self.figures, "Drawing the figures")
            pieces = dict(piece for figure in figures for piece in _figure(figure))
            return pieces | {f"tbl-{table.id}": _folded(table) for table in self.tables}

        return cache.get_or_compute(self.key, drawn)


def _pieces(run: PartRun) -> dict[str, str]:
    if run.key not in _loaded:
        _loaded[run.key] = Exhibits.of(run).pieces()
    return _loaded[run.key]


def _figure(figure: Figure) -> Iterator[tuple[str, str]]:
    from analysis.exhibits.drawing import draw_all, draw_frames  # Cached ones need no matplotlib.

    if slider := figure.slider:
        every = draw_frames(slider, figure.large)
        drawings, frames = _printed(slider, every), _packed(slider, every)
    else:
        drawings, frames = draw_all(figure.panels, figure.large), ""
    blocks, are_narrow = [], all(drawing.width <= NARROW for drawing in drawings)
    for position, drawing in enumerate(drawings, 1):
        yield (name := f"{figure.id}-{position}.svg"), drawing.svg
        # Quarto looks for shortcodes in an image's attributes, even when they are escaped.
        alt = text(_alt(drawing).replace("{{", "{ {"))
        classes = ".panel .narrow" if are_narrow else ".panel"
        if drawing.width > WIDE:
            classes += " .wide"
        image = f'![]({BUILD}/{name}){{fig-alt="{alt}"}}'
        blocks.append(f"::: {{{classes}{'' if slider else _readout(drawing)}}}\n{image}\n:::")
    yield f"fig-{figure.id}", "\n\n".join(["::: panels", *blocks, ":::"])
    panels = [panel for drawing in drawings for panel in drawing.shows]
    yield f"behind-{figure.id}", _behind(figure, panels, frames)


def _printed(slider: Slider, every: Sequence[Sequence[Drawing]]) -> list[Drawing]:
    """The pictures of the shown frames, in an order that gives each frame a column."""
    across = 3 if all(pictures[0].width <= NARROW for pictures in every) else 2
    rows = (slider.shown[start : start + across] for start in range(0, len(slider.shown), across))
    return [pictures[index] for row in rows for pictures in every for index in row]


def _packed(slider: Slider, every: Sequence[Sequence[Drawing]]) -> str:
    """What frames.js reads. The start that a panel's pictures share is given only once."""
    panels = []
    for pictures in every:
        start = commonprefix([each.svg for each in pictures])  # noqa: RUF071
        ends = [each.svg[len(start) :] for each in pictures]
        panels.append({"start": start, "ends": ends, "alts": list(map(_alt, pictures))})
    first = slider.shown[(len(slider.shown) - 1) // 2]
    frames = {"label": slider.label, "values": slider.values, "first": first, "panels": panels}
    return base64.b64encode(gzip.compress(json.dumps(frames).encode(), 6, mtime=0)).decode()


def _alt(drawing: Drawing) -> str:
    return " ".join(map(_describe, drawing.shows))


def _heading(panel: Panel) -> str:
    return ", ".join(filter(None, [panel.title, panel.note]))


def _describe(panel: Panel) -> str:
    """Alt text, which names the axes and says what each line does."""

    def named(axis: Axis, otherwise: str) -> str:
        return (axis.label or otherwise) + (" on a log scale" if axis.log else "")

    axes = f"{named(panel.y, 'each row')} against {named(panel.x, 'position')}"
    sentences = [f"{heading}: {axes}" if (heading := _heading(panel)) else axes]
    for series in (s for s in panel.series if len(s.y)):
        if series.kind == "line" and not panel.equal_scales:
            first, last, least = map(number, (series.y[0], series.y[-1], min(series.y)))
            sentences.append(f"Line “{series.label}” runs from {first} to {last}, least {least}")
        elif series.kind == "level":
            sentences.append(f"A level line marks “{series.label}” at {number(series.y[0])}")
        elif series.kind == "bars":
            bars = zip(series.y, series.x, strict=True)
            sentences.append(", ".join(f"{name} {number(value)}" for name, value in bars))
        elif series.in_legend:
            sentences.append(f"Also shown: {series.label}")
    return ". ".join(sentences) + "."


def _readout(drawing: Drawing) -> str:
    """What the page's script shows when a reader points at lines that share their x values."""
    lines = [series for panel in drawing.shows for series in panel.series if series.kind == "line"]
    if len(drawing.shows) != 1 or len({tuple(line.x) for line in lines}) != 1:
        return ""
    panel, xs = drawing.shows[0], lines[0].x
    if not 0 < len(xs) <= MOST_READOUTS or isinstance(xs[0], str):
        return ""
    if panel.equal_scales or panel.x.log_above:
        return ""
    readout = {
        "span": drawing.span,
        "limits": drawing.x_limits,
        "log": panel.x.log,
        "x": [float(x) for x in xs],
        "at": [f"{panel.x.label.split(', ')[-1]} = {exact(x)}" for x in xs],
        "lines": {line.label: _as_in_a_table(line.y) for line in lines},
    }
    packed = json.dumps(readout, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    return " data-readout='{}'".format(re.sub(r"['\\&]", lambda c: f"&#{ord(c[0])};", packed))


def _as_in_a_table(values: Iterable[float]) -> list[str]:
    cells = (None if math.isnan(value) else value for value in values)
    return Table("", "", {"": "number"}, rows_of(cells)).formatted()[0]


def _has_names(panel: Panel) -> bool:
    return any(isinstance(y, str) for series in panel.series for y in series.y)


def _numbers(panels: Sequence[Panel]) -> list[list[Any]]:
    """A heading and a row for each point. Each axis has a column, which its label heads."""
    points = []
    for panel in panels:
        x, y = panel.x.label or "x", panel.y.label or ("name" if _has_names(panel) else "y")
        if x in ("panel", "series", y):
            x += " (x)"
        if y in ("panel", "series"):
            y += " (y)"
        for series in panel.series:
            banded = x if series.kind == "bars" else y
            headings = x, y, f"{banded}, low", f"{banded}, high"
            given = dict(zip(headings, (series.x, series.y, *(series.band or ())), strict=False))
            given |= {} if series.sizes is None else {"size": series.sizes}
            for values in zip(*given.values(), strict=True):
                point = dict(zip(given, values, strict=True))
                points.append({"panel": _heading(panel), "series": series.label} | point)
    columns = list(dict.fromkeys(heading for point in points for heading in point))
    return [columns, *([point.get(heading, "") for heading in columns] for point in points)]


def _behind(figure: Figure, panels: Sequence[Panel], frames: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    rows = _numbers(panels)
    numbers = data_uri("text/csv", to_csv(rows))
    link = f'<a download="{figure.id}.csv" href="{numbers}">Download the numbers</a>'
    if len(rows) < 2:
        link = ""
    highlighted = highlight(figure.code, PythonLexer(), HtmlFormatter(nowrap=True))
    lines = highlighted.rstrip("\n").split("\n")
    code = "\n".join(f"<span>{line}</span>" for line in lines)  # Each line wraps by itself.
    data = f' data-figure="fig-{figure.id}" data-frames="{frames}"' if frames else ""
    return _html_only(
        f'<div class="behind"{data}>{link}'
        f"<details><summary>Show the code</summary><pre><code>{code}</code></pre></details></div>"
    )


def _folded(table: Table) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in zip(*table.formatted(), strict=True))
    return _html_only(
        f'<details class="folded"><summary>{escape(table.title)}</summary><div class="scroll">'
        f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>"
        "</div></details>"
    )


def _html_only(html: str) -> str:
    """It goes on one line, so that nothing in it can be taken for a fence."""
    return "```{=html}\n" + html.replace("\n", "&#10;").replace("`", "&#96;") + "\n```"


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
