"""What is known about the symbols at one place in a text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from analysis.maths.tree import Node, free_names, walk

WHOLE = frozenset({"whole"})
ROUGH = {"abs", "sign", "sgn", "floor", "ceil", "min", "max", "<", "≤", "≥", ">"}


@dataclass(frozen=True)
class Symbol:
    """A symbol that is defined, taken from the run, or else drawn.

    Attributes:
        name: Its key. A family ends in `_` or `^`, so that x, x_i and x^{(i)} can all differ.
        indices: The letters that stood for its indices when it was declared.
        arguments: Likewise for its arguments, if it is a function. "…" stands for any number.
        definition: The formula that gives its value.
        in_run: The key under which the run gives its value.
        shape: Its number of rows and of columns, if it is a vector or a matrix.
        choices: The finite set that it, or each of its entries, is drawn from.
        limits: Relations such as (">", 0) that it, or each of its entries, is drawn within.
        each: Conditions that every member of a family must meet.
        law: Its distribution, if it is random.
        traits: Any of "whole", "number", "smooth", "definite", and "implied" if nobody declared it.
    """

    name: str
    indices: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    definition: Node | None = None
    in_run: str | None = None
    shape: tuple[Node, ...] = ()
    choices: Node | None = None
    limits: tuple[tuple[str, Node], ...] = ()
    each: tuple[Node, ...] = ()
    law: Node | None = None
    traits: frozenset[str] = frozenset()

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Its indices, and then its arguments."""
        return self.indices + self.arguments

    @cached_property
    def spelt_out(self) -> str:
        """All that it holds, as text that is the same in every process."""
        values = (getattr(self, each.name) for each in fields(self))
        return ascii([sorted(value) if isinstance(value, frozenset) else value for value in values])

    @property
    def is_drawn(self) -> bool:
        """Whether its values are drawn."""
        return self.definition is None and self.in_run is None

    @cached_property
    def needs(self) -> frozenset[str]:
        """The other symbols that its value rests on."""
        trees = [self.definition, self.choices, self.law, *self.shape, *self.each]
        trees += [bound for _, bound in self.limits]
        names = frozenset[str]().union(*(free_names(tree) for tree in trees if tree))
        return names - {self.name, *self.parameters}


@dataclass(frozen=True)
class Scope:
    """The symbols, the conditions on them, and the names declared since the last formula."""

    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    conditions: tuple[Node, ...] = ()
    fresh: frozenset[str] = frozenset()

    def having(self, symbol: Symbol) -> "Scope":
        """Return this scope with a symbol added or replaced."""
        return replace(self, symbols={**self.symbols, symbol.name: symbol})

    def afresh(self, symbol: Symbol) -> "Scope":
        """Return this scope with a symbol declared anew, and the old conditions on it dropped."""
        kept = tuple(each for each in self.conditions if symbol.name not in free_names(each))
        return replace(self.having(symbol), conditions=kept, fresh=self.fresh | {symbol.name})

    def counting(self, names: Iterable[str]) -> "Scope":
        """Return this scope with any of these sizes or indices that is new as a whole number."""
        scope = self
        for name in names:
            if name not in scope.symbols:
                scope = scope.afresh(Symbol(name, traits=WHOLE | {"implied"}))
        return scope

    def requiring(self, condition: Node) -> "Scope":
        """Return this scope with one more condition."""
        return replace(self, conditions=(*self.conditions, condition))

    def behind(self, trees: Iterable[Node]) -> set[str]:
        """Return every symbol that these trees rest on, directly or not."""
        found: set[str] = set()
        waiting = [name for tree in trees for name in free_names(tree)]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.symbols[name].needs if name in self.symbols else []
        return found

    def symbols_behind(self, trees: Iterable[Node]) -> list[Symbol]:
        """Return the declared symbols that these trees rest on, in the order of declaration."""
        names = self.behind(trees)
        return [symbol for name, symbol in self.symbols.items() if name in names]

    def conditions_on(self, trees: Iterable[Node]) -> list[Node]:
        """Return the conditions that bear on these trees, directly or through one another."""
        names = self.behind(trees)
        reach = {condition: self.behind([condition]) for condition in self.conditions}
        while more := {n for own in reach.values() if own & names for n in own} - names:
            names |= more
        return [condition for condition, own in reach.items() if own & names or not own]

    def has_jumps(self, tree: Node) -> bool:
        """Return whether a tree may have a jump or a kink, which quadrature handles badly."""
        symbols = self.symbols_behind([tree])
        trees = [tree, *(symbol.definition for symbol in symbols if symbol.definition)]
        return any(part.text in ROUGH for each in trees for part in walk(each))

    @cached_property
    def sizes(self) -> set[str]:
        """The symbols that give the size of some vector or matrix."""
        shapes = (size for symbol in self.symbols.values() for size in symbol.shape)
        return {name for size in shapes for name in free_names(size)}

    @cached_property
    def spelt_out(self) -> str:
        """Its symbols and conditions, as text that is the same in every process."""
        return "".join(each.spelt_out for each in self.symbols.values()) + ascii(self.conditions)
