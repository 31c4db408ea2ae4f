"""Each comparative or causal sentence of the ridge answers, against plain numpy on random editions.

The editions vary in size, noise, weights, intercept and shift. The true weights are known here,
so a cause is checked against the truth, and not against the report's own estimate of it.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest

from analysis.engine.results import run_on_files
from tests.editions import as_source, before_running, prose_of

EDITIONS, FOLDS = 200, 4
SETS = r"((?:all three sets|\d+-\d+|, | and )+)"
NUMBER = r"([\d,.]*\d)"


@dataclass
class Drawn:
    """One set, with the truth behind it."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    signal: np.ndarray
    test_signal: np.ndarray
    rise: float  # The shift has raised the mean test label by this much.
    noise: float
    shift: str
    intercept: str
    lambdas: np.ndarray

    def smoother(self, rows, new, lam, intercept=None):
        """The matrix that turns the labels of these rows into predictions for the new ones."""
        intercept, X = intercept or self.intercept, self.X[rows]
        if intercept == "penalised":
            X, new = (np.insert(each, 0, 1, axis=1) for each in (X, new))
        centre = X.mean(axis=0) * (intercept == "free")
        stacked = np.vstack([X - centre, lam**0.5 * np.eye(X.shape[1])])
        S = (new - centre) @ np.linalg.pinv(stacked, rcond=1e-10)[:, : len(X)]
        return S + (intercept == "free") * (1 - S.sum(axis=1, keepdims=True)) / len(X)

    def errors(self, rows, X, y, intercept=None):
        fits = (self.smoother(rows, X, lam, intercept) @ self.y[rows] for lam in self.lambdas)
        return np.array([np.mean((each - y) ** 2) for each in fits])

    def cv(self, folds, order=None):
        order = np.arange(len(self.y)) if order is None else order
        held = np.array_split(order, folds)
        return np.mean([self.errors(np.setdiff1d(order, h), self.X[h], self.y[h]) for h in held], 0)

    @cached_property
    def train(self):
        return self.errors(slice(None), self.X, self.y)

    @cached_property
    def test(self):
        return self.errors(slice(None), self.X_test, self.y_test)

    @cached_property
    def chosen(self):
        return self.cv(FOLDS).argmin()

    @property
    def regret(self):
        return self.test[self.chosen] / self.test.min() - 1

    @property
    def harm(self):
        return self.test[0] / self.test[1:].min()

    @cached_property
    def bias_and_variance(self):
        smoothers = [self.smoother(slice(None), self.X_test, lam) for lam in self.lambdas]
        bias = [np.mean((S @ self.signal - self.test_signal) ** 2) for S in smoothers]
        return np.array([bias, [self.noise**2 * np.mean(np.sum(S**2, axis=1)) for S in smoothers]])


def random_edition(seed):
    rng = np.random.default_rng(seed)
    d, intercept = int(rng.integers(4, 13)), str(rng.choice(["penalised", "free", "none"]))
    lambdas = np.array([0, *np.geomspace(0.1, rng.choice([3, 30, 300]), 7).round(2)])
    noise, offset, sets, sources = rng.choice([0.05, 0.5, 2, 6]), rng.choice([0, 0, 20]), {}, []
    shifts = rng.choice(["", "", "", "weights", "mean", "constant"], rng.choice([1, 3]))
    shapes = [(int(rng.integers(9, 20)), 2), (d + 4, d + 4 + int(rng.integers(8))), (8 * d, d)]
    for (rows, width), shift in zip(shapes, np.resize(shifts, 3), strict=True):
        X, X_test = rng.random((rows, width)).round(5), rng.random((150, width)).round(5)
        w = rng.normal(rng.choice([0, 1]), 1, width) * rng.choice([0.2, 1, 5])
        signals = [X @ w + offset, X_test @ w + offset]
        if shift:
            other = {"weights": X_test @ rng.permutation(-2 * w), "mean": signals[1] - offset}
            signals[1] = other.get(shift, np.zeros(150)) + offset + 3 * noise * rng.choice([-1, 1])
        test_noise = noise / 100 if shift == "constant" else noise
        y, y_test = signals[0] + rng.normal(0, noise, rows), rng.normal(signals[1], test_noise)
        name, rise = f"{rows}-{width}", np.mean(signals[1] - X_test @ w - offset)
        sets[name] = Drawn(X, y, X_test, y_test, *signals, rise, noise, shift, intercept, lambdas)
        for role, features, labels in (("train", X, y), ("test", X_test, y_test)):
            columns = {f"x{j + 1}": x for j, x in enumerate(features.T)} | {"y": labels}
            sources.append(as_source(f"{role}-{name}.csv", columns))
    own = {"sets": list(sets), "subsets": [], "lambdas": lambdas.tolist(), "intercept": intercept}
    own |= {"folds": FOLDS, "repeats": 3, "curve_lambdas": lambdas[[1, 4, 7]].tolist()}
    return sets, prose_of(run_on_files(before_running(parts="ridge", ridge=own), sources))


def is_written_as(value, text):
    """Whether the text is the value, rounded to its last digit that is not a trailing zero."""
    digits = text.replace(",", "")
    places = len(digits.partition(".")[2]) or len(digits.rstrip("0")) - len(digits)
    return abs(value - float(digits)) <= 0.501 * 10.0**-places


def named(sets, words):
    return set(sets) if "all three" in words else set(re.findall(r"\d+-\d+", words))


def exactly(holds):
    """The sentence names all the sets of which this holds, and no other."""
    return lambda sets, words: named(sets, words) == {name for name in sets if holds(sets[name])}


