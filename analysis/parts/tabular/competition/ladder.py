"""Our model beside simpler ones, all scored on the same held-out rows."""

from functools import partial

from analysis.methods.arrays import Floats
from analysis.methods.paired import difference, mae
from analysis.methods.regressor.parallel import side_by_side
from analysis.parts.tabular.competition import rivals
from analysis.parts.tabular.competition.result import Model, Rung
from analysis.parts.tabular.competition.split import Split


def predict_by_rivals(
    split: Split, clock: int | None, seed: int, workers: int
) -> dict[Model, Floats]:
    """`clock` is the position of the time column, if the held-out rows are the latest."""
    table = rivals.plain_table(split.seen, split.held_out)
    absolute, squared = side_by_side(
        [
            partial(rivals.boosting, table, loss, seed)
            for loss in ("absolute_error", "squared_error")
        ],
        workers,
    )
    return {
        Model.MEDIAN: rivals.median(table),
        **({} if clock is None else {Model.LAST_VALUE: rivals.last_value(split, clock)}),
        Model.RIDGE: rivals.ridge(split.seen, split.held_out),
        Model.SQUARED_BOOSTING: squared,
        Model.ABSOLUTE_BOOSTING: absolute,
    }


def rungs(split: Split, by_rivals: dict[Model, Floats], ours: Floats) -> tuple[Rung, ...]:
    actual, clusters = split.held_out.labels, split.clusters
    return tuple(
        Rung(model, mae(actual, predicted, clusters), difference(actual, predicted, ours, clusters))
        for model, predicted in (by_rivals | {Model.OURS: ours}).items()
    )
