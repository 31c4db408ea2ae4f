"""Checks the maths in Markdown, one step at a time, by evaluating the TeX itself.

syntax/       finds the formulas, and parses each side of each step into a syntax tree
semantics/    resolves a syntax tree against the declarations, giving an expression tree
evaluation/   samples a point, and evaluates an expression tree there
judging.py    tests one claim at many points
steps.py      turns one formula into claims
checking.py   goes through the texts
"""

from analysis.maths.checking import check
from analysis.maths.results import Formula, Status, Step

__all__ = ["Formula", "Status", "Step", "check"]
