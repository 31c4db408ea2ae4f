"""The values that the symbols of the conjunction proofs have, found by listing every case."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from analysis.methods.conjunctions import Conjunction, traps
from analysis.parts.conjunctions.experiments import Conjunctions

MOST_D = 2  # Every set of points is a state, so three features would need 256 of them.


def symbols(result: Conjunctions) -> list[dict[str, Any]]:
    """One sample for each number of literals. p is the chance of a consistent bad hypothesis."""
    targets = {k: Conjunction(ones=2**k - 1) for k in range(1, result.d + 1)}
    return [
        {
            "k": k,
            "h(x)": traps(target, result.d)["empty"].hypothesis,
            r"\mathrm{err}(h)": partial(_uniform_error, target, result.d),
            r"p(d, \varepsilon, m)": _chance_of_being_fooled,
        }
        for k, target in targets.items()
    ]


def _uniform_error(target: Conjunction, d: int, hypothesis: Callable[[int], bool]) -> float:
    return sum(hypothesis(x) != target(x) for x in range(2**d)) / 2**d


def _chance_of_being_fooled(d: int, epsilon: float, m: int) -> float:
    """The target is the empty conjunction, and each point but one is as rare as ε allows."""
    if d > MOST_D:
        raise ValueError(f"the cases are listed only for d ≤ {MOST_D}")
    points, sets = range(2**d), range(2**2**d)
    chances = np.full(2**d, min(epsilon, 2.0**-d))
    chances[0] = 1 - chances[1:].sum()
    moves = np.zeros((len(sets), len(sets)))
    for seen, x in product(sets, points):
        moves[seen, seen | 1 << x] += chances[x]
    hypotheses = [Conjunction(*bits) for bits in product(points, points) if not bits[0] & bits[1]]
    mistakes = [[x for x in points if not hypothesis(x)] for hypothesis in hypotheses]
    bad = [sum(1 << x for x in wrong) for wrong in mistakes if chances[wrong].sum() >= epsilon]
    fooled = [seen for seen in sets if any(not seen & wrong for wrong in bad)]
    return float(np.linalg.matrix_power(moves, m)[0, fooled].sum())
