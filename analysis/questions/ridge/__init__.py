"""The ridge assignment: six data sets, nine questions."""
