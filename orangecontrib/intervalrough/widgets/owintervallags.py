"""The Interval Lags widget."""

from dataclasses import asdict
from importlib.resources import files

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTableView
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.messages import format_count
from ..core.progress import progress_scope
from ..data.lags.resolved_panel import PanelOptions
from ..data.lags.source_table import LagSource
from ..data.lags.table_builder import LagOptions, LagResult, SeasonOption, build_lag_tables
from ..data.table.schema import find_target_bounds
from ..data.table.targets import count_labeled_rows
from .utils import panel_widget
from .utils.controls import create_label, create_spin_box
from .utils.report_sections import report_method_notes, report_summary
from .utils.table_columns import ViewColumn, build_table_columns
from .utils.table_view import LazyTableView

LagViewModel = tuple[LagResult, list[ViewColumn], list[ViewColumn]]
"""The result, and the view columns of its `table` and of its `next_periods`."""


class OWIntervalLags(panel_widget.PanelWidget):
    """The widget of `lag_intervals` and `next_periods`, which build lagged features."""

    name = "Interval Lags"
    description = "Put earlier periods beside each row, so that a model can forecast the next."
    icon = "icons/IntervalLags.svg"
    priority = 25
    keywords = "forecast, time series, lag, shift, yesterday, tomorrow, ahead, interval"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        next_periods = Output("Next Periods", Table)

    class Information(OWWidget.Information):
        time_gaps = Msg("{}")

    lags: int = Setting(3)
    ahead: int = Setting(1)
    has_seasonal_lag: bool = Setting(True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self._result: LagResult | None = None
        self._add_control_area()
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

        self.summary_label = create_label(bold=True)
        self.table = LazyTableView("The Data output, to learn from.", QTableView.NoSelection)
        self.next_periods_table = LazyTableView(
            "The Next Periods output, to predict.", QTableView.NoSelection
        )
        layout = self.mainArea.layout()
        layout.addWidget(self.summary_label)
        layout.addWidget(self.table, 3)
        layout.addWidget(create_label("Next periods, for Interval Predictions:"))
        layout.addWidget(self.next_periods_table, 1)
        self.resize_to_size_hint()

    def _add_control_area(self) -> None:
        form, callback = self.add_panel_controls(), self.on_settings_changed
        value_range = (1, panel_widget.MAX_PERIOD_COUNT, 1)
        for label, setting, tooltip in (
            ("Periods ahead:", "ahead", "How many periods in advance the target is forecast."),
            ("Periods back:", "lags", "How many earlier periods the model gets to see."),
        ):
            form.addRow(label, create_spin_box(self, setting, value_range, tooltip, callback))
        form.addRow(
            gui.checkBox(
                None,
                self,
                "has_seasonal_lag",
                "Add the seasonal lag",
                callback=callback,
                tooltip="If the target has a season, add its value one season earlier.",
            )
        )
        gui.rubber(self.controlArea)

    def sizeHint(self) -> QSize:
        """Return the initial window size."""
        return QSize(1100, 560)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input, and build its lag tables."""
        self.set_source_table(data)
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        """Start a job that builds the lag tables with the current settings."""
        lags, ahead = self.lags, self.ahead
        season: SeasonOption = "auto" if self.has_seasonal_lag else None

        def build_view_model(source: LagSource, options: PanelOptions) -> LagViewModel:
            with progress_scope(0.7):
                result = build_lag_tables(
                    source, LagOptions(lags=lags, ahead=ahead, season=season, **asdict(options))
                )
            return (
                result,
                _build_view_columns(result, result.table),
                _build_view_columns(result, result.next_periods),
            )

        self.start_panel_job(build_view_model)

    def on_done(self, view_model: LagViewModel | None) -> None:
        """Show and send the lag tables."""
        self.Information.clear()
        result, columns, next_period_columns = view_model or (None, [], [])
        self._result = result
        self.summary_label.setText(result.summary if result else "")
        self.table.set_columns(columns, np.arange(len(result.table) if result else 0))
        self.next_periods_table.set_columns(
            next_period_columns, np.arange(len(result.next_periods) if result else 0)
        )
        self.show_resolved_columns(result)
        if result is not None:
            self.Information.time_gaps(
                " ".join(result.info_messages), shown=bool(result.info_messages)
            )
        self.Outputs.data.send(result.table if result else None)
        self.Outputs.next_periods.send(result.next_periods if result else None)

    def send_report(self) -> None:
        """Report the summary, the messages and the resolved settings."""
        if (result := self._result) is None:
            return
        training_text = format_count(count_labeled_rows(result.table), "row")
        forecast_text = format_count(len(result.next_periods), "row")
        counts_text = f"There are {training_text} to learn from, and {forecast_text} to forecast."
        report_summary(self, f"{result.summary} {counts_text}")
        leakage_note = (
            "No value of a target's own period, or of a later one, is among the features."
        )
        messages = (result.warnings + result.info_messages) or ["No period is missing or repeated."]
        report_method_notes(self, [leakage_note, *messages])
        options = result.options
        items = [
            ("Periods ahead", options.ahead),
            ("Periods back", options.lags),
            ("Seasonal lag", "if there is a season" if options.season else "no"),
        ]
        self.report_panel_settings(result, items)


def _build_view_columns(result: LagResult, table: Table) -> list[ViewColumn]:
    """Return the view columns of `table`: the subject, the time, the target and the features."""
    domain = table.domain
    key_variables = [domain[name] for name in (result.subject, result.time) if name]
    target_variables = find_target_bounds(domain) or domain.class_vars
    return build_table_columns(table, [*key_variables, *target_variables, *domain.attributes])


if __name__ == "__main__":
    path = files("orangecontrib.intervalrough.tutorials") / "seattle_weather.csv"
    WidgetPreview(OWIntervalLags).run(Table(str(path)))
