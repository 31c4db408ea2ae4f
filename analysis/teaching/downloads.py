"""Matches the files in a course site's download to students, by their names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from analysis.errors import Problem
from analysis.formats import printable
from analysis.inputs.sources import Source
from analysis.teaching.archives import files_under, is_archive, members
from analysis.teaching.roster import Student

BLACKBOARD = re.compile(r"(?P<before>.+?)_attempt_\d{4}(?:-\d\d){5}(?:_(?P<own>.*)|\.txt|\.zip)?")
CANVAS = re.compile(r"(?P<name>[^_]+)_(?:(?i:late)_)?(?P<id>\d+)_\d+_(?P<own>.+)")
MOODLE = re.compile(r"(?P<name>.+?)_\d+_assignsubmission_[a-z]+_?(?P<own>.*)")
# In "Section 12" or "hw 2031", a number is far more often something else than an id.
SHORT_NUMBER = re.compile(r"\d{1,4}")
GRADESCOPE = "submission_metadata.yml"
Words = tuple[str, ...]
Owned = tuple[str, Source]  # The id is empty for a file that is no one's.


def original_name(name: str) -> str:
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


class NameIndex:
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
            return self._mentioned(_words(_without_copy_mark(PurePosixPath(found["own"]).stem)))
        leading = id_in(name, stem).partition("_")[0]
        mentioned = self._mentioned(_words(_without_copy_mark(stem)))
        return mentioned or (self.ids.get(leading, "") if leading.isdigit() else "")

    def _called(self, name: str) -> str:
        return self.ids.get(name.casefold()) or self.by_words.get(_words(name), "")

    def _mentioned(self, words: Words) -> str:
        """`ann_lee_hw1` is ann_lee's, though it also mentions ann."""
        spans = [
            (i, j)
            for j in range(len(words) + 1)
            for i in range(j)
            if words[i:j] in self.by_words and not SHORT_NUMBER.fullmatch("".join(words[i:j]))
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


@dataclass(frozen=True)
class Download:
    """Each student's files, by id, and the names of those that are no one's."""

    by_student: dict[str, list[Source]]
    unmatched: list[str]

    def group_of(self, id: str) -> list[str]:
        """This student, and any others who handed in the very same files jointly."""
        own = self.by_student.get(id)
        return [other for other, files in self.by_student.items() if files == own] or [id]


def match_download(
    path: Path, students: Sequence[Student], excluding: Sequence[Path] = ()
) -> Download:
    """Give each file at `path` to its student. With no `students`, the names give the ids.

    The folders in `excluding` hold no one's work, even if they lie inside `path`.
    """
    if not path.exists():
        raise Problem(f"{path} does not exist.")
    ours = {folder.resolve() for folder in excluding} - {path.resolve()}
    files = [f for f in files_under(path) if ours.isdisjoint((path.resolve() / f.name).parents)]
    by_student = defaultdict(list)
    for id, file in _owned(files, 0, NameIndex(students) if students else None):
        by_student[id if students else printable(id)].append(file)
    unmatched = [file.name for file in by_student.pop("", [])]
    return Download(dict(by_student), unmatched)


def _owned(files: Sequence[Source], depth: int, index: NameIndex | None) -> Iterator[Owned]:
    """Each file with its owner, going by the name at this depth of its path."""
    entries = _by_name(files, depth)
    submitters = _submitters(entries.pop(GRADESCOPE, []))
    for name, own in entries.items():
        inside = [file for file in own if len(PurePosixPath(file.name).parts) > depth + 1]
        stem = name if inside else PurePosixPath(name).stem
        if people := submitters.get(name):
            owners = [index.known_as(names) if index else names[0] for names in people]
        else:
            owners = [index.owner(name, stem) if index else id_in(name, stem)]

        # A download often comes inside one more folder or zip, or has a folder for each section.
        is_alone = len(entries) == 1 and not people
        if is_alone and not inside and is_archive(own[0]):
            with suppress(Problem):  # It may be one student's, whose row then tells of it.
                inside = members(own[0])
        is_inexact = index and not people and owners[0].casefold() != stem.casefold()
        is_wrapper = not any(owners)
        if inside and not is_wrapper and (is_alone or is_inexact):
            is_wrapper = _is_a_class(inside, depth + 1, index)
        if inside and is_wrapper:
            yield from _owned(inside, depth + 1, index)
        else:
            yield from ((owner, file) for owner in dict.fromkeys(owners) for file in own)


def _by_name(files: Sequence[Source], depth: int) -> dict[str, list[Source]]:
    entries = defaultdict(list)
    for file in files:
        entries[PurePosixPath(file.name).parts[depth]].append(file)
    return entries


def _is_a_class(files: Sequence[Source], depth: int, index: NameIndex | None) -> bool:
    """Whether these files are several students' work, and not one's."""
    names = _by_name(files, depth)
    if GRADESCOPE not in names and any(re.match(r"(?i)answers?\.|submission\.", n) for n in names):
        return False
    return len({id for id, _ in _owned(files, depth, index) if id}) > 1


def _submitters(metadata: Sequence[Source]) -> dict[str, list[list[str]]]:
    """Gradescope lists the id, e-mail address and name of each person behind a submission."""
    try:
        listed = yaml.load(metadata[0].content, yaml.BaseLoader) if metadata else {}
        return {
            name: [
                [person[key] for key in (":sid", ":email", ":name") if person.get(key)]
                for person in about[":submitters"]
            ]
            for name, about in listed.items()
        }
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        raise Problem(
            f"{metadata[0].name} is not as Gradescope writes it. Export it again."
        ) from None
