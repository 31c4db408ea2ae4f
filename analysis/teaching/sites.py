"""Each course site's formats: the names in its downloads, and the columns of its gradebook.

Those of Canvas and Moodle follow their source code, and the others follow the sites' manuals.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import takewhile


class Site(StrEnum):
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"


@dataclass(frozen=True)
class GradebookFormat:
    """The layout of a site's export. Each field but the last is a pattern for a column's name."""

    signature: Sequence[str]  # An export has a column that matches each of these.
    ids: Sequence[str]  # A student's id is in the first of these that is filled.
    identity: str  # An import repeats these columns, to say whose marks it has.
    marks: str  # These columns hold marks. The groups are their `title` and their `maximum`.
    new_column: str  # This is a format for the name of a new column of marks.


GRADEBOOKS = {
    Site.CANVAS: GradebookFormat(
        ["Student|LastName", "ID", "Section"],
        ["ID"],
        "Student|LastName|FirstName|ID|SIS (User|Login) ID|Integration ID|Root Account|Section",
        r"(?P<title>.+) \(\d+\)",
        "{title}",
    ),
    Site.MOODLE: GradebookFormat(
        ["Identifier", "Grade"],
        ["Identifier"],
        r"Identifier|Full name|Email address|Last modified \(grade\)",
        "(?P<title>Grade)",
        "Grade",
    ),
    Site.BRIGHTSPACE: GradebookFormat(
        ["Org ?Defined ?Id|End.of.Line Indicator", "Org ?Defined ?Id|Username"],
        ["Username", "Org ?Defined ?Id"],
        "Org ?Defined ?Id|Username",
        r"(?P<title>.+) Points Grade( <\w+ MaxPoints:(?P<maximum>[\d.]+).*>)?",
        "{title} Points Grade",
    ),
    Site.BLACKBOARD: GradebookFormat(
        ["Last Name", "First Name", "Username"],
        ["Username"],
        "Last Name|First Name|Username|Student ID",
        r"(?P<title>.+) \[Total Pts: (?P<maximum>[\d.]+)( Score| Text)?] ?\|\d+",
        "{title}",
    ),
}

# The first pattern that fits a file's or folder's name says who uploaded it.
UPLOAD_NAMES = [
    (
        Site.MOODLE,
        r"(?P<prefix>(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission)_[a-z]+_?(?P<own>.*)",
    ),
    (
        Site.BLACKBOARD,
        r"(?P<id>.+?)_attempt_(?P<time>\d{4}(-\d\d){5})(_(?P<own>.*)|\.txt|\.zip)?",
    ),
    (
        Site.BRIGHTSPACE,
        r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]*\b20\d\d\b[^-]*?)( - (?P<own>.+))?",
    ),
    (
        Site.CANVAS,
        r"(?P<prefix>(?P<late>LATE_)?(?P<id>anon_[a-zA-Z\d]+)_\d+)_(?P<own>.+)",
    ),
    (
        Site.CANVAS,
        # Only a group's name may hold underscores. Short numbers after it are more often a date.
        r"(?P<prefix>(?P<name>[^_]+|\w+?(?=_(LATE_)?[1-9]\d\d+_[1-9]\d\d+_))_(?P<late>(?i:late)_)?"
        r"(?P<id>\d+)(_\d+|(?=_(text|link)\.html)))_(?P<own>.+)",
    ),
]
BRIGHTSPACE_TIME = re.compile(r"(?P<day>.+20\d\d),? (\d?\d)[:_]?(\d\d)\s?(?P<half>[AP]M)?")
ANONYMOUS = "Participant"  # Moodle calls everyone this under blind marking.


@dataclass(frozen=True)
class Upload:
    """What a course site's name for a file or folder says."""

    site: Site
    ids: Sequence[str]  # These are the readings of the uploader's id. The last is the likeliest.
    name: str  # It is a student's or a group's, or empty under blind marking.
    own_name: str  # The student called the file this. A folder and a receipt have none.
    prefix: str  # The site knows a feedback file by this.
    time: datetime | None
    is_late: bool

    @property
    def uploader(self) -> tuple[str, ...]:
        """This differs for two people or groups. Brightspace adds a member's name to a group's."""
        return self.site, self.ids[0], "" if self.site is Site.BRIGHTSPACE else self.name


def site_of(columns: Collection[str]) -> Site | None:
    """The site whose gradebook has these columns."""
    for site, gradebook in GRADEBOOKS.items():
        if all(matching(pattern, columns) for pattern in gradebook.signature):
            return site
    return None


def matching(pattern: str, columns: Collection[str]) -> list[str]:
    return [column for column in columns if re.fullmatch(pattern, column, re.IGNORECASE)]


def parse_upload(name: str) -> Upload | None:
    """What the name of a file or folder says, if a course site gave it."""
    for site, pattern in UPLOAD_NAMES:
        if found := re.fullmatch(pattern, name):
            fields = found.groupdict("")
            return Upload(
                site,
                ids=[fields["id"] or fields["name"]],
                name=fields.get("name", "").removesuffix(ANONYMOUS),
                own_name=fields["own"],
                prefix=fields.get("prefix", ""),
                time=_time(fields.get("time", "")),
                is_late=bool(fields.get("late")),
            )
    return None


def parse_uploads(names: Collection[str]) -> Mapping[str, Upload]:
    """The same for the names in one folder.

    Blackboard joins the assignment's title to the username with an underscore, and either may hold
    more of them. The title is what all the names share.
    """
    uploads = {name: upload for name in names if (upload := parse_upload(name))}
    joint = {n: upload.ids[0] for n, upload in uploads.items() if upload.site is Site.BLACKBOARD}
    distinct = {tuple(text.split("_")) for text in joint.values()}
    shared = takewhile(lambda pieces: len(set(pieces)) == 1, zip(*distinct, strict=False))
    in_title = min(len(list(shared)), min(map(len, distinct)) - 1) if len(distinct) > 1 else 0
    for name, text in joint.items():
        pieces = text.split("_")
        starts = range(in_title + 1 if in_title else len(pieces))
        uploads[name] = replace(uploads[name], ids=["_".join(pieces[at:]) for at in starts])
    return uploads


def original_name(name: str) -> str:
    """The name that the student gave a file, without what a course site has put before it."""
    return upload.own_name if (upload := parse_upload(name)) else name


def _time(text: str) -> datetime | None:
    """Brightspace writes 1:05 as 105, and the date as the instructor's account prefers it."""
    if found := BRIGHTSPACE_TIME.fullmatch(text):
        day = re.sub(r"(?<=[^\W\d]{3})[^\W\d]+|[,.]", "", found["day"])
        hour = int(found[2]) % 12 + 12 * (found["half"] == "PM") if found["half"] else int(found[2])
        text = f"{day} {hour}:{found[3]}"
    for layout in ("%Y-%m-%d-%H-%M-%S", "%b %d %Y %H:%M", "%d %b %Y %H:%M"):
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
