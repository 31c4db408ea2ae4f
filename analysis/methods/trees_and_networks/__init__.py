"""A regressor for absolute error on a table whose columns are anonymous.

    roles ─▶ features ─┬▶ groups ─▶ trees ────┬▶ ensemble
                       └▶ scaling ─▶ network ─┘

In the shapes given here, n is the number of rows at hand. `roles` and `settings` hold the result
types, and do not load scikit-learn.
"""
