"""Horizontal bar charts with one named bar per attribute."""

from collections.abc import Collection, Mapping

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF

from .chart import BLUE, GRAY, Chart, elide_distinctly, map_scene_to_plot

# More bars would be thinner than their labels on a small screen.
_MAX_BAR_COUNT = 25
# The y range spans at least this many bars, so that a single bar does not fill the plot.
_MIN_BAR_SLOT_COUNT = 5
_MAX_NAME_PIXELS = 180


class BarPlot:
    """A bar plot that is added to `chart`. `value_format` formats the value in a tooltip."""

    def __init__(self, chart: Chart, value_format: str) -> None:
        self._chart, self._value_format = chart, value_format
        self._named_values: list[tuple[str, float]] = []
        self.plot = chart.add_plot()
        self.plot.invertY()
        self.plot.getAxis("left").setStyle(tickLength=0)

    def draw_bars(
        self,
        values: Mapping[str, float],
        highlighted_names: Collection[str],
        label: str,
        min_axis_limit: float = 0,
    ) -> None:
        """Draw the first `_MAX_BAR_COUNT` of `values` from the top, highlighted ones in blue.

        The value axis is titled `label`, and extends at least to `min_axis_limit`.
        """
        self._named_values = list(values.items())[:_MAX_BAR_COUNT]
        self.plot.clear()
        names = [name for name, _ in self._named_values]
        metrics = self._chart.fontMetrics()
        tick_labels = elide_distinctly(names, metrics, _MAX_NAME_PIXELS)
        name_axis = self.plot.getAxis("left")
        name_axis.setTicks([list(enumerate(tick_labels)), []])
        name_axis.setWidth(max(map(metrics.horizontalAdvance, tick_labels), default=0) + 12)
        if len(values) > _MAX_BAR_COUNT:
            label += f" ({_MAX_BAR_COUNT} of {len(values):,})"
        self.plot.getAxis("bottom").setLabel(label if values else "")
        self.plot.setVisible(bool(values))
        if not values:
            return
        widths = np.array([value for _, value in self._named_values]).clip(0)
        brushes = [pg.mkBrush(BLUE if name in highlighted_names else GRAY) for name in names]
        y = np.arange(len(widths))
        self.plot.addItem(
            pg.BarGraphItem(x0=0, y=y, width=widths, height=0.65, brushes=brushes, pen=None)
        )
        max_x = 1.04 * max(min_axis_limit, widths.max()) or 1
        max_y = max(len(widths), _MIN_BAR_SLOT_COUNT) - 0.4
        self.plot.setRange(xRange=(0, max_x), yRange=(-0.6, max_y), padding=0)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the name and the value of the bar at a scene position, if there is one."""
        point = map_scene_to_plot(self.plot, position)
        if point is None or not 0 <= round(point.y()) < len(self._named_values):
            return []
        name, value = self._named_values[round(point.y())]
        return [name, self._value_format.format(value)]


class PercentageChart(Chart):
    """A bar chart of percentages, whose axis extends at least to `min_axis_limit` percent."""

    def __init__(self, tooltip: str, label: str, min_axis_limit: float = 100) -> None:
        super().__init__(tooltip)
        self._axis_label, self._min_axis_limit = label, min_axis_limit
        self._bar_plot = BarPlot(self, "{:.0f}%")
        self.set_fractions({}, ())

    def set_fractions(
        self, fractions: Mapping[str, float], highlighted_names: Collection[str]
    ) -> None:
        """Show `fractions`, which are in [0, 1], as percentages in descending order."""
        sorted_names = sorted(fractions, key=lambda name: -fractions[name])
        self.percentages = {name: 100 * fractions[name] for name in sorted_names}
        self._highlighted_names = highlighted_names
        self.redraw()

    def redraw(self) -> None:
        """Draw the current percentages."""
        self._bar_plot.draw_bars(
            self.percentages, self._highlighted_names, self._axis_label, self._min_axis_limit
        )

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the name and the percentage of the bar at a scene position."""
        return self._bar_plot.get_tooltip_lines(position)
