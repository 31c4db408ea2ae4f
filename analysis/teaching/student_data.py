"""Generating each student's data, and the values that can be marked on it."""

import hmac
import inspect
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from analysis.engine import cache, sample
from analysis.engine.loader import running_code_of
from analysis.engine.part import Part, Sampler
from analysis.engine.results import Results, files_by_part, in_order, run_on_files
from analysis.engine.running import data_of
from analysis.errors import Problem
from analysis.exhibits.marks import Contest, Lazy, Mark, Value
from analysis.formats import joined
from analysis.inputs.sources import Source
from analysis.progress import log
from analysis.teaching.key import ClassKey

Given = Mapping[str, Mapping[str, Source]]  # Each part has its files, by their declared names.


def given_files(results: Results, sources: Sequence[Source]) -> tuple[Results, Given]:
    """The parts that can be issued, and the instructor's files for them.

    With no data at all, a part that has a sample gets no files here, and generates its own.
    """
    given, lacking = files_by_part(results, sources), set()
    for part in in_order(results.shown, results.known):
        own = given[part.name]
        is_generated = not sources
        if part.hidden and sample.seed_of(own.values(), sources) is not None:
            log.warning(
                f"The {part.name} part gets new data, because a student who tried the seed of "
                f"these generated files could make {joined(part.hidden)} again."
            )
            own.clear()
            is_generated = True
        if own:
            own |= {name: s for name in part.hidden for s in sources if s.is_called(name)}
        if not (is_generated and part.sample) and (
            needed := [f for f in part.files if f not in own]
        ):
            log.warning(f"The {part.name} part is left out. It needs {', '.join(needed)}.")
            lacking.add(part.name)
        elif lacking & {*part.uses}:
            log.warning(f"The {part.name} part is left out, with the part that it uses.")
            lacking.add(part.name)
    if not (shown := tuple(name for name in results.shown if name not in lacking)):
        raise Problem("No part has its data, so there is nothing to issue.")
    kept = in_order(shown, results.known)
    return replace(results, shown=shown), {part.name: given[part.name] for part in kept}


