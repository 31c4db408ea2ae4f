"""What a program can mark: single values, and files of predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase
from typing import Any, Literal

from analysis.exhibits.serialise import plain

Value = float | str
Lazy = Callable[[], Mapping[str, Any]]
NONE: Mapping[str, Any] = {}
SEVERAL = (list, tuple, set, frozenset)


@dataclass(frozen=True)
class Mark:
    """One row of the answer sheet, as `mark` returns it.

    Its `question`, `asked`, `value`, `exact`, `within`, `slips`, `conventions`, `otherwise` and
    `choices` are the arguments of that function, with letters in place of chosen values. It
    `takes_several` choices if the value was a list.
    """

    question: str
    asked: str
    value: Value
    exact: bool
    within: float
    slips: Mapping[str, Value] | Lazy
    conventions: Mapping[str, Value] | Lazy
    otherwise: Mapping[str, str]
    choices: Sequence[str] = ()
    takes_several: bool = False


@dataclass(frozen=True)
class Contest:
    """A question that is marked by the error of a student's predictions.

    Its `question`, `file`, `labels`, `pass_mark` and `loss` are the arguments of `contest`.
    """

    question: str
    file: str
    labels: str
    pass_mark: float
    loss: Literal["absolute", "squared"]


def mark(
    question: str,
    asked: str,
    value: Any,
    *,
    choices: Sequence[Any] = (),
    exact: bool | None = None,
    within: float = 1e-5,
    slips: Mapping[str, Any] | Lazy = NONE,
    conventions: Mapping[str, Any] | Lazy = NONE,
    otherwise: Mapping[str, str] = NONE,
) -> Mark:
    """A value that students enter in answers.csv, for a part's `marks` function to return.

    The values of one question share its points equally. If `slips` or `conventions` are slow to
    work out, give a function that returns them. `grade` then calls it, for wrong answers only.

    Args:
        question: The id of the question's heading in report.qmd.
        asked: What the sheet calls the value. Every student reads it, so it gives nothing away.
        value: The right answer: a number, a word or a truth value. With `choices`, it is the right
            one of them, or a list of all that are right.
        choices: Up to 26 options, which the handout prints as A, B, C and so on. They must be the
            same for every student. Only the whole right set earns the marks.
        exact: Whether a rounded number is wrong, as it is for a count or a value from a grid.
            By default that holds for a value of an integer type.
        within: The relative difference that a right program may show, before any rounding.
        slips: The value that each known mistake gives. The key completes the sentence "The
            likely cause is that …".
        conventions: The value under each other sound convention, by the convention's name. Those
            that the setting `marking.accept` names earn the marks.
        otherwise: The likely cause of a wrong value that no slip explains, under the id of a
            question that the student must have right for it to be likely.

    Example:
        >>> mark("heights-1", "The variance", 4.0, slips={"the root is taken": 2.0}).exact
        False
        >>> mark("heights-2", "Is the sample skewed?", True).value
        'yes'
        >>> spreads = ["IQR", "SD", "MAD"]
        >>> mark("heights-3", "Which are robust?", ["IQR", "MAD"], choices=spreads).value
        'A, C'
    """
    options = [str(_single(choice)) for choice in choices]
    if len(set(options)) < len(options) or len(options) > len(ascii_uppercase):
        raise ValueError(f"mark() takes up to 26 different choices, not {choices!r}")
    written = partial(_letters, options) if options else _single

    def each_written(values: Mapping[str, Any] | Lazy) -> Any:
        if callable(values):
            return lambda: each_written(values())
        return {name: written(other) for name, other in values.items() if plain(other) is not None}

    return Mark(
        question,
        asked,
        right := written(value),
        isinstance(right, int) if exact is None else exact,
        within,
        each_written(slips),
        each_written(conventions),
        dict(otherwise),
        options,
        takes_several=isinstance(value, SEVERAL),
    )


def _letters(options: Sequence[str], value: Any) -> Value:
    chosen = {str(_single(each)) for each in (value if isinstance(value, SEVERAL) else [value])}
    if not chosen or chosen - set(options):
        raise ValueError(f"the value of mark() must be among its choices, and is {value!r}")
    return ", ".join(ascii_uppercase[at] for at, option in enumerate(options) if option in chosen)


def _single(value: Any) -> Value:
    if isinstance(single := plain(value), bool):
        return "yes" if single else "no"
    if not isinstance(single, int | float | str):
        raise TypeError(f"mark() takes one finite number, word or truth value, not {value!r}")
    return single


def contest(
    question: str,
    *,
    labels: str,
    pass_mark: float,
    file: str = "submission.csv",
    loss: Literal["absolute", "squared"] = "absolute",
) -> Contest:
    """A file of predictions that students hand in, for a part's `marks` function to return.

    An error up to the pass mark earns all the question's points. Above it they fall in a straight
    line, to none at the error of the best constant prediction.

    Args:
        question: The id of the question's heading in report.qmd.
        labels: One of the part's `hidden` files, with two columns: the id and the label.
        pass_mark: The greatest error that earns all the points.
        file: The name of the student's file, which has the same two columns.
        loss: "absolute" scores the mean absolute error, and "squared" the root mean squared error.

    Example:
        >>> contest("prices-1", labels="test_prices.csv", pass_mark=20_000).file
        'submission.csv'
    """
    if loss not in ("absolute", "squared"):
        raise ValueError(f'the loss of contest() is "absolute" or "squared", not {loss!r}')
    return Contest(question, file, labels, pass_mark, loss)
