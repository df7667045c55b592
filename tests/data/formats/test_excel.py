"""The readers for .xlsx, .xlsm and .xls workbooks."""

import re
from contextlib import nullcontext
from datetime import datetime, timedelta
from unittest.mock import Mock
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
import xlwt
from openpyxl.chart import BarChart
from Orange.data import Table

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalDataWarning,
    examine_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.domain_conversion import convert_to_domain
from orangecontrib.intervalrough.data.files import IntervalFile

from ...helpers.tables import get_bounds, get_raw_bounds
from .sample_files import EXPECTED_BOUNDS, ROWS

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")

SMALL_BOUNDS = [[1, 4], [2, 6]]


def build_xlsx_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def test_xlsx_reader_skips_a_title(tmp_path):
    build_xlsx_workbook([["Prices"], [], *ROWS]).save(tmp_path / "book.xlsx")

    assert get_bounds(read_intervals(tmp_path / "book.xlsx")) == EXPECTED_BOUNDS


@pytest.mark.filterwarnings("default::orangecontrib.intervalrough.IntervalDataWarning")
def test_xlsx_reader_lists_the_sheets_if_the_active_one_has_no_numbers(tmp_path):
    workbook = build_xlsx_workbook([["Prices"], ["See the next sheet"]])
    workbook.create_sheet("Data").append(ROWS[0])
    workbook.save(tmp_path / "book.xlsx")

    with pytest.warns(IntervalDataWarning, match="'Sheet' and 'Data'"):
        read_intervals(tmp_path / "book.xlsx")


@pytest.fixture
def xlsm_reader(tmp_path):
    """Return a reader of mixed cell types, a merged cell, a formula, and an active chart sheet."""
    workbook = build_xlsx_workbook(
        [["kind", "a_min", "a_max"], ["x", 1.125, "2,5"], [None, "1,5", 3], ["y", "=B2", 4]]
    )
    workbook.active.merge_cells("A2:A3")
    workbook.create_chartsheet().add_chart(BarChart())
    workbook.active = 1
    workbook.save(tmp_path / "book.xlsm")
    return IntervalFile(str(tmp_path / "book.xlsm"))


def test_xlsx_reader_keeps_cell_types_fills_merged_cells_and_warns_of_formulas(xlsm_reader):
    with pytest.warns(IntervalDataWarning, match="1 formula.*'B4'"):
        data = examine_intervals(xlsm_reader.read(), target="kind").table

    assert get_raw_bounds(data) == {"a": [[1.125, 2.5], [1.5, 3], ["open", 4]]}
    assert data.Y.tolist() == [0, 0, 1]


def test_interval_file_loads_a_workbook_once(xlsm_reader, monkeypatch):
    monkeypatch.setattr(openpyxl, "load_workbook", Mock(wraps=openpyxl.load_workbook))

    assert xlsm_reader.sheets == ["Sheet"]
    with pytest.warns(IntervalDataWarning, match="'B4'"):
        xlsm_reader.read()

    assert openpyxl.load_workbook.call_count == 1


def test_xls_reader_skips_an_indented_title_and_parses_dates(tmp_path):
    workbook = xlwt.Workbook()
    sheet, date_style = workbook.add_sheet("s"), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    sheet.write(0, 2, "Title")
    for column_index, name in enumerate(["a_min", "a_max", "from", "to"]):
        sheet.write(1, column_index, name)
    for row_index, bounds in enumerate(SMALL_BOUNDS, 2):
        for side, bound in enumerate(bounds):
            sheet.write(row_index, side, bound)
            sheet.write(row_index, 2 + side, datetime(1970, 1, 1 + bound), date_style)
    workbook.save(tmp_path / "book.xls")

    numbers, dates = get_bounds(read_intervals(tmp_path / "book.xls")).values()

    assert numbers == SMALL_BOUNDS
    assert dates == (86400 * np.array(SMALL_BOUNDS)).tolist()


def test_xls_reader_skips_a_hidden_sheet(tmp_path):
    workbook = xlwt.Workbook()
    for name, first_cell in ("hidden", "7-9"), ("visible", "1-4"):
        sheet = workbook.add_sheet(name)
        sheet.visibility = int(name == "hidden")
        for row_index, text in enumerate(["t", first_cell, "2-6"]):
            sheet.write(row_index, 1, text)
    workbook.save(tmp_path / "book.xls")

    assert get_bounds(read_intervals(tmp_path / "book.xls")) == {"t": SMALL_BOUNDS}


