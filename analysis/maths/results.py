"""The steps and formulas that a check returns, as plain data."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["checked", "definition", "argued", "false", "unreadable", "unchecked"]
Kind = Literal["displayed", "inline", "comment"]


@dataclass(frozen=True)
class Step:
    """One relation of a formula, such as one `=` of a chain.

    Attributes:
        offset: Where its relation sign, or the notation at fault, stands in the text.
        status: What became of it. A displayed assumption counts as a definition.
        on: A short phrase: what it was checked on, or the author's reason if it is argued.
        discrepancy: The worst relative amount by which a checked step was missed.
        message: For a fault, whole sentences that say what is wrong.
    """

    offset: int
    status: Status
    on: str = ""
    discrepancy: float = 0.0
    message: str = ""

    @property
    def is_fault(self) -> bool:
        return self.status in ("false", "unreadable")


@dataclass(frozen=True)
class Formula:
    """A formula and its steps. A comment appears as one only when it is at fault.

    Attributes:
        text: The name of the text that holds it.
        start: The offset of its opening delimiter.
        end: The offset just past its closing delimiter, and past its label if it has one.
        kind: Whether it is displayed, inline in an answer, or a comment.
        label: Its label without the `#`, such as "eq-vote".
        steps: At least one step, in reading order.
    """

    text: str
    start: int
    end: int
    kind: Kind
    label: str | None
    steps: tuple[Step, ...]

    @property
    def faults(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.is_fault)
