"""`workings grade`: marks a class, and writes its gradebook, feedback and leaderboards."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.engine.cache import fingerprint
from analysis.engine.sample import KEY
from analysis.engine.settings import Marking
from analysis.errors import Problem, suggestion
from analysis.exhibits.tables import to_csv
from analysis.formats import joined, printable, quoted
from analysis.inputs.sources import Source
from analysis.progress import log, tracked
from analysis.publishing.manifest import Stamp, read_manifest
from analysis.publishing.outputs import OutputFolder
from analysis.teaching import key
from analysis.teaching.contests import Standing, leaderboard, standings
from analysis.teaching.downloads import match_download
from analysis.teaching.feedback import feedback
from analysis.teaching.grading import Status, StudentResult, mark_submission
from analysis.teaching.key import CLASS, ISSUE, ClassKey, EditionKey
from analysis.teaching.plagiarism import plagiarism_notes
from analysis.teaching.roster import SAFE_ID, Student
from analysis.teaching.scoring import Scorer

GRADES, UNMATCHED, BY_HAND = "grades.csv", "unmatched.txt", "by hand"


def grade_class(
    submissions: Path, folder: Path, roster: Sequence[Student] | None, rules: Marking, out: Path
) -> str:
    """Mark every submission against the key in `folder`, and say how many had each status.

    Without a `roster`, the students are the key's, or else all who handed in.
    """
    folder = folder / KEY if (folder / KEY / CLASS).is_file() else folder
    if not (folder / CLASS).is_file():
        raise Problem(f"{folder} has no {CLASS}. Give --key the key/ of `workings handout`.")
    record, keys = key.load(ClassKey, folder / CLASS), key.editions_in(folder)
    if not keys:
        raise Problem(f"{folder} holds no edition. Run `workings handout` again.")
    any_key = next(iter(keys.values()))
    _refuse_unknown_conventions(rules, any_key)
    record.refuse_other_points(rules.points, folder)
    _refuse_unsafe(out, submissions, folder)
    scorers = [Scorer.read(path, own, rules) for path, own in keys.items()]

    students = _students([own.student for own in keys.values() if own.student], roster)
    download = match_download(submissions, students, excluding=[out, folder])
    students = students or [Student(id) for id in sorted(download.by_student)]
    by_id = {scorer.student.casefold(): scorer for scorer in scorers}
    groups = {student.id: download.group_of(student.id) for student in students}
    results = {
        id: _best_result(download.by_student.get(id, []), id, groups[id], by_id)
        for id in tracked(groups, "Marking")
    }

    plagiarism = {id: list(plagiarism_notes(id, results, scorers, groups[id])) for id in results}
    files = _files(students, results, plagiarism, record.points, any_key)
    if download.unmatched:
        files[UNMATCHED] = "".join(f"{printable(name)}\n" for name in download.unmatched).encode()
        log.warning(
            f"These files belong to no one student, and were not marked: "
            f"{quoted(download.unmatched, 3)}. They are listed in {UNMATCHED}. Put the student's "
            "id in their names, or give --roster with the names that the course site uses."
        )
    OutputFolder(out).publish(files, Stamp(fingerprint(files), group=GRADES))
    counts = Counter(result.status for result in results.values())
    tally = [f"{counts[status]:,} {status}" for status in reversed(Status) if counts[status]]
    return f"Students: {joined(tally) or 'none'}.\n{out / GRADES}"


def _files(
    students: Sequence[Student],
    results: Mapping[str, StudentResult],
    plagiarism: Mapping[str, Sequence[str]],
    points: Mapping[str, float],
    any_key: EditionKey,
) -> dict[str, bytes]:
    """The gradebook, the leaderboards and the feedback."""
    by_hand, boards = any_key.by_hand(points), {}
    totals = ["points", "out_of", "percent"]
    header = ["id", "name", "status", *points, *totals, "notes", "files"]
    rows = [_row(s, results[s.id], points, by_hand, plagiarism[s.id]) for s in students]
    files = {GRADES: to_csv([header, *rows])}
    for question in (contest.question for contest in any_key.contests):
        entries = {id: r.entries[question] for id, r in results.items() if question in r.entries}
        if entries:
            boards[question] = standings(entries)
            which = f"-{_file_name(question)}" if len(any_key.contests) > 1 else ""
            files[f"leaderboard{which}.csv"] = to_csv(leaderboard(boards[question]))
    for id, result in results.items():
        told = feedback(id, result, points, by_hand, _standings_of(id, boards))
        files[f"feedback/{_file_name(id)}.txt"] = told
    return files


def _students(issued: Sequence[Student], roster: Sequence[Student] | None) -> Sequence[Student]:
    """The students to list, if they are known. `issued` are those who have data of their own."""
    known = {student.id.casefold() for student in issued}
    if issued and (new := [s.id for s in roster or [] if s.id.casefold() not in known]):
        raise Problem(
            f"The key has no edition for {quoted(new)}. Run `workings handout` with this roster."
        )
    return roster or issued


def _best_result(
    files: Sequence[Source], id: str, group: Sequence[str], scorers: Mapping[str, Scorer]
) -> StudentResult:
    """A group's work is marked against the data of whichever member it fits."""
    own_keys = (scorers.get("") or scorers[member.casefold()] for member in group)
    results = (mark_submission(files, scorer) for scorer in own_keys)
    best = max(results, key=lambda result: sum(result.shares.values()))
    if others := [member for member in group if member != id]:
        note = f"It was handed in jointly with {joined(others)}."
        return replace(best, notes=[note, *best.notes])
    return best


