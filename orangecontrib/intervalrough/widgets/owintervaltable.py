"""The Interval Table widget."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.messages import format_count
from ..core.progress import progress_scope
from ..data.pairing.configuration import NO_TARGET, PairingEdits
from ..data.pairing.messages import PairingMessages
from ..data.pairing.parse_error_detection import FILE_TYPE_NAME, MISPARSED_MESSAGE
from ..data.pairing.plain_columns import FEATURE, META, PLAIN_COLUMN_TYPES, TARGET
from ..data.pairing.raw_table import RawTable
from ..data.pairing.saved_edits import remove_edits, remove_orphaned_edits, resolve_saved_edits
from ..data.pairing.table_builder import build_interval_table
from ..data.parsing.gross_outliers import OutlierPolicy
from ..data.table.panel_roles import SUBJECT, TIME
from ..serialization import deserialize_edits, migrate_edits, serialize_edits
from .table.edit_commands import apply_role
from .table.editor import PairingEditor
from .table.messages import format_first_message, format_report_summary, format_table_summary
from .table.view_model import PairingViewModel
from .utils.base import (
    TaskProgressCallback,
    format_error_message,
    load_example_data,
)
from .utils.controls import (
    NOTATION_CHOICES,
    ComboItems,
    ValueComboBox,
    create_button,
    create_form_box,
    create_label,
    create_outlier_check_box,
    set_form_row_visible,
)
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_columns import SavedColumnsWidget

_INVERTED_CHOICES = {
    "order": ("Put in order", "Swap the bounds."),
    "missing": ("Make missing", "Treat the interval as unknown."),
}
_TOTALS_CHOICES = {
    "detect": ("Leave out if sure", "If the whole label says so, and the numbers add up."),
    "keep": ("Keep all rows", ""),
    "drop": (
        "Leave out if likely",
        "Also if only a part of the label says so, or they do not add up.",
    ),
}
_PANEL_ROLE_TOOLTIPS = {
    SUBJECT: "Whose the row is, such as a patient. Models are checked on other subjects.",
    TIME: "When the row was observed. Models are checked on later periods.",
}
_SCORED_CHOICES = {
    "centre": ("Centre", ""),
    "lower": ("Lower bound", ""),
    "upper": ("Upper bound", ""),
    "width": ("Width", ""),
}
# The largest value in the combo box. Longer headers are rare, and scripts accept any count.
_MAX_HEADER_ROW_COUNT = 12


class OWIntervalTable(SavedColumnsWidget):
    """The widget of `pair_intervals`, which converts a plain table to an interval table.

    The conversion reruns after every edit to update the editor; `auto_apply` controls only
    whether the result is sent.
    """

    name = "Interval Table"
    description = "Turn min–max columns, ranges in cells, or mean ± error into intervals."
    icon = "icons/IntervalTable.svg"
    priority = 10
    keywords = "interval, range, pair, bounds, min max, symbolic, set"
    settings_version = 4

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        problem_rows = Output("Problem Rows", Table)

    class Warning(OWWidget.Warning):
        needs_review = Msg("{}")
        rejected_cells = Msg("{} See the Problem Rows output.")
        no_intervals = Msg(
            "No intervals were found. Use Add Range or Pair by Position. If the columns look "
            f"wrong, choose the file type '{FILE_TYPE_NAME}' in the File widget."
        )

    class Information(OWWidget.Information):
        cells_changed = Msg("{}")

    edits: dict[str, Any] = Setting({}, schema_only=True)
    """The serialized form of `editor.edits`."""
    inverted: str = Setting("order")
    drop_outliers: bool = Setting(False, schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self._get_raw_table: Callable[..., RawTable] | None = None
        self._is_commit_pending = False
        """Whether the running job's result is sent even without auto-apply."""
        self.editor: PairingEditor = PairingEditor()
        self._add_control_area()
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

        self.editor.setMinimumWidth(400)  # Orange requires a widget to shrink below 800 pixels
        self.editor.edits = deserialize_edits(self.edits)
        self.editor.edited.connect(self.set_edits)
        self.mainArea.layout().addWidget(self.editor)
        set_form_row_visible(self.scored_box, False)
        self._show_result(None)
        self.resize_to_size_hint()

    def _add_control_area(self) -> None:
        form = create_form_box(self.controlArea, True)
        self.target_box = ValueComboBox(
            "The column or the interval to predict.", min_contents_length=12
        )
        self.target_box.activated.connect(self._on_target_activated)
        form.addRow("Target:", self.target_box)
        tooltip = (
            "Orange's own widgets take one number as a target. This is what they get of a range."
        )
        self.scored_box = self._create_edits_box("scored", tooltip, _SCORED_CHOICES)
        form.addRow("As one number:", self.scored_box)

        form = create_form_box(self.controlArea, "Rows that belong together")
        self.panel_role_boxes = {
            role: self._create_edits_box(role, role_tooltip, {})
            for role, role_tooltip in _PANEL_ROLE_TOOLTIPS.items()
        }
        for role, box in self.panel_role_boxes.items():
            form.addRow(f"{role.title()}:", box)

        form = create_form_box(self.controlArea, "Whole table")
        tooltip = (
            "How many rows stand above the data in the file, titles included and empty ones not."
        )
        self.header_box = self._create_edits_box("header_rows", tooltip, {})
        form.addRow("Header:", self.header_box)
        tooltip = "How to read cells such as 1.234 and 01/02/2024, where the file does not show."
        self.notation_box = self._create_edits_box("european", tooltip, NOTATION_CHOICES)
        form.addRow("Notation:", self.notation_box)
        tooltip = "What to do with rows that are named Total, Average or the like."
        self.totals_box = self._create_edits_box("totals", tooltip, _TOTALS_CHOICES)
        form.addRow("Totals:", self.totals_box)
        tooltip = "What to do when a lower bound is above its upper."
        box = ValueComboBox(tooltip, _INVERTED_CHOICES)
        form.addRow("Inverted:", box.bind_setting(self, "inverted", self._start_conversion))
        form.addRow(create_outlier_check_box(self, self._start_conversion))

        self.summary_label = create_label()
        create_form_box(self.controlArea, "Result").addRow(self.summary_label)
        gui.rubber(self.controlArea)
        reset_button = create_button(
            "Reset", "Forget all edits, and detect anew.", lambda: self.set_edits(PairingEdits())
        )
        self.controlArea.layout().addWidget(reset_button)

    def _create_edits_box(
        self, field_name: str, tooltip: str, choices: ComboItems
    ) -> ValueComboBox:
        """Return a combo box that sets the field `field_name` of the `PairingEdits`."""
        box = ValueComboBox(tooltip, choices, 12)
        box.activated.connect(
            lambda: self.set_edits(replace(self.editor.edits, **{field_name: box.value()}))
        )
        return box

    def _on_target_activated(self) -> None:
        name, edits = self.target_box.value(), self.editor.edits
        mappings = [report.mapping for report in self.editor.reports if report.mapping.name == name]
        if mappings:
            self.set_edits(apply_role(edits, mappings[0], TARGET))
        else:
            self.set_edits(replace(edits, target=name, target_as="auto"))

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        """Convert stored `edits` to the current format, in place."""
        if "edits" in settings:  # absent from the defaults that Orange stores for new widgets
            settings["edits"] = migrate_edits(settings["edits"], version or 0)

    def sizeHint(self) -> QSize:
        """Return the initial window size."""
        return QSize(1240, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input, convert it, and send the result even without auto-apply."""
        self._get_raw_table = None if data is None else lru_cache(1)(partial(RawTable, data))
        self._is_commit_pending = True
        self._show_result(None)
        self._start_conversion()

    def set_edits(self, edits: PairingEdits) -> None:
        """Store `edits`, and convert the input with them."""
        self._store_edits(remove_orphaned_edits(edits, self.editor.edits))
        self._start_conversion()

    def _store_edits(self, edits: PairingEdits) -> None:
        self.editor.edits, self.edits = edits, serialize_edits(edits)

    def remove_column_settings(self, names: list[str]) -> None:
        """Remove the edits of the columns and intervals `names`."""
        self.set_edits(remove_edits(self.editor.edits, names))

    def _start_conversion(self) -> None:
        if (get_raw_table := self._get_raw_table) is None:
            self.cancel_and_clear()
            return
        edits, drop_inverted = self.editor.edits, self.inverted == "missing"
        outlier_policy: OutlierPolicy = "missing" if self.drop_outliers else "keep"

        def convert_table(_callback: TaskProgressCallback) -> PairingViewModel:
            raw_table = get_raw_table(edits.header_rows, edits.european, edits.totals)
            with progress_scope(0.8):
                resolved_edits, configuration, missing_names = resolve_saved_edits(edits, raw_table)
            source = resolved_edits.apply_column_options(raw_table)
            configuration = replace(
                configuration, drop_inverted=drop_inverted, outlier_policy=outlier_policy
            )
            result = build_interval_table(source, configuration)
            return PairingViewModel(source, configuration, result, resolved_edits, missing_names)

        self.start_job(convert_table)

    def on_done(self, view_model: PairingViewModel | None) -> None:
        """Show the conversion, and commit it."""
        if view_model is not None:
            self._store_edits(view_model.edits)
            self.show_missing_columns(view_model.missing_names)
        self._show_result(view_model)
        if self._is_commit_pending or view_model is None:
            self.commit.now()
        else:
            self.commit.deferred()

    def clear_results(self) -> None:
        """Clear the editor and the outputs."""
        self.on_done(None)

    def on_exception(self, ex: Exception) -> None:
        """Show the error in the editor's message list too."""
        super().on_exception(ex)
        self.editor.show_messages(PairingMessages([format_error_message(ex)]))

    @gui.deferred
    def commit(self) -> None:
        """Send the conversion, unless it is misparsed or lacks a column. Wait for a running job."""
        self._is_commit_pending = self.task is not None
        if self.task is None:
            view_model = self.editor.view_model
            if view_model and (view_model.configuration.is_misparsed or view_model.missing_names):
                view_model = None
            self.Outputs.data.send(view_model and view_model.result.table)
            self.Outputs.problem_rows.send(view_model and view_model.result.problem_rows)

    def _show_result(self, view_model: PairingViewModel | None) -> None:
        self.editor.show_result(view_model)
        self.Warning.clear()
        self.Information.clear()
        self._update_table_controls(view_model)
        self.summary_label.setText(format_table_summary(view_model) if view_model else "No data.")
        if view_model is None:  # the column lists are kept, so that a failing choice can be undone
            return
        self._update_column_controls(view_model)
        if view_model.configuration.is_misparsed:
            self.Error.computation_failed(MISPARSED_MESSAGE)
            hint = "If the columns are right as they are, set the Header or add a range."
            self.editor.show_messages(PairingMessages([MISPARSED_MESSAGE, hint]))
            return
        messages = view_model.result.messages
        self.Warning.needs_review(
            format_first_message(messages.doubts), shown=bool(messages.doubts)
        )
        self.Warning.rejected_cells(
            format_first_message(messages.unreadable), shown=bool(messages.unreadable)
        )
        self.Warning.no_intervals(shown=not view_model.result.counts)
        self.Information.cells_changed(
            format_first_message(messages.changes), shown=bool(messages.changes)
        )

    def _update_table_controls(self, view_model: PairingViewModel | None) -> None:
        """Update the header, notation and totals boxes, and enable the others if there is data."""
        edits, detect_label = self.editor.edits, "Detect"
        if view_model and edits.header_rows is None:
            detect_label += f" ({format_count(view_model.source.header_row_count, 'row')})"
        row_count_choices = {
            count: (format_count(count, "row") if count else "None", "")
            for count in range(_MAX_HEADER_ROW_COUNT + 1)
        }
        self.header_box.set_choices({None: (detect_label, ""), **row_count_choices})
        self.header_box.set_value(edits.header_rows)
        self.notation_box.set_value(edits.european)
        self.totals_box.set_value(edits.totals)
        for box in self.target_box, *self.panel_role_boxes.values():
            box.setEnabled(self._get_raw_table is not None)

    def _update_column_controls(self, view_model: PairingViewModel) -> None:
        """Fill the target, subject and time boxes with the eligible columns."""
        configuration = view_model.configuration
        mappings = [report.mapping for report in view_model.result.reports]
        self.target_box.set_names(
            [mapping.name for mapping in mappings], {NO_TARGET: ("(none)", "")}
        )
        self.target_box.set_value(
            next((mapping.name for mapping in mappings if mapping.role == TARGET), NO_TARGET)
        )
        self.scored_box.set_value(configuration.scored if configuration.interval_target else None)
        set_form_row_visible(self.scored_box, configuration.interval_target is not None)

        plain_mappings = [
            mapping
            for mapping in mappings
            if mapping.read_as in PLAIN_COLUMN_TYPES and mapping.role in (FEATURE, META)
        ]
        for role, box in self.panel_role_boxes.items():
            is_detected = getattr(self.editor.edits, role) is None
            resolved_name = configuration.panel_columns[role]
            other_role_name = configuration.panel_columns[TIME if role == SUBJECT else SUBJECT]
            names = [
                mapping.name
                for mapping in plain_mappings
                if mapping.name != other_role_name
                and (role == SUBJECT or mapping.read_as != "text")  # text has no time order
            ]
            detect_label = f"Detect ({resolved_name or 'none'})" if is_detected else "Detect"
            box.set_names(names, {None: (detect_label, ""), "": ("(none)", "")})
            box.set_value(None if is_detected else resolved_name)

    def send_report(self) -> None:
        """Report the summary, the column table, the messages and the settings."""
        if (view_model := self.editor.view_model) is None:
            return
        panel_columns = view_model.configuration.panel_columns
        items = [
            ("Target", self.target_box.currentText()),
            *((role.title(), name or "(none)") for role, name in panel_columns.items()),
            ("Inverted cells", _INVERTED_CHOICES[self.inverted][0]),
            ("Outliers", "Made missing" if self.drop_outliers else "Kept"),
        ]
        report_summary(self, format_report_summary(view_model))
        self.report_text_table("Columns", self.editor.get_cell_texts())
        method_note = "Every row, and every cell with a digit, was compared with what it became."
        report_method_notes(self, [method_note, *view_model.result.messages])
        self.report_text_items("Settings", items)


if __name__ == "__main__":
    WidgetPreview(OWIntervalTable).run(load_example_data())
