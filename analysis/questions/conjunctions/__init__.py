"""Learning conjunctions: from queries, from random examples, and from bad ones."""
