"""Data on which the usual conclusions turn round."""

import html
import re
from dataclasses import replace
from functools import cache, partial

import numpy as np

from analysis.engine.loader import find_parts
from analysis.engine.results import Results, run_on_files, run_on_table
from analysis.engine.settings import check_settings
from analysis.engine.templates import MISSING, Templates
from analysis.exhibits.checks import Caution
from analysis.exhibits.tables import to_csv
from analysis.inputs.sources import Source
from analysis.methods.ensemble.settings import Member, settings_for
from analysis.parts.ridge.plan import Plan
from analysis.parts.tabular.competition.names import COMPETITION_FILES
from analysis.project.layout import Project, starter_files
from analysis.publishing.prose import Prose

QUICK = {"parts": ["ridge"], "repeats": 12, "lambdas": list(range(0, 151, 5))}


def before_running(**given):
    known = find_parts(Project(None))
    settings = check_settings(given, known)
    known = {name: part.set_by(settings.by_part[name]) for name, part in known.items()}
    return Results(Project(None), known, settings, {}, settings.parts)


def each_section(found, templates=None):
    """The edition's templates, filled in one at a time."""
    prose = Prose(found, templates or Templates(found.project.files))
    yield from map(prose.section, prose.templates.names)
    yield from (prose.fill(MISSING, part) for part in found.missing)


def prose_of(found):
    """All that the templates and the cautions say, as one line of plain text."""
    written = "\n".join(each_section(found))
    written = re.sub(r"(?s)```.*?```|<!--.*?-->", "", written)
    return " ".join(html.unescape(re.sub(r"\[([^]]*)]\{\.name}", r"\1", written)).split())


def as_source(name, columns):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    return Source.of_bytes(name, to_csv([list(columns), *rows], verbatim=True))


def usual(X, signal, noise, test):
    return X, signal + 2 * noise


def ridge(make=usual, test_rows=300, **settings):
    rng, sources = np.random.default_rng(0), []
    found = before_running(**QUICK | settings)
    for shape in Plan.of(found.settings.by_part["ridge"]).sets:
        pair, rows, d = shape.name, shape.rows, shape.features
        weights = rng.random(d) + 2 / d
        for role, n in (("train", rows), ("test", test_rows)):
            X = rng.random((n, d)).round(5)
            X, y = make(X, X @ weights, rng.normal(size=n), role == "test")
            columns = {f"x{j + 1}": x for j, x in enumerate(X.T)} | {"y": y}
            sources.append(as_source(f"{role}-{pair}.csv", columns))
    return run_on_files(found, sources)


def other_sets(*sets, seed=0, **settings):
    """The sample of another year's assignment."""
    own = {key: value for key, value in QUICK.items() if key != "parts"} | {"sets": list(sets)}
    own |= settings | {"sample": {"test_rows": 150} | settings.get("sample", {})}
    return run_on_files(before_running(parts="ridge", seed=seed, ridge=own), [])


def own_table(make, rows=300, test=None, new=None, only="ridge", **settings):
    rng = np.random.default_rng(0)
    *sources, to_predict = (
        build and as_source(name, build(rng.normal(size=rows), rng.normal(size=rows), rng))
        for name, build in (("own.csv", make), ("test.csv", test), ("new.csv", new))
    )
    found = before_running(parts="table", table={"repeats": 5} | settings)
    return run_on_table(found, list(filter(None, sources)), "y", to_predict, [only])


def contest(make, rows=300, later=False):
    rng = np.random.default_rng(0)
    columns = make(rng.normal(size=rows), rng.normal(size=rows), rng)
    ids, labels = {"id": range(rows)}, {"y": columns.pop("y")}
    new = {name: values[-1] + values / 9 for name, values in columns.items()} if later else columns
    tables = (ids | columns, ids | labels, ids | new)
    sources = [as_source(*pair) for pair in zip(COMPETITION_FILES, tables, strict=True)]
    return run_on_files(before_running(parts="competition"), sources)


