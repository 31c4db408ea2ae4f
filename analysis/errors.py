"""The one kind of error that users are meant to see."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class Problem(Exception):
    """Its message says what is wrong, where, and how to mend it."""


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def suggestion(typed: str, known: Iterable[str]) -> str:
    close = get_close_matches(typed, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def sentence(text: str) -> str:
    """Another program's message, closed so that ours can follow it."""
    text = text.strip().rstrip(":")
    return text if text.endswith((".", "?")) else text + "."
