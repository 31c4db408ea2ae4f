"""The tables, figures and answers of the boosting part."""

import numpy as np

from analysis.engine.outcome import Outcome
from analysis.exhibits.figures import Axis, Figure, Panel, Series, source_of
from analysis.exhibits.tables import Table, rows_of
from analysis.methods.boosting import boost
from analysis.parts.boosting.checks import check_boosting
from analysis.parts.boosting.run import Run, run_boosting
from analysis.parts.boosting.symbols import symbols

FIRST_ROUNDS = 6


def outcome(seed: int) -> Outcome:
    found = run_boosting(seed)
    answers = {
        "epsilon": found.errors,
        "alpha": np.array([step.alpha for step in found.ensemble.rounds]),
        "Z": found.normalisers,
        "train_error": found.train_error,
        "product_bound": found.product_bound,
        "exponential_bound": found.exponential_bound,
    }
    rows = rows_of(range(1, len(found.errors) + 1), *answers.values())
    headings = ["ε", "α", "Z", "Training error", "∏ Z", "exp(−2 Σ γ²)"]
    tables = [
        Table(id, title, {"Round": "exact", **dict.fromkeys(headings, "number")}, shown, long)
        for id, title, shown, long in [
            ("boosting-rounds", "The first rounds of boosting", rows[:FIRST_ROUNDS], False),
            ("boosting-all-rounds", "Every round of boosting", rows, True),
        ]
    ]
    return Outcome(
        result=found,
        answers={"boosting": answers | {"test_error": found.test_error}},
        tables=tables,
        figures=[Figure("boosting-bounds", _panels(found), source_of(run_boosting, boost))],
        checks=check_boosting(found),
        symbols=symbols(found),
    )


def _panels(found: Run) -> list[Panel]:
    rounds, x = np.arange(1, len(found.errors) + 1), Axis("Rounds, T")
    imperfect = slice(found.first_perfect and found.first_perfect - 1)  # 0 has no logarithm
    bounds = [
        Series("training", rounds[imperfect], found.train_error[imperfect], ink=1),
        Series("∏ Z", rounds, found.product_bound, ink=2),
        Series("exp(−2 Σ γ²)", rounds, found.exponential_bound, ink=3),
    ]
    errors = [
        Series("test", rounds, found.test_error),
        Series("training", rounds, found.train_error, ink=1),
    ]
    return [
        Panel("Training error under its bounds", x, Axis("Error rate", log=True), bounds),
        Panel("Training and test error", x, Axis("Error rate"), errors),
    ]
