"""Tests one comparison at many points, and tells a real difference from rounding."""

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
from analysis.maths.evaluation.arithmetic import (
    CONTEXT,
    ONE,
    SMALLEST_FLOAT,
    ZERO,
    Value,
    entries,
    size,
)
from analysis.maths.evaluation.evaluator import MOST_WORK, Evaluator
from analysis.maths.evaluation.run import Sample
from analysis.maths.evaluation.sampling import Point
from analysis.maths.results import Step
from analysis.maths.semantics.scope import Scope
from analysis.maths.tree import Node, has_moment

TOLERANCE = Decimal("1e-10")
MOST_NOISE = Decimal("1e-6")
SHAKES, SAFETY, MORE_DIGITS = 4, 50, 500
MOST_ATTEMPTS, MOST_REPEATS = 600, 20
DARING = (0, 0, 0, 0.3, 0.6, 0.9, 0.3, 0.6)
BLURRED = "its sides cannot be told apart accurately"


class _False(Exception):
    """The step fails at this point. The message says what each side is."""


class _Blurred(Undefined):
    """Rounding hides the answer at this point."""


@dataclass
class _Tally:
    """The discrepancy at each point so far, by sample and values, and why others were no use."""

    gaps: dict[tuple[int, str], Decimal] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)
    work: int = 0
    repeats: int = 0

    def is_enough(self, claim: Node) -> bool:
        """An inequality may fail in a small region only, so it gets more points and effort."""
        fewest, most, effort = (8, 24, 1500) if claim.text in ("=", "≈") else (16, 160, 4000)
        most = most if claim.kind == "compare" else 1
        is_costly = len(self.gaps) >= fewest and self.work > effort
        return len(self.gaps) >= most or is_costly or self.repeats > MOST_REPEATS

    def step(self, uses_run: bool) -> Step:
        if 10 * len(self.gaps) <= self.failures[BLURRED]:
            reason = BLURRED if self.gaps else self.failures.most_common(1)[0][0]
            raise Unreadable(f"This step could not be tested, because {reason}.")
        drawn = sum(bool(identity) for _, identity in self.gaps)
        samples = len({place for place, _ in self.gaps}) if uses_run else 0
        return Step(0, "checked", messages.evidence(drawn, samples), float(max(self.gaps.values())))


@dataclass(frozen=True)
class Judge:
    """Calls `judge`, unless it has a verdict on the same claim in the same scope.

    Attributes:
        samples: The samples of the run.
        seed: Fixes the drawn points.
        verdicts: Those that were reached with these samples and this seed, the latest last.
    """

    samples: Sequence[Sample]
    seed: int
    verdicts: MutableMapping[str, Step]

    def __call__(self, claim: Node, scope: Scope) -> Step:
        """Return the verdict on `claim` in `scope`."""
        key = hashlib.sha256(f"{claim}{scope.spelt_out}".encode()).hexdigest()
        verdict = self.verdicts.pop(key, None) or judge(claim, scope, self.samples, self.seed)
        self.verdicts[key] = verdict
        return verdict


def judge(claim: Node, scope: Scope, samples: Sequence[Sample], seed: int) -> Step:
    """Return the verdict on a comparison, or on whether any other tree has a value at all.

    The step's offset is 0.

    Raises:
        Unreadable: If the claim has no meaning, or no point gives it a value.
    """
    if has_moment(claim) and not any(symbol.law for symbol in scope.symbols_behind([claim])):
        raise Unreadable(
            "This step takes an expectation or a probability, but nothing in it is random. "
            r"Say what is, as in <!-- given: X \text{ random} -->."
        )
    conditions = scope.conditions_on([claim])
    uses_run = any(symbol.in_run for symbol in scope.symbols_behind([claim, *conditions]))
    samples = samples if uses_run else [Sample({})]
    # Neighbouring steps share a side, so each is given points of its own.
    rng, tally = Random(f"{seed} {claim}"), _Tally()
    for attempt, daring in zip(range(MOST_ATTEMPTS + len(samples)), cycle(DARING)):
        place = attempt % len(samples)
        point = Point(scope, samples[place], rng, daring)
        try:
            with decimal.localcontext(CONTEXT):
                point.meet(conditions)
                gap, address = _discrepancy(claim, point), (place, point.identity)
            tally.repeats = tally.repeats + 1 if address in tally.gaps else 0
            tally.gaps[address] = gap
        except _False as sides:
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
        Evaluator(point).value(claim)
        return ZERO
    if claim.text == "≈":
        return _rounded(claim, point)
    try:
        return _weighed(claim, point)
    except OutsideDomain as failure:
        _require_same_domain(claim, point, failure)
        raise
    except _Blurred:
        # More digits undo cancellation. They can only acquit, since π and floats have no more.
        with decimal.localcontext(CONTEXT, prec=MORE_DIGITS):
            gap = _missed(*Evaluator(point).sides(claim)) if point.work < 1000 else None
        if gap is None or gap > TOLERANCE:
            raise
        return gap


