"""The tables, as `workings answers` prints them."""

from analysis.engine.results import Results
from analysis.exhibits.tables import Table
from analysis.formats import printable


def tables(results: Results) -> str:
    blocks = ["These numbers are from a generated sample."] if results.sample else []
    for outcome in results.outcomes:
        blocks += [_table(table) for table in outcome.tables if table.rows and not table.long]
        if notes := [f"{file.name}: {note}" for file in outcome.inputs for note in file.notes]:
            blocks.append("\n".join(map(printable, notes)))
    blocks.append("\n".join(f"{c.question}: passed: {c.claim}" for c in results.checks))
    return "\n\n".join(filter(None, blocks))


def _table(table: Table) -> str:
    columns = []
    for (heading, style), cells in zip(table.columns.items(), table.formatted(), strict=True):
        width = max(map(len, [heading, *cells]))
        pad = str.ljust if style == "text" else str.rjust
        columns.append([pad(cell, width) for cell in [heading, "-" * width, *cells]])
    lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([printable(table.title), *lines])
