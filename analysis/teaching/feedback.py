"""What each student is told. It names no other student."""

from collections.abc import Iterator, Mapping

from analysis.formats import printable
from analysis.teaching.answer_matching import matches, readings
from analysis.teaching.contests import MEASURES, Standing
from analysis.teaching.grading import Result, Status
from analysis.teaching.scoring import Score, Verdict

MOST_ROWS = 4  # A question lists this many of its wrong answers.
UNDECIDED = "Your instructor will decide the points that could not be marked."


def feedback(
    id: str,
    result: Result,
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
    if blank := sum(not verdict.typed for verdict in score.verdicts):
        yield f"Answers left blank: {blank} of {len(score.verdicts)}."
    wrong = [verdict for verdict in score.verdicts if verdict.typed and not verdict.is_right]
    yield from map(_on_wrong, wrong[:MOST_ROWS])
    if more := wrong[MOST_ROWS:]:
        yield f"Also wrong: {', '.join(verdict.item.id for verdict in more)}."
    if score.cause:
        yield f"The likely cause is that {score.cause}."


def _on_wrong(verdict: Verdict) -> str:
    item, typed, right = verdict.item, verdict.typed, verdict.item.answer
    start = f'{item.id} ({item.asked}): you gave "{typed[:40]}"'
    if isinstance(right, str):
        return f'{start}, and the answer is "{right}".'
    if not readings(typed):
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
    yield f"Your rank is {line.rank} of {entries}." + (
        f" Ranks {line.best} to {line.worst} are within noise of yours."
        if line.best < line.worst
        else ""
    )
