"""The house style, for our figures and for those that a user's part draws."""

import io
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from analysis.exhibits.figures import Drawing, Panel

# These are Okabe and Ito's colours, each with its own dash and marker.
INKS = [
    ("#0072B2", "-", "o"),
    ("#D55E00", (0, (4, 1.6)), "s"),
    ("#009E73", (0, (5, 1.2, 1, 1.2)), "D"),
    ("#222222", (0, (1, 1.2)), "^"),
    ("#CC79A7", (0, (7, 1.6)), "v"),
    ("#E69F00", (0, (3, 1, 1, 1, 1, 1)), "P"),
]
MEASURED_IN = "STIXGeneral"  # It ships with matplotlib, and is as wide as the faces shown.
SHOWN_IN = "'Libertinus Serif', 'Times New Roman', 'Liberation Serif', serif"
STYLE: dict[Any, Any] = {
    "font.family": MEASURED_IN,
    "font.size": 9,
    "mathtext.fontset": "stix",
    "svg.hashsalt": "workings",
    "figure.figsize": (4.6, 2.8),
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": cycler(color=[ink[0] for ink in INKS], linestyle=[ink[1] for ink in INKS]),
    "date.converter": "concise",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.xmargin": 0.03,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.35,
    **{f"{x}tick.{key}": v for x in "xy" for key, v in (("major.size", 2.5), ("major.width", 0.6))},
}
UNDATED = {"Date": None, "Creator": None}


@contextmanager
def house_style(overrides: dict[Any, Any] | None = None) -> Iterator[None]:
    """Figures made in here get the house style, whatever the machine's own matplotlibrc says."""
    if "IPython" not in sys.modules:  # A notebook keeps its own way to show figures.
        matplotlib.use("agg")
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE | (overrides or {}))
        # The reader's fonts draw the text, and `plt.show()` has nothing to do.
        warnings.filterwarnings("ignore", "Glyph|.*non-interactive|The figure layout has changed")
        yield


def finished(figure: Figure, shows: Sequence[Panel]) -> Drawing:
    """The figure as SVG. Its text stays text, unless formulas in it need their own font."""
    texts = figure.findobj(Text)
    has_formulas = any(text.get_parse_math() and text.get_text().count("$") > 1 for text in texts)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "path" if has_formulas else "none"}):
        FigureCanvasSVG(figure).print_svg(svg, metadata=UNDATED)  # type: ignore[no-untyped-call]
    axes = figure.axes[0] if figure.axes else figure.add_subplot()
    left, right = axes.get_position().intervalx
    text = svg.getvalue().replace(f"'{MEASURED_IN}'", SHOWN_IN)
    return Drawing(text, shows, float(figure.get_figwidth()), (left, right), axes.get_xlim())


def magnified(drawing: Drawing, factor: float) -> Drawing:
    """The same picture, printed larger."""
    size = re.compile(r'[\d.]+(?=pt")')
    svg = size.sub(lambda points: f"{float(points[0]) * factor:g}", drawing.svg, count=2)
    return replace(drawing, svg=svg, width=drawing.width * factor)


def overlaid(drawing: Drawing, figure: Figure, artists: Sequence[Artist]) -> Drawing:
    """The figure's picture with these artists on top, which were hidden when it was drawn."""
    svg = io.StringIO()
    renderer: Any = RendererSVG(*figure.bbox.size, svg, metadata=UNDATED)  # type: ignore[no-untyped-call]
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for artist in sorted(artists, key=Artist.get_zorder):
            artist.set_visible(True)
            artist.draw(renderer)
    renderer.finalize()
    layer = svg.getvalue().partition("</defs>")[2].replace(f"'{MEASURED_IN}'", SHOWN_IN)
    # No one can see a thousandth of a point, and such digits do not compress.
    layer = re.sub(r"(<text.*?</text>)|(?<=\.\d\d)\d+", r"\1", layer)
    return replace(drawing, svg=drawing.svg.rpartition("</svg>")[0] + layer)
