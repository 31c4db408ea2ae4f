"""The commands that make the report. Slow imports wait until a command needs them."""

import os
from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from analysis.commands.answers import request_of
from analysis.engine.request import Request, compute
from analysis.errors import Problem
from analysis.project.layout import Project
from analysis.publishing import exports
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.outputs import OutputFolder


def render(arguments: Namespace) -> None:
    from analysis.publishing.build import build_files
    from analysis.publishing.prefetch import prefetching_figures
    from analysis.publishing.quarto import Renderer

    project = Project.around(Path.cwd())
    out = OutputFolder(arguments.out or project.output)
    formats = [arguments.to] if arguments.to else ["html", "pdf"]
    with out.being_updated(), closing(Renderer(formats)) as renderer:
        renderer.start_early(project)
        with prefetching_figures(start_now=bool(arguments.target)) as prefetch:
            results = with_maths_checked(compute(project, request_of(arguments), prefetch))
        files = renderer.render(project, build_files(results)) | exports.side_files(results)
        out.publish(files, exports.stamp(results, with_wording=True))
    _announce(out.path, files)


def preview(arguments: Namespace) -> None:
    from analysis.publishing.preview import serve

    request = Request(arguments.data, arguments.only)
    serve(Project.around(Path.cwd()), request, arguments.port, not arguments.no_browser)


def check(arguments: Namespace) -> None:
    from analysis.publishing.proofreading import proofread

    request = Request(arguments.data, arguments.only)
    looked_at, faults = proofread(compute(Project.around(Path.cwd()), request))
    if faults:
        raise Problem("\n".join([looked_at, *faults]))
    print(looked_at)


def submit(arguments: Namespace) -> None:
    from analysis.publishing.hand_in import file_stem, hand_ins, listing

    project = Project.around(Path.cwd())
    out = OutputFolder(arguments.out or project.output)
    with out.being_updated(hand_in=True):
        stem = file_stem(arguments.name)
        results = compute(project, Request(arguments.data, arguments.only, real_only=True))
        signed = replace(results, settings=replace(results.settings, author=(arguments.name,)))
        for course, share, files in list(hand_ins(signed, stem)):
            out.publish(files, replace(exports.stamp(share, with_wording=True), group=course))
            for name, content in files.items():
                _announce(out.path, [name])
                for member in listing(content) if name.endswith(".zip") else ():
                    print(f"  {member}")


def hook(arguments: Namespace) -> None:
    from analysis.publishing import hooks

    project = Project(Path.cwd())
    out = OutputFolder(Path(os.environ.get("QUARTO_PROJECT_OUTPUT_DIR") or project.output))
    with out.being_updated():
        if arguments.moment == "before":
            hooks.before(project, out)
        else:
            hooks.after(out)


def _announce(folder: Path, names: Iterable[str]) -> None:
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    for name in dict.fromkeys(name.split("/")[0] for name in names):
        print(folder / name)
