"""What the course calls its data sets and files. A set's name gives its shape."""

import re
from dataclasses import dataclass

IMPLEMENTATION = "implementation.py"
COURSE_SETS = ("100-10", "100-100", "1000-100")
COUNT = "([1-9][0-9]{0,8})"
NAME = re.compile(rf"{COUNT}(?:\({COUNT}\))?-{COUNT}")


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
    def is_short(self) -> bool:
        """Whether it has no more rows than features."""
        return self.rows <= self.features
