"""The steps and formulas that a check returns, as plain data."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["checked", "definition", "argued", "false", "unreadable", "unchecked"]
Kind = Literal["displayed", "inline", "comment"]


@dataclass(frozen=True)
class Step:
    """One relation of a formula, such as one `=` of a chain."""

    offset: int  # Where its relation sign, or the notation at fault, stands in the text.
    status: Status  # A displayed assumption counts as a definition.
    on: str = ""  # A phrase for what it was checked on, or the author's reason if it is argued.
    discrepancy: float = 0.0  # The worst relative amount by which a checked step was missed.
    message: str = ""  # For a fault, whole sentences that say what is wrong.

    @property
    def is_fault(self) -> bool:
        return self.status in ("false", "unreadable")


@dataclass(frozen=True)
class Formula:
    """A formula and its steps. A comment appears as one only when it is at fault."""

    text: str  # The name of the text that holds it.
    start: int  # The offset of its opening delimiter.
    end: int  # The offset just past its closing delimiter, and past its label if it has one.
    kind: Kind
    label: str | None  # It has no `#`, as in "eq-vote".
    steps: tuple[Step, ...]  # There is at least one.

    @property
    def faults(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.is_fault)
