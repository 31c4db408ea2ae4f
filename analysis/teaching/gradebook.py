"""`workings grade`: marks a class, and writes its gradebook, feedback and upload."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from analysis.engine.cache import fingerprint
from analysis.engine.request import open_project
from analysis.engine.sample import KEY
from analysis.engine.settings import Marking
from analysis.errors import Problem, suggestion
from analysis.formats import joined, printable, quoted
from analysis.progress import log
from analysis.project.layout import Project
from analysis.publishing.manifest import GRADES, Stamp, read_manifest
from analysis.publishing.outputs import OutputFolder
from analysis.teaching import by_hand, key
from analysis.teaching.class_list import class_list
from analysis.teaching.contests import Standing, leaderboard, standings
from analysis.teaching.deferred import completed
from analysis.teaching.downloads import match_download
from analysis.teaching.feedback import feedback
from analysis.teaching.grades import TOTAL, components
from analysis.teaching.grading import Status, holds_pdf
from analysis.teaching.key import CLASS, ISSUE, ClassKey, EditionKey
from analysis.teaching.marked_class import MarkedWork, mark_class
from analysis.teaching.marking_pages import marking_pages, page_of
from analysis.teaching.model_answers import rendering_model_answers
from analysis.teaching.roster import Roster, as_file_name
from analysis.teaching.scoring import Scorer
from analysis.teaching.site_upload import FEEDBACK, UPLOAD, Destination, feedback_zip
from analysis.teaching.spreadsheets import for_excel, short

UNMATCHED = "unmatched.txt"


def grade_class(
    project: Project,
    submissions: Path,
    folder: Path,
    roster: Roster | None,
    column: str | None,
    out: Path,
) -> str:
    """Mark every submission against the key in `folder`, and say what is still to do.

    The upload fills the `column` of the course site's export, or else a new one.
    """
    known, settings = open_project(project)
    rules = settings.marking
    folder = folder / KEY if (folder / KEY / CLASS).is_file() else folder
    record, keys = _read_key(folder, rules)
    of_key = {CLASS: fingerprint(record.secret)}
    _refuse_unsafe(out, submissions, folder, of_key)
    first, output = next(iter(keys.values())), OutputFolder(out)
    with output.being_updated():
        marked_by = components(record.points, {**record.by_hand, **rules.by_hand}, first)
        issued = [own.student for own in keys.values() if own.student]
        listed = class_list(issued, roster, folder, out)
        students, export = listed.students, listed.roster
        site = Destination.of(export, column, _title(folder, record), sum(record.points.values()))
        download = match_download(submissions, students, excluding=[out, folder])
        left = {student.id for student in issued} - {student.id for student in download.students}
        entered = by_hand.read_hand_marks(out / by_hand.FILE, download.students, marked_by, left)

        edition = first.student.id if first.student else ""
        handed_out = folder.resolve().with_name(ISSUE)
        data, complete = handed_out / edition, partial(completed, project.root, record, handed_out)
        is_needed = any(holds_pdf(work.uploads) for work in download.work.values())
        with rendering_model_answers(known, settings, record, data, is_needed) as model_answers:
            scorers = [Scorer.read(path, own, rules) for path, own in keys.items()]
            if rules.accept:
                scorers = complete(scorers)
                _refuse_unknown_conventions(scorers[0], rules)
            marked = mark_class(download, scorers, marked_by, entered, complete)
            files = _files(marked, record.points, first, site)
            files |= marking_pages(marked, marked_by, model_answers(), edition)
        files |= listed.remembered
        if download.unmatched:
            files[UNMATCHED] = _listed(download.unmatched)
        output.publish(files, Stamp(fingerprint(sorted(files)), of_key, group=GRADES))
        new = [student for student in download.students if student.id not in entered]
        by_hand.add_rows(out / by_hand.FILE, new, marked_by)
    return _summary(marked, out, files)


def _read_key(folder: Path, rules: Marking) -> tuple[ClassKey, dict[Path, EditionKey]]:
    if not (folder / CLASS).is_file():
        raise Problem(f"{folder} has no {CLASS}. Give --key the key/ of `workings handout`.")
    record, keys = key.load(ClassKey, folder / CLASS), key.editions_in(folder)
    if not keys:
        raise Problem(f"{folder} holds no edition. Run `workings handout` again.")
    record.refuse_other_points(rules, folder)
    return record, keys


def _refuse_unknown_conventions(scorer: Scorer, rules: Marking) -> None:
    questions = scorer.questions.values()
    known = list(dict.fromkeys(name for question in questions for name in question.conventions))
    if known and (unknown := [name for name in rules.accept if name not in known]):
        raise Problem(
            f"workings.marking.accept names {quoted(unknown)}, and the key's conventions are "
            f"{quoted(known, 10)}.{suggestion(unknown[0], known)}"
        )


def _title(folder: Path, record: ClassKey) -> str:
    """A site fills any column that has the same title, so a new one needs a title of its own."""
    name = " ".join(re.findall(r"[^\W_]+", folder.resolve().parent.name))
    return f"{name} W{fingerprint(record.secret)[:3].upper()}".strip()


def _refuse_unsafe(out: Path, submissions: Path, key_folder: Path, of_key: object) -> None:
    """Nothing of the instructor's may be overwritten, or be put where students will get it."""
    if out.resolve().is_relative_to(key_folder.resolve().with_name(ISSUE)):
        raise Problem(f"{out} is among what the students get. Give --out another folder.")
    if out.resolve() == submissions.resolve():
        raise Problem(f"{out} holds the submissions. Give --out another folder.")
    ours = {name: entry for name, entry in read_manifest(out).items() if entry[1].group == GRADES}
    if any(stamp.parts not in ({}, of_key) for _, stamp in ours.values()):
        raise Problem(f"{out} holds the marks of another assignment. Give --out another folder.")
    edited = [
        name
        for name, (digest, _) in ours.items()
        if (out / name).is_file()
        and hashlib.sha256((out / name).read_bytes()).hexdigest() != digest
    ]
    if edited:
        raise Problem(
            f"You have edited {quoted(edited, 3)} in {out}, so it is left alone. Move it out of "
            f"that folder. Marks and comments belong in {by_hand.FILE}."
        )


