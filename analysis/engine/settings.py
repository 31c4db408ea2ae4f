"""The `workings:` block of `_quarto.yml`, checked against what the parts declare."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from inspect import Parameter
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from analysis.engine.part import Part
from analysis.errors import Problem, suggestion
from analysis.project.config import merged, read_config
from analysis.project.layout import Project

Text = Annotated[
    str,
    BeforeValidator(lambda raw: "" if raw is None else raw),
    AfterValidator(lambda text: " ".join(text.split())),
]
Names = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda raw: raw if isinstance(raw, list | tuple) else [raw]),
    AfterValidator(lambda names: tuple(filter(None, names))),
]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


@dataclass(frozen=True)
class Course:
    """What is handed in together. In `file`, {name} stands for the student's name."""

    parts: Names
    file: Annotated[str, Field(pattern=r"^[^/\\]+\.(zip|pdf)$")]
    title: Text = ""
    include: Names = ()  # A zip also holds these files, folders and patterns of the project.


@dataclass(frozen=True)
class Marking:
    """What the questions are worth, and which answers earn their marks."""

    points: Mapping[str, Annotated[float, Field(ge=0)]] = field(default_factory=dict)
    # A person gives this many of the points of a question that is otherwise marked by program.
    by_hand: Mapping[str, Annotated[float, Field(ge=0)]] = field(default_factory=dict)
    accept: Names = ()  # An answer under one of these conventions is right too.
    rounding: Annotated[float, Field(ge=0, lt=1)] = 0.02  # Rounding may move a number this far.


GENERAL = {
    "title": Text,
    "author": Names,
    "date": Text,
    "seed": Seed,
    "courses": dict[str, Course],
    "include": Names,
    "marking": Marking,
}
LIST_OF_NAMES = Parameter("names", Parameter.KEYWORD_ONLY, default=(), annotation=Names)


@dataclass(frozen=True)
class Settings:
    """A template reads a part's settings as `settings.NAME.key`, and shared ones without NAME."""

    title: str = ""
    author: tuple[str, ...] = ()
    date: str = ""  # If it is empty, a report bears the day on which it was rendered.
    seed: int = 0
    parts: tuple[str, ...] = ()
    courses: Mapping[str, Course] = field(default_factory=dict)
    include: tuple[str, ...] = ()  # Every zip that is handed in holds these too.
    marking: Marking = Marking()
    by_part: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    shared: Mapping[str, Any] = field(default_factory=dict)
    # This is the block as it was given.
    written: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __getitem__(self, name: str) -> Any:
        return SimpleNamespace(**self.by_part[name]) if name in self.by_part else self.shared[name]


def load_settings(project: Project, parts: Mapping[str, Part]) -> Settings:
    """The project's settings. Which parts and courses there are defaults to the starter's."""
    layers = read_config(project.config)
    try:
        for name in _top_level(parts):
            # Quarto has options of these names, which may stand there.
            if name not in ("date", "include") and any(name in layer for layer in layers.values()):
                raise Problem(f"{name} belongs under `workings:`. Move it there.")
        given = merged(*(_block(layer.get("workings"), "workings") for layer in layers.values()))
        if not given.keys() >= {"parts", "courses"}:
            usual = read_config(starter := Project(None).config)[starter]["workings"]
            own = [n for n, p in parts.items() if project.owns(p.file) and "target" not in p.needs]
            given = {"parts": [*usual["parts"], *own], "courses": usual.get("courses", {})} | given
        return check_settings(given, parts)
    except Problem as problem:
        raise Problem(f"{' with '.join(map(str, layers))}: {problem}") from None


