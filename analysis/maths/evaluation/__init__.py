"""From a tree of what is meant to numbers, at drawn points or on a run."""
