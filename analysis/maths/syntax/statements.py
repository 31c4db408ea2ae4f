"""Splits a formula into statements and each statement into sides, skipping remarks in words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from analysis.maths.syntax.tokens import OPERAND_ENDS, Token, depths

CONNECTIVE = re.compile(
    r"\W*(and|so|and so|so that|hence|thus|then|therefore|where|with|let|subject to|s\.t|i\.e)\W*",
    re.IGNORECASE,
)
PREPOSITION = re.compile(r"\(|(as|because|by|for|from|if|since|using|when)\b", re.IGNORECASE)
LAYOUT = ("SPACE", "COLUMN", "ROW")
JOINS = ("RELATION", "SIGN", "TIMES")


@dataclass
class Statement:
    """A chain such as a = b ≤ c, which has one more side than it has relations.

    The first side is empty if the chain carries on from the formula before.
    """

    arrow: Token | None = None
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    argued: dict[int, str] = field(default_factory=dict)  # The reasons, by the relation's offset.

    @property
    def signs(self) -> list[str]:
        return [token.text for token in self.relations]

    def link(self, place: int) -> "Statement":
        """One step of the chain, as a statement of its own."""
        return Statement(None, self.sides[place : place + 2], [self.relations[place]])

    @property
    def offsets(self) -> list[int]:
        """Where each step stands. A statement with no relation counts as one step."""
        return [token.offset for token in self.relations or self.sides[0][:1]]


def statements(tokens: Sequence[Token]) -> list[Statement]:
    found = [Statement()]
    for row in _rows(tokens):
        before = {offset for statement in found for offset in statement.offsets}
        maths = list(_without_reasons([token for token in row if token.kind != "ARGUED"]))
        if _starts_statement(maths, found[-1]):
            found.append(Statement())
        _add_row(maths, found)
        for reason in (token.text for token in row if token.kind == "ARGUED"):
            for statement in found:
                statement.argued |= dict.fromkeys(set(statement.offsets) - before, reason)
    return _with_arrows_carried(found)


def _rows(tokens: Sequence[Token]) -> list[list[Token]]:
    rows: list[list[Token]] = [[]]
    line_is_new = False
    for token, depth in depths(tokens):
        if token.kind == "ROW" and depth <= 0:
            rows.append([])
        else:
            # A comment may stand after the `\\` of the row that it is about.
            rows[-2 if token.kind == "ARGUED" and line_is_new else -1].append(token)
        line_is_new = len(rows) > 1 and not rows[-1]
    return rows


def _without_reasons(row: list[Token]) -> Iterator[tuple[Token, int]]:
    """Words are a name where an operand is due, and otherwise a connective or a reason."""
    last, spaced = "", False
    for place, (token, depth) in enumerate(depths(row)):
        after = [other for other in row[place + 1 : place + 5] if other.kind not in LAYOUT]
        following = after[0].kind if after else ""
        if depth <= 0 and spaced and last in {*OPERAND_ENDS, "COMMA"} and _is_aside(row[place:]):
            return
        if token.kind == "TEXT" and depth <= 0:
            if CONNECTIVE.fullmatch(token.text):
                token = token._replace(kind="COMMA")
            elif _is_name(token.text, last, spaced, following):
                token = token._replace(kind="NAME", text=token.text.strip())
            elif not last or following in ("RELATION", "ARROW"):
                continue
            else:
                return
        spaced = token.kind in LAYOUT
        last = last if spaced else token.kind
        yield token, depth


def _is_name(words: str, last: str, spaced: bool, following: str) -> bool:
    """Whether words stand for a value, given the kinds of the tokens on either side."""
    if last in JOINS or words.strip() == "random":
        return True
    if words != words.strip(" :") or PREPOSITION.match(words):
        return False
    is_subject = last in ("", "COMMA", "ARROW") and following in JOINS
    is_factor = following in ("OPEN", "UP", "DOWN") or (last in OPERAND_ENDS and not spaced)
    return is_subject or (is_factor and words.isalnum())


def _is_aside(rest: list[Token]) -> bool:
    """Whether a row ends in a bracket that holds words, a condition or an equation's number."""
    kinds = [token.kind for token in rest if token.kind not in (*LAYOUT, "STOP", "COMMA")]
    outside = [token.kind for token, depth in depths(rest) if depth <= 0]
    opens_bracket = rest[0].kind == "OPEN" and rest[0].text in "(["
    if not opens_bracket or "RELATION" in outside or len(kinds) < 3:
        return False
    is_label = kinds[1:] in (["NUMBER", "CLOSE"], ["TIMES", "CLOSE"])
    return kinds[1] == "TEXT" or "RELATION" in kinds or is_label


