"""The ensemble for any table: unlike models, averaged with weights that held-out folds choose.

    columns ─▶ features ─┬▶ boosted trees, networks (from `regressor`) ─┬▶ weights ─▶ ensemble
                         └▶ points ─▶ kernel, forest ───────────────────┘

In the shapes given here, n is the number of rows at hand.
"""
