from pathlib import Path

import pytest

from analysis.engine.request import open_project
from analysis.errors import Problem
from analysis.project.layout import Project
from tests.conftest import ROOT


def load(text):
    Path("_quarto.yml").write_text(text)
    return open_project(Project(Path.cwd()))[1]


def test_the_shipped_file_spells_out_the_defaults():
    assert load((ROOT / "_quarto.yml").read_text()) == load("workings: {}")


def test_values_are_read_as_typed():
    found = load("workings: {author: No, title: 007, lambdas: {from: 0, to: 0.3, step: 1e-1}}")
    assert (found.author, found.title, found["lambdas"]) == (("No",), "007", (0, 0.1, 0.2, 0.3))
    assert load("workings: {lambdas: [10, 1, 1], parts: 'Boosting, ridge'}")["lambdas"] == (1, 10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workings: {fold: 5}", "workings.fold is not a setting. Did you mean 'folds'"),
        ("workings: {table: {scael: true}}", "workings.table.scael is not a setting"),
        ("workings: {folds: 1}", "workings.folds must be greater than or equal to 2, not '1'"),
        ("workings: {folds: 2.5}", "workings.folds must be"),
        ("workings: {seed: -1}", "workings.seed must be"),
        (
            "workings: {intercept: yes}",
            "workings.intercept must be 'penalised', 'free' or 'none', not 'yes'",
        ),
        ("workings: {parts: [rigde]}", "workings.parts must be one or more of .*ridge.*not"),
        ("workings: {lambdas: [-1, 2]}", "workings.lambdas must be"),
        ("workings: {lambdas: [nan, 2]}", "workings.lambdas must be"),
        ("workings: {lambdas: {from: 0, to: 1e12}}", "2 to 10,000 different numbers"),
        ("workings: {lambdas: {from: 0, to: 5, step: 0}}", "workings.lambdas must be"),
        ("workings: {table: {holdout: 1}}", "workings.table.holdout must be"),
        ("workings: {folds: 5, folds: 6}", "folds is given twice"),
        ("folds: 5\nworkings: {}", "folds belongs under `workings:`"),
        ("workings: {ridge: {fold: 5}}", "workings.ridge.fold is not a setting"),
        ("workings: {table: {repeats: 0}}", "workings.table.repeats must be greater"),
        ("workings: {courses: {a: {parts: [rigde], file: a.zip}}}", "courses.a.parts must be"),
        ("workings: {courses: {a: {parts: [ridge], file: ../a.zip}}}", "courses.a.file"),
        ("workings: {courses: {a: {parts: ridge, file: a.zip, titel: b}}}", "courses.a.titel"),
        ("workings: [", "not valid YAML"),
    ],
)
def test_a_bad_setting_is_refused_by_name(text, message):
    with pytest.raises(Problem, match=message):
        load(text)


def test_a_shared_setting_reaches_only_the_parts_that_share_it():
    found = load("workings: {folds: 4, categories: a, competition: {categories: [b]}}")
    assert (found["ridge"].folds, found["table"].folds) == (4, 10)
    assert (found["table"].categories, found["competition"].categories) == (("a",), ("b",))


@pytest.mark.parametrize(
    ("active", "declared", "folds"),
    [
        ("", "", 4),
        ("five", "", 5),
        ("six,five", "", 6),
        ("", "profile: {default: five}", 5),
        ("six", "profile: {default: five}", 6),
        ("other", "profile: {group: [six, five]}", 6),
    ],
)
def test_profiles_are_laid_over_the_settings(monkeypatch, active, declared, folds):
    monkeypatch.setenv("QUARTO_PROFILE", active)
    Path("_quarto-five.yml").write_text("workings: {folds: 5}")
    Path("_quarto-six.yml").write_text("workings: {folds: 6}")
    found = load(f"workings: {{folds: 4, seed: 3}}\n{declared}")
    assert (found["folds"], found.seed) == (folds, 3)
