"""Reads the texts in order, and keeps track of what is declared."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from analysis.maths.errors import Unreadable
from analysis.maths.evaluation.run import Sample
from analysis.maths.judging import Judge
from analysis.maths.results import Formula, Step
from analysis.maths.semantics import declarations
from analysis.maths.semantics.scope import Scope
from analysis.maths.steps import Derivation, guarded
from analysis.maths.syntax import markdown
from analysis.maths.syntax.markdown import Macro, Piece
from analysis.maths.syntax.statements import Statement, statements
from analysis.maths.syntax.tokens import Token, tokenise

Values = Mapping[str, Any]
RELATION = re.compile(r"[=<>≤≥≠≈]|\\([lg]eq?(slant)?|neq?|[lg]t|approx|equiv|succ(eq)?)(?![a-z])")
SCRIPT = re.compile(rf"[_^]{markdown.BRACED}")


def check(
    texts: Mapping[str, str],
    values: Values | Sequence[Values] = (),
    seed: int = 0,
    verdicts: dict[str, Step] | None = None,
) -> tuple[Formula, ...]:
    r"""Check every displayed formula, and every inline one that makes a claim in an answer block.

    Args:
        texts: Markdown by name, in reading order. What one text declares holds in those after
            it. A text with none of the comments of docs/maths.md is left unchecked.
        values: One sample of a run's values, or several with the same keys. A key is the TeX of a
            symbol with its indices and arguments, such as "m", r"\alpha_t" or "f_t(x)". Each
            index picks from an array, counting from 1; a callable is given those that remain, as
            ints, floats or arrays. What is left is a number, a vector or a matrix.
        seed: Fixes the drawn points.
        verdicts: What earlier checks with the same values and seed put here. A step that they
            judged under the same declarations is not evaluated again. The latest come last.

    Returns:
        The formulas in reading order, and any comments that are at fault. No fault in a text
        raises an error, and none stops the check.

    Raises:
        ValueError: If a key of `values` is not the TeX of a symbol.
    """
    samples = [values] if isinstance(values, Mapping) else list(values) or [{}]
    judge = Judge(list(map(Sample, samples)), seed, {} if verdicts is None else verdicts)
    checker = _Checker(judge, declarations.run_scope(samples[0]))
    return tuple(formula for name, text in texts.items() for formula in checker.text(name, text))


@dataclass
class _Checker:
    judge: Judge
    scope: Scope
    macros: dict[str, Macro] = field(default_factory=dict)
    last_side: list[Token] = field(default_factory=list)

    def text(self, name: str, text: str) -> Iterator[Formula]:
        self.macros |= markdown.macros(text)
        pieces = list(markdown.pieces(text))
        is_strict = any(piece.kind == "comment" for piece in pieces)
        notes: list[Piece] = []
        for piece in pieces:
            if piece.keyword in ("given", "from the run", "check maths"):
                steps = guarded(piece.start, partial(self.declare, piece))
            elif piece.keyword:
                notes.append(piece)
                continue
            elif piece.kind == "inline" and not _makes_a_claim(piece, notes):
                continue
            elif is_strict:
                steps, notes = guarded(piece.offset, partial(self.formula, piece, notes)), []
            else:
                steps = [Step(piece.offset, "unchecked")]
            if steps:
                yield Formula(name, piece.start, piece.end, piece.kind, piece.label, tuple(steps))
        for note in notes:
            fault = Step(note.start, "unreadable", message="No formula follows this comment.")
            yield Formula(name, note.start, note.end, "comment", None, (fault,))

    def stated(self, *comments: Piece) -> list[Statement]:
        """The statements of some comments, in which a new line begins a new statement."""
        tex = "\n".join(comment.tex for comment in comments)
        return statements(tokenise(tex.replace("\n", r"\\ ").replace("$", " "), 0, self.macros))

    def declare(self, comment: Piece) -> list[Step]:
        def apply(statement: Statement) -> list[Step]:
            if comment.keyword == "given":
                self.scope = declarations.declared(statement, self.scope, afresh=True)
            else:
                self.scope = declarations.from_run(statement, self.scope)
            return []

        found = declarations.shared(self.stated(comment))
        return [fault for each in found for fault in guarded(comment.start, partial(apply, each))]

    def formula(self, piece: Piece, notes: list[Piece]) -> list[Step]:
        def noted(keyword: str) -> list[Piece]:
            return [note for note in notes if note.keyword == keyword]

        self.scope = replace(self.scope, fresh=frozenset())
        carried, self.last_side = self.last_side, []
        for note in noted("argued"):
            return [Step(piece.offset, "argued", _reason(note.tex))]
        found = statements(tokenise(piece.tex, piece.offset, self.macros))
        if noted("assumed"):
            for statement in declarations.shared(found):
                self.scope = declarations.declared(statement, self.scope, afresh=False)
            return [Step(piece.offset, "definition", "an assumption")]
        # Beside other statements, i = 1, …, n or x ∈ ℝ is a remark, as a reason is.
        if not any(each.arrow for each in found):
            found = [each for each in found if each.signs != ["∈"]] or found
        if found:
            found[0].sides[0] = found[0].sides[0] or carried
            self.last_side = found[-1].sides[-1]
        assumed = declarations.shared(self.stated(*noted("assume")))
        derivation = Derivation(self.scope, self.judge, assumed, _argued(found, notes))
        steps = derivation.steps(found, self.stated(*noted("means")))
        self.scope = derivation.scope
        return steps


def _makes_a_claim(formula: Piece, notes: list[Piece]) -> bool:
    has_relation = RELATION.search(SCRIPT.sub("", formula.tex))
    return bool(has_relation) or any(note.keyword == "means" for note in notes)


def _argued(found: list[Statement], notes: list[Piece]) -> dict[int, str]:
    """The reason for each step that is marked as argued, by the step's offset."""
    offsets = [offset for statement in found for offset in statement.offsets]
    reasons = {offset: why for statement in found for offset, why in statement.argued.items()}
    for note in notes:
        for count in map(int, re.findall(r"\d{1,9}", note.keyword)):
            if not 1 <= count <= len(offsets):
                raise Unreadable(f"Step {count} is marked as argued, but there is no such step.")
            reasons[offsets[count - 1]] = note.tex
    return {offset: _reason(why) for offset, why in reasons.items()}


def _reason(text: str) -> str:
    return " ".join(text.split()) or "in the surrounding text"
