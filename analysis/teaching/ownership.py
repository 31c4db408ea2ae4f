"""Whose work one entry of a download is, and how strong the evidence for that is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from pathlib import PurePosixPath

from analysis.engine.edition import find_issued
from analysis.errors import Problem
from analysis.formats import printable
from analysis.inputs.sources import Source
from analysis.teaching.archives import unzip_all
from analysis.teaching.names import NameIndex, may_be_called
from analysis.teaching.roster import Student
from analysis.teaching.sites import Site, Upload, original_name

OUR_WORDS = re.compile(r"(?i)[ _-]+(answers|submission)$|^(answers|submission)[ _-]+(?=\D)")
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


def claims_of(entries: Sequence[DownloadEntry], index: NameIndex) -> Claims:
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
    is_personal = upload.site is Site.CANVAS or (has_site_ids and named)
    if owner and (is_personal or may_be_called(index.students[owner], upload.name)):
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


def students_named_in(entry: DownloadEntry) -> list[Student]:
    """The students that an entry's name gives when there is no roster."""
    if upload := entry.upload:
        id = printable(upload.ids[-1])
        return [Student(id, upload.name, site_id=f"{upload.site} {id}")]
    ids = [names[0] for names in entry.submitters if names] or [_bare(entry.stem)]
    return [Student(printable(id)) for id in ids if id]
