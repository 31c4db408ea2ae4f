"""The commands for an instructor."""

from argparse import Namespace
from pathlib import Path

from analysis.engine.request import Request
from analysis.project.layout import Project
from analysis.teaching.roster import read_roster


def handout(arguments: Namespace) -> None:
    from analysis.teaching.handout import issue  # Each command loads only its own half.

    project, request = Project.around(Path.cwd()), Request(arguments.data, arguments.only)
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(issue(project, request, roster, arguments.out))


def grade(arguments: Namespace) -> None:
    from analysis.teaching.gradebook import grade_class

    project, work = Project.around(Path.cwd()), arguments.submissions
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(grade_class(project, work, arguments.key, roster, arguments.column, arguments.out))
