"""The old home of the readers of ARFF and Parquet."""

from analysis.inputs.readers.arff import is_arff as is_arff
from analysis.inputs.readers.arff import read_arff as read_arff
from analysis.inputs.readers.parquet import read_parquet as read_parquet
