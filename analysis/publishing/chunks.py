"""`show` and `answers`, which the chunks of report.qmd and notebooks call."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from analysis.errors import Problem, suggestion

PLAN = "plan.json"  # This file of the build folder holds the filled templates and the answers.
PASTED = "pasted.md"  # This one is the document with them in place, if no chunk has to run.
OWNER = "quarto.pid"  # This one says which Quarto the folder was made for.
BUILD_FOLDER = "WORKINGS_BUILD"  # This variable is set for the chunks of a prepared render.


@cache
def prepared() -> dict[str, Any]:
    """What was computed before Quarto started these chunks. It is empty anywhere else."""
    folder = os.environ.get(BUILD_FOLDER)
    return json.loads(Path(folder, PLAN).read_bytes()) if folder else {}


def show(template: str) -> None:
    """Show `templates/<template>.md`, filled in from the results.

    In a render, a template whose part is left out shows nothing. In a notebook or a script, the
    parts that the template needs are computed, from the project around the current
    folder. Raises Problem if there is no such template, or if it has a fault.

    Args:
        template: Its path under `templates/`, without the ending, such as "report/summary".
    """
    if not (plan := prepared()):
        from analysis.publishing import notebook

        notebook.show(template)
    elif template not in plan["sections"]:
        absent = f"There is no templates/{template}.md.{suggestion(template, plan['sections'])}"
        raise Problem(plan["faults"].get(template, absent))
    elif plan["sections"][template].strip():
        print(f"\n{plan['sections'][template]}\n")


def answers(only: str | None = None) -> dict[str, Any]:
    """The contents of answers.json: each part's plain values, under the part's name.

    In a render they are that render's. In a notebook or a script, they are computed.

    Args:
        only: Outside a render, the parts to compute, joined by commas as for `--only`. By
            default, they are those that the settings list.
    """
    if plan := prepared():
        return json.loads(json.dumps(plan["answers"]))  # A chunk may change its own copy.
    from analysis.publishing import notebook

    return notebook.answers(only)
