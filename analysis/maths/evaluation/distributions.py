"""The named distributions, each as a finite table of chances and values."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from analysis.maths.errors import Undefined
from analysis.maths.evaluation.arithmetic import ONE, Value, choose, from_floats, power, root, whole

Table = list[tuple[Decimal, Value]]
MOST_OUTCOMES = 300
QUADRATURES: dict[str, Callable[[int], Any]] = {
    "normal": np.polynomial.hermite_e.hermegauss,
    "uniform": np.polynomial.legendre.leggauss,
    "exponential": np.polynomial.laguerre.laggauss,
}
TAILS = {"normal": (0, -1), "exponential": (-1,), "poisson": (-1,)}  # Where a table is cut short.


def table(law: str, given: list[Decimal], nodes: int) -> Table:
    """Return a law's table. A continuous law becomes a Gaussian quadrature with so many nodes."""
    first, last = given[0], given[-1]
    match law:
        case "normal":
            deviation = root(Decimal(2), last)
            return [(p, first + deviation * x) for p, x in _rule(law, nodes)]
        case "uniform":
            middle, half = (first + last) / 2, (last - first) / 2
            return [(p, middle + half * x) for p, x in _rule(law, nodes)]
        case "exponential" if first > 0:
            return [(p, x / first) for p, x in _rule(law, nodes)]
        case "poisson" if 0 < first < 20:
            found = [((-first).exp(), Decimal(0))]
            for k in range(1, 12 * nodes):
                found.append((found[-1][0] * first / k, Decimal(k)))
            return found
        case "bernoulli" | "binomial" if 0 <= last <= 1 and first < MOST_OUTCOMES:
            n = whole(first if law == "binomial" else ONE, "the number of trials")
            counts = map(Decimal, range(n + 1))
            return [
                (choose(Decimal(n), k) * power(last, k) * power(1 - last, n - k), k) for k in counts
            ]
    raise Undefined(f"a parameter of the {law} distribution is out of range")


@cache
def _rule(law: str, nodes: int) -> Table:
    places, weights = (from_floats(array)[:, 0] for array in QUADRATURES[law](nodes))
    return list(zip(weights / weights.sum(), places, strict=True))
