"""A chart of regression predictions with their prediction intervals and true values."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF
from AnyQt.QtGui import QColor
from Orange.data import Variable

from ...core.prediction import RegressionPrediction
from ...core.preprocessing.sampling import sample_systematically
from ...data.table.formatting import format_number
from ..utils.axis_normalizer import AxisNormalizer
from ..utils.chart import BLUE, Chart, configure_value_axis, map_scene_to_plot
from .view_model import PredictionsViewModel

# The bars of more rows than this would merge.
_MAX_ROW_COUNT = 80
_MIN_AXIS_LENGTH = 8
_INTERVAL_COLOR = QColor(BLUE.red(), BLUE.green(), BLUE.blue(), 70)


class PredictionIntervalChart(Chart):
    """A systematic sample of the rows, sorted by prediction."""

    def __init__(self) -> None:
        super().__init__(
            "Each column is a row of the data. Its truth is likely to lie in the pale band."
        )
        self.plot = self.add_plot()
        self.plot.getAxis("bottom").setTicks([[], []])
        self._legend = self.add_legend(3)
        self.normalizer: AxisNormalizer | None = None
        self.set_view_model(None)

    def set_view_model(self, view_model: PredictionsViewModel | None) -> None:
        self.view_model, self.row_indices = view_model, np.arange(0)
        if view_model and isinstance(
            predicted := view_model.explanation.predicted, RegressionPrediction
        ):
            predicted_indices = np.flatnonzero(predicted.has_prediction)
            sorted_indices = predicted_indices[
                predicted.center[predicted_indices].argsort(kind="stable")
            ]
            self.row_indices = sorted_indices[
                sample_systematically(len(sorted_indices), _MAX_ROW_COUNT)
            ]
        self.redraw()

    def redraw(self) -> None:
        self.plot.clear()
        self._legend.clear()
        for item in self.plot, self._legend:
            item.setVisible(bool(len(self.row_indices)))
        if self.view_model is None or not len(self.row_indices):
            return
        view_model, explanation = self.view_model, self.view_model.explanation
        assert isinstance(explanation.predicted, RegressionPrediction)
        self.normalizer = self._create_log_normalizer(view_model, explanation.predicted)
        if view_model.prediction_interval is not None:
            self._draw_bounds(
                "likely between", view_model.prediction_interval.bounds, _INTERVAL_COLOR, 0.85
            )
        self._draw_bounds("predicted", explanation.predicted.bounds, BLUE, 0.55)
        if view_model.y_true is not None:
            self._draw_bounds("truth", view_model.y_true[:, [0, -1]], self.text_color, 0.15)
        prediction_count = int(explanation.predicted.has_prediction.sum())
        rows_text = (
            "The rows"
            if prediction_count == len(self.row_indices)
            else f"{len(self.row_indices)} of the {prediction_count:,} rows"
        )
        self.plot.getAxis("bottom").setLabel(
            f"{rows_text}, from the lowest prediction to the highest"
        )
        self._draw_target_axis(explanation.target_variable, explanation.target_name)
        self.plot.setXRange(-0.6, max(len(self.row_indices), _MIN_AXIS_LENGTH) - 0.4, padding=0)
        self.plot.enableAutoRange(axis="y")

    def _create_log_normalizer(
        self, view_model: PredictionsViewModel, predicted: RegressionPrediction
    ) -> AxisNormalizer | None:
        """Return a logarithmic normalizer if the values are skewed enough for one, else None."""
        interval_bounds = (
            None
            if view_model.prediction_interval is None
            else view_model.prediction_interval.bounds
        )
        arrays = [predicted.bounds, interval_bounds, view_model.y_true]
        values = np.concatenate(
            [array[self.row_indices].ravel() for array in arrays if array is not None]
        )
        normalizer = AxisNormalizer.from_values(values[~np.isnan(values)])
        return (
            normalizer
            if normalizer.is_logarithmic and not view_model.explanation.target_variable.is_time
            else None
        )

    def _draw_target_axis(self, target: Variable, name: str) -> None:
        axis, normalizer = self.plot.getAxis("left"), self.normalizer
        configure_value_axis(axis, target, f"{name} (log scale)" if normalizer else name)
        if normalizer is None:
            axis.setTicks(None)
        else:
            axis.setTicks(
                [
                    [
                        (float(normalizer.transform(value)), format_number(value))
                        for value in normalizer.compute_tick_values()
                    ]
                ]
            )

    def _draw_bounds(self, name: str, bounds: np.ndarray, color: QColor, width: float) -> None:
        positions = np.flatnonzero(~np.isnan(bounds[self.row_indices]).any(axis=1))
        visible_bounds = bounds[self.row_indices[positions]].T
        lo, hi = self.normalizer.transform(visible_bounds) if self.normalizer else visible_bounds
        if color is not _INTERVAL_COLOR and (lo == hi).all():
            size = 4 + 6 * width
            self.plot.addItem(pg.ScatterPlotItem(positions, lo, size=size, pen=None, brush=color))
        else:
            pen = pg.mkPen(None if color is _INTERVAL_COLOR else color)
            self.plot.addItem(
                pg.BarGraphItem(x=positions, y0=lo, y1=hi, width=width, brush=color, pen=pen)
            )
        self._legend.addItem(pg.ScatterPlotItem(symbol="s", size=10, pen=None, brush=color), name)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        point = map_scene_to_plot(self.plot, position)
        if (
            self.view_model is None
            or point is None
            or not 0 <= round(point.x()) < len(self.row_indices)
        ):
            return []
        row = int(self.row_indices[round(point.x())])
        titles = ("Row", "Prediction", "Likely between", "Truth")
        columns = [
            column for column in self.view_model.columns[: len(titles)] if column.title in titles
        ]
        return [f"{column.title}: {column.format_cell(row)}" for column in columns]