def _require_same_domain(claim: Node, point: Point, failure: OutsideDomain) -> None:
    """ln x² = 2 ln x is false at a negative x, where only one side has a value."""
    for side, other, tree in [("left", "right", claim.parts[0]), ("right", "left", claim.parts[1])]:
        with suppress(OutsideDomain):
            value = messages.shown(Evaluator(point).value(tree))
            raise _False(f"the {side} is {value}, but the {other} has no value because {failure}")


def _weighed(claim: Node, point: Point) -> Decimal:
    decimal.getcontext().clear_flags()
    left, relation, right = Evaluator(point).sides(claim)
    is_exact = not decimal.getcontext().flags[decimal.Inexact]
    gap, scale = _missed(left, relation, right), max(size(left), size(right))
    if gap is not None and gap <= (0 if is_exact else TOLERANCE):
        return gap
    if not is_exact:
        may_have_underflowed = point.sample.values and scale < SMALLEST_FLOAT
        if gap is None or may_have_underflowed:
            raise _Blurred(BLURRED)
        noises = _noises(claim, point, left, right)
        if max(noises[0] / max(ONE, size(left)), noises[1] / max(ONE, size(right))) > MOST_NOISE:
            raise _Blurred(BLURRED)
        if gap * scale < SAFETY * sum(noises):
            return gap * scale / max(ONE, scale)
    raise _False(messages.sides(left, right, claim.text))


def _missed(left: Value, relation: str, right: Value) -> Decimal | None:
    """The relative amount by which a relation fails, or None if a tie decides it."""
    pairs = list(zip(entries(left), entries(right), strict=True))
    if any(a.is_infinite() or b.is_infinite() for a, b in pairs):
        rises = [a.compare(b) for a, b in pairs]
    else:
        scale = max(size(left), size(right)) or ONE
        rises = [(a - b) / scale for a, b in pairs]
    tie = Decimal(1).scaleb(6 - decimal.getcontext().prec)
    if relation == "≠":
        return ZERO if max(map(abs, rises)) > TOLERANCE else None
    worst = max(abs(r) if relation == "=" else r if relation in "<≤" else -r for r in rises)
    return None if relation in "<>" and -tie <= worst <= TOLERANCE else max(worst, ZERO)


def _noises(claim: Node, point: Point, *sides: Value) -> list[Decimal]:
    """How far each side moves when every value that is not exact is shaken."""
    moves = [ZERO, ZERO]
    for seed in range(SHAKES):
        decimal.getcontext().clear_flags()
        point.work //= 2
        for place, shaken in enumerate(Evaluator(point, Random(seed)).sides(claim)[::2]):
            pairs = zip(entries(sides[place]), entries(shaken), strict=True)
            moves[place] = max([moves[place], *(abs(a - b) for a, b in pairs if a != b)])
    return moves


def _rounded(claim: Node, point: Point) -> Decimal:
    """≈ has one sure meaning: that a value agrees with a numeral in all the digits shown."""
    last = claim.parts[1].parts[0] if claim.parts[1].kind == "negate" else claim.parts[1]
    if last.kind != "number":
        raise Unreadable(
            "The sign ≈ can be checked only before a numeral, since it does not say how close "
            "the sides are. Mark the step with <!-- argued: why -->."
        )
    left, right = map(Evaluator(point).number, claim.parts)
    if abs(left - right) >= ONE.scaleb(-len(last.text.partition(".")[2])):
        raise _False(messages.sides(left, right, claim.text))
    return abs(left - right) / (max(abs(left), abs(right)) or ONE)
