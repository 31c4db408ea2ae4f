"""A stacked ensemble for any table, which the table part and `TableRegressor` use.

It averages unlike models, with weights that are learnt from their out-of-fold predictions.

    columns ─▶ features ─┬▶ boosted trees, networks ───────────┬▶ weights ─▶ ensemble
                         └▶ points ─▶ Gaussian process, forest ┘

The features, the boosted trees and the networks are those of `trees_and_networks`.
"""
