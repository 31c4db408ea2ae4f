"""A study of a user's own table: a score that can be trusted, the best model, and predictions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from analysis import Names, Outcome, Text, part
from analysis.methods.ridge_options import Convention, Folds, Grid, Repeats

OR_AUTO = BeforeValidator(lambda raw: None if raw == "auto" else raw)


@part(stands_in_for=["ridge"], cache=True)
def table(
    data: Any,
    target: str,
    seed: int,
    asked_as: str,
    lambdas: Annotated[Grid | None, OR_AUTO] = None,
    folds: Folds = 10,
    repeats: Annotated[Repeats | None, OR_AUTO] = None,
    intercept: Convention = "free",
    scale: bool = True,
    shuffle: bool = True,
    holdout: Annotated[float, Field(gt=0, lt=1)] = 0.2,
    ignore: Names = (),
    keep: Names = (),
    loss: Literal["squared", "absolute"] = "squared",
    group: Text = "",
    time: Text = "auto",
) -> Outcome:
    """Predict the target from the other columns. A setting of None is chosen from the data."""
    from analysis.parts.tabular.inputs import StudySettings
    from analysis.parts.tabular.table.exhibits import outcome
    from analysis.parts.tabular.table.experiments import solve
    from analysis.parts.tabular.table.files import read_table
    from analysis.parts.tabular.table.ridge_model import RidgeSettings

    table = read_table(data, target, ignore, keep, group, time)
    data.release()
    settings = StudySettings("table", loss, seed, holdout, shuffle, fewest_rows=folds)
    ridge = RidgeSettings(lambdas, folds, repeats, intercept, scale)
    return outcome(table, solve(table, settings, ridge, is_quick=asked_as == "ridge"))
