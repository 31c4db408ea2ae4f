"""The commands that write a project or its data."""

import os
import shlex
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from analysis.engine.loader import running_code_of
from analysis.engine.request import open_project
from analysis.engine.results import in_order
from analysis.engine.sample import KEY, marked, sample_files
from analysis.engine.settings import Seed, checked
from analysis.errors import Problem
from analysis.files import write_all
from analysis.formats import quoted
from analysis.project.layout import Project
from analysis.project.scaffold import complete
from analysis.project.upgrade import upgrade


def sample(arguments: Namespace) -> None:
    project = Project.around(Path.cwd())
    known, settings = open_project(project)
    seed = settings.seed if arguments.seed is None else checked("--seed", arguments.seed, Seed)
    with running_code_of(project):
        files = sample_files(in_order(settings.parts, known), seed)
    if not files:
        raise Problem("None of the parts under workings.parts can generate its data.")
    _write_new(arguments.folder, marked(files, seed))
    folder = shlex.quote(str(arguments.folder))
    print(f"Wrote an edition with seed {seed}. For its answer key: workings render {folder}")
    if hidden := [name for name in files if name.startswith(f"{KEY}/")]:
        print(f"Keep {quoted(hidden)} from students. For a class, `workings handout` is safer.")


def new(arguments: Namespace) -> None:
    from analysis.project.scaffold import new_project
    from analysis.publishing.hooks import point_quarto_here

    _write_new(arguments.folder, new_project(arguments.empty))
    point_quarto_here(arguments.folder)
    first_step = "Edit its parts/ and templates/" if arguments.empty else "Put files in its data/"
    print(f"Wrote a project in {arguments.folder}. {first_step}, and there run: workings render")


def setup(arguments: Namespace) -> None:
    from analysis.publishing.hooks import point_quarto_here
    from analysis.publishing.install import find_quarto

    if (project := Project.around(Path.cwd())).root:
        upgrade(project.root)
        complete(project.root)
        point_quarto_here(project.root)
    print(f"Quarto is ready: {find_quarto()}")


def _write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise Problem(f"{folder} already has {quoted(taken, 3)}. Choose another folder.")
    write_all(folder, files)
