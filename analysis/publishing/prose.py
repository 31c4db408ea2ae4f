"""The written answers: Jinja templates, filled from the results."""

import marshal
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import metadata
from typing import Any, NoReturn

import jinja2
from jinja2.meta import find_undeclared_variables

from analysis.core import cache
from analysis.core.checks import Check
from analysis.core.edition import Edition
from analysis.core.project import TEMPLATES
from analysis.errors import Problem, places, sentence, suggestion
from analysis.publishing.filters import FILTERS, text

FRAME = "report"  # This folder's templates belong to every report.
MISSING = f"{FRAME}/missing"
MACROS = "macros"
SYMBOLS = "symbols"  # A file of this name declares the symbols of its folder's maths.
HANDOUT = "handout"  # A file of this name holds text that only the handout prints.
NOT_SECTIONS = re.compile(rf"style/.*|(.*/)?({MACROS}|{SYMBOLS})|.*/{HANDOUT}|{MISSING}")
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


class _Undefined(jinja2.StrictUndefined):
    """A mistyped attribute is an error, with the nearest one that exists."""

    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or self._undefined_obj is jinja2.utils.missing:
            return super()._undefined_message
        name = str(self._undefined_name)
        return f"There is no {name!r} here.{suggestion(name, dir(self._undefined_obj))}"


def _cause(error: Exception) -> str:
    cause = sentence(str(error).partition("\n")[0])
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{cause} In a template, << opens a value and <% a statement."
    if "No caller defined" in cause:
        return "This macro needs a caption, between <% call … %> and <% endcall %>."
    return (
        "This macro takes no caption. Write it as << … >>." if "special caller" in cause else cause
    )


class _Environment(jinja2.Environment):
    """Compiling a template takes far longer than filling it, so its code is stored."""

    def compile(self, source: Any, *arguments: Any, **named: Any) -> Any:
        def compiled() -> bytes:
            return marshal.dumps(jinja2.Environment.compile(self, source, *arguments, **named))

        # Jinja applies a filter to a constant as it compiles, so the filters are in the key.
        key = cache.fingerprint(cache.fingerprint_of_module(__file__), source, arguments, named)
        return marshal.loads(cache.get_or_compute(key, compiled, section="wording"))


class Templates:
    """The Markdown files under templates/, each known by its path without the ending."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        found = (re.fullmatch(rf"{TEMPLATES}/(.+)\.md", path) for path in files)
        self.sources = {
            name[1]: files[name[0]].decode("utf-8-sig", "replace") for name in found if name
        }
        self.names = [name for name in self.sources if not NOT_SECTIONS.fullmatch(name)]
        # Jinja's usual braces clash with TeX, and its {# with Quarto's ids.
        self.jinja = _Environment(
            *("<%", "%>", "<<", ">>", "<#", "#>"),
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=_Undefined,
            finalize=text,
            autoescape=True,
            loader=jinja2.FunctionLoader(self._load),
        )
        self.jinja.filters |= FILTERS

    def _load(self, file: str) -> tuple[str, str, None] | None:
        source = self.sources.get(file.removesuffix(".md"))
        return None if source is None else (source, f"{TEMPLATES}/{file}", None)

    def require(self, name: str) -> None:
        if name not in self.names:
            raise Problem(f"There is no {TEMPLATES}/{name}.md.{suggestion(name, self.names)}")

    def parts_of(self, name: str, known: Mapping[str, Any]) -> set[str]:
        """The part whose folder holds the template or, failing that, the parts that it reads."""
        if (folder := name.partition("/")[0]) in known:
            return {folder}
        if folder == FRAME or name not in self.sources:
            return set()
        try:
            return find_undeclared_variables(self.jinja.parse(self.sources[name])) & known.keys()
        except jinja2.TemplateSyntaxError:
            return set()  # The fault is reported when the template is filled.


class Prose:
    """The templates, filled from one edition."""

    def __init__(self, edition: Edition, templates: Templates) -> None:
        self.edition, self.templates = edition, templates
        outcomes = [solved.outcome for solved in edition.solved.values()]
        checks = [check for outcome in outcomes for check in outcome.checks]
        # A theorem has no check of its own when its printed steps are what is checked.
        labels = re.findall(r"\{#([\w-]+)", "".join(templates.sources.values()))
        under: dict[str, list[Check]] = {label: [] for label in labels}
        for check in checks:
            under.setdefault(check.proof, []).append(check)
        self.values = {
            "edition": edition,
            "settings": edition.settings,
            "versions": _versions(),
            "tables": _ById({table.id: table for each in outcomes for table in each.tables}),
            "figures": _ById({figure.id: figure for each in outcomes for figure in each.figures}),
            "checks": checks,
            "checks_under": _ById(under),
            **{name: solved.outcome.result for name, solved in edition.solved.items()},
        }

    def section(self, name: str) -> str:
        """A template as Quarto Markdown. It is empty if all of its parts are left out."""
        self.templates.require(name)
        parts = self.templates.parts_of(name, self.edition.known)
        if parts and parts.isdisjoint(self.edition.parts):
            return ""
        return self.fill(name, name.partition("/")[0])

    def fill(self, name: str, part: str) -> str:
        try:
            macros = {
                key: value
                for file in self._macro_files(part)
                for key, value in self._macros[file].items()
            }
            return self.templates.jinja.get_template(f"{name}.md").render(
                self.values | macros, part=part
            )
        except Exception as error:
            ours = [
                (file, line) for file, line in places(error) if file.startswith(f"{TEMPLATES}/")
            ]
            own = [place for place in ours if place[0] == f"{TEMPLATES}/{name}.md"] or ours
            where = "{}, line {}".format(*own[0]) if own else f"{TEMPLATES}/{name}.md"
            raise Problem(f"{where}: {_cause(error)}") from error

    def _macro_files(self, part: str) -> list[str]:
        """Of two macros with one name, the top level's wins, and then that of the part's folder."""
        return sorted(self._macros, key=lambda file: (file == MACROS, file == f"{part}/{MACROS}"))

    @cached_property
    def _macros(self) -> dict[str, dict[str, Any]]:
        def macros_in(file: str, others: dict[str, Any]) -> dict[str, Any]:
            template = self.templates.jinja.get_template(f"{file}.md")
            module = template.make_module(self.values | others)
            return {key: value for key, value in vars(module).items() if key[0] != "_"}

        general = macros_in(MACROS, {})
        files = [name for name in self.templates.sources if name.endswith(f"/{MACROS}")]
        return {MACROS: general} | {file: macros_in(file, general) for file in files}
