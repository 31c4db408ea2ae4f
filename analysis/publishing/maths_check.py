"""Checking the maths that a report prints, with the values of each part's run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.engine import cache
from analysis.engine.loader import running_code_of
from analysis.engine.results import Results
from analysis.engine.templates import SYMBOLS
from analysis.errors import Problem
from analysis.exhibits.checks import Derivation
from analysis.files import PACKAGE
from analysis.formats import joined
from analysis.markdown import divs, source_line
from analysis.progress import tracked
from analysis.project.layout import DOCUMENT, TEMPLATES
from analysis.publishing.draft import Draft

if TYPE_CHECKING:
    from analysis.maths import Formula

# Each file has its record, and the offset and message of each fault.
Findings = dict[str, tuple[Derivation, list[tuple[int, str]]]]
# Only a text with such a comment asks to be checked, so no other needs to be filled here.
MAY_ASK = re.compile(r"<!--\s*(given|assume|argued|means|from the run|check maths)", re.IGNORECASE)
# The keys are the checker's words.
SOURCES = {"run": "computed examples", "drawn": "random values"}
MOST_VERDICTS = 2000
DELIMITERS = re.compile(r"^(\$\$|\\\[)|(\$\$|\\\])(\{#.*)?$")


def with_maths_checked(results: Results) -> Results:
    """The results with a record of the checked steps. Raises Problem at any that are false."""
    draft = Draft(results)
    derivations, faults = check_maths(draft, [name for name, _ in draft.shown()])
    if faults:
        raise Problem("\n".join(faults))
    return replace(results, derivations=tuple(derivations))


def check_maths(draft: Draft, templates: Sequence[str]) -> tuple[list[Derivation], list[str]]:
    """What was checked in these templates and in report.qmd, and a message for each fault."""
    sections = {f"{TEMPLATES}/{name}.md": section for name, section in draft.shown()}
    derivations, faults = [], []
    for part, texts in tracked(list(_texts(draft, templates)), "Checking the maths"):
        for file, (derivation, false_steps) in _findings(draft.results, part, texts).items():
            source = draft.results.project.files[file].decode("utf-8-sig", "replace")
            for offset, message in false_steps:
                faults.append(f"{file}, line {source_line(source, texts[file], offset)}: {message}")
            question = sections[file].id if file in sections else ""
            derivations.append(replace(derivation, question=question or part))
    return derivations, faults


def _texts(draft: Draft, templates: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The texts that ask to be checked, by file. Those of one folder share their symbols."""
    folders: dict[str, dict[str, str]] = {}
    for name in dict.fromkeys(templates):
        folder = name.partition("/")[0]
        with suppress(Problem):  # Whoever shows the template reports that it cannot be filled.
            text = draft.filled(name) if MAY_ASK.search(draft.templates.sources[name]) else ""
            # A part that lacks its data has a notice in place of its text.
            if MAY_ASK.search(text):
                folders.setdefault(folder, {})[f"{TEMPLATES}/{name}.md"] = text
    for folder, texts in folders.items():
        declared = draft.templates.sources.get(f"{folder}/{SYMBOLS}")
        yield folder, ({f"{TEMPLATES}/{folder}/{SYMBOLS}.md": declared} if declared else {}) | texts
    if MAY_ASK.search(draft.own_text):
        yield DOCUMENT, {DOCUMENT: draft.own_text}


def _findings(results: Results, part: str, texts: Mapping[str, str]) -> Findings:
    run, seed = results.runs.get(part), results.settings.seed
    # A symbol may be a function, and only a cached part promises what its functions return.
    values = (run.key, run.run_id) if run and run.outcome.symbols else ()
    basis = cache.fingerprint(_checker(), part, values, seed)

    def check() -> Findings:
        from analysis import maths

        # An edit leaves most of the steps as they were.
        verdicts = cache.get(basis, "wording") or {}
        try:
            formulas = maths.check(texts, run.outcome.symbols if run else (), seed, verdicts)
        except ValueError as error:
            raise Problem(f"The symbols of the {part} part cannot be used: {error}") from error
        cache.put(basis, dict(list(verdicts.items())[-MOST_VERDICTS:]), "wording")
        by_file = {file: [each for each in formulas if each.text == file] for file in texts}
        return {
            file: (
                _derivation(own, texts[file], results.is_hand_in),
                [(s.offset, s.message) for f in own for s in f.faults],
            )
            for file, own in by_file.items()
            if own
        }

    with running_code_of(results.project):
        key = cache.fingerprint(basis, texts, results.is_hand_in)
        return cache.get_or_compute(key, check, section="wording")


@lru_cache
def _checker() -> str:
    files = [Path(__file__), *sorted((PACKAGE / "maths").rglob("*.*"))]
    return cache.fingerprint_of_code(f.read_bytes() for f in files if f.suffix in (".py", ".lark"))


def _derivation(formulas: "Sequence[Formula]", text: str, is_hand_in: bool) -> Derivation:
    """A hand-in does not count the steps of the blocks for going further."""
    omitted = [div for div in divs(text) if is_hand_in and "further" in div.classes]
    printed = (f for f in formulas if not any(div.start < f.start < div.end for div in omitted))
    steps = [step for formula in printed for step in formula.steps]
    checked = [step for step in steps if step.status == "checked"]
    ticked = (
        DELIMITERS.sub("", "".join(text[formula.start : formula.end].split()))
        for formula in formulas
        if formula.kind == "displayed"
        and {"checked"} <= {step.status for step in formula.steps} <= {"checked", "definition"}
    )
    return Derivation(
        question="",
        checked=len(checked),
        on=joined([words for mark, words in SOURCES.items() if any(mark in s.on for s in checked)])
        or "the numbers as printed",
        discrepancy=max((step.discrepancy for step in checked), default=0.0),
        argued=sum(step.status == "argued" for step in steps),
        ticked=tuple(ticked),
    )
