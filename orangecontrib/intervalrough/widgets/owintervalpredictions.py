"""The Interval Predictions widget."""

from dataclasses import dataclass
from html import escape

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QGraphicsScene, QSplitter, QTabWidget, QVBoxLayout, QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..base import IntervalModel
from ..core.inspection.conformal import DEFAULT_COVERAGE_LEVEL
from ..core.messages import format_count
from ..core.progress import progress_scope
from ..explanation.explanation import Explanation
from ..explanation.row_explanation import RowExplanation
from ..explanation.tables import build_neighbors_table
from ..learners import IntervalKernelLearner
from .predictions.contribution_chart import ContributionChart
from .predictions.prediction_interval_chart import PredictionIntervalChart
from .predictions.view_model import (
    NOVELTY_COLUMN_TITLE,
    PredictionsViewModel,
    build_view_model,
    explain_predictions,
)
from .utils.base import (
    BackgroundWidget,
    TaskProgressCallback,
    format_error_message,
    load_example_data,
)
from .utils.controls import create_check_box, create_form_box, create_label, create_spin_box
from .utils.learner_widget import format_used_attributes_message
from .utils.report_sections import format_attribute_names, report_method_notes, report_summary
from .utils.saved_selection import SavedSelectionMixin
from .utils.table_view import LazyTableView

_NOVELTY_NOTE = (
    "A row should not be trusted if it is unlike the training rows, or lacks a value that matters."
)
_MAX_REPORTED_ROW_COUNT = 15
_EXPLANATION_TAB_INDEX, _INTERVAL_TAB_INDEX = 0, 1


@dataclass(frozen=True, eq=False)
class SelectionExplanation:
    """The explanation of the first selected row, and the neighbors of all selected rows."""

    row_explanation: RowExplanation
    neighbors: Table | None


def _explain_selection(view_model: PredictionsViewModel, rows: list[int]) -> SelectionExplanation:
    with progress_scope(0.5):
        neighbors = build_neighbors_table(view_model.explanation, rows, view_model.training_data)
    return SelectionExplanation(
        RowExplanation(view_model.explanation, rows[0] if rows else 0, view_model.training_data),
        neighbors,
    )


