"""Learning a conjunction of literals over d binary features.

A point is an integer whose bit j is feature j. A literal requires one feature to be 1, or to be 0,
and a conjunction accepts the points that meet all of its literals.

The learner from examples is from Valiant (1984), "A Theory of the Learnable", and its bound is from
Blumer, Ehrenfeucht, Haussler and Warmuth (1987), "Occam's Razor". Label queries are the membership
queries of Angluin (1988), "Queries and Concept Learning".
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, islice

Example = tuple[int, bool]


@dataclass(frozen=True)
class Conjunction:
    """The features that must be 1 and those that must be 0, as bits. With none, it accepts all."""

    ones: int = 0
    zeros: int = 0

    def __call__(self, point: int) -> bool:
        return point & self.ones == self.ones and not point & self.zeros

    @classmethod
    def of_point(cls, point: int, d: int) -> "Conjunction":
        """Return the conjunction over `d` features that accepts `point` alone."""
        return cls(point, ~point & (2**d - 1))

    @property
    def relevant(self) -> int:
        """The features that some literal mentions, as bits."""
        return self.ones | self.zeros

    def admitting(self, point: int) -> "Conjunction":
        """Return this conjunction without the literals that `point` breaks."""
        return Conjunction(self.ones & point, self.zeros & ~point)

    def chance(self, p: float) -> float:
        """Return the chance of accepting a point whose bits are 1 independently with chance `p`."""
        if self.ones & self.zeros:
            return 0.0
        return p ** self.ones.bit_count() * (1 - p) ** self.zeros.bit_count()

    def error(self, target: "Conjunction", p: float = 0.5) -> float:
        """Return the chance of disagreeing with `target`, when bits are 1 with chance `p` each."""
        both = Conjunction(self.ones | target.ones, self.zeros | target.zeros)
        return self.chance(p) + target.chance(p) - 2 * both.chance(p)


class Oracle:
    """Answers label queries about the conjunction `target`, and keeps them in `asked`."""

    def __init__(self, target: Conjunction) -> None:
        self._target = target
        self.asked: list[Example] = []

    def __call__(self, point: int) -> bool:
        self.asked.append((point, self._target(point)))
        return self.asked[-1][1]


def learn_by_queries(positive: int, d: int, label: Callable[[int], bool]) -> Conjunction:
    """Find a conjunction exactly, with d queries, by flipping each bit of a point that it accepts.

    Args:
        positive: A point that the target accepts.
        d: The number of features.
        label: A function that says whether the target accepts a point.

    Returns:
        The target.

    Example:
        >>> target = Conjunction(ones=0b001, zeros=0b100)
        >>> learn_by_queries(0b011, 3, target) == target
        True
    """
    relevant = sum(1 << j for j in range(d) if not label(positive ^ (1 << j)))
    return Conjunction(positive & relevant, ~positive & relevant)


def learn_from_examples(examples: Sequence[Example], d: int) -> Conjunction:
    """Find a conjunction that agrees with every example, if any does.

    Args:
        examples: Pairs of a point and its label.
        d: The number of features.

    Returns:
        The conjunction of all the literals that every positive example meets. With no positive
        example, it is one that accepts a single point that is not among the examples.

    Example:
        >>> learn_from_examples([(0b011, True), (0b001, True), (0b101, False)], 3)
        Conjunction(ones=1, zeros=4)
    """
    positives = [point for point, label in examples if label]
    seen = {point for point, _ in examples}
    first = positives[0] if positives else next(x for x in count() if x not in seen)
    hypothesis = Conjunction.of_point(first, d)
    for point in positives:
        hypothesis = hypothesis.admitting(point)
    return hypothesis


def hypothesis_count(d: int) -> int:
    """Count the conjunctions over `d` features, each of which must be 1, must be 0 or is free."""
    return 3**d


def sufficient_examples(d: int, epsilon: float, delta: float) -> int:
    """With this many, every consistent conjunction errs by under ε, but for a chance of δ."""
    return math.ceil((math.log(hypothesis_count(d)) + math.log(1 / delta)) / epsilon)


@dataclass(frozen=True)
class Trap:
    """A training set, and a hypothesis that is consistent with it but is often wrong."""

    points: tuple[int, ...]
    hypothesis: Conjunction


def traps(target: Conjunction, d: int) -> dict[str, Trap]:
    """The misleading training sets for a target of k literals, each of 2^(d − k) distinct points.

    The hypothesis of "empty" has no literal, that of "irrelevant" tests a feature that the target
    ignores, and that of "negated" is the opposite of one of the target's literals.
    """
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
