"""A chart of the top rows' values against the criteria, with one panel for each criterion."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtGui import QColor, QFontMetrics, QResizeEvent

from ...data.table.formatting import format_interval
from ...matching.columns import NumericColumn
from ...matching.criteria import MAXIMIZE, MINIMIZE
from ...matching.evaluators import CriterionEvaluator, IntervalEvaluator
from ..utils.chart import BLUE, GRAY, GREEN, ORANGE, Chart, elide_text, map_scene_to_plot

MAX_CHART_ROW_COUNT = 10
# Fractions of a panel's width: the margin on each side, and how far a censored bound's bar
# extends into it.
_MARGIN, _CENSORED_OVERHANG = 0.08, 0.05
_BAR_HEIGHT, _MIN_BAR_WIDTH = 0.55, 0.02
# In row heights.
_HEADER_HEIGHT, _FOOTER_HEIGHT = 2.2, 1.1
_PREFERENCE_LABELS = {MAXIMIZE: "high is better", MINIMIZE: "low is better"}
_OPERAND_COLOR = QColor(GREEN.red(), GREEN.green(), GREEN.blue(), 45)


class CriteriaChart(Chart):
    """Horizontal range bars, colored by whether each row satisfies the criterion."""

    def __init__(self) -> None:
        self._evaluators: Sequence[CriterionEvaluator] = ()
        super().__init__("The green band is what you asked for. An orange bar misses it.")
        self.plot = self.add_plot()
        self.plot.hideAxis("bottom")
        self.plot.invertY()
        self.plot.getAxis("left").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.set_rows((), np.arange(0), [])

    def set_rows(
        self, evaluators: Sequence[CriterionEvaluator], rows: np.ndarray, labels: Sequence[str]
    ) -> None:
        self._evaluators, self.row_indices, self._labels = evaluators, rows, labels
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._evaluators:
            self.redraw()

    def redraw(self) -> None:
        self.plot.clear()
        self.plot.setVisible(bool(self._evaluators))
        metrics = QFontMetrics(self.font())
        labels = [elide_text(name, metrics) for name in self._labels]
        axis, width = self.plot.getAxis("left"), max(map(metrics.horizontalAdvance, ["", *labels]))
        axis.setTicks([list(enumerate(labels)), []])
        axis.setWidth(width + 12)
        self._panel_width = (self.width() - width - 30) / max(len(self._evaluators), 1)
        for panel_index, evaluator in enumerate(self._evaluators):
            self._draw_panel(panel_index, evaluator)
        ranges = (
            (0, max(len(self._evaluators), 1)),
            (-0.5 - _HEADER_HEIGHT, MAX_CHART_ROW_COUNT - 0.5 + _FOOTER_HEIGHT),
        )
        self.plot.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)

    def _draw_text(self, text: str, x: float, y: float, color: QColor, anchor: float = 0.5) -> None:
        """Draw `text` at (x, y); `anchor` is 0 for left alignment and 1 for right alignment."""
        max_width = int(self._panel_width * (0.95 if anchor == 0.5 else 0.45))
        text = QFontMetrics(self.font()).elidedText(text, Qt.ElideMiddle, max_width)
        item = pg.TextItem(text, color, anchor=(anchor, 0.5))
        item.setPos(x, y)
        self.plot.addItem(item)

    def _get_bar_color(self, evaluator: CriterionEvaluator, row: int) -> QColor:
        if evaluator.result.is_missing[row]:
            return GRAY
        if evaluator.criterion.is_preference:
            return BLUE
        return ORANGE if evaluator.result.is_violated[row] else GREEN

    def _draw_panel(self, panel_index: int, evaluator: CriterionEvaluator) -> None:
        column = evaluator.criterion.column
        self._draw_text(column.name, panel_index + 0.5, -2.1, self.text_color)
        predicate = evaluator.criterion.predicate_text.removeprefix("is ")
        predicate = _PREFERENCE_LABELS.get(evaluator.criterion.relation, predicate)
        self._draw_text(predicate, panel_index + 0.5, -1.15, self.text_color)
        if panel_index:
            self.plot.addItem(pg.InfiniteLine(panel_index, pen=pg.mkPen(GRAY, width=0.5)))
        for position, row in enumerate(self.row_indices.tolist()):
            if evaluator.result.is_missing[row]:
                self._draw_text("unknown", panel_index + 0.5, position, GRAY)
            elif not isinstance(column, NumericColumn):
                self._draw_text(
                    column.format_cell(row),
                    panel_index + 0.5,
                    position,
                    self._get_bar_color(evaluator, row),
                )
        if isinstance(column, NumericColumn):
            self._draw_ranges(panel_index, evaluator, column)

    def _draw_ranges(
        self, panel_index: int, evaluator: CriterionEvaluator, column: NumericColumn
    ) -> None:
        positions = np.flatnonzero(~evaluator.result.is_missing[self.row_indices])
        sides = evaluator.bounds if isinstance(evaluator, IntervalEvaluator) else column.raw_bounds
        rows: np.ndarray = self.row_indices[positions]
        bounds = np.array([side.take(rows) for side in sides])
        operand_bounds = np.array(
            evaluator.operand_bounds if isinstance(evaluator, IntervalEvaluator) else []
        )
        finite = np.r_[bounds.ravel(), operand_bounds]
        if not len(finite := finite[np.isfinite(finite)]):
            finite = np.zeros(1)
        minimum, maximum = finite.min(), finite.max()

        def compute_bar_edges(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Return the left and right edges of bars, from their (2, bar_count) bounds."""
            fractions = (values - minimum) / (maximum - minimum or 1) + (minimum == maximum) / 2
            x = (
                panel_index
                + _MARGIN
                + (1 - 2 * _MARGIN) * fractions.clip(-_CENSORED_OVERHANG, 1 + _CENSORED_OVERHANG)
            )
            padding = np.maximum(_MIN_BAR_WIDTH - (x[1] - x[0]), 0) / 2
            return x[0] - padding, x[1] + padding

        bottom = len(self.row_indices) - 0.5
        if len(operand_bounds):
            left, right = compute_bar_edges(operand_bounds[:, None])
            pen = pg.mkPen(GREEN, style=Qt.DashLine)
            operand_item = pg.BarGraphItem(
                x0=left, x1=right, y0=[-0.5], y1=[bottom], brush=_OPERAND_COLOR, pen=pen
            )
            self.plot.addItem(operand_item)
        if len(positions):
            left, right = compute_bar_edges(bounds)
            brushes = [
                self._get_bar_color(evaluator, row) for row in self.row_indices[positions].tolist()
            ]
            bars = {"x0": left, "x1": right, "y": positions, "height": _BAR_HEIGHT}
            self.plot.addItem(pg.BarGraphItem(**bars, brushes=brushes, pen=pg.mkPen(None)))
        axis_labels = [(minimum, 0.5)] if minimum == maximum else [(minimum, 0.0), (maximum, 1.0)]
        for value, anchor in axis_labels:
            x = panel_index + _MARGIN / 2 + (1 - _MARGIN) * anchor
            text = format_interval(column.variable, value, value, rounded=True)
            self._draw_text(text, x, bottom + 0.55, GRAY, anchor)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        if (point := map_scene_to_plot(self.plot, position)) is None:
            return []
        panel_index, bar_index = int(point.x()), round(point.y())
        if not (
            0 <= panel_index < len(self._evaluators) and 0 <= bar_index < len(self.row_indices)
        ):
            return []
        criterion = self._evaluators[panel_index].criterion
        value = criterion.column.format_cell(int(self.row_indices[bar_index]))
        cell_text = f"{self._labels[bar_index]}: {value}"
        return [cell_text, f"Wanted: {criterion}"]