def each(holds):
    return lambda sets, words, *rest: all(holds(sets[n], *rest) for n in named(sets, words))


def counted(holds):
    def check(sets, words):
        count = {"all": 3, "two": 2, "one": 1, "none": 0}[words]
        return count == sum(map(holds, sets.values()))

    return check


def trades(s):
    bias, variance = s.bias_and_variance
    least = (bias + variance).argmin()
    return variance[0] - variance[least] > (bias[0] - bias[least]) / 2 and bias[-1] > bias.min()


def is_mostly_variance(s, *_):
    return s.bias_and_variance[1, 0] > (s.test[0] - s.test[1:].min()) / 4


def last_leader(sets, penalty, mse):
    s = list(sets.values())[-1]
    best = min([1, 4, 7], key=s.test.__getitem__)
    return s.lambdas[best] == float(penalty) and is_written_as(s.test[best], mse)


def sorting_raises(s, share):
    rise = s.cv(FOLDS, np.argsort(s.y, kind="stable")).min() / s.cv(FOLDS).min() - 1
    return is_written_as(100 * rise, share)


def freed(sets, name, before, after):
    s = sets[name]
    free = s.errors(slice(None), s.X_test, s.y_test, "free")[-1]
    return is_written_as(s.test[-1], before) and is_written_as(free, after) and free < s.test[-1]


def alone_the_worst(s, folds):
    counts = [*(k for k in (2, 5, 10) if k < len(s.y)), len(s.y)]
    errors = {k: s.test[s.cv(k).argmin()] for k in counts}
    return [k for k in counts if errors[k] == max(errors.values())] == [int(folds)]


# These rest on an estimate or a test of significance, which is sometimes wrong.
ESTIMATED = ("trade-off", "labels are shifted")
CLAIMS = {
    "on the training rows never falls": lambda sets: all(
        (np.diff(s.train) > -1e-9).all() for s in sets.values()
    ),
    f"first falls and then rises on {SETS}": exactly(lambda s: 0 < s.test.argmin() < 7),
    f"least at the smallest λ on {SETS}": exactly(lambda s: s.test.argmin() == 0),
    f"least at the largest λ on {SETS}": exactly(lambda s: s.test.argmin() == 7),
    f"On {SETS}, the dip in test MSE is the trade-off": each(trades),
    f"On {SETS}, the test labels are shifted": each(lambda s: s.shift),
    f"On {SETS}, the labels are [^ ]+ (higher|lower) on average": each(
        lambda s, way: (s.rise > 0) == (way == "higher")
    ),
    f"On {SETS}, [^.]*through other weights": each(lambda s: s.shift in ("weights", "constant")),
    f"On {SETS}, the best λ has a lower test MSE than training": exactly(
        lambda s: s.test.min() < s.train[s.test.argmin()]
    ),
    f"On {SETS}, training MSE ends above test": each(lambda s: s.train[-1] > s.test[-1]),
    f"On (\\d+-\\d+) at λ = .*? at that λ falls from {NUMBER} to {NUMBER}": freed,
    f"The training MSE is zero on {SETS}": each(lambda s: s.train[0] < 1e-12),
    f"(?:positive λ by|,| and) {NUMBER} on (\\d+-\\d+)(?=[,.]| and)": lambda sets, factor, name: (
        is_written_as(sets[name].harm, factor)
    ),
    f"On {SETS}, the best λ is clearly (better|worse) than predicting": each(
        lambda s, way: (s.test.min() < np.mean((s.y_test - s.y.mean()) ** 2)) == (way == "better")
    ),
    f"On this data it does not. On {SETS}, ": each(lambda s: s.harm <= 1.1),
    f"On {SETS}, the variance term of question 1": each(is_mostly_variance),
    "a larger λ than 1a on (\\w+)": counted(lambda s: s.chosen > s.test.argmin()),
    "a smaller λ than 1a on (\\w+)": counted(lambda s: s.chosen < s.test.argmin()),
    f"CV loses most on (\\d+-\\d+), where its test MSE is {NUMBER}%": lambda sets, name, share: (
        sets[name].regret == max(s.regret for s in sets.values())
        and is_written_as(100 * sets[name].regret, share)
    ),
    f"Merely sorting the training rows of {SETS} by label .*? by {NUMBER}%": each(sorting_raises),
    "higher least CV MSE than leave-one-out on (\\w+)": counted(
        lambda s: s.cv(2).min() > s.cv(len(s.y)).min()
    ),
    f"The largest regret is [^ ]+ on {SETS} with \\$k\\$ = (\\d+)": each(alone_the_worst),
    f"On {SETS}, its choice is at an end of the range": exactly(lambda s: s.chosen == 7),
    f"On {SETS}, whose test labels are almost constant, the least": each(
        lambda s: s.shift == "constant" and s.test.min() < s.train[s.test.argmin()]
    ),
    f"λ = {NUMBER} has the least test MSE [^.]*?(?:ending at|rows,) {NUMBER}": last_leader,
}


@pytest.mark.parametrize("first", [0, 1])
def test_every_claim_holds_on_random_editions(first):
    made, false = Counter(), defaultdict(list)
    for seed in range(first, EDITIONS, 2):
        sets, said = random_edition(seed)
        for pattern, holds in CLAIMS.items():
            for claim in re.finditer(pattern, said):
                made[pattern] += 1
                if not holds(sets, *claim.groups()):
                    false[pattern].append((seed, claim[0]))
    for pattern, found in false.items():
        is_estimated = any(words in pattern for words in ESTIMATED)
        assert len(found) <= is_estimated * made[pattern] / 20, found
    assert [pattern for pattern in CLAIMS if not made[pattern]] == []
