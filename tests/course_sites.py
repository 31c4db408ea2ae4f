"""Stand-ins for four course sites: what each exports and downloads, and what it would import.

The rules are those of Canvas's content_zipper.rb and gradebook_importer.rb, of Moodle's
downloader.php, importgradeslib.php and importziplib.php, and of the other two sites' manuals.
"""

import csv
import io
import re
from dataclasses import dataclass

from tests.students import as_csv


@dataclass(frozen=True)
class Person:
    first: str
    last: str
    number: int
    group: str = ""

    @property
    def login(self):
        return f"u_{self.number}"

    @property
    def name(self):
        return f"{self.first} {self.last}"


def rows_in(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


class Canvas:
    roster, column = "grades.csv", ["--column", "HW 1"]

    def id(self, person):
        return str(person.number)

    def export(self, people):
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (7)", "HW 1 (8)"]
        return as_csv(
            [
                [*header, "Current Score", "Group"],
                [*[""] * 5, "Manual Posting", "", "", ""],
                ["    Points Possible", *[""] * 4, "5.00", "60.00", "(read only)", ""],
                *(
                    [
                        f"{p.last}, {p.first}",
                        p.number,
                        f"00{p.number}",
                        p.login,
                        "A",
                        4,
                        "",
                        80,
                        p.group,
                    ]
                    for p in people
                ),
                ["Student, Test", 999, "", "0f3a", "A", "", "", "", ""],
            ]
        )

    def download(self, person, file, is_later):
        name = re.sub(r"\W", "", person.group or person.last + person.first).lower()
        attachment = 50_000 + 2 * person.number + is_later
        return f"{name}_{'LATE_' if is_later else ''}{person.number}_{attachment}_{file}"

    def imported(self, content, people):
        header, maxima, *rows = rows_in(content)
        assert ("Student" in header[0], header[1:5]) == (
            True,
            ["ID", "SIS User ID", "SIS Login ID", "Section"],
        )
        assert "Points Possible" in maxima[0]
        by_id = {str(person.number): person for person in people}
        columns = enumerate(header[5:], 5)
        return {(name, maxima[at]): {by_id[r[1]]: r[at] for r in rows} for at, name in columns}

    target = ("HW 1 (8)", "60")

    def recipient(self, name, downloaded):
        """Canvas takes the first two numbers for a user and one of that user's attachments."""
        user, attachment = re.findall(r"(?<=_)\d+(?=_)", name)[:2]
        assert any(f"_{user}_{attachment}_" in each for each in downloaded)
        return user


class Moodle:
    roster, column, target = "Grades-ML-HW1.csv", [], "Grade"

    def id(self, person):
        return str(person.number)

    def export(self, people):
        header = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade"]
        header += ["Maximum Grade", "Last modified (grade)", "Feedback comments"]
        rows = (
            [
                f"Participant {p.number}",
                p.name,
                f"{p.login}@example.edu",
                "Submitted",
                p.group,
                "",
                "60.00",
                "-",
                "",
            ]
            for p in people
        )
        return b"\xef\xbb\xbf" + as_csv([header, *rows])

    def download(self, person, file, is_later):
        # The group's number is also that of a participant who is not in it.
        who = f"{person.group}_101" if person.group else f"{person.name}_{person.number}"
        return f"{who}_assignsubmission_file/{file}".replace("'", "")

    def imported(self, content, people):
        header, *rows = rows_in(content)
        id, grade, _ = map(header.index, ["Identifier", "Grade", "Last modified (grade)"])
        assert "<script>" not in content.decode()
        by_id = {f"Participant {person.number}": person for person in people}
        return {"Grade": {by_id[row[id]]: row[grade] for row in rows}}

    def recipient(self, name, downloaded):
        folder = name.partition("/")[0]
        assert any(each.startswith(f"{folder}/") for each in downloaded)
        return folder.split("_")[1]


class Blackboard:
    roster, column = "gc_ML_fullgc.xls", ["--column", "hw 1"]
    target = "HW 1 [Total Pts: 60 Score] |88"

    def id(self, person):
        return person.login

    def export(self, people):
        header = ["Last Name", "First Name", "Username", "Student ID", "Last Access"]
        header += ["Quiz [Total Pts: 5 Score] |77", self.target, "Group"]
        rows = (
            [p.last, p.first, p.login, "", "2031-09-01 10:00:00", "4.00", "Needs Grading", p.group]
            for p in people
        )
        text = as_csv([header, *rows], delimiter="\t", quoting=csv.QUOTE_ALL)
        return text.decode().encode("utf-16")

    def download(self, person, file, is_later):
        return (
            f"HW_1_{person.group or person.login}_attempt_2031-09-0{1 + is_later}-10-00-00_{file}"
        )

    def imported(self, content, people):
        header, *rows = rows_in(content)
        assert content.decode("utf-8-sig").startswith('"Last Name","First Name","Username"')
        by_id = {person.login: person for person in people}
        columns = enumerate(header[4:], 4)
        return {name: {by_id[row[2]]: row[at] for row in rows} for at, name in columns}


class Brightspace:
    roster, column = "GradesExport.csv", ["--column", "HW 1"]
    target = "HW 1 Points Grade <Numeric MaxPoints:60 Weight:10>"

    def id(self, person):
        return person.login

    def export(self, people):
        header = ["OrgDefinedId", "Username", "Last Name", "First Name", "Email", "Group"]
        header += ["Quiz Points Grade <Numeric MaxPoints:5>", self.target, "End-of-Line Indicator"]
        rows = (
            [
                f"#00{p.number}",
                f"#{p.login}",
                p.last,
                p.first,
                f"{p.first}@example.edu",
                p.group,
                4,
                "",
                "#",
            ]
            for p in people
        )
        return as_csv([header, *rows])

    def download(self, person, file, is_later):
        name = f"{person.group} - {person.name}" if person.group else person.name
        time = "105 PM" if is_later else "1022 AM"
        return f"{70_000 + person.number}-4321 - {name} - Oct 10, 2031 {time}/{file}"

    def imported(self, content, people):
        header, *rows = rows_in(content)
        assert (header[:2], header[-1]) == (["OrgDefinedId", "Username"], "End-of-Line Indicator")
        assert {row[-1] for row in rows} == {"#"}
        assert all("Points Grade" in name for name in header[2:-1])
        by_id = {(f"#00{person.number}", f"#{person.login}"): person for person in people}
        columns = enumerate(header[2:-1], 2)
        return {name: {by_id[*row[:2]]: row[at] for row in rows} for at, name in columns}


SITES = [Canvas(), Moodle(), Blackboard(), Brightspace()]