def check_settings(given: Mapping[str, Any], parts: Mapping[str, Part]) -> Settings:
    """Settings from the `workings:` block, whose scalars may all be text."""
    _refuse_unknown(given, "workings", [*_top_level(parts), *parts])
    general = {
        key: checked(f"workings.{key}", given[key], kind)
        for key, kind in GENERAL.items()
        if key in given and key not in parts
    }
    by_part = {name: _settings_of(part, given) for name, part in parts.items()}
    shared = {key: by_part[name][key] for name in parts for key in parts[name].top_level}
    chosen = named_parts("workings.parts", given.get("parts", ""), list(parts))
    settings = Settings(**general, parts=chosen, by_part=by_part, shared=shared, written=given)
    for name, course in settings.courses.items():
        named_parts(f"workings.courses.{name}.parts", course.parts, list(parts))
    return settings


def named_parts(where: str, raw: Any, known: list[str]) -> tuple[str, ...]:
    """The parts in a list, or in text with commas, in any letter case."""
    typed = checked(where, raw.split(",") if isinstance(raw, str) else raw, Names)
    spelt = {name.lower(): name for name in known}
    if not typed or any(name.lower() not in spelt for name in typed):
        raise Problem(f"{where} must be one or more of {', '.join(known)}, not {raw!r}.")
    return tuple(dict.fromkeys(spelt[name.lower()] for name in typed))


def _top_level(parts: Mapping[str, Part]) -> list[str]:
    return list(
        dict.fromkeys(["parts", *GENERAL, *(n for p in parts.values() for n in p.top_level)])
    )


def _settings_of(part: Part, given: Mapping[str, Any]) -> dict[str, Any]:
    declared = dict.fromkeys(part.top_level, LIST_OF_NAMES) | part.settings
    own = _block(given.get(part.name), prefix := f"workings.{part.name}")
    _refuse_unknown(own, prefix, list(declared))
    values = {name: parameter.default for name, parameter in declared.items()}
    for where, block, names in (("workings", given, part.top_level), (prefix, own, declared)):
        for name in filter(block.__contains__, names):
            values[name] = checked(f"{where}.{name}", block[name], _kind(declared[name]))
    return values


def _kind(parameter: Parameter) -> Any:
    """A setting's annotation or, without one, whatever its default suggests."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    kinds = {bool: bool, int: int | float, float: float, str: str, list: list, tuple: tuple}
    return kinds.get(type(parameter.default), Any)


def _block(raw: Any, where: str) -> dict[str, Any]:
    if not isinstance(raw := raw or {}, dict):
        raise Problem(f"{where} must hold indented `key: value` lines, not {raw!r}.")
    return raw


def _refuse_unknown(block: Mapping[str, Any], where: str, known: list[str]) -> None:
    for key in block:
        if key not in known:
            hint = suggestion(key, known) or f" The settings are {', '.join(known) or 'none'}."
            raise Problem(f"{where}.{key} is not a setting.{hint}")


def checked(where: str, raw: Any, kind: Any) -> Any:
    """The value of type `kind` that `raw` spells. 007 stays text if `kind` wants text."""
    config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    adapter: TypeAdapter[Any] = TypeAdapter(tuple[kind], config=config)
    with suppress(ValidationError):
        return adapter.validate_python([_with_numbers(raw)])[0]
    try:
        return adapter.validate_python([raw])[0]
    except ValidationError as error:
        fault = error.errors()[0]
        where += "".join(f".{key}" for key in fault["loc"] if isinstance(raw, dict) and key)
        if wanted := re.match(
            r"(?:\w+ should be|Value error,) (.*?)(, unable|, got|$)", fault["msg"]
        ):
            raise Problem(f"{where} must be {wanted[1]}, not {fault['input']!r}.") from None
        raise Problem(f"{where}: {fault['msg']}.") from None


def _with_numbers(raw: Any) -> Any:
    """The same, with text that spells a number, a truth value or null read as one."""
    if isinstance(raw, dict):
        return {key: _with_numbers(value) for key, value in raw.items()}
    if isinstance(raw, list):
        return [_with_numbers(value) for value in raw]
    if isinstance(raw, str) and re.fullmatch(r"true|false|null|~|[-\d][-+\d.eE]*", raw):
        with suppress(ValueError):
            return json.loads(raw.replace("~", "null"))
    return raw
