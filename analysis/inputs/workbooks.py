"""The old home of the reader of Excel workbooks."""

from analysis.inputs.readers.excel import read_workbook as read_workbook
