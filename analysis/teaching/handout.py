"""`workings handout`: what students get, and its key. Nothing that is there is overwritten."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from analysis.engine.edition import changed_since, setting_digests
from analysis.engine.request import Request, before_running, sources_of
from analysis.engine.sample import KEY
from analysis.errors import Problem, suggestion
from analysis.formats import joined, quoted
from analysis.inputs.sources import Source
from analysis.progress import log
from analysis.project.layout import Project
from analysis.teaching import key
from analysis.teaching.contests import HiddenLabels
from analysis.teaching.folders import (
    Folders,
    is_issued,
    make_folders,
    refuse_other_choices,
    write_folders,
    write_new,
)
from analysis.teaching.grades import components
from analysis.teaching.key import CLASS, ISSUE, PAPER, ROSTER, ClassKey
from analysis.teaching.names import with_issued_ids
from analysis.teaching.paper import Paper, points_of, typeset
from analysis.teaching.questions import passages
from analysis.teaching.roster import Roster, Student
from analysis.teaching.student_data import StudentData, given_files
from analysis.teaching.workers import class_map


def issue(project: Project, request: Request, roster: Roster | None, out: Path) -> str:
    """Write whatever `out` still lacks for this class, and say what that was.

    Args:
        project: The project whose settings, parts and wording are issued.
        request: Which parts, and the instructor's files. With none, the parts generate their data.
        roster: The students, who each get their own edition. Without it, all share one.
        out: The folder of `issue/` and `key/`.
    """
    if out.is_file():
        raise Problem(f"{out} is a file. Give --out a folder.")
    results, given = given_files(before_running(project, request), sources_of(project, request))
    student_data = StudentData(results, given, secrets.token_hex(32), roster is not None)
    (out / KEY).mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(out / KEY / ".lock"):
        record = _resumed(out, _record(student_data))
        record.refuse_other_points(results.settings.marking, out / KEY)
        student_data = replace(student_data, secret=record.secret, key_format=record.format)
        earlier = [each.student for each in key.editions_in(out / KEY).values()]
        named = with_issued_ids(roster.students, list(filter(None, earlier))) if roster else []
        students: list[Student | None] = [*named] or [None]
        new = [student for student in students if not is_issued(out, student)]
        reopen = partial(_reopen, project.root, request, record)
        with class_map(student_data, reopen, len(new)) as each:
            if (out / ISSUE / PAPER).exists():
                log.info(f"Kept {PAPER}. To set it in a new wording, delete it and run this again.")
            else:
                record = _write_paper(out, student_data, record, students)
            places = list(enumerate(new, len(earlier)))
            each(partial(_write_edition, out, record), places, "Writing editions")
        if roster and roster.site:
            _keep(roster, out)

    for part in student_data.alike_for_all:
        log.warning(
            f"All students have the same files for the {part.name} part, because you gave its "
            "data, and the part declares no `deal` function to vary it."
        )
    count = f"Editions written: {len(new):,}. Already there: {len(students) - len(new):,}."
    return f"{count}\nFor the students: {out / ISSUE}\nFor you alone: {out / KEY}"


def _reopen(root: Path | None, request: Request, record: ClassKey) -> StudentData:
    project = Project(root)
    found = given_files(before_running(project, request), sources_of(project, request))
    return StudentData(*found, record.secret, record.has_roster, record.format)


def _write_edition(
    out: Path, record: ClassKey, student_data: StudentData, entry: tuple[int, Student | None]
) -> None:
    place, student = entry
    made = make_folders(student_data, student, place, list(record.points), record.settings)
    refuse_other_choices(made, record)
    write_folders(out, student, made)


def _keep(roster: Roster, out: Path) -> None:
    """`grade` writes the upload for the latest export, unless it is given another."""
    kept = [key.dump(each) for each in key.rosters_in(out / KEY)]
    if (content := key.dump(roster)) not in kept[-1:]:
        write_new(out, out / KEY, {ROSTER.format(len(kept) + 1): content})


def _record(student_data: StudentData) -> ClassKey:
    data = {name: file.sha256 for own in student_data.given.values() for name, file in own.items()}
    settings = setting_digests(student_data.parts, student_data.results.settings, public=False)
    parts = sorted(student_data.results.shown)
    bearing = {"seed", *(n for part in student_data.parts for n in (part.name, *part.top_level))}
    written = {n: v for n, v in student_data.results.settings.written.items() if n in bearing}
    secret, has_roster = student_data.secret, student_data.has_roster
    return ClassKey(secret, has_roster, parts, settings, data, points={}, written=written)


def _resumed(out: Path, wanted: ClassKey) -> ClassKey:
    """The record of an earlier run in this folder, which must have issued the same assignment."""
    if not (out / KEY / CLASS).exists():
        present = [*(out / ISSUE).glob("[!.]*"), *(out / KEY).glob("[!.]*")]
        if names := [path.relative_to(out).as_posix() for path in present]:
            raise Problem(
                f"{out} already has {quoted(names, 3)}, but no {KEY}/{CLASS}. Put back the key "
                "that was written with them, or choose another folder."
            )
        return wanted
    earlier = key.load(ClassKey, out / KEY / CLASS)
    changed = changed_since(earlier.settings, wanted.settings)
    differences = {
        "a roster" if earlier.has_roster else "no roster": earlier.has_roster != wanted.has_roster,
        f"--only {','.join(earlier.parts)}": earlier.parts != wanted.parts,
        "other data" if earlier.data else "generated data": earlier.data != wanted.data,
        f"other values of {joined(changed)}": bool(changed),
    }
    if found := [words for words, differs in differences.items() if differs]:
        raise Problem(
            f"{out} was issued with {joined(found)}. To add students, run the command as you did "
            "then. For another assignment, choose another folder."
        )
    return earlier


def _write_paper(
    out: Path, student_data: StudentData, record: ClassKey, students: Sequence[Student | None]
) -> ClassKey:
    """Write the PDF, and the class's record if it has none. Return that record."""
    # Two editions show whether a question changes with the data, even on a roster of one.
    stand_ins = ["one", "another"] if student_data.has_roster else [""]
    trials = [student_data.files(name)[0] for name in stand_ins]
    text = passages(
        student_data.results, lambda parts: [student_data.run_parts(each, parts) for each in trials]
    )
    points = points_of(text, student_data.results)
    if record.points and points.keys() != record.points.keys():
        raise Problem(f"{out} was issued with other questions. Choose another folder.")
    rules = student_data.results.settings.marking
    first = make_folders(student_data, students[0], 0, list(points))
    if not record.points:
        _refuse_unasked([id for id in first.unasked if rules.points.get(id) != 0], list(points))
        record = replace(record, points=points, by_hand=rules.by_hand, choices=first.key.choices)
    for name in stand_ins if record.choices else ():
        refuse_other_choices(make_folders(student_data, Student(name), 0, list(points)), record)
    _warn_of_easy_contests(first)

    marked_by = components(record.points, record.by_hand, first.key)
    by_hand = {each.question: each.points for each in marked_by if not each.is_automatic}
    paper = Paper(text, record.points, by_hand, first.key, student_data.has_roster)
    pdf = typeset(paper, student_data.results)
    if not (out / KEY / CLASS).exists():
        write_new(out, out / KEY, {CLASS: key.dump(record)})
    write_new(out, out / ISSUE, {PAPER: pdf})
    return record


def _refuse_unasked(unasked: Sequence[str], questions: Sequence[str]) -> None:
    if unasked:
        raise Problem(
            f"A part has marks for {quoted(unasked)}, but no heading with that id has an `asked` "
            f"block.{suggestion(unasked[0], questions)} To leave such marks out, give the id 0 "
            "under workings.marking.points."
        )


def _warn_of_easy_contests(made: Folders) -> None:
    for contest in made.key.contests:
        labels = HiddenLabels.read(contest, [Source.of_bytes(*file) for file in made.kept.items()])
        if labels.constant_error <= contest.pass_mark:
            log.warning(
                f"In {contest.question}, a constant prediction scores {labels.constant_error:.4g} "
                f"and so meets the pass mark of {contest.pass_mark:g}. Set a lower one, and issue "
                "the assignment again in another folder."
            )
