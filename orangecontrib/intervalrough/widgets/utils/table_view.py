"""A sortable table model and view that format only the visible cells, for any row count.

A data row is an index into the arrays behind the columns. A model row is a display position.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QRect, QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView
from Orange.widgets.utils.itemmodels import AbstractSortTableModel

from .controls import format_tooltip
from .table_columns import ViewColumn, build_text_columns

# More than fit on a screen. Only these are measured, as a table can have millions of cells.
_MAX_MEASURED_ROW_COUNT, _MAX_MEASURED_COLUMN_COUNT = 50, 60
# In pixels.
_CELL_PADDING = 20
_PAINTED_AREA_HEIGHT, _PAINTED_AREA_MARGIN = 12, 6
# A column with `paint_cell` is sized for this text.
_PAINTED_CELL_SIZING_TEXT = "0000000"


def _get_alignment(column: ViewColumn) -> Any:
    return (Qt.AlignRight if column.is_numeric else Qt.AlignLeft) | Qt.AlignVCenter


def _pad_numeric_text(text: str, column: ViewColumn) -> str:
    """Pad right-aligned text, so that it does not touch left-aligned text in the next column."""
    return text + "\N{NO-BREAK SPACE}\N{NO-BREAK SPACE}" if column.is_numeric and text else text


class LazyTableModel(AbstractSortTableModel):
    """A Qt model over `ViewColumn`s and an array of data row indices."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[ViewColumn] = ()
        self._unsorted_rows = np.arange(0)
        self._is_descending = False

    @property
    def row_indices(self) -> np.ndarray:
        """The data row index of each model row, in display order."""
        return self._unsorted_rows[self.mapToSourceRows(...)]

    def set_columns(self, columns: Sequence[ViewColumn], rows: np.ndarray) -> None:
        """Reset the model to `columns` and the data row indices `rows`, unsorted."""
        self.resetSorting()
        self.beginResetModel()
        self.columns, self._unsorted_rows = columns, rows
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        """Sort stably by `column`, with NaN keys last in both orders. -1 resets the order."""
        # The base class updates `sortOrder()` only after it has called `sortColumnData`.
        self._is_descending = order == Qt.DescendingOrder
        super().sort(column, order)

    def sortColumnData(self, column: int) -> np.ndarray:
        """Return the sort keys, of shape (row_count,) or (row_count, 2), in unsorted order."""
        view_column, rows = self.columns[column], self._unsorted_rows
        if view_column.sort_keys is None:
            keys = np.array([view_column.format_cell(row) for row in rows.tolist()], dtype=object)
        else:
            keys = view_column.sort_keys[rows]
        if keys.dtype == object:
            # Return ranks: the base class would pad every string to the longest one.
            return pd.factorize(keys, sort=True)[0]
        if keys.dtype.kind == "f":
            return np.column_stack([np.isnan(keys) != self._is_descending, keys])
        return keys

    def locate_cell(self, index: QModelIndex) -> tuple[ViewColumn, int]:
        """Return the column and the data row of a model index."""
        row = self._unsorted_rows[self.mapToSourceRows(index.row())]
        return self.columns[index.column()], int(row)

    def _get_check_state(self, index: QModelIndex) -> bool | None:
        """Return whether the cell is checked, or None if it has no check box."""
        column, row = self.locate_cell(index)
        return column.is_checked(row) if column.is_checked else None

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        """Return the number of listed rows."""
        return 0 if parent is not None and parent.isValid() else len(self._unsorted_rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        """Return the number of columns."""
        return 0 if parent is not None and parent.isValid() else len(self.columns)

    def flags(self, index: QModelIndex) -> Any:
        """Return the item flags, with checkable and editable set by the cell's column."""
        flags = super().flags(index)
        if index.isValid() and self._get_check_state(index) is not None:
            flags |= Qt.ItemIsUserCheckable
        if index.isValid() and self.columns[index.column()].on_edit:
            flags |= Qt.ItemIsEditable
        return flags

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        """Return the cell's text, tooltip, alignment or check state."""
        column, row = self.locate_cell(index)
        if role == Qt.DisplayRole:
            return "" if column.paint_cell else _pad_numeric_text(column.format_cell(row), column)
        if role == Qt.EditRole:
            return column.format_cell(row)
        if role == Qt.ToolTipRole:
            text = column.format_cell(row)
            return format_tooltip(text) if text else None
        if role == Qt.TextAlignmentRole:
            return _get_alignment(column)
        if role == Qt.CheckStateRole:
            return {True: Qt.Checked, False: Qt.Unchecked, None: None}[self._get_check_state(index)]
        return None

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        """Pass a toggle or an edit to the column's callback, and return whether it is accepted."""
        column, row = self.locate_cell(index)
        if (
            role == Qt.CheckStateRole
            and column.on_toggled
            and self._get_check_state(index) is not None
        ):
            column.on_toggled(row)
            return True
        if role == Qt.EditRole and column.on_edit:
            return column.on_edit(row, str(value))
        return False

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        """Return the title, tooltip or alignment of a column header."""
        if orientation != Qt.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        return {
            Qt.DisplayRole: _pad_numeric_text(column.title, column),
            Qt.ToolTipRole: format_tooltip(column.tooltip or column.title),
            Qt.TextAlignmentRole: _get_alignment(column),
        }.get(role)


class _CellPainterDelegate(QStyledItemDelegate):
    """An item delegate that calls `ViewColumn.paint_cell` over the default cell background."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        column, row = index.model().locate_cell(index)
        if column.paint_cell:
            area = QRectF(option.rect).adjusted(_PAINTED_AREA_MARGIN, 0, -_PAINTED_AREA_MARGIN, 0)
            area.setTop(area.center().y() - _PAINTED_AREA_HEIGHT / 2)
            area.setHeight(_PAINTED_AREA_HEIGHT)
            painter.save()
            column.paint_cell(painter, area, row)
            painter.restore()


class LazyTableView(QTableView):
    """A view of a `LazyTableModel`, whose selection is kept as data rows across sorting.

    The column at index `wrapped_column` stretches to the remaining width and wraps its text.
    """

    rows_selected = Signal()
    """Emitted when the user changes `selected_rows`."""

    max_column_width = 220

    def __init__(
        self,
        tooltip: str,
        selection_mode: Any = QTableView.ExtendedSelection,
        wrapped_column: int | None = None,
        *,
        sortable: bool = True,
    ) -> None:
        super().__init__(
            toolTip=tooltip, selectionMode=selection_mode, showGrid=False, wordWrap=False
        )
        self.table_model = LazyTableModel()
        self.selected_rows = np.arange(0)
        """The selected data rows, in display order."""
        self._wrapped_column_index = wrapped_column
        self._is_setting_selection = False
        self.setModel(self.table_model)
        self.setItemDelegate(_CellPainterDelegate(self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setTextElideMode(Qt.ElideMiddle)
        self.setAlternatingRowColors(True)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)

        header = self.horizontalHeader()
        header.setStretchLastSection(wrapped_column is None)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(_MAX_MEASURED_ROW_COUNT)
        header.setSectionResizeMode(QHeaderView.Interactive)
        header.setSortIndicator(-1, Qt.AscendingOrder)
        if sortable:
            header.setSortIndicatorShown(True)
            header.sortIndicatorChanged.connect(self._on_sort_indicator_changed)
        if wrapped_column is not None:
            self.setWordWrap(True)
            self.setVerticalScrollMode(QTableView.ScrollPerPixel)
            header.sectionResized.connect(self._resize_visible_rows, Qt.QueuedConnection)
            self.verticalScrollBar().valueChanged.connect(self._resize_visible_rows)

    def set_columns(
        self, columns: Sequence[ViewColumn], rows: Any = (), selected_rows: Any = ()
    ) -> None:
        """Show `columns` for the data rows `rows`, in that order, and select `selected_rows`."""
        self.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        self._update_model(
            partial(self.table_model.set_columns, columns, np.asarray(rows, dtype=int)),
            selected_rows,
        )
        self._resize_columns()

    def set_text_rows(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        numeric_columns: Collection[int] = (),
    ) -> None:
        """Show formatted `rows`. `numeric_columns` has the column indices to right-align."""
        self.set_columns(build_text_columns(header, rows, numeric_columns), range(len(rows)))

    def to_text_rows(self, max_row_count: int | None = None) -> list[Sequence[str]]:
        """Return the header and up to `max_row_count` rows as text, without painted columns."""
        columns = [column for column in self.table_model.columns if not column.paint_cell]
        text_rows = [
            [column.format_cell(row) for column in columns]
            for row in self.table_model.row_indices[:max_row_count].tolist()
        ]
        return [[column.title for column in columns], *text_rows]

    def select_rows(self, rows: Any) -> None:
        """Select the data rows `rows`, without emitting `rows_selected`."""
        model = self.table_model
        is_selected = np.isin(model.row_indices, rows)
        # The (start, stop) of each run of selected model rows.
        runs = np.flatnonzero(np.diff(is_selected, prepend=False, append=False)).reshape(-1, 2)
        selection, last_column_index = QItemSelection(), len(model.columns) - 1
        for start, stop in runs.tolist():
            selection.select(model.index(start, 0), model.index(stop - 1, last_column_index))
        self.selected_rows = model.row_indices[is_selected]
        self._is_setting_selection = True
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._is_setting_selection = False

    def _update_model(self, update: Callable[[], None], selected_rows: Any) -> None:
        """Call `update`, and then select the data rows `selected_rows`."""
        # A layout change would otherwise create and remap a persistent index per selected row.
        self.selectionModel().reset()
        update()
        self.select_rows(selected_rows)
        self._resize_visible_rows()

    def _resize_columns(self) -> None:
        """Fit the column widths to the first rows, up to `max_column_width`."""
        rows = self.table_model.row_indices[:_MAX_MEASURED_ROW_COUNT].tolist()
        for index, column in enumerate(self.table_model.columns[:_MAX_MEASURED_COLUMN_COUNT]):
            texts = (
                [_PAINTED_CELL_SIZING_TEXT] if column.paint_cell else map(column.format_cell, rows)
            )
            width = max(map(self.fontMetrics().horizontalAdvance, [column.title, *texts]))
            self.setColumnWidth(index, min(width + _CELL_PADDING, self.max_column_width))
        if self.table_model.columns and self._wrapped_column_index is not None:
            self.horizontalHeader().setSectionResizeMode(
                self._wrapped_column_index, QHeaderView.Stretch
            )

    def _resize_visible_rows(self) -> None:
        """Fit the heights of the visible rows to the text of the wrapped column."""
        if self._wrapped_column_index is None or not self.table_model.columns:
            return
        start = max(0, self.rowAt(0))
        rows = self.table_model.row_indices[start : start + _MAX_MEASURED_ROW_COUNT].tolist()
        format_cell = self.table_model.columns[self._wrapped_column_index].format_cell
        cell_rect = QRect(0, 0, self.columnWidth(self._wrapped_column_index) - 16, 0)
        metrics = self.fontMetrics()
        for model_row, row in enumerate(rows, start=start):
            text_rect = metrics.boundingRect(cell_rect, Qt.TextWordWrap, format_cell(row))
            self.setRowHeight(model_row, text_rect.height() + 10)

    def _on_sort_indicator_changed(self, column: int, order: Any) -> None:
        if 0 <= column < len(self.table_model.columns):
            self._update_model(partial(self.table_model.sort, column, order), self.selected_rows)

    def _on_selection_changed(self) -> None:
        if self._is_setting_selection:
            return
        is_selected = np.zeros(len(self.table_model.row_indices), dtype=bool)
        for selection_range in self.selectionModel().selection():
            is_selected[selection_range.top() : selection_range.bottom() + 1] = True
        self.selected_rows = self.table_model.row_indices[is_selected]
        self.rows_selected.emit()
