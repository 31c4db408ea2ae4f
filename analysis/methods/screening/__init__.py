"""Checks on a table, made before any model is fitted, for whatever would make a score false.

Each module looks for one kind of fault, and `screen` puts them together. Nothing here loads
scikit-learn.
"""
