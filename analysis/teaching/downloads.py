"""Matches the files in a course site's download to students. It never merges two people's work."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

import yaml

from analysis.errors import Problem
from analysis.inputs.sources import Source
from analysis.teaching.archives import DEEPEST, files_under, is_archive, members
from analysis.teaching.names import NameIndex
from analysis.teaching.ownership import Claims, DownloadEntry, claims_of, students_named_in
from analysis.teaching.roster import Student
from analysis.teaching.sites import Site, Upload, parse_uploads

GRADESCOPE = "submission_metadata.yml"
BRIGHTSPACE_INDEX = "index.html"
OWN_FILE = re.compile(r"(?i)answers?\.|submission\.")


@dataclass(frozen=True)
class Work:
    """All that one student handed in."""

    entries: Sequence[DownloadEntry]
    group: Sequence[str]  # These students handed it in together. The student is among them.

    @property
    def uploads(self) -> list[list[Source]]:
        """The files of each upload, the latest first. Files with no time count as the latest."""
        by_time: dict[tuple[bool, datetime], list[Source]] = defaultdict(list)
        for entry in self.entries:
            by_time[_when(entry.upload or self.latest)] += entry.files
        return [by_time[time] for time in sorted(by_time, reverse=True)]

    @property
    def latest(self) -> Upload | None:
        return max(
            (entry.upload for entry in self.entries if entry.upload), key=_when, default=None
        )


@dataclass(frozen=True)
class Download:
    students: Sequence[Student]
    work: Mapping[str, Work]
    unmatched: Sequence[str]  # These files are not certainly any one student's or group's.


def match_download(
    path: Path, students: Sequence[Student], excluding: Sequence[Path] = ()
) -> Download:
    """Give each file at `path` to its student. With no `students`, the names give the ids.

    The folders in `excluding` hold no one's work, even if they lie inside `path`.
    """
    if not path.exists():
        raise Problem(f"{path} does not exist.")
    ours = {folder.resolve() for folder in excluding} - {path.resolve()}
    files = [f for f in files_under(path) if ours.isdisjoint((path.resolve() / f.name).parents)]
    entries = list(_entries(files, 0, NameIndex(students) if students else None))
    if not students:
        named = {each.id.casefold(): each for entry in entries for each in students_named_in(entry)}
        students = sorted(named.values(), key=lambda student: student.id)

    by_uploader = defaultdict(list)
    for at, entry in enumerate(entries):
        by_uploader[entry.upload.uploader if entry.upload else (str(at),)].append(entry)
    index, claimed = NameIndex(students), defaultdict(list)
    for own in by_uploader.values():
        for id in (claims := claims_of(own, index)):
            claimed[id].append((own, claims))
    work = {id: found for id in claimed if (found := _work_of(id, claimed[id]))}
    matched = {file.name for each in work.values() for e in each.entries for file in e.files}
    unmatched = [f.name for entry in entries for f in entry.files if f.name not in matched]
    return Download(students, work, unmatched)


def _when(upload: Upload | None) -> tuple[bool, datetime]:
    return (upload.is_late, upload.time or datetime.min) if upload else (False, datetime.min)


def _work_of(id: str, claimed: Sequence[tuple[Sequence[DownloadEntry], Claims]]) -> Work | None:
    """Only one of a site's uploaders can be this student. If two tie, neither is taken."""
    from_site = [(entries, claims) for entries, claims in claimed if entries[0].upload]
    strongest = max((claims[id] for _, claims in from_site), default=None)
    kept = [(entries, claims) for entries, claims in from_site if claims[id] == strongest]
    kept = kept if len(kept) == 1 else []
    kept += [(entries, claims) for entries, claims in claimed if not entries[0].upload]
    group = sorted({member for _, claims in kept for member in claims})
    return Work([entry for entries, _ in kept for entry in entries], group) if kept else None


def _entries(
    files: Sequence[Source], depth: int, index: NameIndex | None
) -> Iterator[DownloadEntry]:
    """The entries at this depth of the paths, or deeper if they only wrap a class's work."""
    by_name = _by_name(files, depth)
    submitters = _submitters(by_name.pop(GRADESCOPE, []))
    uploads = parse_uploads(by_name)
    if any(upload.site is Site.BRIGHTSPACE for upload in uploads.values()):
        by_name.pop(BRIGHTSPACE_INDEX, None)
    for name, own in by_name.items():
        entry = DownloadEntry(name, own, uploads.get(name), submitters.get(name, ()))
        inside = _class_inside(entry, depth + 1, index, is_alone=len(by_name) == 1)
        yield from _entries(inside, depth + 1, index) if inside else [entry]


def _class_inside(
    entry: DownloadEntry, depth: int, index: NameIndex | None, is_alone: bool
) -> Sequence[Source]:
    """A download often comes inside one more folder or zip, or has a folder for each section."""
    if entry.upload or entry.submitters:
        return []
    if index and index.with_own_id(entry.stem) and not is_alone:
        return []
    inside = [file for file in entry.files if len(PurePosixPath(file.name).parts) > depth]
    is_no_ones = index and not claims_of([entry], index) and (inside or is_alone)
    if not inside and is_archive(entry.files[0]) and depth <= DEEPEST + 1:
        with suppress(Problem):  # It may be one student's, whose row then tells of it.
            inside = members(entry.files[0])
    if is_no_ones or not inside:
        return inside
    names = _by_name(inside, depth).keys() - {BRIGHTSPACE_INDEX}
    if GRADESCOPE in names or len(parse_uploads(names)) == len(names) > 0:
        return inside
    if any(map(OWN_FILE.match, names)) or not (index or is_alone):
        return []
    entries = _entries(inside, depth, index)
    owners = (
        claims_of([e], index) if index else [s.id for s in students_named_in(e)] for e in entries
    )
    return inside if len(set[str]().union(*owners)) > 1 else []


def _by_name(files: Sequence[Source], depth: int) -> dict[str, list[Source]]:
    entries = defaultdict(list)
    for file in files:
        entries[PurePosixPath(file.name).parts[depth]].append(file)
    return entries


def _submitters(metadata: Sequence[Source]) -> dict[str, list[list[str]]]:
    """Gradescope lists the id, e-mail address and name of each person behind a submission."""
    try:
        listed = yaml.load(metadata[0].content, yaml.BaseLoader) if metadata else {}
        return {
            name: [
                [person[key] for key in (":sid", ":email", ":name") if person.get(key)]
                for person in about[":submitters"]
            ]
            for name, about in listed.items()
        }
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        raise Problem(
            f"{metadata[0].name} is not as Gradescope writes it. Export it again."
        ) from None
