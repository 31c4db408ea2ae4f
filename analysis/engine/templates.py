"""The Jinja templates under templates/: loading them, and naming the line of an error in one."""

import functools
import html
import marshal
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables

from analysis.engine import cache
from analysis.engine.filters import FILTERS, text
from analysis.errors import Problem, places, sentence, suggestion
from analysis.exhibits.checks import Caution
from analysis.project.layout import TEMPLATES, starter_files

COMMON = "report"  # This folder's templates belong to every report.
MISSING = f"{COMMON}/missing"
# A template with one of these names is no section of the report.
MACROS = "macros"
CAUTIONS = "cautions"  # Its macros word the cautions.
SYMBOLS = "symbols"  # It declares the symbols of its folder's maths.
HANDOUT = "handout"  # Only the handout prints it.
NOT_SECTIONS = re.compile(rf"style/.*|(.*/)?({MACROS}|{CAUTIONS}|{SYMBOLS})|.*/{HANDOUT}|{MISSING}")


class _StrictUndefined(jinja2.StrictUndefined):
    """A mistyped attribute is an error, with the nearest one that exists."""

    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or self._undefined_obj is jinja2.utils.missing:
            return super()._undefined_message
        name = str(self._undefined_name)
        return f"There is no {name!r} here.{suggestion(name, dir(self._undefined_obj))}"


class _Environment(jinja2.Environment):
    """Compiling a template takes far longer than filling it, so its code is cached."""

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
            undefined=_StrictUndefined,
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

    def variables(self, name: str) -> set[str]:
        """The names that the template reads from outside itself."""
        try:
            return find_undeclared_variables(self.jinja.parse(self.sources.get(name, "")))
        except jinja2.TemplateSyntaxError:
            return set()  # The error is reported when the template is filled.

    def parts_of(self, name: str, known: Mapping[str, Any]) -> set[str]:
        """The part whose folder holds the template or, failing that, the parts that it reads."""
        if (folder := name.partition("/")[0]) in known:
            return {folder}
        return set() if folder == COMMON else self.variables(name) & known.keys()

    def macros(self, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """What the template defines, given the values that its macros may read."""
        module = self.jinja.get_template(f"{name}.md").make_module(dict(values))
        return {key: value for key, value in vars(module).items() if key[0] != "_"}

    def fill_caution(self, caution: Caution, part: str) -> None:
        """Set the caution's text and topic from its macro, looking in the part's folder first.

        The package's own wording comes last, since an edited file may be older than the caution.
        """
        for templates in (self, _packaged()):
            for name in filter(templates.sources.__contains__, (f"{part}/{CAUTIONS}", CAUTIONS)):
                with errors_located(name):
                    if macro := templates.macros(name, {"part": part}).get(caution.macro):
                        filled = self._call(macro, caution.values)
                        caution.topic, caution.text = _topic_and_text(filled)
                        return
        raise Problem(f"{TEMPLATES}/{part}/{CAUTIONS}.md has no macro called {caution.macro!r}.")

    def _call(self, macro: Callable[..., str], values: Mapping[str, Any]) -> str:
        try:
            return macro(**values)
        except Exception:
            self.jinja.handle_exception()  # It gives the traceback the template's own lines.


@functools.cache
def _packaged() -> Templates:
    return Templates(starter_files())


def _topic_and_text(filled: str) -> tuple[str, str]:
    lines = [html.unescape(line.strip()) for line in filled.splitlines() if line.strip()]
    if filled.lstrip().startswith("# "):
        return lines[0].removeprefix("# "), " ".join(lines[1:])
    return "", " ".join(lines)


@contextmanager
def errors_located(name: str) -> Iterator[None]:
    """Any error becomes a Problem that names its line, in this template if it can."""
    try:
        yield
    except Exception as error:
        file = f"{TEMPLATES}/{name}.md"
        in_templates = [place for place in places(error) if place[0].startswith(f"{TEMPLATES}/")]
        nearest = [place for place in in_templates if place[0] == file] or in_templates
        where = "{}, line {}".format(*nearest[0]) if nearest else file
        raise Problem(f"{where}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    cause = sentence(str(error).partition("\n")[0])
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{cause} In a template, << opens a value and <% a statement."
    if "No caller defined" in cause:
        return "This macro needs a caption, between <% call … %> and <% endcall %>."
    if "special caller" in cause:
        return "This macro takes no caption. Write it as << … >>."
    return cause
