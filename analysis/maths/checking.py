"""The entry point: checks the texts in order, carrying declarations from one to the next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from analysis.maths.errors import Unreadable
from analysis.maths.evaluation.evaluator import RunSample
from analysis.maths.judging import Judge
from analysis.maths.results import Formula, Step
from analysis.maths.semantics import declarations
from analysis.maths.semantics.scope import Scope
from analysis.maths.steps import FormulaChecker, catching_faults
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

    A fault in a formula or a comment is returned as a step, and never raised.

    Args:
        texts: Markdown by name, in reading order. What one text declares holds in those after
            it. A text with none of the comments of docs/maths.md is left unchecked.
        values: One sample of a run's values, or several with the same keys. A key is the TeX of a
            symbol, such as "m", r"\alpha_t" or "f_t(x)", and any other raises `ValueError`. Each
            index picks from an array, counting from 1; a callable is given those that remain, as
            ints, floats or arrays. What is left is a number, a vector or a matrix.
        seed: Fixes the sampled points.
        verdicts: A cache, shared by checks with the same values and seed. The latest come last.
    """
    samples = [values] if isinstance(values, Mapping) else list(values) or [{}]
    judge = Judge(list(map(RunSample, samples)), seed, {} if verdicts is None else verdicts)
    checker = _TextChecker(judge, declarations.run_scope(samples[0]))
    return tuple(formula for name, text in texts.items() for formula in checker.text(name, text))


@dataclass
class _TextChecker:
    judge: Judge
    scope: Scope
    macros: dict[str, Macro] = field(default_factory=dict)
    last_side: list[Token] = field(default_factory=list)

    def text(self, name: str, text: str) -> Iterator[Formula]:
        self.macros |= markdown.macros(text)
        pieces = list(markdown.pieces(text))
        is_strict = any(piece.kind == "comment" for piece in pieces)
        comments: list[Piece] = []
        for piece in pieces:
            if piece.keyword in ("given", "from the run", "check maths"):
                steps = catching_faults(piece.start, partial(self.declare, piece))
            elif piece.keyword:
                comments.append(piece)
                continue
            elif piece.kind == "inline" and not _makes_a_claim(piece, comments):
                continue
            elif is_strict:
                steps = catching_faults(piece.offset, partial(self.formula, piece, comments))
                comments = []
            else:
                steps = [Step(piece.offset, "unchecked")]
            if steps:
                yield Formula(name, piece.start, piece.end, piece.kind, piece.label, tuple(steps))
        for comment in comments:
            fault = Step(comment.start, "unreadable", message="No formula follows this comment.")
            yield Formula(name, comment.start, comment.end, "comment", None, (fault,))

    def stated(self, *comments: Piece) -> list[Statement]:
        """The statements of some comments, in which a new line begins a new statement."""
        tex = "\n".join(comment.tex for comment in comments)
        return statements(tokenise(tex.replace("\n", r"\\ ").replace("$", " "), 0, self.macros))

    def declare(self, comment: Piece) -> list[Step]:
        def apply(statement: Statement) -> list[Step]:
            if comment.keyword == "given":
                self.scope = declarations.with_declaration(statement, self.scope, redeclare=True)
            else:
                self.scope = declarations.from_run(statement, self.scope)
            return []

        faults = []
        for statement in declarations.expand_lists(self.stated(comment)):
            faults += catching_faults(comment.start, partial(apply, statement))
        return faults

    def formula(self, piece: Piece, comments: list[Piece]) -> list[Step]:
        def saying(keyword: str) -> list[Piece]:
            return [comment for comment in comments if comment.keyword == keyword]

        self.scope = replace(self.scope, fresh=frozenset())
        carried, self.last_side = self.last_side, []
        for comment in saying("argued"):
            return [Step(piece.offset, "argued", _reason(comment.tex))]
        found = statements(tokenise(piece.tex, piece.offset, self.macros))
        if saying("assumed"):
            for statement in declarations.expand_lists(found):
                self.scope = declarations.with_declaration(statement, self.scope, redeclare=False)
            return [Step(piece.offset, "definition", "an assumption")]
        # Beside other statements, i = 1, …, n or x ∈ ℝ is a remark, as a reason is.
        if not any(each.arrow for each in found):
            found = [each for each in found if each.signs != ["∈"]] or found
        if found:
            found[0].sides[0] = found[0].sides[0] or carried
            self.last_side = found[-1].sides[-1]
        assumed = declarations.expand_lists(self.stated(*saying("assume")))
        checker = FormulaChecker(self.scope, self.judge, assumed, _argued(found, comments))
        steps = checker.steps(found, self.stated(*saying("means")))
        self.scope = checker.scope
        return steps


def _makes_a_claim(formula: Piece, comments: list[Piece]) -> bool:
    has_relation = RELATION.search(SCRIPT.sub("", formula.tex))
    return bool(has_relation) or any(comment.keyword == "means" for comment in comments)


def _argued(found: list[Statement], comments: list[Piece]) -> dict[int, str]:
    """The reason for each step that is marked as argued, by the step's offset."""
    offsets = [offset for statement in found for offset in statement.offsets]
    reasons = {offset: why for statement in found for offset, why in statement.argued.items()}
    for comment in comments:
        for count in map(int, re.findall(r"\d{1,9}", comment.keyword)):
            if not 1 <= count <= len(offsets):
                raise Unreadable(f"Step {count} is marked as argued, but there is no such step.")
            reasons[offsets[count - 1]] = comment.tex
    return {offset: _reason(why) for offset, why in reasons.items()}


def _reason(text: str) -> str:
    return " ".join(text.split()) or "in the surrounding text"
