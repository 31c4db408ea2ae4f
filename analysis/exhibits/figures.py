"""Figures as plain data. One description gives the picture, its alt text, CSV and read-out."""

import ast
import inspect
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from analysis.files import PACKAGE
from analysis.project.layout import PARTS

Kind = Literal[
    "line", "prediction", "level", "guide", "points", "mark", "bars", "histogram", "region"
]


@dataclass(frozen=True)
class Series:
    """One curve, cloud of points or set of bars.

    Attributes:
        label: Its name.
        x: The horizontal values, or the lengths of bars.
        y: The vertical values, or the names of bars.
        kind: "line", "points", "bars" or "histogram"; "prediction" for a theory drawn over the line
            of the same ink; "level" for a horizontal reference, given by its two ends; "guide" for
            any other thin line; "mark" for a highlighted point; or "region" for shaded polygons,
            with NaN between one and the next.
        ink: Which of six styles it has. Each is a colour with its own dash and marker.
        band: Low and high values, which are shaded around a line or are whiskers on bars.
        in_legend: Whether it is named: beside its line if that is clear, or else in a legend.
        sizes: For points, the area of each, as a multiple of the usual one.
    """

    label: str
    x: Any
    y: Any
    kind: Kind = "line"
    ink: int = 0
    band: tuple[Any, Any] | None = None
    in_legend: bool = True
    sizes: Any = None


@dataclass(frozen=True)
class Axis:
    """One axis of a panel.

    Attributes:
        label: Its label, to which any log scale is added.
        log: Whether it has a log scale.
        limits: The least and greatest values to show, if not those of the data.
        log_above: A positive value up to which the scale is linear, with a short, shaded log scale
            beyond it. That shows a spike without flattening the rest of a curve.
    """

    label: str
    log: bool = False
    limits: tuple[float, float] | None = None
    log_above: float | None = None


@dataclass(frozen=True)
class Panel:
    """One plot as data. It is drawn only when a picture is wanted, so `answers` stays quick.

    Attributes:
        title: Its title.
        x: The horizontal axis.
        y: The vertical axis.
        series: What is plotted.
        note: A few words that stand beside the title.
        equal_scales: Whether a unit is as long on one axis as on the other.
    """

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""
    equal_scales: bool = False


@dataclass(frozen=True)
class Drawing:
    """A finished picture, with a description of each pair of axes in it."""

    svg: str
    shows: Sequence[Panel]
    width: float  # This is in inches.
    span: tuple[float, float]  # The first axes lie between these two shares of the width.
    x_limits: tuple[float, float]


@dataclass(frozen=True)
class Slider:
    """A sequence of frames, each with the value that it stands for, as text."""

    label: str
    values: Sequence[str]
    frames: Sequence[Sequence[Panel | Drawing]]
    shown: Sequence[int]  # These are the positions of the frames that are printed.


@dataclass(frozen=True)
class Figure:
    """A numbered figure, for an `Outcome`.

    Attributes:
        id: What `figure` calls it in a template.
        panels: Its plots, which are set side by side.
        code: The source that computed its numbers, which the reader of the HTML can open.
        large: Whether its panels are drawn large: 8 cm tall for one, and about 6 cm for several.
        slider: The frames that the reader of the HTML moves through. `frames` fills this in.
    """

    id: str
    panels: Sequence[Panel | Drawing]
    code: str
    large: bool = False
    slider: Slider | None = None


def source_of(*objects: Any) -> str:
    """The source of some functions or classes, the `objects`, each under the path of its file.

    Give the few that do the work. Their docstrings are left out, and a last comment names whatever
    else they call among the algorithms and the parts.
    """
    shown, listings = list(map(inspect.unwrap, objects)), []
    called: list[Any] = []
    for each in shown:
        lines, first = inspect.getsourcelines(each)
        source = textwrap.dedent("".join(lines))
        listings.append(f"# {_file_of(each)}, line {first}\n{_without_docstrings(source)}")
        called += map(inspect.unwrap, _called(each, source))
    if others := [each for each in dict.fromkeys(called) if each not in shown]:
        names = (f"#   {each.__qualname__}, in {_file_of(each)}" for each in others)
        listings.append("\n".join(["# This also calls:", *names]))
    return "\n\n\n".join(listings)


def _file_of(definition: Any) -> str:
    return short_path(Path(inspect.getfile(definition)))


def _without_docstrings(source: str) -> str:
    dropped: set[int] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            first = node.body[0]
            if len(node.body) > 1:
                dropped.update(range(first.lineno, (first.end_lineno or first.lineno) + 1))
    lines = enumerate(source.split("\n"), 1)
    return "\n".join(line for number, line in lines if number not in dropped).rstrip()


def _called(caller: Any, source: str) -> Iterator[Any]:
    """The functions that it calls, directly or through a class or module that it names or gets."""
    definition: Any = ast.parse(source).body[0]
    nodes = [node for step in definition.body for node in ast.walk(step)]
    known = vars(inspect.getmodule(caller))
    named = [known.get(node.id) for node in nodes if isinstance(node, ast.Name)]
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    attributes = [call.attr for call in calls if isinstance(call, ast.Attribute)]
    returned = [each.__annotations__.get("return") for each in filter(inspect.isfunction, named)]
    owners = [each for each in named + returned if inspect.isclass(each) or inspect.ismodule(each)]
    members = [vars(owner).get(name) for owner in owners for name in attributes]
    for found in filter(inspect.isfunction, members + named):
        if found.__module__.startswith((f"{PACKAGE.name}.methods.", f"{PACKAGE.name}.{PARTS}.")):
            yield found


def short_path(file: Path) -> str:
    """A module's path from the package or from its project, which is the same on any machine."""
    if file.is_relative_to(PACKAGE):
        return file.relative_to(PACKAGE.parent).as_posix()
    folder = next((folder for folder in file.parents if folder.name == PARTS), file)
    return file.relative_to(folder.parent).as_posix()
