"""Working out, when a class is marked, the mistakes and conventions that a part has deferred.

The part runs again on the student's issued files. Its values count only if its right answers are
still those of the key, so that other code can never change a mark.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis.engine.loader import find_parts
from analysis.engine.results import Results, in_order
from analysis.engine.settings import check_settings, load_settings
from analysis.errors import Problem
from analysis.exhibits.marks import Mark
from analysis.progress import log
from analysis.project.layout import Project
from analysis.teaching.key import ClassKey, Item, Question, edition_key
from analysis.teaching.scoring import Scorer
from analysis.teaching.student_data import Given, StudentData
from analysis.teaching.workers import class_map

Questions = Mapping[str, Question]


def completed(
    root: Path | None, record: ClassKey, issued: Path, scorers: Sequence[Scorer]
) -> list[Scorer]:
    """The scorers with their deferred values. The folder `issued` has the students' files."""
    lacking = [each for each in scorers if any(q.is_deferred for q in each.questions.values())]
    if not lacking:
        return list(scorers)
    reopen = partial(_open, root, record)
    try:
        with class_map(reopen(), reopen, len(lacking)) as each:
            editions = [(scorer.student, scorer.issued, scorer.as_issued) for scorer in lacking]
            found = each(partial(_questions, issued), editions, "Working out common mistakes")
    except Problem as fault:
        why = f"{fault} Run this in the project that issued the class, with {issued} in its place."
        if scorers[0].rules.accept:
            raise Problem(f"The accepted conventions cannot be worked out. {why}") from None
        log.warning(f"The marks are right, but the feedback names no likely cause. {why}")
        return list(scorers)
    whole = {scorer.student: questions for scorer, questions in zip(lacking, found, strict=True)}
    return [_with(scorer, whole.get(scorer.student, scorer.questions)) for scorer in scorers]


def _open(root: Path | None, record: ClassKey) -> StudentData:
    """The parts get the settings that they were issued with, whatever the project has now."""
    project = Project(root)
    known = find_parts(project)
    now = load_settings(project, known)
    issued = check_settings({**record.written, "parts": list(record.parts)}, known)
    known = {name: part.set_by(issued.by_part[name]) for name, part in known.items()}
    results = Results(project, known, replace(issued, marking=now.marking), {}, issued.parts)
    # Generated data can be made again from the secret. The instructor's files are not at hand.
    generated = [] if record.data else in_order(results.shown, results.known)
    given: Given = {part.name: {} for part in generated}
    return StudentData(results, given, record.secret, record.has_roster, record.format)


def _questions(
    issued: Path, student_data: StudentData, edition: tuple[str, Sequence[str], Questions]
) -> Questions:
    student, names, in_key = edition
    paths = {name: issued / student / name for name in names}
    if all(path.is_file() for path in paths.values()):
        files = {name: path.read_bytes() for name, path in paths.items()}
    elif not (files := student_data.files(student)[0]):
        raise Problem(f"Files are missing from {issued / student}.")
    found = student_data.marks(files, diagnose=True)
    marks = [m for id in in_key for m in found if isinstance(m, Mark) and m.question == id]
    now = edition_key(None, 0, marks, ()).questions
    if not all(id in now and _agree(now[id].items, in_key[id].items) for id in in_key):
        raise Problem("The parts now give other answers than the key has.")
    return now


def _agree(now: Sequence[Item], earlier: Sequence[Item]) -> bool:
    def is_same(new: Item, old: Item) -> bool:
        if isinstance(new.answer, str) or isinstance(old.answer, str):
            return new.answer == old.answer
        return math.isclose(new.answer, old.answer, rel_tol=max(old.within, 1e-9))

    return len(now) == len(earlier) and all(map(is_same, now, earlier))


def _with(scorer: Scorer, whole: Questions) -> Scorer:
    """The instructor's corrections to the answers stay."""
    questions = {id: replace(whole[id], items=own.items) for id, own in scorer.questions.items()}
    return replace(scorer, questions=questions)
