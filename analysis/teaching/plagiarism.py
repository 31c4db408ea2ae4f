"""The plagiarism check. It only adds notes to the gradebook, since a person must judge."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from analysis.formats import joined
from analysis.teaching.contests import Entry
from analysis.teaching.grading import StudentResult
from analysis.teaching.scoring import Scorer

FEWEST_ANSWERS = 3  # Fewer might be right for someone else's data by chance.
NEARLY_ALL = 0.9
NEGLIGIBLE = 0.002  # Predictions that differ by this share of their error are only rounded apart.


def plagiarism_notes(
    id: str, results: Mapping[str, StudentResult], scorers: Sequence[Scorer], group: Collection[str]
) -> Iterator[str]:
    """Sentences for the instructor about one student, who handed in jointly with the `group`."""
    own = results[id]
    right = sum(score.rows_right for score in own.scores.values())
    if len(own.sheet) >= FEWEST_ANSWERS and 2 * right < len(own.sheet):
        others = (scorer for scorer in scorers if scorer.student and scorer.student not in group)
        counts = {other.student: other.rows_right(own.sheet) for other in others}
        best = max(counts, key=counts.__getitem__, default="")
        if best and counts[best] >= NEARLY_ALL * len(own.sheet):
            yield (
                f"{counts[best]} of its {len(own.sheet)} answers are right for the data of {best}, "
                "so it may be copied."
            )
    for question, entry in own.entries.items():
        if entry.error.value <= NEGLIGIBLE * entry.labels.constant_error:
            yield "Its predictions are the hidden labels, or almost."
        elif alike := [
            other
            for other, result in results.items()
            if other not in group and _are_alike(entry, result.entries.get(question))
        ]:
            yield f"Its predictions are the same as those of {joined(alike)}, or almost."


def _are_alike(entry: Entry, other: Entry | None) -> bool:
    slight = NEGLIGIBLE * entry.error.value
    return bool(
        other
        and abs(entry.error.value - other.error.value) <= slight
        and np.array_equal(entry.labels.values, other.labels.values)
        and np.abs(entry.predicted - other.predicted).mean() <= slight
    )
