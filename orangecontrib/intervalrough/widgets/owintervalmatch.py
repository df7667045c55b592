"""The Interval Match widget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QGraphicsScene, QSplitter, QTableView, QTabWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..data.table.row_labels import create_row_labeler
from ..matching.api import DEFAULT_MATCH_COUNT, MatchResult
from ..matching.columns import ColumnRegistry
from ..matching.criteria import ParsedCriterion
from .match.criteria_chart import MAX_CHART_ROW_COUNT, CriteriaChart
from .match.table_columns import build_case_columns, build_ranking_columns
from .utils.base import load_example_data
from .utils.controls import create_form_box, create_label, create_spin_box
from .utils.criteria_widget import CriteriaWidget
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_selection import SavedSelectionMixin
from .utils.table_columns import ViewColumn
from .utils.table_view import LazyTableView

_MAX_REPORTED_MATCH_COUNT = 30
_METHOD_NOTE = (
    "Each criterion gives a row 1 if it is met in full, and less the further the row misses it, "
    "measured against the spread of that column. The fit is the weighted geometric mean of these. "
    "An unknown value never counts as met, and rows that miss a must go last."
)


@dataclass(frozen=True, eq=False)
class MatchViewModel:
    """The results to display, which are computed off the GUI thread."""

    matches: MatchResult
    summary_messages: list[str]
    row_columns: list[ViewColumn]
    case_columns: list[ViewColumn]
    ranked: Table
    for_cases: Table | None

    @classmethod
    def from_result(cls, matches: MatchResult) -> "MatchViewModel":
        columns = build_ranking_columns(matches), build_case_columns(matches)
        return cls(matches, matches.summary_messages, *columns, matches.ranked, matches.for_cases)


class OWIntervalMatch(CriteriaWidget, SavedSelectionMixin):
    """Multicriteria ranking of rows, optionally for each row of a table of cases."""

    name = "Interval Match"
    description = "Rank rows by how well they fit your criteria, and see what just misses."
    icon = "icons/IntervalMatch.svg"
    priority = 35
    keywords = "look up, search, choose, rank, suitability, reference range, filter, interval"
    graph_name = "figure"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table, default=True)
        cases = Input("Cases", Table)

    class Outputs:
        ranked_data = Output("Ranked Data", Table, default=True)
        selected_data = Output("Selected Data", Table)
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)
        case_matches = Output("Case Matches", Table)

    class Warning(OWWidget.Warning):
        cases = Msg("{}")

    best: int = Setting(DEFAULT_MATCH_COUNT)

    def __init__(self) -> None:
        super().__init__("Criteria", supports_ranking=True)
        self._cases: Table | None = None
        self._view_model: MatchViewModel | None = None
        self.setup_saved_selection()
        form = create_form_box(self.controlArea, "Cases")
        tooltip = "How many of its best rows each case gets."
        count_spin = create_spin_box(self, "best", (1, 100, 1), tooltip, self.settings_changed)
        form.addRow("Rows for each case:", count_spin)
        form.addRow(create_label("Leave a value empty to take it from each case."))
        self._cases_box = form.parentWidget()

        self.headline, self.chart = create_label(bold=True), CriteriaChart()
        self.table = LazyTableView("Select rows to draw them and to send them.")
        self.table.rows_selected.connect(self._on_selection_changed)
        self.case_table = LazyTableView("Each case's best rows.", QTableView.NoSelection)
        self.table.max_column_width = self.case_table.max_column_width = 400
        self.table.setTextElideMode(Qt.ElideRight)
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        for view in self.chart, self.table:
            splitter.addWidget(view)
        self.chart.setMinimumHeight(235)
        splitter.setSizes([240, 300])
        self.resize_to_size_hint()
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tabs.addTab(splitter, "Rows")
        self.mainArea.layout().addWidget(self.headline)
        self.mainArea.layout().addWidget(self.tabs, 1)
        self._update_case_controls()

    def sizeHint(self) -> QSize:
        return QSize(1240, 640)

    @property
    def figure(self) -> QGraphicsScene:
        return self.chart.get_export_scene()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.reset_selection(data)
        self.set_source_table(data)

    @Inputs.cases
    def set_cases(self, cases: Table | None) -> None:
        self._cases = cases
        self._update_case_controls()

    def _update_case_controls(self) -> None:
        self._cases_box.setVisible(self._cases is not None)
        if self._cases is None:
            self.tabs.removeTab(1)
        elif self.tabs.count() == 1:
            self.tabs.setCurrentIndex(self.tabs.addTab(self.case_table, "Cases"))

    def create_job(self) -> Callable[[ColumnRegistry, list[ParsedCriterion]], MatchViewModel]:
        cases, match_count = self._cases, self.best
        return lambda registry, criteria: MatchViewModel.from_result(
            MatchResult(registry, criteria, cases, match_count)
        )

    def on_done(self, view_model: MatchViewModel | None) -> None:
        self._view_model, matches = view_model, view_model.matches if view_model else None
        if view_model is None or matches is None:
            self.headline.clear()
            for table in self.table, self.case_table:
                table.set_columns([])
        else:
            self.discard_saved_selection()
            self.headline.setText(
                " ".join(view_model.summary_messages) or "Add a criterion, and give its value."
            )
            self.table.set_columns(view_model.row_columns, matches.order, self.selection)
            self.case_table.set_columns(
                view_model.case_columns, np.arange(len(view_model.for_cases or ()))
            )
        notes = matches.notes if matches else []
        self.Warning.cases(" ".join(notes), shown=bool(notes))
        self.Outputs.ranked_data.send(view_model and view_model.ranked)
        self.Outputs.case_matches.send(view_model and view_model.for_cases)
        self._commit_selection()

    def _on_selection_changed(self) -> None:
        self.set_selection(sorted(self.table.selected_rows.tolist()))
        self._commit_selection()

    def _commit_selection(self) -> None:
        rows, selected, annotated = self.table.selected_rows, None, None
        if self._view_model is not None:
            scored_data = self._view_model.matches.scored_data
            selected = scored_data[rows] if len(rows) else None
            annotated = create_annotated_table(scored_data, rows)
        self._update_chart()
        self.Outputs.selected_data.send(selected)
        self.Outputs.annotated_data.send(annotated)

    def _update_chart(self) -> None:
        """Draw the selected rows, and the top rows up to `MAX_CHART_ROW_COUNT`."""
        matches = self._view_model.matches if self._view_model else None
        self.chart.setVisible(bool(matches and matches.ranking))
        if matches is None or matches.ranking is None:
            self.chart.set_rows((), np.arange(0), [])
            return
        order, selected = matches.order, self.table.selected_rows[:MAX_CHART_ROW_COUNT]
        top_rows = order[:MAX_CHART_ROW_COUNT][~np.isin(order[:MAX_CHART_ROW_COUNT], selected)]
        rows = order[np.isin(order, np.r_[selected, top_rows][:MAX_CHART_ROW_COUNT])]
        labels = [*map(create_row_labeler(matches.data), rows.tolist())]
        self.chart.set_rows(matches.ranking.evaluators, rows, labels)

    def send_report(self) -> None:
        if self._view_model is None or not self._view_model.summary_messages:
            return
        matches = self._view_model.matches
        settings: list[tuple[str, str]] = []
        report_summary(self, " ".join(self._view_model.summary_messages))
        if matches.ranking is not None:
            self.report_plot()
            score_columns = self._view_model.row_columns[:3]
            report_rows = [
                [column.format_cell(row) for column in score_columns]
                for row in self.chart.row_indices.tolist()
            ]
            self.report_text_table("", [[column.title for column in score_columns], *report_rows])
        self.report_table_view("Each case's best rows", self.case_table, _MAX_REPORTED_MATCH_COUNT)
        report_method_notes(self, [_METHOD_NOTE, *matches.notes])
        for criterion in (
            matches.case_matches.criteria if matches.case_matches else matches.criteria
        ):
            if criterion.is_complete or matches.case_matches:
                value = "" if criterion.is_complete else " the case's value"
                suffix = (
                    f", weight {criterion.weight:g}" * (criterion.weight != 1)
                    + ", a must" * criterion.is_required
                )
                settings.append((f"Criterion {len(settings) + 1}", f"{criterion}{value}{suffix}"))
        self.report_text_items("Settings", settings)


if __name__ == "__main__":
    WidgetPreview(OWIntervalMatch).run(load_example_data())
