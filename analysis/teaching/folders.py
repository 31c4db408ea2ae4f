"""Writing one edition's issue and key folders, without overwriting any file."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.engine.cache import fingerprint
from analysis.engine.edition import RECORD, Issued, setting_digests
from analysis.engine.sample import KEY
from analysis.errors import Problem
from analysis.exhibits.marks import Contest, Mark
from analysis.files import write_all
from analysis.formats import quoted
from analysis.teaching import key
from analysis.teaching.key import ISSUE, MARKING, SHEET, ClassKey, EditionKey
from analysis.teaching.roster import Student
from analysis.teaching.student_data import StudentData


@dataclass(frozen=True)
class Folders:
    """One edition: the files of its two folders."""

    key: EditionKey
    record: Issued
    issued: Mapping[str, bytes]
    kept: Mapping[str, bytes]
    unasked: Sequence[str]  # A part has marks for these questions, which the handout lacks.


def make_folders(
    student_data: StudentData,
    student: Student | None,
    place: int,
    questions: Sequence[str],
    recorded: Collection[str] = (),
) -> Folders:
    """One student's edition or, for None, the whole class's. Its sheet has these `questions`.

    Its record names only the settings that the class's key has `recorded`, so that a release with
    more settings restores the same files.
    """
    try:
        data, hidden = student_data.files(student.id if student else "")
        found = student_data.marks(data)
    except Problem as fault:
        fault.add_note(f"This happened on the data of {student.id}." if student else "")
        raise
    asked = [each for question in questions for each in found if each.question == question]
    marks = [each for each in asked if isinstance(each, Mark)]
    contests = [each for each in asked if isinstance(each, Contest)]
    own = key.edition_key(student, place, marks, contests)

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in data.items()}
    code = fingerprint(sorted(digests.items()))[:6].upper()
    settings = setting_digests(student_data.parts, student_data.results.settings, public=True)
    settings = {name: digest for name, digest in settings.items() if name in recorded}
    name = f"{code}, for {student.id}" if student else code
    record = Issued(name, student_data.results.shown, settings, digests)
    last = {RECORD: key.dump(record)}  # A folder that has this file is whole.
    return Folders(
        own,
        record,
        issued=data | {SHEET: key.sheet(own, filled=False)} | last,
        kept=hidden
        | {SHEET: key.sheet(own, filled=True), MARKING: key.dump(own, indent=None)}
        | last,
        unasked=list(dict.fromkeys(m.question for m in found if m.question not in questions)),
    )


def refuse_other_choices(made: Folders, record: ClassKey) -> None:
    if changed := [id for id, now in made.key.choices.items() if record.choices.get(id) != now]:
        raise Problem(
            f"The choices of {quoted(changed)} are not those of the handout, and a class has one "
            "PDF. Give every student the same choices, in the same order."
        )


def _folders(out: Path, student: Student | None) -> list[Path]:
    return [out / side / (student.id if student else "") for side in (KEY, ISSUE)]


def is_issued(out: Path, student: Student | None) -> bool:
    """Whether the edition has its key, and all the files that the student gets."""
    kept, issued = _folders(out, student)
    if not (kept / RECORD).exists():
        return False
    names = [RECORD, SHEET, *key.load(Issued, kept / RECORD).files]
    return all((issued / name).exists() for name in names)


def write_folders(out: Path, student: Student | None, made: Folders) -> None:
    """Write what the edition lacks. The key comes first, so that no data is out without one."""
    folders = _folders(out, student)
    earlier = [folder for folder in folders if (folder / RECORD).exists()]
    if any(key.load(Issued, folder / RECORD).files != made.record.files for folder in earlier):
        raise Problem(
            f"Files are missing from {folders[0]} or {folders[1]}. They cannot be made again, "
            "because the parts now generate other data. Put them back."
        )
    for folder, files in zip(folders, (made.kept, made.issued), strict=True):
        lacking = {name: file for name, file in files.items() if not (folder / name).exists()}
        write_new(out, folder, lacking if folder in earlier else files)


def write_new(out: Path, folder: Path, files: Mapping[str, bytes]) -> None:
    """Move whole files into a folder under `out`, in their order. None is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    # If the run is killed, its drafts are left where no student gets them.
    with tempfile.TemporaryDirectory(prefix=".workings-", dir=out / KEY) as drafts:
        write_all(Path(drafts), files)
        for name, content in files.items():
            if not os.path.lexists(folder / name):
                Path(drafts, name).replace(folder / name)
            elif (folder / name).read_bytes() != content:
                raise Problem(f"{folder / name} is in the way, and is left alone. Move it.")
