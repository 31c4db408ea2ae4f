"""Numerical methods on decimals: derivatives, integrals, limits, series, minima and roots.

An `Estimate` is a value with an estimate of its error.
"""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, reduce
from itertools import count, pairwise

import numpy as np

from analysis.maths.errors import OutsideDomain, Undefined
from analysis.maths.evaluation import arithmetic
from analysis.maths.evaluation.arithmetic import ONE, ZERO, Value, add, entries, magnitude, scalar

Function = Callable[[Decimal], Value]
Estimate = tuple[Value, Decimal]
ACCURATE, NEGLIGIBLE = Decimal("1e-8"), Decimal("1e-20")
FAR, LESS_FAR = (10**9, 10**11, 10**11 + 1), (150, 300, 301)
MOST_TERMS, MOST_HALVINGS, MOST_ITERATIONS = 400, 6, 12
DELTA, SETTLED = Decimal("1e-8"), 1e-15  # Newton's finite difference, and its tolerance.


def derivative(function: Function, at: Decimal, step: Decimal) -> Value:
    """A slope from one side only, so that a step of the other sign reveals a kink."""
    h = step * (min(abs(at), max(ONE, abs(at) / 100)) or ONE)
    base = function(at)
    rises = (add(function(at + n * h), -base) * w for n, w in enumerate((48, -36, 16, -3), start=1))
    return reduce(add, rises) / (12 * h)


def integral(function: Function, low: Decimal, high: Decimal, landmarks: set[Decimal]) -> Estimate:
    """An integral, cut at the landmarks since peaks and kinks tend to lie there."""
    if low > high:
        value, error = integral(function, high, low, landmarks)
        return -value, error
    cuts = sorted({low, high} | {mark for mark in landmarks | {ZERO} if low < mark < high})
    pieces = [_double_exponential(function, *ends) for ends in pairwise(cuts)]
    total, error = reduce(add, (p[0] for p in pieces), ZERO), sum((p[1] for p in pieces), ZERO)
    if error > ACCURATE * 100 * max(magnitude(total), ACCURATE):
        raise Undefined("an integral does not settle on a value")
    return total, error


def _double_exponential(function: Function, low: Decimal, high: Decimal) -> Estimate:
    """The nodes crowd towards both ends, which copes with singularities and infinite ranges."""
    total, mass = ZERO, ZERO
    for level in range(MOST_HALVINGS + 1):
        previous, terms = total, []
        for stretch, weight in _nodes(level):
            if low.is_infinite() or high.is_infinite():
                x, slope = (low + stretch if high.is_infinite() else high - stretch), stretch
            else:
                near, slope = 1 / (1 + max(stretch, 1 / stretch)), stretch / (1 + stretch) ** 2
                x = low + (high - low) * near if stretch < 1 else high - (high - low) * near
                slope *= high - low
            try:
                terms.append(function(x) * (slope * weight))
            except ArithmeticError:
                if ACCURATE < stretch < 1 / ACCURATE:
                    raise
        total = reduce(add, terms, total / 2)
        mass = mass / 2 + sum(map(magnitude, terms))
        error = magnitude(add(total, -previous)) + NEGLIGIBLE * mass
        if level > 1 and error <= ACCURATE / 100 * mass:
            break
    return total, error + magnitude(terms[0]) + magnitude(terms[-1]) if terms else error


@cache
def _nodes(level: int) -> list[tuple[Decimal, Decimal]]:
    step, reach = 0.5**level, 4 * 2**level
    places = (n * step for n in range(-reach, reach + 1) if n % 2 or not level)
    return [
        (Decimal(math.exp(2.5 * math.sinh(t))), Decimal(2.5 * math.cosh(t) * step)) for t in places
    ]


def limit(function: Function, target: Decimal, side: str) -> Estimate:
    """A limit, from values very near its target."""
    if target.is_finite():
        offsets = [Decimal(f"{sign}1e-{n}") for n in (9, 11) for sign in side or "+-"]
        *others, value = (function(target + offset) for offset in offsets)
    else:
        try:
            *others, value = (function(Decimal(n).copy_sign(target)) for n in FAR)
        except Undefined:
            # A partial sum cannot be taken that far.
            *others, value = (function(Decimal(n).copy_sign(target)) for n in LESS_FAR)
    error = max(magnitude(add(value, -other)) for other in others)
    if error > 100 * ACCURATE * max(magnitude(value), ONE):
        raise Undefined("a limit does not settle on a value")
    return value, error


