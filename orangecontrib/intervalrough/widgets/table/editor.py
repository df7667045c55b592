"""The main area of Interval Table: the column table, the details panel and the message list."""

from dataclasses import replace
from functools import partial
from typing import Any

from AnyQt.QtCore import QModelIndex, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSplitter,
    QStyle,
    QVBoxLayout,
    QWidget,
)

from ...core.messages import format_names
from ...data.pairing.configuration import PairingEdits
from ...data.pairing.conversion_report import ColumnMapping, ConversionReport
from ...data.pairing.interval_detection import build_positional_pairings
from ...data.pairing.messages import PairingMessages
from ...data.pairing.plain_columns import FEATURE
from ...data.pairing.raw_table import ColumnOptions
from ...data.parsing.column_name_patterns import make_unique_names, match_column_names
from ...data.parsing.interval_forms import Pair
from ..utils.controls import create_button, format_tooltip
from ..utils.table_columns import ViewColumn
from ..utils.table_view import LazyTableView
from .column_details import ColumnDetailsPanel
from .edit_commands import apply_column_type, apply_role
from .messages import (
    ROLE_CHOICES,
    format_column_notes,
    format_parsed_count,
    get_supported_column_types,
)
from .pair_dialog import PairDialog
from .view_model import PairingViewModel

# A click in one of these view columns opens a menu for the option.
_MENU_OPTION_BY_COLUMN_INDEX = {1: "read_as", 2: "role"}
_MENU_INDICATOR = " ▾"
# More messages scroll, so that the column table keeps most of a small screen.
_MAX_VISIBLE_MESSAGE_COUNT = 4
# In the order of the result of `build_positional_pairings`.
_POSITIONAL_PAIRING_LABELS = ("Neighbours: low, high, low, high", "All lows, then all highs")


