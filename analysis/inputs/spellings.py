"""The old home of `spelling`."""

from analysis.inputs.cells import spelling as spelling
