"""Reads Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from analysis.errors import Problem
from analysis.formats import quoted
from analysis.inputs.cells import Cells, Rows
from analysis.inputs.layout import find_table
from analysis.inputs.sources import Source, refuse_bytes, refuse_cells

DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError)
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>\s*<[^/]')
FORMULA_CELL = re.compile(
    rb'<c (?P<attributes>[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>/]*)>\s*'
    rb"<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>(?P<value>[^<]*))?"
)


def read_workbook(source: Source, expected: Collection[str], every_row: bool) -> Cells:
    """Read the one visible sheet that holds a table."""
    try:
        markup = _sheet_markup(source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
        pages = [page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet]
        hidden = [page.name for page in pages if page.visible != SheetVisibleEnum.Visible]
        sheets = {}
        for name in (page.name for page in pages if page.name not in hidden):
            _refuse_far_cells(source.name, markup.get(name, b""))
            sheets[name] = book.get_sheet_by_name(name, load_merged_cells=False)
    except DAMAGE as error:
        raise Problem(f"{source.name} is not a workbook ({error}). Save it again.") from None

    tables = [name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1]
    for name in tables or sheets:
        _refuse_uncalculated(source, markup.get(name, b""))
    if len(tables) != 1:
        raise Problem(
            f"{source.name} must hold one table, and has {len(tables)}: "
            f"{quoted(tables) or 'its visible sheets hold none'}. "
            "Save the sheet you mean as its own file."
        )
    rows = sheets[tables[0]].to_python(skip_empty_area=False, preserve_errors=True)
    columns = [
        pa.chunked_array([list(map(_as_text, column))], pa.string())
        for column in zip(*rows, strict=True)
    ]
    cells = find_table(source.name, Rows(columns, np.arange(1, len(rows) + 1)), expected, every_row)
    notes = [f"Skipped hidden sheets: {quoted(hidden)}."] if hidden else []
    return replace(cells, notes=[*notes, *cells.notes])


def _as_text(cell: object) -> str:
    match cell:
        case CellError():
            return cell.value
        case timedelta():
            return _as_text(cell.total_seconds())
        case float():
            return repr(cell).removesuffix(".0")
    return str(cell).strip()


def _sheet_markup(source: Source) -> dict[str, bytes]:
    """Each sheet's XML by name. An .xls file has none, and its format keeps it small."""
    if not source.content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        refuse_bytes(source.name, sum(member.file_size for member in archive.infolist()))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): PurePosixPath("/xl", link.attrib["Target"]) for link in links}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        return {
            sheet.attrib["name"]: archive.read(str(paths[link]).lstrip("/"))
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id") and link
        }


def _refuse_far_cells(filename: str, markup: bytes) -> None:
    """The size that a sheet declares also counts cells that are only formatted."""
    columns, height = set(), 0
    for cell in FILLED_CELL.finditer(markup):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    refuse_cells(filename, height * max(map(_column_number, columns), default=0))


def _column_number(letters: bytes) -> int:
    return sum((c - ord("A") + 1) * 26**place for place, c in enumerate(reversed(letters)))


def _refuse_uncalculated(source: Source, markup: bytes) -> None:
    """A program that writes formulas without calculating them stores no value, or 0 in all."""
    formulas = list(FORMULA_CELL.finditer(markup)) if b"</f>" in markup else []
    lacking = [f for f in formulas if not f["value"] and b't="str"' not in f["attributes"]]
    if formulas and all(f["value"] == b"0" for f in formulas) and _awaits_calculation(source):
        lacking = formulas
    if lacking:
        raise Problem(
            f"{source.name}, row {int(lacking[0]['row'])}, column {lacking[0]['column'].decode()}: "
            "the workbook holds a formula here, but no value for it. Open the workbook in a "
            "spreadsheet program, recalculate it and save it."
        )


def _awaits_calculation(source: Source) -> bool:
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        return b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
