"""Learning a conjunction of literals. A point is an integer whose bit j is feature j."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, islice

Example = tuple[int, bool]


@dataclass(frozen=True)
class Conjunction:
    ones: int = 0  # the features that must be 1, as bits
    zeros: int = 0

    def __call__(self, point: int) -> bool:
        return point & self.ones == self.ones and not point & self.zeros

    @classmethod
    def of_point(cls, point: int, d: int) -> "Conjunction":
        """The conjunction that accepts this point alone."""
        return cls(point, ~point & (2**d - 1))

    @property
    def relevant(self) -> int:
        return self.ones | self.zeros

    def admitting(self, point: int) -> "Conjunction":
        """Without the literals that this point breaks."""
        return Conjunction(self.ones & point, self.zeros & ~point)

    def chance(self, p: float) -> float:
        """Of accepting a point whose features are independent, each 1 with probability p."""
        if self.ones & self.zeros:
            return 0.0
        return p ** self.ones.bit_count() * (1 - p) ** self.zeros.bit_count()

    def error(self, target: "Conjunction", p: float = 0.5) -> float:
        both = Conjunction(self.ones | target.ones, self.zeros | target.zeros)
        return self.chance(p) + target.chance(p) - 2 * both.chance(p)


class Oracle:
    """Answers label queries, and keeps count."""

    def __init__(self, target: Conjunction) -> None:
        self._target = target
        self.asked: list[Example] = []

    def __call__(self, point: int) -> bool:
        self.asked.append((point, self._target(point)))
        return self.asked[-1][1]


def learn_by_queries(positive: int, d: int, label: Callable[[int], bool]) -> Conjunction:
    relevant = sum(1 << j for j in range(d) if not label(positive ^ (1 << j)))
    return Conjunction(positive & relevant, ~positive & relevant)


def learn_from_examples(examples: Sequence[Example], d: int) -> Conjunction:
    """A conjunction that agrees with every example, if any does."""
    positives = [point for point, label in examples if label]
    seen = {point for point, _ in examples}
    first = positives[0] if positives else next(x for x in count() if x not in seen)
    hypothesis = Conjunction.of_point(first, d)
    for point in positives:
        hypothesis = hypothesis.admitting(point)
    return hypothesis


def hypothesis_count(d: int) -> int:
    return 3**d


def sufficient_examples(d: int, epsilon: float, delta: float) -> int:
    return math.ceil((math.log(hypothesis_count(d)) + math.log(1 / delta)) / epsilon)


@dataclass(frozen=True)
class Trap:
    """A training set, and a hypothesis that fits it and is often wrong."""

    points: tuple[int, ...]
    hypothesis: Conjunction


def traps(target: Conjunction, d: int) -> dict[str, Trap]:
    """The constructions that apply to this target, each with 2^(d − k) distinct points."""
    k = target.relevant.bit_count()

    def trap(hypothesis: Conjunction) -> Trap:
        agreeing = (x for x in range(2**d) if hypothesis(x) == target(x))
        return Trap(tuple(islice(agreeing, 2 ** (d - k))), hypothesis)

    found = {"empty": trap(Conjunction())}
    if k < d:
        found["irrelevant"] = trap(Conjunction(ones=_lowest_bit(~target.relevant)))
    if k >= 2:
        first = _lowest_bit(target.relevant)
        found["negated"] = trap(Conjunction(ones=target.zeros & first, zeros=target.ones & first))
    return found


def _lowest_bit(bits: int) -> int:
    return bits & -bits
