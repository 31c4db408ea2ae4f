"""The Jinja filters with which templates print values. Users' text never becomes markup."""

import re
from collections.abc import Callable, Iterable, Sequence, Sized
from numbers import Integral, Real
from typing import Any

import jinja2
from markupsafe import Markup

from analysis import formats
from analysis.exhibits.tables import Table
from analysis.formats import joined

PUNCTUATION = re.compile(r"[!-+\--/:-@\[-`{-~]")


def text(value: Any) -> Markup:
    """Anything that a template prints. A float needs a filter, which decides its digits."""
    if isinstance(value, Markup):
        return value
    if isinstance(value, Integral):
        return Markup(formats.exact(int(value)))
    if isinstance(value, jinja2.Undefined):
        return Markup(str(value))  # This raises an error that names what is missing.
    if not isinstance(value, str):
        wanted = "`| number`" if isinstance(value, Real) else "`| string` or `| listing`"
        kind = type(value).__name__
        raise TypeError(f"This {kind} needs a filter, such as {wanted}, before it is printed")
    # Neither Markdown nor Quarto's shortcodes interpret a numeric character reference.
    return Markup(PUNCTUATION.sub(lambda mark: f"&#{ord(mark[0])};", formats.printable(value)))


def listing(
    items: Iterable[Any], joint: str = "and", most: int = 12, each: Callable[[Any], Any] = text
) -> Markup:
    """The items as a list in a sentence. `each` may be a macro that words one item."""
    words: list[str] = [text(each(item)) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return Markup(joined(words, joint))


def plural(count: int | Sized, singular: str, otherwise: str = "") -> str:
    """The words that agree with a count, or with the length of a list."""
    is_one = (len(count) if isinstance(count, Sized) else count) == 1
    return singular if is_one else otherwise or f"{singular}s"


def counted(count: int | Sized, singular: str, otherwise: str = "") -> Markup:
    """A count with its noun: 1 row, or 1,200 rows."""
    number = len(count) if isinstance(count, Sized) else count
    return Markup(f"{formats.exact(number)} {text(plural(number, singular, otherwise))}")


def quoted(names: str | Sequence[str], most: int = 5) -> str:
    """A name, or the first few of several, in quotation marks as a message has them."""
    return formats.quoted([names] if isinstance(names, str) else names, most)


def name(named: Any) -> Markup:
    """The name of a data set, file or column, set apart from the words around it."""
    return Markup(f"[{text(getattr(named, 'name', named))}]{{.name}}")


def python(source: str) -> Markup:
    """Source code as a listing. Its fence is longer than any that the code itself holds."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", source))])
    code = re.sub(r"\n{3,}", "\n\n", source.strip())
    return Markup(f"{fence}{{.python shortcodes=false}}\n{code}\n{fence}")


def pipe_table(table: Table) -> Markup:
    def row(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    rule = row(":--" if style == "text" else "--:" for style in table.columns.values())
    body = (row(map(text, cells)) for cells in zip(*table.formatted(), strict=True))
    return Markup("\n".join([row(map(text, table.columns)), rule, *body]))


def _trusted(write: Callable[..., str]) -> Callable[..., Markup]:
    return lambda *arguments, **named: Markup(write(*arguments, **named))


def _taking_arrays(original: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja asks a sequence for its truth value, which a numpy array refuses to give."""
    return jinja2.pass_context(
        lambda context, items, *a, **k: original(context, list(items), *a, **k)
    )


NUMBER_FORMATS = (
    formats.number,
    formats.rough,
    formats.about,
    formats.apart,
    formats.exact,
    formats.percent,
    formats.give_or_take,
)
FILTERS: dict[str, Callable[..., Any]] = {
    **{write.__name__: _trusted(write) for write in NUMBER_FORMATS},
    **{write.__name__: write for write in (formats.word, listing, name, pipe_table, python)},
    **{each: _taking_arrays(jinja2.filters.FILTERS[each]) for each in ("map", "select", "reject")},
    **{write.__name__: write for write in (plural, counted, quoted)},
    "names": lambda items: listing(items, each=name),
}
