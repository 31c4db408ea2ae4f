"""What goes back to the course site: upload.csv with the marks, and feedback.zip."""

import csv
import html
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.errors import Problem, suggestion
from analysis.formats import quoted
from analysis.progress import log
from analysis.publishing.outputs import as_zip
from analysis.teaching.marked_class import MarkedWork
from analysis.teaching.roster import POINTS_POSSIBLE, Roster, Row
from analysis.teaching.sites import GRADEBOOKS, Site, Upload, matching
from analysis.teaching.spreadsheets import for_excel, may_be_same_id, short

UPLOAD, FEEDBACK = "upload.csv", "feedback.zip"
END_OF_LINE, MOODLE_COMMENTS = "End-of-Line Indicator", "Feedback comments"
NUMBER = r"\d+([.,]\d+)?"
# Canvas shows the feedback under the name of one of the student's files, so it must open as that.
OPENABLE = (".zip", ".csv", ".txt")
EXCUSED = "EX"  # Canvas writes this in place of a mark.


@dataclass(frozen=True)
class Destination:
    """The column of a course site's gradebook that gets the marks."""

    site: Site
    export: Roster
    column: str
    maximum: float  # The site's column is out of this, and the assignment out of `points`.
    points: float

    @classmethod
    def of(
        cls, export: Roster | None, wanted: str | None, title: str, points: float
    ) -> "Destination | None":
        """The export's column called `wanted`, or else a new one with the `title`."""
        if not (export and export.site and export.rows):
            if wanted:
                raise Problem("--column needs a course site's export. Give that to --roster.")
            return None
        gradebook, row = GRADEBOOKS[export.site], export.rows[0]
        if export.site is Site.MOODLE and "Scale" in row:
            log.warning(f"There is no {UPLOAD}, since the assignment has a scale and not points.")
            return None
        columns = {n: m for n in row if (m := re.fullmatch(gradebook.marks, n, re.IGNORECASE))}
        new = gradebook.new_column.format(title=title)
        sought = (wanted or new).strip().casefold()
        found = [n for n, m in columns.items() if sought in (m["title"].casefold(), n.casefold())]
        if not wanted and not found:
            found = [name for name, match in columns.items() if match["title"] == title]
        if wanted and len(found) != 1:
            titles = [match["title"] for match in columns.values()]
            raise Problem(
                f"--column must name one column of points in the {export.site} export, and "
                f"{wanted!r} names {len(found)}. It has {quoted(found or titles, 12) or 'none'}."
                + ("" if found else suggestion(wanted, titles))
            )
        if not found:
            return cls(export.site, export, new, points, points)
        stated = (
            columns[found[0]].groupdict().get("maximum")
            or (export.points_possible or {}).get(found[0])
            or "".join(row[name] for name in matching("Maximum Grade", row))
        )
        maximum = float(stated.replace(",", ".")) if re.fullmatch(NUMBER, stated) else 0
        return cls(export.site, export, found[0], maximum or points, points)

    def upload(self, marked: Sequence[MarkedWork], told: Mapping[str, str]) -> dict[str, bytes]:
        """upload.csv, with the students' ids and this column. It has no other assignment's."""
        first, by_id = self.export.rows[0], {each.student.id: each for each in marked}
        identity = matching(GRADEBOOKS[self.site].identity, first)
        ending = {END_OF_LINE: "#"} if self.site is Site.BRIGHTSPACE else {}
        header = [*identity, self.column, *matching(MOODLE_COMMENTS, first), *ending]
        maximum = {identity[0]: POINTS_POSSIBLE, self.column: str(short(self.maximum))}
        rows = [maximum] if self.site is Site.CANVAS else []
        for student, row in zip(self.export.students, self.export.rows, strict=True):
            rows.append(self._filled(row, by_id.pop(student.id), told[student.id]) | ending)

        scaled = f", scaled from {self.points:g} to {self.maximum:g} points"
        log.info(f"{UPLOAD} fills {self.column!r}{scaled if self.maximum != self.points else ''}.")
        if by_id:
            log.warning(f"{UPLOAD} lacks {quoted(list(by_id))}, as the {self.site} export does.")
        quoting = csv.QUOTE_ALL if self.site is Site.BLACKBOARD else csv.QUOTE_MINIMAL
        table = [header, *([row.get(name, "") for name in header] for row in rows)]
        return {UPLOAD: for_excel(table, quoting=quoting)}

    def _filled(self, row: Row, marked: MarkedWork, told: str) -> dict[str, str]:
        # The site would not know an id from which a spreadsheet has dropped the leading zeros.
        id, cells = marked.student.id, dict(row)
        for name in row:
            if id.isdigit() and len(row[name]) < len(id) and may_be_same_id(id, row[name]):
                cells[name] = id
        if (final := marked.grade.final) is not None:
            cells[self.column] = str(short(final * self.maximum / (self.points or 1)))
            cells[MOODLE_COMMENTS] = html.escape(told.strip(), quote=False).replace("\n", "<br>")
        # An empty cell would erase what the site has for a student who handed nothing in there.
        elif marked.work.entries or not re.fullmatch(
            f"{NUMBER}|{EXCUSED}", row.get(self.column, "")
        ):
            cells[self.column] = ""
        return cells


def feedback_zip(marked: Sequence[MarkedWork], told: Mapping[str, str]) -> dict[str, bytes]:
    """The feedback under the names by which Canvas or Moodle returns it, if the work is theirs."""
    recipients = defaultdict(list)
    for each in marked:
        uploads = [entry.upload for entry in each.work.entries if entry.upload]
        uploads.sort(
            key=lambda upload: (upload.is_late, upload.own_name.lower().endswith(OPENABLE))
        )
        if uploads and (name := _feedback_name(uploads[-1])):
            recipients[name].append(each.student.id)
    files = {}
    for name, ids in recipients.items():
        if len({told[id] for id in ids}) > 1:
            log.warning(
                f"{FEEDBACK} has nothing for {quoted(ids)}. They would share one file, and their "
                "marks or comments differ. Send each their own file from feedback/."
            )
        else:
            text = told[ids[0]].encode()
            files[name] = as_zip({"feedback.txt": text}) if name.endswith(".zip") else text
    return {FEEDBACK: as_zip(files)} if files else {}


def _feedback_name(upload: Upload) -> str:
    if upload.site is Site.MOODLE:
        return f"{upload.prefix}_file/feedback.txt"
    if upload.site is not Site.CANVAS or not re.search(rf"{upload.ids[0]}_\d+$", upload.prefix):
        return ""  # Canvas needs the id of an attachment, which typed text and links lack.
    is_zip = upload.own_name.lower().endswith(".zip")
    return f"{upload.prefix}_feedback.{'zip' if is_zip else 'txt'}"
