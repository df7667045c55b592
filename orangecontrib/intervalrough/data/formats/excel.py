"""Excel workbooks as rows of cell texts. Orange's own readers lose cell types and merged ranges."""

import io
import re
import warnings
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import openpyxl
import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from ...core.errors import IntervalDataWarning
from ...core.messages import format_count, format_names
from ..parsing.columns import format_stored_number
from ..parsing.dates import SECONDS_PER_DAY
from ..parsing.numbers import detect_cell_patterns

MergedRange = tuple[int, int, int, int]
"""The 0-based start row, end row, start column and end column of a merged range; ends exclusive."""

_MERGE_CELL_ELEMENT = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# The groups are the address, the other attributes and the cached value.
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]+\d+)"([^>]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_RECALCULATION_FLAG = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
# Quoted and escaped characters of a number format are displayed, and do not scale the value.
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


def _apply_percent_format(value: Any, number_format: str | None) -> Any:
    """Return a number in a percent format as it is displayed: ``1%`` for 0.01."""
    is_percent = (
        number_format and "%" in number_format and "%" in _FORMAT_LITERAL.sub("", number_format)
    )
    return (
        f"{_format_cell(100.0 * value)}%" if is_percent and type(value) in (int, float) else value
    )


def _format_cell(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):  # a duration is a quantity, and not a time of day
        return f"{_format_cell(value.total_seconds() / 3600)} h"
    if isinstance(value, float):
        return format_stored_number(float(f"{value:.15g}"))  # Excel's precision is 15 digits
    return "" if value is None else str(value)


def _format_rows(value_rows: list[list[Any]], merged_ranges: list[MergedRange]) -> list[list[str]]:
    """Return text rows of equal length, with each merged cell copied to the rows that it spans.

    A merged value is also copied to its columns, if a row above names each of them. Merged titles
    and group headers are left to the header detection.
    """
    column_count = max(map(len, value_rows), default=0)
    rows = [[*map(_format_cell, row), *[""] * (column_count - len(row))] for row in value_rows]
    for start_row, end_row, start_column, end_column in merged_ranges:
        if start_column >= column_count or start_row >= len(rows):
            continue
        text, columns = rows[start_row][start_column], slice(start_column, end_column)
        is_shared_value = detect_cell_patterns([text])[0].number_tokens and any(
            all(row[columns]) for row in islice(rows, start_row)
        )
        for row in rows[start_row:end_row]:
            row[start_column] = text
            if is_shared_value:
                row[columns] = [text] * len(row[columns])
    return rows


class XlsxWorkbook:
    """An .xlsx or .xlsm file. `default_sheet_name` is the active sheet, or the first visible."""

    def __init__(self, content: bytes) -> None:
        self._workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = self._workbook.worksheets
        self.sheet_names = [sheet.title for sheet in sheets]
        active_name = getattr(self._workbook.active, "title", None)  # it may be a chart sheet
        visible_names = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        self.default_sheet_name = (
            active_name if active_name in visible_names else (visible_names or self.sheet_names)[0]
        )

    def has_data(self, sheet_name: str) -> bool:
        """Return whether a sheet is visible, and has a non-empty cell."""
        sheet = self._workbook[sheet_name]
        sheet.reset_dimensions()
        return sheet.sheet_state == "visible" and any(map(any, sheet.iter_rows(values_only=True)))

    def _find_uncalculated_formulas(self, sheet_xml: bytes) -> list[str]:
        """Return the addresses of the formulas whose cached value is absent or a placeholder.

        A library such as XlsxWriter caches 0 for all formulas, and requests a recalculation.
        """
        formulas = _FORMULA_CELL.findall(sheet_xml)
        archive = self._workbook._archive  # openpyxl's own flag is true if the file has none
        has_placeholders = (
            {value for _, _, value in formulas} == {b"0"}
            and "xl/workbook.xml" in archive.namelist()
            and _RECALCULATION_FLAG.search(archive.read("xl/workbook.xml"))
        )
        return [
            address.decode()
            for address, attributes, value in formulas
            if has_placeholders or not (value or b't="str"' in attributes)
        ]

    def read_rows(self, sheet_name: str) -> list[list[str]]:
        """Return the cell texts of a sheet, and warn of formulas that have no cached value."""
        sheet = self._workbook[sheet_name]
        sheet.reset_dimensions()  # some programs write incorrect dimensions
        # openpyxl's read-only mode exposes neither merged ranges nor formulas.
        with sheet._get_source() as source:
            xml = source.read()
        value_rows = [
            [_apply_percent_format(cell.value, cell.number_format) for cell in row]
            for row in sheet.iter_rows()
        ]
        if addresses := self._find_uncalculated_formulas(xml):
            for row_number, column_number in map(coordinate_to_tuple, addresses):
                value_rows[row_number - 1][column_number - 1] = None
            warnings.warn(
                f"{format_count(len(addresses), 'formula')} with no stored value, in "
                f"{format_names(addresses)}, read as missing. Open the workbook in a spreadsheet, "
                "and save it again.",
                IntervalDataWarning,
                stacklevel=2,
            )
        boundaries = (range_boundaries(ref.decode()) for ref in _MERGE_CELL_ELEMENT.findall(xml))
        merged_ranges = [
            (top - 1, bottom, left - 1, right) for left, top, right, bottom in boundaries
        ]
        return _format_rows(value_rows, merged_ranges)


class XlsWorkbook:
    """An .xls file, with the interface of `XlsxWorkbook`."""

    def __init__(self, content: bytes) -> None:
        self._workbook = xlrd.open_workbook(
            file_contents=content, formatting_info=True, logfile=io.StringIO()
        )
        self.sheet_names = self._workbook.sheet_names()
        # In xlrd, `visibility` is 0 for a visible sheet, and `sheet_visible` marks the active one.
        self.default_sheet_name = min(
            self._workbook.sheets(), key=lambda sheet: (sheet.visibility, not sheet.sheet_visible)
        ).name

    def has_data(self, sheet_name: str) -> bool:
        """Return whether a sheet is visible, and has a row."""
        sheet = self._workbook.sheet_by_name(sheet_name)
        return not sheet.visibility and sheet.nrows > 0

    def read_rows(self, sheet_name: str) -> list[list[str]]:
        """Return the cell texts of a sheet."""
        sheet = self._workbook.sheet_by_name(sheet_name)
        value_rows = [list(map(self._convert_cell, row)) for row in sheet.get_rows()]
        return _format_rows(value_rows, sheet.merged_cells)

    def _get_number_format(self, cell: Any) -> str:
        format_key = self._workbook.xf_list[cell.xf_index].format_key
        return getattr(self._workbook.format_map.get(format_key), "format_str", "")

    def _convert_cell(self, cell: Any) -> Any:
        """Convert an xlrd cell to the Python type that openpyxl would return."""
        if cell.ctype == xlrd.XL_CELL_DATE:
            if is_timedelta_format(self._get_number_format(cell)):
                return timedelta(seconds=round(cell.value * SECONDS_PER_DAY, 3))
            timestamp = xlrd.xldate_as_datetime(cell.value, self._workbook.datemode)
            return timestamp.time() if cell.value < 1 else timestamp
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            return _apply_percent_format(cell.value, self._get_number_format(cell))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#N/A")
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
