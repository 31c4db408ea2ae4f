"""Tests one claim at many sampled points, and tells a real difference from rounding error."""

import decimal
import hashlib
from collections import Counter
from collections.abc import MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import cycle
from random import Random

from analysis.maths import messages
from analysis.maths.errors import OutsideDomain, Undefined, Unreadable
from analysis.maths.evaluation import arithmetic
from analysis.maths.evaluation.arithmetic import CONTEXT, ONE, ZERO, Value, entries, magnitude
from analysis.maths.evaluation.evaluator import MOST_WORK, RunSample
from analysis.maths.evaluation.sampling import Point
from analysis.maths.results import Step
from analysis.maths.semantics.scope import Scope
from analysis.maths.tree import Node, has_moment

TOLERANCE = Decimal("1e-10")
MOST_NOISE = Decimal("1e-6")
PERTURBATIONS, SAFETY, MORE_DIGITS = 4, 50, 500
MOST_ATTEMPTS, MOST_REPEATS = 600, 20
# Successive points take these in turn as their chance of an extreme value.
EXTREME_RATES = (0, 0, 0, 0.3, 0.6, 0.9, 0.3, 0.6)
INCONCLUSIVE = "its sides cannot be told apart accurately"


class _Counterexample(Exception):
    """The step fails at this point. The message says what each side is."""


class _Inconclusive(Undefined):
    """Rounding error hides the answer at this point."""


@dataclass
class _Tally:
    """The discrepancy at each point so far, and why the other points gave none."""

    errors: dict[tuple[int, str], Decimal] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)
    work: int = 0
    repeats: int = 0

    def is_enough(self, claim: Node) -> bool:
        """An inequality may fail in a small region only, so it gets more points and effort."""
        fewest, most, effort = (8, 24, 1500) if claim.text in ("=", "≈") else (16, 160, 4000)
        most = most if claim.kind == "compare" else 1
        is_costly = len(self.errors) >= fewest and self.work > effort
        return len(self.errors) >= most or is_costly or self.repeats > MOST_REPEATS

    def step(self, uses_run: bool) -> Step:
        if 10 * len(self.errors) <= self.failures[INCONCLUSIVE]:
            reason = INCONCLUSIVE if self.errors else self.failures.most_common(1)[0][0]
            raise Unreadable(f"This step could not be tested, because {reason}.")
        sampled = sum(bool(identity) for _, identity in self.errors)
        samples = len({place for place, _ in self.errors}) if uses_run else 0
        worst = float(max(self.errors.values()))
        return Step(0, "checked", messages.evidence(sampled, samples), worst)


@dataclass(frozen=True)
class Judge:
    """`judge` with a cache, so that a claim is tested once in each scope."""

    samples: Sequence[RunSample]
    seed: int
    verdicts: MutableMapping[str, Step]  # The most recently used come last.

    def __call__(self, claim: Node, scope: Scope) -> Step:
        key = hashlib.sha256(f"{claim}{scope.cache_key}".encode()).hexdigest()
        verdict = self.verdicts.pop(key, None) or judge(claim, scope, self.samples, self.seed)
        self.verdicts[key] = verdict
        return verdict


