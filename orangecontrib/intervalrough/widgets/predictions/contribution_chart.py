"""A chart of one row's values, its neighbors' values and the attribute contributions."""

from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtGui import QColor

from ...data.table.formatting import format_estimate
from ...explanation.row_explanation import RowExplanation
from ..utils.chart import GRAY, Chart, elide_distinctly, elide_text, map_scene_to_plot

_MAX_ATTRIBUTE_COUNT = 6
_MAX_NAME_PIXELS, _MAX_VALUE_PIXELS = 200, 160


class ContributionChart(Chart):
    """Normalized intervals on the left, and contribution bars on the right."""

    def __init__(self) -> None:
        super().__init__("The thick bar is the selected row, and the thin ones its neighbours.")
        self.intervals, self.bars = self.add_plot(), self.add_plot()
        self.grid.layout.setColumnStretchFactor(0, 3)
        self.grid.layout.setColumnStretchFactor(1, 2)
        self._legend = self.add_legend(6)
        for plot in self.intervals, self.bars:
            plot.invertY()
            plot.getAxis("left").setStyle(tickLength=0)
            # Equal axis heights align the two plots.
            plot.getAxis("bottom").setHeight(2.8 * self.fontMetrics().height())
        self.bars.hideAxis("left")
        self.intervals.getAxis("bottom").setTicks([[(0.05, "low"), (0.95, "high")], []])
        self.intervals.getAxis("bottom").setLabel("Among the training values")
        self.set_row_explanation(None)

    def set_row_explanation(self, row_explanation: RowExplanation | None) -> None:
        self.row_explanation = row_explanation
        self.attribute_indices = (
            row_explanation.ranked_attributes[:_MAX_ATTRIBUTE_COUNT] if row_explanation else []
        )
        self.redraw()

    def redraw(self) -> None:
        self._legend.clear()
        self._legend.setVisible(bool(self.attribute_indices))
        for plot in self.intervals, self.bars:
            plot.clear()
            plot.setVisible(bool(self.attribute_indices))
            for y in range(1, len(self.attribute_indices)):
                plot.addItem(pg.InfiniteLine(y - 0.5, 0, pg.mkPen(GRAY, style=Qt.DotLine)))
            plot.setYRange(-0.55, max(len(self.attribute_indices), 3) - 0.45, padding=0)
        if self.row_explanation and self.attribute_indices:
            self._draw_intervals(self.row_explanation)
            self._draw_contributions(self.row_explanation)

    def _get_class_colors(self, row_explanation: RowExplanation) -> dict[str, QColor]:
        """Return the color of each class among the neighbors; empty for regression."""
        target = row_explanation.explanation.model.domain.class_var
        if not target.is_discrete:
            return {}
        return {
            name: QColor(*target.colors[target.to_val(name)].tolist())
            for name in row_explanation.neighbor_target_texts
        }

    def _draw_intervals(self, row_explanation: RowExplanation) -> None:
        metrics, colors = self.fontMetrics(), self._get_class_colors(row_explanation)
        names = elide_distinctly(
            [row_explanation.explanation.attributes[index] for index in self.attribute_indices],
            metrics,
            _MAX_NAME_PIXELS,
        )
        values = [
            metrics.elidedText(
                row_explanation.format_value(index), Qt.ElideRight, _MAX_VALUE_PIXELS
            )
            for index in self.attribute_indices
        ]
        axis = self.intervals.getAxis("left")
        axis.setTicks([list(enumerate(map("{}  {}".format, names, values))), []])
        axis.setWidth(
            max(
                metrics.horizontalAdvance(f"{name}  {value}")
                for name, value in zip(names, values, strict=True)
            )
            + 12
        )
        offsets = np.array(
            [-0.28, *(0.11 * np.arange(len(row_explanation.neighbor_target_texts)) - 0.06)]
        )
        neighbor_colors = [
            colors.get(target_text, GRAY) for target_text in row_explanation.neighbor_target_texts
        ]
        pens = [
            pg.mkPen(self.text_color, width=5),
            *(pg.mkPen(color, width=2.5) for color in neighbor_colors),
        ]
        for y, attribute in enumerate(self.attribute_indices):
            lo, hi = row_explanation.normalize_bounds(attribute)
            if np.isnan(lo).all():  # a categorical attribute
                text = pg.TextItem(
                    row_explanation.format_neighbor_agreement(attribute),
                    self.text_color,
                    anchor=(0, 0.5),
                )
                text.setPos(0, y)
                self.intervals.addItem(text)
            for left, right, offset, pen in zip(lo, hi, offsets, pens, strict=True):
                if not np.isnan(left):  # the padding keeps a point visible
                    self.intervals.plot([left - 0.004, right + 0.004], [y + offset] * 2, pen=pen)
        bounds = np.array(
            [row_explanation.normalize_bounds(attribute) for attribute in self.attribute_indices]
        ).ravel()
        self.intervals.setXRange(np.nanmin([0, *bounds]), np.nanmax([1, *bounds]), padding=0.1)
        legend_colors = {f"near: {name}": color for name, color in colors.items()} or {
            "near rows": GRAY
        }
        for name, color in ({"this row": self.text_color} | legend_colors).items():
            symbol = pg.ScatterPlotItem(symbol="s", size=10, pen=None, brush=color)
            self._legend.addItem(symbol, escape(elide_text(name, metrics)))

    def _draw_contributions(self, row_explanation: RowExplanation) -> None:
        """Draw the bars in the text color, as any other color could be a class's."""
        is_classification = row_explanation.explanation.model.domain.has_discrete_class
        values = np.nan_to_num(row_explanation.contributions[self.attribute_indices]) * (
            100 if is_classification else 1
        )
        positions = np.arange(len(values))
        self.bars.addItem(
            pg.BarGraphItem(
                x0=0, x1=values, y=positions, height=0.4, brush=self.text_color, pen=None
            )
        )
        self.bars.addItem(pg.InfiniteLine(0, pen=pg.mkPen(GRAY)))
        for y, value in enumerate(values.tolist()):
            magnitude_text = (
                f"{abs(value):.1f}" if is_classification else format_estimate(abs(value))
            )
            # The label is on the side opposite the bar, where it is never clipped.
            text = pg.TextItem(
                ("−" if value < 0 else "+") + magnitude_text,
                self.text_color,
                anchor=(int(value >= 0), 0.5),
            )
            text.setPos(0, y)
            self.bars.addItem(text)
        axis_limit = max(np.abs(values).max(), 1.0 if is_classification else 0.0) or 1
        self.bars.setXRange(-axis_limit, axis_limit, padding=0.08)
        axis = self.bars.getAxis("bottom")
        axis.setTicks([[(-axis_limit / 2, "lowers"), (axis_limit / 2, "raises")], []])
        axis.setLabel("The probability, in % points" if is_classification else "The prediction")

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        for plot in self.intervals, self.bars:
            point = map_scene_to_plot(plot, position)
            if (
                self.row_explanation
                and point is not None
                and 0 <= round(point.y()) < len(self.attribute_indices)
            ):
                return self.row_explanation.format_tooltip_lines(
                    self.attribute_indices[round(point.y())]
                )
        return []
