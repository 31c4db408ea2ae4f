"""The ensemble: a weighted average of unlike models, whose weights are learnt by stacking.

    columns ─▶ features ─┬▶ target encoding ─▶ boosted trees, forest ─┬▶ weights ─▶ prediction
                         └▶ scaling ─▶ networks, Gaussian processes ──┘

The table study and `TableRegressor` use all the members. The competition uses those that suit
many rows. No member reads a column's name, and `settings` does not load scikit-learn.
"""
