"""`workings grade`: a row for every student, their feedback, and the leaderboards."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.core.formats import printable
from analysis.core.sample import KEY
from analysis.core.settings import Marking
from analysis.core.store import fingerprint
from analysis.core.tables import to_csv
from analysis.errors import Problem, joined, some, suggestion
from analysis.progress import log, tracked
from analysis.publishing.manifest import Stamp, read_manifest
from analysis.publishing.outputs import OutputFolder
from analysis.teaching import key
from analysis.teaching.archives import files_under
from analysis.teaching.contests import Labels, Standing, leaderboard, standings
from analysis.teaching.downloads import sort_download
from analysis.teaching.feedback import feedback
from analysis.teaching.grading import Result, Status, result_of
from analysis.teaching.key import CLASS, ClassKey
from analysis.teaching.marking import Marker
from analysis.teaching.roster import SAFE_ID, Student

GRADES, UNMATCHED, BY_HAND = "grades.csv", "unmatched.txt", "by hand"


@dataclass(frozen=True)
class Key:
    """One edition's key, read from its folder."""

    marker: Marker
    labels: Sequence[Labels]


def grade_class(
    submissions: Path, folder: Path, roster: Sequence[Student] | None, rules: Marking, out: Path
) -> str:
    """Mark every submission, write the results into `out`, and say how many had each status.

    Args:
        submissions: A folder or zip, with a folder, zip or sheet for each student.
        folder: The key that `workings handout` wrote.
        roster: The students to list. By default they are the key's, or else all who handed in.
        rules: The accepted conventions, and how far a number may be rounded.
        out: The folder for the gradebook and the feedback.
    """
    folder = folder / KEY if (folder / KEY / CLASS).is_file() else folder
    if not (folder / CLASS).is_file():
        raise Problem(f"{folder} has no {CLASS}. Give --key the key/ of `workings handout`.")
    record, keys = key.load(ClassKey, folder / CLASS), _keys(folder, rules)
    _refuse_unknown_conventions(rules, keys)
    if changed := [id for id, now in rules.points.items() if record.points.get(id, now) != now]:
        raise Problem(
            f"The handout gave other points for {some(changed)} than workings.marking.points does. "
            f"Restore them there, or change them in {folder / CLASS} too."
        )
    _refuse_edited(out)

    students = _students(record, keys, roster)
    download = sort_download(submissions, students)
    students = students or [Student(id) for id in sorted(download.by_student)]
    results = {}
    for student in tracked(students, "Marking"):
        own = keys[student.id.casefold() if record.has_roster else ""]
        results[student.id] = result_of(
            download.by_student.get(student.id, []), own.marker, own.labels
        )

    any_key = next(iter(keys.values())).marker.key
    contests = [contest.question for contest in any_key.contests]
    by_hand = [id for id in record.points if id not in {*any_key.questions, *contests}]
    boards = {
        question: standings(entries)
        for question in contests
        if (
            entries := {
                id: r.entries[question] for id, r in results.items() if question in r.entries
            }
        )
    }
    rows = [
        _row(s, results[s.id], record.points, by_hand, list(_likenesses(s.id, results, keys)))
        for s in students
    ]
    header = ["id", "name", "status", *record.points, "points", "out_of", "percent", "notes"]
    files = {GRADES: to_csv([header, *rows])}
    files |= {
        "leaderboard.csv" if len(contests) == 1 else f"leaderboard-{_file_name(question)}.csv": (
            to_csv(leaderboard(lines))
        )
        for question, lines in boards.items()
    }
    for id, result in results.items():
        files[f"feedback/{_file_name(id)}.txt"] = feedback(
            id, result, record.points, by_hand, _lines_of(id, boards)
        )
    if download.unmatched:
        files[UNMATCHED] = "".join(f"{printable(name)}\n" for name in download.unmatched).encode()
        log.warning(
            f"These files belong to no one student, and were not marked: "
            f"{some(download.unmatched, 3)}. They are listed in {UNMATCHED}. Put the student's id "
            "in their names, or give --roster with the names that the course site uses."
        )
    OutputFolder(out).publish(files, Stamp(fingerprint(files), group=GRADES))
    counts = Counter(result.status for result in results.values())
    tally = joined(
        [f"{counts[status]:,} {status}" for status in reversed(Status) if counts[status]]
    )
    return f"Students: {tally or 'none'}.\n{out / GRADES}"


