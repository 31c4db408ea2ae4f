"""Which files in a course site's download are whose."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from analysis.errors import Problem
from analysis.formats import printable
from analysis.inputs.sources import Source
from analysis.teaching.archives import files_under, is_archive, members
from analysis.teaching.names import Directory, id_in
from analysis.teaching.roster import Student

GRADESCOPE = "submission_metadata.yml"
Owned = tuple[str, Source]  # The id is empty for a file that is no one's.


@dataclass(frozen=True)
class Download:
    """Each student's files, by id, and the names of those that are no one's."""

    by_student: dict[str, list[Source]]
    unmatched: list[str]

    def group_of(self, id: str) -> list[str]:
        """This student, and any others who handed in the very same files jointly."""
        own = self.by_student.get(id)
        return [other for other, files in self.by_student.items() if files == own] or [id]


def sort_download(
    path: Path, students: Sequence[Student], passing_over: Sequence[Path] = ()
) -> Download:
    """Give each file at `path` to its student. With no `students`, the names give the ids.

    Any of the folders `passing_over` that lies inside `path` holds no one's work.
    """
    if not path.exists():
        raise Problem(f"{path} does not exist.")
    ours = {folder.resolve() for folder in passing_over} - {path.resolve()}
    files = [f for f in files_under(path) if ours.isdisjoint((path.resolve() / f.name).parents)]
    by_student = defaultdict(list)
    for id, file in _owned(files, 0, Directory(students) if students else None):
        by_student[id if students else printable(id)].append(file)
    unmatched = [file.name for file in by_student.pop("", [])]
    return Download(dict(by_student), unmatched)


def _owned(files: Sequence[Source], depth: int, directory: Directory | None) -> Iterator[Owned]:
    """Each file with its owner, going by the name at this depth of its path."""
    entries = _by_name(files, depth)
    submitters = _submitters(entries.pop(GRADESCOPE, []))
    for name, own in entries.items():
        inside = [file for file in own if len(PurePosixPath(file.name).parts) > depth + 1]
        stem = name if inside else PurePosixPath(name).stem
        if people := submitters.get(name):
            owners = [directory.known_as(names) if directory else names[0] for names in people]
        else:
            owners = [directory.owner(name, stem) if directory else id_in(name, stem)]

        # A download often comes inside one more folder or zip, or has a folder for each section.
        is_alone = len(entries) == 1 and not people
        if is_alone and not inside and is_archive(own[0]):
            with suppress(Problem):  # It may be one student's, whose row then tells of it.
                inside = members(own[0])
        is_unsure = is_alone or (
            directory and not people and owners[0].casefold() != stem.casefold()
        )
        if inside and (
            not any(owners) or (is_unsure and _is_a_class(inside, depth + 1, directory))
        ):
            yield from _owned(inside, depth + 1, directory)
        else:
            yield from ((owner, file) for owner in dict.fromkeys(owners) for file in own)


def _by_name(files: Sequence[Source], depth: int) -> dict[str, list[Source]]:
    entries = defaultdict(list)
    for file in files:
        entries[PurePosixPath(file.name).parts[depth]].append(file)
    return entries


def _is_a_class(files: Sequence[Source], depth: int, directory: Directory | None) -> bool:
    """Whether these files are several students' work, and not one's."""
    names = _by_name(files, depth)
    if GRADESCOPE not in names and any(re.match(r"(?i)answers?\.|submission\.", n) for n in names):
        return False
    return len({id for id, _ in _owned(files, depth, directory) if id}) > 1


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
