"""A view of an output table, which can be copied to a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtGui import QKeyEvent, QKeySequence
from AnyQt.QtWidgets import QApplication, QPushButton, QTableView
from Orange.data import Table, Variable

from ..utils.controls import create_button
from ..utils.table_columns import ViewColumn
from ..utils.table_view import LazyTableView

# In characters. Qt lays out a cell's whole text, although it shows only one line.
_MAX_CELL_LENGTH = 2000


def _format_value(variable: Variable, value: Any) -> str:
    """Return a cell's text. Orange's `str_val` would add decimals to an unrounded number."""
    if variable.is_string:
        return str(value)
    if variable.is_continuous and not np.isnan(value):
        return str(variable.format_str % value)
    return str(variable.str_val(value))


def _format_cell(variable: Variable, values: np.ndarray, row: int) -> str:
    text = _format_value(variable, values[row])
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}…"


class ResultTableView(LazyTableView):
    """Shows chosen columns of a table. `copy_table` copies their full text."""

    max_column_width = 260

    def __init__(self) -> None:
        super().__init__(
            "Hover over a cell to read all of it.", QTableView.NoSelection, sortable=False
        )
        self._data: Table | None = None
        self._variables: Sequence[Variable] = ()

    def show_table(self, data: Table | None, variables: Sequence[Variable] = ()) -> None:
        """Show the columns `variables` of `data`. If it is already shown, keep the scrolling."""
        if data is self._data:
            return
        self._data, self._variables = data, variables
        if data is None:
            self.set_columns(())
            return
        columns = [
            ViewColumn(
                variable.name,
                partial(_format_cell, variable, data.get_column(variable)),
                is_numeric=variable.is_continuous,
            )
            for variable in variables
        ]
        self.horizontalHeader().setStretchLastSection(variables[-1].is_string)
        self.set_columns(columns, range(len(data)))

    def create_copy_button(self) -> QPushButton:
        """Return a button that calls `copy_table`."""
        tooltip = "Copy the whole table, to paste it into a spreadsheet or a document."
        return create_button("Copy Table", tooltip, self.copy_table)

    def copy_table(self) -> None:
        """Put the table on the clipboard as tab-separated text."""
        if (data := self._data) is None:
            return
        columns = [
            [variable.name, *map(partial(_format_value, variable), data.get_column(variable))]
            for variable in self._variables
        ]
        text = io.StringIO()
        csv.writer(text, "excel-tab", lineterminator="\n").writerows(zip(*columns, strict=True))
        QApplication.clipboard().setText(text.getvalue())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Copy the whole table on the Copy shortcut; Qt would copy one cell."""
        if event.matches(QKeySequence.Copy):
            self.copy_table()
        else:
            super().keyPressEvent(event)
