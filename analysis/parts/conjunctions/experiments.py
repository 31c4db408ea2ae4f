"""Runs both learners, on one example and in a simulation of how many labels they need."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.conjunctions import (
    Conjunction,
    Example,
    Oracle,
    Trap,
    learn_by_queries,
    learn_from_examples,
    sufficient_examples,
    traps,
)

EPSILON, DELTA = 0.1, 0.05
DIMENSIONS = (4, 8, 16, 24, 32, 48)
RUNS = 200
PASSIVE_TARGET = Conjunction(ones=0b1)
SHOWN_D, SHOWN_TARGET, SHOWN_POSITIVE = 5, Conjunction(ones=0b01001, zeros=0b00010), 0b11001


@dataclass(frozen=True)
class Cost:
    """How many labels it takes to learn in d dimensions."""

    d: int
    queries: int
    uniform: int  # This many examples were enough in a share 1 − δ of the runs.
    skewed: int
    bound: int


@dataclass(frozen=True)
class Conjunctions:
    asked: list[Example]
    learned: Conjunction
    costs: list[Cost]
    traps: dict[str, Trap]

    d, target, positive = SHOWN_D, SHOWN_TARGET, SHOWN_POSITIVE
    epsilon, delta, runs = EPSILON, DELTA, RUNS

    @property
    def within_bound(self) -> bool:
        return all(max(cost.uniform, cost.skewed) <= cost.bound for cost in self.costs)


def examples_needed(rng: np.random.Generator, d: int, p: float) -> int:
    """Until the error is below ε. From the first positive example on, it can only fall."""
    examples: list[Example] = []
    hypothesis = None
    while True:
        for point in ((rng.random((64, d)) < p) @ (1 << np.arange(d))).tolist():
            examples.append((point, PASSIVE_TARGET(point)))
            if examples[-1][1]:
                known = hypothesis or learn_from_examples(examples, d)
                hypothesis = known.admitting(point)
                if hypothesis.error(PASSIVE_TARGET, p) < EPSILON:
                    return len(examples)


def measure_cost(rng: np.random.Generator, d: int) -> Cost:
    def enough(p: float) -> int:
        needed = [examples_needed(rng, d, p) for _ in range(RUNS)]
        return int(np.quantile(needed, 1 - DELTA, method="higher"))

    oracle = Oracle(PASSIVE_TARGET)
    learn_by_queries(PASSIVE_TARGET.ones, d, oracle)
    bound = sufficient_examples(d, EPSILON, DELTA)
    return Cost(d, len(oracle.asked), enough(0.5), enough(1 - 1 / d), bound)


def run_learners(seed: int) -> Conjunctions:
    rng, oracle = np.random.default_rng(seed), Oracle(SHOWN_TARGET)
    learned = learn_by_queries(SHOWN_POSITIVE, SHOWN_D, oracle)
    costs = [measure_cost(rng, d) for d in DIMENSIONS]
    return Conjunctions(oracle.asked, learned, costs, traps(SHOWN_TARGET, SHOWN_D))
