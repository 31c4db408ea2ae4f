"""What the conjunction proofs are checked against: a list of every case with a small d."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from analysis import Check, check
from analysis.methods import conjunctions
from analysis.methods.conjunctions import Conjunction, Oracle
from analysis.parts.conjunctions.experiments import Conjunctions

MOST_D = 5
MOST_D_FOR_SAMPLES = 3  # Every subset of the cube is listed.
TOLERANCES = [(Fraction(1, 8), Fraction(1, 10)), (Fraction(1, 2), Fraction(1, 100))]  # (ε, δ)
HALF = Fraction(1, 2)
MOST_D_FOR_CHANCES = 2  # Every set of points is a state, so d = 3 would need 256 of them.


@cache
def truth_tables(d: int) -> dict[Conjunction, frozenset[int]]:
    """The points that each conjunction accepts, found literal by literal."""
    tables = {}
    for wanted in product((None, 1, 0), repeat=d):
        ones, zeros = (sum(2**j for j in range(d) if wanted[j] == bit) for bit in (1, 0))
        tables[Conjunction(ones, zeros)] = frozenset(
            x for x in range(2**d) if all(wanted[j] in (None, x // 2**j % 2) for j in range(d))
        )
    return tables


def _targets(most: int = MOST_D) -> Iterator[tuple[int, Conjunction, frozenset[int]]]:
    return ((d, f, accepted) for d in range(1, most + 1) for f, accepted in truth_tables(d).items())


def check_conjunctions() -> list[Check]:
    """The arithmetic is exact, and nothing is random."""
    small, tiny = f"d ≤ {MOST_D}", f"d ≤ {MOST_D_FOR_SAMPLES}"
    return [
        _exhaustive(
            "conjunctions-i",
            "thm-queries",
            "From any positive example, d queries return the target",
            f"among all targets with {small}",
            _queries_identify(),
        ),
        _exhaustive(
            "conjunctions-i",
            "prp-necessary",
            "Exactly 2ᵈ distinct conjunctions accept any given point",
            f"among all points with {small}",
            _candidates_remain(),
        ),
        _exhaustive(
            "conjunctions-ii",
            "thm-sample",
            "The count of conjunctions is right, and a bad one survives with probability at most δ",
            f"among all targets with {tiny}, under two distributions and two pairs ε, δ",
            _bound_holds(),
        ),
        _exhaustive(
            "conjunctions-ii",
            "prp-learner",
            "The learner returns a conjunction that fits its examples",
            f"among all targets and sets of examples with {tiny}",
            _learner_is_consistent(),
        ),
        _exhaustive(
            "conjunctions-iii",
            "thm-trap",
            "The set has the stated size, and the empty conjunction fits it with the stated error",
            f"among all targets with k > 0 and {small}",
            _traps_work(["empty"]),
        ),
        _exhaustive(
            "conjunctions-iii",
            "prp-other-traps",
            "Both constructions have the stated size, fit and error",
            f"among all targets with {small} to which they apply",
            _traps_work(["irrelevant", "negated"]),
        ),
        _exhaustive(
            "conjunctions-iii",
            "prp-reading",
            "No conjunction has an error of exactly ½",
            f"among all targets with 3 ≤ k = {small}",
            _half_is_unreachable(),
        ),
    ]


def _exhaustive(question: str, proof: str, claim: str, on: str, cases: Iterator[bool]) -> Check:
    return replace(check(claim, np.fromiter(cases, bool), on=on), question=question, proof=proof)


def _queries_identify() -> Iterator[bool]:
    for d, target, accepted in _targets():
        for positive in accepted:
            oracle = Oracle(target)
            learned = conjunctions.learn_by_queries(positive, d, oracle)
            yield truth_tables(d).get(learned) == accepted and len(oracle.asked) == d


def _candidates_remain() -> Iterator[bool]:
    for d in range(1, MOST_D + 1):
        distinct = set(truth_tables(d).values())
        yield from (sum(x in accepted for accepted in distinct) == 2**d for x in range(2**d))


def _bound_holds() -> Iterator[bool]:
    for d, (epsilon, delta) in product(range(1, MOST_D_FOR_SAMPLES + 1), TOLERANCES):
        m = conjunctions.sufficient_examples(d, float(epsilon), float(delta))
        tables = truth_tables(d).values()
        yield len(set(tables)) == conjunctions.hypothesis_count(d)
        for odds in ([1] * 2**d, range(1, 2**d + 1)):
            total, ways = sum(odds), _ways_to_see(list(odds), m)
            for target in tables:
                bad = [
                    sum(1 << x for x in target ^ h)
                    for h in tables
                    if sum(odds[x] for x in target ^ h) >= epsilon * total
                ]
                fooled = sum(n for seen, n in enumerate(ways) if any(not seen & w for w in bad))
                yield Fraction(fooled, total**m) <= delta


def _ways_to_see(odds: list[int], m: int) -> list[int]:
    """For each set of points, as bits: the weight of the m-samples that show exactly that set."""
    subsets = range(2 ** len(odds))
    ways = [sum(w for x, w in enumerate(odds) if subset >> x & 1) ** m for subset in subsets]
    for x, subset in product(range(len(odds)), subsets):  # This is inclusion and exclusion.
        if subset >> x & 1:
            ways[subset] -= ways[subset ^ (1 << x)]
    return ways


def _learner_is_consistent() -> Iterator[bool]:
    for d, _, accepted in _targets(MOST_D_FOR_SAMPLES):
        for subset in range(2**2**d):
            examples = [(x, x in accepted) for x in range(2**d) if subset >> x & 1]
            learned = truth_tables(d).get(conjunctions.learn_from_examples(examples, d))
            yield learned is not None and all((x in learned) == label for x, label in examples)


def _traps_work(kinds: list[str]) -> Iterator[bool]:
    for d, target, accepted in _targets():
        if not (k := target.relevant.bit_count()):
            continue
        rare = Fraction(1, 2**k)
        stated = {"empty": 1 - rare, "irrelevant": HALF, "negated": HALF + rare}
        applies = {"empty": True, "irrelevant": k < d, "negated": k >= 2}
        for kind in filter(applies.get, kinds):
            trap = conjunctions.traps(target, d)[kind]
            wrong = accepted ^ truth_tables(d)[trap.hypothesis]
            yield len(set(trap.points)) == 2 ** (d - k) and wrong.isdisjoint(trap.points)
            yield HALF <= Fraction(len(wrong), 2**d) == stated[kind]


def _half_is_unreachable() -> Iterator[bool]:
    for d, _, accepted in _targets():
        if d >= 3 and len(accepted) == 1:
            yield all(2 * len(accepted ^ h) != 2**d for h in truth_tables(d).values())


def symbols(result: Conjunctions) -> list[dict[str, Any]]:
    """One sample for each number of literals. p is the chance of a consistent bad hypothesis."""
    targets = {k: Conjunction(ones=2**k - 1) for k in range(1, result.d + 1)}
    return [
        {
            "k": k,
            "h(x)": conjunctions.traps(target, result.d)["empty"].hypothesis,
            r"\mathrm{err}(h)": partial(_uniform_error, target, result.d),
            r"p(d, \varepsilon, m)": _chance_of_being_fooled,
        }
        for k, target in targets.items()
    ]


def _uniform_error(target: Conjunction, d: int, hypothesis: Callable[[int], bool]) -> float:
    return sum(hypothesis(x) != target(x) for x in range(2**d)) / 2**d


def _chance_of_being_fooled(d: int, epsilon: float, m: int) -> float:
    """The target is the empty conjunction, and each point but one is as rare as ε allows."""
    if d > MOST_D_FOR_CHANCES:
        raise ValueError(f"the cases are listed only for d ≤ {MOST_D_FOR_CHANCES}")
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
