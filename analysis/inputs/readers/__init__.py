"""One reader for each file format. Each turns a `Source` into `Cells`, or raises a `Problem`.

To add a format, write its reader in this folder, call it from `read_cells`, and add its suffix to
`sources.TABLE_SUFFIXES`. The suffixes are kept there so that finding files does not load Arrow.
"""

import re
from collections.abc import Collection

from analysis.inputs.cells import Cells
from analysis.inputs.readers.arff import is_arff, read_arff
from analysis.inputs.readers.delimited import read_delimited
from analysis.inputs.readers.excel import read_workbook
from analysis.inputs.readers.parquet import read_parquet
from analysis.inputs.sources import WORKBOOK_SUFFIXES, Source

TAB_SEPARATED = re.compile(rb"(?!\xd0\xcf|PK)[^\n<]*\t")


def read_cells(source: Source, expected: Collection[str], every_row: bool) -> Cells:
    """A format that does not declare its columns passes the options on to `layout.find_table`."""
    # Blackboard and other sites give the ending .xls to text with tabs.
    is_text = source.suffix == ".xls" and TAB_SEPARATED.match(source.content)
    if source.suffix in WORKBOOK_SUFFIXES and not is_text:
        return read_workbook(source, expected, every_row)
    if is_arff(source):
        return read_arff(source)
    if source.suffix == ".parquet":
        return read_parquet(source)
    return read_delimited(source, expected, every_row)
