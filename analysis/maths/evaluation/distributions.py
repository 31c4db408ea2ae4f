"""The named probability distributions, each as a finite table of probabilities and values."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from analysis.maths.errors import Undefined
from analysis.maths.evaluation import arithmetic
from analysis.maths.evaluation.arithmetic import ONE, Value, choose, from_floats, power, root

ProbabilityTable = list[tuple[Decimal, Value]]
MOST_OUTCOMES = 300
QUADRATURES: dict[str, Callable[[int], Any]] = {
    "normal": np.polynomial.hermite_e.hermegauss,
    "uniform": np.polynomial.legendre.leggauss,
    "exponential": np.polynomial.laguerre.laggauss,
}
TAILS = {"normal": (0, -1), "exponential": (-1,), "poisson": (-1,)}  # Where a table is cut short.


def table(name: str, parameters: list[Decimal], nodes: int) -> ProbabilityTable:
    """A continuous distribution becomes a Gaussian quadrature with so many nodes."""
    first, last = parameters[0], parameters[-1]
    match name:
        case "normal":
            deviation = root(Decimal(2), last)
            return [(p, first + deviation * x) for p, x in _quadrature(name, nodes)]
        case "uniform":
            middle, half = (first + last) / 2, (last - first) / 2
            return [(p, middle + half * x) for p, x in _quadrature(name, nodes)]
        case "exponential" if first > 0:
            return [(p, x / first) for p, x in _quadrature(name, nodes)]
        case "poisson" if 0 < first < 20:
            found = [((-first).exp(), Decimal(0))]
            for k in range(1, 12 * nodes):
                found.append((found[-1][0] * first / k, Decimal(k)))
            return found
        case "bernoulli" | "binomial" if 0 <= last <= 1 and first < MOST_OUTCOMES:
            n = arithmetic.as_integer(first if name == "binomial" else ONE, "the number of trials")
            counts = map(Decimal, range(n + 1))
            return [
                (choose(Decimal(n), k) * power(last, k) * power(1 - last, n - k), k) for k in counts
            ]
    raise Undefined(f"a parameter of the {name} distribution is out of range")


@cache
def _quadrature(name: str, nodes: int) -> ProbabilityTable:
    places, weights = (from_floats(array)[:, 0] for array in QUADRATURES[name](nodes))
    return list(zip(weights / weights.sum(), places, strict=True))
