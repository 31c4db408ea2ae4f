"""Tables as plain data. One description gives the page, the CSV and the terminal."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from analysis import formats

Style = Literal["text", "exact", "number", "percent", "rough", "estimate"]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
T = TypeVar("T")


class Uncertain(float):
    """A cell that the style "rough" rounds to its margin, and "estimate" prints with it."""

    margin: float

    @classmethod
    def of(cls, value: float, margin: float) -> "Uncertain":
        """The `value`, give or take the `margin`."""
        cell = cls(value)
        cell.margin = margin
        return cell


@dataclass(frozen=True)
class Table:
    """A table as data. `table` makes one from a dictionary or a DataFrame.

    Attributes:
        id: What `tabulate` calls it, and the name of its CSV file.
        title: What the terminal prints above it.
        columns: The style of each heading: "text", "exact", "number", "percent", "rough" or
            "estimate".
        rows: The cells, row by row.
        long: Whether to leave it out of the terminal.
    """

    id: str
    title: str
    columns: Mapping[str, Style]
    rows: Sequence[Sequence[Any]]
    long: bool = False

    @staticmethod
    def of(
        id: str, title: str, items: Iterable[T], *columns: tuple[str, Style, Callable[[T], Any]]
    ) -> "Table":
        """A table with that `id` and `title`, and a row for each of the `items`.

        Each of the `columns` is a heading, a style, and a function from an item to its cell.
        """
        rows = [[cell(item) for _, _, cell in columns] for item in items]
        return Table(id, title, {heading: style for heading, style, _ in columns}, rows)

    def formatted(self) -> list[list[str]]:
        """The cells as text, column by column."""
        styles = enumerate(self.columns.values())
        return [_as_text([row[j] for row in self.rows], style) for j, style in styles]


def table(
    columns: Any, title: str = "", styles: Mapping[str, Style] = {}, long: bool = False
) -> Table:
    """A table for a part to return, and for a template to set with `tabulate("NAME-KEY")`.

    Args:
        columns: A dictionary from each heading to its n cells, or a DataFrame or Series, whose
            index is kept unless it only numbers the rows. None and NaN print as a dash.
        title: What the terminal prints above it. The page's caption is written in the template.
        styles: For any heading, one of "text", "exact", "number", "rough" and "percent". By
            default, whole numbers are exact, and other numbers get at least three decimals.
        long: Whether to leave it out of the terminal. Show such a table with `folded`.

    Example:
        >>> table({"k": [1, 5], "Error": [0.25, 0.1]}, styles={"Error": "percent"}).formatted()
        [['1', '5'], ['25.00%', '10.00%']]
    """
    cells: dict[str, list[Any]] = {}
    for heading, column in _with_index(columns).items():
        words = " ".join(
            filter(None, map(str, heading if isinstance(heading, tuple) else [heading]))
        )
        while words in cells:  # Two columns may share a heading, which a space tells apart.
            words += "\u00a0"
        cells[words] = _column(words, list(map(_cell, column)))
    if len(lengths := set(map(len, cells.values()))) != 1:
        raise ValueError(f"a table needs columns of one length, and has {sorted(lengths)}")
    if styles.keys() - cells.keys() or set(styles.values()) - set(get_args(Style)):
        raise ValueError(f"styles must give headings of the table one of {get_args(Style)}")
    chosen = {heading: styles.get(heading) or _style(column) for heading, column in cells.items()}
    return Table("", title, chosen, rows_of(*cells.values()), long)


def _with_index(columns: Any) -> Any:
    """A frame's index becomes a column unless it only numbers the rows, as a matrix's does not."""
    if not hasattr(columns, "reset_index"):
        return columns
    frame = columns.to_frame() if hasattr(columns, "to_frame") else columns
    counts_rows = frame.index.dtype.kind == "i" and not frame.index.name
    if counts_rows and (frame.columns.dtype.kind != "i" or frame is not columns):
        return frame
    return frame.reset_index(
        names=[name or "" for name in frame.index.names], allow_duplicates=True
    )


def _column(heading: str, cells: list[Any]) -> list[Any]:
    """Whole numbers are counts even when they come as floats, and a year has no comma."""
    numbers = [cell for cell in cells if cell is not None]
    if not all(isinstance(n, int | float) and abs(n) < 1e9 and n == int(n) for n in numbers):
        return cells
    kind = (lambda n: str(int(n))) if "year" in heading.lower().split() else int
    return [cell if cell is None else kind(cell) for cell in cells]


def _cell(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return None if math.isnan(value) else float(value)
    if value is None or str(value) in ("<NA>", "NaT"):
        return None
    return str(value).removesuffix(" 00:00:00")


def _style(cells: Sequence[Any]) -> Style:
    kinds = set(map(type, cells))
    return "text" if str in kinds else "number" if float in kinds else "exact"


def _as_text(values: Sequence[Any], style: Style) -> list[str]:
    if style == "text":
        return ["–" if value is None else formats.printable(str(value)) for value in values]
    if style in ("rough", "estimate"):
        return [_rounded(value, with_margin=style == "estimate") for value in values]
    aligned = formats.aligned([v for v in values if v is not None and math.isfinite(v)])
    write = {"exact": formats.exact, "percent": formats.percent_cell, "number": aligned}[style]
    return ["–" if v is None else formats.number(v) if math.isinf(v) else write(v) for v in values]


def _rounded(value: float | None, with_margin: bool) -> str:
    if value is None or not 0 < (margin := getattr(value, "margin", 0)) < math.inf:
        return "–" if value is None else formats.about(value)
    written = formats.give_or_take(value, margin)
    return written if with_margin else written.partition("\u00a0±")[0]


def rows_of(*columns: Iterable[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*columns, strict=True))


def to_csv(rows: Iterable[Sequence[Any]], verbatim: bool = False, **dialect: Any) -> bytes:
    """The `rows` as a CSV file, at full precision.

    Unless `verbatim`, text that a spreadsheet would run as a formula gets a leading apostrophe.
    The `dialect` holds any further options for `csv.writer`.
    """

    def cell(value: Any) -> Any:
        runs = not verbatim and isinstance(value, str) and value.startswith(FORMULA_STARTS)
        return "'" + value if runs and value != "-" else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator=dialect.pop("lineterminator", "\n"), **dialect)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()
