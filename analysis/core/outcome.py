"""Everything that one part produces, and how the dictionary that a part returns becomes that."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from types import SimpleNamespace
from typing import Any

from analysis.core.checks import Caution, Check, Symbols
from analysis.core.figures import Figure, short_path
from analysis.core.part import Part
from analysis.core.tables import Table, table
from analysis.errors import Problem
from analysis.inputs.record import InputRecord


@dataclass(frozen=True)
class Outcome:
    """A part may return this itself, when its templates read an object of its own."""

    result: Any  # The templates read this, and so do the parts that use this one.
    answers: dict[str, Any]  # These are entries at the top level of answers.json.
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    inputs: Sequence[InputRecord] = ()
    checks: Sequence[Check] = ()
    cautions: Sequence[Caution] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    symbols: Sequence[Mapping[str, Any]] = ()  # Its printed maths is checked on these values.
    title: str = ""  # If given, it is the report's default title.


class Result(SimpleNamespace):
    """A returned dictionary, whose entries can be read as `result.key` or as `result["key"]`."""

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


def outcome_of(part: Part, returned: Any) -> Outcome:
    """Sort the entries of the dictionary that a part returned by their kind."""
    if isinstance(returned, Outcome):
        return returned
    if not isinstance(returned, Mapping) or not all(isinstance(key, str) for key in returned):
        raise Problem(
            f"{part.file.name}: {part.name} must return a dictionary with text for its keys."
        )
    result, answers, files = dict(returned), {}, {}
    exhibits: list[Any] = []
    for key, value in returned.items():
        if isinstance(value, bytes):
            files[_safe(key, r"(?!answers\.json$|report\.)\w[\w .()-]*", part)] = value
        elif found := _exhibits(part, key, value):
            exhibits += found
            if isinstance(found[0], Figure):
                result[key] = found[0]
        else:
            with suppress(TypeError):
                answers[key] = plain(value)

    def all_of(kind: type) -> list[Any]:
        return [each for each in exhibits if isinstance(each, kind)]

    return Outcome(
        Result(**result),
        {part.name: answers},
        tables=all_of(Table),
        figures=all_of(Figure),
        checks=all_of(Check),
        cautions=all_of(Caution),
        files=files,
        symbols=[sample for each in all_of(Symbols) for sample in each.samples],
    )


def _exhibits(part: Part, key: str, value: Any) -> list[Any]:
    """What an entry gives the page. A list may hold figures, checks or cautions."""
    items = list(value) if isinstance(value, list | tuple) and value else [value]

    def label() -> str:
        return f"{part.name}-{_safe(key, r'[A-Za-z0-9_-]+', part)}"

    if isinstance(value, Table) or (hasattr(value, "columns") and hasattr(value, "reset_index")):
        found = value if isinstance(value, Table) else table(value)
        return [replace(found, id=label(), title=found.title or key.replace("_", " ").capitalize())]
    if all(isinstance(item, Check) for item in items):
        return [replace(item, question=part.name, proof=label()) for item in items]
    if "matplotlib" in sys.modules and all(
        hasattr(getattr(item, "figure", None), "savefig") for item in items
    ):
        from analysis.core.capture import capture

        code = f"# {short_path(part.file)}\n{part.file.read_text('utf-8')}"
        return [Figure(label(), [capture(item) for item in items], code)]
    return [item for item in items if isinstance(item, Caution | Symbols)]


def _safe(key: str, pattern: str, part: Part) -> str:
    if not re.fullmatch(pattern, key):
        raise Problem(f"The part {part.name} returns {key!r}, which cannot name a file. Rename it.")
    return key


def plain(value: Any) -> Any:
    """The value for JSON, which has no infinity. Raises TypeError if it has no such form."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if hasattr(value, "items"):
        return {str(key): plain(item) for key, item in value.items()}
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        value = value.astype(str)
    value = value.tolist() if hasattr(value, "tolist") else value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value))
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    raise TypeError(f"{type(value).__name__} has no form in JSON")
