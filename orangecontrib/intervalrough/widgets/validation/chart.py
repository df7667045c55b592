"""The chart of Interval Validation."""

from typing import Any

import numpy as np
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtCore import pyqtSignal as Signal

from ...evaluation.score_table import ModelScores, ScoreTable
from ..utils.chart import Chart
from .actual_vs_predicted_plot import ActualVsPredictedPlot
from .ranking_plot import RankingPlot


class ValidationChart(Chart):
    """The ranking of the learners, beside one learner's predictions."""

    rows_clicked = Signal(object)
    """Emits indices into the test rows."""

    def __init__(self) -> None:
        super().__init__(
            "Left: each score with its margin; the dashed line is the one to beat. "
            "Right: click to select rows."
        )
        self._score_table: ScoreTable | None = None
        self._model_scores: ModelScores | None = None
        self._selected = np.arange(0)
        self.ranking_plot, self.prediction_plot = RankingPlot(self), ActualVsPredictedPlot(self)
        self.grid.layout.setHorizontalSpacing(12)
        self.scene().sigMouseClicked.connect(self._on_click)
        self.redraw()

    def show_score_table(
        self, score_table: ScoreTable | None, model_scores: ModelScores | None, selected: np.ndarray
    ) -> None:
        self._score_table, self._model_scores, self._selected = score_table, model_scores, selected
        self.redraw()

    def redraw(self) -> None:
        self.ranking_plot.draw(self._score_table)
        self.prediction_plot.draw(self._score_table, self._model_scores, self._selected)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        return self.ranking_plot.get_tooltip_lines(
            position
        ) or self.prediction_plot.get_tooltip_lines(position)

    def _on_click(self, event: Any) -> None:
        rows = self.prediction_plot.find_rows_at(event.scenePos())
        if rows is not None and event.button() == Qt.LeftButton:
            self.rows_clicked.emit(rows)
