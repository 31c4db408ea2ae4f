"""Boosting's bound on the training error."""

from analysis import Outcome, part


@part(cache=True)
def boosting(seed: int) -> Outcome:
    """A real run of AdaBoost, against which the four proofs are checked."""
    from analysis.parts.boosting.exhibits import outcome

    return outcome(seed)
