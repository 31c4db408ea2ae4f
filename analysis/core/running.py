"""Running one part, or recalling its result. It is handed only what it declares."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, chdir
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.core import reads, store
from analysis.core.imports import Code, code_behind
from analysis.core.loader import running_code_of
from analysis.core.outcome import Outcome, outcome_of
from analysis.core.part import OF_DATA, Part
from analysis.core.project import Project
from analysis.core.settings import Settings
from analysis.errors import Problem
from analysis.inputs.sources import Source
from analysis.progress import log

# These modules shape every outcome, so their code is in every key.
SHAPING = [Path(__file__).with_name(f"{name}.py") for name in ("outcome", "data")]


@dataclass(frozen=True)
class Solved:
    """A part's outcome, with all that it was made from."""

    part: Part
    key: str
    code: Code
    files: Mapping[str, Source]  # These are the declared files, under the declared names.
    opened: tuple[Path, ...]  # These are the files that the part opened for itself.
    outcome: Outcome


# Each of these is told of a part as soon as it is solved, while later parts have yet to run.
listeners: list[Callable[[Solved], None]] = []


def solve(
    project: Project,
    part: Part,
    settings: Settings,
    files: Mapping[str, Source],
    used: Mapping[str, Solved],
    target: str | None = None,
    asked: Sequence[str] = (),
) -> Solved:
    """The part's outcome. Raises Problem if the part fails, or if one of its checks does."""
    program = _program(project, part)
    code = code_behind([part.file, *SHAPING, *filter(None, [program])], project.code_folders)
    own = settings.by_part[part.name]
    supplied = {"seed": settings.seed, "target": target, "program": program}
    supplied["asked_as"] = part.name_among(asked)
    given = {name: supplied[name] for name in part.needs if name in supplied}
    key = store.fingerprint(
        part.name,
        store.fingerprint_of_code(code),
        given | dict(own),
        [(name, source.name, source.sha256) for name, source in files.items()],
        [solved.key for solved in used.values()],
        project.owns(part.file) and project.root,  # The paths that it opens may be relative.
    )

    def compute() -> tuple[Outcome, dict[Path, str]]:
        log.info(f"Computing the {part.name} part")
        results = {name: deepcopy(solved.outcome.result) for name, solved in used.items()}
        outcome, opened = _run(project, part, given | results, own, files)
        own_code = [source for file, source in code.files.items() if project.owns(file)]
        named = reads.named_in(own_code, project.root or Path())
        return outcome, reads.digests({*opened, *named, *part.read_on_import})

    with running_code_of(project):
        outcome, opened = store.remember(key, compute, lambda old: old[1] == reads.digests(old[1]))
    for check in outcome.checks:
        if not check.passed:
            raise Problem(
                f"{project.relative(part.file)}: A check of {check.question} failed: {check.claim} "
                f"(discrepancy {check.discrepancy:.3g}, allowed {check.tolerance:g})."
            )
    solved = Solved(part, store.fingerprint(key, opened), code, files, tuple(opened), outcome)
    for tell in listeners:
        tell(solved)
    return solved


def data_of(files: Mapping[str, Source], settings: Mapping[str, Any]) -> Any:
    """What a part with these files and settings gets as its `data`."""
    from analysis.core.data import Data  # The reader is slow to load.

    return Data(files, *(settings[name] for name in OF_DATA))


def _program(project: Project, part: Part) -> Path | None:
    file = project.root / part.program if project.root and part.program else None
    return file if file and file.is_file() else None


def _run(
    project: Project,
    part: Part,
    arguments: dict[str, Any],
    settings: Mapping[str, Any],
    files: Mapping[str, Source],
) -> tuple[Outcome, set[Path]]:
    arguments |= {name: settings[name] for name in part.settings}
    if "data" in part.needs:
        arguments["data"] = data_of(files, settings)
    opened: set[Path] = set()
    with ExitStack() as surroundings:
        if project.root and (project.owns(part.file) or arguments.get("program")):
            from analysis.core.style import house_style

            surroundings.enter_context(house_style())
            surroundings.enter_context(chdir(project.root))
            opened = surroundings.enter_context(reads.watching())
        outcome = outcome_of(part, part(**arguments))
    if "data" in part.needs and (sheets := list(arguments["data"].sheets.values())):
        arguments["data"].refuse_unmatched(sheets)
        outcome = replace(outcome, inputs=[*outcome.inputs, *(sheet.record for sheet in sheets)])
    return outcome, opened
