"""Workings: a report whose every figure, table and sentence is computed from the data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.methods.ridge import Recipe, cross_validate, fit, learning_curve, leave_one_out
    from analysis.publishing.chunks import answers, show

__all__ = ["Recipe", "answers", "cross_validate", "fit", "learning_curve", "leave_one_out", "show"]


def __getattr__(name: str) -> Any:
    # Imported on first use: `--help` and the report's chunks need neither numpy nor scipy.
    if name not in __all__:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    home = "publishing.chunks" if name in ("answers", "show") else "methods.ridge"
    return getattr(import_module(f"analysis.{home}"), name)
