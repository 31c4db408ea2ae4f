"""Marks a whole class: each student's result and grade, and the notes for the instructor."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.formats import joined, printable
from analysis.progress import tracked
from analysis.teaching.by_hand import FILE, shared_by_groups
from analysis.teaching.downloads import Download, Work
from analysis.teaching.grades import Component, Grade, HandMarks
from analysis.teaching.grading import Status, StudentResult, mark_submission
from analysis.teaching.key import Item
from analysis.teaching.names import may_be_called
from analysis.teaching.plagiarism import plagiarism_notes
from analysis.teaching.roster import Student
from analysis.teaching.scoring import Scorer
from analysis.teaching.sites import Site
from analysis.teaching.spreadsheets import short


@dataclass(frozen=True)
class MarkedWork:
    student: Student
    work: Work
    key: Sequence[Item]  # In a group, it may be another member's.
    result: StudentResult
    grade: Grade
    notes: Sequence[str]  # Unlike the result's own notes, these are for the instructor alone.


def mark_class(
    download: Download,
    scorers: Sequence[Scorer],
    components: Sequence[Component],
    entered: Mapping[str, HandMarks],
    complete: Callable[[Sequence[Scorer]], Sequence[Scorer]],
) -> list[MarkedWork]:
    """Every student's marked work, in the roster's order, even if they handed in nothing.

    The function `complete` gives the scorers that wrong answers need their deferred values.
    """
    by_id = {scorer.student.casefold(): scorer for scorer in scorers}
    work = {s.id: download.work.get(s.id, Work([], [s.id])) for s in download.students}
    best = {id: _best_result(work[id], by_id) for id in tracked(work, "Marking")}
    wrong = [id for id in best if any(score.has_wrong for score in best[id][1].scores.values())]
    needed = {best[id][0].student: best[id][0] for id in wrong}
    diagnosing = dict(zip(needed, complete(list(needed.values())), strict=True))
    for id in wrong:
        scorer, result = best[id]
        best[id] = scorer, replace(result, scores=diagnosing[scorer.student].scores(result.sheet))
    results = {id: result for id, (_, result) in best.items()}
    by_hand = shared_by_groups(entered, {id: own.group for id, own in work.items()})
    marked = []
    for student in download.students:
        own, (scorer, result) = work[student.id], best[student.id]
        grade = Grade(components, result.shares, by_hand[student.id])
        notes = [*_on_upload(student, own), *result.notes, *_on_undecided(result, grade)]
        notes += plagiarism_notes(student.id, results, scorers, own.group)
        marked.append(MarkedWork(student, own, scorer.items, result, grade, notes))
    return marked


def _best_result(work: Work, scorers: Mapping[str, Scorer]) -> tuple[Scorer, StudentResult]:
    """A group's work is marked against the data of whichever member it fits."""

    def fit(pair: tuple[Scorer, StudentResult]) -> float:
        scores, entries = pair[1].scores.values(), pair[1].entries.values()
        return sum(score.share for score in scores) + sum(entry.share for entry in entries)

    own = [scorers[""]] if "" in scorers else [scorers[id.casefold()] for id in work.group]
    return max(((scorer, mark_submission(work.uploads, scorer)) for scorer in own), key=fit)


def _on_upload(student: Student, work: Work) -> Iterator[str]:
    if others := [member for member in work.group if member != student.id]:
        yield f"It was handed in jointly with {joined(others)}."
    if not (latest := work.latest):
        return
    if len(work.uploads) > 1:
        when = f", of {latest.time:%Y-%m-%d %H:%M}," if latest.time else ""
        yield f"The latest of {len(work.uploads)} uploads{when} counts."
    if latest.is_late:
        yield f"{latest.site} calls it late. No points were taken off for that."
    if latest.site is Site.CANVAS and not others and not may_be_called(student, latest.name):
        yield (
            f"It has this student's id, but the name {printable(latest.name)!r}. If that is a "
            "group's, give its members that name in a column of the roster called Group."
        )


def _on_undecided(result: StudentResult, grade: Grade) -> Iterator[str]:
    undecided = [each for each in grade.to_mark if each.is_automatic]
    for each in undecided:
        if score := result.scores.get(each.question):
            yield (
                f"The readable answers to {each.question} earn {short(score.share * each.points)} "
                f"of {each.points:g} points."
            )
    if undecided and result.status is not Status.MISSING:
        columns = joined([repr(each.column) for each in undecided])
        yield f"Enter the points in {FILE}, in a column that you add, under {columns}."
