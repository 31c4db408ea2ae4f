"""Workings: a report whose every figure, table and sentence is computed from the data.

`show` and `answers` are for the chunks of report.qmd and for notebooks. `part` turns a function
into a part of the report, which reads `Data`, may return a `table`, a `check`, a `caution` or
`symbols`, and may raise `Problem`. `mark` and `contest` say what of it a program can mark. The
remaining names are the models.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis import snapshot as snapshot

if TYPE_CHECKING:
    from analysis.core.checks import caution, check, symbols
    from analysis.core.data import Data
    from analysis.core.marks import contest, mark
    from analysis.core.part import part
    from analysis.core.tables import table
    from analysis.errors import Problem
    from analysis.methods.estimator import TableRegressor
    from analysis.methods.ridge import Recipe, cross_validate, fit, learning_curve, leave_one_out
    from analysis.publishing.chunks import answers, show

__all__ = [
    "Data",
    "Problem",
    "Recipe",
    "TableRegressor",
    "answers",
    "caution",
    "check",
    "contest",
    "cross_validate",
    "fit",
    "learning_curve",
    "leave_one_out",
    "mark",
    "part",
    "show",
    "symbols",
    "table",
]
_MODULES = {
    "core.checks": ("caution", "check", "symbols"),
    "core.data": ("Data",),
    "core.marks": ("contest", "mark"),
    "core.part": ("part",),
    "core.tables": ("table",),
    "errors": ("Problem",),
    "methods.estimator": ("TableRegressor",),
    "methods.ridge": ("Recipe", "cross_validate", "fit", "learning_curve", "leave_one_out"),
    "publishing.chunks": ("answers", "show"),
}
MODULE_OF = {name: f"analysis.{module}" for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    # Each is imported on first use, since `--help` and the chunks need neither numpy nor scipy.
    if name not in MODULE_OF:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(MODULE_OF[name]), name)
