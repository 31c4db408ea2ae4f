"""The competition's ensemble: boosted trees and neural networks, trained for absolute error.

    roles ─▶ features ─┬▶ target encoding ─▶ trees ─┬▶ ensemble
                       └▶ scaling ─▶ network ───────┘

It never reads a column's name. `roles` and `settings` hold the result types, and do not load
scikit-learn.
"""
