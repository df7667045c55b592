"""The Interval Forecast widget."""

from importlib.resources import files
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QGraphicsScene, QTableView, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Output

from ..core.progress import progress_scope
from ..data.lags.resolved_panel import PanelOptions
from ..data.lags.source_table import LagSource
from ..forecasting.api import compute_forecast
from ..forecasting.history import list_numeric_targets
from ..forecasting.messages import format_level, format_method_notes
from ..forecasting.result import IntervalForecast
from .forecast.chart import MAX_PANEL_COUNT, ForecastChart
from .utils import panel_widget
from .utils.controls import create_label, create_spin_box
from .utils.report_sections import report_method_notes, report_summary
from .utils.table_columns import ViewColumn, build_table_columns, build_variable_column
from .utils.table_view import LazyTableView

_DEFAULT_PANEL_COUNT = 4
_MAX_REPORT_ROW_COUNT = 60

ForecastViewModel = tuple[IntervalForecast, list[ViewColumn], list[ViewColumn]]
"""The forecast, and the view columns of its `table` and of its `scores`."""


class OWIntervalForecast(panel_widget.PanelWidget):
    """The widget of `forecast_intervals`."""

    name = "Interval Forecast"
    description = "Forecast a range or a number from its history, with a prediction interval."
    icon = "icons/IntervalForecast.svg"
    priority = 24
    keywords = "forecast, time series, season, trend, backtest, horizon, tomorrow, interval"
    settings_version = 1
    graph_name = "figure"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        forecast = Output("Forecast", Table, default=True)
        scores = Output("Scores", Table)

    horizon: int = Setting(7)
    level_percent: int = Setting(90)
    shown_subjects: list[str] = Setting([], schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.forecast: IntervalForecast | None = None
        form, callback = self.add_panel_controls(), self.on_settings_changed
        value_range, tooltip = (
            (1, panel_widget.MAX_PERIOD_COUNT, 1),
            "How many periods to forecast.",
        )
        form.addRow("Horizon:", create_spin_box(self, "horizon", value_range, tooltip, callback))
        tooltip = "How often the prediction interval should hold the actual value or range."
        spin_box = create_spin_box(self, "level_percent", (50, 99, 1), tooltip, callback)
        spin_box.setSuffix("%")
        form.addRow("Level:", spin_box)
        self.subject_list = LazyTableView(
            f"Select up to {MAX_PANEL_COUNT} subjects to draw. The outputs have all of them."
        )
        self.subject_list.rows_selected.connect(self._on_subjects_selected)
        self.subject_list.hide()
        self.controlArea.layout().addWidget(self.subject_list, 10_000)
        gui.rubber(self.controlArea)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

        self.headline, self.details_label = create_label(bold=True), create_label()
        self.chart = ForecastChart()
        self.forecast_table = LazyTableView("The Forecast output.", QTableView.NoSelection)
        self.score_table = LazyTableView(
            "The Scores output. A ratio under 1 beats the baseline.", QTableView.NoSelection
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self.chart, "Chart")
        self.tabs.addTab(self.forecast_table, "Forecast")
        self.tabs.addTab(self.score_table, "Backtest")
        layout = self.mainArea.layout()
        layout.addWidget(self.headline)
        layout.addWidget(self.details_label)
        layout.addWidget(self.tabs, 1)
        self.resize_to_size_hint()

    def sizeHint(self) -> QSize:
        """Return the initial window size."""
        return QSize(1100, 620)

    @property
    def figure(self) -> QGraphicsScene:
        """The scene that Save Image and the report use."""
        return self.chart.get_export_scene()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input, and forecast it."""
        self.set_source_table(data)
        self.commit.now()

    def list_targets(self, source: LagSource) -> list[str]:
        """Return the numbers and intervals, as a category cannot be forecast here."""
        return list_numeric_targets(source)

    @gui.deferred
    def commit(self) -> None:
        """Start a job that forecasts with the current settings."""
        horizon, level = self.horizon, self.level_percent / 100

        def build_view_model(source: LagSource, options: PanelOptions) -> ForecastViewModel:
            with progress_scope(0.9):
                forecast = compute_forecast(source, options, horizon, level)
            columns = build_table_columns(forecast.table, forecast.table.domain.attributes)
            return forecast, columns, _build_score_columns(forecast.scores)

        self.start_panel_job(build_view_model)

    def on_done(self, view_model: ForecastViewModel | None) -> None:
        """Show and send the forecast."""
        forecast, columns, score_columns = view_model or (None, [], [])
        self.forecast = forecast
        self.show_resolved_columns(forecast)
        self.headline.setText(forecast.summary if forecast else "")
        self.details_label.setText(forecast.details if forecast else "")
        self.forecast_table.set_columns(columns, np.arange(len(forecast.table) if forecast else 0))
        self.score_table.set_columns(
            score_columns, np.arange(len(forecast.scores) if forecast else 0)
        )
        self._show_subjects(forecast.subjects if forecast else [])
        self.Outputs.forecast.send(forecast.table if forecast else None)
        self.Outputs.scores.send(forecast.scores if forecast else None)

    def _show_subjects(self, names: list[str]) -> None:
        """Draw all subjects or, if they are many, list them and draw the stored selection."""
        indices, has_list = list(range(len(names))), len(names) > MAX_PANEL_COUNT
        if has_list:
            selected = [index for index in indices if names[index] in self.shown_subjects]
            indices = selected or indices[:_DEFAULT_PANEL_COUNT]
        column = ViewColumn("Subjects to draw", names.__getitem__, np.arange(len(names)))
        self.subject_list.set_columns([column], np.arange(len(names)), indices)
        self.subject_list.setVisible(has_list)
        self.chart.set_forecast(self.forecast, indices)

    def _on_subjects_selected(self) -> None:
        indices = self.subject_list.selected_rows[:MAX_PANEL_COUNT].tolist()
        if self.forecast is not None and indices:
            self.shown_subjects = [self.forecast.subjects[index] for index in indices]
            self.chart.set_forecast(self.forecast, indices)

    def send_report(self) -> None:
        """Report the result, the chart, both tables, the method and the settings."""
        if (forecast := self.forecast) is None:
            return
        report_summary(self, forecast.summary)
        self.report_messages([forecast.details, *forecast.warnings])
        self.report_plot()
        self.report_table_view("Forecast", self.forecast_table, _MAX_REPORT_ROW_COUNT)
        self.report_table_view("Backtest", self.score_table, _MAX_REPORT_ROW_COUNT)
        report_method_notes(self, format_method_notes(forecast.history, forecast.score))
        items: list[tuple[str, Any]] = [
            ("Horizon", forecast.times.shape[1]),
            ("Level", format_level(forecast.level)),
        ]
        self.report_panel_settings(forecast, items)


def _build_score_columns(scores: Table) -> list[ViewColumn]:
    columns = []
    for variable in scores.domain.metas + scores.domain.attributes:
        if variable.is_continuous:
            spec = ".0%" if variable.name == "Coverage" else f",.{variable.number_of_decimals}f"
            values = scores.get_column(variable)
            columns.append(ViewColumn.from_values(variable.name, values, f"{{:{spec}}}"))
        else:
            columns.append(build_variable_column(scores, variable))
    return columns


if __name__ == "__main__":
    path = files("orangecontrib.intervalrough.tutorials") / "seattle_weather.csv"
    WidgetPreview(OWIntervalForecast).run(Table(str(path)))