class PairingEditor(QWidget):
    """An editor of `PairingEdits`. Row `i` of `column_table` shows `reports[i]`.

    It never changes `edits` itself: its owner sets them, converts again and calls `show_result`.
    """

    edited = Signal(object)
    """Emitted with the new `PairingEdits`."""

    def __init__(self) -> None:
        super().__init__()
        self.edits = PairingEdits()
        self.view_model: PairingViewModel | None = None
        self.dialog: PairDialog | None = None
        self.reports: list[ConversionReport] = []
        # Input column names, because an edit can merge, split or reorder the table's rows.
        self._selected_column_names: set[str] = set()
        self.column_table = LazyTableView(
            "Every column. Click Read as or Role to change it.", sortable=False
        )
        self.column_table.max_column_width = 170
        self.column_table.setTextElideMode(Qt.ElideRight)
        self.column_table.rows_selected.connect(self._store_selection)
        self.column_table.clicked.connect(self._open_option_menu)
        self.menu = QMenu(self.column_table)
        self.details_panel = ColumnDetailsPanel()
        self.details_panel.option_changed.connect(self.set_option)
        self.message_list = QListWidget(toolTip="Select a message to go to its column.")
        self.message_list.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.message_list.currentItemChanged.connect(self._select_message_column)
        self.message_list.itemClicked.connect(self._select_message_column)

        self.add_button = create_button(
            "Add Range…", "Make an interval from columns.", self.open_dialog
        )
        tooltip = "Change the selected interval's columns, name or limits."
        self.change_button = create_button("Change…", tooltip, self._edit_selected_pair)
        tooltip = "Pair the selected columns, or all plain numeric features, in their order."
        self.position_button = create_button("Pair by Position", tooltip, lambda: None)
        position_menu = QMenu(self.position_button)
        for index, label in enumerate(_POSITIONAL_PAIRING_LABELS):
            position_menu.addAction(label, partial(self.pair_by_position, index))
        self.position_button.setMenu(position_menu)
        self._code_names: tuple[str, ...] = ()
        self.codes_button = create_button("Codes as Categories", "", self._read_codes_as_categories)
        self._build_layout()
        self.show_result(None)

    def _build_layout(self) -> None:
        button_layout, left_pane = QHBoxLayout(), QWidget()
        for button in self.add_button, self.change_button, self.position_button, self.codes_button:
            button_layout.addWidget(button)
        button_layout.addStretch()
        left_layout = QVBoxLayout(left_pane)
        left_layout.addWidget(self.column_table)
        left_layout.addLayout(button_layout)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(left_pane)
        splitter.addWidget(self.details_panel)
        splitter.setSizes([620, 360])
        main_layout = QVBoxLayout(self)
        main_layout.addWidget(splitter, stretch=1)
        main_layout.addWidget(self.message_list)
        for layout in left_layout, main_layout:
            layout.setContentsMargins(0, 0, 0, 0)

    def show_result(self, view_model: PairingViewModel | None) -> None:
        """Show a conversion, keeping the scroll position and the selected input columns.

        If none of those exists, the first row with rejected cells is selected, or else row 0.
        """
        previous = self.view_model
        has_same_table = (
            view_model and previous and view_model.source.table is previous.source.table
        )
        if self.dialog and not has_same_table:
            self.dialog.reject()
        self.view_model = view_model
        self.reports = view_model.result.reports if view_model else []
        self._code_names = view_model.result.integer_code_names if view_model else ()
        tooltip = f"Read the integers in {format_names(self._code_names, 30)} as categories."
        self.codes_button.setToolTip(format_tooltip(tooltip))
        self.codes_button.setVisible(bool(self._code_names))
        panel_columns = view_model.configuration.panel_columns if view_model else {}
        columns = _build_view_columns(
            self.reports, {name: role for role, name in panel_columns.items()}
        )
        scroll_position = self.column_table.verticalScrollBar().value()
        self.column_table.set_columns(columns, range(len(self.reports)))
        self.column_table.setColumnWidth(len(columns) - 1, 0)  # the last column stretches
        self.column_table.verticalScrollBar().setValue(scroll_position)
        self.show_messages(view_model.result.messages if view_model else PairingMessages())
        problem_rows = [row for row, report in enumerate(self.reports) if report.rejected_rows]
        self._select_rows(self._find_rows(self._selected_column_names) or problem_rows[:1] or [0])

    def show_messages(self, messages: PairingMessages) -> None:
        """Fill the message list, which is hidden if there are no messages."""
        self.message_list.blockSignals(True)
        self.message_list.clear()
        for text in messages:
            is_info = text in messages.changes
            icon = QStyle.SP_MessageBoxInformation if is_info else QStyle.SP_MessageBoxWarning
            item = QListWidgetItem(self.style().standardIcon(icon), text, self.message_list)
            item.setToolTip(format_tooltip(text))
            item.setData(Qt.UserRole, messages.column_by_message.get(text))
        self.message_list.blockSignals(False)
        visible_count = min(self.message_list.count(), _MAX_VISIBLE_MESSAGE_COUNT)
        row_height = self.message_list.sizeHintForRow(0)
        height = visible_count * row_height + 2 * self.message_list.frameWidth()
        self.message_list.setFixedHeight(max(height, 0))
        self.message_list.setVisible(visible_count > 0)

    def get_cell_texts(self) -> list[list[str]]:
        """Return the header and the rows of the column table, without the menu indicators."""
        return [
            [cell.removesuffix(_MENU_INDICATOR) for cell in row]
            for row in self.column_table.to_text_rows()
        ]

    def select_columns(self, *column_names: str) -> None:
        """Select the rows that use these input columns, and scroll to the first."""
        self._selected_column_names = set(column_names)
        if rows := self._find_rows(self._selected_column_names):
            self._select_rows(rows)
            self.column_table.scrollTo(self.column_table.model().index(rows[0], 0))

    def _find_rows(self, column_names: set[str]) -> list[int]:
        """Return the table rows whose mapping uses any of the input columns `column_names`."""
        return [
            row
            for row, report in enumerate(self.reports)
            if not column_names.isdisjoint(report.mapping.column_names)
        ]

    def _select_rows(self, rows: list[int]) -> None:
        self.column_table.select_rows(rows)
        self._show_selection()

    def _select_message_column(self, item: QListWidgetItem | None) -> None:
        if item is not None and (column_name := item.data(Qt.UserRole)):
            self.select_columns(column_name)

    def _get_selected_mappings(self) -> list[ColumnMapping]:
        return [self.reports[row].mapping for row in self.column_table.selected_rows]

    def _store_selection(self) -> None:
        """Remember the selected input columns for the next `show_result`, and show them."""
        self._selected_column_names = {
            name for mapping in self._get_selected_mappings() for name in mapping.column_names
        }
        self._show_selection()

    def _show_selection(self) -> None:
        """Update the details panel and the buttons for the selected rows."""
        mappings, options = self._get_selected_mappings(), ColumnOptions()
        if self.view_model and mappings:
            options = self.view_model.source.get_column_options(mappings[0].column_names[0])
        self.details_panel.show_reports(
            [self.reports[row] for row in self.column_table.selected_rows], options
        )
        pairable_count = len(self._get_pairable_names())
        self.add_button.setEnabled(pairable_count > 0)
        self.position_button.setEnabled(pairable_count > 1)
        self.change_button.setEnabled(len(mappings) == 1 and mappings[0].pair is not None)

    def _open_option_menu(self, index: QModelIndex) -> None:
        mappings = self._get_selected_mappings()
        option = _MENU_OPTION_BY_COLUMN_INDEX.get(index.column())
        if option is None or len(mappings) != 1:
            return
        self.menu.clear()
        for value in ROLE_CHOICES if option == "role" else get_supported_column_types(mappings[0]):
            action = self.menu.addAction(value, partial(self.set_option, option, value))
            action.setCheckable(True)
            action.setChecked(value == getattr(mappings[0], option))
        corner = self.column_table.visualRect(index).bottomLeft()
        self.menu.popup(self.column_table.viewport().mapToGlobal(corner))

    def set_option(self, option: str, value: Any) -> None:
        """Emit `edited` with "role", or a field of `ColumnOptions`, set for the selected rows."""
        edits, mappings = self.edits, self._get_selected_mappings()
        self._store_selection()
        for mapping in mappings:
            if option == "role":
                edits = apply_role(edits, mapping, value)
            elif option != "read_as":
                # An unconfirmed pair has one mapping per column, but both are parsed together.
                names = mapping.pair.columns if mapping.pair else mapping.column_names
                edits = edits.replace_column_options(names, **{option: value})
            elif value == "range" and not mapping.pair and mapping.read_as in ("number", "date"):
                self.open_dialog()  # an interval needs a second column or a margin
                return
            elif value in get_supported_column_types(mapping):
                edits = apply_column_type(edits, mapping, value)
        self.edited.emit(edits)

    def _read_codes_as_categories(self) -> None:
        self.edited.emit(self.edits.replace_column_options(self._code_names, read_as="category"))

    def _get_pairable_names(self) -> list[str]:
        """Return the names of the input columns that a new pair can use."""
        return list(self.view_model.result.plain_column_roles) if self.view_model else []

    def _get_numeric_feature_names(self) -> list[str]:
        return [
            report.mapping.name
            for report in self.reports
            if (report.mapping.read_as, report.mapping.role) == ("number", FEATURE)
        ]

    def _get_selected_pairable_names(self) -> list[str]:
        pairable_names = set(self._get_pairable_names())
        selected_names = (mapping.name for mapping in self._get_selected_mappings())
        return [name for name in selected_names if name in pairable_names]

    def open_dialog(self, old_pair: Pair | None = None) -> None:
        """Open a `PairDialog` that edits `old_pair`, or that adds a pair if it is None."""
        old_column_names = old_pair.columns if old_pair else ()
        column_names = list(dict.fromkeys([*old_column_names, *self._get_pairable_names()]))
        numeric_names = self._get_numeric_feature_names()
        pairs = self.view_model.configuration.pairs if self.view_model else ()
        reserved_names = {
            pair.name for pair in pairs if pair != old_pair and not pair.confirmation_reason
        }
        if self.dialog:
            self.dialog.deleteLater()
        self.dialog = PairDialog(self, column_names, numeric_names, reserved_names)
        if old_pair:
            self.dialog.show_pair(old_pair)
        else:
            selected_names = self._get_selected_pairable_names()
            self.dialog.show_columns(_suggest_columns(selected_names, column_names, numeric_names))
        self.dialog.pairs_accepted.connect(lambda new_pairs: self._add_pairs(new_pairs, old_pair))
        self.dialog.open()

    def _edit_selected_pair(self) -> None:
        self.open_dialog(self._get_selected_mappings()[0].pair)

    def _add_pairs(self, pairs: list[Pair], replaced_pair: Pair | None = None) -> None:
        edits = self.edits
        for pair in pairs:
            edits = edits.add_pair(pair, replaced_pair)
        self.edited.emit(edits)

    def pair_by_position(self, pairing_index: int) -> None:
        """Pair the selected columns in order, or all numeric features if under two are selected.

        `pairing_index` 0 pairs adjacent columns, and 1 pairs the first half with the second.
        """
        selected_names = self._get_selected_pairable_names()
        names = selected_names if len(selected_names) > 1 else self._get_numeric_feature_names()
        pairs = build_positional_pairings(names)[pairing_index]
        existing_pairs = self.view_model.configuration.pairs if self.view_model else ()
        unique_names = make_unique_names(
            [pair.name for pair in pairs], [pair.name for pair in existing_pairs]
        )
        self._add_pairs(
            [replace(pair, name=name) for pair, name in zip(pairs, unique_names, strict=True)]
        )


