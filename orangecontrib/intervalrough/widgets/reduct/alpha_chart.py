"""The chart of a comparison: the score and the reduct size by α, measure and learner."""

from itertools import cycle
from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtCore import pyqtSignal as Signal

from ...core.distances.similarity import SIMILARITY_MEASURES
from ...data.table.formatting import format_number, format_percent
from ...reduct_analysis.comparison import ComparisonEntry, ReductComparison
from ..utils.chart import (
    BLUE,
    GRAY,
    GREEN,
    ORANGE,
    PURPLE,
    RED,
    Chart,
    create_legend_line,
    map_scene_to_plot,
)
from .captions import format_measure_name

_MEASURE_COLORS = dict(zip(SIMILARITY_MEASURES, cycle([BLUE, GREEN, ORANGE, PURPLE])))
# The line style and the symbol of the first, second and third learner.
_LEARNER_STYLES = (Qt.SolidLine, "o"), (Qt.DashLine, "t1"), (Qt.DotLine, "s")
# A narrower score axis would make differences within the margin look large.
_MIN_RELATIVE_SCORE_SPAN = 0.1


class AlphaChart(Chart):
    """The scores on the left and the sizes on the right, with a color for each measure."""

    point_clicked = Signal(str, float)
    """Emitted with the measure and the α of the point that is nearest to a left click."""

    def __init__(self) -> None:
        super().__init__("Click a point to use its measure and its α.")
        self._comparison: ReductComparison | None = None
        self._current_alpha = 0.0
        self.plot, self.size_plot = self.add_plot(), self.add_plot()
        self.grid.layout.setColumnStretchFactor(0, 3)
        self.grid.layout.setColumnStretchFactor(1, 2)
        self.grid.layout.setHorizontalSpacing(20)
        self.size_plot.getAxis("left").setLabel("Attributes kept")
        self._legend = self.add_legend(5)
        self.scene().sigMouseClicked.connect(self._on_mouse_clicked)
        self.redraw()

    def show_comparison(self, comparison: ReductComparison | None, current_alpha: float) -> None:
        """Show `comparison`, with a vertical line at `current_alpha`. None clears the chart."""
        self._comparison, self._current_alpha = comparison, current_alpha
        self.redraw()

    def redraw(self) -> None:
        """Draw the curves, the reference scores and the current α."""
        comparison = self._comparison
        self._legend.clear()
        self._legend.setVisible(comparison is not None)
        for plot in self.plot, self.size_plot:
            plot.clear()
            plot.setVisible(comparison is not None)
        if comparison is None:
            return
        self._draw_curves(comparison)
        self._draw_reference_scores(comparison)
        alphas = [self._current_alpha, *(entry.alpha for entry in comparison.entries)]
        pen = pg.mkPen(RED, width=2)
        for plot in self.plot, self.size_plot:
            plot.addItem(pg.InfiniteLine(self._current_alpha, pen=pen))
            plot.getAxis("bottom").setLabel("α")
            plot.setXRange(min(alphas) - 0.04, max(alphas) + 0.04, padding=0)
        self._legend.addItem(create_legend_line(pen), "α in use")
        unit = "" if _get_scale(comparison) == 1 else ", %"
        self.plot.getAxis("left").setLabel(comparison.primary_metric.name + unit)
        self.plot.setYRange(*_compute_score_range(comparison), padding=0.07)
        max_size = max(len(entry.attributes) for entry in comparison.entries)
        ticks = range(0, max_size + 1, max(1, max_size // 5))
        self.size_plot.getAxis("left").setTicks([[(size, str(size)) for size in ticks], []])
        self.size_plot.setYRange(0, 1.07 * max_size, padding=0)

    def _draw_curves(self, comparison: ReductComparison) -> None:
        learners = dict.fromkeys(entry.learner for entry in comparison.entries)
        styles = dict(zip(learners, cycle(_LEARNER_STYLES)))
        for measure in dict.fromkeys(entry.measure for entry in comparison.entries):
            color = _MEASURE_COLORS[measure]
            for learner, style in styles.items():
                entries = [
                    entry
                    for entry in comparison.entries
                    if (entry.measure, entry.learner) == (measure, learner)
                ]
                alphas = [entry.alpha for entry in entries]
                scores = [_get_plotted_score(comparison, entry) for entry in entries]
                self.plot.addItem(_create_curve(alphas, scores, color, *style))
            sizes = [len(entry.attributes) for entry in entries]  # the same for every learner
            self.size_plot.addItem(_create_curve(alphas, sizes, color, *_LEARNER_STYLES[0]))
            line = create_legend_line(pg.mkPen(color, width=3))
            self._legend.addItem(line, format_measure_name(measure))
        for learner, style in styles.items():
            if learner:
                self._legend.addItem(_create_curve([], [], self.text_color, *style), learner)

    def _draw_reference_scores(self, comparison: ReductComparison) -> None:
        """Draw a line for each learner with no selection, and each baseline."""
        lines = [
            (
                f"no selection, {name.removeprefix('Interval ')}",
                score,
                pg.mkPen(self.text_color, style=style),
            )
            for (name, score), (style, _) in zip(
                comparison.full_scores.items(), cycle(_LEARNER_STYLES)
            )
        ]
        baseline_styles = cycle([Qt.DotLine, Qt.DashDotLine])
        for name, score in comparison.baseline_scores.items():
            lines.append(
                (
                    f"{name.lower()}: {_format_score(comparison, score)}",
                    score,
                    pg.mkPen(GRAY, width=3, style=next(baseline_styles)),
                )
            )
        for label, score, pen in lines:
            self.plot.addItem(pg.InfiniteLine(_get_scale(comparison) * score, angle=0, pen=pen))
            self._legend.addItem(create_legend_line(pen), label)

    def _find_nearest_entry(self, position: QPointF) -> ComparisonEntry | None:
        """Return the entry with the nearest α, and among those with the nearest y value."""
        score_point = map_scene_to_plot(self.plot, position)
        point = map_scene_to_plot(self.size_plot, position) if score_point is None else score_point
        if (comparison := self._comparison) is None or point is None:
            return None
        click_x, click_y = point.x(), point.y()

        def compute_distances(entry: ComparisonEntry) -> tuple[float, float]:
            y = (
                len(entry.attributes)
                if score_point is None
                else _get_plotted_score(comparison, entry)
            )
            return abs(entry.alpha - click_x), abs(y - click_y)

        return min(comparison.entries, key=compute_distances)

    def _on_mouse_clicked(self, event: Any) -> None:
        if event.button() == Qt.LeftButton and (
            entry := self._find_nearest_entry(event.scenePos())
        ):
            self.point_clicked.emit(entry.measure, entry.alpha)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the settings, the size and the score of the entry nearest to a scene position."""
        if self._comparison is None or (entry := self._find_nearest_entry(position)) is None:
            return []
        metric = self._comparison.primary_metric
        return [
            f"{format_measure_name(entry.measure)}, α = {entry.alpha:g}",
            f"Attributes kept: {len(entry.attributes)}",
            *filter(None, [entry.learner]),
            f"{metric.name}: {_format_score(self._comparison, entry.scores[metric])}",
        ]


def _get_scale(comparison: ReductComparison) -> int:
    """Return 100 if the score is plotted as a percentage, and else 1."""
    return 100 if comparison.primary_metric.value_format == "percent" else 1


def _get_plotted_score(comparison: ReductComparison, entry: ComparisonEntry) -> float:
    return _get_scale(comparison) * entry.scores[comparison.primary_metric]


def _format_score(comparison: ReductComparison, score: float) -> str:
    return format_number(score) if _get_scale(comparison) == 1 else format_percent(score, 1)


def _compute_score_range(comparison: ReductComparison) -> tuple[float, float]:
    """Return the y range. It omits a distant baseline, which would flatten the curves."""
    scores = [entry.scores[comparison.primary_metric] for entry in comparison.entries]
    scores += comparison.full_scores.values()
    span = max(max(scores) - min(scores), _MIN_RELATIVE_SCORE_SPAN * max(scores))
    scores.append(max(scores) - span)
    lower, upper = min(scores) - span, max(scores) + span
    scores += [score for score in comparison.baseline_scores.values() if lower <= score <= upper]
    return _get_scale(comparison) * min(scores), _get_scale(comparison) * max(scores)


def _create_curve(x: Any, y: Any, color: Any, line_style: Any, symbol: str) -> pg.PlotDataItem:
    pen = pg.mkPen(color, width=2, style=line_style)
    return pg.PlotDataItem(
        x, y, pen=pen, symbol=symbol, symbolSize=7, symbolBrush=color, symbolPen=color
    )
