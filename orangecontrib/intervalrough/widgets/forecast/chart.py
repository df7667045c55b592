"""One panel for each subject, with its recent history, forecast and prediction interval."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF
from AnyQt.QtGui import QColor

from ...data.table.formatting import format_interval
from ...forecasting.messages import format_level
from ...forecasting.result import IntervalForecast
from ..plot.layers import FORECAST_COLOR, PREDICTION_INTERVAL_OPACITY, create_envelope_item
from ..utils.chart import BLUE, Chart, create_legend_square, elide_text, map_scene_to_plot

MAX_PANEL_COUNT = 6
_MAX_SINGLE_COLUMN_PANEL_COUNT = 3
# The history that is drawn: this multiple of the horizon, and at least this many rows.
_HISTORY_RATIO, _MIN_HISTORY_LENGTH = 4, 30
_HISTORY_COLOR = np.array(BLUE.getRgb()[:3])
_HISTORY_OPACITY, _FORECAST_OPACITY = 0.45, 0.75
# In periods. It keeps a single period visible.
_SEGMENT_PADDING = 0.4
# Qt does not draw coordinates of a greater magnitude, so the values are scaled by a power of 10.
_MAX_EXPONENT = 12
_MAX_TITLE_PIXELS = 300


class ForecastChart(Chart):
    """The chart of Interval Forecast."""

    def __init__(self) -> None:
        super().__init__("Point at a period to read its values.")
        self.forecast: IntervalForecast | None = None
        self.subject_indices: Sequence[int] = ()
        self.panels: list[pg.PlotItem] = []
        """One for each of `subject_indices`."""
        # The plots are reused, as pyqtgraph frees a removed one unreliably.
        self._plots = [self.add_plot() for _ in range(MAX_PANEL_COUNT)]
        self._legend = self.add_legend(3)
        self.redraw()

    @property
    def _interval_opacity(self) -> float:
        """A dark background needs a higher opacity for the same contrast."""
        return PREDICTION_INTERVAL_OPACITY * (1.7 if self.background_color.lightness() < 128 else 1)

    def set_forecast(
        self, forecast: IntervalForecast | None, subject_indices: Sequence[int]
    ) -> None:
        """Draw the first `MAX_PANEL_COUNT` of `subject_indices`."""
        self.forecast = forecast
        self.subject_indices = subject_indices[:MAX_PANEL_COUNT] if forecast else ()
        self.redraw()

    def redraw(self) -> None:
        """Lay out and draw the panels and the legend."""
        self.grid.clear()
        panel_count = len(self.subject_indices)
        self.panels = self._plots[:panel_count]
        if self.forecast is None or not panel_count:
            return
        column_count = 1 if panel_count <= _MAX_SINGLE_COLUMN_PANEL_COUNT else 2
        for index, plot in enumerate(self.panels):
            self.grid.addItem(plot, *divmod(index, column_count))
            self._draw_panel(plot, self.forecast, self.subject_indices[index])
        self.grid.addItem(self._legend, MAX_PANEL_COUNT, 0, colspan=column_count)
        self._legend.clear()
        interval_name = f"{format_level(self.forecast.level)} prediction interval"
        for name, rgb, opacity in (
            ("history", _HISTORY_COLOR, _HISTORY_OPACITY),
            ("forecast", FORECAST_COLOR, _FORECAST_OPACITY),
            (interval_name, FORECAST_COLOR, self._interval_opacity),
        ):
            color = QColor(*rgb.tolist(), int(255 * opacity))
            self._legend.addItem(create_legend_square(color), name)
        self._legend.show()

    @staticmethod
    def _get_recent_history(forecast: IntervalForecast, index: int) -> np.ndarray:
        """Return the (3, row_count) times, lower and upper bounds that a panel shows."""
        times, values = forecast.history.get_observations(index)
        length = max(_MIN_HISTORY_LENGTH, _HISTORY_RATIO * forecast.times.shape[1])
        return np.array([times[-length:], values[-length:, 0], values[-length:, -1]])

    def _draw_panel(self, plot: pg.PlotItem, forecast: IntervalForecast, index: int) -> None:
        plot.clear()
        history, times = self._get_recent_history(forecast, index), forecast.times[index]
        interval = np.array([times, forecast.band_lower[index], forecast.band_upper[index]])
        predicted = np.array([times, forecast.lower[index], forecast.upper[index]])
        magnitude = np.nanmax(np.abs(np.c_[history, interval][1:]), initial=0)
        exponent = int(np.log10(magnitude or 1))
        exponent = exponent if abs(exponent) > _MAX_EXPONENT else 0
        panel = forecast.history.panel
        padding = _SEGMENT_PADDING * panel.panel_index.frequency.length
        line_width = 1 if panel.target.is_interval else 2
        for (x, *bounds), rgb, opacity, width in (
            (history, _HISTORY_COLOR, _HISTORY_OPACITY, line_width),
            (interval, FORECAST_COLOR, self._interval_opacity, 0),
            (predicted, FORECAST_COLOR, _FORECAST_OPACITY, line_width),
        ):
            edges = np.vstack([x, x, np.array(bounds) / 10.0**exponent])
            if edges.size and not np.isnan(edges).any():
                plot.addItem(create_envelope_item(edges, rgb, opacity, width, padding))
        metrics = self.fontMetrics()
        title = elide_text(forecast.subjects[index], metrics, _MAX_TITLE_PIXELS)
        plot.setTitle(escape(title) or None, color=self.text_color)
        plot.getAxis("bottom").use_time(bool(panel.time.is_time))
        plot.getAxis("bottom").setLabel("" if panel.time.is_time else escape(panel.time.name))
        factor = f" (× 10<sup>{exponent}</sup>)" if exponent else ""
        plot.getAxis("left").setLabel(escape(elide_text(forecast.target, metrics)) + factor)
        plot.enableAutoRange()

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the values of the period that is nearest to `position`."""
        for plot, index in zip(self.panels, self.subject_indices, strict=True):
            point, forecast = map_scene_to_plot(plot, position), self.forecast
            if point is None or forecast is None:
                continue
            times, lower, upper = self._get_recent_history(forecast, index)
            nearest = int(np.abs(np.r_[times, forecast.times[index]] - point.x()).argmin())
            if nearest >= len(times):
                return [forecast.format_step(index, nearest - len(times))]
            panel = forecast.history.panel
            value = format_interval(panel.target.variables[0], lower[nearest], upper[nearest])
            return [f"{panel.time.str_val(times[nearest])}: {value}"]
        return []
