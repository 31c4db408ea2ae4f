"""Learning conjunctions: from queries, from random examples, and from bad ones."""

from analysis import Outcome, part


@part(cache=True)
def conjunctions(seed: int) -> Outcome:
    """The learners at work, and every claim checked by listing all small cases."""
    from analysis.parts.conjunctions.exhibits import outcome

    return outcome(seed)
