"""The commands for an instructor."""

from argparse import Namespace
from pathlib import Path

from analysis.engine.request import Request, open_project
from analysis.project.layout import Project
from analysis.teaching.gradebook import grade_class
from analysis.teaching.roster import read_roster


def handout(arguments: Namespace) -> None:
    from analysis.teaching.handout import issue  # Marking needs none of its Quarto.

    project, request = Project.around(Path.cwd()), Request(arguments.data, arguments.only)
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(issue(project, request, roster, arguments.out))


def grade(arguments: Namespace) -> None:
    _, settings = open_project(Project.around(Path.cwd()))
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(
        grade_class(arguments.submissions, arguments.key, roster, settings.marking, arguments.out)
    )