def judge(claim: Node, scope: Scope, samples: Sequence[RunSample], seed: int) -> Step:
    """The verdict on a comparison, or on whether any other tree has a value at all."""
    is_random = any(symbol.distribution for symbol in scope.symbols_used_by([claim]))
    if has_moment(claim) and not is_random:
        raise Unreadable(
            "This step takes an expectation or a probability, but nothing in it is random. "
            r"Say what is, as in <!-- given: X \text{ random} -->."
        )
    conditions = scope.conditions_on([claim])
    uses_run = any(symbol.in_run for symbol in scope.symbols_used_by([claim, *conditions]))
    samples = samples if uses_run else [RunSample({})]
    # Neighbouring steps share a side, so each is given points of its own.
    rng, tally = Random(f"{seed} {claim}"), _Tally()
    for attempt, extreme_rate in zip(range(MOST_ATTEMPTS + len(samples)), cycle(EXTREME_RATES)):
        place = attempt % len(samples)
        point = Point(scope, samples[place], rng, extreme_rate)
        try:
            with decimal.localcontext(CONTEXT):
                point.satisfy(conditions)
                error, address = _discrepancy(claim, point), (place, point.identity)
            tally.repeats = tally.repeats + 1 if address in tally.errors else 0
            tally.errors[address] = error
        except _Counterexample as sides:
            where = messages.place(point, place + 1 if samples[1:] else 0, uses_run)
            return Step(0, "false", message=f"This step is false: {where}{sides}.")
        except (Undefined, ArithmeticError) as failure:
            tally.failures[messages.reason(failure)] += 1
        tally.work += min(point.work, MOST_WORK * 2 // 3)  # One huge point is not the end.
        is_done = tally.work > MOST_WORK or not point.identity or tally.is_enough(claim)
        if is_done and attempt + 1 >= len(samples):
            break
    return tally.step(uses_run)


def _discrepancy(claim: Node, point: Point) -> Decimal:
    """How far a true claim is missed at a point, relative to the size of its sides."""
    if claim.kind != "compare":
        point.evaluator().value(claim)
        return ZERO
    if claim.text == "≈":
        return _approximation_error(claim, point)
    try:
        return _error_beyond_noise(claim, point)
    except OutsideDomain as failure:
        _require_same_domain(claim, point, failure)
        raise
    except _Inconclusive:
        # More digits undo cancellation. They can only acquit, since π and floats have no more.
        with decimal.localcontext(CONTEXT, prec=MORE_DIGITS):
            error = _violation(*point.evaluator().sides(claim)) if point.work < 1000 else None
        if error is None or error > TOLERANCE:
            raise
        return error


def _require_same_domain(claim: Node, point: Point, failure: OutsideDomain) -> None:
    """ln x² = 2 ln x is false at a negative x, where only one side has a value."""
    for side, other, tree in [("left", "right", claim.parts[0]), ("right", "left", claim.parts[1])]:
        with suppress(OutsideDomain):
            value = messages.shown(point.evaluator().value(tree))
            raise _Counterexample(
                f"the {side} is {value}, but the {other} has no value because {failure}"
            )


def _error_beyond_noise(claim: Node, point: Point) -> Decimal:
    decimal.getcontext().clear_flags()
    left, relation, right = point.evaluator().sides(claim)
    is_exact = not decimal.getcontext().flags[decimal.Inexact]
    error, scale = _violation(left, relation, right), max(magnitude(left), magnitude(right))
    if error is not None and error <= (0 if is_exact else TOLERANCE):
        return error
    if not is_exact:
        may_have_underflowed = point.run.values and scale < arithmetic.SMALLEST_FLOAT
        if error is None or may_have_underflowed:
            raise _Inconclusive(INCONCLUSIVE)
        noises = _rounding_noise(claim, point, left, right)
        scales = max(ONE, magnitude(left)), max(ONE, magnitude(right))
        if max(noises[0] / scales[0], noises[1] / scales[1]) > MOST_NOISE:
            raise _Inconclusive(INCONCLUSIVE)
        if error * scale < SAFETY * sum(noises):
            return error * scale / max(ONE, scale)
    raise _Counterexample(messages.sides(left, right, claim.text))


def _violation(left: Value, relation: str, right: Value) -> Decimal | None:
    """The relative amount by which a relation fails, or None if a tie decides it."""
    pairs = list(zip(entries(left), entries(right), strict=True))
    if any(a.is_infinite() or b.is_infinite() for a, b in pairs):
        differences = [a.compare(b) for a, b in pairs]
    else:
        scale = max(magnitude(left), magnitude(right)) or ONE
        differences = [(a - b) / scale for a, b in pairs]
    tie = Decimal(1).scaleb(6 - decimal.getcontext().prec)
    if relation == "≠":
        return ZERO if max(map(abs, differences)) > TOLERANCE else None
    if relation == "=":
        return max(map(abs, differences))
    worst = max(differences) if relation in "<≤" else -min(differences)
    return None if relation in "<>" and -tie <= worst <= TOLERANCE else max(worst, ZERO)


def _rounding_noise(claim: Node, point: Point, *sides: Value) -> list[Decimal]:
    """How far each side moves when every inexact value is perturbed."""
    moves = [ZERO, ZERO]
    for seed in range(PERTURBATIONS):
        decimal.getcontext().clear_flags()
        point.work //= 2
        left, _, right = point.evaluator(perturber=Random(seed)).sides(claim)
        for place, perturbed in enumerate((left, right)):
            pairs = zip(entries(sides[place]), entries(perturbed), strict=True)
            moves[place] = max([moves[place], *(abs(a - b) for a, b in pairs if a != b)])
    return moves


def _approximation_error(claim: Node, point: Point) -> Decimal:
    """≈ has one sure meaning: that a value agrees with a numeral in all the digits shown."""
    last = claim.parts[1].parts[0] if claim.parts[1].kind == "negate" else claim.parts[1]
    if last.kind != "number":
        raise Unreadable(
            "The sign ≈ can be checked only before a numeral, since it does not say how close "
            "the sides are. Mark the step with <!-- argued: why -->."
        )
    left, right = map(point.evaluator().number, claim.parts)
    if abs(left - right) >= ONE.scaleb(-len(last.text.partition(".")[2])):
        raise _Counterexample(messages.sides(left, right, claim.text))
    return abs(left - right) / (max(abs(left), abs(right)) or ONE)
