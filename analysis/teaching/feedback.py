"""Writes each student's feedback, which names no other student."""

from collections.abc import Iterator, Mapping

from analysis.formats import printable
from analysis.teaching.answer_matching import matches, parse_numbers
from analysis.teaching.contests import MEASURES, Standing
from analysis.teaching.grading import Status, StudentResult
from analysis.teaching.scoring import MarkedAnswer, Score

MOST_ROWS = 4  # A question lists this many of its wrong answers.
UNDECIDED = "Your instructor will decide the points that could not be marked."


def feedback(
    id: str,
    result: StudentResult,
    points: Mapping[str, float],
    by_hand: list[str],
    standings: Mapping[str, tuple[Standing, int]],
) -> bytes:
    """The text of one student's file. Each of the `standings` comes with its leaderboard's size."""
    blocks = [[f"Feedback for {id}"], list(result.notes)]
    if result.status in (Status.UNREADABLE, Status.DOUBLED):
        blocks[-1].append(UNDECIDED)
    for question in (question for question in points if question in result.shares):
        earned = result.shares[question] * points[question]
        lines = [f"{question}: {round(earned, 2):g} of {points[question]:g} points"]
        if question in result.scores:
            lines += [f"  {line}" for line in _on_answers(result.scores[question])]
        if question in standings:
            lines += [f"  {line}" for line in _on_predictions(*standings[question])]
        blocks.append(lines)
    if by_hand and result.status is not Status.MISSING:
        blocks.append([f"A person marks the written answers: {', '.join(by_hand)}."])
    text = "\n\n".join("\n".join(map(printable, lines)) for lines in blocks if lines)
    return f"{text}\n".encode()


def _on_answers(score: Score) -> Iterator[str]:
    if score.convention:
        yield f"It is marked under an accepted convention: {score.convention}."
    if blank := sum(not answer.typed for answer in score.answers):
        yield f"Answers left blank: {blank} of {len(score.answers)}."
    wrong = [answer for answer in score.answers if answer.typed and not answer.is_right]
    yield from map(_on_wrong, wrong[:MOST_ROWS])
    if more := wrong[MOST_ROWS:]:
        yield f"Also wrong: {', '.join(answer.item.id for answer in more)}."
    if score.cause:
        yield f"The likely cause is that {score.cause}."


def _on_wrong(answer: MarkedAnswer) -> str:
    item, typed, right = answer.item, answer.typed, answer.item.answer
    start = f'{item.id} ({item.asked}): you gave "{typed[:40]}"'
    if isinstance(right, str):
        return f'{start}, and the answer is "{right}".'
    if not parse_numbers(typed):
        start += ", which is not one number"
    elif matches(typed, item, rounding=1.0):
        start += ", which has too few digits"
    return f"{start}, and the answer is {right:.6g}."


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