class OWIntervalPredictions(BackgroundWidget, SavedSelectionMixin):
    """Predictions with prediction intervals, novelty flags and explanations."""

    name = "Interval Predictions"
    description = "Predict new rows, see why, and be told which ones not to trust."
    icon = "icons/IntervalPredictions.svg"
    priority = 120
    keywords = "predict, explain, why, neighbours, contributions, outlier, interval, range"
    graph_name = "figure"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table, default=True)
        model = Input("Model", Model)
        training_data = Input("Training Data", Table)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        selected_data = Output("Selected Data", Table, replaces=["Selected Rows", "selected_rows"])
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)
        neighbours = Output("Neighbours", Table)
        evaluation_results = Output("Evaluation Results", Results)

    class Warning(OWWidget.Warning):
        unreadable = Msg("No prediction for {}. {}")
        other_training_data = Msg(
            "Training Data is not what the model learned from, and is not used."
        )
        no_prediction_interval = Msg("{}")
        no_explanation = Msg("The predictions stand, but this row could not be explained. {}")

    level: int = Setting(round(100 * DEFAULT_COVERAGE_LEVEL))
    only_unfamiliar: bool = Setting(False, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None
        self.training_data: Table | None = None
        self.view_model: PredictionsViewModel | None = None
        self.row_explanation: RowExplanation | None = None
        self.setup_saved_selection()
        self._add_controls()
        self._add_views()
        self.resize_to_size_hint()
        self._show_predictions()
        self._show_explanation()

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Result")
        self.summary, self.used_attributes_label = create_label(), create_label()
        tooltip = "List only the rows whose prediction should not be trusted."
        novel_only_box = create_check_box(
            self, "only_unfamiliar", "Only rows not to trust", tooltip, self._on_filter_changed
        )
        for control in self.summary, novel_only_box:
            box.layout().addWidget(control)
        form = create_form_box(self.controlArea, "Likely band")
        tooltip = "The share of new rows whose truth should lie in the band. More makes it wider."
        level_spin = create_spin_box(self, "level", (50, 99, 5), tooltip, self._on_level_changed)
        level_spin.setSuffix("% of rows")
        form.addRow("To hold for:", level_spin)
        self.band_box = level_spin.parentWidget()
        model_box = gui.vBox(self.controlArea, "Model")
        model_box.layout().addWidget(self.used_attributes_label)
        for control in box, model_box:  # word-wrapped labels would otherwise widen the control area
            control.setFixedWidth(260)
        gui.rubber(self.controlArea)

    def _add_views(self) -> None:
        self.table = LazyTableView("Select a row to see why it got its answer.")
        self.table.max_column_width = 380
        self.table.setTextElideMode(Qt.ElideRight)
        self.table.rows_selected.connect(self._on_selection_changed)
        self.heading, self.explanation_label = create_label(bold=True), create_label()
        self.chart, self.prediction_interval_chart = ContributionChart(), PredictionIntervalChart()
        explanation_page = QWidget()
        layout = QVBoxLayout(explanation_page)
        layout.addWidget(self.heading)
        layout.addWidget(self.explanation_label)
        layout.addWidget(self.chart, stretch=1)
        self.tabs = QTabWidget()
        self.tabs.addTab(explanation_page, "Why")
        self.tabs.addTab(self.prediction_interval_chart, "Likely bands")
        self.rules = LazyTableView(
            "The rules that the row meets.", wrapped_column=0, sortable=False
        )
        self.tabs.addTab(self.rules, "Rules")
        splitter = QSplitter(Qt.Vertical)
        splitter.addWidget(self.table)
        splitter.addWidget(self.tabs)
        splitter.setSizes([220, 420])
        self.mainArea.layout().addWidget(splitter)

    @property
    def figure(self) -> QGraphicsScene:
        return (
            self.prediction_interval_chart
            if self.tabs.currentIndex() == _INTERVAL_TAB_INDEX
            else self.chart
        ).get_export_scene()

    def sizeHint(self) -> QSize:
        return QSize(1160, 660)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.reset_selection(data)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    @Inputs.training_data
    def set_training_data(self, data: Table | None) -> None:
        self.training_data = data

    def handleNewSignals(self) -> None:
        self._predict(None)

    def _on_level_changed(self) -> None:
        self._predict(self.view_model.explanation if self.view_model else None)

    def _predict(self, cached_explanation: Explanation | None) -> None:
        model, data, training_data = self.model, self.data, self.training_data
        level, selection = self.level / 100, self.selection
        self.view_model = self.row_explanation = None
        self._show_predictions()
        self._show_explanation()
        if model is None or data is None:
            self.cancel_and_clear()
            return

        def predict_and_explain(task: TaskProgressCallback) -> SelectionExplanation:
            with progress_scope(0.5):
                explanation = cached_explanation or explain_predictions(model, data)
            with progress_scope(0.6):
                view_model = build_view_model(explanation, model, data, training_data, level)
            task.set_partial_result(view_model)
            return _explain_selection(view_model, selection)

        self.start_job(predict_and_explain)

    def _on_filter_changed(self) -> None:
        self._show_predictions()
        self._on_selection_changed()

    def _on_selection_changed(self) -> None:
        if (view_model := self.view_model) is not None:
            rows = self.table.selected_rows.tolist()
            self.set_selection(rows)
            self._send_selection()
            self.start_job(lambda _: _explain_selection(view_model, rows))

    def on_partial_result(self, view_model: PredictionsViewModel | None) -> None:
        """Show the predictions before the explanation, which is slow for a wide table."""
        self.view_model = view_model
        if view_model is not None:
            self.discard_saved_selection()
        self._show_predictions()
        self.Outputs.predictions.send(view_model and view_model.table)
        self.Outputs.evaluation_results.send(view_model and view_model.results)
        self._send_selection()

    def _send_selection(self) -> None:
        selected = annotated = None
        if self.view_model is not None:
            selected, annotated = self.view_model.build_selection_tables(self.selection)
        self.Outputs.selected_data.send(selected)
        self.Outputs.annotated_data.send(annotated)

    def on_done(self, result: SelectionExplanation | None) -> None:
        self.row_explanation = result.row_explanation if result else None
        self._show_explanation()
        self.Outputs.neighbours.send(result and result.neighbors)

    def on_exception(self, ex: Exception) -> None:
        if self.view_model is None:
            super().on_exception(ex)
        else:
            self.on_done(None)
            self.Warning.no_explanation(format_error_message(ex))

    def clear_results(self) -> None:
        self.on_partial_result(None)
        self.on_done(None)

    def _format_summary_messages(self, view_model: PredictionsViewModel) -> list[str]:
        explanation = view_model.explanation
        rows_text = format_count(int(explanation.predicted.has_prediction.sum()), "row")
        novel_count = int(explanation.unfamiliar.sum())
        summary = f"'{explanation.target_name}' is predicted for {rows_text}."
        if len(view_model.table) == 1 and explanation.predicted.has_prediction[0]:
            name, prediction_text = (column.format_cell(0) for column in view_model.columns[:2])
            summary = (
                f"For {name}, '{explanation.target_name}' is predicted to be {prediction_text}."
            )
        if novel_count:
            summary += f" {format_count(novel_count, 'row')} should not be trusted."
        return [summary, *view_model.score_messages]

    def _show_predictions(self) -> None:
        self.Warning.clear()
        model, view_model = self.model, self.view_model
        used_attributes = model.used_attributes if isinstance(model, IntervalModel) else None
        self.used_attributes_label.setText(
            "No model."
            if used_attributes is None
            else format_used_attributes_message(used_attributes)
        )
        is_regression = model is not None and not model.domain.has_discrete_class
        self.band_box.setVisible(is_regression)
        self.tabs.setTabVisible(_INTERVAL_TAB_INDEX, is_regression)
        self.tabs.setTabVisible(self.tabs.indexOf(self.rules), hasattr(model, "rules"))
        self.prediction_interval_chart.set_view_model(view_model)
        if view_model is None:
            is_idle = model is None or self.data is None
            self.summary.setText("Connect a model, and rows to predict." if is_idle else "")
            self.table.set_columns([])
            return
        explanation, rows = view_model.explanation, np.arange(len(view_model.table))
        visible_rows = rows[explanation.unfamiliar] if self.only_unfamiliar else rows
        self.table.set_columns(view_model.columns, visible_rows, self.selection)
        self.summary.setText("\n\n".join(self._format_summary_messages(view_model)))
        if unusable_count := explanation.converted.unusable_count:
            self.Warning.unreadable(
                format_count(unusable_count, "row"), explanation.converted.error_message
            )
        self.Warning.no_prediction_interval(
            view_model.prediction_interval_error, shown=bool(view_model.prediction_interval_error)
        )
        self.Warning.other_training_data(shown=view_model.training_data is not self.training_data)

    def _show_explanation(self) -> None:
        row_explanation = self.row_explanation
        self.Warning.no_explanation.clear()
        self.chart.set_row_explanation(row_explanation)
        self.explanation_label.setText(
            "\n".join(row_explanation.format_messages()) if row_explanation else ""
        )
        text_rows = row_explanation.rule_messages if row_explanation else []
        self.rules.set_text_rows(
            ["How the rules lead to the answer"], [[message] for message in text_rows]
        )
        self.heading.setText("")
        if self.view_model and row_explanation:
            name, prediction_text = (
                column.format_cell(row_explanation.row_index)
                for column in self.view_model.columns[:2]
            )
            self.heading.setText(
                f"Why {name} gets {'no answer' if prediction_text == '?' else prediction_text}"
            )

    def send_report(self) -> None:
        view_model, model = self.view_model, self.model
        if view_model is None or model is None:
            return
        summary, *score_messages = self._format_summary_messages(view_model)
        report_summary(self, summary)
        self.report_messages(score_messages)
        if len(self.prediction_interval_chart.row_indices):
            self.report_plot(self.prediction_interval_chart.get_export_scene())
        self._report_rows(view_model)
        if self.row_explanation is not None:
            self.report_name(escape(self.heading.text()))
            self.report_plot(self.chart.get_export_scene())
            self.report_messages(
                [*self.row_explanation.format_messages(), *self.row_explanation.rule_messages[1:]]
            )
        report_method_notes(self, [_NOVELTY_NOTE])
        used_attributes = format_attribute_names(model.used_attributes)
        items = [("Model", model.name), ("Attributes used", used_attributes)]
        if view_model.prediction_interval is not None:
            items.append(("Likely band", f"to hold for {self.level}% of new rows"))
        self.report_text_items("Settings", items)

    def _report_rows(self, view_model: PredictionsViewModel) -> None:
        """Report the selected rows or all rows if they are few, and otherwise the novel ones."""
        title, rows = "Predictions", self.selection or list(range(len(view_model.table)))
        if len(rows) > _MAX_REPORTED_ROW_COUNT:
            title, rows = (
                "Rows not to trust",
                np.flatnonzero(view_model.explanation.unfamiliar).tolist(),
            )
        if len(rows) > _MAX_REPORTED_ROW_COUNT:
            title += f" (the first {_MAX_REPORTED_ROW_COUNT} of {len(rows):,})"
        titles = [column.title for column in view_model.columns]
        columns = view_model.columns[: titles.index(NOVELTY_COLUMN_TITLE, 1) + 1]
        text_rows = [
            [column.format_cell(row) for column in columns]
            for row in rows[:_MAX_REPORTED_ROW_COUNT]
        ]
        if text_rows:
            self.report_text_table(title, [titles[: len(columns)], *text_rows])


if __name__ == "__main__":
    rows = load_example_data()
    WidgetPreview(OWIntervalPredictions).run(
        set_model=IntervalKernelLearner()(rows[::2]), set_data=rows[1::2]
    )
