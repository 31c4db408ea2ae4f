"""Maximum likelihood with noise that grows with ‖x‖."""

from analysis import Outcome, part


@part(cache=True)
def likelihood(seed: int) -> Outcome:
    """A worked example of the constrained optimum, and an experiment on the weights."""
    from analysis.parts.likelihood.exhibits import outcome

    return outcome(seed)