def series(terms: Iterator[Value]) -> Estimate:
    """An infinite sum: directly if it converges fast, and otherwise by extrapolation."""
    total, seen, quiet = ZERO, [], 0
    for _, term in zip(range(MOST_TERMS), terms, strict=False):
        total = add(total, term)
        quiet = quiet + 1 if magnitude(term) < NEGLIGIBLE * magnitude(total) else 0
        seen += [term] if magnitude(term) else []
        if quiet > 8:
            return total, NEGLIGIBLE * magnitude(total)
    if len(seen) < MOST_TERMS // 4:
        return total, ZERO
    middle, last = (magnitude(seen[n]) / magnitude(seen[n - 1]) for n in (len(seen) // 2, -1))
    if last >= 1 and last >= middle * (1 - NEGLIGIBLE):
        raise OutsideDomain("its series diverges")
    rough, fine = (_levin(list(map(scalar, seen[:order]))) for order in (18, 22))
    alternates = scalar(seen[-1]) * scalar(seen[-2]) < 0
    # Extrapolation also gives a value to a series such as Σ 1/√k, which has none.
    grows = not alternates and (fine - scalar(total)) * scalar(seen[-1]) < -NEGLIGIBLE
    if last >= 1 or grows or abs(fine - rough) > ACCURATE * abs(fine):
        raise Undefined("a series does not settle on a value")
    return fine, abs(fine - rough)


def _levin(terms: list[Decimal]) -> Decimal:
    """Levin's u-transform estimates a sum from its first terms."""
    order, partial, above, below = len(terms) - 1, ZERO, ZERO, ZERO
    for n, term in zip(count(), terms):
        partial += term
        weight = (-1) ** n * math.comb(order, n) * (n + 1) ** (order - 2) / term
        above, below = above + weight * partial, below + weight
    return above / below


def minimum(function: Function, low: Decimal, high: Decimal) -> tuple[Estimate, Estimate]:
    """Where a function is least, and its value there: a scan, then a finer search."""

    def height(x: Decimal) -> Decimal:
        try:
            return scalar(function(x))
        except (Undefined, ArithmeticError):
            return Decimal("Infinity")

    offsets = [ZERO, *(Decimal(m).scaleb(n) for n in range(-3, 3) for m in (2, 5))]
    offsets += [ONE.scaleb(n) for n in range(-20, 21) if abs(n) < 4 or not n % 2]
    starts = (low, ZERO, high)
    places = {start + sign * offset for start in starts for offset in offsets for sign in (-1, 1)}
    if (high - low).is_finite():
        places |= {low + (high - low) * n / 32 for n in range(32)}
    grid = sorted(x for x in places if low <= x <= high and x.is_finite())
    if not grid:
        raise Undefined("an optimum is taken over nothing")
    for _ in range(30):
        heights = list(map(height, grid))
        best = heights.index(min(heights))
        left, centre, right = grid[max(best - 1, 0)], grid[best], grid[min(best + 1, len(grid) - 1)]
        thirds = {a + (centre - a) * n / 3 for a in (left, right) for n in range(3)}
        grid = sorted(thirds | {centre})
    value = scalar(function(centre))
    return (centre, right - left + NEGLIGIBLE), (value, ACCURATE**2 * max(abs(value), ACCURATE))


def solve(residuals: Callable[[Value], Value], start: Value) -> bool:
    """Run Newton's method from the vector `start`, and return whether the residuals vanish.

    The last call of `residuals` is at the solution. Each entry moves in proportion to its size,
    so that weights which must sum to 1 are rescaled and keep their signs.
    """
    guess, missed = start, residuals(start)
    for _ in range(MOST_ITERATIONS if len(start) else 0):
        steps = DELTA * arithmetic.from_floats(np.eye(len(guess)))
        slopes = [entries((residuals(guess + step[:, None]) - missed) / DELTA) for step in steps]
        jacobian, target = np.array(slopes, dtype=float).T, missed.astype(float)[:, 0]
        if not max(abs(jacobian).max(), abs(target).max()) < 1e100:
            return False
        weights = np.sqrt(abs(guess.astype(float)))[:, 0]
        weights[weights == 0] = 1
        heights = abs(jacobian) @ weights + 1e-100
        scaled = jacobian * weights / heights[:, None]
        guess = guess - arithmetic.from_floats(
            weights * np.linalg.lstsq(scaled, target / heights, 1e-7)[0]
        )
        # An entry on its way to 0 would never arrive.
        guess[abs(guess) < arithmetic.SNAP * (abs(start) + DELTA)] = ZERO
        missed = residuals(guess)
        # What is left must be no more than rounding the entries to floats could cause.
        if (abs(missed.astype(float)) <= SETTLED * abs(jacobian) @ abs(guess.astype(float))).all():
            return True
    return False