def _keys(folder: Path, rules: Marking) -> dict[str, Key]:
    """Each edition's key, by its student's id in lower case. The one of a whole class has none."""
    keys = {
        own.student.id.casefold() if own.student else "": Key(
            Marker.read(path, own, rules),
            [Labels.read(contest, list(files_under(path))) for contest in own.contests],
        )
        for path, own in key.editions_in(folder).items()
    }
    if not keys:
        raise Problem(f"{folder} holds no edition. Run `workings handout` again.")
    return keys


def _students(
    record: ClassKey, keys: Mapping[str, Key], roster: Sequence[Student] | None
) -> list[Student] | None:
    if roster is None:
        return [s for own in keys.values() if (s := own.marker.key.student)] or None
    if record.has_roster and (new := [s.id for s in roster if s.id.casefold() not in keys]):
        raise Problem(
            f"The key has no edition for {some(new)}. Run `workings handout` with this roster."
        )
    return list(roster)


def _refuse_unknown_conventions(rules: Marking, keys: Mapping[str, Key]) -> None:
    questions = next(iter(keys.values())).marker.key.questions.values()
    known = list(dict.fromkeys(name for question in questions for name in question.conventions))
    for name in (name for name in rules.accept if known and name not in known):
        raise Problem(
            f"workings.marking.accept names {name!r}, and the key's conventions are "
            f"{some(known, 10)}.{suggestion(name, known)}"
        )


def _refuse_edited(out: Path) -> None:
    """Instructors add their own marks to the gradebook, and their own words to the feedback."""
    if out.is_file():
        raise Problem(f"{out} is a file. Give --out a folder.")
    edited = [
        name
        for name, (digest, stamp) in read_manifest(out).items()
        if stamp.group == GRADES
        and (out / name).is_file()
        and hashlib.sha256((out / name).read_bytes()).hexdigest() != digest
    ]
    if edited:
        raise Problem(
            f"You have edited {some(edited, 3)} in {out}, so it is left alone. Choose another "
            "folder with --out."
        )


def _row(
    student: Student,
    result: Result,
    points: Mapping[str, float],
    by_hand: Sequence[str],
    likenesses: Sequence[str],
) -> list[Any]:
    """A total is given only if every question that a program marks could be marked."""
    earned = {id: share * points[id] for id, share in result.shares.items()}
    written = "" if result.status is Status.MISSING else BY_HAND
    cells = [written if id in by_hand else _short(earned.get(id)) for id in points]
    out_of = sum(points[id] for id in points if id not in by_hand)
    is_whole = result.status in (Status.MARKED, Status.INCOMPLETE) and out_of > 0
    total = sum(earned.values()) if is_whole else None
    percent = None if total is None else 100 * total / out_of
    notes = printable(" ".join([*result.notes, *likenesses]))
    totals = map(_short, (total, out_of, percent))
    return [student.id, printable(student.name), result.status, *cells, *totals, notes]


def _short(number: float | None) -> float | str:
    return "" if number is None else int(n) if (n := round(float(number), 2)).is_integer() else n


def _likenesses(id: str, results: Mapping[str, Result], keys: Mapping[str, Key]) -> Iterator[str]:
    """What suggests that work was copied. It changes no points, since that is for a person."""
    own = results[id]
    right = sum(question.right for question in own.marked.values())
    numbers = [v for question in own.marked.values() for v in question.verdicts if v.typed]
    # A few rough numbers would match someone else's by chance.
    if len(keys) > 1 and len(numbers) >= 3 and 2 * right < len(numbers):
        counts = {
            other.marker.key.student.id: sum(q.right for q in other.marker.mark(own.sheet).values())
            for other in keys.values()
            if other.marker.key.student
        }
        if counts[best := max(counts, key=counts.__getitem__)] >= 0.9 * len(numbers):
            yield (
                f"{counts[best]} of its {len(numbers)} answers are right for the data of {best}, "
                "so it may be copied."
            )
    for question, entry in own.entries.items():
        same = [
            other
            for other, result in results.items()
            if other != id
            and (theirs := result.entries.get(question))
            and theirs.error.value == entry.error.value
            and theirs.predicted.tobytes() == entry.predicted.tobytes()
        ]
        if same:
            yield f"Its predictions are the same as those of {joined(same)}."


def _lines_of(id: str, boards: Mapping[str, Sequence[Standing]]) -> dict[str, tuple[Standing, int]]:
    lines = ((question, line, len(board)) for question, board in boards.items() for line in board)
    return {question: (line, size) for question, line, size in lines if line.id == id}


def _file_name(id: str) -> str:
    """Without a roster, an id comes from a file's name, and may hold anything."""
    if SAFE_ID.fullmatch(id.casefold()):
        return id
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', id)[:40]}-{fingerprint(id)[:6]}"
