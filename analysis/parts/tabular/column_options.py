"""Matches the settings `keep`, `group` and `time` to a table's columns."""

from collections.abc import Sequence

from analysis import Data, Problem, Sheet
from analysis.methods.screening.screen import AUTO, ColumnOptions

NONE = "none"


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
