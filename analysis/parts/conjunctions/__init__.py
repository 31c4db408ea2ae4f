"""Learning conjunctions: from queries, from random examples, and from bad ones."""

from analysis.core.outcome import Outcome
from analysis.core.part import part


@part(cache=True)
def conjunctions(seed: int) -> Outcome:
    """The learners at work, and every claim checked by listing all small cases."""
    from analysis.parts.conjunctions.exhibits import outcome

    return outcome(seed)
