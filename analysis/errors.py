"""`Problem`, the one exception that users are meant to see, and helpers that word errors."""

from collections.abc import Iterable
from difflib import get_close_matches
from traceback import extract_tb


class Problem(Exception):
    """Its message says what is wrong, where, and how to mend it."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    close = get_close_matches(typed, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def sentence(text: str) -> str:
    """Another program's message, closed so that ours can follow it."""
    text = text.strip().rstrip(":")
    return text if text.endswith((".", "?")) else text + "."


def described(error: BaseException) -> str:
    """One sentence for an error in the user's own code."""
    cause = error.msg if isinstance(error, SyntaxError) else str(error).partition("\n")[0]
    return sentence(cause if isinstance(error, Problem) else f"{type(error).__name__}: {cause}")


def places(error: BaseException) -> list[tuple[str, int]]:
    """The file and line of each call that led to the error, the innermost first."""
    calls = [(call.filename, call.lineno or 1) for call in extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        calls.append((error.filename, error.lineno or 1))
    return calls[::-1]


def explained(error: BaseException) -> str:
    """What a command says when it ends with this error."""
    match error:
        case Problem():
            return str(error)
        case KeyboardInterrupt():
            return "Interrupted."
        case MemoryError():
            return "Out of memory. Use fewer rows or columns."
        case OSError(strerror=str(cause), filename=name):
            return f"{name}: {cause}." if name else f"{cause}."
    return f"Unexpected {type(error).__name__}: {error}. Run again with --verbose to see where."
