"""The results of a run: each part that was asked for, computed from the data at hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from analysis.engine import sample
from analysis.engine.edition import find_issued, setting_digests
from analysis.engine.loader import running_code_of
from analysis.engine.outcome import Outcome
from analysis.engine.part import Part
from analysis.engine.running import Solved, solve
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
    solved: Mapping[str, Solved]  # This holds the parts that are shown, and those that they use.
    shown: tuple[str, ...]  # These are the parts of the report, with their data or without.
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Each needs these files.
    sample: bool = False  # No data was given, so a sample stands in.
    generated: bool = False  # The data was written by `workings sample`.
    name: str = ""  # The first page calls issued or generated data by this.
    caution: Caution | None = None  # The settings differ from those that the data was issued with.
    is_main: bool = True  # It is the project's own report, not a hand-in or a study of one table.
    derivations: tuple[Derivation, ...] = ()  # They are known once the templates are filled.
    on_run: Callable[[Solved], None] | None = None  # It gets each part, before the next one runs.

    @property
    def parts(self) -> dict[str, Solved]:
        return {name: self.solved[name] for name in self.shown if name in self.solved}

    @property
    def topics(self) -> str:
        """What the parts are about, as a title."""
        topics = joined([self.known[name].topic or name.replace("_", " ") for name in self.shown])
        return topics[:1].upper() + topics[1:]

    @property
    def has_target(self) -> bool:
        """Whether this is a study of one table, with a column to predict."""
        return any("target" in solved.part.needs for solved in self.parts.values())

    @property
    def outcomes(self) -> list[Outcome]:
        return [solved.outcome for solved in self.parts.values()]

    @property
    def behind(self) -> dict[str, Solved]:
        """The parts that are shown and those that they use, each after all that it uses."""
        return {
            part.name: self.solved[part.name] for part in in_order(list(self.parts), self.known)
        }

    @property
    def checks(self) -> list[Check]:
        """The checks of the printed steps, and then those that the parts made by other routes."""
        printed = [each.check for each in self.derivations if each.checked]
        return printed + [check for each in self.behind.values() for check in each.outcome.checks]

    @property
    def inputs(self) -> list[InputRecord]:
        """The files that those parts read, each listed once."""
        return list(dict.fromkeys(f for each in self.behind.values() for f in each.outcome.inputs))

    @property
    def libraries(self) -> set[str]:
        """The names under which the code of those parts imports other people's."""
        return {name for solved in self.behind.values() for name in solved.code.libraries}

    @property
    def cautions(self) -> list[dict[str, str]]:
        raised = (
            (name, c) for name, solved in self.behind.items() for c in solved.outcome.cautions
        )
        own = [{"part": "", "text": self.caution.text}] if self.caution else []
        return own + [{"part": name, "text": caution.text} for name, caution in raised]

    def only(self, names: Sequence[str]) -> "Results":
        """The edition for a hand-in of these parts."""
        shown = tuple(name for name in self.parts if name in names)
        return replace(self, shown=shown, missing={}, is_main=False)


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


def run_on_files(edition: Results, sources: Sequence[Source], real_only: bool = False) -> Results:
    """Solve each part that has its files among `sources`. With no sources, a sample stands in."""
    parts = in_order(edition.shown, edition.known)
    stands_in = not sources and any(part.sample for part in parts)
    if stands_in and real_only:
        raise Problem(
            "No data was found, and the sample is never handed in. Add the course's files, "
            "or name the parts that need none with --only."
        )
    if stands_in:
        log.warning("No data was found, so this runs on a generated sample.")
        with running_code_of(edition.project):
            made = sample.sample_files(parts, edition.settings.seed)
        sources = [Source.of_bytes(name, content) for name, content in made.items()]

    # Every part's files are found before any part starts, so that a missing one fails at once.
    files = files_by_part(edition, sources)
    used = [source for own in files.values() for source in own.values()]
    if (seed := sample.seed_of(used, sources)) is not None:
        if real_only:
            raise Problem(
                "These files were made by `workings sample`, and a sample is never handed in. "
                f"If your course issued them, delete {sample.MARKER} from the folder."
            )
        edition = replace(edition, generated=True, name=f"Generated edition, seed {seed}")
    elif (issued := find_issued(sources)) and issued.covers(used):
        edition = replace(edition, name=f"Edition {issued.edition}")
        if changed := issued.changed(setting_digests(parts, edition.settings, public=True)):
            caution = Caution(macro="other_settings", values={"settings": changed})
            Templates(edition.project.files).word(caution, COMMON)
            log.warning(f"Caution: {caution.text}")
            edition = replace(edition, caution=caution)
    return _solved(replace(edition, sample=stands_in), files)


def files_by_part(edition: Results, sources: Sequence[Source]) -> dict[str, dict[str, Source]]:
    """The files among `sources` of each part that is shown or used, under their declared names."""
    parts = in_order(edition.shown, edition.known)
    declared = [name for p in edition.known.values() for name in (*p.files, *p.optional_files)]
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
    edition: Results,
    tables: Sequence[Source],
    target: str,
    new: Source | None = None,
    asked: Sequence[str] = (),
) -> Results:
    """Solve the parts that take a target, on a table and perhaps its test rows and new rows."""
    given = dict(zip(("train", "test"), tables, strict=False)) | ({"predict": new} if new else {})
    parts = in_order(edition.shown, edition.known)
    files = {part.name: given if "target" in part.needs else {} for part in parts}
    return _solved(replace(edition, is_main=False), files, target, asked)


def _solved(
    edition: Results,
    files: Mapping[str, Mapping[str, Source]],
    target: str | None = None,
    asked: Sequence[str] = (),
) -> Results:
    solved: dict[str, Solved] = {}
    missing: dict[str, tuple[str, ...]] = {}
    for name, own in files.items():
        part = edition.known[name]
        lacking = [file for file in part.files if file not in own]
        if lacking := lacking + [file for used in part.uses for file in missing.get(used, ())]:
            missing[name] = tuple(dict.fromkeys(lacking))
            log.warning(f"The {name} part is left out. It needs {', '.join(missing[name])}.")
        else:
            used = {other: solved[other] for other in part.uses}
            solved[name] = solve(edition.project, part, edition.settings, own, used, target, asked)
            if edition.on_run:
                edition.on_run(solved[name])
            for caution in solved[name].outcome.cautions:
                log.warning(f"Caution, in the {name} part: {caution.text}")
    return replace(edition, solved=solved, missing=missing)


def _files_of(part: Part, sources: Sequence[Source]) -> dict[str, Source]:
    needed = dict(zip(part.files, pick(sources, part.files), strict=False))
    return needed | {n: s for n in part.optional_files for s in sources if s.is_called(n)}
