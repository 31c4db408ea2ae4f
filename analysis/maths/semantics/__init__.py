"""Semantic analysis: resolves a syntax tree against the declarations, giving an expression tree.

`declarations` builds the `Scope`. `expressions` analyses what joins factors together, and leaves
each factor to `analyser`, which calls on `built_ins`, `big_operators` and `calculus`. A function
that takes a row of factors returns an expression and the factors that it did not use.
"""
