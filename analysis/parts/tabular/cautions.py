"""Turns the findings of screening into cautions, which templates/cautions.md words."""

from collections.abc import Iterable, Mapping
from typing import Literal

from analysis import Caution, caution
from analysis.methods.paired import Estimate
from analysis.methods.screening.findings import Cause, Finding


def cautions_for(
    findings: Iterable[Finding],
    target: str,
    mae: Estimate,
    otherwise: Mapping[Cause, Estimate],
    new_rows: Literal["predict", "test", "scored"],
) -> list[Caution]:
    """A caution for each finding, worded by the macro that is named after its cause.

    `otherwise` holds, for some causes, the MAE if their columns were treated the other way. The top
    of templates/cautions.md explains `new_rows`.
    """
    context = {"target": target, "mae": mae, "new_rows": new_rows}
    return [
        caution(
            macro=finding.cause.name.lower(),
            finding=finding,
            context=context | {"other_mae": otherwise.get(finding.cause)},
        )
        for finding in findings
        if finding.cause is not Cause.GROUP  # A possible group is a suggestion, not a fault.
    ]


def topics(cautions: Iterable[Caution]) -> list[str]:
    """What the cautions concern, each topic once. They have topics once the part has returned."""
    return list(dict.fromkeys(each.topic for each in cautions))
