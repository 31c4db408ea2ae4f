"""Evaluates expression trees at sampled points, or on the values of a run.

An `Evaluator` looks up symbols. Every other kind of node has a rule in `algebra` or `binders`, and
`sampling.Point` hands these to each evaluator that it makes.
"""
