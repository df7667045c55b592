"""The Entropy Reduct widget."""

from collections.abc import Iterable
from html import escape
from typing import Any, Literal, NamedTuple

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QGraphicsScene, QHBoxLayout, QLabel, QTabWidget, QWidget
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.preprocess.score import Scorer
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.distances.definitions import DistanceName
from ..core.distances.similarity import MeasureName
from ..core.errors import WEIGHTS_IGNORED_MESSAGE, IntervalDataError
from ..core.model_selection.groups import FOLD_COUNT
from ..core.progress import iter_with_progress, progress_scope
from ..core.reducts.settings import DEFAULT_SETTINGS, PreserveOption, ReductMode, is_predictive_mode
from ..data.table.arrays import get_target_error_message
from ..data.table.saved_names import list_missing_names, match_saved_names
from ..data.table.schema import build_schema
from ..data.table.tags import get_tag
from ..reduct_analysis.cache import AnalysisView, ReductAnalysis, ReductResults, ViewOptions
from ..reduct_analysis.comparison import DAI_ALPHAS, ComparisonOptions, Folds, LearnerName
from ..reduct_analysis.step_tables import StepTableKind, StepTableOptions
from ..reduct_scorer import EntropyReductScorer
from ..reduction import EntropyReduct
from ..utils.api_context import api_context
from .reduct import messages
from .reduct.alpha_page import AlphaPage
from .reduct.control_panel import ReductControlPanel
from .reduct.pages import (
    AttributesPage,
    ReductsPage,
    RegionsPage,
    StabilityPage,
    TabPage,
    TracePage,
)
from .reduct.steps_page import StepsPage
from .reduct.suggestions import suggest_settings
from .reduct.trace_chart import DAI_CURVE_COLORS
from .utils.base import (
    TaskProgressCallback,
    format_error_message,
    load_example_data,
)
from .utils.controls import (
    create_button,
    create_check_box,
    create_label,
    create_spin_box,
    format_tooltip,
)
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_columns import SavedColumnsWidget

# The regions compare all pairs of rows. In predictive mode they are computed before the first
# result up to the first row count, after it up to the second, and beyond that only on request.
_MAX_EAGER_REGIONS_ROW_COUNT = 5000
_MAX_UNREQUESTED_REGIONS_ROW_COUNT = 20_000
_MAX_REPORTED_ROW_COUNT = 25
_MAX_REPORTED_RESULT_ROW_COUNT = 120
_MAX_REPORTED_MATRIX_SIZE = 30


class ReductUpdate(NamedTuple):
    """A partial or final result of a job."""

    results: ReductResults | None
    error_message: str = ""
    """The error of the last view that could not be computed."""


