"""Boosting's bound on the training error."""
