"""Workings timed beside its peers. `make bench` runs all; `make bench ONLY=numerics` runs one."""
