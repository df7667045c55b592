"""The Interval Validation widget."""

from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QPlainTextEdit, QTableView, QTabWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from ..core.messages import format_names
from ..core.model_selection.groups import SplitName
from ..evaluation.cross_validation import CrossValidator
from ..evaluation.messages import format_split_label
from ..evaluation.result import ValidationResult
from ..evaluation.score_table import ModelScores
from .utils.base import BackgroundWidget, TaskProgressCallback, load_example_data
from .utils.controls import ValueComboBox, create_button, create_form_box, create_label
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_selection import SavedSelectionMixin
from .utils.table_columns import ViewColumn
from .utils.table_view import LazyTableView
from .validation.chart import ValidationChart
from .validation.table_columns import (
    build_identifier_columns,
    build_prediction_columns,
    build_score_columns,
)

_SPLIT_CHOICES = {
    "auto": ("Automatic", "Follow the subject and the time that Interval Table has marked."),
    "rows": ("Rows", "For rows that have nothing to do with each other."),
    "subjects": ("Whole subjects", "To know how well it does on new patients, shops or sites."),
    "time": ("Later periods", "To know how well it predicts the future from the past."),
}
_WORST_ROW_COUNT = 10


@dataclass(frozen=True, eq=False)
class ValidationViewModel:
    """The results to display and send, which are computed off the GUI thread."""

    validation: ValidationResult
    results: Results
    predictions: Table
    identifier_columns: list[ViewColumn]


def _build_view_model(
    validator: CrossValidator, learners: list[Learner], task: TaskProgressCallback
) -> ValidationViewModel:
    validation = validator.validate(learners, task)
    identifier_columns = build_identifier_columns(validation.score_table)
    return ValidationViewModel(
        validation, validation.results, validation.predictions, identifier_columns
    )


