"""Ranks the columns by permutation importance, and traces the main ones' partial dependence."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from analysis import progress
from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind, Predictor
from analysis.methods.encoding import plan
from analysis.methods.importance import TwinSet, effect, importances
from analysis.methods.paired import Estimate
from analysis.methods.roles import Role
from analysis.methods.scores import Candidate
from analysis.methods.screening.association import correlation, ranks, sample, twin_sets
from analysis.methods.target import possible
from analysis.parts.tabular.comparison import FittedModels
from analysis.parts.tabular.evaluation import Driver

PREDICTIONS = 8000  # The columns share this many predictions, or as many as there are test rows.
FEWEST_ROWS, EFFECT_ROWS = 150, 50
MINOR = 0.02  # A column with less than this share of the first one's rise is no main driver.
BATCH = 16  # Ridge's columns are shuffled this many twin sets at a time.

# Given some twin sets, this gives the model, the columns that it needs, and their new positions.
Focus = Callable[[Sequence[TwinSet]], tuple[Predictor, Sequence[Column], Sequence[TwinSet]]]


def find_drivers(models: FittedModels, most_effects: int) -> list[Driver]:
    """Every column that is used, the most important first. The first few have their effects."""
    train, test = models.rows.train.examples, models.rows.test
    few = train.take(sample(len(train)))
    roles = [each.use for each in plan(few.columns, most_levels=0)]
    used = [at for at, role in enumerate(roles) if role is not Role.CONSTANT]
    if models.comparison.model.is_baseline or len(test) < 2 or not used:
        return []
    # Of several twins, the one that follows the target most closely gives its name to them all.
    labels = ranks(few.labels)
    used.sort(key=lambda at: -round(abs(correlation(ranks(few.columns[at].values), labels)), 2))
    sets = twin_sets(few.columns, used)
    count = max(max(PREDICTIONS, len(test)) // len(sets), FEWEST_ROWS)
    test = test.take(np.random.default_rng(0).permutation(len(test))[:count])
    on_test, on_few = _focus(models, test.examples.columns), _focus(models, few.columns)
    size = BATCH if models.comparison.model is Candidate.RIDGE else len(sets)
    rises = dict[TwinSet, Estimate]()
    for start in progress.tracked(range(0, len(sets), size), "Shuffling the columns"):
        predict, columns, local = on_test(batch := sets[start : start + size])
        shown = Examples(columns, test.examples.labels)
        measured = importances(predict, shown, local, test.splitter.clusters)
        rises.update(zip(batch, measured.values(), strict=True))

    drivers, largest = list[Driver](), max(rise.value for rise in rises.values())
    effects = 0
    for twin_set in sorted(rises, key=lambda twin_set: -rises[twin_set].value):
        name, *twins = (train.columns[at].name for at in twin_set)
        driver = Driver(name, tuple(twins), rises[twin_set], len(test))
        is_main = driver.matters and driver.rise.value >= MINOR * largest
        if is_main and effects < most_effects:
            is_flag = roles[twin_set[0]] in (Role.FLAG, Role.IDENTIFIER)
            predict, columns, local = on_few([twin_set])
            traced = effect(predict, columns, local[0], EFFECT_ROWS, is_flag)
            driver = replace(driver, effect=traced)
            effects += 1
        drivers.append(driver)
    return drivers


def _focus(models: FittedModels, columns: Sequence[Column]) -> Focus:
    """Ridge is a sum over its columns, so all that stay as they are can stand as one.

    Otherwise the work would grow with the square of the number of columns.
    """
    if models.comparison.model is not Candidate.RIDGE:
        return lambda batch: (models.recommended.predict, columns, batch)
    ridge = models.recommended.model
    whole = ridge(columns)
    ends = possible(np.array([-np.inf, np.inf]), models.rows.train.examples.labels)

    def on(batch: Sequence[TwinSet]) -> tuple[Predictor, Sequence[Column], Sequence[TwinSet]]:
        positions = [at for twin_set in batch for at in twin_set]
        share, varied = ridge.share_of(positions), [columns[at] for at in positions]

        def predict(given: Sequence[Column]) -> Floats:
            return (share(given[:-1]) + given[-1].values).clip(*ends)

        place = {at: j for j, at in enumerate(positions)}
        rest = Column("the rest", Kind.NUMBER, whole - share(varied))
        return predict, [*varied, rest], [tuple(place[at] for at in twin_set) for twin_set in batch]

    return on
