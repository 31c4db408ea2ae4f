"""`Outcome`, all that a part produces, and how a returned dictionary becomes one."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

from analysis.engine.part import Part
from analysis.errors import Problem
from analysis.exhibits.checks import Caution, Check, Symbols
from analysis.exhibits.figures import Figure, short_path
from analysis.exhibits.frames import as_panels
from analysis.exhibits.serialise import plain
from analysis.exhibits.tables import Table, table
from analysis.inputs.sources import InputRecord


@dataclass(frozen=True)
class Outcome:
    """Everything that a part produces. It may return one of these in place of a dictionary.

    Attributes:
        result: The object that its templates read, as do the parts that use this one.
        answers: Entries for the top level of answers.json.
        tables: The tables, each with its id.
        figures: The figures, each with its id.
        checks: The checks, each with its question and its label.
        cautions: The cautions.
        files: The content of each file that is saved beside the report, by name.
        symbols: The values on which its printed maths is checked, as `symbols` takes them.
        title: The report's default title, if the part has one to give.
        inputs: What was read from its data. Workings fills this in.
    """

    result: Any
    answers: dict[str, Any]
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    checks: Sequence[Check] = ()
    cautions: Sequence[Caution] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    symbols: Sequence[Mapping[str, Any]] = ()
    title: str = ""
    inputs: Sequence[InputRecord] = ()


class Entries(SimpleNamespace):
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
        Entries(**result),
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

    def code() -> str:
        return f"# {short_path(part.file)}\n{part.file.read_text('utf-8')}"

    if isinstance(value, Figure):
        return [replace(value, id=label(), code=value.code or code())]
    if isinstance(value, Table) or (hasattr(value, "columns") and hasattr(value, "reset_index")):
        found = value if isinstance(value, Table) else table(value)
        return [replace(found, id=label(), title=found.title or key.replace("_", " ").capitalize())]
    if all(isinstance(item, Check) for item in items):
        return [replace(item, question=part.name, proof=label()) for item in items]
    if panels := as_panels(items):
        return [Figure(label(), panels, code())]
    return [item for item in items if isinstance(item, Caution | Symbols)]


def _safe(key: str, pattern: str, part: Part) -> str:
    if not re.fullmatch(pattern, key):
        raise Problem(f"The part {part.name} returns {key!r}, which cannot name a file. Rename it.")
    return key
