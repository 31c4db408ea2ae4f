"""The assignment's data sets and which questions use each, from the settings alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analysis import Problem, formats

IMPLEMENTATION = "implementation.py"
REQUIRED_REPEATS = 10  # The assignment asks for at least this many subsets of each size.
COURSE_SETS = ("100-10", "100-100", "1000-100")
COUNT = "([1-9][0-9]{0,8})"
NAME = re.compile(rf"{COUNT}(?:\({COUNT}\))?-{COUNT}")
AUTO = "auto"
FEWEST_ROWS = 4  # Each of two folds then has two.
MOST_SETS = 12  # A figure with a panel for each of these fills a page.
FEWEST_AUTO_ROWS = 10  # An automatic subset has a row for each of the usual ten folds.


@dataclass(frozen=True)
class Shape:
    """A data set as its name describes it: 1000-100, or 50(1000)-100 for its first 50 rows."""

    rows: int
    features: int
    parent: "Shape | None" = None  # A subset is the first rows of this set's training file.

    @classmethod
    def named(cls, name: str) -> "Shape | None":
        """The set that has this name, or None if no set could."""
        if not (found := NAME.fullmatch(name)):
            return None
        rows, whole, features = found.groups()
        return cls(int(rows), int(features), cls(int(whole), int(features)) if whole else None)

    def first(self, rows: int) -> "Shape":
        """The subset that holds this many of its rows."""
        return Shape(rows, self.features, self)

    @property
    def name(self) -> str:
        whole = f"({self.parent.rows})" if self.parent else ""
        return f"{self.rows}{whole}-{self.features}"

    @property
    def origin(self) -> "Shape":
        """The set whose files hold its rows."""
        return self.parent or self

    @property
    def train_file(self) -> str:
        return f"train-{self.name}.csv"

    @property
    def test_file(self) -> str:
        return f"test-{self.origin.name}.csv"

    @property
    def header(self) -> list[str]:
        """The names that the course gives its columns."""
        return [*(f"x{j + 1}" for j in range(self.features)), "y"]

    @property
    def is_short(self) -> bool:
        """Whether it has no more rows than features."""
        return self.rows <= self.features


@dataclass(frozen=True)
class Plan:
    sets: tuple[Shape, ...]  # Each comes as a training file and a test file.
    subsets: tuple[Shape, ...]
    scarce: tuple[Shape, ...]  # Questions 1b and 1c ask about these, and are left out if none.
    curve_set: Shape  # Question 3 draws its learning curves on this.

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Plan":
        return plan_of(*(settings[key] for key in ("sets", "subsets", "scarce_sets", "curve_set")))

    @property
    def all(self) -> tuple[Shape, ...]:
        """The sets and then the subsets, which is the order of every table."""
        return self.sets + self.subsets

    @property
    def files(self) -> list[str]:
        """The files that are issued."""
        return [file for each in self.sets for file in (each.train_file, each.test_file)]

    @property
    def derived_files(self) -> list[str]:
        """The files that a student makes from those."""
        return [each.train_file for each in self.subsets]

    @property
    def short_scarce(self) -> list[Shape]:
        return [each for each in self.scarce if each.is_short]

    @property
    def scarce_means_short(self) -> bool:
        """Whether the scarce sets are exactly those with no more rows than features."""
        return self.scarce == tuple(each for each in self.all if each.is_short)

    @property
    def families(self) -> dict[Shape, list[Shape]]:
        """Each set that has subsets, with them."""
        cut = {whole: [s for s in self.subsets if s.parent == whole] for whole in self.sets}
        return {whole: subsets for whole, subsets in cut.items() if subsets}


def plan_of(
    sets: Sequence[str] = COURSE_SETS,
    subsets: Sequence[str] | str = AUTO,
    scarce_sets: Sequence[str] | str = AUTO,
    curve_set: str = AUTO,
) -> Plan:
    """The plan for these settings. With no arguments it is the course's.

    The largest set has the most rows and, among those, the most features. It is the automatic
    `curve_set`, and the parent of the automatic subsets and of any that is named by a bare number.
    """
    issued = tuple(filter(None, map(Shape.named, sets)))
    largest = max(issued, key=lambda each: (each.rows, each.features))
    if subsets == AUTO:
        cut = _usual_subsets(largest)[: max(MOST_SETS - len(issued), 0)]
    else:
        cut = tuple(dict.fromkeys(_subset(name, issued, largest) for name in subsets))
    if len(every := issued + cut) > MOST_SETS:
        raise Problem(
            f"workings.ridge has {len(every)} sets and subsets, and a figure has room for "
            f"{MOST_SETS}. List fewer in _quarto.yml."
        )
    if scarce_sets == AUTO:
        scarce = tuple(each for each in every if each.is_short)
    else:
        scarce = tuple(_among(every, name, "scarce_sets") for name in scarce_sets)
    curve = largest if curve_set == AUTO else _among(every, curve_set, "curve_set")
    return Plan(issued, cut, scarce, curve)


def _usual_subsets(whole: Shape) -> tuple[Shape, ...]:
    """They lie below, at and above the size at which an unpenalised fit is worst."""
    sizes = (halves * whole.features // 2 for halves in (1, 2, 3))
    return tuple(whole.first(rows) for rows in sizes if FEWEST_AUTO_ROWS <= rows < whole.rows)


def _subset(name: str, sets: Sequence[Shape], largest: Shape) -> Shape:
    subset = Shape.named(name) or largest.first(int(name))
    whole, opening = subset.origin, f"workings.ridge.subsets has {name}"
    if whole not in sets:
        raise Problem(
            f"{opening}, which is cut from {whole.name}, but the sets are "
            f"{formats.joined([each.name for each in sets])}. In _quarto.yml, add {whole.name} "
            "to sets, or write `subsets: auto`."
        )
    if not FEWEST_ROWS <= subset.rows < whole.rows:
        raise Problem(
            f"{opening}, but a subset of {whole.name} must have at least {FEWEST_ROWS} rows and "
            f"fewer than {whole.rows:,}. Change it in _quarto.yml."
        )
    return subset


def _among(every: Sequence[Shape], name: str, setting: str) -> Shape:
    by_name = {each.name: each for each in every}
    if name not in by_name:
        raise Problem(
            f"workings.ridge.{setting} has {name}, which is not among the sets and subsets: "
            f"{', '.join(by_name)}. In _quarto.yml, name one of those, or write `{setting}: auto`."
        )
    return by_name[name]


COURSE = plan_of()
