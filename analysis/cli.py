"""The command line: its arguments, and one message if a command fails."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from analysis.errors import explained
from analysis.progress import log


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="workings",
        description="Compute a report's every figure, table and sentence from data.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose)
        sub.set_defaults(module=f"analysis.commands.{module}")
        sub.add_argument(
            "--verbose", action="store_true", help="show Quarto's output and tracebacks"
        )
        return sub

    render = command("render", "report", "write the report as HTML and PDF")
    answers = command("answers", "answers", "print the tables, without Quarto")
    submit = command("submit", "report", "write the files that each course asks for")
    check = command("check", "report", "check the maths, references and citations, without Quarto")
    preview = command("preview", "report", "show the report in a browser, and follow every edit")
    handout = command(
        "handout", "teaching", "write the questions and data for a class, and their key"
    )
    grade = command("grade", "teaching", "mark what a class handed in")
    for sub in (render, answers, submit, check, preview, handout):
        sub.add_argument(
            "data", nargs="?", type=Path, metavar="DATA", help="a folder or zip (default: data/)"
        )
        sub.add_argument("--only", metavar="PART,PART", help="these parts, not the settings' list")
    for sub in (render, answers, submit, check, preview, handout, grade):
        sub.add_argument("--profile", metavar="NAME", help="also read _quarto-NAME.yml")
    for sub in (render, answers, submit):
        where = "also save figures and tables here" if sub is answers else "(default: _output/)"
        sub.add_argument("--out", type=Path, metavar="DIR", help=where)
    for sub in (render, answers):
        sub.add_argument("--target", metavar="COLUMN", help="DATA is a table; predict this column")
        sub.add_argument("--test", type=Path, metavar="FILE", help="test rows for that table")
        sub.add_argument("--predict", type=Path, metavar="FILE", help="new rows to predict")
    render.add_argument("--to", choices=["html", "pdf", "docx"], help="this format alone")
    answers.add_argument("--json", action="store_true", help="print answers.json instead")
    preview.add_argument("--port", type=int, metavar="N", help="(default: any free port)")
    preview.add_argument("--no-browser", action="store_true", help="only print the address")
    submit.add_argument("--name", required=True, help='the student, as in "Ada Lovelace"')
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or zip")
    grade.add_argument("--key", type=Path, metavar="DIR", required=True, help="the handout's key/")
    grade.add_argument("--column", metavar="NAME", help="fill this column of the site's export")
    for sub, roster, out in (
        (handout, "give each student data of their own", "write issue/ and key/ here"),
        (
            grade,
            "a newer roster or export (default: the key's)",
            "write the grades and feedback here",
        ),
    ):
        sub.add_argument("--roster", type=Path, metavar="FILE", help=roster)
        sub.add_argument("--out", type=Path, metavar="DIR", required=True, help=out)

    sample = command("sample", "projects", "write a new, generated edition of the data files")
    new = command("new", "projects", "write a project whose settings and wording you can edit")
    for sub in (sample, new):
        sub.add_argument("folder", type=Path, metavar="DIR")
    sample.add_argument("--seed", metavar="N", help="(default: the settings' seed)")
    new.add_argument("--empty", action="store_true", help="start a new assignment of your own")
    command(
        "setup", "projects", "find or install Quarto, and prepare the project for `quarto render`"
    )
    hook = command("hook", "report", "what the extension runs around `quarto render`")
    hook.add_argument("moment", choices=["before", "after"])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    gc.set_threshold(100_000)  # Imports and wide tables make many objects, and few are garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.DEBUG if arguments.verbose else logging.INFO)
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():  # Windows has no SIGHUP.
        if signal.getsignal(stop := getattr(signal, name)) != signal.SIG_IGN:  # nohup ignores it.
            signal.signal(stop, signal.default_int_handler)  # The clean-up then runs as on Ctrl-C.
    if getattr(arguments, "profile", None):
        os.environ["QUARTO_PROFILE"] = arguments.profile

    try:
        getattr(import_module(arguments.module), arguments.command)(arguments)
    except BrokenPipeError:
        return 1
    except (Exception, KeyboardInterrupt) as error:
        log.debug("Traceback:", exc_info=error)
        log.error(" ".join(["workings:", explained(error), *getattr(error, "__notes__", [])]))
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0