def _refuse_unknown_conventions(rules: Marking, key: EditionKey) -> None:
    conventions = (name for question in key.questions.values() for name in question.conventions)
    known = list(dict.fromkeys(conventions))
    if known and (unknown := [name for name in rules.accept if name not in known]):
        raise Problem(
            f"workings.marking.accept names {quoted(unknown)}, and the key's conventions are "
            f"{quoted(known, 10)}.{suggestion(unknown[0], known)}"
        )


def _refuse_unsafe(out: Path, submissions: Path, key_folder: Path) -> None:
    """Nothing of the instructor's may be overwritten, or be put where students will get it."""
    if out.is_file():
        raise Problem(f"{out} is a file. Give --out a folder.")
    if out.resolve().is_relative_to(key_folder.resolve().with_name(ISSUE)):
        raise Problem(f"{out} is among what the students get. Give --out another folder.")
    if out.resolve() == submissions.resolve():
        raise Problem(f"{out} holds the submissions. Give --out another folder.")
    edited = [
        name
        for name, (digest, stamp) in read_manifest(out).items()
        if stamp.group == GRADES
        and (out / name).is_file()
        and hashlib.sha256((out / name).read_bytes()).hexdigest() != digest
    ]
    if edited:
        raise Problem(
            f"You have edited {quoted(edited, 3)} in {out}, so it is left alone. Choose another "
            "folder with --out."
        )


def _row(
    student: Student,
    result: StudentResult,
    points: Mapping[str, float],
    by_hand: Sequence[str],
    plagiarism: Sequence[str],
) -> list[Any]:
    """A total is given only if every question that a program marks could be marked."""
    earned = {id: share * points[id] for id, share in result.shares.items()}
    written = "" if result.status is Status.MISSING else BY_HAND
    cells = [written if id in by_hand else _short(earned.get(id)) for id in points]
    out_of = sum(points[id] for id in points if id not in by_hand)
    is_whole = result.status in (Status.MARKED, Status.INCOMPLETE) and out_of > 0
    total = sum(earned.values()) if is_whole else None
    percent = None if total is None else 100 * total / out_of
    notes = printable(" ".join([*result.notes, *plagiarism]))
    files = printable("; ".join(result.files))
    totals = map(_short, (total, out_of, percent))
    return [student.id, printable(student.name), result.status, *cells, *totals, notes, files]


def _short(number: float | None) -> float | str:
    if number is None:
        return ""
    rounded = round(float(number), 2)
    return int(rounded) if rounded.is_integer() else rounded


def _standings_of(
    id: str, boards: Mapping[str, Sequence[Standing]]
) -> dict[str, tuple[Standing, int]]:
    lines = ((question, line, len(board)) for question, board in boards.items() for line in board)
    return {question: (line, size) for question, line, size in lines if line.id == id}


def _file_name(id: str) -> str:
    """Without a roster, an id comes from a file's name, and may hold anything."""
    if SAFE_ID.fullmatch(id.casefold()):
        return id
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', id)[:40]}-{fingerprint(id)[:6]}"
