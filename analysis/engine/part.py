"""The `part` decorator. A part is a function whose parameters say what it needs."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

from analysis.files import Snapshot

SUPPLIED = ("data", "seed", "target", "program", "asked_as")
# Every part that takes `data` has these settings, which tell the reader about its tables.
OF_DATA = ("categories", "optional_columns", "numeric_columns")
Sampler = Callable[..., Mapping[str, Any]]
FileNames = Sequence[str] | Callable[..., Sequence[str]]


@dataclass(frozen=True)
class Part:
    """A function together with what `part` was told about it. Calling it calls the function."""

    function: Callable[..., Any]
    needs_files: FileNames = ()
    takes_files: FileNames = ()
    sample: Sampler | None = None
    advice: Callable[..., str] | None = None
    topic: str = ""
    shared: tuple[str, ...] = ()
    stands_in_for: tuple[str, ...] = ()
    program: str = ""
    hand_in: Callable[[Any, Any], Mapping[str, bytes]] | None = None
    marks: Callable[..., Iterable[Any]] | None = None
    for_questions: Callable[..., Mapping[str, Any]] | None = None
    hidden: tuple[str, ...] = ()
    deal: Callable[..., Sampler] | None = None
    cache: bool = False
    # The loader gives these to a project's own part.
    snapshot: Snapshot | None = None  # It is of the project's modules, before any was imported.
    helpers: tuple[Path, ...] = ()  # These are the project's modules that declare no part.

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    def set_by(self, settings: Mapping[str, Any]) -> "Part":
        """The same part, with each of its helper functions given the settings that it names."""

        def given(helper: Any) -> Any:
            if not callable(helper):
                return helper
            named = inspect.signature(helper).parameters.values()
            wanted = [p.name for p in named if p.default is p.empty and p.name in self.settings]
            return partial(helper, **{name: settings[name] for name in wanted})

        helpers = "needs_files", "takes_files", "sample", "advice", "marks", "for_questions", "deal"
        return replace(self, **{name: given(getattr(self, name)) for name in helpers})

    @property
    def files(self) -> tuple[str, ...]:
        return _names(self.needs_files)

    @property
    def optional_files(self) -> tuple[str, ...]:
        return _names(self.takes_files)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def file(self) -> Path:
        return Path(inspect.unwrap(self.function).__code__.co_filename)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function, eval_str=True).parameters

    @property
    def settings(self) -> dict[str, inspect.Parameter]:
        """The parameters that have a default. The seed is the whole report's, so it is not one."""
        named = self.parameters.items()
        return {name: p for name, p in named if p.default is not p.empty and name != "seed"}

    @property
    def needs(self) -> list[str]:
        """The parameters that Workings fills in: those of `SUPPLIED`, and other parts' results."""
        return [name for name in self.parameters if name not in self.settings]

    @property
    def top_level(self) -> tuple[str, ...]:
        """Its settings that may also stand directly under `workings:`."""
        return self.shared + (OF_DATA if "data" in self.needs else ())

    def name_among(self, asked: Sequence[str]) -> str:
        """The name by which the part was asked for: its own, unless only another is given."""
        return next((n for n in (self.name, *self.stands_in_for) if n in asked), self.name)

    @property
    def uses(self) -> list[str]:
        return [name for name in self.needs if name not in SUPPLIED]


def _names(given: FileNames) -> tuple[str, ...]:
    given = given() if callable(given) else given
    return (given,) if isinstance(given, str) else tuple(given)


@overload
def part(function: Callable[..., Any], /) -> Part: ...
@overload
def part(**declared: Any) -> Callable[[Callable[..., Any]], Part]: ...
def part(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    /,
    *,
    files: FileNames = (),
    optional_files: FileNames = (),
    sample: Sampler | None = None,
    advice: Callable[..., str] | None = None,
    topic: str = "",
    shared: Sequence[str] = (),
    stands_in_for: Sequence[str] = (),
    program: str = "",
    hand_in: Callable[[Any, Any], Mapping[str, bytes]] | None = None,
    marks: Callable[..., Iterable[Any]] | None = None,
    for_questions: Callable[..., Mapping[str, Any]] | None = None,
    hidden: Sequence[str] = (),
    deal: Callable[..., Sampler] | None = None,
    cache: bool = False,
) -> Any:
    """Make a function in a project's `parts/` folder into a part of the report.

    The part takes the function's name. A parameter with a default is a setting, given under that
    name in `_quarto.yml` and checked against its annotation. Any other parameter is one of:

    - `data`: the declared files. `data["a.csv"]["x"]` is the column x as an array of shape (n,).
    - `seed`: the report's seed, a whole number.
    - `target`: the column given with `--target`. Such a part runs only with that option.
    - `asked_as`: the part's own name, or the one in `stands_in_for` by which `--only` asked.
    - `program`: the path of the project's module of that name, or None if it has none.
    - the name of another part, for that part's result.

    The function returns a dictionary, whose entries the templates read as attributes. A matplotlib
    figure (or a list of them), a `table`, a DataFrame or a `check` gets the id `NAME-KEY`. Bytes
    are saved beside the report, with the key as the file's name. Numbers, text, and arrays, lists
    and dictionaries of those also go into answers.json.

    `files` and `optional_files` may be functions that return the names. Those, `sample`, `advice`,
    `marks`, `for_questions` and `deal` are given each of the part's settings that they name as a
    parameter without a default.

    Args:
        function: The function, when the decorator is written without brackets.
        files: The names of the data files that the part needs.
        optional_files: Files that it is also given, if they are there.
        sample: Makes the files when there is no data. It takes a numpy `Generator`, and returns
            a dictionary from each file's name to its bytes, or to a dictionary of its columns.
        advice: Takes the names of the data files that no part reads, and returns a warning about
            those that look meant for this part, or empty text.
        topic: What the default title calls the part, if not by its name.
        shared: Settings that may also stand directly under `workings:`.
        stands_in_for: Other names by which `--only` may ask for a part that takes a `target`.
        program: The file name of a module that a student may put in the project for this part.
        hand_in: Gives the files of a program that reproduces the part by itself, from the part's
            result and its `data`. A zip then holds those in place of Workings.
        marks: Gives each `mark` and `contest` of one edition, for `workings handout`. It may name
            the parameters `result`, `data` and `seed`. Without `result`, the part is not run.
        for_questions: Gives those entries of the result that the questions' wording reads and
            that follow from the settings, so that `workings handout` need not run the part.
        hidden: Files that only the instructor's key gets, such as the labels of the test rows.
        deal: Gives each student data of their own from the class's. It takes the class's `data`,
            with any hidden files, and a `Generator`, and returns a function like `sample`.
        cache: Whether to keep the result between runs. This is a promise that it depends only on
            the part's parameters and code, and on no other file, variable or clock.

    Example:
        >>> @part(files=["heights.csv"])
        ... def heights(data, least: float = 0.0):
        ...     cm = data["heights.csv"]["cm"]
        ...     return {"mean": cm[cm >= least].mean()}
        >>> heights.name, list(heights.settings)
        ('heights', ['least'])
    """

    def declare(function: Callable[..., Any]) -> Part:
        return Part(
            function,
            needs_files=files,
            takes_files=optional_files,
            sample=sample,
            advice=advice,
            topic=topic,
            shared=_names(shared),
            stands_in_for=_names(stands_in_for),
            program=program,
            hand_in=hand_in,
            marks=marks,
            for_questions=for_questions,
            hidden=_names(hidden),
            deal=deal,
            cache=cache,
        )

    return declare(function) if function else declare