class OWIntervalValidation(BackgroundWidget, SavedSelectionMixin):
    """Grouped or forward-chaining cross-validation of learners, against baselines."""

    name = "Interval Validation"
    description = "Find out how well learners predict new rows, subjects or periods."
    icon = "icons/IntervalValidation.svg"
    priority = 115
    keywords = "cross validation, test, score, evaluate, accuracy, error, baseline, backtest, group"
    graph_name = "figure"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table, default=True)
        learner = MultiInput("Learner", Learner, filter_none=True)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        evaluation_results = Output("Evaluation Results", Results)
        scores = Output("Scores", Table)
        selected_data = Output("Selected Data", Table)
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)

    class Warning(OWWidget.Warning):
        leakage = Msg("{}")
        failed = Msg("Failed: {}.\n{}")

    # A split that suits one table can leak in another, so a new widget starts from "auto".
    split: SplitName = Setting("auto", schema_only=True)
    shown_learner: str | None = Setting(None, schema_only=True)
    """A learner's name. None, or one that is not connected, selects the best learner."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learners: list[Learner] = []
        self.preprocessor: Preprocess | None = None
        self.view_model: ValidationViewModel | None = None
        self._validator: CrossValidator | None = None
        self.setup_saved_selection()
        self._add_controls()
        self._add_views()
        self.resize_to_size_hint()
        self.clear_results()

    def _add_controls(self) -> None:
        form = create_form_box(self.controlArea, "Hold out")
        split_combo = ValueComboBox(
            "What the learners must predict without having seen it.", _SPLIT_CHOICES
        )
        form.addRow(split_combo.bind_setting(self, "split", self._on_split_changed))
        self.split_label = create_label()
        self.split_label.setMaximumWidth(split_combo.sizeHint().width() + 30)
        form.addRow(self.split_label)

        form = create_form_box(self.controlArea, "Mistakes of")
        learner_combo = ValueComboBox(
            "Whose answers the right-hand picture and the worst rows show."
        )
        form.addRow(learner_combo.bind_setting(self, "shown_learner", self._show_learner))
        tooltip = "Select the rows on which this learner is furthest off, and send them."
        self.select_worst_button = create_button(
            f"Select the {_WORST_ROW_COUNT} Worst", tooltip, self._select_worst
        )
        form.addRow(self.select_worst_button)
        gui.rubber(self.controlArea)

        self.stop_button = create_button("Stop", "Stop the validation.", self._stop_validation)
        self.resume_button = create_button(
            "Run Again", "Run the validation again.", self._start_validation
        )
        for button in self.stop_button, self.resume_button:
            self.controlArea.layout().addWidget(button)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

    def _add_views(self) -> None:
        self.headline, self.details = create_label(bold=True), create_label()
        self.chart = ValidationChart()
        self.figure = self.chart.get_export_scene()
        self.chart.rows_clicked.connect(self._select_rows)
        self.scores_view = LazyTableView("Each score, and its margin.", QTableView.NoSelection)
        self.rows_view = LazyTableView(
            "The held-out rows, the worst first. Select some to send them."
        )
        self.rows_view.rows_selected.connect(self._on_selection_changed)
        self.method = QPlainTextEdit(readOnly=True)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.chart, "Picture")
        self.tabs.addTab(self.scores_view, "Scores")
        self.tabs.addTab(self.rows_view, "Worst rows")
        self.tabs.addTab(self.method, "How it was checked")
        layout = self.mainArea.layout()
        for label in self.headline, self.details:
            label.setTextInteractionFlags(Qt.TextSelectableByMouse)
            layout.addWidget(label)
        layout.addWidget(self.tabs, stretch=1)

    def sizeHint(self) -> QSize:
        return QSize(1040, 600)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.reset_selection(data)
        self._validator = None

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor
        self._validator = None

    @Inputs.learner
    def set_learner(self, index: int, learner: Learner) -> None:
        self.learners[index] = learner

    @Inputs.learner.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.learners.insert(index, learner)

    @Inputs.learner.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    def handleNewSignals(self) -> None:
        self.commit.now()

    def _on_split_changed(self) -> None:
        self._validator = None
        self.cancel_stale_job()
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        self._start_validation()

    def _start_validation(self) -> None:
        if self.data is None:
            self.cancel_and_clear()
            return
        if self._validator is None:
            self._validator = CrossValidator(self.data, self.preprocessor, self.split)
        validator, learners = self._validator, list(self.learners)
        self.view_model = None  # the previous result is stale
        self._update_views("Checking…")
        self.start_job(lambda task: _build_view_model(validator, learners, task))
        self.stop_button.show()

    def _stop_validation(self) -> None:
        self.cancel_and_clear()
        self._update_views("The validation was stopped.")
        self.resume_button.show()

    def on_done(self, view_model: ValidationViewModel | None) -> None:
        self.view_model = view_model
        if view_model is not None:
            self.discard_saved_selection()
        self._update_views("Connect data that has a target." if self.data is None else "")
        self.Outputs.predictions.send(None if view_model is None else view_model.predictions)
        self.Outputs.evaluation_results.send(None if view_model is None else view_model.results)
        self.Outputs.scores.send(None if view_model is None else view_model.validation.scores)
        self._send_selection()

    def clear_results(self) -> None:
        self.on_done(None)

    def _update_views(self, placeholder_text: str) -> None:
        """Show the result, or `placeholder_text` if there is none."""
        self.stop_button.hide()
        self.resume_button.hide()
        self.Warning.clear()
        self.select_worst_button.setEnabled(self.view_model is not None)
        if self.view_model is None:
            self.headline.setText(placeholder_text)
            for view in self.details, self.method, self.split_label:
                view.clear()
            self.scores_view.set_columns([])
            self.controls.shown_learner.set_names([])
        else:
            self._show_validation(self.view_model.validation)
        self._show_learner()

    def _show_validation(self, validation: ValidationResult) -> None:
        score_table, summary = validation.score_table, validation.verdict
        self.headline.setText(summary.headline)
        details = "\n".join(summary.details + score_table.plan.leakage_warnings)
        self.details.setText(details.replace(" (± ", "\N{NO-BREAK SPACE}(±\N{NO-BREAK SPACE}"))
        self.method.setPlainText("\n\n".join([*validation.method, *summary.warnings]))
        self.split_label.setText(format_split_label(score_table.plan))
        self.scores_view.set_columns(
            build_score_columns(score_table), range(len(score_table.ranked_models))
        )
        self.Warning.leakage(
            " ".join(score_table.plan.leakage_warnings),
            shown=bool(score_table.plan.leakage_warnings),
        )
        if validation.failures:
            failure_messages = (f"{name}: {cause}" for name, cause in validation.failures.items())
            self.Warning.failed(format_names(validation.failures), "\n".join(failure_messages))
        names = [
            model_scores.name
            for model_scores in score_table.rank_models(score_table.learner_scores)
        ]
        self.controls.shown_learner.set_names(names)
        self.controls.shown_learner.set_value(
            self.shown_learner if self.shown_learner in names else names[0]
        )

    def _get_selected_model_scores(self, view_model: ValidationViewModel) -> ModelScores:
        name = self.controls.shown_learner.value()
        return next(
            model_scores
            for model_scores in view_model.validation.score_table.learner_scores
            if model_scores.name == name
        )

    def _show_learner(self) -> None:
        if self.view_model is None:
            self.rows_view.set_columns([])
        else:
            score_table, model_scores = (
                self.view_model.validation.score_table,
                self._get_selected_model_scores(self.view_model),
            )
            selected = np.flatnonzero(np.isin(score_table.plan.test_indices, self.selection))
            columns = self.view_model.identifier_columns + build_prediction_columns(
                score_table, model_scores
            )
            self.rows_view.set_columns(
                columns, score_table.rank_rows_by_error(model_scores), selected
            )
        self._update_chart()

    def _update_chart(self) -> None:
        score_table = model_scores = None
        if self.view_model is not None:
            score_table, model_scores = (
                self.view_model.validation.score_table,
                self._get_selected_model_scores(self.view_model),
            )
        self.chart.show_score_table(score_table, model_scores, self.rows_view.selected_rows)

    def _select_worst(self) -> None:
        if self.view_model is not None:
            worst_first = self.view_model.validation.score_table.rank_rows_by_error(
                self._get_selected_model_scores(self.view_model)
            )
            self._select_rows(worst_first[:_WORST_ROW_COUNT])
            self.tabs.setCurrentWidget(self.rows_view)

    def _select_rows(self, test_positions: np.ndarray) -> None:
        self.rows_view.select_rows(test_positions)
        self._on_selection_changed()

    def _on_selection_changed(self) -> None:
        if self.view_model is not None:
            test_indices = self.view_model.validation.score_table.plan.test_indices
            self.set_selection(sorted(test_indices[self.rows_view.selected_rows].tolist()))
            self._update_chart()
            self._send_selection()

    def _send_selection(self) -> None:
        selected = annotated = None
        if self.view_model is not None:
            predictions = self.view_model.predictions
            test_indices = np.sort(self.view_model.validation.score_table.plan.test_indices)
            rows = np.flatnonzero(np.isin(test_indices, self.selection))
            selected = predictions[rows] if len(rows) else None
            annotated = create_annotated_table(predictions, rows)
        self.Outputs.selected_data.send(selected)
        self.Outputs.annotated_data.send(annotated)

    def send_report(self) -> None:
        if self.view_model is None:
            return
        validation = self.view_model.validation
        summary = validation.verdict
        report_summary(self, summary.headline)
        self.report_messages(summary.details[:1] + summary.warnings)
        self.report_plot()
        self.report_messages(summary.details[1:])
        # Transposed, so that the table fits a page with any number of metrics.
        text_rows = zip(*self.scores_view.to_text_rows(), strict=True)
        self.report_text_table(
            "Scores", (text_row for text_row in text_rows if not text_row[0].endswith(" bound"))
        )
        report_method_notes(self, validation.method)
        preprocessor = "none" if self.preprocessor is None else type(self.preprocessor).__name__
        settings = [
            ("Target", validation.score_table.plan.target_name),
            ("Held out", format_split_label(validation.score_table.plan)),
            ("Preprocessor, in each fold", preprocessor),
        ]
        self.report_text_items("Settings", settings)


if __name__ == "__main__":
    WidgetPreview(OWIntervalValidation).run(load_example_data())
