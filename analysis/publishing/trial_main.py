"""Runs `python -m analysis` as on another machine, where no path leads into the project.

It is started as a script, so that `analysis` is the one in the current folder. Its first argument
is a JSON list of the project's folder and of those within it that stay visible.
"""

import errno
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any


def main() -> None:
    project, *visible = json.loads(sys.argv.pop(1))

    def hide_project(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            file = Path(arguments[0]).absolute()
            if file.is_relative_to(project) and not any(map(file.is_relative_to, visible)):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(file))

    sys.addaudithook(hide_project)
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_module("analysis", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
