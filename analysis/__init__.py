"""Workings: a report whose every figure, table and sentence is computed from the data.

These are the public names. `show` and `answers` are for chunks and notebooks, and the models can be
used by themselves. The rest are for writing a part, and the built-in parts use no others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis import files  # It takes a snapshot of the package before anything else is loaded.

if TYPE_CHECKING:
    from analysis import formats, limits, plots, progress
    from analysis.engine.data import Data
    from analysis.engine.outcome import Outcome
    from analysis.engine.part import part
    from analysis.engine.settings import Names, Text
    from analysis.errors import Problem
    from analysis.estimator import TableRegressor
    from analysis.exhibits.checks import Caution, Check, caution, check, symbols
    from analysis.exhibits.figures import Axis, Figure, Panel, Series, source_of
    from analysis.exhibits.frames import frames
    from analysis.exhibits.marks import Contest, Mark, contest, mark
    from analysis.exhibits.tables import Table, Uncertain, table, to_csv
    from analysis.inputs.sheet import Sheet
    from analysis.methods.ridge import Recipe, cross_validate, fit, learning_curve, leave_one_out
    from analysis.publishing.chunks import answers, show

_SUBMODULES = ("formats", "limits", "plots", "progress")
_NAMES = {
    "engine.data": ("Data",),
    "engine.outcome": ("Outcome",),
    "engine.part": ("part",),
    "engine.settings": ("Names", "Text"),
    "errors": ("Problem",),
    "estimator": ("TableRegressor",),
    "exhibits.checks": ("Caution", "Check", "caution", "check", "symbols"),
    "exhibits.figures": ("Axis", "Figure", "Panel", "Series", "source_of"),
    "exhibits.frames": ("frames",),
    "exhibits.marks": ("Contest", "Mark", "contest", "mark"),
    "exhibits.tables": ("Table", "Uncertain", "table", "to_csv"),
    "inputs.sheet": ("Sheet",),
    "methods.ridge": ("Recipe", "cross_validate", "fit", "learning_curve", "leave_one_out"),
    "publishing.chunks": ("answers", "show"),
} | {module: (module,) for module in _SUBMODULES}
MODULE_OF = {name: f"analysis.{module}" for module, names in _NAMES.items() for name in names}
__all__ = sorted(MODULE_OF)


def __getattr__(name: str) -> Any:
    # Each is imported on first use, since `--help` and the chunks need neither numpy nor scipy.
    if name not in MODULE_OF:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    module = import_module(MODULE_OF[name])
    return module if name in _SUBMODULES else getattr(module, name)
