"""Matches the files in a course site's download to students. It never merges two people's work."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from functools import partial
from pathlib import Path, PurePosixPath

import yaml

from analysis.engine.edition import find_issued
from analysis.errors import Problem
from analysis.formats import printable
from analysis.inputs.sources import Source
from analysis.teaching.archives import DEEPEST, files_under, is_archive, members, unzip_all
from analysis.teaching.names import NameIndex, may_be_called
from analysis.teaching.roster import Student
from analysis.teaching.sites import Site, Upload, original_name, parse_uploads

GRADESCOPE = "submission_metadata.yml"
BRIGHTSPACE_INDEX = "index.html"
OUR_WORDS = re.compile(r"(?i)[ _-]+(answers|submission)$|^(answers|submission)[ _-]+(?=\D)")
OWN_FILE = re.compile(r"(?i)answers?\.|submission\.")
COPY_MARK = re.compile(r" ?\(\d+\)$|( -)? [Cc]opy( \d+)?$")


class Evidence(IntEnum):
    """What ties some work to a student, from the weakest to the strongest."""

    GROUP = 1
    NAME = 2  # The course site gives a name that fits the student.
    OWN_FILES = 3  # The student's id is in the name that they gave a file, or in edition.json.
    SITE_ID = 4


Claims = Mapping[str, Evidence]  # These are the students whose work it may be, by id.


@dataclass(frozen=True)
class DownloadEntry:
    """A file or folder at the top of the download."""

    name: str
    files: Sequence[Source]
    upload: Upload | None = None
    submitters: Sequence[Sequence[str]] = ()  # Gradescope gives each one's id, address and name.

    @property
    def stem(self) -> str:
        is_file = self.files[0].filename == self.name and len(self.files) == 1
        return PurePosixPath(self.name).stem if is_file else self.name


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
        named = {each.id.casefold(): each for entry in entries for each in _named_in(entry)}
        students = sorted(named.values(), key=lambda student: student.id)

    by_uploader = defaultdict(list)
    for at, entry in enumerate(entries):
        by_uploader[entry.upload.uploader if entry.upload else (str(at),)].append(entry)
    index, claimed = NameIndex(students), defaultdict(list)
    for own in by_uploader.values():
        for id in (claims := _claims(own, index)):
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


def _claims(entries: Sequence[DownloadEntry], index: NameIndex) -> Claims:
    """The student or the group that these entries of one uploader are from."""
    entry = entries[0]
    if entry.upload:
        return _claims_of_upload(entry.upload, entries, index)
    if entry.submitters:
        owners = [_one(_agreed(map(index.called, names))) for names in entry.submitters]
    else:
        owners = [_one(_by_file_name(entry.stem, index))]
    return dict.fromkeys(filter(None, owners), Evidence.OWN_FILES)


def _claims_of_upload(upload: Upload, entries: Sequence[DownloadEntry], index: NameIndex) -> Claims:
    """The site's id decides. If the roster has no such ids, the name and the files do."""
    has_site_ids = upload.site in index.sites and not upload.ids[0].startswith("anon_")
    find = partial(index.with_site_id, upload.site) if has_site_ids else index.with_id
    owner = _one(next(filter(None, map(find, upload.ids)), set()))
    if group := _claims_of_group(upload, owner, index):
        return group

    named = index.called(upload.ids[-1] if upload.site is Site.BLACKBOARD else upload.name)
    # Any other id may agree with the site's by chance, and so may a group's on Moodle.
    if owner and (upload.site is Site.CANVAS or may_be_called(index.students[owner], upload.name)):
        is_contradicted = named and owner not in named and not has_site_ids
        return {} if is_contradicted else {owner: Evidence.SITE_ID}
    if has_site_ids:
        return {}
    possible = named or {id for id, s in index.students.items() if may_be_called(s, upload.name)}
    if upload.site is not Site.BLACKBOARD and (shown := _one(_shown_by(entries, index) & possible)):
        return {shown: Evidence.OWN_FILES}
    return dict.fromkeys(named, Evidence.NAME) if len(named) == 1 else {}


def _claims_of_group(upload: Upload, owner: str, index: NameIndex) -> Claims:
    """The members of the roster's group that the upload names, if it names one."""
    if upload.site is Site.BLACKBOARD:
        readings = [] if owner else [(id, "") for id in upload.ids]
    else:  # Moodle and Brightspace may put a hyphen and a member's name after the group's.
        cuts = [len(upload.name), *(hyphen.start() for hyphen in re.finditer("-", upload.name))]
        readings = [(upload.name[:cut], upload.name[cut:]) for cut in sorted(cuts, reverse=True)]
    for name, member in readings:
        if group := index.in_group(name):
            own = group & (({owner} & group or index.called(member)) if member else set())
            return dict.fromkeys(group, Evidence.GROUP) | dict.fromkeys(own, Evidence.NAME)
    return {}


def _shown_by(entries: Sequence[DownloadEntry], index: NameIndex) -> set[str]:
    """The students whom an uploader's own file names and edition.json point to."""
    files = [file for entry in entries for file in entry.files]
    names = [PurePosixPath(original_name(file.filename)) for file in files]
    found = [index.mentioned(COPY_MARK.sub("", name.stem)) for name in names]
    found += [index.with_own_id(name.stem) for name in names if name.suffix == ".zip"]
    with suppress(Problem):  # A zip that is too large shows nothing.
        inside = [replace(file, name=original_name(file.filename)) for file in unzip_all(files)[0]]
        if issued := find_issued(inside):
            found.append(index.with_id(issued.edition.partition(", for ")[2]))
    return _agreed(found)


def _by_file_name(stem: str, index: NameIndex) -> set[str]:
    if exact := index.with_own_id(printable(stem)) or index.with_own_id(printable(_bare(stem))):
        return exact
    leading = _bare(stem).partition("_")[0]
    mentioned = index.mentioned(COPY_MARK.sub("", stem))
    return mentioned or (index.with_own_id(leading) if leading.isdigit() else set())


def _bare(stem: str) -> str:
    return OUR_WORDS.sub("", COPY_MARK.sub("", stem))


def _agreed(findings: Iterable[set[str]]) -> set[str]:
    """The students who fit every finding that points to anyone."""
    telling = list(filter(None, findings))
    return set.intersection(*telling) if telling else set()


def _one(ids: set[str]) -> str:
    return next(iter(ids)) if len(ids) == 1 else ""


def _named_in(entry: DownloadEntry) -> list[Student]:
    """The students that an entry's name gives when there is no roster."""
    if upload := entry.upload:
        id = printable(upload.ids[-1])
        return [Student(id, upload.name, site_id=f"{upload.site} {id}")]
    ids = [names[0] for names in entry.submitters if names] or [_bare(entry.stem)]
    return [Student(printable(id)) for id in ids if id]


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
    is_no_ones = index and not _claims([entry], index) and (inside or is_alone)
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
    owners = (_claims([e], index) if index else [s.id for s in _named_in(e)] for e in entries)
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
