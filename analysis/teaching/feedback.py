"""Writes each student's feedback, which names no other student."""

from collections.abc import Iterator, Mapping

from analysis.formats import joined, printable
from analysis.teaching.answer_matching import is_right
from analysis.teaching.contests import MEASURES, Standing
from analysis.teaching.grades import TOTAL, Grade
from analysis.teaching.grading import Status, StudentResult
from analysis.teaching.scoring import MarkedAnswer, Score
from analysis.teaching.spreadsheets import short

MOST_ROWS = 4  # A question lists this many of its wrong answers.


def feedback(
    result: StudentResult,
    grade: Grade,
    points: Mapping[str, float],
    standings: Mapping[str, tuple[Standing, int]],
) -> str:
    """One student's text. Each of the `standings` comes with the size of its leaderboard."""
    comments, blocks = grade.by_hand.comments, [list(result.notes)]
    if grade.final is not None:
        blocks.insert(0, [f"Total: {short(grade.final)} of {short(grade.out_of)} points"])
    if TOTAL in grade.by_hand.marks:
        blocks[0].append("A person set this total, in place of the sum of the marks below.")
    blocks.append(comments.get("", "").splitlines())
    for question, whole in points.items():
        lines = list(_on_answers(result.scores[question])) if question in result.scores else []
        lines += _on_predictions(*standings[question]) if question in standings else []
        lines += _on_hand_marks(grade, question)
        lines += comments.get(question, "").splitlines()
        earned = grade.of_question(question)
        if whole and (lines or earned is not None):
            mark = "still to be marked, out" if earned is None else short(earned)
            blocks.append([f"{question}: {mark} of {whole:g} points", *(f"  {s}" for s in lines)])
    if grade.to_mark and result.status is not Status.MISSING:
        waiting = dict.fromkeys(each.question for each in grade.to_mark)
        blocks.append([f"A person has still to mark {joined(list(waiting))}."])
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks if lines) + "\n"


def _on_hand_marks(grade: Grade, question: str) -> Iterator[str]:
    own = [each for each in grade.components if each.question == question]
    for each in (each for each in own if each.column in grade.by_hand.marks):
        mark = f"{short(grade.by_hand.marks[each.column])} of {each.points:g}"
        if each.is_automatic:
            yield f"A person gave {mark} points, in place of the program's mark."
        elif len(own) > 1:
            yield f"The written part earned {mark} points."


def _on_answers(score: Score) -> Iterator[str]:
    if score.convention:
        yield f"It is marked under an accepted convention: {score.convention}."
    if blank := sum(not answer.typed for answer in score.answers):
        yield f"Answers left blank: {blank} of {len(score.answers)}."
    wrong = [answer for answer in score.answers if answer.typed and not answer.is_right]
    yield from map(_on_wrong, wrong[:MOST_ROWS])
    if more := [answer.item.id for answer in wrong[MOST_ROWS:] if answer.is_right is False]:
        yield f"Also wrong: {', '.join(more)}."
    if score.cause:
        yield f"The likely cause is that {score.cause}."
    if score.explained:
        yield f"That would give your answers to {joined(score.explained)}."


def _on_wrong(answer: MarkedAnswer) -> str:
    item, typed, right = answer.item, answer.typed, answer.item.answer
    start = f'{item.id} ({item.asked}): you gave "{typed[:40]}"'
    if answer.is_right is None:
        start += ", which the program cannot read"
    elif is_right(typed, item, rounding=1.0):
        start += ", which has too few digits"
    shown = f'"{right}"' if isinstance(right, str) else f"{right:.6g}"
    return f"{start}, and the answer is {shown}."


def _on_predictions(line: Standing, entries: int) -> Iterator[str]:
    error, contest = line.entry.error, line.entry.labels.contest
    yield (
        f"Your {MEASURES[contest.loss]} is {error.value:.6g}, and the pass mark is "
        f"{contest.pass_mark:g}. The best constant prediction scores "
        f"{line.entry.labels.constant_error:.6g}."
    )
    rank = f"Your rank is {line.rank} of {entries}."
    if line.best < line.worst:
        rank += f" Ranks {line.best} to {line.worst} are within noise of yours."
    yield rank
