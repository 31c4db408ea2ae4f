"""What is said about each finding in a table. The same words reach the terminal and the page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from analysis.exhibits.checks import Caution
from analysis.formats import exact, give_or_take, joined, percent, quoted, rough
from analysis.methods.paired import Estimate
from analysis.methods.screening.findings import Cause, Finding

NEARLY_ALL = 0.9999
KEEP = "list it under {part}.keep in _quarto.yml."
NEW_VALUES = "The model has seen nothing like them, so it may do worse there than its score says."
# Each cause has a topic, by which a verdict refers to it, and a text.
WORDING = {
    Cause.GAP_CODE: (
        "a code for gaps in {column}",
        "The column {column} holds {value} in {rows}, far from its other values. That was read as "
        "a code for an empty cell. If it is a real value, " + KEEP,
    ),
    Cause.LABEL_GAP_CODE: (
        "a code for gaps in the target",
        "The target {target} holds {value} in {rows}, far from its other values. That was read as "
        "a code for a missing value, and such rows were left out. If it is a real value, " + KEEP,
    ),
    Cause.COUNTER: (
        "the row counter {column}",
        "The column {column} only numbers the rows, yet it follows {target} with a rank "
        "correlation of {size}, as happens in a sorted file. It was set aside. If it is a "
        "measurement, " + KEEP,
    ),
    Cause.CODE: (
        "the codes in {column}",
        "The {count} values of {column} look like codes, not amounts: as categories they explain "
        "{share} of the variation that a straight line leaves. They were read as categories. To "
        "read the column as numbers, " + KEEP,
    ),
    Cause.REMARK: (
        "the optional text in {column}",
        "The column {column} holds text in only {rows}, nearly always a different one. Whether it "
        "is filled explains {share} of the variation in {target}, so the model uses that. Check "
        "that it is filled in before {target} is known.",
    ),
    Cause.LEAK: (
        "a suspected leak in {column}",
        "The column {column} alone explains {share} of the variation in {target}, so it may have "
        "been computed from it. It was set aside.{both} If it is known before {target} is, " + KEEP,
    ),
    Cause.KNOWN_LEAK: (
        "a suspected leak in {column}",
        "The column {column} alone explains {share} of the variation in {target}, so it may have "
        "been computed from it. It was used, and the score holds only if it is known before "
        "{target} is.{both} If it is, " + KEEP,
    ),
    Cause.LACKING: (
        "the lack of {column} in {new}",
        "The column {column} is missing or empty in {share} of {new}.{action}{both}",
    ),
    Cause.EMPTIER: (
        "the gaps in {column}",
        "The column {column} is empty in {share} of {new}, far more often than in the training "
        "rows. The model may do worse there than its score says.",
    ),
    Cause.UNITS: (
        "the units of {column}",
        "In {new}, the values of {column} are about {size} times those in the training rows, as if "
        "they were in other units.{action}{both} Convert them or, if they are right, " + KEEP,
    ),
    Cause.OUTSIDE: (
        "values of {column} outside the training range",
        "In {count} of {new} ({share}), {column} lies outside the range of the training rows. "
        + NEW_VALUES,
    ),
    Cause.UNSEEN: (
        "new values of {column}",
        "In {count} of {new} ({share}), {column} has a value that no training row has. "
        + NEW_VALUES,
    ),
    Cause.NEW_GROUPS: (
        "the new groups in {column}",
        "In {share} of {new}, {column} has a value that no training row has. So the score is "
        "measured on whole groups of {column} that the model has not seen.",
    ),
    Cause.SUBJECTS: (
        "the groups in {column}",
        "The column {column} looks like a group: its {count} values explain {share} of the "
        "variation in {target}. The score holds only for further rows of those same groups.{both} "
        "To predict for new groups, name it under {part}.group in _quarto.yml. Otherwise " + KEEP,
    ),
    Cause.COPIES: (
        "copies of rows",
        "The values of an earlier row are repeated in {rows} ({share}). The copies of a row were "
        "kept on one side of every split, so that no model is scored on a row that it has seen.",
    ),
    Cause.COLLINEAR: (
        "the collinear column {column}",
        "The column {column} is nearly collinear with {others}: a straight-line fit explains "
        "{share} of its variation. The score is not harmed, but the separate effects of these "
        "columns cannot be told apart.",
    ),
    Cause.FEW_ROWS: (
        "a few rows that make most of the error",
        "Most of the error in {target}, {share} of it, comes from only {rows}, led by {places}. "
        "The score depends heavily on such rows, so check them for mistakes.",
    ),
}
OTHERWISE = {
    Cause.LEAK: "With it",
    Cause.KNOWN_LEAK: "Without it",
    Cause.SUBJECTS: "On groups that the model has not seen",
}


@dataclass(frozen=True)
class Doubt:
    """A caution, with the few words by which a verdict can refer to it."""

    topic: str
    text: str
    is_about_score: bool = True

    @property
    def caution(self) -> Caution:
        return Caution(self.text)


@dataclass(frozen=True)
class Voice:
    """What the sentences need to know about the part that speaks.

    Attributes:
        part: The name under which its settings stand.
        target: The name of the column to predict.
        mae: The leading score.
        otherwise: For some causes, the score if their columns were treated the other way.
        new: What the rows to predict are called.
        acts: Whether a column in which those rows differ was set aside.
    """

    part: str
    target: str
    mae: Estimate
    otherwise: Mapping[Cause, Estimate]
    new: str = "the rows to predict"
    acts: bool = True

    def doubts(self, findings: Iterable[Finding]) -> list[Doubt]:
        """One doubt for each finding that calls for a caution."""
        return [self._doubt(finding) for finding in findings if finding.cause in WORDING]

    def _doubt(self, finding: Finding) -> Doubt:
        words = {
            "part": self.part,
            "target": repr(self.target),
            "new": self.new,
            "column": repr(finding.column),
            "value": exact(finding.size),
            "size": rough(finding.size),
            "share": percent(finding.size) if not NEARLY_ALL < finding.size < 1 else "over 99.99%",
            "count": exact(finding.count),
            "rows": f"{finding.count:,} row" + "s" * (finding.count != 1),
            "others": quoted(finding.others),
            "places": joined(finding.others),
            "action": " It was set aside, so that the score is that of a model without it."
            * self.acts,
            "both": self._both_ways(finding.cause),
        }
        topic, text = (each.format_map(words) for each in WORDING[finding.cause])
        return Doubt(topic, text, is_about_score=finding.cause is not Cause.COLLINEAR)

    def _both_ways(self, cause: Cause) -> str:
        if not (other := self.otherwise.get(cause)):
            return ""
        ours, theirs = (give_or_take(each.value, each.margin) for each in (self.mae, other))
        when = OTHERWISE.get(cause, "With it, on rows like the training rows")
        return f" {when}, the mean absolute error would be {theirs} instead of {ours}."


def later_rows(column: str) -> Doubt:
    """The rows to predict come after the training rows."""
    return Doubt(
        f"the later times in {column!r}",
        f"By {column!r}, the rows to predict come later than the training rows. So the score is "
        "measured on the latest rows, by a model fitted only to earlier ones. It may get worse "
        "the further ahead a row lies.",
    )


def topics(doubts: Iterable[Doubt]) -> list[str]:
    """What the cautions concern, each topic once."""
    return list(dict.fromkeys(doubt.topic for doubt in doubts))