def _files(
    marked: Sequence[MarkedWork],
    points: Mapping[str, float],
    any_key: EditionKey,
    site: Destination | None,
) -> dict[str, bytes]:
    """The gradebook, the leaderboards, the feedback, and what goes back to the course site."""
    totals = ["points", "out_of", "percent", "to_mark"]
    header = ["id", "name", "status", *points, *totals, "notes", "files"]
    files = {GRADES: for_excel([header, *(_row(each, points) for each in marked)])}
    places: dict[str, dict[str, tuple[Standing, int]]] = defaultdict(dict)
    for question in (contest.question for contest in any_key.contests):
        having = (each for each in marked if question in each.result.entries)
        if board := standings({each.student.id: each.result.entries[question] for each in having}):
            which = f"-{as_file_name(question)}" if len(any_key.contests) > 1 else ""
            files[f"leaderboard{which}.csv"] = for_excel(leaderboard(board))
        for line in board:
            places[line.id][question] = line, len(board)

    told = {m.student.id: feedback(m.result, m.grade, points, places[m.student.id]) for m in marked}
    for id, text in told.items():
        files[f"feedback/{as_file_name(id)}.txt"] = f"Feedback for {id}\n\n{text}".encode()
    return files | feedback_zip(marked, told) | (site.upload(marked, told) if site else {})


def _row(marked: MarkedWork, questions: Iterable[str]) -> list[Any]:
    student, result, grade = marked.student, marked.result, marked.grade
    has_work = result.status is not Status.MISSING
    written = {each.question for each in grade.to_mark if has_work and not each.is_automatic}
    cells = ["by hand" if id in written else short(grade.of_question(id)) for id in questions]
    percent = (
        None if grade.points is None or not grade.out_of else 100 * grade.points / grade.out_of
    )
    totals = map(short, (grade.points, grade.out_of, percent))
    to_mark = "; ".join(each.column for each in grade.to_mark)
    texts = map(printable, (to_mark, " ".join(marked.notes), "; ".join(result.files)))
    return [student.id, printable(student.name), result.status, *cells, *totals, *texts]


def _listed(unmatched: Sequence[str]) -> bytes:
    log.warning(
        f"These files are not certainly one student's, and were not marked: "
        f"{quoted(unmatched, 3)}. They are listed in {UNMATCHED}. Put the student's id in their "
        "names, or give --roster with the ids, names or groups that the course site uses."
    )
    return "".join(f"{printable(name)}\n" for name in unmatched).encode()


def _summary(marked: Sequence[MarkedWork], out: Path, files: Collection[str]) -> str:
    counts = Counter(each.result.status for each in marked)
    tally = [f"{counts[status]:,} {status}" for status in reversed(Status) if counts[status]]
    waiting = [m for m in marked if m.grade.to_mark and m.result.status is not Status.MISSING]
    final = sum(each.grade.final is not None for each in marked)
    lines = [
        f"Students: {joined(tally) or 'none'}.",
        f"Final grades: {final:,} of {len(marked):,}.",
    ]
    if waiting:
        page = out / page_of(waiting[0].grade.to_mark[0].question)
        lines.append(
            f"Students with marks still to enter: {len(waiting):,}. Open {page}, fill in "
            f"{out / by_hand.FILE}, and run this again."
        )
    if absent := len(marked) - final - len(waiting):
        lines.append(
            f"Students with no work: {absent:,}. They get no grade, unless you give one in a "
            f"column {TOTAL!r} of {by_hand.FILE}."
        )
    paths = (str(out / name) for name in (UPLOAD, FEEDBACK, GRADES) if name in files)
    return "\n".join([*lines, *paths])
