"""A student's grade: the program's marks, and a person's, which override them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.errors import Problem, suggestion
from analysis.teaching.key import EditionKey

# A mark in this column of by-hand.csv replaces all the others. A marker's own sum is often called
# "total", and must not do that.
TOTAL = "total override"


@dataclass(frozen=True)
class Component:
    """The points of a question that a person gives, or those that a program does."""

    column: str  # A person's mark for it stands under this name in by-hand.csv.
    question: str
    points: float
    is_automatic: bool


@dataclass(frozen=True)
class HandMarks:
    """What a person has entered for one student."""

    marks: Mapping[str, float] = field(default_factory=dict)  # They are by column.
    comments: Mapping[str, str] = field(default_factory=dict)  # "" is no question in particular.


def components(
    points: Mapping[str, float], by_hand: Mapping[str, float], key: EditionKey
) -> list[Component]:
    """Each question's components, in order. `by_hand` is the setting `marking.by_hand`."""
    written = key.by_hand(points)
    for id, share in by_hand.items():
        if id not in points or share > points[id] or (id in written and share < points[id]):
            raise Problem(
                f"workings.marking.by_hand gives {share:g} points of {id!r}. It must name a "
                "question that a program marks, and at most all of its points."
                + suggestion(id, points.keys() - {id})
            )
    found = []
    for id, whole in points.items():
        personal = whole if id in written else by_hand.get(id, 0)
        if personal:
            found.append(Component(id, id, personal, is_automatic=False))
        if whole > personal:
            column = f"{id} program" if personal else id
            found.append(Component(column, id, whole - personal, is_automatic=True))
    return found


@dataclass(frozen=True)
class Grade:
    components: Sequence[Component]
    shares: Mapping[str, float]  # The program gives these shares, by question.
    by_hand: HandMarks

    def earned(self, component: Component) -> float | None:
        """The points, or None if they are still to be given."""
        if component.column in self.by_hand.marks:
            return self.by_hand.marks[component.column]
        share = self.shares.get(component.question) if component.is_automatic else None
        return None if share is None else share * component.points

    def of_question(self, question: str) -> float | None:
        """The points of a question, once all its components have theirs."""
        earned = [self.earned(each) for each in self.components if each.question == question]
        return None if None in earned else sum(filter(None, earned))

    @property
    def to_mark(self) -> list[Component]:
        is_settled = TOTAL in self.by_hand.marks
        return [each for each in self.components if not is_settled and self.earned(each) is None]

    @property
    def out_of(self) -> float:
        """The points of all but the written answers that are still to be marked."""
        waiting = [each for each in self.to_mark if not each.is_automatic]
        return sum(each.points for each in self.components if each not in waiting)

    @property
    def points(self) -> float | None:
        """The total so far. There is none while something that a program marks is undecided."""
        if TOTAL in self.by_hand.marks:
            return self.by_hand.marks[TOTAL]
        if any(each.is_automatic for each in self.to_mark) or not self.out_of:
            return None
        return sum(filter(None, map(self.earned, self.components)))

    @property
    def final(self) -> float | None:
        return None if self.to_mark else self.points