def _build_view_columns(
    reports: list[ConversionReport], panel_role_by_name: dict[str, str]
) -> list[ViewColumn]:
    def format_notes(row: int) -> str:
        panel_role = panel_role_by_name.get(reports[row].mapping.name, "")
        return format_column_notes(reports[row], panel_role)

    return [
        ViewColumn("Name", lambda row: reports[row].mapping.name),
        ViewColumn("Read as", lambda row: reports[row].mapping.read_as + _MENU_INDICATOR),
        ViewColumn("Role", lambda row: reports[row].mapping.role + _MENU_INDICATOR),
        ViewColumn(
            "Cells read",
            lambda row: format_parsed_count(reports[row]),
            is_numeric=True,
            tooltip="How many cells became values, of those that are not empty.",
        ),
        ViewColumn("Remarks", format_notes),
    ]


def _suggest_columns(
    selected_names: list[str], pairable_names: list[str], numeric_names: list[str]
) -> list[str]:
    """Return the initial columns of a new pair, in order of preference.

    A single selected column is combined with its counterpart by name, such as "x_min" with "x_max".
    """
    for match in match_column_names(tuple(pairable_names)):
        matched_names = [pairable_names[match.first_index], pairable_names[match.second_index]]
        if len(selected_names) == 1 and selected_names[0] in matched_names:
            return matched_names
    return list(dict.fromkeys(selected_names + numeric_names))
