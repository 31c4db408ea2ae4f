"""The regression competition: predictions for the test rows, and the evidence for a write-up."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from analysis import Contest, Names, Outcome, Text, contest, part
from analysis.parts.tabular.competition.names import COMPETITION_FILES, PASS_MARK, TEST_LABELS
from analysis.parts.tabular.competition.sample import sample_files


def _marks(pass_mark: float) -> list[Contest]:
    return [contest("competition-model", labels=TEST_LABELS, pass_mark=pass_mark)]


def _deal(data: Any, rng: Any) -> Any:
    from analysis.parts.tabular.competition.for_class import deal

    return deal(data, rng)


@part(
    files=COMPETITION_FILES,
    sample=sample_files,
    topic="a competition",
    marks=_marks,
    hidden=[TEST_LABELS],
    deal=_deal,
    cache=True,
)
def competition(
    data: Any,
    seed: int,
    pass_mark: Annotated[float, Field(gt=0)] = PASS_MARK,
    task: Text = "",
    keep: Names = (),
    group: Text = "",
    time: Text = "auto",
) -> Outcome:
    """Train the regressor, score it on held-out rows, and predict the test rows."""
    from analysis.parts.tabular.competition.exhibits import outcome
    from analysis.parts.tabular.competition.experiments import solve
    from analysis.parts.tabular.competition.files import read_competition

    table = read_competition(data, keep, group, time)
    data.release()
    return outcome(table, replace(solve(table, seed), pass_mark=pass_mark, task=task))
