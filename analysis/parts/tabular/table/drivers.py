"""Ranks the columns by permutation importance, and traces the main ones' partial dependence."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from analysis import progress
from analysis.methods.arrays import Floats
from analysis.methods.columns import Column, Examples, Kind, Predictor
from analysis.methods.encoding import Use
from analysis.methods.importance import Bundle, effect, importances
from analysis.methods.paired import Estimate
from analysis.methods.screening.association import bundles, correlation, ranks, sample
from analysis.methods.target import possible
from analysis.parts.tabular.table.comparison import Contest
from analysis.parts.tabular.table.result import Driver
from analysis.parts.tabular.table.scores import Model

PREDICTIONS = 12_000  # The columns share this many predictions.
FEWEST_ROWS, EFFECT_ROWS = 200, 100
MOST_EFFECTS = 4
MINOR = 0.02  # A column with less than this share of the first one's rise is no main driver.
BATCH = 16  # Ridge's columns are shuffled this many bundles at a time.

# Given some bundles, this gives the model, the columns that it needs, and the bundles among those.
Focus = Callable[[Sequence[Bundle]], tuple[Predictor, Sequence[Column], Sequence[Bundle]]]


def find_drivers(contest: Contest) -> list[Driver]:
    """Every column that is used, the most important first. The first few have their effects."""
    train, test = contest.rows.train.examples, contest.rows.test
    if contest.comparison.model.is_baseline or len(test) < 2:
        return []
    few, encodings = train.take(sample(len(train))), contest.line.encodings
    used = [at for at, encoding in enumerate(encodings) if encoding.use != Use.CONSTANT]
    # Of several twins, the one that follows the target most closely gives its name to them all.
    labels = ranks(few.labels)
    used.sort(key=lambda at: -round(abs(correlation(ranks(few.columns[at].values), labels)), 2))
    gathered = bundles(few.columns, used)
    count = max(PREDICTIONS // len(gathered), FEWEST_ROWS)
    test = test.take(np.random.default_rng(0).permutation(len(test))[:count])
    on_test, on_few = _focus(contest, test.examples.columns), _focus(contest, few.columns)
    size = BATCH if contest.comparison.model is Model.RIDGE else len(gathered)
    rises = dict[Bundle, Estimate]()
    for start in progress.tracked(range(0, len(gathered), size), "Shuffling the columns"):
        predict, columns, local = on_test(batch := gathered[start : start + size])
        shown = Examples(columns, test.examples.labels)
        measured = importances(predict, shown, local, test.splitter.clusters)
        rises.update(zip(batch, measured.values(), strict=True))

    drivers, largest = list[Driver](), max(rise.value for rise in rises.values())
    effects = 0
    for bundle in sorted(rises, key=lambda bundle: -rises[bundle].value):
        name, *twins = (train.columns[at].name for at in bundle)
        driver = Driver(name, tuple(twins), rises[bundle])
        is_main = driver.matters and driver.rise.value >= MINOR * largest
        if is_main and effects < MOST_EFFECTS:
            is_flag = encodings[bundle[0]].use in (Use.FLAG, Use.IDENTIFIER)
            predict, columns, local = on_few([bundle])
            driver = replace(
                driver, effect=effect(predict, columns, local[0], EFFECT_ROWS, is_flag)
            )
            effects += 1
        drivers.append(driver)
    return drivers


def _focus(contest: Contest, columns: Sequence[Column]) -> Focus:
    """Ridge is a sum over its columns, so all that stay as they are can stand as one.

    Otherwise the work would grow with the square of the number of columns.
    """
    if contest.comparison.model is not Model.RIDGE:
        return lambda batch: (contest.predict, columns, batch)
    whole = contest.line(columns)
    ends = possible(np.array([-np.inf, np.inf]), contest.rows.train.examples.labels)

    def on(batch: Sequence[Bundle]) -> tuple[Predictor, Sequence[Column], Sequence[Bundle]]:
        positions = [at for bundle in batch for at in bundle]
        share, varied = contest.line.share_of(positions), [columns[at] for at in positions]

        def predict(given: Sequence[Column]) -> Floats:
            return (share(given[:-1]) + given[-1].values).clip(*ends)

        place = {at: j for j, at in enumerate(positions)}
        rest = Column("the rest", Kind.NUMBER, whole - share(varied))
        return predict, [*varied, rest], [tuple(place[at] for at in bundle) for bundle in batch]

    return on
