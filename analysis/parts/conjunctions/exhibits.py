"""The tables, figures and answers of the conjunctions part."""

from dataclasses import asdict, astuple

from analysis import Axis, Figure, Outcome, Panel, Series, Table, source_of
from analysis.methods.conjunctions import Conjunction
from analysis.parts.conjunctions.checks import check_conjunctions, symbols
from analysis.parts.conjunctions.experiments import (
    Conjunctions,
    examples_needed,
    measure_cost,
    run_learners,
)

SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def outcome(seed: int) -> Outcome:
    found = run_learners(seed)
    costs = [asdict(cost) for cost in found.costs]
    d, queries, uniform, skewed, bound = zip(*map(astuple, found.costs), strict=True)
    series = [
        Series("bound", d, bound, ink=3),
        Series("skewed", d, skewed, ink=1),
        Series("uniform", d, uniform, ink=2),
        Series("queries", d, queries),
    ]
    panel = Panel("Labels needed", Axis("Features, d"), Axis("Labels", log=True), series)
    return Outcome(
        result=found,
        answers={"conjunctions": {"epsilon": found.epsilon, "delta": found.delta, "costs": costs}},
        tables=[_queries(found), _traps(found)],
        figures=[Figure("conjunctions-cost", [panel], source_of(measure_cost, examples_needed))],
        checks=check_conjunctions(),
        symbols=symbols(found),
    )


def _bits(point: int, d: int) -> str:
    return f"{point:0{d}b}"[::-1]


def _formula(conjunction: Conjunction, d: int, features: int = -1) -> str:
    """Its literals among `features`, as in x₁ ∧ ¬x₂."""
    shown = [j for j in range(d) if (conjunction.relevant & features) >> j & 1]
    literals = [f"¬x{j + 1}" if conjunction.zeros >> j & 1 else f"x{j + 1}" for j in shown]
    return " ∧ ".join(literals).translate(SUBSCRIPT)


def _queries(found: Conjunctions) -> Table:
    d, learned = found.d, found.learned
    start = _bits(found.positive, d)
    return Table(
        "conjunctions-queries",
        f"Learning {_formula(found.target, d)} from the positive example {start}",
        {"Feature flipped": "exact", "Query": "text", "Label": "exact", "Literal found": "text"},
        [
            (j + 1, _bits(point, d), int(label), _formula(learned, d, 1 << j) or "none")
            for j, (point, label) in enumerate(found.asked)
        ],
    )


def _traps(found: Conjunctions) -> Table:
    d = found.d
    return Table(
        "conjunctions-traps",
        f"Misleading training sets for {_formula(found.target, d)}",
        {"Hypothesis": "text", "Training set": "text", "Error": "percent"},
        [
            (
                _formula(trap.hypothesis, d) or "empty",
                ", ".join(_bits(point, d) for point in trap.points),
                trap.hypothesis.error(found.target),
            )
            for trap in found.traps.values()
        ],
    )
