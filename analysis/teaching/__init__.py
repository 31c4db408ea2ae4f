"""Issuing an assignment to a class, and marking it. The key is all that the two halves share."""
