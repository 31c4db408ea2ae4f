"""From a tree of what was typed to a tree of what is meant, given the declarations."""
