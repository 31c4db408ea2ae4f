"""The Jupyter kernel that runs the chunks of report.qmd.

It is IPython's, with two additions. An error is named by its file and line. And a chunk in a
section that is left out still runs, since later chunks may need what it defines, but it cannot
stop the render by asking for a result that this report does not have.
"""

import os
import sys
from pathlib import Path
from typing import Any

import psutil
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp

from analysis.errors import described, places, sentence
from analysis.files import PACKAGE
from analysis.project.layout import BUILD, DOCUMENT, Project
from analysis.publishing.chunks import BUILD_FOLDER, OWNER, prepared

FORGIVEN = "try:\n    exec(get_ipython().transform_cell({!r}))\nexcept Exception:\n    pass"
NOTHING = {"status": "ok", "data": {"text/plain": ""}, "metadata": {}}


class ChunkKernel(IPythonKernel):
    async def do_execute(self, code: str, *arguments: Any, **named: Any) -> Any:
        line, is_left_out = _place_of(code)
        run = FORGIVEN.format(code) if is_left_out else code
        reply = await super().do_execute(run, *arguments, **named)  # type: ignore[no-untyped-call]
        if line and reply["status"] == "error" and self.shell:
            result: Any = self.shell.last_execution_result
            error = result.error_before_exec or result.error_in_exec
            reply["traceback"] = [*reply["traceback"], f"workings: {_explain(error, line)}"]
        for key, value in reply.get("user_expressions", {}).items():
            line, is_left_out = _place_of(named["user_expressions"][key])
            if line and value["status"] == "error":
                cause = sentence(f"{value['ename']}: {value['evalue']}")
                value["evalue"] += f"\nworkings: {DOCUMENT}, line {line}: {cause}"
                value |= NOTHING if is_left_out else {}
        return reply


def _place_of(code: str) -> tuple[int, bool]:
    """The code's first line, which is 0 for Quarto's own code, and whether it is left out."""
    waiting = prepared().get("chunks", [])
    for position, (line, source, is_left_out) in enumerate(waiting):
        options, found, rest = source.partition(code.strip() or "\0")
        if (
            found
            and not rest.strip()
            and all(row[0] == "#" for row in options.split("\n") if row.strip())
        ):
            del waiting[: position + 1]
            return line + options.count("\n"), is_left_out
    return 0, False


def _explain(error: BaseException, first_line: int) -> str:
    calls = places(error)
    in_chunk = [line for file, line in calls if "ipykernel_" in file or "<ipython" in file]
    message = f"{DOCUMENT}, line {first_line + (in_chunk[-1] if in_chunk else 1) - 1}: "
    project = Project(Path.cwd())
    for file, line in [call for call in calls if project.owns(call[0])][:1]:
        message += f"in {project.relative(Path(file))}, line {line}: "
    message += described(error)
    if f"'{PACKAGE.name}'" in str(error) and Path(f"{PACKAGE.name}.py").is_file():
        message += f" Your {PACKAGE.name}.py has the name of Workings' own package. Rename it."
    return message


def main() -> None:
    """A build folder counts only if it was made for the Quarto that started this kernel."""
    owner = Path(BUILD, OWNER)
    if owner.is_file() and owner.read_text() in [str(p.pid) for p in psutil.Process().parents()]:
        os.environ.setdefault(BUILD_FOLDER, str(owner.parent.absolute()))
    sys.path.append("")  # The package is loaded by now, so the project's modules hide nothing.
    IPKernelApp.launch_instance(kernel_class=ChunkKernel)


if __name__ == "__main__":
    main()