def altered(edition, part, change, **more):
    """For results that real data gives too seldom to search for."""
    run = edition.parts[part]
    outcome = replace(run.outcome, result=change(run.outcome.result), **more)
    return replace(edition, runs={part: replace(run, outcome=outcome)})


def plain(x, e, rng):
    return {"x": x, "y": 3 * x + e}


def mixed(x, e, rng):
    n = len(x)
    kind = np.where(np.arange(n) < 6, [f"rare {i}" for i in range(n)], rng.choice(list("abc"), n))
    return {
        "key": [f"K{i}" for i in range(n)],
        "same": np.ones(n),
        "day": (np.datetime64("2020-01-01") + rng.integers(900, size=n)).astype(str),
        "gappy": np.where(rng.random(n) < 0.1, "", x.astype(str)),
        "kind": kind,
        **{f"noise {j}": rng.normal(size=n) for j in range(12)},
        "y": x + 9 * (kind == "a") + e,
    }


def blank_matters(x, e, rng):
    kind = rng.choice(["", "a", "b", "c"], len(x))
    return {"kind": kind, "y": 9 * (kind == "") + e}


def many_levels(x, noise, rng):
    level = np.arange(len(x)) % 60
    return {"shop": [f"shop {each}" for each in level], "y": level + noise}


def rare_matters(x, e, rng):
    kind = [f"rare {i}" if i < 60 else "abc"[i % 3] for i in range(len(x))]
    return {"kind": kind, "y": 9 * (np.arange(len(x)) < 60) + e}


def days(count):
    return (np.datetime64("2020-01-01") + np.arange(count)).astype(str)


