"""The text of a panel: its measure, its title and its legend."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from analysis.exhibits.figures import Panel
from analysis.exhibits.style import MEASURED_IN
from analysis.formats import printable

LARGE, SMALL = 9.0, 8.0  # These are the sizes of type.
LINE, EDGE = 10.5, 3.0  # These are the height of a line of text, and the margin of the picture.
GREY = "#777777"


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = SMALL, weight: str = "normal") -> float:
    font = FontProperties(family=MEASURED_IN, size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0])


def shortened(text: str, most: int) -> str:
    """Shortened in the middle, because long names tend to differ at their ends."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def wrapped_lines(
    words: Sequence[str], room: float, size: float, weight: str = "normal"
) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and text_width(f"{lines[-1]} {word}", size, weight) <= room:
            lines[-1] += f" {word}"
        else:
            while text_width(word, size, weight) > room:
                word = shortened(word, len(word) - 2)
            lines.append(word)
    return lines


def write_text(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    figure.text(x / figure.bbox.width, y / figure.bbox.height, text, **style)


def add_title(figure: Figure, panel: Panel) -> float:
    """Write the title, with the note beside it or else under it. Returns the height left over."""
    room, y = figure.bbox.width - 2 * EDGE, figure.bbox.height - 1
    title, note = shortened(panel.title, 64), printable(panel.note)
    for line in wrapped_lines(title.split(), room, LARGE, "bold"):
        write_text(figure, EDGE, y := y - LINE, line, size=LARGE, weight="bold")
    after_title = EDGE + text_width(title, LARGE, "bold") + LINE
    if title and note and after_title + text_width(note) < room:
        write_text(figure, after_title, y, note, size=SMALL, color="#444444")
    else:
        for line in wrapped_lines(note.split(), room, SMALL):
            write_text(figure, EDGE, y := y - LINE, line, size=SMALL, color="#444444")
    return y - 3


def columns_that_fit(labels: Sequence[str], room: float) -> int:
    """The columns of the legend with the fewest rows. Each entry has a key of three ems."""
    widths = np.array([text_width(label) + 3 * SMALL for label in labels])
    for rows in range(1, len(labels)):
        columns = np.array_split(widths, math.ceil(len(labels) / rows))
        if sum(column.max() for column in columns) <= room:
            return len(columns)
    return 1


def add_legend(
    figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int, top: float
) -> None:
    corner = EDGE / figure.bbox.width, (top - 1) / figure.bbox.height
    placed: Any = {"loc": "upper left", "bbox_to_anchor": corner, "borderaxespad": 0}
    figure.legend(handles, labels, ncols=columns, fontsize=SMALL, borderpad=0, **placed)
