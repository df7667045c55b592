"""The panel with the selected column's parsing options and a preview of its cells."""

import re
from typing import Any

import numpy as np
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QFormLayout, QLineEdit, QTableView, QVBoxLayout, QWidget

from ...core.errors import IntervalDataError
from ...data.pairing.conversion_report import ConversionReport
from ...data.pairing.raw_table import ColumnOptions
from ...data.parsing.columns import parse_user_number
from ..utils.controls import NOTATION_CHOICES, ComboItems, ValueComboBox, create_label
from ..utils.table_view import LazyTableView
from . import messages

# Per kind of preview row. The Problem Rows and Data outputs have the complete lists.
_MAX_PREVIEW_ROW_COUNT = 50
_BLANK_BOUND_CHOICES: ComboItems = {
    "open": ("An open end", "3000 and a blank is 3000 or more."),
    "point": ("A single value", "3000 and a blank is just 3000."),
    "missing": ("A missing range", "The bound that is stated is not used."),
}
# A comma separates codes only before whitespace or a minus sign; elsewhere it is part of a number.
_CODE_SEPARATOR = re.compile(r";|,?\s+|,(?=-)")


class ColumnDetailsPanel(QWidget):
    """The options of the selected column mappings, and the first one's raw and parsed cells."""

    option_changed = Signal(str, object)
    """Emitted with "role" or a field name of `ColumnOptions`, and the new value."""

    def __init__(self) -> None:
        super().__init__()
        self.title_label, self.error_label = create_label(bold=True), create_label()
        self.combo_boxes = {
            "read_as": ValueComboBox("What the cells hold."),
            "role": ValueComboBox("What the column is used for.", messages.ROLE_CHOICES),
            "european": ValueComboBox(
                "How to read cells such as 1.234 and 01/02/2024.", NOTATION_CHOICES
            ),
            "unit": ValueComboBox(
                "Cells in another unit are converted to this one, or else missing."
            ),
            "blank": ValueComboBox(
                "What a row means that states only one bound.", _BLANK_BOUND_CHOICES
            ),
        }
        for option, box in self.combo_boxes.items():
            box.setMinimumContentsLength(8)
            box.activated.connect(
                lambda _, option=option, box=box: self.option_changed.emit(option, box.value())
            )
        self.missing_codes_edit = QLineEdit(placeholderText="none")
        self.missing_codes_edit.setToolTip(
            "Numbers that stand for a missing value, such as -999; -1."
        )
        self.missing_codes_edit.editingFinished.connect(self._on_missing_codes_edited)
        self.cell_table = LazyTableView(
            "The cells, the troubled ones first.", QTableView.NoSelection, sortable=False
        )
        self.cell_table.max_column_width = 150

        self._form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        labels = ("Read as:", "Role:", "Notation:", "Unit:", "Blank bound:")
        for label, box in zip(labels, self.combo_boxes.values(), strict=True):
            self._form.addRow(label, box)
        self._form.addRow("Missing codes:", self.missing_codes_edit)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 0)
        layout.addWidget(self.title_label)
        layout.addLayout(self._form)
        layout.addWidget(self.error_label)
        layout.addWidget(self.cell_table, stretch=1)

    def show_reports(self, reports: list[ConversionReport], options: ColumnOptions) -> None:
        """Show the first of the selected `reports`, whose column has these `options`."""
        self.setEnabled(bool(reports))
        self.error_label.hide()
        if not reports:
            self.title_label.setText("Select a column to see its cells.")
            self.cell_table.set_columns([])
            return
        mapping, boxes = reports[0].mapping, self.combo_boxes
        cells, first_column = mapping.cells, mapping.columns[0]
        title_suffix = f" and {len(reports) - 1:,} more" if reports[1:] else ""
        self.title_label.setText(mapping.name + title_suffix)
        column_types = messages.get_supported_column_types(mapping)
        boxes["read_as"].set_choices(
            {column_type: messages.COLUMN_TYPE_CHOICES[column_type] for column_type in column_types}
        )
        cells_or_sample = cells or first_column.sample_cells
        unit = options.unit or cells_or_sample.notation.unit
        boxes["unit"].set_names(dict.fromkeys(filter(None, [*cells_or_sample.units, unit])))
        values: dict[str, Any] = {
            "read_as": mapping.read_as,
            "role": mapping.role,
            "unit": unit,
            "european": options.european,
            "blank": cells and cells.notation.blank,
        }
        for option, value in values.items():
            boxes[option].set_value(value)
        missing_codes = cells.notation.codes if cells else ()
        self.missing_codes_edit.setText("; ".join(f"{code:.15g}" for code in missing_codes or ()))

        is_parsed = cells is not None
        is_unconfirmed_pair = bool(mapping.pair and mapping.pair.confirmation_reason)
        self._set_row_visible(boxes["european"], is_parsed or is_unconfirmed_pair)
        self._set_row_visible(boxes["unit"], is_parsed and bool(cells_or_sample.units))
        self._set_row_visible(boxes["blank"], bool(cells and cells.one_sided_count))
        self._set_row_visible(
            self.missing_codes_edit, is_parsed and not first_column.variable.is_time
        )
        self._show_cell_preview(reports[0])

    def _set_row_visible(self, field: QWidget, is_visible: bool) -> None:
        """Show or hide a row. `set_form_row_visible` does not find a nested form."""
        field.setVisible(is_visible)
        self._form.labelForField(field).setVisible(is_visible)

    def _show_cell_preview(self, report: ConversionReport) -> None:
        notes_by_row = messages.select_preview_rows(report, _MAX_PREVIEW_ROW_COUNT)
        input_texts = report.mapping.get_input_texts(np.array(list(notes_by_row), dtype=int))
        text_rows = [
            (f"{row + 1:,}", input_text, messages.format_parsed_cell(report.mapping, row), note)
            for (row, note), input_text in zip(notes_by_row.items(), input_texts, strict=True)
        ]
        header = "Row", "As typed", "As read", ""
        self.cell_table.set_text_rows(header, text_rows, numeric_columns=[0])

    def _on_missing_codes_edited(self) -> None:
        if not self.missing_codes_edit.isModified():  # `editingFinished` also follows a focus loss
            return
        self.missing_codes_edit.setModified(False)
        texts = _CODE_SEPARATOR.split(self.missing_codes_edit.text())
        try:
            codes = [parse_user_number(text) for text in texts]
        except IntervalDataError as error:
            self.error_label.setText(str(error))
            self.error_label.show()
        else:
            self.option_changed.emit(
                "missing_codes", tuple(code for code in codes if code is not None)
            )
