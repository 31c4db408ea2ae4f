"""What a look at the data can find."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """The kinds of finding. Each comment says what a finding's size measures."""

    GAP_CODE = "gap code"  # It is the code.
    LABEL_GAP_CODE = "gap code in the target"  # It is the code.
    COUNTER = "row counter"  # It is the rank correlation with the target.
    CODE = "code used as a number"  # It is the share of the unexplained variance that it explains.
    REMARK = "optional text"  # It is the share of the variance that being filled explains.
    LEAK = "suspected leak"  # It is the share of the variance that the column explains.
    KNOWN_LEAK = "suspected leak that the new rows have"  # It is the same share.
    LACKING = "lacking in the new rows"  # It is the share of the new rows that are empty.
    EMPTIER = "emptier in the new rows"  # It is the same share.
    UNITS = "other units"  # It is the ratio of the new values to the known ones.
    OUTSIDE = "outside the training range"  # It is the share of the new rows that are outside.
    UNSEEN = "unseen levels"  # It is the share of the new rows that have one.
    NEW_GROUPS = "new groups"  # It is the same share.
    GROUP = "looks like a group"  # It is the share of the variance that the groups explain.
    SUBJECTS = "named like a group"  # It is the same share.
    COPIES = "copies of rows"  # It is the share of the rows that repeat an earlier one.
    COLLINEAR = "nearly collinear"  # It is the share of its variance that the others explain.
    FEW_ROWS = "a few rows make most of the error"  # It is their share of the error.


# The files cannot settle these, so the score is given both with the column and without it.
SUSPICIONS = (Cause.LEAK, Cause.KNOWN_LEAK, Cause.LACKING, Cause.UNITS, Cause.SUBJECTS)


@dataclass(frozen=True)
class Finding:
    """One fault in a table."""

    cause: Cause
    column: str  # It is "" if the fault lies in whole rows.
    size: float  # Its cause says what this measures.
    count: int = 0  # This many rows or levels are concerned.
    others: tuple[str, ...] = ()  # These are other columns concerned, or the places of rows.
