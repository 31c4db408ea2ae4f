"""Turning what the user asks for into results: which parts run, and on which files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.engine.edition import find_issued
from analysis.engine.loader import find_parts
from analysis.engine.part import Part
from analysis.engine.results import Results, in_order, run_on_files, run_on_table
from analysis.engine.running import PartRun
from analysis.engine.settings import Settings, load_settings, named_parts
from analysis.errors import Problem
from analysis.formats import quoted
from analysis.inputs.sources import TABLE_SUFFIXES, Source, find_sources
from analysis.progress import log
from analysis.project.layout import Project
from analysis.project.upgrade import upgrade


@dataclass(frozen=True)
class Request:
    """What the command line may ask for. Whatever is None comes from the project."""

    data: Path | None = None
    only: str | None = None
    target: str | None = None
    test: Path | None = None
    real_only: bool = False
    predict: Path | None = None


def open_project(project: Project) -> tuple[dict[str, Part], Settings]:
    """The parts that the project can use, and its settings."""
    if project.root:
        upgrade(project.root)
    known = find_parts(project)
    settings = load_settings(project, known)
    return {name: part.set_by(settings.by_part[name]) for name, part in known.items()}, settings


def before_running(project: Project, request: Request) -> Results:
    """The results that are asked for, before any part has run."""
    known, settings = open_project(project)
    return Results(project, known, settings, {}, _chosen(project, known, settings, request))


def compute(
    project: Project, request: Request, on_run: Callable[[PartRun], None] | None = None
) -> Results:
    """Run each part that is asked for, and the parts that those use."""
    results = replace(before_running(project, request), on_run=on_run)
    if request.target is not None:
        new = _one_table(request.predict) if request.predict else None
        asked = [name.strip().lower() for name in (request.only or "").split(",")]
        return run_on_table(results, _tables(request), request.target, new, asked)
    if request.test or request.predict:
        option = "--test" if request.test else "--predict"
        raise Problem(f"{option} goes with --target, the column to predict.")
    sources = sources_of(project, request)
    if request.data and request.only is None and (issued := find_issued(sources)):
        were_set = tuple(name for name in issued.parts if name in results.known)
        results = replace(results, shown=were_set or results.shown)
    return run_on_files(results, sources, request.real_only)


def sources_of(project: Project, request: Request) -> list[Source]:
    """The files in the folder or zip that is asked for, or else in the project's data folder."""
    data = request.data or project.data
    if data.is_file() and data.suffix.lower() != ".zip":
        raise Problem(f"{data} is one file. Give a folder, or the column to predict with --target.")
    return find_sources(data) if request.data or data.exists() else []


def _chosen(
    project: Project, known: Mapping[str, Part], settings: Settings, request: Request
) -> tuple[str, ...]:
    on_table = request.target is not None
    able = [part for part in known.values() if ("target" in part.needs) == on_table]
    if request.only is not None:
        names = {name: part.name for part in able for name in (part.name, *part.stands_in_for)}
        where = "With --target, --only" if on_table else "--only"
        asked = [names[name] for name in named_parts(where, request.only, list(names))]
        return tuple(name for name in dict.fromkeys([*settings.parts, *asked]) if name in asked)
    if on_table:
        return tuple(part.name for part in able)
    for part in able:
        if project.owns(part.file) and part not in in_order(settings.parts, known):
            log.warning(f"The {part.name} part is left out, as workings.parts does not list it.")
    return named_parts("workings.parts", list(settings.parts), [part.name for part in able])


def _tables(request: Request) -> list[Source]:
    if not request.data:
        raise Problem("--target needs a table, as in: workings render houses.csv --target price")
    tables = [_one_table(path) for path in (request.data, request.test) if path]
    if request.test and tables[0].sha256 == tables[1].sha256:
        raise Problem(
            f"{request.test} holds the training rows themselves. Leave out --test for a hold-out."
        )
    return tables


def _one_table(path: Path) -> Source:
    tables = [source for source in find_sources(path) if source.is_table]
    if len(tables) != 1:
        held = f", and holds {quoted([table.name for table in tables])}. Name one" if tables else ""
        raise Problem(f"{path} must be one table ({', '.join(TABLE_SUFFIXES)}){held}.")
    return tables[0]