class OWEntropyReduct(SavedColumnsWidget):
    """The widget of `EntropyReduct`: rough-set feature selection.

    A job sends the reduct first. It then computes the slower views that are needed, and delivers
    each as a partial result.
    """

    name = "Entropy Reduct"
    description = "Find the few attributes that matter in interval data."
    icon = "icons/EntropyReduct.svg"
    priority = 70
    keywords = "rough set, reduct, feature selection, attribute reduction, interval, covering"
    graph_name = "figure"
    settings_version = 2

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        # Tables are explicit, so that a drag onto Test & Score links the Preprocessor. A table
        # that was reduced on all rows would leak the test rows into the selection.
        reduced_data = Output("Reduced Data", Table, explicit=True)
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False)
        scorer = Output("Scorer", Scorer, dynamic=False)
        annotated_data = Output("Annotated Data", Table, explicit=True)
        selected_data = Output(
            "Selected Data", Table, explicit=True, replaces=["Selected Rows", "selected_rows"]
        )
        scores = Output("Scores", Table, explicit=True)
        trace = Output("Trace", Table, explicit=True)
        reducts = Output("Reducts", Table, explicit=True)
        steps = Output("Steps", Table, explicit=True)
        comparison = Output("Comparison", Table, explicit=True)

    class Warning(OWWidget.Warning):
        empty_reduct = Msg("{}")
        view_failed = Msg("{}")
        weights_ignored = Msg(WEIGHTS_IGNORED_MESSAGE)

    class Information(OWWidget.Information):
        dropped_rows = Msg("{}")

    # Only in the workflow: values that suit one table must not become a new widget's defaults.
    alpha: float = Setting(DEFAULT_SETTINGS.alpha, schema_only=True)
    automatic: bool = Setting(False, schema_only=True)
    measure: MeasureName = Setting(DEFAULT_SETTINGS.measure, schema_only=True)
    mode: ReductMode = Setting(DEFAULT_SETTINGS.mode, schema_only=True)
    preserve: PreserveOption = Setting(DEFAULT_SETTINGS.preserve, schema_only=True)
    tolerance: float = Setting(0.0, schema_only=True)
    keep: list[str] = Setting([], schema_only=True)
    exclude: list[str] = Setting([], schema_only=True)
    costs: dict[str, float] = Setting({}, schema_only=True)
    max_attributes: int = Setting(0, schema_only=True)
    """0 means no limit."""
    equal_priors: bool = Setting(False, schema_only=True)
    keep_details: bool = Setting(False, schema_only=True)
    """Whether the regions are computed for a table of any size. Opening their tab sets it."""
    show_information: bool = Setting(False)
    show_joint: bool = Setting(False)
    limit: int = Setting(1000)
    """The maximum number of enumerated reducts."""
    keep_listing: bool = Setting(False, schema_only=True)
    """Whether the reducts are enumerated even if their tab is not open."""
    chosen: list[str] = Setting([], schema_only=True)
    """The attribute names of an enumerated reduct that replaces the result in the data outputs."""
    keep_steps: bool = Setting(False, schema_only=True)
    """Whether the Steps output is computed even if its tab is not open."""
    step_table_kind: StepTableKind = Setting("candidates", schema_only=True)
    step_subset: tuple[str, ...] | Literal["result", "all"] = Setting("result", schema_only=True)
    step_attribute: str = Setting("", schema_only=True)
    keep_comparison: bool = Setting(False, schema_only=True)
    """Whether the Comparison output is computed even if its tab is not open."""
    compared_measures: list[MeasureName] = Setting([], schema_only=True)
    """Empty to follow `measure`."""
    compared_learners: list[LearnerName] = Setting(["pnn"], schema_only=True)
    learner_distance: DistanceName = Setting("bounds", schema_only=True)
    use_dai_alphas: bool = Setting(False, schema_only=True)
    folds: Folds = Setting(FOLD_COUNT, schema_only=True)
    open_page: str = Setting("", schema_only=True)
    """The title of the open tab."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.analysis: ReductAnalysis | None = None
        self.results: ReductResults | None = None
        self._attribute_names: tuple[str, ...] | None = None
        self._non_feature_names: set[str] = set()
        """The input's metas and targets, which need no exclusion and have no cost."""
        self._is_report_pending = False
        # The settings as of the last commit. Jobs use these, not the controls' current values.
        self._applied_reducer = self._build_reducer()
        self._applied_selection = tuple(self.chosen)
        self._sent_outputs: dict[str, object] = {}
        self.panel = ReductControlPanel(self, self.update_settings)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")
        self._add_main_area()
        self.resize_to_size_hint()
        self._update_controls()
        self.commit.now()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        """Convert stored settings to the current version, in place."""
        if version == 1:  # version 1 sent Annotated Data for tables of any size
            settings["keep_details"] = True

    def _add_main_area(self) -> None:
        self.summary, self.details_label = create_label(bold=True), create_label()
        self.suggestion_button = create_button("", "", self._apply_suggestion)
        self.suggestion_button.hide()
        self.trace_page = TracePage()
        self.steps_page = StepsPage(self, self._start_analysis)
        self.alpha_page = AlphaPage(self, self._start_analysis)
        self.reducts_page, self.stability_page = ReductsPage(), StabilityPage()
        self.regions_page, self.attributes_page = RegionsPage(), AttributesPage()
        self.summary.setToolTip(format_tooltip(messages.SUMMARY_TOOLTIP))
        self.pages: list[TabPage] = [
            self.trace_page,
            self.steps_page,
            self.alpha_page,
            self.reducts_page,
            self.stability_page,
            self.regions_page,
            self.attributes_page,
        ]
        self.tabs = QTabWidget()
        self.tabs.setMinimumWidth(400)  # Orange requires a widget to shrink below 800 pixels
        for index, page in enumerate(self.pages):
            self.tabs.addTab(page, page.title)
            self.tabs.setTabToolTip(index, page.tooltip)
            if page.title == self.open_page:
                self.tabs.setCurrentIndex(index)
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.trace_page.chart.tolerance_changed.connect(self._on_cutoff_moved)
        self.alpha_page.chart.point_clicked.connect(
            lambda measure, alpha: self.update_settings(
                measure=measure, alpha=alpha, automatic=False
            )
        )
        self.reducts_page.reduct_selected.connect(
            lambda names: self.update_settings(chosen=list(names))
        )
        self.regions_page.table.rows_selected.connect(self._send_selected_data)
        # Queued, because the update resets the table model that is still handling the edit.
        self.attributes_page.table.settings_edited.connect(
            lambda settings: self.update_settings(**settings), Qt.QueuedConnection
        )
        self._add_page_options()

        self.activity_label = QLabel()
        self.stop_button = create_button("Stop", "Stop computing this view.", self._stop_job)
        self.stop_button.hide()
        self.statusMessageChanged.connect(self._update_activity_label)
        status_layout = QHBoxLayout()
        status_layout.addWidget(self.activity_label, stretch=1)
        status_layout.addWidget(self.stop_button)
        details_layout = QHBoxLayout()
        details_layout.addWidget(self.details_label, stretch=1)
        details_layout.addWidget(self.suggestion_button)
        self.mainArea.layout().addWidget(self.summary)
        self.mainArea.layout().addLayout(details_layout)
        self.mainArea.layout().addWidget(self.tabs, stretch=1)
        self.mainArea.layout().addLayout(status_layout)

    def _add_page_options(self) -> None:
        self.dai_options = QWidget()
        self.trace_page.options_layout.addWidget(self.dai_options)
        layout = QHBoxLayout(self.dai_options)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel("Dai's entropies:"))
        for name in DAI_CURVE_COLORS:
            tooltip = f"Draw Dai's {name} entropy after each pick, against the right axis."
            layout.addWidget(
                create_check_box(self, f"show_{name}", name, tooltip, self._show_trace)
            )
        layout.addStretch()

        layout, callback = self.reducts_page.options_layout, self._start_analysis
        tooltip = "Fill the Reducts output even while this tab is not open."
        layout.addWidget(
            create_check_box(self, "keep_listing", "Keep up to date", tooltip, callback)
        )
        layout.addWidget(QLabel("Limit:"))
        tooltip = "There can be millions of reducts. The smallest, or cheapest, are listed."
        layout.addWidget(create_spin_box(self, "limit", (1, 100_000, 100), tooltip, callback))

    def sizeHint(self) -> QSize:
        """Return the initial window size."""
        return QSize(1080, 620)

    @property
    def figure(self) -> QGraphicsScene:
        """The scene for Save Image and Copy: the open tab's chart, or else the trace."""
        return (self.tabs.currentWidget().chart or self.trace_page.chart).get_export_scene()

    def copy_to_clipboard(self) -> None:
        """Copy the table of the Steps tab as text if that is open, and else the chart."""
        if self.tabs.currentWidget() is self.steps_page:
            self.steps_page.table.copy_table()
        else:
            super().copy_to_clipboard()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input with an empty result cache, and start the search."""
        self.analysis, self._attribute_names, self._non_feature_names = None, None, set()
        if data is not None:
            self.analysis = ReductAnalysis(data)
            attributes = build_schema(data.domain).attributes
            self._attribute_names = tuple(attribute.name for attribute in attributes)
            self._non_feature_names = {
                name
                for variable in data.domain.class_vars + data.domain.metas
                for name in (variable.name, get_tag(variable)[1])
            } - {*self._attribute_names}
            self._rename_saved_attributes(self._attribute_names)
        self._is_report_pending = False
        self._show_update(ReductUpdate(None))
        self._update_controls()
        self.commit.now()

    def _rename_saved_attributes(self, attribute_names: Iterable[str]) -> None:
        """Apply the input's changes of case and spacing to the names in the settings."""
        mapping = match_saved_names(
            [*self.keep, *self.exclude, *self.costs, *self.chosen],
            [*attribute_names, *self._non_feature_names],
        )
        for setting in "keep", "exclude", "chosen":
            setattr(self, setting, [mapping.get(name) or name for name in getattr(self, setting)])
        self.costs = {mapping.get(name) or name: cost for name, cost in self.costs.items()}

    def remove_column_settings(self, names: list[str]) -> None:
        """Remove the attributes `names` from `keep`, `exclude` and `costs`."""
        self.update_settings(
            keep=[name for name in self.keep if name not in names],
            exclude=[name for name in self.exclude if name not in names],
            costs={name: cost for name, cost in self.costs.items() if name not in names},
        )

    def update_settings(self, **settings: Any) -> None:
        """Assign `settings`, and apply them with those that the controls have already assigned."""
        for name, value in settings.items():
            setattr(self, name, value)
        if self._build_reducer() != self._applied_reducer:
            self.chosen = []
        self._update_controls()
        self._stop_job()
        self.commit.deferred()

    def _update_controls(self) -> None:
        """Update the control panel, the tabs' visibility and the attribute table."""
        domain = self.analysis.data.domain if self.analysis else None
        is_regression = domain is not None and bool(domain.has_continuous_class)
        is_target_missing = domain is not None and bool(get_target_error_message(domain))
        self.panel.update_controls(is_target_missing=is_target_missing, is_regression=is_regression)
        supports_exact_views = not is_regression or self.mode == "ivis"
        for page in self.reducts_page, self.regions_page:  # neither handles a numeric target
            self.tabs.setTabVisible(self.pages.index(page), supports_exact_views)
        self.alpha_page.update_controls()
        self.controls.show_joint.setVisible(self.mode != "ivis" and not is_target_missing)
        self.dai_options.setVisible(not is_predictive_mode(self.mode, self.preserve))
        reduct = self.results.result if self.results else None
        self.attributes_page.table.show_attributes(self._attribute_names or (), self, reduct)

    def _on_cutoff_moved(self, tolerance: float) -> None:
        if self.results:
            self.update_settings(
                tolerance=tolerance, alpha=self.results.result.alpha, automatic=False
            )

    def _apply_suggestion(self) -> None:
        if self.results and (suggestion := suggest_settings(self.results)):
            self.update_settings(**suggestion.settings)

    def _on_tab_changed(self) -> None:
        self.open_page = self.tabs.currentWidget().title
        if self.tabs.currentWidget() is self.steps_page:
            self.keep_steps = True
        if self.tabs.currentWidget() is self.alpha_page:
            self.keep_comparison = True
        if self.tabs.currentWidget() is self.reducts_page:
            self.keep_listing = True
        if self.tabs.currentWidget() is self.regions_page:
            self.keep_details = True
        if self.results is not None or self.task is not None:
            self._start_analysis()

    def _filter_attribute_names(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return `names` without those that the data has as a meta or a target."""
        return tuple(name for name in names if name not in self._non_feature_names)

    def _build_reducer(self) -> EntropyReduct:
        """Return the preprocessor for the settings.

        It keeps the names that the data lacks, so that downstream widgets stop too.
        """
        costs = {name: self.costs[name] for name in self._filter_attribute_names(self.costs)}
        return EntropyReduct(
            "auto" if self.automatic else round(self.alpha, 6),
            self.measure,
            self.mode,
            self.preserve,
            0.0 if self.automatic else self.tolerance,
            keep=tuple(self.keep),
            exclude=self._filter_attribute_names(self.exclude),
            costs=costs or None,
            max_attributes=self.max_attributes or None,
            equal_priors=self.equal_priors,
        )

    @gui.deferred
    def commit(self) -> None:
        """Apply the settings: send the preprocessor if it has changed, and start the search."""
        reducer = self._build_reducer()
        self._applied_reducer, self._applied_selection = reducer, tuple(self.chosen)
        if reducer != self._sent_outputs.get("preprocessor"):
            self._send_changed_outputs(preprocessor=reducer, scorer=EntropyReductScorer(reducer))
        self._start_analysis()

    def _select_views(self, is_predictive: bool, row_count: int) -> list[AnalysisView]:
        """Return the views that the outputs, the open tab and a pending report need."""
        page = self.tabs.currentWidget()
        can_enumerate = self.tabs.isTabVisible(self.pages.index(self.reducts_page))
        is_small = row_count <= _MAX_UNREQUESTED_REGIONS_ROW_COUNT
        is_requested: dict[AnalysisView, bool] = {
            "validation": is_predictive,
            "regions": not is_predictive or is_small or self.keep_details,
            "consistent_alpha": not is_predictive,
            "step_table": page is self.steps_page or self.keep_steps,
            "stability": page is self.stability_page or self._is_report_pending,
            "reducts": can_enumerate and (page is self.reducts_page or self.keep_listing),
            "comparison": page is self.alpha_page or self.keep_comparison,
        }
        return [view for view in is_requested if is_requested[view]]

    def _build_view_options(self) -> ViewOptions:
        return ViewOptions(
            self.limit,
            StepTableOptions(self.step_table_kind, self.step_subset, self.step_attribute),
            ComparisonOptions(
                measures=tuple(self.compared_measures),
                alphas=DAI_ALPHAS if self.use_dai_alphas else (),
                learners=tuple(self.compared_learners),
                distance=self.learner_distance,
                folds=self.folds,
            ),
        )

    def _start_analysis(self) -> None:
        """Start a job that finds the reduct, and then adds the views that are not cached."""
        if (analysis := self.analysis) is None:
            self.cancel_and_clear()
            return
        reducer, selection = self._applied_reducer, self._applied_selection
        options = self._build_view_options()
        saved_names = [*reducer.keep, *reducer.exclude, *(reducer.costs or ())]
        mapping = match_saved_names(saved_names, self._attribute_names or ())
        if missing_names := list_missing_names(mapping):
            self.cancel_and_clear()
            self.show_missing_columns(missing_names)
            self.details_label.setText(str(self.Error.missing_columns))
            return
        is_predictive = is_predictive_mode(reducer.mode, reducer.preserve)
        row_count = len(analysis.data)
        views = self._select_views(is_predictive, row_count)

        def run_analysis(callback: TaskProgressCallback) -> ReductUpdate:
            with progress_scope(0.5 if is_predictive else 0.9):
                with progress_scope(0.8):
                    results = analysis.find_reduct(*reducer.resolve_settings(analysis), selection)
                if row_count <= _MAX_EAGER_REGIONS_ROW_COUNT or not is_predictive:
                    results = analysis.add_view(results, "regions", options)
            results, error_message = analysis.add_cached_views(results, options), ""
            missing_views = [
                view
                for view in views
                if not analysis.is_view_cached(results, view, options)
                and (view != "consistent_alpha" or results.result.consistent is False)
            ]
            for view in iter_with_progress(missing_views):
                callback.set_partial_result(ReductUpdate(results, error_message))
                try:
                    with api_context():  # appends the hint to an error's message
                        results = analysis.add_view(results, view, options)
                except IntervalDataError as error:
                    error_message = str(error)
            return ReductUpdate(results, error_message)

        self.start_job(run_analysis)
        self.stop_button.hide()

    def on_partial_result(self, update: ReductUpdate) -> None:
        """Show and send the results so far, unless they are from a canceled job."""
        if self.task is not None and self.sender() is self.task:
            self._show_and_send(update)
            self.setInvalidated(False)  # downstream widgets need not wait for the other views
            self.stop_button.show()
            self._update_activity_label()

    def on_done(self, update: ReductUpdate) -> None:
        """Show and send the final results, and open the report if it was waiting for them."""
        self.stop_button.hide()
        self._update_activity_label()
        self._show_and_send(update)
        if self._is_report_pending:
            self._is_report_pending = False
            super().show_report()

    def clear_results(self) -> None:
        """Clear the views and the table outputs."""
        self.on_done(ReductUpdate(None))
        if self.analysis:
            self.details_label.setText("Press Apply to search.")

    def on_exception(self, ex: Exception) -> None:
        """Show the error in the main area too."""
        super().on_exception(ex)
        self.details_label.setText(format_error_message(ex))

    def _stop_job(self) -> None:
        self._is_report_pending = False
        self.cancel_stale_job()
        self.stop_button.hide()
        self._update_activity_label()

    def _update_activity_label(self) -> None:
        prefix = "" if self.stop_button.isHidden() else "Computing… "
        self.activity_label.setText(prefix + (self.statusMessage() if self.task else ""))

    def _show_and_send(self, update: ReductUpdate) -> None:
        self._show_update(update)
        results = update.results
        self._send_changed_outputs(
            reduced_data=results and results.reduced_data,
            annotated_data=results and results.annotated_data,
            scores=results and results.scores_table,
            trace=results and results.trace_table,
            reducts=results and results.reducts_table,
            steps=results and results.step_table and results.step_table.table,
            comparison=results and results.comparison and results.comparison.table,
        )
        if not len(self.regions_page.table.selected_rows):
            self._send_changed_outputs(selected_data=None)

    def _send_selected_data(self) -> None:
        data = self.results.annotated_data if self.results else None
        rows = self.regions_page.table.selected_rows
        self._send_changed_outputs(selected_data=data[rows] if data and len(rows) else None)

    def _send_changed_outputs(self, **outputs: object) -> None:
        """Send each value unless it is the one last sent, which would restart downstream jobs."""
        for name, value in outputs.items():
            if name not in self._sent_outputs or self._sent_outputs[name] is not value:
                self._sent_outputs[name] = value
                getattr(self.Outputs, name).send(value)

    def _show_update(self, update: ReductUpdate) -> None:
        results, previous = update.results, self.results
        self.results = results
        if results is None or previous is None or results.result is not previous.result:
            self._update_controls()
        self._show_trace()
        self.steps_page.show_steps(results)
        self.alpha_page.show_comparison(results)
        self.reducts_page.show_reducts(results)
        self.stability_page.show_stability(results)
        self.regions_page.show_regions(results)
        suggestion = suggest_settings(results) if results else None
        self.suggestion_button.setVisible(suggestion is not None)
        if suggestion:
            self.suggestion_button.setText(suggestion.label)
            self.suggestion_button.setToolTip(suggestion.tooltip)
        self.Warning.clear()
        self.Information.clear()
        if results is None:
            self.summary.clear()
            self.details_label.setText("Searching…" if self.analysis else messages.NO_DATA_MESSAGE)
            return
        self.summary.setText(messages.format_summary(results))
        self.details_label.setText(
            messages.format_details(results, self._applied_reducer.is_automatic)
        )
        self.Warning.empty_reduct(
            messages.format_empty_reason(results.result), shown=not results.output_attributes
        )
        self.Warning.view_failed(update.error_message, shown=bool(update.error_message))
        self.Warning.weights_ignored(shown=results.reduced_data.has_weights())
        dropped_rows_message = messages.format_dropped_rows(results.result)
        self.Information.dropped_rows(dropped_rows_message, shown=bool(dropped_rows_message))

    def _show_trace(self) -> None:
        results = self.results
        is_exact = results is not None and not results.result.settings.is_predictive
        dai_entropies = results.dai_entropies if results and is_exact else None
        curves = {}
        for name in DAI_CURVE_COLORS:
            curve = getattr(dai_entropies, name, None)
            if curve is not None and getattr(self, f"show_{name}"):
                curves[name] = curve
        self.trace_page.chart.show_results(results, curves)

    def show_report(self) -> None:
        """Open the report, after a job has computed the selection frequencies that it lists."""
        self._is_report_pending = self.results is not None and self.results.stability is None
        if self._is_report_pending:
            self._start_analysis()
        else:
            super().show_report()

    def send_report(self) -> None:
        """Report the results, if there are any, and the applied settings."""
        if self.results and self.analysis:
            self._report_results(self.results, self.analysis)
        elif self.analysis is None:
            report_summary(self, messages.PREPROCESSOR_ONLY_MESSAGE)
        self.report_text_items("Settings", messages.format_settings(self._applied_reducer))

    def _report_results(self, results: ReductResults, analysis: ReductAnalysis) -> None:
        reduct, frequencies = results.result, results.stability
        # `analysis` is not thread-safe, so it cannot be used while a job is running.
        if frequencies is None and self.task is None:
            frequencies = analysis.add_view(
                results, "stability", self._build_view_options()
            ).stability
        report_summary(self, self.summary.text())
        self.report_messages([messages.format_output_attributes(results)])
        self.report_plot(self.trace_page.chart.get_export_scene())
        if frequencies and results.output_attributes:
            rows = [
                (messages.format_attribute_name(reduct, name), f"{frequencies[name]:.0%}")
                for name in results.output_attributes
            ]
            header = "Attribute", "Kept again when the rows are resampled"
            self.report_text_table("", [header, *rows[:_MAX_REPORTED_ROW_COUNT]])
        self._report_open_page()
        notes = [
            messages.format_validation_method(results),
            *messages.format_search_notes(results, self._applied_reducer.is_automatic),
            messages.format_dropped_rows(reduct),
        ]
        report_method_notes(self, notes)

    def _report_open_page(self) -> None:
        page = self.tabs.currentWidget()
        if page.chart and page is not self.trace_page:
            self.report_paragraph(page.title, escape(page.caption_label.text()))
            self.report_plot(page.chart.get_export_scene())
        if page is self.alpha_page:
            self.report_table_view(
                "Comparison", self.alpha_page.table, _MAX_REPORTED_RESULT_ROW_COUNT
            )
        if page is self.steps_page:
            self._report_step_table()
        if page is self.reducts_page:
            self.report_table_view("Reducts", self.reducts_page.table, _MAX_REPORTED_ROW_COUNT)
        if page is self.regions_page:
            self.report_paragraph(page.title, escape(page.caption_label.text()))

    def _report_step_table(self) -> None:
        page = self.steps_page
        self.report_paragraph(page.title, escape(page.caption_label.text()))
        title, row_count = page.kind_box.currentText(), page.table.model().rowCount()
        size = _MAX_REPORTED_MATRIX_SIZE
        if self.step_table_kind in ("similarity", "discernibility") and row_count > size:
            title += f" (the first {size} of {row_count} rows and columns)"
            self.report_text_table(
                title, [row[: size + 1] for row in page.table.to_text_rows(size)]
            )
        else:
            self.report_table_view(title, page.table, _MAX_REPORTED_RESULT_ROW_COUNT)


if __name__ == "__main__":
    WidgetPreview(OWEntropyReduct).run(load_example_data())
