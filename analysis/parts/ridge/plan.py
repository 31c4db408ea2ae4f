"""Which data sets the assignment has, and which questions use them, from the settings alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.errors import Problem
from analysis.formats import joined
from analysis.parts.ridge.names import COURSE_SETS, Shape

AUTO = "auto"
FEWEST_ROWS = 4  # Each of two folds then has two.
MOST_SETS = 12  # A figure with a panel for each of these fills a page.
FEWEST_AUTO_ROWS = 10  # An automatic subset has a row for each of the usual ten folds.


@dataclass(frozen=True)
class Plan:
    """The data sets, each as a `Shape`.

    Attributes:
        sets: Those that come as a training file and a test file.
        subsets: Those that are the first rows of one of the `sets`, which is their `parent`.
        scarce: Those that questions 1b and 1c ask about. With none, neither question is asked.
        curve_set: The one on which question 3 draws its learning curves.
    """

    sets: tuple[Shape, ...]
    subsets: tuple[Shape, ...]
    scarce: tuple[Shape, ...]
    curve_set: Shape

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Plan":
        """The plan that the ridge part's settings give. See `plan_of`."""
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
    """Work out the plan. With no arguments it is the course's.

    The largest set is the one with the most rows and, among those, the most features.

    Args:
        sets: Names such as "1000-100".
        subsets: Names such as "50(1000)-100", or "50" for the first rows of the largest set.
            "auto" cuts that set at a half, one and one and a half times its number of features.
        scarce_sets: The names of the sets of 1b and 1c. "auto" takes every set and subset that has
            no more rows than features.
        curve_set: The name of the set of question 3. "auto" takes the largest.

    Raises:
        Problem: The settings do not agree with each other.

    Example:
        >>> plan = plan_of(["200-20", "500-40"])
        >>> [each.name for each in plan.subsets]
        ['20(500)-40', '40(500)-40', '60(500)-40']
        >>> [each.name for each in plan.scarce], plan.curve_set.name
        (['20(500)-40', '40(500)-40'], '500-40')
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
    """They lie below, at and above the size at which an unpenalised fit is at its worst."""
    sizes = (halves * whole.features // 2 for halves in (1, 2, 3))
    return tuple(whole.first(rows) for rows in sizes if FEWEST_AUTO_ROWS <= rows < whole.rows)


def _subset(name: str, sets: Sequence[Shape], largest: Shape) -> Shape:
    subset = Shape.named(name) or largest.first(int(name))
    whole, opening = subset.origin, f"workings.ridge.subsets has {name}"
    if whole not in sets:
        raise Problem(
            f"{opening}, which is cut from {whole.name}, but the sets are "
            f"{joined([each.name for each in sets])}. In _quarto.yml, add {whole.name} to sets, "
            "or write `subsets: auto`."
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
