"""`workings answers`, which needs no Quarto. It is the one command that a hand-in has."""

from argparse import Namespace
from pathlib import Path

from analysis.engine.request import Request, compute
from analysis.progress import log
from analysis.project.layout import Project
from analysis.publishing import exports, terminal
from analysis.publishing.maths_check import with_maths_checked
from analysis.publishing.outputs import OutputFolder


def answers(arguments: Namespace) -> None:
    project, request = Project.around(Path.cwd()), request_of(arguments)
    if arguments.out:
        from analysis.publishing.embeds import pictures
        from analysis.publishing.prefetch import prefetching_figures

        out = OutputFolder(arguments.out)
        with out.being_updated():
            with prefetching_figures(start_now=bool(request.target)) as prefetch:
                results = with_maths_checked(compute(project, request, prefetch))
            figures = {f"figures/{n}": svg for n, svg in pictures(results.parts.values()).items()}
            out.publish(exports.side_files(results) | figures, exports.stamp(results))
        log.info(f"Saved the figures, tables and answers.json in {out.path}")
    else:
        results = with_maths_checked(compute(project, request))
    print(exports.answers_json(results) if arguments.json else terminal.tables(results))


def request_of(arguments: Namespace) -> Request:
    given = arguments.data, arguments.only, arguments.target, arguments.test
    return Request(*given, predict=arguments.predict)
