"""Running one part, or taking its result from the cache if it asks to be cached."""

import hashlib
import pickle
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, chdir
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.engine import cache
from analysis.engine.imports import Code, dependencies
from analysis.engine.loader import imported_files, running_code_of
from analysis.engine.outcome import Outcome, outcome_of
from analysis.engine.part import OF_DATA, Part
from analysis.engine.settings import Settings
from analysis.engine.templates import Templates
from analysis.errors import Problem
from analysis.files import is_unchanged
from analysis.inputs.sources import Source
from analysis.progress import log
from analysis.project.layout import Project

# These modules shape every outcome, so their code is in every key.
SHAPING = [Path(__file__).with_name(f"{name}.py") for name in ("outcome", "data")]
SLOW = 3.0  # A part of the user's that takes more seconds than this is worth caching.


@dataclass(frozen=True)
class PartRun:
    """A part's outcome, with all that it was made from."""

    part: Part
    code: Code
    files: Mapping[str, Source]  # These are the declared files, under the declared names.
    outcome: Outcome
    key: str  # It differs whenever the outcome does.
    run_id: str = ""  # An outcome that may not be cached has a random one.


def run_part(
    project: Project,
    part: Part,
    settings: Settings,
    files: Mapping[str, Source],
    used: Mapping[str, PartRun],
    target: str | None = None,
    asked: Sequence[str] = (),
) -> PartRun:
    """The part's outcome. Raises Problem if the part fails, or if one of its checks does."""
    program = _program(project, part)
    code = dependencies([part.file, *SHAPING, *filter(None, [program])], project.code_folders)
    own = settings.by_part[part.name]
    supplied = {"seed": settings.seed, "target": target, "program": program}
    supplied["asked_as"] = part.name_among(asked)
    given = {name: supplied[name] for name in part.needs if name in supplied}
    # A helper may be imported in ways that no scan can see, so all of them count.
    helpers = {file: file.read_bytes() for file in part.helpers if part.cache}
    key = cache.fingerprint(
        part.name,
        cache.fingerprint_of_code((helpers | code.files).values()),
        given | dict(own),
        [(name, source.name, source.sha256) for name, source in files.items()],
        [run.key for run in used.values()],
    )
    # A student's program has made no promise about what it reads.
    is_cached = part.cache and not program and _all_cached(part, used)
    with running_code_of(project):
        outcome = cache.get(key) if is_cached else None
    if outcome is None:
        results = {name: deepcopy(run.outcome.result) for name, run in used.items()}
        outcome = _run(project, part, given | results, own, files)
        if is_cached := is_cached and _ran_as_keyed(part):
            cache.put(key, outcome)
    _refuse_failed_checks(outcome, project.relative(part.file))
    for caution in outcome.cautions:  # The words are not cached, so editing them costs no training.
        if caution.macro:
            Templates(project.files).fill_caution(caution, part.name)
    run = PartRun(part, code, files, outcome, key)
    if not is_cached:
        run = replace(run, key=_key_of_content(key, outcome), run_id=secrets.token_hex())
    return run


def data_of(files: Mapping[str, Source], settings: Mapping[str, Any]) -> Any:
    """What a part with these files and settings gets as its `data`."""
    from analysis.engine.data import Data  # The reader is slow to load.

    return Data(files, *(settings[name] for name in OF_DATA))


def _program(project: Project, part: Part) -> Path | None:
    file = project.root / part.program if project.root and part.program else None
    return file if file and file.is_file() else None


def _all_cached(part: Part, used: Mapping[str, PartRun]) -> bool:
    fresh = [name for name, run in used.items() if run.run_id]
    if fresh:
        log.info(f"The {part.name} part is not cached, because it uses {fresh[0]}, which is not.")
    return not fresh


def _ran_as_keyed(part: Part) -> bool:
    """Whether the key covers all the code that has run, as that code was when it was loaded."""
    if not part.snapshot:
        return True  # The cache itself looks after the package's code.
    if outside := sorted(imported_files() - part.snapshot.keys()):
        log.info(
            f"The {part.name} part is not cached, because {outside[0]} was imported, which is "
            "neither among the project's modules nor in site-packages."
        )
    return not outside and is_unchanged(part.snapshot)


def _key_of_content(key: str, outcome: Outcome) -> str:
    try:
        return cache.fingerprint(key, hashlib.sha256(pickle.dumps(outcome)).digest())
    except Exception:  # The user's objects decide what pickling raises.
        return secrets.token_hex()


def _run(
    project: Project,
    part: Part,
    arguments: dict[str, Any],
    settings: Mapping[str, Any],
    files: Mapping[str, Source],
) -> Outcome:
    log.info(f"Computing the {part.name} part")
    arguments |= {name: settings[name] for name in part.settings}
    if "data" in part.needs:
        arguments["data"] = data_of(files, settings)
    with running_code_of(project), ExitStack() as surroundings:
        if project.root and (project.owns(part.file) or arguments.get("program")):
            from analysis.exhibits.style import house_style

            surroundings.enter_context(house_style())
            surroundings.enter_context(chdir(project.root))
        start = time.monotonic()
        outcome = outcome_of(part, part(**arguments))
    if not part.cache and (seconds := time.monotonic() - start) > SLOW:
        log.info(
            f"The {part.name} part took {seconds:.0f} s. If it depends only on its parameters and "
            "its code, `@analysis.part(cache=True)` keeps its result between runs."
        )
    if data := arguments.get("data"):
        outcome = replace(outcome, inputs=data.records())
    return outcome


def _refuse_failed_checks(outcome: Outcome, file: str) -> None:
    for check in outcome.checks:
        if not check.passed:
            raise Problem(
                f"{file}: A check of {check.question} failed: {check.claim} "
                f"(discrepancy {check.discrepancy:.3g}, allowed {check.tolerance:g})."
            )
