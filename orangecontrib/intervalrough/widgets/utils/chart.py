"""The base class of the pyqtgraph charts, with their colors, axes, legends and tooltips."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QFontMetrics, QPainter, QPalette
from AnyQt.QtWidgets import (
    QApplication,
    QGraphicsScene,
    QGraphicsSceneHelpEvent,
    QSizePolicy,
    QToolTip,
)
from Orange.data import Variable
from Orange.widgets.visualize.owscatterplotgraph import AxisItem, LegendItem
from Orange.widgets.visualize.utils.plotutils import GraphicsView, HelpEventDelegate

from ...data.table.formatting import MIN_GROUPED_MAGNITUDE
from .controls import format_tooltip

# Distinguishable on light and dark backgrounds, and with most color vision deficiencies.
BLUE, ORANGE, GREEN, PURPLE, RED, GRAY = (
    QColor(code) for code in ("#2F8FD8", "#E69F00", "#1FA67A", "#C570B0", "#E0533D", "#909090")
)
# A wider name is elided, so that it does not shrink the plot area.
_MAX_NAME_PIXELS = 130
# More ticks would merge into a solid line.
_MAX_TICK_COUNT = 200
_LABEL_ROTATION_DEGREES = 42


class CategoryAxis(AxisItem):
    """A bottom axis with a name at each of 0, 1, 2, ... Names are rotated if they would overlap."""

    def __init__(self) -> None:
        super().__init__("bottom")
        self._tick_labels: list[str] = []
        self.setStyle(showValues=False)

    def set_names(self, names: Sequence[str]) -> None:
        """Label position `i` with `names[i]`, and fit the axis height to the rotated labels."""
        metrics = QFontMetrics(self.font())
        self._tick_labels = elide_distinctly(names, metrics)
        self._max_label_width = max(map(metrics.horizontalAdvance, self._tick_labels), default=0)
        self.setTicks([[(index, "") for index in range(len(names))][:_MAX_TICK_COUNT], []])
        self.setHeight(0.7 * self._max_label_width + 1.5 * metrics.height())
        self.update()

    def boundingRect(self) -> QRectF:
        """Return the axis rectangle, extended to the left for the first rotated label."""
        return super().boundingRect().adjusted(-_MAX_NAME_PIXELS, 0, 0, 0)

    def paint(self, painter: QPainter, *args: Any) -> None:
        """Paint the axis and the labels in the visible range."""
        super().paint(painter, *args)
        start, end = self.range
        if not self._tick_labels or end <= start:
            return
        line_height = QFontMetrics(self.font()).height()
        tick_spacing = self.geometry().width() / (end - start)
        painter.setPen(self.textPen())
        painter.setFont(self.font())
        # Labels are skipped where even rotated ones would overlap.
        stride = int(1.2 * line_height / max(tick_spacing, 1e-3)) + 1
        for index in range(0, len(self._tick_labels), stride):
            if start <= index <= end:
                painter.save()
                painter.translate((index - start) * tick_spacing, 6)
                if tick_spacing > self._max_label_width + 8:
                    rect = QRectF(-tick_spacing / 2, 0, tick_spacing, line_height)
                    alignment = Qt.AlignCenter
                else:
                    painter.rotate(-_LABEL_ROTATION_DEGREES)
                    rect = QRectF(
                        -_MAX_NAME_PIXELS - 10, -line_height / 2, _MAX_NAME_PIXELS + 8, line_height
                    )
                    alignment = Qt.AlignRight | Qt.AlignVCenter
                painter.drawText(rect, alignment, self._tick_labels[index])
                painter.restore()


def elide_text(name: str, metrics: QFontMetrics, max_width: int = _MAX_NAME_PIXELS) -> str:
    """Return `name`, elided in the middle to at most `max_width` pixels."""
    return metrics.elidedText(name, Qt.ElideMiddle, max_width)


def elide_distinctly(
    names: Sequence[str], metrics: QFontMetrics, max_width: int = _MAX_NAME_PIXELS
) -> list[str]:
    """Return `names`, elided to at most `max_width` pixels.

    The elide mode is the one that keeps the most names distinct, and then the most digits.
    """

    def count_distinct_texts_and_digits(texts: list[str]) -> tuple[int, int]:
        return len(set(texts)), sum(map(str.isdigit, "".join(texts)))

    modes = Qt.ElideMiddle, Qt.ElideRight, Qt.ElideLeft
    candidates = ([metrics.elidedText(name, mode, max_width) for name in names] for mode in modes)
    return max(candidates, key=count_distinct_texts_and_digits)


class NumericAxis(AxisItem):
    """An axis of numbers or dates, whose tick labels are never scaled by an SI prefix."""

    tick_formatter: Callable[[float], str] | None = None
    """If set, it replaces the default formatting of the tick labels."""

    def __init__(self, orientation: str) -> None:
        super().__init__(orientation)
        self.use_time(False)

    def use_time(self, enable: bool) -> None:
        """Switch between date ticks and number ticks."""
        super().use_time(enable)
        self._has_date_ticks = enable  # Orange 3.39 has no public getter for this state.

    def enableAutoSIPrefix(self, enable: bool = True) -> None:
        """Keep tick scaling off, although Orange's `use_time(False)` requests it.

        The base method is skipped, as it computes a scale factor even if `enable` is False.
        """
        self.autoSIPrefix = False

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        """Return the tick labels, with thousands separators where pyqtgraph would write 1e+06."""
        if self.tick_formatter is not None:
            return [self.tick_formatter(value) for value in values]
        is_linear_numeric = not (self.logMode or self._has_date_ticks)
        if is_linear_numeric and spacing >= 1 and all(abs(value) < 1e15 for value in values):
            is_large = any(abs(value) >= MIN_GROUPED_MAGNITUDE for value in values)
            return [f"{round(value):,}" if is_large else str(round(value)) for value in values]
        return list(super().tickStrings(values, scale, spacing))


def configure_value_axis(axis: NumericAxis, variable: Variable, name: str) -> None:
    """Title `axis` with `name`, and format its ticks as dates if `variable` is a time."""
    axis.tick_formatter = variable.str_val if variable.is_time else None
    axis.setLabel(escape(name))


class Chart(GraphicsView):
    """A row of plots. Subclasses implement `redraw` and `get_tooltip_lines`.

    `tooltip` is shown at positions for which `get_tooltip_lines` returns nothing.
    """

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self._fallback_tooltip = tooltip
        self.grid = pg.GraphicsLayout()
        self.setCentralItem(self.grid)
        self.setAntialiasing(True)
        self._help_event_filter = HelpEventDelegate(self._show_tooltip)
        self.scene().installEventFilter(self._help_event_filter)

    @property
    def text_color(self) -> QColor:
        """The text color of the current palette."""
        return self.palette().color(QPalette.Text)

    @property
    def background_color(self) -> QColor:
        """The base color of the current palette."""
        return self.palette().color(QPalette.Base)

    def add_plot(self, view: pg.ViewBox | None = None, **axes: AxisItem) -> pg.PlotItem:
        """Append a plot, with `axes` by side. It pans and zooms only if `view` is given."""
        axes = {"left": NumericAxis("left"), "bottom": NumericAxis("bottom")} | axes
        plot = self.grid.addPlot(axisItems=axes, viewBox=view, enableMenu=False)
        plot.hideButtons()
        # An empty plot is hidden. Without this policy the grid would shrink, and not grow back.
        policy = plot.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        plot.setSizePolicy(policy)
        if view is None:
            plot.setMouseEnabled(x=False, y=False)
        return plot

    def add_secondary_view(self, plot: pg.PlotItem) -> pg.ViewBox:
        """Add a view box that shares the area and the x range of `plot`, on its right axis."""
        view = pg.ViewBox(enableMenu=False, enableMouse=False)
        view.setParentItem(plot)
        view.setZValue(plot.vb.zValue() - 1)
        view.setXLink(plot)
        plot.getAxis("right").linkToView(view)
        plot.vb.sigResized.connect(lambda: view.setGeometry(plot.vb.geometry()))
        return view

    def add_legend(self, column_count: int) -> LegendItem:
        """Add an initially hidden legend below the plots, where it covers no data."""
        legend = LegendItem()
        legend.setColumnCount(column_count)
        legend.layout.setVerticalSpacing(0)
        legend.layout.setHorizontalSpacing(12)
        legend.setSizePolicy(QSizePolicy.Fixed, QSizePolicy.Fixed)
        self.grid.addItem(legend, 1, 0, colspan=self.grid.layout.columnCount())
        legend.hide()
        return legend

    def get_export_scene(self) -> QGraphicsScene:
        """Return the laid-out scene. pyqtgraph's SVG export of a single item fails on newer Qt."""
        if not self.isVisible():
            for _ in range(2):  # axes compute their size while they are painted
                self.grab()
                QApplication.sendPostedEvents(None, QEvent.LayoutRequest)
        return self.scene()

    def redraw(self) -> None:
        """Rebuild the plot items from the current state and palette."""
        raise NotImplementedError

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the tooltip's lines for a scene position."""
        raise NotImplementedError

    def _show_tooltip(self, event: QGraphicsSceneHelpEvent) -> bool:
        lines = self.get_tooltip_lines(event.scenePos()) or [self._fallback_tooltip]
        QToolTip.showText(event.screenPos(), format_tooltip(*lines), self)
        return True

    def changeEvent(self, event: QEvent) -> None:
        """Redraw if the palette has changed."""
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and self.isVisible():
            self.redraw()


def map_scene_to_plot(plot: pg.PlotItem, position: QPointF) -> QPointF | None:
    """Return a scene position in the coordinates of `plot`, or None if it is outside the plot."""
    is_inside = plot.vb.sceneBoundingRect().contains(position)
    return plot.vb.mapSceneToView(position) if is_inside else None


def create_legend_line(pen: Any) -> pg.PlotDataItem:
    """Return an empty curve that a legend draws as a line sample in `pen`."""
    return pg.PlotDataItem(pen=pen)


def create_legend_square(color: QColor) -> pg.ScatterPlotItem:
    """Return an empty scatter plot that a legend draws as a square of `color`."""
    return pg.ScatterPlotItem(symbol="s", size=11, pen=color, brush=color)
