"""Finds the user's files, and reads their tables into typed columns.

sources.py    finds the files, and opens those that are zipped or compressed
readers/      reads each file format into `Cells`, a table of text. Add a new format there.
sheet.py      names and checks the columns
kinds.py      infers each column's type, with `numbers.py` and `timestamps.py`
"""
