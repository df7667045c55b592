"""Each learner's score with its margin, against the baselines."""

from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt

from ...evaluation.messages import format_score
from ...evaluation.score_table import ModelScores, ScoreTable
from ..utils.axis_normalizer import AxisNormalizer
from ..utils.chart import BLUE, GRAY, Chart, map_scene_to_plot

_MAX_NAME_PIXELS = 150
# The vertical axis has at least this many positions.
_MIN_POSITION_COUNT = 3
# The plot is narrow, and an error's label may be long.
_MAX_ERROR_TICK_COUNT = 3


class RankingPlot:
    """A dot-and-whisker plot. Its axis includes 0, so that a small difference looks small."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._score_table: ScoreTable | None = None
        self._ranked_models: list[ModelScores] = []
        self.plot = chart.add_plot()
        self.plot.invertY()
        self.plot.getAxis("left").setStyle(tickLength=0)

    def draw(self, score_table: ScoreTable | None) -> None:
        self._score_table = score_table
        self.plot.clear()
        self.plot.setVisible(score_table is not None)
        if score_table is None:
            return
        metric = score_table.primary_metric
        self._ranked_models = score_table.ranked_models
        values = np.array(
            [model_scores.estimates[metric].value for model_scores in self._ranked_models]
        )
        margins = np.nan_to_num(
            [model_scores.margins[metric] for model_scores in self._ranked_models]
        )
        axis_limit = 1.0 if score_table.is_classification else float((values + margins).max())
        normalizer = AxisNormalizer(0, axis_limit or 1)
        self._draw_axes(score_table, normalizer)

        baseline_x = float(normalizer.transform(values[len(score_table.learner_scores)]))
        self.plot.addItem(pg.InfiniteLine(baseline_x, pen=pg.mkPen(GRAY, style=Qt.DashLine)))
        for y, model_scores in enumerate(self._ranked_models):
            value, margin = values[y], margins[y]
            color = GRAY if model_scores in score_table.baseline_scores else BLUE
            interval_x = normalizer.transform(np.array([value - margin, value + margin])).clip(0, 1)
            self.plot.addItem(pg.PlotCurveItem(interval_x, [y, y], pen=pg.mkPen(color, width=3)))
            score_x = float(normalizer.transform(value))
            self.plot.addItem(pg.ScatterPlotItem([score_x], [y], size=11, pen=None, brush=color))
            self._add_score_label(format_score(score_table.plan, metric, value), score_x, y)

    def _add_score_label(self, text: str, x: float, y: int) -> None:
        """Add `text` above the dot, anchored so that it stays inside the plot."""
        from_left = 1 - x if self.plot.vb.xInverted() else x
        label = pg.TextItem(
            text, self._chart.text_color, anchor=(from_left, 1.5), fill=self._chart.background_color
        )
        label.textItem.document().setDocumentMargin(0)
        label.updateTextPos()
        label.setPos(x, y)
        self.plot.addItem(label)

    def _draw_axes(self, score_table: ScoreTable, normalizer: AxisNormalizer) -> None:
        metrics, metric = self._chart.fontMetrics(), score_table.primary_metric
        names = [
            metrics.elidedText(model.name, Qt.ElideMiddle, _MAX_NAME_PIXELS)
            for model in self._ranked_models
        ]
        left, bottom = self.plot.getAxis("left"), self.plot.getAxis("bottom")
        left.setTicks([list(enumerate(names)), []])
        left.setWidth(max(map(metrics.horizontalAdvance, names)) + 12)
        ticks = [
            (
                float(normalizer.transform(value)),
                format_score(score_table.plan, metric, value).replace(".0%", "%"),
            )
            for value in normalizer.compute_tick_values(
                4 if score_table.is_classification else _MAX_ERROR_TICK_COUNT
            )
        ]
        bottom.setTicks([ticks, []])
        bottom.setLabel(escape(f"{metric.name} (better →)"))
        self.plot.invertX(not score_table.is_classification)
        position_count = max(len(names), _MIN_POSITION_COUNT)
        self.plot.setRange(xRange=(-0.14, 1.14), yRange=(-0.8, position_count - 0.5), padding=0)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        point, score_table = map_scene_to_plot(self.plot, position), self._score_table
        if (
            point is None
            or score_table is None
            or not 0 <= round(point.y()) < len(self._ranked_models)
        ):
            return []
        model_scores, metric = self._ranked_models[round(point.y())], score_table.primary_metric
        score_text = format_score(
            score_table.plan,
            metric,
            model_scores.estimates[metric].value,
            model_scores.margins[metric],
        )
        return [model_scores.name, f"{metric.name}: {score_text}"]
