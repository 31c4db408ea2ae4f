"""Which students `grade` lists: those of the latest roster, under the ids of their editions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from analysis.errors import Problem
from analysis.formats import quoted
from analysis.progress import log
from analysis.teaching import key
from analysis.teaching.names import with_issued_ids
from analysis.teaching.roster import Roster, Student

FILE = ".roster.json"


@dataclass(frozen=True)
class GivenRoster:
    """The roster of an earlier `grade`. Forgetting it would split groups and change grades."""

    roster: Roster
    editions: int  # Any students beyond this many have joined since.


@dataclass(frozen=True)
class ClassList:
    students: Sequence[Student]  # If there are none, they are all who handed in.
    roster: Roster | None = None
    remembered: Mapping[str, bytes] = field(default_factory=dict)  # This goes beside the marks.


def class_list(
    issued: Sequence[Student], roster: Roster | None, key_folder: Path, out: Path
) -> ClassList:
    """Without a `roster`, the one last given for `out` serves, or else the key's own."""
    earlier = key.load(GivenRoster, out / FILE) if (out / FILE).exists() else None
    given = GivenRoster(roster, len(issued)) if roster else earlier
    if not (latest := given.roster if given else next(reversed(key.rosters_in(key_folder)), None)):
        return ClassList(issued)
    if earlier and not roster:
        log.info("The roster is the one that you last gave to --roster.")

    students = with_issued_ids(latest.students, issued)
    listed, known = {student.id for student in students}, {student.id for student in issued}
    if issued and (new := sorted(listed - known)):
        raise Problem(
            f"The key has no edition for {quoted(new)}. Run `workings handout` with this roster."
        )
    if not any(student.group for student in students):  # A fresh export lacks an added column.
        groups = {s.id: s.group for s in [*issued, *(earlier.roster.students if earlier else ())]}
        students = [replace(student, group=groups.get(student.id, "")) for student in students]
    latest = replace(latest, students=students)
    joined = [each for each in issued[given.editions if given else 0 :] if each.id not in listed]
    remembered = {FILE: key.dump(replace(given, roster=latest))} if given else {}
    return ClassList([*students, *joined], latest, remembered)
