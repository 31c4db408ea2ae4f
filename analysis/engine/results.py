"""The results of a run: each part that was asked for, computed from the data at hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from analysis.engine import sample
from analysis.engine.edition import changed_since, find_issued, setting_digests
from analysis.engine.loader import running_code_of
from analysis.engine.outcome import Outcome
from analysis.engine.part import Part
from analysis.engine.running import PartRun, run_part
from analysis.engine.settings import Settings
from analysis.engine.templates import COMMON, Templates
from analysis.errors import Problem
from analysis.exhibits.checks import Caution, Check, Derivation
from analysis.formats import joined, quoted
from analysis.inputs.sources import InputRecord, Source, pick
from analysis.progress import log
from analysis.project.layout import Project


@dataclass(frozen=True)
class Results:
    project: Project
    known: Mapping[str, Part]
    settings: Settings
    runs: Mapping[str, PartRun]  # This holds the parts that are shown, and those that they use.
    shown: tuple[str, ...]  # These are the parts of the report, with their data or without.
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Each needs these files.
    sample: bool = False  # No data was given, so a sample stands in.
    generated: bool = False  # The data was written by `workings sample`.
    name: str = ""  # The first page calls issued or generated data by this.
    caution: Caution | None = None  # The settings differ from those that the data was issued with.
    is_main: bool = True  # It is the project's own report, not a hand-in or a study of one table.
    is_hand_in: bool = False  # It leaves out the blocks for going further.
    derivations: tuple[Derivation, ...] = ()  # They are known once the templates are filled.
    on_run: Callable[[PartRun], None] | None = None  # It gets each part, before the next one runs.

    @property
    def parts(self) -> dict[str, PartRun]:
        return {name: self.runs[name] for name in self.shown if name in self.runs}

    @property
    def topics(self) -> str:
        """What the parts are about, as a title."""
        topics = joined([self.known[name].topic or name.replace("_", " ") for name in self.shown])
        return topics[:1].upper() + topics[1:]

    @property
    def has_target(self) -> bool:
        """Whether this is a study of one table, with a column to predict."""
        return any("target" in run.part.needs for run in self.parts.values())

    @property
    def outcomes(self) -> list[Outcome]:
        return [run.outcome for run in self.parts.values()]

    @property
    def with_dependencies(self) -> dict[str, PartRun]:
        """The parts that are shown and those that they use, each after all that it uses."""
        return {part.name: self.runs[part.name] for part in in_order(list(self.parts), self.known)}

    @property
    def checks(self) -> list[Check]:
        """The checks of the printed steps, and then those that the parts made by other routes."""
        printed = [each.check for each in self.derivations if each.checked]
        return printed + [
            check for each in self.with_dependencies.values() for check in each.outcome.checks
        ]

    @property
    def inputs(self) -> list[InputRecord]:
        """The files that those parts read, each listed once."""
        return list(
            dict.fromkeys(
                f for each in self.with_dependencies.values() for f in each.outcome.inputs
            )
        )

    @property
    def libraries(self) -> set[str]:
        """The names under which the code of those parts imports other people's."""
        return {name for run in self.with_dependencies.values() for name in run.code.libraries}

    @property
    def cautions(self) -> list[dict[str, str]]:
        raised = (
            (name, c) for name, run in self.with_dependencies.items() for c in run.outcome.cautions
        )
        own = [{"part": "", "text": self.caution.text}] if self.caution else []
        return own + [{"part": name, "text": caution.text} for name, caution in raised]

    def only(self, names: Sequence[str]) -> "Results":
        """The results for a hand-in of these parts."""
        shown = tuple(name for name in self.parts if name in names)
        return replace(self, shown=shown, missing={}, is_main=False, is_hand_in=True)


def in_order(names: Sequence[str], known: Mapping[str, Part]) -> list[Part]:
    """These parts and those that they use, each after all that it uses."""
    uses, waiting = {}, list(names)
    for name in waiting:
        uses[name] = known[name].uses
        waiting += [used for used in uses[name] if used not in waiting]
    try:
        return [known[name] for name in TopologicalSorter(uses).static_order()]
    except CycleError as error:
        raise Problem(f"The parts use each other in a circle: {quoted(error.args[1])}.") from None


