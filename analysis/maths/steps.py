"""Turns the steps of one formula into claims, each with the conditions that it assumes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from analysis.maths.errors import Unreadable
from analysis.maths.judging import Judge
from analysis.maths.results import Step
from analysis.maths.semantics import declarations, definitions
from analysis.maths.semantics.analyser import Analyser
from analysis.maths.semantics.scope import Scope
from analysis.maths.syntax.parser import parse
from analysis.maths.syntax.statements import Statement
from analysis.maths.syntax.tokens import Token
from analysis.maths.tree import free_names, node, variable


def catching_faults(offset: int, work: Callable[[], list[Step]]) -> list[Step]:
    """The steps that `work` returns, or else one fault at `offset` that says why it failed."""
    try:
        return work()
    except Unreadable as error:
        return [Step(offset, "unreadable", message=str(error))]
    except RecursionError:
        message = "This is nested too deeply to check, or a definition in it never ends."
        return [Step(offset, "unreadable", message=message)]


@dataclass
class FormulaChecker:
    scope: Scope  # The formula's own definitions are added to it.
    judge: Judge
    assumed: Sequence[Statement]  # These conditions hold for this formula alone.
    argued: Mapping[int, str]  # The reason for each step that is argued in words, by its offset.

    def steps(self, statements: Sequence[Statement], means: Sequence[Statement]) -> list[Step]:
        """The steps of a formula's statements, given what a `means` comment says."""
        steps: list[Step] = []
        premises: list[Statement] = []
        for statement, following in pairwise([*statements, Statement()]):
            places = range(len(statement.offsets))
            if statement.arrow and premises:
                steps += self._each(statement, places, partial(self._follows, premises))
                premises = [premises[0], statement]
            elif following.arrow and statement.relations:
                hypothesis, places = self._hypothesis(statement)
                premises = [hypothesis]
                steps += self._each(statement, places, self._claim)
            elif means:
                steps += self._each(statement, range(1), partial(self._meaning, means))
            else:
                steps += self._each(statement, places, self._claim)
        return steps

    def _each(
        self, statement: Statement, places: range, test: Callable[[Statement, int], Step]
    ) -> list[Step]:
        def one(place: int) -> Step:
            offset = statement.offsets[place]
            if offset in self.argued:
                return Step(offset, "argued", self.argued[offset])
            (step,) = catching_faults(offset, lambda: [test(statement, place)])
            return replace(step, offset=offset)

        return list(map(one, places))

    def _hypothesis(self, statement: Statement) -> tuple[Statement, range]:
        """What stands before an arrow is supposed, and the places of its other steps.

        In ∇J = 2Aw - b = 0, only the last equation is supposed. The first is a claim.
        """
        count = len(statement.relations)
        if set(statement.signs) - {"=", ":="}:
            return statement, range(0)
        if count > 1 and [token.text for token in statement.sides[0]] == ["0"]:
            return statement.link(0), range(1, count)
        try:
            is_definition = count == 1 and self._definition(statement) is not None
        except (Unreadable, RecursionError):
            return statement, range(1)  # Testing the step will report why it cannot be read.
        return statement.link(count - 1), range(count - 1 + is_definition)

    def _claim(self, statement: Statement, place: int) -> Step:
        if place or not (after := self._definition(statement)):
            return self._verdict(statement, place)
        (symbol,) = (
            symbol
            for name, symbol in after.symbols.items()
            if symbol.definition and symbol is not self.scope.symbols.get(name)
        )
        self.scope = after
        # A definition is evaluated too, so that one with no value anywhere is a fault.
        if all(n in after.symbols and not after.symbols[n].parameters for n in symbol.parameters):
            use = node("symbol", *map(variable, symbol.parameters), text=symbol.name)
            self.judge(use, self._scope_assuming())
        return Step(0, "definition")

    def _definition(self, statement: Statement) -> Scope | None:
        if statement.signs[:1] not in (["="], [":="]):
            return None
        left, right = map(parse, statement.sides[:2])
        return definitions.with_definition(left, right, self.scope, statement.signs[0] == ":=")

    def _follows(self, premises: Sequence[Statement], statement: Statement, place: int) -> Step:
        """A line follows from the line before it, or else from the first line."""
        step = self._verdict(statement, place, premises[-1])
        if step.is_fault and premises[1:]:
            other = self._verdict(statement, place, premises[0])
            step = step if other.is_fault else other
        if step.is_fault or place or not statement.arrow or statement.arrow.text != "⟺":
            return step
        for earlier in range(len(premises[-1].relations)):
            if (converse := self._verdict(premises[-1], earlier, statement)).is_fault:
                message = converse.message.replace("This", "Backwards, this")
                return replace(converse, message=message)
        return step

    def _meaning(self, means: Sequence[Statement], statement: Statement, place: int) -> Step:
        """An expression must equal its stated meaning, and a condition must be equivalent to it."""
        if len(means) != 1 or bool(means[0].relations) != bool(statement.relations):
            raise Unreadable(
                "A means comment must give one expression for an expression, "
                "or one condition for a condition."
            )
        if not statement.relations:
            sides = [statement.sides[0], means[0].sides[0]]
            return self._verdict(Statement(None, sides, [Token("RELATION", "=", 0)]), 0)
        equivalent = replace(statement, arrow=Token("ARROW", "⟺", 0))
        steps = [self._follows(means, equivalent, n) for n in range(len(statement.relations))]
        return max(steps, key=_severity)

    def _verdict(self, statement: Statement, place: int, *premises: Statement) -> Step:
        claims = []
        scope = self._scope_assuming(*premises)
        if statement.relations:
            sides = [parse(side) for side in statement.link(place).sides]
            claims = _analyser(statement, scope).links(sides, [statement.signs[place].lstrip(":")])
        if not claims:
            raise Unreadable(
                "This formula claims nothing that can be checked. Say what it equals with "
                "<!-- means: … -->, or mark it with <!-- argued: why -->."
            )
        return max((self.judge(claim, scope) for claim in claims), key=_severity)

    def _scope_assuming(self, *premises: Statement) -> Scope:
        scope = self.scope
        for premise in [*self.assumed, *premises]:
            is_equations = set(premise.signs) == {"="}
            for part in map(premise.link, range(len(premise.signs))) if is_equations else [premise]:
                fact = replace(part, arrow=None)
                scope = declarations.with_declaration(fact, scope, redeclare=False)
        return scope


def _severity(step: Step) -> tuple[bool, float]:
    return step.is_fault, step.discrepancy


def _analyser(statement: Statement, scope: Scope) -> Analyser:
    """An analyser that knows the statement's variable of integration and its free indices."""
    tokens = [token for side in statement.sides for token in side]
    names = {name.text for mark, name in pairwise(tokens) if mark.kind == "DIFFERENTIAL"}
    analyser = Analyser(scope, integrated=names.pop() if len(names) == 1 else "")
    try:
        return replace(analyser, outer=free_names(analyser.read(parse(statement.sides[0]))))
    except Unreadable:
        return analyser
