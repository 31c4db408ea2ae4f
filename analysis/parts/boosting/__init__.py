"""Boosting's bound on the training error."""

from analysis.engine.outcome import Outcome
from analysis.engine.part import part


@part(cache=True)
def boosting(seed: int) -> Outcome:
    """A real run of AdaBoost, against which the four proofs are checked."""
    from analysis.parts.boosting.exhibits import outcome

    return outcome(seed)
