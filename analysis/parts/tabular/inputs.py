"""What a study is given: a table, perhaps test rows and rows to predict, and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from analysis import Data, Problem, Sheet
from analysis.methods.arrays import Ints
from analysis.methods.columns import Column, Examples
from analysis.methods.screening.screen import AUTO, ColumnOptions, Screening, screen
from analysis.methods.target import Loss

NONE = "none"


@dataclass(frozen=True)
class LabelledFile:
    """One file's rows, with NaN for a missing label."""

    name: str
    examples: Examples
    row_numbers: Ints  # They are as a spreadsheet shows them.


@dataclass(frozen=True)
class NewRows:
    """The rows to predict."""

    name: str
    columns: Sequence[Column]


@dataclass(frozen=True)
class TableData:
    """Every file has the same columns in the same order, with the same codes for text."""

    target: str
    train: LabelledFile
    test: LabelledFile | None = None
    new: NewRows | None = None
    options: ColumnOptions = field(default_factory=ColumnOptions)

    @property
    def name(self) -> str:
        return self.train.name

    def screened(self) -> Screening:
        new = self.new.columns if self.new else ()
        return screen(
            self.train.examples, self.options, new, self.test.examples if self.test else None
        )


@dataclass(frozen=True)
class StudySettings:
    part: str  # Messages name this part's settings.
    loss: Loss
    seed: int
    holdout: float  # This is the share of the rows to test on.
    shuffle: bool = True
    fewest_rows: int = 2  # Training needs this many.
    # A competition submits its ensemble whatever the score, and tunes it on this share of its rows.
    validation: float | None = None


def column_options(
    data: Data, sheet: Sheet, label: str, keep: Sequence[str], group: str, time: str
) -> ColumnOptions:
    """The settings in the file's own spelling. A name that matches no column is refused."""
    keeps_labels = label.casefold() in (name.casefold() for name in keep)
    keep = [name for name in keep if name.casefold() != label.casefold()]
    named = {"group": group, "time": "" if time in (AUTO, NONE) else time}
    data.refuse_unmatched([sheet], keep=keep, **{key: [n] for key, n in named.items() if n})
    found = {key: (name and sheet.find(name)) or "" for key, name in named.items()}
    if label in found.values():
        raise Problem(f"{label!r} is the target, so it cannot stand under `group` or `time`.")
    return ColumnOptions(
        keep=tuple(filter(None, map(sheet.find, keep))),
        group=found["group"],
        time=found["time"] or (AUTO if time not in (NONE, "") else ""),
        keeps_labels=keeps_labels or label in map(sheet.find, keep),
    )
