"""Finding students by their ids and names, as files, course sites and later rosters spell them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from analysis.errors import Problem
from analysis.formats import quoted
from analysis.teaching.roster import Student
from analysis.teaching.spreadsheets import may_be_same_id

# In "Section 12" or "hw 2031", a number is far more often something else than an id.
SHORT_NUMBER = re.compile(r"\d{1,4}")
MOST_MIDDLE_NAMES = 2
Words = tuple[str, ...]


def words_of(text: str) -> Words:
    """The text's runs of letters and digits, in lower case, without accents or apostrophes."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", re.sub("['’]", "", "".join(letters)).casefold()))


def squashed(text: str) -> str:
    return "".join(words_of(text))


def may_be_called(student: Student, name: str) -> bool:
    """Whether the name has a word of the student's own, or one of the two is unknown."""
    own = [word for word in words_of(student.name) if len(word) > 1] or words_of(student.name)
    return not (own and name) or any(word in squashed(name) for word in own)


class NameIndex:
    """Each method gives the ids of all the students whom a text may mean."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.students = {student.id: student for student in students}
        self.sites: dict[str, dict[str, str]] = defaultdict(dict)  # The roster has their ids.
        self._own_ids = {student.id.casefold(): student.id for student in students}
        self._ids: dict[Words, set[str]] = defaultdict(set)
        self._other_ids: dict[Words, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._short_names: dict[str, set[str]] = defaultdict(set)
        self._groups: dict[str, set[str]] = defaultdict(set)
        for student in students:
            site, _, site_id = student.site_id.partition(" ")
            self.sites[site][site_id.casefold()] = student.id
            self._ids[words_of(student.id)].add(student.id)
            for other in student.other_ids:
                for spelling in (other, other.partition("@")[0]):
                    self._other_ids[words_of(spelling)].add(student.id)
            # A site may put either name first, and Canvas writes Ada Lovelace as lovelaceada.
            words = words_of(student.name)
            for turn in range(len(words)):
                self._names["".join(words[turn:] + words[:turn])].add(student.id)
            for short in _without_middle_names(student.name):
                self._short_names[short].add(student.id)
            self._groups[squashed(student.group)].add(student.id)

    def with_own_id(self, text: str) -> set[str]:
        """It is the roster's `id`, or else that id as a spreadsheet may have altered it."""
        return _look_up(unicodedata.normalize("NFC", text), self._own_ids)

    def with_site_id(self, site: str, text: str) -> set[str]:
        return _look_up(text, self.sites[site])

    def with_id(self, text: str) -> set[str]:
        """The roster's `id` outranks its e-mail addresses, logins and other ids."""
        words = words_of(text)
        found = words and (self._ids.get(words) or self._other_ids.get(words))
        return self.with_own_id(text) or found or set()

    def called(self, name: str) -> set[str]:
        """The whole name outranks one that differs in its middle names."""
        if whole := self.with_id(name) or self._names.get(squashed(name)):
            return whole
        spellings = (squashed(name), *_without_middle_names(name))
        return set().union(*(self._short_names.get(spelling, ()) for spelling in spellings))

    def in_group(self, name: str) -> set[str]:
        return self._groups.get(squashed(name), set()) if squashed(name) else set()

    def mentioned(self, text: str) -> set[str]:
        """`ann_lee_hw1` mentions ann_lee, and not ann."""
        words = words_of(text)
        spans = {(i, j): words[i:j] for j in range(len(words) + 1) for i in range(j)}
        whole = {span: ids for span, run in spans.items() if (ids := self._spelt(run))}
        widest = [
            ids
            for (i, j), ids in whole.items()
            if not any(a <= i and j <= b and b - a > j - i for a, b in whole)
        ]
        ends = (run[0] + run[-1] for run in spans.values() if 1 < len(run) <= MOST_MIDDLE_NAMES + 2)
        found = widest or [self._short_names.get(short, set()) for short in ends]
        # An id beside a name that two students share says which of them is meant.
        return (set.intersection(*widest) if widest else set()) or set().union(*found)

    def _spelt(self, words: Words) -> set[str]:
        if SHORT_NUMBER.fullmatch(text := "".join(words)):
            return set()
        return self.with_id(" ".join(words)) or self._names.get(text, set())


def _look_up(text: str, ids: Mapping[str, str]) -> set[str]:
    if exact := ids.get(text.casefold()):
        return {exact}
    return {ids[id] for id in ids if may_be_same_id(id, text)} if text.isdigit() else set()


def _without_middle_names(name: str) -> Iterable[str]:
    """The first and the last name run together, in either order."""
    family, comma, given = name.partition(",")
    words = words_of(f"{given} {family}" if comma else name)
    if len(words) < 2:
        return ()
    last = squashed(family) if comma else words[-1]
    return words[0] + last, last + words[0]


def with_issued_ids(students: Sequence[Student], issued: Sequence[Student]) -> list[Student]:
    """A roster's students, each under the id with which they were issued an edition, if they were.

    The roster may have other ids than the earlier one, or ids that a spreadsheet has altered.

    Raises:
        Problem: It is not clear whether a student is one who already has an edition.
    """
    by_id = {student.id.casefold(): student for student in issued}
    same = {
        student.id: old
        for student in students
        if (old := by_id.get(student.id.casefold())) and may_be_called(old, student.name)
    }
    others = [old for old in issued if old not in same.values()]
    counts = Counter(id for student in students for id in _every_id(student))
    for student in (student for student in students if student.id not in same):
        own = [id for id in _every_id(student) if counts[id] == 1]
        sharing = [old for old in others if _share_an_id(own, _every_id(old))]
        namesakes = [old for old in others if _are_namesakes(old, student)]
        same_id = [old for old in issued if old.id.casefold() == student.id.casefold()]
        # Short numbers can agree by chance, but an e-mail address survives a change of name.
        certain = [
            old
            for old in sharing
            if may_be_called(old, student.name) or any("@" in id for id in _every_id(old) & {*own})
        ]
        if len(certain) == 1:
            same[student.id] = certain[0]
            others.remove(certain[0])
        elif doubtful := sharing or namesakes or same_id:
            raise Problem(
                f"The roster's {_described(student)} may be {_described(doubtful[0])}, who already "
                "has an edition. If so, give that student's row the earlier id and name. If not, "
                "keep a row for each of them, under different ids."
            )
    return [_under_id(same.get(student.id, student).id, student) for student in students]


def _under_id(id: str, student: Student) -> Student:
    if id == student.id:
        return student
    return replace(student, id=id, other_ids=(*student.other_ids, student.id))


def _every_id(student: Student) -> set[str]:
    return {id.casefold() for id in (student.id, *student.other_ids)}


def _share_an_id(ids: Iterable[str], others: set[str]) -> bool:
    logins = others | {other.partition("@")[0] for other in others}
    return any(
        may_be_same_id(id, other) or id.partition("@")[0] in others
        for id in ids
        for other in logins
    )


def _are_namesakes(one: Student, other: Student) -> bool:
    return bool(one.name) and sorted(words_of(one.name)) == sorted(words_of(other.name))


def _described(student: Student) -> str:
    return quoted([student.id]) + (f" ({student.name})" if student.name else "")