def shops(x, e, rng):
    """Each shop's takings wander, so that only the last known value is any guide to them."""
    walks = np.cumsum(e.reshape(15, -1), axis=1) + 50 * np.arange(15)[:, None]
    day, shop = np.tile(days(len(x) // 15), 15), np.repeat(list("abcdefghijklmno"), len(x) // 15)
    return {"day": day, "shop": shop, "x": x, "y": (walks + np.arange(walks.shape[1]) ** 2).ravel()}


def curved(x, e, rng):
    return {"x": x, "x again": x + e / 1e4, "y": np.exp(x.clip(-2, 2) ** 2 / 2) + e / 50}


def untidy(x, e, rng):
    row = np.tile(np.arange(len(x)), 2)
    remark = [f"dent{i}" if at % 5 == 0 else "" for i, at in enumerate(row)]
    y = np.exp(x + e / 5) + 9 * (np.arange(len(x)) % 5 == 0)
    return {"x": x[row], "remark": remark, "ward": row % 21, "y": y[row]}


def with_scores(change):
    def changed(found):
        tested = {model: change(each) for model, each in found.comparison.on_test.items()}
        return replace(found, comparison=replace(found.comparison, on_test=tested))

    return lambda: altered(edition("table"), "table", changed)


def with_score(found, **changes):
    """The result with other values in the recommended model's score."""
    tested = found.comparison.on_test | {found.score.model: replace(found.score, **changes)}
    return replace(found, comparison=replace(found.comparison, on_test=tested))


def doubted_trips(found):
    wild = np.where(np.arange(len(found.score.actual)) < 3, 1e6, found.score.actual)
    predicted = found.score.predicted + wild - found.score.actual
    division = replace(found.division, clock="start", is_forward=True, group="from")
    columns = [replace(column, twins=("z",)) for column in found.columns]
    trials = [replace(t, change=replace(t.change, value=0.0)) for t in found.ablation]
    told = {"division": division, "task": "Predict how long a trip takes."}
    doubts = (Caution(macro="later_rows", values={"column": "start"}),)
    Templates(starter_files()).fill_caution(doubts[0], "competition")
    return with_score(
        replace(found, columns=columns, ablation=trials, doubts=doubts, **told),
        actual=wild,
        predicted=predicted,
    )


def trips(x, e, rng):
    n = len(x)
    start = np.datetime64("2020-01-01T00") + rng.integers(9000, size=n)
    a, b = rng.integers(40, size=(2, n))
    words = rng.choice(["wet", "dry", "slow", "fast", "long", "short", "odd", "new"], (n, 6))
    return {
        "start": [f"{time}:00" for time in start],
        **{"x": x, "twice x": 2 * x, "from": a, "to": b},
        "note": [" ".join(row) for row in words],
        "y": 300 * np.exp(x + e / 5 + a % 2),
    }


def theory(part):
    return run_on_files(before_running(parts=part), [])


def as_if_large(found):
    return replace(found, settings=settings_for(np.arange(50_000)), ablation=found.within_noise)


def retuned(share, **network):
    def change(found):
        weights = {Member.ENCODED_TREES: 1 - share, Member.NETWORKS: share}
        own = replace(found.settings, weights=weights)
        return replace(found, settings=replace(own, network=replace(own.network, **network)))

    return lambda: altered(edition("trips"), "competition", change)


def reversed_experiments(found):
    def flipped(estimate):
        return replace(estimate, value=-estimate.value, low=-estimate.high, high=-estimate.low)

    trials = tuple(replace(trial, change=flipped(trial.change)) for trial in found.ablation)
    return with_score(replace(found, ablation=trials), predicted=found.score.predicted + 1e4)


def slight_gains(found):
    trials = [replace(t, change=replace(t.change, value=-1e-3)) for t in found.helped]
    return replace(found, ablation=trials)


def walks(x, e, rng):
    return dict(zip("abcy", np.cumsum(rng.normal(size=(4, len(x))), axis=1), strict=True))


def patients(x, e, rng, first=0):
    who = np.arange(len(x)) % 30
    return {"who": [f"p{first + i}" for i in who], "x": x, "y": 9 * np.sin(who**2) + x + e}


def curved_patients(x, e, rng):
    columns = patients(x, e, rng)
    return columns | {"y": columns["y"] + 30 * np.abs(x)}


def dated_drift(x, e, rng):
    return {"day": days(len(x))} | drifting(x, e, rng)


def drifting(x, e, rng):
    return {"x": x, "step": np.arange(300) / 7, "y": 4 * x + (np.arange(300) / 100) ** 2 + e / 9}


def late_leader(found):
    """The first curve wins only at the last size, and theory misses without any shift."""
    first, *others = found.learning.curves
    first = replace(first, mean=np.append(first.mean[:-1] + 99, 0.5))
    learning = replace(found.learning, curves=(first, *others))
    return replace(found, learning=learning, forecast=replace(found.forecast, median_error=0.4))


def boosting_with(**errors):
    def change(run):
        steps = tuple(replace(step, normaliser=errors["Z"]) for step in run.ensemble.rounds)
        flat = {key: np.full(len(steps), errors[key]) for key in ("train_error", "test_error")}
        return replace(run, ensemble=replace(run.ensemble, rounds=steps), **flat)

    return lambda: altered(edition("boosting"), "boosting", change)


RECIPES = {
    "usual": ridge,
    "no noise": lambda: ridge(lambda X, s, e, test: (X, s)),
    "faint noise": lambda: ridge(
        lambda X, s, e, test: (X, s + e / 20), lambdas=(0, 1e-3, 0.01, 0.1, 1, 10)
    ),
    "pure noise": lambda: ridge(lambda X, s, e, test: (X, e)),
    "large offset": lambda: ridge(lambda X, s, e, test: (X, s + 2 * e + 1e6)),
    "unrelated test labels": lambda: ridge(lambda X, s, e, test: (X, 9 * e if test else s + e)),
    "clean test labels": lambda: ridge(lambda X, s, e, test: (X, s if test else s + 9 * e)),
    "one shifted file": lambda: ridge(
        lambda X, s, e, test: (X, s + 2 * e + 2 * (test and X.shape[1] == 10))
    ),
    "flat test labels": lambda: ridge(
        lambda X, s, e, test: (X, s.mean() + e / 99 if test else s + 2 * e)
    ),
    "drifted": lambda: ridge(lambda X, s, e, test: (X, s + e / 2 - 2 * test)),
    "late leader": lambda: altered(edition("usual"), "ridge", late_leader),
    "few test rows": lambda: ridge(test_rows=30),
    "duplicated columns": lambda: ridge(
        lambda X, s, e, test: (np.repeat(X[:, ::2], 2, axis=1), s + 2 * e)
    ),
    "few directions": lambda: ridge(
        lambda X, s, e, test: (X[:, np.arange(X.shape[1]) % 5], 3 * X[:, 0] + e), intercept="free"
    ),
    "constant target": lambda: ridge(lambda X, s, e, test: (X, 0 * s + 3), intercept="free"),
    "constant features": lambda: ridge(lambda X, s, e, test: (0 * X, e), intercept="none"),
    "no intercept": lambda: ridge(intercept="none", folds=5, curve_lambdas=(25,), repeats=1),
    "short range": lambda: ridge(lambdas=(0.25, 0.5), curve_lambdas=(0, 0.1)),
    "high range": lambda: ridge(lambdas=(500, 600, 700), intercept="free"),
    "one tall set": lambda: other_sets("200-20", subsets=[], curve_lambdas=[0.01, 25]),
    "one short set": lambda: other_sets("30-60", sample={"test_rows": 40}),
    "one shifted set": lambda: ridge(
        lambda X, s, e, test: (X, s + e + 3 * test), ridge={"sets": "60-1", "scarce_sets": "60-1"}
    ),
    "two short sets": lambda: other_sets("20-40", "40-40", subsets=[]),
    "tiny sets": lambda: other_sets("6-2", "8-12", folds=3),
    "ten sets": lambda: other_sets(
        *(f"{rows}-{features}" for rows in (10, 12, 15, 20, 30) for features in (3, 40)),
        subsets=[],
        scarce_sets=[f"{rows}-40" for rows in (10, 12, 15, 20, 30)] + ["10-3", "12-3"],
        sample={"test_rows": 50},
    ),
    "two families": lambda: other_sets(
        "40-30",
        "200-30",
        subsets=[15, "20(40)-30", "30(40)-30"],
        scarce_sets=["40-30", "15(200)-30"],
        sample={"sparsity": 0.8, "correlation": 0.9},
    ),
    "exact sets": lambda: other_sets(
        "12-10", "4-12", seed=66, subsets=[], folds=2, lambdas=[0, 0.1, 1], sample={"noise": 0}
    ),
    "no files": lambda: run_on_files(before_running(**QUICK), [Source.of_bytes("a.csv", b"")]),
    "sample": lambda: run_on_files(before_running(**QUICK | {"parts": "ridge,competition"}), []),
    "generated": lambda: replace(edition("sample"), sample=False, generated=True),
    "table": lambda: own_table(plain),
    "mixed table": lambda: own_table(mixed, rows=60),
    "many levels": lambda: own_table(many_levels, rows=600),
    "rare category": lambda: own_table(rare_matters),
    "one test row": lambda: own_table(plain, test=lambda x, e, rng: {"x": x[:1], "y": e[:1]}),
    "cautious": lambda: altered(
        edition("boosting"), "boosting", lambda run: run, cautions=[Caution("Mind the gap here.")]
    ),
    "one epoch": retuned(0.5, epochs=1),
    "blank category": lambda: own_table(blank_matters),
    "long table": lambda: own_table(plain, rows=26_000),
    "exact table": lambda: own_table(lambda x, e, rng: {"x": x, "y": -x}),
    "noise table": lambda: own_table(lambda x, e, rng: {"x": x, "y": e}),
    "weak table": lambda: own_table(lambda x, e, rng: {"x": x, "y": x / 2 + e}, rows=40),
    "constant table": lambda: own_table(lambda x, e, rng: {"x": x, "y": 0 * x}),
    "easy test file": lambda: own_table(plain, test=lambda x, e, rng: {"x": x, "y": 3 * x + e / 9}),
    "foreign test file": lambda: own_table(plain, test=lambda x, e, rng: {"x": x, "y": 9 * e}),
    "narrow grid": lambda: own_table(plain, lambdas=(100, 200), scale=False, shuffle=False),
    "curved table": lambda: own_table(curved, rows=100, new=curved, only="table"),
    "untidy table": lambda: own_table(untidy, rows=100, group="ward"),
    "walks": lambda: own_table(walks),
    "walk contest": lambda: contest(walks, later=True),
    "drifting": lambda: own_table(drifting),
    "patients": lambda: own_table(patients),
    "new patients": lambda: own_table(patients, new=partial(patients, first=30)),
    "some new patients": lambda: own_table(patients, new=partial(patients, first=3)),
    "two words": lambda: own_table(
        lambda x, e, rng: {"x": x, "y": np.where(x > e + 1, "Ill", "Well")}
    ),
    "shops": lambda: own_table(shops),
    "dated table": lambda: own_table(
        lambda x, e, rng: {"day": days(300), "y": np.arange(300) / 30 + e}
    ),
    "days between": lambda: own_table(dated_drift, new=dated_drift),
    "curved patients": lambda: own_table(curved_patients, only="table"),
    "level": with_scores(lambda each: replace(each, predicted=0 * each.predicted)),
    "yes or no": lambda: own_table(lambda x, e, rng: {"x": x, "y": np.where(x > e, "yes", "no")}),
    "skewed table": lambda: own_table(
        lambda x, e, rng: {"x": x, "z": x + rng.normal(0, 0.1, 300), "y": np.exp(x + e / 3)}
    ),
    "too high": with_scores(lambda each: replace(each, predicted=each.predicted + 5)),
    "upset": with_scores(lambda each: replace(each, predicted=each.actual + len(each.model))),
    "doubted trips": lambda: altered(edition("trips"), "competition", doubted_trips),
    "trips": lambda: contest(trips, rows=800),
    "noise contest": lambda: contest(lambda x, e, rng: {"x": x, "y": 620 * e}),
    "hard contest": lambda: contest(lambda x, e, rng: {"x": x, "y": 9000 * (x + e)}),
    "constant contest": lambda: contest(lambda x, e, rng: {"x": x, "y": 0 * x}),
    "trees alone": retuned(0),
    "networks alone": retuned(1),
    "large contest": lambda: altered(edition("trips"), "competition", as_if_large),
    "slight gains": lambda: altered(edition("trips"), "competition", slight_gains),
    "beaten": lambda: altered(edition("trips"), "competition", reversed_experiments),
    "boosting": lambda: theory("boosting"),
    "fast boosting": boosting_with(Z=0.5, train_error=0, test_error=0.1),
    "slow boosting": boosting_with(Z=0.9999, train_error=0.1, test_error=0.2),
    "likelihood": lambda: theory("likelihood"),
    "unlucky likelihood": lambda: altered(
        edition("likelihood"),
        "likelihood",
        lambda r: replace(r, accuracy=replace(r.accuracy, weighted=9 * r.accuracy.weighted)),
    ),
    "conjunctions": lambda: theory("conjunctions"),
    "unlucky conjunctions": lambda: altered(
        edition("conjunctions"),
        "conjunctions",
        lambda r: replace(r, costs=[replace(cost, skewed=cost.bound + 1) for cost in r.costs]),
    ),
}


@cache
def edition(name):
    return RECIPES[name]()