def _starts_statement(row: list[tuple[Token, int]], current: Statement) -> bool:
    kinds = [token.kind for token, depth in row if depth <= 0 and token.kind != "SPACE"]
    first = next((kind for kind in kinds if kind != "COLUMN"), "RELATION")
    if not current.sides[-1] or current.sides[-1][-1].kind in JOINS:
        return False
    if first == "SIGN":
        return "RELATION" in kinds and kinds[0] != "COLUMN"
    return first not in JOINS


def _add_row(row: list[tuple[Token, int]], found: list[Statement]) -> None:
    grids, spaced = 0, False
    for token, depth in row:
        current, side = found[-1], found[-1].sides[-1]
        grids += (token.kind == "BEGIN") - (token.kind == "END")
        if token.kind == "SPACE" or (token.kind in LAYOUT and not grids):
            spaced = depth <= 0 and token is not row[0][0] and (spaced or bool(side))
            continue
        if depth > 0:
            side.append(token)
        elif token.kind == "ARROW":
            found.append(Statement(token))
        elif token.kind in ("COMMA", "STOP"):
            found.append(Statement())
        elif token.kind == "RELATION":
            if not side and not current.relations and not current.arrow and len(found) > 1:
                found.pop()  # A comma before a relation only ends the line of a chain.
            found[-1].relations.append(token)
            found[-1].sides.append([])
        elif spaced and current.relations and _is_new_claim(token, side, row):
            found.append(Statement(sides=[[token]]))
        else:
            side.append(token)
        spaced = False


def _is_new_claim(token: Token, side: list[Token], row: list[tuple[Token, int]]) -> bool:
    if not side or side[-1].kind not in OPERAND_ENDS:
        return False
    later = (other.kind for other, _ in row if other.offset > token.offset)
    return token.kind != "TIMES" and "RELATION" in later


def _with_arrows_carried(found: list[Statement]) -> list[Statement]:
    kept, arrow = [], None
    for statement in found:
        statement.arrow = arrow = statement.arrow or arrow
        if statement.offsets:
            kept.append(statement)
            arrow = None
    return _with_ranges_joined(kept)


def _with_ranges_joined(found: list[Statement]) -> list[Statement]:
    r"""`i = 1, \dots, n` is one statement, which says that i is in a set."""
    for place in reversed(range(1, len(found) - 1)):
        if [[token.kind for token in side] for side in found[place].sides] != [["DOTS"]]:
            continue
        start = next((n for n in (place - 1, place - 2) if n >= 0 and found[n].relations), None)
        if start is None or found[start].relations[-1].text != "=" or place + 1 >= len(found):
            continue
        head, offset = found[start], found[start].relations[-1].offset
        members = [Token("OPEN", "{", offset), *head.sides[-1]]
        for statement in found[start + 1 : place + 2]:
            members += [Token("COMMA", ",", offset), *statement.sides[0]]
        head.sides[-1] = [*members, Token("CLOSE", "}", offset)]
        head.relations[-1] = Token("RELATION", "∈", offset)
        found[start + 1 : place + 2] = [Statement()] * (place + 1 - start)
    return [statement for statement in found if statement.offsets]
