"""The scope: the symbols that are declared at one place in a text, and the conditions on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from analysis.maths.tree import Node, free_names, walk

INTEGER = frozenset({"integer"})
NOT_SMOOTH = {"abs", "sign", "sgn", "floor", "ceil", "min", "max", "<", "≤", "≥", ">"}


@dataclass(frozen=True)
class Symbol:
    """A symbol that is defined, taken from the run, or else sampled."""

    name: str  # A family's ends in `_` or `^`, so that x, x_i and x^{(i)} can all differ.
    indices: tuple[str, ...] = ()  # The letters that it was declared with.
    arguments: tuple[str, ...] = ()  # Likewise, for a function. "…" stands for any number.
    definition: Node | None = None
    in_run: str | None = None  # The key under which the run gives its value.
    shape: tuple[Node, ...] = ()  # Its numbers of rows and columns, unless it is a scalar.
    choices: Node | None = None  # The finite set that each entry is sampled from.
    limits: tuple[tuple[str, Node], ...] = ()  # Bounds on each entry, such as (">", 0).
    member_conditions: tuple[Node, ...] = ()  # Every member of a family must meet these.
    distribution: Node | None = None
    # Any of "integer", "number", "smooth", "definite", and "implied" if nobody declared it.
    traits: frozenset[str] = frozenset()

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return self.indices + self.arguments

    @cached_property
    def cache_key(self) -> str:
        """Text that is the same in every process, which the `repr` of a set is not."""
        values = (getattr(self, each.name) for each in fields(self))
        return ascii([sorted(value) if isinstance(value, frozenset) else value for value in values])

    @property
    def is_sampled(self) -> bool:
        return self.definition is None and self.in_run is None

    @cached_property
    def needs(self) -> frozenset[str]:
        """The other symbols that its value depends on directly."""
        trees = [self.definition, self.choices, self.distribution, *self.shape]
        trees += [*self.member_conditions, *(bound for _, bound in self.limits)]
        names = frozenset[str]().union(*(free_names(tree) for tree in trees if tree))
        return names - {self.name, *self.parameters}


@dataclass(frozen=True)
class Scope:
    """The symbols, the conditions on them, and the names declared since the last formula."""

    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    conditions: tuple[Node, ...] = ()
    fresh: frozenset[str] = frozenset()

    def with_symbol(self, symbol: Symbol) -> "Scope":
        return replace(self, symbols={**self.symbols, symbol.name: symbol})

    def redeclared(self, symbol: Symbol) -> "Scope":
        """Replaces a symbol, and drops the old conditions on it."""
        kept = tuple(each for each in self.conditions if symbol.name not in free_names(each))
        return replace(self.with_symbol(symbol), conditions=kept, fresh=self.fresh | {symbol.name})

    def with_integers(self, names: Iterable[str]) -> "Scope":
        """Declares as an integer each of these sizes or indices that is new."""
        scope = self
        for name in names:
            if name not in scope.symbols:
                scope = scope.redeclared(Symbol(name, traits=INTEGER | {"implied"}))
        return scope

    def with_condition(self, condition: Node) -> "Scope":
        return replace(self, conditions=(*self.conditions, condition))

    def dependencies(self, trees: Iterable[Node]) -> set[str]:
        """Every name that these trees depend on, directly or not."""
        found: set[str] = set()
        waiting = [name for tree in trees for name in free_names(tree)]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.symbols[name].needs if name in self.symbols else []
        return found

    def symbols_used_by(self, trees: Iterable[Node]) -> list[Symbol]:
        """The declared symbols among their dependencies, in the order of declaration."""
        names = self.dependencies(trees)
        return [symbol for name, symbol in self.symbols.items() if name in names]

    def conditions_on(self, trees: Iterable[Node]) -> list[Node]:
        """The conditions that bear on these trees, directly or through one another."""
        names = self.dependencies(trees)
        reach = {condition: self.dependencies([condition]) for condition in self.conditions}
        while more := {n for own in reach.values() if own & names for n in own} - names:
            names |= more
        return [condition for condition, own in reach.items() if own & names or not own]

    def has_jumps(self, tree: Node) -> bool:
        """Whether a tree may have a jump or a kink, which quadrature handles badly."""
        symbols = self.symbols_used_by([tree])
        trees = [tree, *(symbol.definition for symbol in symbols if symbol.definition)]
        return any(part.text in NOT_SMOOTH for each in trees for part in walk(each))

    @cached_property
    def integers(self) -> set[str]:
        return {name for name, symbol in self.symbols.items() if "integer" in symbol.traits}

    @cached_property
    def sizes(self) -> set[str]:
        """The symbols that give the size of some vector or matrix."""
        shapes = (size for symbol in self.symbols.values() for size in symbol.shape)
        return {name for size in shapes for name in free_names(size)}

    @cached_property
    def cache_key(self) -> str:
        return "".join(each.cache_key for each in self.symbols.values()) + ascii(self.conditions)
