"""Filling the templates from the results."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import metadata
from typing import Any, NoReturn

from analysis.engine.results import Results
from analysis.engine.templates import MACROS, Templates, errors_located
from analysis.errors import Problem, suggestion
from analysis.exhibits.checks import Check

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "python-calamine", "matplotlib")


@lru_cache
def _versions() -> dict[str, str]:
    """The versions of Python and of the libraries that the numbers and figures come from."""
    found = {"Python": sys.version.split()[0]}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


class _ById(dict[str, Any]):
    """A mistyped id is an error, with the nearest one that exists."""

    def __missing__(self, id: str) -> NoReturn:
        raise Problem(f"No part gives the id {id!r}.{suggestion(id, self)}")


class Prose:
    """The templates, filled from the results of one run."""

    def __init__(self, results: Results, templates: Templates) -> None:
        self.results, self.templates = results, templates
        outcomes = [run.outcome for run in results.runs.values()]
        checks = [check for outcome in outcomes for check in outcome.checks]
        # A theorem has no check of its own when its printed steps are what is checked.
        labels = re.findall(r"\{#([\w-]+)", "".join(templates.sources.values()))
        under: dict[str, list[Check]] = {label: [] for label in labels}
        for check in checks:
            under.setdefault(check.proof, []).append(check)
        self.values = {
            "edition": results,
            "settings": results.settings,
            "versions": _versions(),
            "tables": _ById({table.id: table for each in outcomes for table in each.tables}),
            "figures": _ById({figure.id: figure for each in outcomes for figure in each.figures}),
            "checks": checks,
            "checks_under": _ById(under),
            **{name: run.outcome.result for name, run in results.runs.items()},
        }

    def section(self, name: str) -> str:
        """A template as Quarto Markdown. It is empty if all of its parts are left out."""
        self.templates.require(name)
        parts = self.templates.parts_of(name, self.results.known)
        if parts and parts.isdisjoint(self.results.parts):
            return ""
        return self.fill(name, name.partition("/")[0])

    def fill(self, name: str, part: str) -> str:
        return "".join(self.pieces(name, part))

    def pieces(self, name: str, part: str) -> Iterator[str]:
        """The filled template, computed piece by piece."""
        with errors_located(name):
            values = dict(self.values)
            for file in self._macro_files(part):
                values |= self._macros[file]
            yield from self.templates.jinja.get_template(f"{name}.md").generate(values, part=part)

    def _macro_files(self, part: str) -> list[str]:
        """Of two macros with one name, the top level's wins, and then that of the part's folder."""
        return sorted(self._macros, key=lambda file: (file == MACROS, file == f"{part}/{MACROS}"))

    @cached_property
    def _macros(self) -> dict[str, dict[str, Any]]:
        general = self.templates.macros(MACROS, self.values)
        files = [name for name in self.templates.sources if name.endswith(f"/{MACROS}")]
        own = {file: self.templates.macros(file, self.values | general) for file in files}
        return {MACROS: general} | own
