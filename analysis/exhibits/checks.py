"""Checks, cautions, and the values on which a part's printed maths is checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

STEP_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Check:
    """A claim that was tested by an independent route. `check` makes one from two values.

    Attributes:
        question: The id of the heading that it belongs to.
        proof: The label under which `checked(label)` prints it.
        claim: The sentence, without its full stop.
        on: What it was tested on, and against what.
        discrepancy: The worst one or, for an exact check, the number of exceptions.
        tolerance: The largest discrepancy that passes.
    """

    question: str
    proof: str
    claim: str
    on: str
    discrepancy: float
    tolerance: float = 0.0

    @property
    def exact(self) -> bool:
        """Whether it allows no discrepancy at all."""
        return self.tolerance == 0

    @property
    def passed(self) -> bool:
        """Whether the discrepancy is within the tolerance, as NaN never is."""
        return bool(self.discrepancy <= self.tolerance)


@dataclass(frozen=True)
class Derivation:
    """The record of checking the printed maths of one question."""

    question: str
    checked: int  # This many steps were evaluated, and held.
    on: str
    discrepancy: float
    argued: int  # This many steps are left to the reader.
    ticked: tuple[str, ...]  # These formulas were checked in full. They are TeX without spaces.

    @property
    def check(self) -> Check:
        steps = f"{self.checked} printed step{'s hold' if self.checked > 1 else ' holds'}"
        # A step may miss by more than the usual tolerance where rounding explains it.
        tolerance = max(STEP_TOLERANCE, self.discrepancy)
        return Check(self.question, "", steps, f"on {self.on}", self.discrepancy, tolerance)


@dataclass(frozen=True)
class Symbols:
    samples: Sequence[Mapping[str, Any]]


@dataclass
class Caution:
    """A reason to doubt a result, which the reader should see first. `caution` makes one.

    Attributes:
        text: Its whole sentences, as plain text.
        topic: The few words by which a sentence can refer to it.
        macro: The macro in `cautions.md` that sets those two, once the part has returned.
        values: The arguments of that macro.
    """

    text: str = ""
    topic: str = ""
    macro: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)


def check(
    claim: str, found: Any, expected: Any = None, *, tolerance: float = 1e-9, on: str = ""
) -> Check:
    """A claim for a part to return. If it is false, the render stops.

    Args:
        claim: The sentence that `checked("NAME-KEY")` prints, without its full stop.
        found: A number or an array. Without `expected`, truth values that must all hold.
        expected: What an independent route gives: one number, or an array of the same shape.
        tolerance: The largest absolute difference that is allowed between the two.
        on: What it was tested on, as in "on 200 random points".

    Example:
        >>> check("The shares sum to one", sum([0.1] * 10), 1).passed
        True
        >>> check("Every share is positive", np.array([0.5, 0.0]) > 0).passed
        False
    """
    found = np.asarray(found)
    on = on or ("in this run" if found.size == 1 else f"among {found.size:,} values")
    if expected is None:
        if found.dtype != bool:
            raise TypeError("check() takes truth values, or numbers and what they should be")
        return Check("", "", claim, on, exceptions(found.flat))
    if np.shape(expected) not in ((), found.shape):
        raise ValueError(
            f"check() cannot compare the shapes {found.shape} and {np.shape(expected)}"
        )
    gaps = np.abs(found.astype(float) - expected)
    return Check("", "", claim, on, float(gaps.max()) if gaps.size else np.nan, tolerance)


def caution(text: str = "", *, macro: str = "", **values: Any) -> Caution:
    """A warning for a part to return. It reaches the terminal, the summary and answers.json.

    Args:
        text: Its words, as plain text. Give either this or `macro`.
        macro: The name of the macro that words it, in `templates/NAME/cautions.md` or in
            `templates/cautions.md`. If its first line starts with "# ", that line is its topic.
        values: The arguments of that macro.

    Example:
        >>> caution("There are too few rows to tell.").text
        'There are too few rows to tell.'
        >>> caution(macro="few_rows", rows=12).values
        {'rows': 12}
    """
    if text and (macro or values):
        raise TypeError("caution() takes its text, or the name of a macro")
    return Caution(text, macro=macro, values=values)


def symbols(*samples: Mapping[str, Any]) -> Symbols:
    r"""Values for a part to return, on which the maths in its templates is checked.

    Args:
        samples: One or more dictionaries with the same keys. A key is the TeX of a symbol, with
            any indices and arguments. Each index picks from an array, counting from 1, and a
            function is given the rest.

    Example:
        >>> symbols({"n": 3, "x_i": np.array([1.0, 2, 6]), r"\bar x": 3.0}).samples[0]["n"]
        3
    """
    return Symbols(samples)


def exceptions(outcomes: Iterable[object]) -> float:
    """How many cases fail. Having no cases at all is a failure too."""
    verdicts = [bool(outcome) for outcome in outcomes]
    return verdicts.count(False) if verdicts else float("nan")
