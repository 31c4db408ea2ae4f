"""What each command does. Slow imports wait until a command needs them."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from analysis.engine.loader import running_code_of
from analysis.engine.request import Request, compute, open_project
from analysis.engine.results import Results, in_order
from analysis.engine.sample import KEY, marked, sample_files
from analysis.engine.settings import Seed, checked
from analysis.errors import Problem
from analysis.files import write_all
from analysis.formats import quoted
from analysis.progress import log
from analysis.project.layout import Project
from analysis.project.scaffold import complete
from analysis.project.upgrade import upgrade
from analysis.publishing import exports, terminal
from analysis.publishing.derivations import with_maths_checked
from analysis.publishing.outputs import OutputFolder


def render(arguments: Namespace) -> None:
    from analysis.publishing.ahead import drawing_ahead
    from analysis.publishing.build import build_files
    from analysis.publishing.quarto import Renderer

    project = Project.around(Path.cwd())
    out = OutputFolder(arguments.out or project.output)
    formats = [arguments.to] if arguments.to else ["html", "pdf"]
    with out.being_updated(), closing(Renderer(formats)) as renderer:
        renderer.start_early(project)
        with drawing_ahead():
            edition = _edition(project, arguments)
        files = renderer.render(project, build_files(edition)) | exports.side_files(edition)
        out.publish(files, exports.stamp(edition, with_wording=True))
    _announce(out.path, files)


def preview(arguments: Namespace) -> None:
    from analysis.publishing.preview import serve

    request = Request(arguments.data, arguments.only)
    serve(Project.around(Path.cwd()), request, arguments.port, not arguments.no_browser)


def answers(arguments: Namespace) -> None:
    project = Project.around(Path.cwd())
    if arguments.out:
        from analysis.publishing.embeds import pictures

        out = OutputFolder(arguments.out)
        with out.being_updated():
            edition = _edition(project, arguments)
            figures = {f"figures/{n}": svg for n, svg in pictures(edition.parts.values()).items()}
            out.publish(exports.side_files(edition) | figures, exports.stamp(edition))
        log.info(f"Saved the figures, tables and answers.json in {out.path}")
    else:
        edition = _edition(project, arguments)
    print(exports.answers_json(edition) if arguments.json else terminal.tables(edition))


def check(arguments: Namespace) -> None:
    from analysis.publishing.proofreading import proofread

    request = Request(arguments.data, arguments.only)
    looked_at, faults = proofread(compute(Project.around(Path.cwd()), request))
    if faults:
        raise Problem("\n".join([looked_at, *faults]))
    print(looked_at)


def submit(arguments: Namespace) -> None:
    from analysis.publishing.handin import file_stem, hand_ins, listing

    project = Project.around(Path.cwd())
    out = OutputFolder(arguments.out or project.output)
    with out.being_updated(hand_in=True):
        stem = file_stem(arguments.name)
        edition = compute(project, Request(arguments.data, arguments.only, real_only=True))
        signed = replace(edition, settings=replace(edition.settings, author=(arguments.name,)))
        for course, share, files in list(hand_ins(signed, stem)):
            out.publish(files, replace(exports.stamp(share, with_wording=True), group=course))
            for name, content in files.items():
                _announce(out.path, [name])
                for member in listing(content) if name.endswith(".zip") else ():
                    print(f"  {member}")


def handout(arguments: Namespace) -> None:
    from analysis.teaching.handout import issue
    from analysis.teaching.roster import read_roster

    project, request = Project.around(Path.cwd()), Request(arguments.data, arguments.only)
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(issue(project, request, roster, arguments.out))


def grade(arguments: Namespace) -> None:
    from analysis.teaching.gradebook import grade_class
    from analysis.teaching.roster import read_roster

    _, settings = open_project(Project.around(Path.cwd()))
    roster = read_roster(arguments.roster) if arguments.roster else None
    print(
        grade_class(arguments.submissions, arguments.key, roster, settings.marking, arguments.out)
    )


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


def hook(arguments: Namespace) -> None:
    from analysis.publishing import hooks

    project = Project(Path.cwd())
    out = OutputFolder(Path(os.environ.get("QUARTO_PROJECT_OUTPUT_DIR") or project.output))
    with out.being_updated():
        if arguments.moment == "before":
            hooks.before(project, out)
        else:
            hooks.after(out)


def _request(arguments: Namespace) -> Request:
    given = arguments.data, arguments.only, arguments.target, arguments.test
    return Request(*given, predict=arguments.predict)


def _edition(project: Project, arguments: Namespace) -> Results:
    return with_maths_checked(compute(project, _request(arguments)))


def _write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise Problem(f"{folder} already has {quoted(taken, 3)}. Choose another folder.")
    write_all(folder, files)


def _announce(folder: Path, names: Iterable[str]) -> None:
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    for name in dict.fromkeys(name.split("/")[0] for name in names):
        print(folder / name)