@dataclass(frozen=True)
class StudentData:
    """Makes the editions of one class. The same secret always gives the same files."""

    results: Results
    given: Given
    secret: str
    has_roster: bool
    key_format: int = ClassKey.format

    @property
    def parts(self) -> list[Part]:
        """The parts that are issued, and those that they use."""
        return [self.results.known[name] for name in self.given]

    @property
    def alike_for_all(self) -> list[Part]:
        """The parts whose data cannot be varied, though there is a roster."""
        return [p for p in self.parts if self.has_roster and self.given[p.name] and not p.deal]

    def files(self, student: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """The files that this student is issued, and those that are hidden from them."""
        made: dict[str, bytes] = {}
        streams: dict[str, Part] = {}  # Each file has the part from whose stream it was drawn.
        purpose = f"student {student.casefold()}"
        with running_code_of(self.results.project):
            for part, sampler in self._samplers:
                files = sample.drawn(sampler, self._seed(part, purpose))
                # Parts that make the same file must draw alike, or their other files would not fit.
                if (first := next((streams[n] for n in files if n in streams), part)) is not part:
                    files = sample.drawn(sampler, self._seed(first, purpose))
                made |= files
                streams |= dict.fromkeys(files, first)
        hidden = {
            file.name: made.pop(file.name)
            for file in _as_sources(made)
            if any(file.is_called(name) for part in self.parts for name in part.hidden)
        }
        return made, hidden

    def run_parts(self, files: Mapping[str, bytes], names: Sequence[str]) -> Results:
        """These parts, run on one student's files."""
        # A class's results would evict all of the instructor's own from the cache.
        with cache.disabled(), _quietly():
            return run_on_files(replace(self.results, shown=tuple(names)), _as_sources(files))

    def marks(self, files: Mapping[str, bytes], diagnose: bool = False) -> list[Mark | Contest]:
        """All that the parts say can be marked, on one student's files.

        Deferred values are worked out to `diagnose`, or if a convention is accepted.
        """
        results, found = self.results, []
        markers = {name: mark for name in results.shown if (mark := results.known[name].marks)}
        named = {name: inspect.signature(mark).parameters for name, mark in markers.items()}
        runs = self.run_parts(files, [name for name in markers if "result" in named[name]]).runs
        with _quietly():
            own = files_by_part(results, _as_sources(files))
        for name, marker in markers.items():
            supplied = {"seed": results.settings.seed}
            if "result" in named[name]:
                supplied["result"] = runs[name].outcome.result
            if "data" in named[name]:
                supplied["data"] = data_of(own[name], results.settings.by_part[name])
            with running_code_of(results.project):
                found += list(marker(**{n: supplied[n] for n in supplied if n in named[name]}))
            if not all(isinstance(each, Mark | Contest) for each in found):
                raise Problem(
                    f"The `marks` of the {name} part must return a list of `analysis.mark(…)` "
                    "and `analysis.contest(…)`."
                )
        is_accepting = bool(results.settings.marking.accept)
        with running_code_of(results.project):
            return _worked_out(found, is_accepting) if diagnose or is_accepting else found

    def _seed(self, part: Part, purpose: str) -> int:
        """No seed tells anything about another, or about the secret."""
        message = purpose if self.key_format == 1 else f"{part.name} {purpose}"
        return int(hmac.new(self.secret.encode(), message.encode(), "sha256").hexdigest(), 16)

    @cached_property
    def _samplers(self) -> list[tuple[Part, Sampler]]:
        """Where parts share a file, the one that deals it comes last and so has its way."""
        return [(p, self._sampler(p)) for p in sorted(self.parts, key=lambda p: bool(p.deal))]

    def _sampler(self, part: Part) -> Sampler:
        files = self.given[part.name]
        if part.sample and not files:
            if not part.deal:
                return part.sample
            made = sample.drawn(part.sample, self._seed(part, "class"))
            files = {name: Source.of_bytes(name, content) for name, content in made.items()}
        if part.deal and (self.has_roster or part.hidden):
            data = data_of(files, self.results.settings.by_part[part.name])
            return part.deal(data, np.random.default_rng(self._seed(part, "deal")))
        if absent := [name for name in part.hidden if name not in files]:
            raise Problem(f"The key of the {part.name} part needs {joined(absent)} in the data.")
        return lambda rng: {_plain_name(name, file): file.content for name, file in files.items()}


def _worked_out(found: Sequence[Mark | Contest], every_convention: bool) -> list[Mark | Contest]:
    """The values that a part has chosen for finding mistakes will show another convention too."""
    marks = [each for each in found if isinstance(each, Mark)]
    with_slips = {mark.question for mark in marks if mark.slips}

    def values(given: Mapping[str, Value] | Lazy, is_wanted: bool = True) -> Mapping[str, Value]:
        return (given() if is_wanted else {}) if callable(given) else given

    def worked_out(mark: Mark) -> Mark:
        is_wanted = every_convention or bool(mark.slips) or mark.question not in with_slips
        conventions = values(mark.conventions, is_wanted)
        return replace(mark, slips=values(mark.slips), conventions=conventions)

    return [worked_out(each) if isinstance(each, Mark) else each for each in found]


def _plain_name(declared: str, file: Source) -> str:
    """A table keeps its format, but it is no longer compressed."""
    return PurePosixPath(declared).with_suffix(file.suffix).name if file.is_table else file.filename


def _as_sources(files: Mapping[str, bytes]) -> list[Source]:
    return [Source.of_bytes(name, content) for name, content in files.items()]


@contextmanager
def _quietly() -> Iterator[None]:
    """What a part says as it runs would be said again for every student."""
    level = log.level
    log.setLevel(logging.ERROR if level != logging.DEBUG else level)
    try:
        yield
    finally:
        log.setLevel(level)
