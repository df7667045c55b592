"""Sorting and selection in the shared table view."""

import tracemalloc

import numpy as np
import pytest
from AnyQt.QtCore import Qt

from orangecontrib.intervalrough.widgets.utils.table_columns import ViewColumn
from orangecontrib.intervalrough.widgets.utils.table_view import LazyTableView

ASCENDING, DESCENDING = Qt.AscendingOrder, Qt.DescendingOrder


@pytest.fixture
def view(qtbot):
    view = LazyTableView("")
    qtbot.addWidget(view)
    return view


def make_numeric_column(values):
    return ViewColumn.from_values("value", np.array(values, dtype=float), "{:g}")


def sort_view(view, column, order):
    """Sort as a click on the header does, and return the data rows in display order."""
    view.horizontalHeader().setSortIndicator(column, order)
    return view.table_model.row_indices.tolist()


@pytest.mark.parametrize(
    ("order", "expected_rows"), [(ASCENDING, [4, 5, 1, 2, 0, 3]), (DESCENDING, [2, 1, 5, 4, 0, 3])]
)
def test_sort_puts_nan_after_infinite_values_in_both_orders(view, order, expected_rows):
    view.set_columns([make_numeric_column([np.nan, 10, np.inf, np.nan, -np.inf, 9])], range(6))

    assert sort_view(view, 0, order) == expected_rows


@pytest.mark.parametrize("has_keys", [False, True])
def test_sort_orders_text_of_the_listed_rows_only(view, has_keys):
    texts = np.array(["pear", "unlisted", "apple", "fig"], dtype=object)
    view.set_columns(
        [ViewColumn("fruit", texts.__getitem__, texts if has_keys else None)], [3, 0, 2]
    )

    assert sort_view(view, 0, ASCENDING) == [2, 3, 0]
    assert sort_view(view, 0, DESCENDING) == [0, 3, 2]
    assert [view.table_model.index(row, 0).data() for row in range(3)] == ["pear", "fig", "apple"]


@pytest.mark.parametrize(
    ("order", "expected_rows"), [(ASCENDING, [3, 1, 2, 0]), (DESCENDING, [2, 0, 3, 1])]
)
def test_sort_keeps_the_previous_order_of_ties(view, order, expected_rows):
    flags = np.array([True, False, True, False])
    view.set_columns([make_numeric_column([4, 3, 2, 1]), ViewColumn("flag", str, flags)], range(4))
    sort_view(view, 0, ASCENDING)

    assert sort_view(view, 1, order) == expected_rows


def test_sort_keeps_the_selected_data_rows_without_emitting(view, qtbot):
    view.set_columns([make_numeric_column([2, 4, 1, 3])], range(4), selected_rows=[0, 3])

    with qtbot.assertNotEmitted(view.rows_selected):
        sort_view(view, 0, DESCENDING)

    assert view.selected_rows.tolist() == [3, 0]
    assert sorted(index.row() for index in view.selectionModel().selectedRows()) == [1, 2]


def test_selection_in_a_sorted_view_holds_data_rows(view, qtbot):
    view.set_columns([make_numeric_column([2, 4, 1, 3])], range(4))
    sort_view(view, 0, ASCENDING)

    with qtbot.waitSignal(view.rows_selected):
        view.selectRow(0)

    assert view.selected_rows.tolist() == [2]


@pytest.mark.parametrize("rows", [[], [1, 0], [4, 3, 2, 1, 0]])
def test_set_columns_resets_the_sort_order(view, rows):
    column = make_numeric_column([1, 2, 3, 4, 5])
    view.set_columns([column], range(3), selected_rows=[2])
    sort_view(view, 0, DESCENDING)

    view.set_columns([column], rows)

    assert view.table_model.row_indices.tolist() == rows
    assert view.horizontalHeader().sortIndicatorSection() == -1
    assert not view.selectionModel().hasSelection()
    assert sort_view(view, 0, ASCENDING) == sorted(rows)


def test_sort_formats_no_cell_of_a_column_with_keys(view):
    row_count, formatted_rows = 200_000, []

    def format_cell(row):
        formatted_rows.append(row)
        return str(row)

    view.set_columns(
        [ViewColumn("row", format_cell, np.arange(row_count))], range(row_count), range(100_000)
    )
    formatted_rows.clear()

    assert sort_view(view, 0, DESCENDING)[0] == row_count - 1
    assert len(view.selected_rows) == 100_000
    assert not formatted_rows


def test_sort_does_not_pad_text_to_the_longest_cell(view):
    texts = np.array(["z" * 10_000, *["a"] * 9_999], dtype=object)  # 400 MB if padded
    view.set_columns([ViewColumn("note", texts.__getitem__, texts)], range(len(texts)))

    tracemalloc.start()
    rows = sort_view(view, 0, ASCENDING)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert rows[-1] == 0
    assert peak_bytes < 10_000_000