def run_on_files(results: Results, sources: Sequence[Source], real_only: bool = False) -> Results:
    """Run each part that has its files among `sources`. With no sources, a sample stands in."""
    parts = in_order(results.shown, results.known)
    stands_in = not sources and any(part.sample for part in parts)
    if stands_in and real_only:
        raise Problem(
            "No data was found, and the sample is never handed in. Add the course's files, "
            "or name the parts that need none with --only."
        )
    if stands_in:
        log.warning("No data was found, so this runs on a generated sample.")
        with running_code_of(results.project):
            made = sample.sample_files(parts, results.settings.seed)
        sources = [Source.of_bytes(name, content) for name, content in made.items()]

    # Every part's files are found before any part starts, so that a missing one fails at once.
    files = files_by_part(results, sources)
    used = [source for own in files.values() for source in own.values()]
    if (seed := sample.seed_of(used, sources)) is not None:
        if real_only:
            raise Problem(
                "These files were made by `workings sample`, and a sample is never handed in. "
                f"If your course issued them, delete {sample.MARKER} from the folder."
            )
        results = replace(results, generated=True, name=f"Generated edition, seed {seed}")
    elif (issued := find_issued(sources)) and issued.covers(used):
        results = replace(results, name=f"Edition {issued.edition}")
        now = setting_digests(parts, results.settings, public=True)
        if changed := changed_since(issued.settings, now):
            caution = Caution(macro="other_settings", values={"settings": changed})
            Templates(results.project.files).fill_caution(caution, COMMON)
            log.warning(f"Caution: {caution.text}")
            results = replace(results, caution=caution)
    return _with_runs(replace(results, sample=stands_in), files)


def files_by_part(results: Results, sources: Sequence[Source]) -> dict[str, dict[str, Source]]:
    """The files among `sources` of each part that is shown or used, under their declared names."""
    parts = in_order(results.shown, results.known)
    declared = [name for p in results.known.values() for name in (*p.files, *p.optional_files)]
    read = [source for source in sources if any(map(source.is_called, declared))]
    unread = [source.filename for source in sources if source not in read]
    files = {}
    for part in parts:
        if advice := part.advice and part.advice(unread):
            log.warning(advice)
        # The advice has explained the other files, so none is taken for a misnamed one.
        files[part.name] = _files_of(part, read if advice else sources)
    return files


def run_on_table(
    results: Results,
    tables: Sequence[Source],
    target: str,
    new: Source | None = None,
    asked: Sequence[str] = (),
) -> Results:
    """Run the parts that take a target, on a table and perhaps its test rows and new rows."""
    given = dict(zip(("train", "test"), tables, strict=False)) | ({"predict": new} if new else {})
    parts = in_order(results.shown, results.known)
    files = {part.name: given if "target" in part.needs else {} for part in parts}
    return _with_runs(replace(results, is_main=False), files, target, asked)


def _with_runs(
    results: Results,
    files: Mapping[str, Mapping[str, Source]],
    target: str | None = None,
    asked: Sequence[str] = (),
) -> Results:
    runs: dict[str, PartRun] = {}
    missing: dict[str, tuple[str, ...]] = {}
    for name, own in files.items():
        part = results.known[name]
        lacking = [file for file in part.files if file not in own]
        if lacking := lacking + [file for used in part.uses for file in missing.get(used, ())]:
            missing[name] = tuple(dict.fromkeys(lacking))
            log.warning(f"The {name} part is left out. It needs {', '.join(missing[name])}.")
        else:
            used = {other: runs[other] for other in part.uses}
            runs[name] = run_part(results.project, part, results.settings, own, used, target, asked)
            if results.on_run:
                results.on_run(runs[name])
            for caution in runs[name].outcome.cautions:
                log.warning(f"Caution, in the {name} part: {caution.text}")
    return replace(results, runs=runs, missing=missing)


def _files_of(part: Part, sources: Sequence[Source]) -> dict[str, Source]:
    needed = dict(zip(part.files, pick(sources, part.files), strict=False))
    return needed | {n: s for n in part.optional_files for s in sources if s.is_called(n)}
