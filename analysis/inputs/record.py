"""The old home of `InputRecord`."""

from analysis.inputs.sources import InputRecord as InputRecord
