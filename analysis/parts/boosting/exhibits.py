"""The tables, figures and answers of the boosting part."""

from typing import Any

import numpy as np

from analysis import Axis, Figure, Outcome, Panel, Series, Table, source_of
from analysis.methods.boosting import boost
from analysis.parts.boosting.checks import check_boosting, symbols
from analysis.parts.boosting.run import BoostingRun, run_boosting
from analysis.parts.boosting.slider import slider

TABULATED_ROUNDS = 6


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
    rows = list(zip(range(1, len(found.errors) + 1), *answers.values(), strict=True))
    headings = ["ε", "α", "Z", "Training error", "∏ Z", "exp(−2 Σ γ²)"]
    columns: dict[str, Any] = {"Round": "exact", **dict.fromkeys(headings, "number")}
    tables = [
        Table("boosting-rounds", "The first rounds of boosting", columns, rows[:TABULATED_ROUNDS]),
        Table("boosting-all-rounds", "Every round of boosting", columns, rows, long=True),
    ]
    return Outcome(
        result=found,
        answers={"boosting": answers | {"test_error": found.test_error}},
        tables=tables,
        figures=[Figure("boosting-bounds", _panels(found), source_of(boost)), slider(seed)],
        checks=check_boosting(found),
        symbols=symbols(found),
    )


def _panels(found: BoostingRun) -> list[Panel]:
    rounds, x = np.arange(1, len(found.errors) + 1), Axis("Rounds, T")
    # A log axis cannot show an error of 0.
    imperfect = slice(found.first_perfect - 1 if found.first_perfect else None)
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