def test_workbook_readers_convert_durations_to_hours(tmp_path):
    header, expected_hours = ["t_min", "t_max"], [[1.5, 26.25], [24, 49]]
    duration_rows = [[timedelta(hours=hours) for hours in row] for row in expected_hours]
    build_xlsx_workbook([header, *duration_rows]).save(tmp_path / "book.xlsx")
    xls_workbook = xlwt.Workbook()
    sheet, duration_style = xls_workbook.add_sheet("s"), xlwt.easyxf(num_format_str="[h]:mm:ss")
    for row_index, row in enumerate([header, *expected_hours]):
        for column_index, cell in enumerate(row):
            sheet.write(row_index, column_index, cell / 24 if row_index else cell, duration_style)
    xls_workbook.save(tmp_path / "book.xls")

    for name in "book.xlsx", "book.xls":
        assert get_bounds(read_intervals(tmp_path / name)) == {"t": expected_hours}


def save_workbooks(directory, rows, number_format="General", merged_range=None):
    """Save `rows` as .xlsx and .xls. `merged_range` is (row, first column, last column)."""
    xlsx_workbook, xls_workbook = build_xlsx_workbook(rows), xlwt.Workbook()
    sheet, style = xls_workbook.add_sheet("s", True), xlwt.easyxf(num_format_str=number_format)
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            xlsx_workbook.active.cell(row_index + 1, column_index + 1).number_format = number_format
            sheet.write(row_index, column_index, value, style)
    if merged_range:
        row_index, first, last = merged_range
        xlsx_workbook.active.merge_cells(None, row_index + 1, first + 1, row_index + 1, last + 1)
        sheet.merge(row_index, row_index, first, last)
    xlsx_workbook.save(directory / "book.xlsx")
    xls_workbook.save(directory / "book.xls")
    return directory / "book.xlsx", directory / "book.xls"


PERCENT_ROWS = [["r_min (%)", "r_max (%)"], [0.01, 0.07], [0.2, 0.3]]


@pytest.mark.parametrize(
    ("number_format", "expected"), [("0%", [[1, 7], [20, 30]]), ('0.00"%"', PERCENT_ROWS[1:])]
)
def test_workbook_readers_read_percentages_as_displayed(tmp_path, number_format, expected):
    for path in save_workbooks(tmp_path, PERCENT_ROWS, number_format):
        assert get_bounds(read_intervals(path)) == {"r (%)": expected}


def test_convert_to_domain_rescales_percentages_from_the_other_reader(tmp_path):
    path, _ = save_workbooks(tmp_path, PERCENT_ROWS, "0%")
    percentages, fractions = IntervalFile(str(path)).read(), Table(str(path))

    for train_table, test_table in (percentages, fractions), (fractions, percentages):
        train_data = examine_intervals(train_table).table
        converted = convert_to_domain(test_table, train_data.domain).table
        np.testing.assert_allclose(converted.X, train_data.X)


def test_workbook_readers_copy_a_value_that_is_merged_across_both_bounds(tmp_path):
    rows = [["a_min", "a_max"], [1, 4], [5, None], [2, 6]]

    for path in save_workbooks(tmp_path, rows, merged_range=(2, 0, 1)):
        assert get_raw_bounds(read_intervals(path)) == {"a": [[1, 4], [5, 5], [2, 6]]}


@pytest.mark.parametrize("needs_recalculation", [True, False])
def test_xlsx_reader_ignores_the_placeholder_of_an_uncalculated_formula(
    tmp_path, needs_recalculation
):
    workbook = build_xlsx_workbook([["a", "b"], [1, 4], [2, "=A3-2"]])
    workbook.calculation.fullCalcOnLoad = needs_recalculation
    workbook.save(tmp_path / "source.xlsx")
    with (
        ZipFile(tmp_path / "source.xlsx") as source,
        ZipFile(tmp_path / "book.xlsx", "w") as archive,
    ):
        for name in source.namelist():
            archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", source.read(name)))

    with pytest.warns(IntervalDataWarning, match="'B3'") if needs_recalculation else nullcontext():
        values = IntervalFile(str(tmp_path / "book.xlsx")).read().get_column("b")

    np.testing.assert_array_equal(values, [4, np.nan if needs_recalculation else 0])


def test_read_intervals_names_the_unread_sheets_unless_one_is_chosen(tmp_path):
    workbook, path = build_xlsx_workbook(ROWS), tmp_path / "book.xlsx"
    workbook.create_sheet("Empty")
    sheet = workbook.create_sheet("More")
    for row in ["t_min", "t_max"], *SMALL_BOUNDS:
        sheet.append(row)
    workbook.save(path)

    with pytest.warns(IntervalDataWarning, match="Only sheet 'Sheet' was read, and not 'More'\\."):
        read_intervals(path)
    assert get_bounds(read_intervals(path, sheet="More")) == {"t": SMALL_BOUNDS}
    with pytest.raises(IntervalDataError, match="sheet 'Less'.*'More'"):
        read_intervals(path, sheet="Less")
