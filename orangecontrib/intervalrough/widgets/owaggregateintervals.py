"""The Aggregate to Intervals widget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem, QTableView, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.messages import format_count
from ..core.progress import progress_scope
from ..data.aggregation.diagnostics import ROW_LIMITS
from ..data.aggregation.groups import PERIOD_FORMATS
from ..data.aggregation.options import AggregationOptions, LastRowsOption
from ..data.aggregation.source_table import AggregationSource
from ..data.aggregation.table_builder import AggregationResult, build_aggregate_table
from ..data.aggregation.target_aggregation import get_supported_target_methods
from ..data.pairing.conversion_report import build_problem_table
from ..data.table.panel_roles import find_panel_variables
from ..data.table.saved_names import MissingColumnsError
from ..data.table.schema import build_schema
from .utils.base import TaskProgressCallback
from .utils.controls import (
    NOTATION_CHOICES,
    ValueComboBox,
    create_check_box,
    create_form_box,
    create_label,
    create_outlier_check_box,
    create_spin_box,
    set_form_row_visible,
)
from .utils.report_sections import format_attribute_names, report_method_notes, report_summary
from .utils.saved_columns import SavedColumnsWidget
from .utils.table_columns import ViewColumn, build_table_columns
from .utils.table_view import LazyTableView

_PERIOD_CHOICES = {None: ("As they are", "Each different date is a group.")} | {
    period: (f"By {period}", "") for period in PERIOD_FORMATS
}
_BOUNDS_CHOICES = {
    "extremes": ("Minimum to maximum", "The interval holds every value of the group."),
    "percentiles": ("Two percentiles", "Leave out the most extreme values, which may be errors."),
    "deviation": (
        "Mean ± deviation",
        "How far the values usually lie from their mean. It does not grow with the group's size.",
    ),
    "error": ("Mean ± standard error", "How well the group's mean is known."),
}
_CATEGORIES_CHOICES = {
    "set": ("Set of all values", "Such as {rain, sun}."),
    "commonest": ("Most frequent value", ""),
}
_TARGET_METHOD_CHOICES = {
    "ever": ("Ever happened", "Whether any row of the group has the event, such as a failure."),
    "last": ("Last", "The latest value by the date, or else by the order of the rows."),
    "commonest": ("Most frequent", "A tie goes to the class that was seen last."),
    "range": ("Range", "An interval, made as those of the other numbers are."),
    "mean": ("Mean", ""),
    "sum": ("Sum", "For counts, such as the number of failures."),
}
_ROW_COUNT_RANGE = (1, 1_000_000, 1)


@dataclass(frozen=True, eq=False)
class AggregationChoices:
    """The options as resolved for one source table, and the alternatives for the combo boxes."""

    source: AggregationSource
    options: AggregationOptions
    target_methods: tuple[str, ...]
    """The values of `target_by` that the target supports."""
    target_candidates: list[str]
    missing_names: list[str]
    """The requested columns that `source` lacks."""

    @classmethod
    def from_source(
        cls,
        source: AggregationSource,
        requested_options: AggregationOptions,
        has_explicit_keys: bool,
    ) -> "AggregationChoices":
        """Resolve `requested_options` for `source`. An unsupported `target_by` becomes "auto"."""
        options, missing_names = source.match_column_names(requested_options)
        options = source.resolve_options(options, has_explicit_keys)
        methods = get_supported_target_methods(source, options.target) if options.target else ()
        if options.target_by not in methods:
            options = replace(options, target_by="auto")
        return cls(source, options, methods, source.target_candidates, missing_names)


AggregationViewModel = tuple[AggregationChoices, AggregationResult, list[ViewColumn], Table | None]
"""The resolved options, the result, the view columns of its table, and the problem rows."""


class OWAggregateIntervals(SavedColumnsWidget):
    """The widget of `aggregate_intervals`, which reduces each group of rows to intervals."""

    name = "Aggregate to Intervals"
    description = "Turn many raw rows into one row of intervals for each group or period."
    icon = "icons/AggregateIntervals.svg"
    priority = 20
    keywords = (
        "group by, long format, month, week, percentile, min max, summarise, symbolic, interval"
    )
    settings_version = 4

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        problem_rows = Output("Problem Rows", Table)

    class Warning(OWWidget.Warning):
        needs_review = Msg("{}")

    class Information(OWWidget.Information):
        detected_options = Msg("{}")
        dropped_columns = Msg("{}")

    # None means that the value is inferred from the data.
    by: list[str] | None = Setting(None, schema_only=True)
    target: str | None = Setting(None, schema_only=True)
    target_by: str = Setting("auto", schema_only=True)
    event_class: str | None = Setting(None, schema_only=True)
    long_names: str | None = Setting(None, schema_only=True)
    """The long format's column of measure names; "" turns the long format off."""
    long_values: str | None = Setting(None, schema_only=True)
    period: str | None = Setting("month", schema_only=True)
    """None groups by the exact dates."""
    european: bool | None = Setting(None, schema_only=True)
    in_blocks: bool = Setting(False, schema_only=True)
    block: int = Setting(10)
    bounds: str = Setting("extremes")
    lower: float = Setting(5.0)
    upper: float = Setting(95.0)
    factor: float = Setting(1.0)
    categories: str = Setting("set")
    least_rows: int = Setting(1, schema_only=True)
    last_rows: LastRowsOption = Setting("auto", schema_only=True)
    marks: bool = Setting(True, schema_only=True)
    """Whether the output's key columns get the panel roles subject and time."""
    drop_outliers: bool = Setting(False, schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self._get_source: Callable[[bool | None], AggregationSource] | None = None
        """Returns the parsed input for a value of `european`, and caches the last."""
        self._choices: AggregationChoices | None = None
        self._result: AggregationResult | None = None
        self._add_target_controls()
        self._add_grouping_controls()
        self._add_value_controls()
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

        self.summary_label = create_label(bold=True)
        self.table = LazyTableView("The output, with a row for each group.", QTableView.NoSelection)
        for view in self.summary_label, self.table:
            self.mainArea.layout().addWidget(view)
        self._populate_row_limit_box()
        self._update_control_states()
        self.resize_to_size_hint()

    def _add_target_controls(self) -> None:
        form = create_form_box(self.controlArea, True)
        box = ValueComboBox("What to predict for each group.")
        form.addRow("Target:", box.bind_setting(self, "target", self._on_target_changed))
        box = ValueComboBox("How a group's many outcomes become one.")
        form.addRow("Taken as:", box.bind_setting(self, "target_by", self._on_settings_changed))
        box = ValueComboBox("The class that counts as the event.")
        form.addRow("Event:", box.bind_setting(self, "event_class", self._on_event_changed))

    def _add_grouping_controls(self) -> None:
        callback = self._on_settings_changed
        form = create_form_box(self.controlArea, "Group by")
        self.key_list = QListWidget(toolTip="Rows that agree in the ticked columns form a group.")
        self.key_list.setMinimumHeight(70)
        self.key_list.itemChanged.connect(self._on_grouping_changed)
        form.addRow(self.key_list)
        tooltip = "What the ticked dates are cut into. Weeks start on Monday."
        box = ValueComboBox(tooltip, _PERIOD_CHOICES)
        form.addRow("Dates:", box.bind_setting(self, "period", self._on_grouping_changed))
        tooltip = "How to read dates and numbers that can be read in two ways."
        box = ValueComboBox(tooltip, NOTATION_CHOICES)
        form.addRow("Notation:", box.bind_setting(self, "european", callback))
        tooltip = "Cut each group into runs of this many consecutive rows."
        form.addRow(
            create_check_box(
                self, "in_blocks", "In blocks of:", tooltip, self._on_grouping_changed
            ),
            create_spin_box(self, "block", _ROW_COUNT_RANGE, tooltip, callback),
        )
        tooltip = "A group with fewer rows is left out."
        form.addRow(
            "Least rows:", create_spin_box(self, "least_rows", _ROW_COUNT_RANGE, tooltip, callback)
        )
        tooltip = (
            "Models are then checked on other subjects or later periods than they learned from."
        )
        form.addRow(
            create_check_box(self, "marks", "Mark the subject and the time", tooltip, callback)
        )

    def _add_value_controls(self) -> None:
        callback = self._on_settings_changed
        form = create_form_box(self.controlArea, "Each group's values")
        box = ValueComboBox(
            "In long format, one column names what each row measures, such as a lab test. Each "
            "name then gets its own interval."
        )
        form.addRow(
            "Long format:", box.bind_setting(self, "long_names", self._on_long_names_changed)
        )
        box = ValueComboBox("The column that holds the values of all those measures.")
        form.addRow(
            "Values in:", box.bind_setting(self, "long_values", self._on_long_values_changed)
        )
        box = ValueComboBox(
            "The rows that the features come from. If a group's size predicts the target, equally "
            "many rows keep noise from seeming to predict it."
        )
        form.addRow("Rows used:", box.bind_setting(self, "last_rows", callback))
        box = ValueComboBox("What a group's numbers become.", _BOUNDS_CHOICES, 18)
        form.addRow("Numbers:", box.bind_setting(self, "bounds", callback))
        self._percentiles_field = QWidget()
        percentiles_layout = QHBoxLayout(self._percentiles_field)
        percentiles_layout.setContentsMargins(0, 0, 0, 0)
        for setting in "lower", "upper":
            tooltip = f"The percentile that is the {setting} bound."
            percentiles_layout.addWidget(
                create_spin_box(self, setting, (0, 100, 1), tooltip, callback, decimals=1)
            )
        form.addRow("Percentiles:", self._percentiles_field)
        tooltip = "How many deviations, or errors, the interval reaches to each side."
        form.addRow(
            "Times:", create_spin_box(self, "factor", (0, 100, 0.5), tooltip, callback, decimals=2)
        )
        box = ValueComboBox("What a group's categories become.", _CATEGORIES_CHOICES)
        form.addRow("Categories:", box.bind_setting(self, "categories", callback))
        form.addRow(create_outlier_check_box(self, callback))

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        """Convert stored settings to the current version, in place."""
        # Release 0.3.0 set these three values on loading an older workflow. No control could set
        # this `target_by`; without it, the other two may be the user's choice and are kept.
        if (version or 0) < 4 and settings.get("target_by") == "class or range":
            settings.update(target_by="auto", marks=True)
            if settings.get("long_names") == "":
                settings["long_names"] = None

    def sizeHint(self) -> QSize:
        """Return the initial window size."""
        return QSize(1100, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input, and aggregate it."""
        self._get_source = None if data is None else lru_cache(1)(partial(AggregationSource, data))
        self.on_partial_result(None)
        self.commit.now()

    def _update_control_states(self) -> None:
        """Show or enable only the controls that apply to the settings and the data."""
        controls, choices = self.controls, self._choices
        target = self._result.target if self._result else None
        long_columns = self._result.long_columns if self._result else None
        has_event = bool(self.event_class or (target and target.method == "ever"))
        has_date_key = bool(
            choices and choices.source.date_columns.keys() & self._get_checked_key_names()
        )
        controls.block.setEnabled(self.in_blocks)
        set_form_row_visible(controls.target_by, bool(choices and choices.target_methods))
        set_form_row_visible(controls.event_class, has_event)
        set_form_row_visible(controls.period, has_date_key)
        set_form_row_visible(controls.long_values, bool(long_columns or self.long_names))
        set_form_row_visible(controls.factor, self.bounds in ("deviation", "error"))
        set_form_row_visible(self._percentiles_field, self.bounds == "percentiles")

    def _get_checked_key_names(self) -> list[str]:
        items = map(self.key_list.item, range(self.key_list.count()))
        return [item.text() for item in items if item.checkState() == Qt.Checked]

    def _on_grouping_changed(self) -> None:
        """Store the checked keys in `by`, which turns off the inference of the grouping."""
        if self._choices is not None:
            self.by = self._get_checked_key_names()
        self._on_settings_changed()

    def _on_target_changed(self) -> None:
        self.target_by, self.event_class = "auto", None
        self._on_settings_changed()

    def _on_event_changed(self) -> None:
        self.target_by = "ever"
        self._on_settings_changed()

    def _on_long_names_changed(self) -> None:
        """Set `long_values` to the displayed column, or else to the last eligible numeric one."""
        if self._choices and self.long_names:
            candidates = [
                self.controls.long_values.value(),
                *reversed(self._choices.source.numeric_column_names),
            ]
            excluded_names = (None, self.long_names, self._choices.options.target)
            self.long_values = next((name for name in candidates if name not in excluded_names), "")
        self._on_settings_changed()

    def _on_long_values_changed(self) -> None:
        """Store the name column in use too, because `long_values` is ignored without it."""
        if self._result and self._result.long_columns:
            self.long_names = self._result.long_columns[0]
        self._on_settings_changed()

    def remove_column_settings(self, names: list[str]) -> None:
        """Remove the columns `names` from the settings. An emptied setting is inferred again."""
        if self.by:
            self.by = [name for name in self.by if name not in names] or None
        if self.target in names:
            self.target, self.target_by, self.event_class = None, "auto", None
        if self.long_names in names or self.long_values in names:
            self.long_names = self.long_values = None
        self._choices = None  # the next job fills the key list again
        self._on_settings_changed()

    def _on_settings_changed(self) -> None:
        self._update_control_states()
        self.cancel_stale_job()
        self.commit.deferred()

    def _build_requested_options(self) -> AggregationOptions:
        percentiles = {"extremes": (0, 100), "percentiles": tuple(sorted((self.lower, self.upper)))}
        arguments: dict[str, Any] = {
            "by": self.by or (),
            "period": self.period,
            "block": self.block if self.in_blocks else None,
            "bounds": percentiles.get(self.bounds, self.bounds),
            "factor": self.factor,
            "categories": self.categories,
            "target": self.target,
            "target_by": self.target_by,
            "event": self.event_class,
            "least_rows": self.least_rows,
            "last_rows": self.last_rows,
            "marks": self.marks,
            "outliers": "missing" if self.drop_outliers else "keep",
        }
        if self.long_names is not None:
            arguments["long"] = (self.long_names, self.long_values) if self.long_names else None
        return AggregationOptions(**arguments)

    @gui.deferred
    def commit(self) -> None:
        """Start a job that aggregates the input with the current settings."""
        if (get_source := self._get_source) is None:
            self.cancel_and_clear()
            return
        requested_options, european = self._build_requested_options(), self.european
        has_explicit_keys = self.by is not None

        def build_view_model(callback: TaskProgressCallback) -> AggregationViewModel:
            with progress_scope(0.4):
                source = get_source(european)
            choices = AggregationChoices.from_source(source, requested_options, has_explicit_keys)
            callback.set_partial_result(choices)
            if choices.missing_names:
                raise MissingColumnsError(choices.missing_names)
            with progress_scope(0.9):
                result = build_aggregate_table(source, choices.options)
            problem_rows = build_problem_table(source.raw_table, result.reports)
            return choices, result, _build_view_columns(result, choices.options), problem_rows

        self.start_job(build_view_model)

    def on_partial_result(self, choices: AggregationChoices | None) -> None:
        """Fill the controls early, so that they are usable if the rest of the job fails."""
        has_new_input = choices is None or self._choices is None
        self._choices = choices
        if has_new_input:
            self._populate_column_lists(choices)
        self._set_result(None)
        if choices:
            self.controls.target.set_value(choices.options.target)
            if self.by is None:
                self.period = choices.options.period or self.period
                # The check box's callback would store the inferred keys in `by`.
                self.controls.in_blocks.blockSignals(True)
                self.in_blocks = choices.options.block is not None
                self.controls.in_blocks.blockSignals(False)
        self._update_control_states()

    def _populate_column_lists(self, choices: AggregationChoices | None) -> None:
        self.key_list.clear()
        if choices:
            for name in choices.source.columns:
                item = QListWidgetItem(name)
                item.setCheckState(Qt.Checked if name in choices.options.by else Qt.Unchecked)
                self.key_list.addItem(item)
        names = choices.target_candidates if choices else []
        self.controls.target.set_names(names, {"": ("(none)", "")})
        self.controls.long_values.set_names(names)

    def _set_result(self, result: AggregationResult | None) -> None:
        """Store `result`, and update the controls that show what it detected."""
        self._result = result
        self._populate_target_boxes()
        self._populate_long_format_boxes()
        self._populate_row_limit_box()
        self._update_control_states()

    def _populate_row_limit_box(self) -> None:
        detect_label = "Detect"
        if self._result and self.last_rows == "auto":
            detect_label += f" ({_format_row_limit(self._result.row_limit).lower()})"
        items = {limit: (_format_row_limit(limit), "") for limit in (None, *ROW_LIMITS)}
        self.controls.last_rows.set_choices({"auto": (detect_label, ""), **items})
        self.controls.last_rows.set_value(self.last_rows)

    def _populate_target_boxes(self) -> None:
        controls, choices = self.controls, self._choices
        target = self._result.target if self._result else None
        selected_method = choices.options.target_by if choices else "auto"
        detect_label = "Detect"
        if target and selected_method == "auto":
            detect_label += f" ({_TARGET_METHOD_CHOICES[target.method][0].lower()})"
        methods = choices.target_methods if choices else ()
        method_items = {method: _TARGET_METHOD_CHOICES[method] for method in methods}
        controls.target_by.set_choices({"auto": (detect_label, ""), **method_items})
        controls.target_by.set_value(selected_method)
        default_item = {None: ("Any but the usual class", "")}
        controls.event_class.set_names(target.classes if target else (), default_item)
        controls.event_class.set_value(self.event_class)

    def _populate_long_format_boxes(self) -> None:
        controls, choices = self.controls, self._choices
        long_columns = self._result.long_columns if self._result else None
        is_detected = choices is None or choices.options.long == "auto"
        long_names = long_columns[0] if long_columns and self.long_names else self.long_names
        detect_label = "Detect"
        if self._result and is_detected:
            detect_label += f" (by {long_columns[0]})" if long_columns else " (no)"
        items = {None: (detect_label, ""), "": ("No", "Each measure has its own column.")}
        items |= {name: (f"By {name}", "") for name in (choices.source.columns if choices else ())}
        controls.long_names.set_choices(items)
        controls.long_names.set_value(None if is_detected else long_names)
        controls.long_values.set_value(long_columns[1] if long_columns else self.long_values)

    def on_done(self, view_model: AggregationViewModel | None) -> None:
        """Show and send the aggregated table."""
        self.Warning.clear()
        self.Information.clear()
        self._set_result(view_model[1] if view_model else None)
        if view_model is None:
            self.summary_label.setText("")
            self.table.set_columns([])
            self.Outputs.data.send(None)
            self.Outputs.problem_rows.send(None)
            return
        choices, result, columns, problem_rows = view_model
        self.summary_label.setText(_format_summary(choices.source, result))
        self.table.set_columns(columns, np.arange(len(result.table)))
        self._show_messages(result)
        self.Outputs.data.send(result.table)
        self.Outputs.problem_rows.send(problem_rows)

    def _show_messages(self, result: AggregationResult) -> None:
        self.Information.detected_options(
            " ".join(result.detection_messages), shown=bool(result.detection_messages)
        )
        self.Warning.needs_review(" ".join(result.warnings), shown=bool(result.warnings))
        self.Information.dropped_columns(
            result.dropped_columns_message, shown=bool(result.dropped_columns_message)
        )

    def clear_results(self) -> None:
        """Clear the views and the output."""
        self.on_done(None)

    def send_report(self) -> None:
        """Report the summary, the warnings, the features, the group sizes and the settings."""
        if self._choices is None or self._result is None:
            return
        options, result, summary = self._choices.options, self._result, self.summary_label.text()
        feature_names = [
            attribute.name for attribute in build_schema(result.table.domain).attributes
        ]
        group_sizes = result.table.get_column(result.size_name)
        notes = [
            f"The smallest group has {format_count(int(group_sizes.min()), 'row')}, and the "
            f"largest {group_sizes.max():,.0f}.",
            *(message for message in result.detection_messages if message not in summary),
            result.dropped_columns_message,
        ]
        report_summary(self, summary)
        self.report_messages(result.warnings)
        self.report_text_items("", [("Features", format_attribute_names(feature_names))])
        report_method_notes(self, notes)

        grouping_parts = list(options.by)
        if options.period:
            grouping_parts.append(f"by {options.period}")
        if options.block:
            grouping_parts.append(f"blocks of {options.block} rows")
        items = [
            ("Target", options.target or "none"),
            ("Groups", ", ".join(grouping_parts) or "all rows together"),
            ("Numbers", _format_bounds_method(options)),
            ("Categories", _CATEGORIES_CHOICES[options.categories][0]),
            ("Least rows", options.least_rows),
            ("Outliers", "Made missing" if options.outliers == "missing" else "Kept"),
            ("Rows used", _format_row_limit(result.row_limit)),
        ]
        self.report_text_items("Settings", items)


def _format_row_limit(row_limit: int | None) -> str:
    return "All" if row_limit is None else f"Last {row_limit:,}"


def _format_bounds_method(options: AggregationOptions) -> str:
    """Return the label of `options.bounds`, with its factor or its percentiles."""
    if isinstance(options.bounds, str):
        return f"{_BOUNDS_CHOICES[options.bounds][0]} × {options.factor:g}"
    lower, upper = options.bounds
    if (lower, upper) == (0, 100):
        return _BOUNDS_CHOICES["extremes"][0]
    return f"{_BOUNDS_CHOICES['percentiles'][0]}: {lower:g} and {upper:g}"


def _build_view_columns(result: AggregationResult, options: AggregationOptions) -> list[ViewColumn]:
    """Return the view columns of an aggregated table, without the keys: the label has them."""
    table, domain = result.table, result.table.domain
    metas = [meta for meta in domain.metas if meta.name not in options.by]
    variables = [metas[0], domain[result.size_name], *domain.class_vars, *domain.attributes, *metas]
    return build_table_columns(table, list(dict.fromkeys(variables)))


def _format_summary(source: AggregationSource, result: AggregationResult) -> str:
    """Return the row and group counts, the output's subject and time, and its target."""
    rows_text = format_count(len(source.raw_table.table), "row")
    groups_text = format_count(len(result.table), "group")
    panel_variables = vars(find_panel_variables(result.table.domain))
    messages = [f"From {rows_text} to {groups_text}."]
    messages += [
        f"The {role} is '{variable.name}'."
        for role, variable in panel_variables.items()
        if variable
    ]
    if result.target:
        messages.append(result.target.message)
    return " ".join(messages)


if __name__ == "__main__":
    WidgetPreview(OWAggregateIntervals).run(Table("heart_disease"))
