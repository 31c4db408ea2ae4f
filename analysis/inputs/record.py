"""What the report says of each file that it read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputRecord:
    name: str
    rows: int
    columns: int
    sha256: str
    notes: tuple[str, ...]
