"""The Interval Summary widget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, QSize
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QTableView, QTabWidget
from Orange.data import Table, Variable
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.errors import WEIGHTS_IGNORED_MESSAGE
from ..core.limits import MAX_CORRELATION_ATTRIBUTES
from ..core.messages import conjugate_verb, format_count
from ..core.progress import progress_scope
from ..data.table.arrays import check_numeric_dataset
from ..data.table.formatting import ValueFormatter, format_interval
from ..data.table.targets import list_categorical_names
from ..matching.columns import ColumnRegistry
from ..matching.criteria import ParsedCriterion
from ..summary import (
    ALL_ROWS_LABEL,
    CensoredStatistics,
    TableSummary,
    compute_filter_mask,
    concatenate_statistics,
)
from .utils.base import load_example_data
from .utils.chart import BLUE, GRAY
from .utils.controls import ValueComboBox, create_check_box, create_form_box, create_label
from .utils.criteria_widget import CriteriaWidget
from .utils.report_sections import report_method_notes, report_summary
from .utils.table_columns import (
    ViewColumn,
    build_signed_bar_column,
    build_table_columns,
    compute_bar_rect,
)
from .utils.table_view import LazyTableView

# Formatting more cells than this takes seconds, so it is done only on request.
_MAX_AUTO_TEXT_CELL_COUNT = 300_000
_TEXT_CELLS_LABEL = "Send Text Cells, though it is slow"
_TAB_TOOLTIPS = {
    "Rows": "Click a column's name to sort by the intervals' centres.",
    "Statistics": "Of the rows that match the filters.",
    "Correlations": "Of the rows that match the filters, the strongest first.",
}
_MAX_REPORTED_ROW_COUNT = 30
# The relation names that settings version 1 stored, and their current names.
_VERSION_1_RELATIONS = {
    "contains": "covers",
    "overlaps": "overlaps",
    "lies within": "stays within",
    "entirely above": "is entirely above",
    "entirely below": "is entirely below",
}
_SIGNIFICANCE_NOTE = (
    "A correlation could be chance unless unrelated columns would give one so strong, among all "
    "these pairs, in fewer than 1 of 100 tables. Copies of a row, and rows of one marked subject "
    "or of neighbouring periods, count only for what they add."
)
_MAX_PAIR_COUNT = 5000


def build_statistics_columns(
    summary: TableSummary,
    group_statistics: dict[str, CensoredStatistics],
    group_variable: Variable | None,
) -> list[ViewColumn]:
    """Return the view columns; each attribute has a row for all data, then one for each group."""
    group_names, group_count = list(group_statistics), len(group_statistics)
    statistics = concatenate_statistics(group_statistics)
    variables = [summary.variables[name] for name in summary.names for _ in group_names]
    value_colors = (
        zip(group_variable.values, group_variable.colors.tolist(), strict=False)
        if group_variable
        else ()
    )
    colors = {name: QColor(*color) for name, color in value_colors} | {
        ALL_ROWS_LABEL: GRAY if group_count > 1 else BLUE
    }

    def format_mean(row: int) -> str:
        lo, hi = statistics.mean_lower[row], statistics.mean_upper[row]
        return format_interval(variables[row], lo, hi, rounded=True)

    def format_extremes(row: int) -> str:
        variable, minimum, maximum = (
            variables[row],
            statistics.minimum[row],
            statistics.maximum[row],
        )
        is_left_censored, is_right_censored = (
            statistics.is_left_censored[row],
            statistics.is_right_censored[row],
        )
        if is_left_censored and is_right_censored:
            return "open at both ends"
        if is_left_censored:
            return f"open below, up to {format_interval(variable, maximum, maximum)}"
        if is_right_censored:
            return f"from {format_interval(variable, minimum, minimum)}, open above"
        return format_interval(variable, minimum, maximum)

    def build_spread_column(title: str, values: np.ndarray, tooltip: str) -> ViewColumn:
        def format_spread(row: int) -> str:
            return ValueFormatter(variables[row]).format_difference(values[row])

        return ViewColumn(title, format_spread, values, True, tooltip)

    def paint_ranges(painter: QPainter, area: QRectF, row: int) -> None:
        minimum, maximum = (
            end[row - row % group_count] for end in (statistics.minimum, statistics.maximum)
        )
        color = colors.get(group_names[row % group_count], GRAY)
        bars = (
            ((statistics.minimum, statistics.maximum), 0.15),
            ((statistics.mean_lower, statistics.mean_upper), 1),
        )
        for ends, height in bars:
            positions = [(end[row] - minimum) / (maximum - minimum or 1) for end in ends]
            if np.isfinite(positions).all():
                painter.fillRect(compute_bar_rect(area, positions[0], positions[1], height), color)

    rows = np.arange(len(variables))
    label_columns = [ViewColumn("Attribute", lambda row: summary.names[row // group_count])]
    if group_count > 1:
        label_columns.append(
            ViewColumn(
                summary.get_group_title(group_variable),
                lambda row: group_names[row % group_count],
                rows % group_count,
            )
        )
    return [
        *label_columns,
        ViewColumn(
            "Picture",
            format_mean,
            rows,
            tooltip="The mean interval, within the extremes.",
            paint_cell=paint_ranges,
        ),
        ViewColumn(
            "Mean interval", format_mean, statistics.mean, True, "The mean lower and upper bound."
        ),
        build_spread_column(
            "Deviation",
            statistics.standard_deviation,
            "How far values lie from the mean, within and between rows.",
        ),
        ViewColumn(
            "Extremes",
            format_extremes,
            np.where(statistics.is_right_censored, np.inf, statistics.maximum),
            True,
            "The least and greatest bound.",
        ),
        build_spread_column(
            "Typical width",
            statistics.median_width,
            "Half of the intervals are narrower than this.",
        ),
        ViewColumn.from_values(
            "Missing", statistics.missing_count, "{:,.0f}", "How many cells have no value."
        ),
    ]


def build_correlation_columns(summary: TableSummary) -> tuple[list[ViewColumn], int]:
    """Return the view columns and the row count, with significant and strong pairs first."""
    first, second = np.triu_indices(len(summary.names), 1)
    magnitudes = np.abs(summary.correlations[first, second])
    order = np.lexsort((-magnitudes, ~summary.is_significant[first, second]))[:_MAX_PAIR_COUNT]
    first, second = first[order], second[order]
    values, is_significant = (
        summary.correlations[first, second],
        summary.is_significant[first, second],
    )

    def format_significance(row: int) -> str:
        return "" if is_significant[row] or np.isnan(values[row]) else "could be chance"

    tooltip = "Among so many pairs and so few independent rows, chance alone can give this much."
    return [
        ViewColumn("Attribute", lambda row: summary.names[first[row]]),
        ViewColumn("With", lambda row: summary.names[second[row]]),
        ViewColumn.from_values("Correlation", values, "{:+.2f}", "Between the intervals' centres."),
        build_signed_bar_column(np.where(is_significant, values, np.nan)),
        ViewColumn("Remark", format_significance, is_significant, tooltip=tooltip),
    ], len(order)


def summarize_correlations(summary: TableSummary) -> str:
    """Return a message that names the strongest significant correlation."""
    if len(summary.names) < 2:
        return ""
    magnitudes = np.where(np.triu(summary.is_significant, 1), np.abs(summary.correlations), 0)
    if not magnitudes.any():
        return "No correlation is stronger than chance could give."
    first, second = np.unravel_index(magnitudes.argmax(), magnitudes.shape)
    return (
        f"Of the correlations that chance cannot explain, the strongest is that of "
        f"'{summary.names[first]}' with '{summary.names[second]}': "
        f"{summary.correlations[first, second]:+.2f}."
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryViewModel:
    """The results to display and send, which are computed off the GUI thread."""

    filter_message: str = ""
    """The number of matching rows, with the parsed filters."""
    matching: Table | None = None
    unmatched: Table | None = None
    annotated: Table | None = None
    tabs: Sequence[tuple[list[ViewColumn], int]] = ()
    statistics: Table | None = None
    correlations: Table | None = None
    correlation_message: str = ""
    imputation_message: str = ""
    text_cells: Table | None = None
    is_large: bool = False


def _filter_rows(registry: ColumnRegistry, criteria: list[ParsedCriterion]) -> SummaryViewModel:
    """Apply the criteria that have an operand."""
    data, criteria = (
        registry.data,
        [criterion for criterion in criteria if criterion.operand is not None],
    )
    is_matching = compute_filter_mask(registry, criteria)
    message = f"There {conjugate_verb('are', len(data))} {format_count(len(data), 'row')}."
    if criteria:
        verb, filters = conjugate_verb("match", is_matching.sum()), "; ".join(map(str, criteria))
        message = f"{is_matching.sum():,} of {format_count(len(data), 'row')} {verb}: {filters}."
    return SummaryViewModel(
        filter_message=message,
        matching=data if is_matching.all() else data[is_matching] if is_matching.any() else None,
        unmatched=None if is_matching.all() else data[~is_matching],
        annotated=create_annotated_table(data, np.flatnonzero(is_matching)),
    )


def _summarize_table(
    registry: ColumnRegistry,
    criteria: list[ParsedCriterion],
    group_name: str | None,
    formats_all_cells: bool,
) -> SummaryViewModel:
    check_numeric_dataset(registry.dataset)
    view_model = _filter_rows(registry, criteria)
    if (data := view_model.matching) is None:
        return view_model
    summary, domain = TableSummary(data), data.domain
    group_variable = None
    if group_name is not None:
        group_variable = summary.get_group_variable(group_name) if group_name else summary.class_var
    with progress_scope(0.1):
        row_columns = build_table_columns(
            data, domain.metas + domain.class_vars + domain.attributes
        )
    with progress_scope(0.4):
        group_statistics = summary.compute_group_statistics(group_variable)
    statistics = summary.build_statistics_table(group_statistics, group_variable)
    has_correlations, is_large = (
        len(summary.names) <= MAX_CORRELATION_ATTRIBUTES,
        summary.dataset.lo.size > _MAX_AUTO_TEXT_CELL_COUNT,
    )
    with progress_scope(0.4):
        correlation_tab = build_correlation_columns(summary) if has_correlations else ([], 0)
    statistics_tab = (
        build_statistics_columns(summary, group_statistics, group_variable),
        len(statistics),
    )
    return replace(
        view_model,
        tabs=[(row_columns, len(data)), statistics_tab, correlation_tab],
        statistics=statistics,
        correlations=summary.build_correlations_table() if has_correlations else None,
        correlation_message=summarize_correlations(summary) if has_correlations else "",
        imputation_message=summary.imputation_message,
        text_cells=summary.text_table if formats_all_cells or not is_large else None,
        is_large=is_large,
    )


class OWIntervalSummary(CriteriaWidget):
    """Row filters, descriptive statistics and correlations of intervals."""

    name = "Interval Summary"
    description = "Browse and filter intervals, and see their statistics and correlations."
    icon = "icons/IntervalSummary.svg"
    priority = 30
    keywords = "statistics, describe, correlation, filter, select rows, table, export, interval"
    settings_version = 2

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        matching_rows = Output("Matching Data", Table, default=True, replaces=["Matching Rows"])
        unmatched_rows = Output("Unmatched Data", Table)
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)
        text_cells = Output("Text Cells", Table)
        statistics = Output("Statistics", Table, explicit=True)
        correlations = Output("Correlations", Table, explicit=True)

    class Warning(OWWidget.Warning):
        weights = Msg(WEIGHTS_IGNORED_MESSAGE)

    class Information(OWWidget.Information):
        imputed_bounds = Msg("{}")
        too_wide = Msg(f"Correlations take at most {MAX_CORRELATION_ATTRIBUTES:,} attributes.")
        no_text = Msg(f"So large a table has no Text Cells until you tick '{_TEXT_CELLS_LABEL}'.")

    group_by: str | None = Setting("", schema_only=True)
    """A category's name; empty for the class, if there is one; None for no groups."""
    always_text: bool = Setting(False)

    def __init__(self) -> None:
        super().__init__("Keep the rows where", supports_ranking=False)
        self._view_model = SummaryViewModel()
        self.count = create_label()
        self.criteria_box.layout().addWidget(self.count)
        form = create_form_box(self.controlArea, "Options")
        group_combo = ValueComboBox("Follow each attribute's statistics with those of each group.")
        form.addRow(
            "Statistics by:", group_combo.bind_setting(self, "group_by", self.settings_changed)
        )
        tooltip = "Spelling every interval of a large table takes seconds."
        form.addRow(
            create_check_box(self, "always_text", _TEXT_CELLS_LABEL, tooltip, self.settings_changed)
        )
        self.controls.always_text.hide()
        self.tabs = QTabWidget()
        self.tables = {
            title: LazyTableView(tooltip, QTableView.NoSelection)
            for title, tooltip in _TAB_TOOLTIPS.items()
        }
        for title, table in self.tables.items():
            table.horizontalHeader().setStretchLastSection(False)
            self.tabs.addTab(table, title)
        self.mainArea.layout().addWidget(self.tabs)
        self.resize_to_size_hint()

    def sizeHint(self) -> QSize:
        return QSize(1200, 580)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.Warning.weights(shown=data is not None and data.has_weights())
        self.set_source_table(data)
        names = list_categorical_names(data.domain) if data is not None else []
        choices: dict[str | None, tuple[str, str]] = {None: ("(Nothing)", "")}
        if data is not None and data.domain.has_discrete_class:
            choices[""] = data.domain.class_var.name, ""
            names = [name for name in names if name != data.domain.class_var.name]
        group_combo = self.controls.group_by
        group_combo.set_names(names, choices)
        # `group_by` is not overwritten, so it applies again to later data that has the column.
        available = (name for name in (self.group_by, "", None) if name in [*choices, *names])
        group_combo.set_value(next(available))

    def create_job(self) -> Callable[[ColumnRegistry, list[ParsedCriterion]], SummaryViewModel]:
        return partial(
            _summarize_table,
            group_name=self.controls.group_by.value(),
            formats_all_cells=self.always_text,
        )

    def on_done(self, result: SummaryViewModel | None) -> None:
        self._view_model = view_model = result or SummaryViewModel()
        for index, table in enumerate(self.tables.values()):
            columns, row_count = view_model.tabs[index] if view_model.tabs else ([], 0)
            table.set_columns(columns, np.arange(row_count))
        self.count.setText(view_model.filter_message)
        self.controls.always_text.setVisible(view_model.is_large)
        self.Information.imputed_bounds(
            view_model.imputation_message, shown=bool(view_model.imputation_message)
        )
        self.Information.too_wide(shown=bool(view_model.tabs) and view_model.correlations is None)
        self.Information.no_text(shown=bool(view_model.tabs) and view_model.text_cells is None)
        self.Outputs.matching_rows.send(view_model.matching)
        self.Outputs.unmatched_rows.send(view_model.unmatched)
        self.Outputs.annotated_data.send(view_model.annotated)
        self.Outputs.text_cells.send(view_model.text_cells)
        self.Outputs.statistics.send(view_model.statistics)
        self.Outputs.correlations.send(view_model.correlations)

    def send_report(self) -> None:
        report_summary(
            self,
            f"{self._view_model.filter_message} {self._view_model.correlation_message}".strip(),
        )
        header, *rows = self.tables["Statistics"].to_text_rows()
        if len(rows) > _MAX_REPORTED_ROW_COUNT and (
            overall_rows := [row for row in rows if row[1] == ALL_ROWS_LABEL]
        ):
            title = "Statistics of all rows (the widget has those of each group)"
            self.report_text_table(title, [header, *overall_rows[:_MAX_REPORTED_ROW_COUNT]])
        else:
            self.report_table_view("Statistics", self.tables["Statistics"], _MAX_REPORTED_ROW_COUNT)
        self.report_messages([self._view_model.imputation_message])
        self.report_table_view("Correlations", self.tables["Correlations"], 10)
        if self._view_model.correlation_message:
            report_method_notes(self, [_SIGNIFICANCE_NOTE])
        if self._view_model.tabs:
            group_combo = self.controls.group_by
            group_label = "nothing" if group_combo.value() is None else group_combo.currentText()
            self.report_text_items("Settings", [("Statistics by", group_label)])

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if (version or 0) < 2:
            settings["group_by"] = "" if settings.pop("by_class", True) else None
            settings["criteria"] = [
                (name, _VERSION_1_RELATIONS[relation], _join_bounds(*ends), 1.0, False)
                for name, relation, *ends in settings.pop("filters", ())
            ]


def _join_bounds(*ends: str) -> str:
    """Join the two bounds that settings version 1 stored separately."""
    return " to ".join(end.strip() for end in ends if end.strip())


if __name__ == "__main__":
    WidgetPreview(OWIntervalSummary).run(load_example_data())
