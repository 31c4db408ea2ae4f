"""The study of a table, with two front ends: a table of the user's own, and the competition."""
