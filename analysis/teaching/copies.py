"""One edition's two folders: making their files, and writing them without overwriting any."""

import hashlib
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.core.issued import RECORD, Issued, setting_digests
from analysis.core.marks import Contest, Mark
from analysis.core.project import write_all
from analysis.core.sample import KEY
from analysis.core.store import fingerprint
from analysis.errors import Problem
from analysis.teaching import key
from analysis.teaching.dealing import Dealer
from analysis.teaching.key import MARKING, SHEET, EditionKey
from analysis.teaching.roster import Student

ISSUE = "issue"


@dataclass(frozen=True)
class Copy:
    """One edition: the files of its two folders."""

    key: EditionKey
    record: Issued
    issued: Mapping[str, bytes]
    kept: Mapping[str, bytes]
    unasked: Sequence[str]  # A part has marks for these questions, which the handout lacks.


def make_copy(
    dealer: Dealer, student: Student | None, place: int, questions: Sequence[str]
) -> Copy:
    """One student's edition or, for None, the whole class's. Its sheet has these `questions`."""
    try:
        data, hidden = dealer.files(student.id if student else "")
        found = dealer.marks(data)
    except Problem as fault:
        fault.add_note(f"This happened on the data of {student.id}." if student else "")
        raise
    asked = [each for question in questions for each in found if each.question == question]
    marks = [each for each in asked if isinstance(each, Mark)]
    contests = [each for each in asked if isinstance(each, Contest)]
    own = key.edition_key(student, place, marks, contests)

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in data.items()}
    code = fingerprint(sorted(digests.items()))[:6].upper()
    settings = setting_digests(dealer.parts, dealer.edition.settings, public=True)
    name = f"{code}, for {student.id}" if student else code
    record = Issued(name, dealer.edition.shown, settings, digests)
    last = {RECORD: key.dump(record)}  # A folder that has this file is whole.
    answers = key.sheet(own, [mark.value for mark in marks])
    return Copy(
        own,
        record,
        issued=data | {SHEET: key.sheet(own)} | last,
        kept=hidden | {SHEET: answers, MARKING: key.dump(own, indent=None)} | last,
        unasked=list(dict.fromkeys(m.question for m in found if m.question not in questions)),
    )


def _folders(out: Path, student: Student | None) -> list[Path]:
    return [out / side / (student.id if student else "") for side in (KEY, ISSUE)]


def is_issued(out: Path, student: Student | None) -> bool:
    """Whether both of the edition's folders are whole."""
    return all((folder / RECORD).exists() for folder in _folders(out, student))


def write_copy(out: Path, student: Student | None, copy: Copy) -> None:
    """Write the key first, so that no data is ever out without one."""
    folders = _folders(out, student)
    for folder in (folder for folder in folders if (folder / RECORD).exists()):
        if key.load(Issued, folder / RECORD).files != copy.record.files:
            raise Problem(
                f"The other half of {folder} is missing, and cannot be made again, because the "
                "parts now generate other data. Put it back."
            )
    for folder, files in zip(folders, (copy.kept, copy.issued), strict=True):
        if not (folder / RECORD).exists():
            write_new(folder, files)


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Move whole files into place, in their order. One that is there already stays as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".workings-", dir=folder) as drafts:
        write_all(Path(drafts), files)
        for name, content in files.items():
            if not os.path.lexists(folder / name):
                Path(drafts, name).replace(folder / name)
            elif (folder / name).read_bytes() != content:
                raise Problem(f"{folder / name} is in the way, and is left alone. Move it.")
