"""One learner's predictions against the true values: a confusion matrix or a scatter plot."""

from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtGui import QColor

from ...core.messages import format_count
from ...core.preprocessing.sampling import sample_systematically
from ...data.table.formatting import format_number
from ...evaluation.messages import format_target_value
from ...evaluation.score_table import ModelScores, ScoreTable
from ..utils.axis_normalizer import AxisNormalizer
from ..utils.chart import (
    BLUE,
    GRAY,
    ORANGE,
    RED,
    CategoryAxis,
    Chart,
    elide_text,
    map_scene_to_plot,
)

# Rarer classes beyond this count are merged, so that the cells can hold their counts.
_MAX_CLASS_COUNT = 8
_OTHER_CLASSES = "(other)"
# The scatter plot shows a sample, plus the rows with the largest errors.
_MAX_POINT_COUNT, _WORST_POINT_COUNT = 2000, 200
_HIT_TOLERANCE_PIXELS = 6
_MAX_TITLE_PIXELS = 240
_NO_ROWS = np.arange(0)


class ActualVsPredictedPlot:
    """The plot of one learner. Its row indices refer to the test rows."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._scores: tuple[ScoreTable, ModelScores] | None = None
        self._row_indices = _NO_ROWS
        self._x = self._y = np.empty((0, 1))
        """(row_count, bound_count) plot coordinates of those rows."""
        self.plot = chart.add_plot()
        self._numeric_axis, self._category_axis = self.plot.getAxis("bottom"), CategoryAxis()

    def draw(
        self, score_table: ScoreTable | None, model_scores: ModelScores | None, selected: np.ndarray
    ) -> None:
        self.plot.clear()
        self.plot.setVisible(score_table is not None)
        self._scores = (
            None if score_table is None or model_scores is None else (score_table, model_scores)
        )
        if score_table is None or model_scores is None:
            return
        bottom = self._category_axis if score_table.is_classification else self._numeric_axis
        if self.plot.getAxis("bottom") is not bottom:
            self.plot.setAxisItems({"bottom": bottom})
        self._set_title(f"Predicted by {model_scores.name}")
        self.plot.invertY(score_table.is_classification)
        if score_table.is_classification:
            self._draw_confusion_matrix(score_table, model_scores, selected)
        else:
            self._draw_scatter_plot(score_table, model_scores, selected)

    def _draw_confusion_matrix(
        self, score_table: ScoreTable, model_scores: ModelScores, selected: np.ndarray
    ) -> None:
        """Draw a row for each true class and a column for each predicted one, as Orange does."""
        y_true, y_pred = score_table.plan.y_true, model_scores.y_pred
        names, class_indices = _assign_class_indices(
            score_table.plan.class_var.values, y_true, y_pred
        )
        self._row_indices = np.arange(len(y_true))
        self._x, self._y = class_indices[y_pred, None], class_indices[y_true, None]
        counts = np.zeros((len(names), len(names)), dtype=int)
        np.add.at(counts, (class_indices[y_true], class_indices[y_pred]), 1)
        true_indices, predicted_indices = (
            class_indices.take(y_true[selected]),
            class_indices.take(y_pred[selected]),
        )
        selected_cells = set(zip(true_indices.tolist(), predicted_indices.tolist(), strict=True))
        for row, column in np.argwhere(counts).tolist():
            color = QColor(BLUE if row == column else RED)
            if row == column == _MAX_CLASS_COUNT:  # two merged classes may differ
                color = QColor(GRAY)
            color.setAlphaF(0.12 + 0.6 * counts[row, column] / counts[row].sum())
            pen = (
                pg.mkPen(self._chart.text_color, width=2)
                if (row, column) in selected_cells
                else pg.mkPen(None)
            )
            self.plot.addItem(
                pg.BarGraphItem(x=[column], y=[row], width=0.95, height=0.95, brush=color, pen=pen)
            )
            label = pg.TextItem(
                f"{counts[row, column]:,}", self._chart.text_color, anchor=(0.5, 0.5)
            )
            label.setPos(column, row)
            self.plot.addItem(label)

        metrics = self._chart.fontMetrics()
        self._set_left_ticks([(row, elide_text(name, metrics)) for row, name in enumerate(names)])
        self._category_axis.set_names(names)
        self.plot.getAxis("left").setLabel("True class")
        span = (-0.5, len(names) - 0.5)
        self.plot.setRange(xRange=span, yRange=span, padding=0)

    def _draw_scatter_plot(
        self, score_table: ScoreTable, model_scores: ModelScores, selected: np.ndarray
    ) -> None:
        y_true, y_pred = score_table.plan.y_true, model_scores.y_pred
        normalizer = AxisNormalizer.from_values(np.r_[y_true, y_pred])
        selected = selected[:_MAX_POINT_COUNT]
        worst_indices = score_table.rank_rows_by_error(model_scores)[:_WORST_POINT_COUNT]
        self._row_indices = np.unique(
            np.r_[sample_systematically(len(y_true), _MAX_POINT_COUNT), worst_indices, selected]
        )
        self._x, self._y = (
            normalizer.transform(y_true[self._row_indices]),
            normalizer.transform(y_pred[self._row_indices]),
        )

        self.plot.addItem(pg.PlotCurveItem([0, 1], [0, 1], pen=pg.mkPen(GRAY, style=Qt.DashLine)))
        for x, y, color in zip(self._x.T, self._y.T, (BLUE, ORANGE), strict=False):
            translucent_color = QColor(color)
            translucent_color.setAlphaF(0.5)
            self.plot.addItem(pg.ScatterPlotItem(x, y, size=6, pen=None, brush=translucent_color))
        x, y = (normalizer.transform(values[selected]).ravel() for values in (y_true, y_pred))
        selection_pen = pg.mkPen(self._chart.text_color, width=1.5)
        self.plot.addItem(pg.ScatterPlotItem(x, y, size=11, pen=selection_pen, brush=None))

        variable = score_table.plan.target_variable
        format_tick = variable.str_val if variable.is_time else format_number
        values = normalizer.compute_tick_values()
        ticks = [(float(normalizer.transform(value)), format_tick(value)) for value in values]
        if len({text for _, text in ticks}) < len(ticks):  # the rounded labels are equal
            ticks = [(float(normalizer.transform(value)), f"{value:.15g}") for value in values[::2]]
        self._set_left_ticks(ticks)
        self._numeric_axis.setTicks([ticks, []])
        self.plot.getAxis("left").setLabel("Predicted")
        self._numeric_axis.setLabel(
            _format_axis_label(y_true.shape[1], normalizer, len(self._row_indices), len(y_true))
        )
        self.plot.setRange(xRange=(-0.05, 1.08), yRange=(-0.05, 1.05), padding=0)

    def _set_title(self, text: str) -> None:
        elided_text = self._chart.fontMetrics().elidedText(text, Qt.ElideMiddle, _MAX_TITLE_PIXELS)
        size = f"{self._chart.font().pointSizeF():g}pt"
        self.plot.setTitle(escape(elided_text), color=self._chart.text_color, size=size)

    def _set_left_ticks(self, ticks: list[tuple[float, str]]) -> None:
        metrics, axis = self._chart.fontMetrics(), self.plot.getAxis("left")
        axis.setTicks([ticks, []])
        max_width = max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)
        axis.setWidth(max_width + 2 * metrics.height())

    def find_rows_at(self, position: QPointF) -> np.ndarray | None:
        """Return the rows of the cell or nearest point at `position`; None outside the plot."""
        point = map_scene_to_plot(self.plot, position)
        if point is None or self._scores is None:
            return None
        if self._scores[0].is_classification:
            is_in_cell = (self._x == round(point.x())) & (self._y == round(point.y()))
            return self._row_indices[is_in_cell.ravel()]
        width, height = self.plot.vb.viewPixelSize()
        pixels = np.hypot((self._x - point.x()) / width, (self._y - point.y()) / height).min(axis=1)
        return (
            self._row_indices[[pixels.argmin()]]
            if pixels.min() <= _HIT_TOLERANCE_PIXELS
            else _NO_ROWS
        )

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        rows = self.find_rows_at(position)
        if rows is None or not len(rows) or self._scores is None:
            return []
        score_table, model_scores = self._scores
        lines = [format_count(len(rows), "row")] if score_table.is_classification else []
        for title, values in ("True", score_table.plan.y_true), ("Predicted", model_scores.y_pred):
            if (values[rows] == values[rows[0]]).all():
                lines.append(f"{title}: {format_target_value(score_table.plan, values[rows[0]])}")
        return lines


def _assign_class_indices(
    names: tuple[str, ...], y_true: np.ndarray, y_pred: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Return the axis labels, and each class's index among them."""
    sizes = np.bincount(np.r_[y_true, y_pred], minlength=len(names))
    visible_codes = np.flatnonzero(sizes)
    has_others = len(visible_codes) > _MAX_CLASS_COUNT
    if has_others:
        visible_codes = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_CLASS_COUNT])
    class_indices = np.full(len(names), len(visible_codes))
    class_indices[visible_codes] = np.arange(len(visible_codes))
    labels = [names[code] for code in visible_codes]
    return [*labels, _OTHER_CLASSES] if has_others else labels, class_indices


def _format_axis_label(
    bound_count: int, normalizer: AxisNormalizer, visible_count: int, row_count: int
) -> str:
    label = "True"
    if bound_count == 2:
        lower = f'<span style="color:{BLUE.name()}">● lower</span>'
        upper = f'<span style="color:{ORANGE.name()}">● upper</span>'
        label = f"True {lower} {upper}"
    qualifiers = ["log scale"] if normalizer.is_logarithmic else []
    if visible_count < row_count:
        qualifiers.append(f"{visible_count:,} rows")
    return f"{label} ({', '.join(qualifiers)})" if qualifiers else label
