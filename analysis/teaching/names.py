"""Whom the name of a downloaded file or folder points to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from analysis.teaching.roster import Student

BLACKBOARD = re.compile(r"(?P<before>.+?)_attempt_\d{4}(?:-\d\d){5}(?:_(?P<own>.*)|\.txt|\.zip)?")
CANVAS = re.compile(r"(?P<name>[^_]+)_(?:(?i:late)_)?(?P<id>\d+)_\d+_(?P<own>.+)")
MOODLE = re.compile(r"(?P<name>.+?)_\d+_assignsubmission_[a-z]+_?(?P<own>.*)")
Words = tuple[str, ...]


def own_name(name: str) -> str:
    """The name that the student gave a file, without what a course site has put before it."""
    found = BLACKBOARD.fullmatch(name) or CANVAS.fullmatch(name)
    return (found["own"] or "") if found else name


def id_in(name: str, stem: str) -> str:
    """The id that a name gives when there is no roster. `stem` is the name without its ending."""
    if found := BLACKBOARD.fullmatch(name):
        return found["before"].rpartition("_")[2]
    if found := CANVAS.fullmatch(name):
        return found["id"]
    if found := MOODLE.fullmatch(name):
        return found["name"]
    ours = r"[ _-]+(answers|submission)$|^(answers|submission)[ _-]+(?=\D)"
    return re.sub(ours, "", _without_copy_mark(stem), flags=re.IGNORECASE)


def _without_copy_mark(stem: str) -> str:
    return re.sub(r" ?\(\d+\)$|( -)? [Cc]opy( \d+)?$", "", stem)


def _words(text: str) -> Words:
    """The text's runs of letters and digits, in lower case and without accents."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", "".join(letters).casefold()))


class Directory:
    """The students by every name that points to just one of them."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.ids = {student.id.casefold(): student.id for student in students}
        self.by_words: dict[Words, str] = {}
        for names_of in (_other_names, lambda student: [_words(student.id)]):  # An id outranks.
            owners = defaultdict(set)
            for student in students:
                for words in filter(None, names_of(student)):
                    owners[words].add(student.id)
            self.by_words |= {w: ids.pop() if len(ids) == 1 else "" for w, ids in owners.items()}

    def known_as(self, names: Iterable[str]) -> str:
        """The one student whom these names point to, or no one if they disagree."""
        found = {self._called(name) for name in names} - {""}
        return found.pop() if len(found) == 1 else ""

    def owner(self, name: str, stem: str) -> str:
        """The student whom the name of a file or folder points to, or no one."""
        if exact := self.ids.get(unicodedata.normalize("NFC", stem).casefold()):
            return exact
        if found := BLACKBOARD.fullmatch(name):
            pieces = found["before"].split("_")
            endings = ("_".join(pieces[start:]) for start in range(len(pieces)))
            return next(filter(None, map(self._called, endings)), "")
        if found := CANVAS.fullmatch(name) or MOODLE.fullmatch(name):
            fields = [found[field] for field in found.re.groupindex if field != "own"]
            if any(map(self._called, fields)):
                return self.known_as(fields)
            stem = found["own"]
        return self._mentioned(_words(_without_copy_mark(stem)))

    def _called(self, name: str) -> str:
        return self.ids.get(name.casefold()) or self.by_words.get(_words(name), "")

    def _mentioned(self, words: Words) -> str:
        """`ann_lee_hw1` is ann_lee's, though it also mentions ann."""
        spans = [
            (i, j) for j in range(len(words) + 1) for i in range(j) if words[i:j] in self.by_words
        ]
        widest = [
            (i, j)
            for i, j in spans
            if not any(a <= i and j <= b and b - a > j - i for a, b in spans)
        ]
        found = {self.by_words[words[i:j]] for i, j in widest}
        return found.pop() if len(found) == 1 else ""


def _other_names(student: Student) -> Iterator[Words]:
    """Canvas writes Ada Lovelace as lovelaceada."""
    for other in student.other_ids:
        yield from (_words(other), _words(other.partition("@")[0]))
    words = _words(student.name)
    for turn in range(len(words)):
        turned = words[turn:] + words[:turn]
        yield from (turned, ("".join(turned),))
