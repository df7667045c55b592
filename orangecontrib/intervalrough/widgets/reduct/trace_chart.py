"""The chart of the forward selection: the entropy after each step, and each attribute's gain.

The trace is that of the search at tolerance 0. A draggable cutoff line marks the last step that
the current tolerance needs.
"""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtCore import pyqtSignal as Signal

from ...core.reducts.criteria import ConditionalEntropyCriterion, GranularEntropyCriterion
from ...core.reducts.predictive.regression_loss import RegressionLoss
from ...core.reducts.result import Reduct
from ...core.reducts.steps import get_candidate_entropies
from ...reduct_analysis.cache import ReductResults
from ..utils.bar_chart import BarPlot
from ..utils.chart import (
    BLUE,
    GRAY,
    ORANGE,
    PURPLE,
    RED,
    CategoryAxis,
    Chart,
    NumericAxis,
    create_legend_line,
    map_scene_to_plot,
)
from .messages import get_attribute_noun

DAI_CURVE_COLORS = {"information": PURPLE, "joint": ORANGE}
"""The color of each curve, by its attribute name in `DaiEntropies`."""
MAX_TOLERANCE = 0.99
# More value labels would overlap.
_MAX_VALUE_LABEL_COUNT = 9
# Per step, the best candidates that are drawn, and those that the tooltip lists.
_MAX_DRAWN_CANDIDATE_COUNT, _MAX_LISTED_CANDIDATE_COUNT = 50, 8


def compute_step_tolerance(full_reduct: Reduct, step: int) -> float:
    """Return the smallest tolerance at which the search stops within `step` steps.

    `full_reduct` is the result at tolerance 0. The value is rounded up to three significant
    digits, and capped at `MAX_TOLERANCE`.
    """
    trace, target_entropy = full_reduct.trace, full_reduct.target_entropy
    if step >= full_reduct.prefix_length or trace[0] == target_entropy:
        return 0.0
    min_tolerance = min(
        (entropy - target_entropy) / (trace[0] - target_entropy) for entropy in trace[1 : step + 1]
    )
    if min_tolerance <= 0:
        return 0.0
    decimals = 2 - math.floor(math.log10(min_tolerance))
    return min(math.ceil(min_tolerance * 10**decimals) / 10**decimals, MAX_TOLERANCE)


def _scale_entropies(reduct: Reduct, values: Sequence[float]) -> np.ndarray:
    """Return entropies of the search in the units of the left axis.

    Predictive losses become percentages of the empty set's, so that a small gain looks small.
    """
    entropies = np.array(values)
    if not reduct.settings.is_predictive:
        return entropies
    if reduct.entropy_name == RegressionLoss.entropy_name:  # the loss is log2 of an error
        return 100 * 2.0 ** (entropies - reduct.trace[0])
    return 100 * entropies / (reduct.trace[0] or 1)


def _format_scaled_entropy(reduct: Reduct, value: float, decimals: int = 4) -> str:
    return f"{value:.1f}%" if reduct.settings.is_predictive else f"{value:.{decimals}f}"


def _rank_other_candidates(reduct: Reduct, step: int) -> list[tuple[str, float]]:
    """Return the name and the scaled entropy of those not selected at `step`, the best first."""
    if not step:
        return []
    entropies = get_candidate_entropies(reduct, step - 1)
    del entropies[reduct.picks[step - 1]]
    values = _scale_entropies(reduct, list(entropies.values())).tolist()
    is_higher_better = reduct.entropy_name == GranularEntropyCriterion.entropy_name
    return sorted(
        zip(entropies, values, strict=True), key=lambda item: item[1], reverse=is_higher_better
    )


def _uses_conditional_entropy(reduct: Reduct) -> bool:
    return reduct.entropy_name == ConditionalEntropyCriterion.entropy_name


def _get_step_status(results: ReductResults, step: int) -> str:
    """Return the legend label for the attribute that was selected at `step`, counted from 1."""
    reduct, name = results.result, results.zero_tolerance_result.picks[step - 1]
    if name in reduct.attributes:
        return "core" if name in reduct.core else "kept"
    return "pruned" if step <= reduct.prefix_length else "beyond the cut"


class TraceChart(Chart):
    """The entropy trace on the left, and a bar for each single attribute on the right."""

    tolerance_changed = Signal(float)
    """Emitted with the tolerance for the position at which the cutoff line was dropped."""

    def __init__(self) -> None:
        super().__init__(
            "The search adds attributes from left to right. Drag the cut to keep fewer."
        )
        self._results: ReductResults | None = None
        self._dai_curves: dict[str, np.ndarray] = {}
        self._step_axis = CategoryAxis()
        self.plot = self.add_plot(bottom=self._step_axis, right=NumericAxis("right"))
        self._dai_view = self.add_secondary_view(self.plot)
        self._bar_plot = BarPlot(self, "{:.4f} bits alone")
        self.grid.layout.setColumnStretchFactor(0, 3)
        self.grid.layout.setColumnStretchFactor(1, 2)
        self.grid.layout.setHorizontalSpacing(20)
        self._legend = self.add_legend(5)
        self.cutoff_line = pg.InfiniteLine(
            movable=True, pen=pg.mkPen(RED, width=2), hoverPen=pg.mkPen(RED, width=4)
        )
        self.cutoff_line.addMarker("<|>", position=0.5, size=9)
        self.cutoff_line.setCursor(Qt.SizeHorCursor)
        self.cutoff_line.sigPositionChangeFinished.connect(self._on_cutoff_dropped)
        self.redraw()

    def show_results(
        self, results: ReductResults | None, dai_curves: dict[str, np.ndarray]
    ) -> None:
        """Show `results`, and those of Dai's entropies in `dai_curves`, each as long as a trace."""
        self._results, self._dai_curves = results, dai_curves
        self.redraw()

    def redraw(self) -> None:
        """Draw the trace, Dai's entropies and the bars."""
        self.plot.clear()
        self._dai_view.clear()
        self._legend.clear()
        self.plot.hideAxis("right")
        results = self._results
        self.plot.setVisible(results is not None)
        self._legend.setVisible(results is not None)
        if results is None:
            self._bar_plot.draw_bars({}, (), "")
            return
        self._label_axes(results.zero_tolerance_result)
        self._draw_trace(results)
        self._draw_dai_curves(results.zero_tolerance_result)
        self._draw_attribute_bars(results)

    def _label_axes(self, full_reduct: Reduct) -> None:
        self._step_axis.set_names(["(none)", *full_reduct.picks])
        if full_reduct.settings.is_predictive:
            label = "Uncertainty left, %"
        else:
            # Without a class, the entropy rises as attributes discern more rows.
            direction = "higher" if full_reduct.consistent is None else "lower"
            label = f"{full_reduct.entropy_name}, bits ({direction} is better)"
        self.plot.getAxis("left").setLabel(label)

    def _draw_trace(self, results: ReductResults) -> None:
        plot, full_reduct = self.plot, results.zero_tolerance_result
        prefix_length = results.result.prefix_length
        trace = _scale_entropies(full_reduct, full_reduct.trace)
        plot.plot(trace[: prefix_length + 1], pen=pg.mkPen(BLUE, width=2))
        unused_steps = np.arange(prefix_length, len(trace))
        plot.plot(unused_steps, trace[unused_steps], pen=pg.mkPen(GRAY, width=1))
        candidate_values = self._draw_candidates(full_reduct)
        self._draw_step_symbols(results, trace)
        self._draw_value_labels(full_reduct, trace)
        if full_reduct.settings.is_predictive:
            # With all attributes no row has neighbors, so their loss would match the empty set's.
            reference, label = trace[0], "guessing"
            pen = pg.mkPen(ORANGE, width=2, style=Qt.DotLine)
            min_y, max_y = 0.0, trace.max() or 1
        else:
            reference, label = full_reduct.entropy_of_all, f"all {get_attribute_noun(full_reduct)}s"
            pen = pg.mkPen(self.text_color, style=Qt.DashLine)
            min_y, max_y = min(trace.min(), reference), max(trace.max(), reference) or 1
        plot.addItem(pg.InfiniteLine(reference, angle=0, pen=pen))
        self._legend.addItem(create_legend_line(pen), label)
        if full_reduct.prefix_length:
            self.cutoff_line.setBounds((1, len(trace) - 0.5))
            self.cutoff_line.setPos(prefix_length + 0.5)
            plot.addItem(self.cutoff_line)
        min_y, max_y = min([min_y, *candidate_values]), max([max_y, *candidate_values])
        margin = 0.09 * (max_y - min_y or 1)
        plot.setRange(
            xRange=(-0.4, len(trace) - 0.3), yRange=(min_y - margin, max_y + margin), padding=0
        )

    def _draw_candidates(self, full_reduct: Reduct) -> list[float]:
        """Draw a dot for each candidate that was not selected, and return the dots' y values."""
        steps, values = [], []
        for step in range(len(full_reduct.trace)):
            for _, value in _rank_other_candidates(full_reduct, step)[:_MAX_DRAWN_CANDIDATE_COUNT]:
                steps.append(step)
                values.append(value)
        if values:
            points = pg.ScatterPlotItem(steps, values, size=5, pen=None, brush=GRAY)
            self.plot.addItem(points)
            self._legend.addItem(points, "other candidates")
        return values

    def _draw_value_labels(self, full_reduct: Reduct, trace: np.ndarray) -> None:
        """Label the trace on the side away from the other candidates, which are worse."""
        is_rising = full_reduct.entropy_name == GranularEntropyCriterion.entropy_name
        for step in range(0, len(trace), math.ceil(len(trace) / _MAX_VALUE_LABEL_COUNT)):
            text = _format_scaled_entropy(full_reduct, trace[step], 4 if trace.max() < 100 else 1)
            # The first label is on the other side, clear of the curve and of the axis.
            anchor = (0.5, 1.1 if is_rising else -0.1) if step else (0.1, 0 if is_rising else 1)
            label = pg.TextItem(text, self.text_color, anchor=anchor)
            label.setScale(0.85)
            label.setPos(step, trace[step])
            self.plot.addItem(label)

    def _draw_step_symbols(self, results: ReductResults, trace: np.ndarray) -> None:
        styles = {
            "core": ("star", 17, BLUE, BLUE),
            "kept": ("o", 11, BLUE, BLUE),
            "pruned": ("x", 11, RED, RED),
            "beyond the cut": ("o", 8, GRAY, self.background_color),
        }
        statuses = np.array(
            ["", *(_get_step_status(results, step) for step in range(1, len(trace)))]
        )
        for status, (symbol, size, outline_color, fill_color) in styles.items():
            if len(steps := np.flatnonzero(statuses == status)):
                points = pg.ScatterPlotItem(
                    steps,
                    trace[steps],
                    symbol=symbol,
                    size=size,
                    pen=outline_color,
                    brush=fill_color,
                )
                self.plot.addItem(points)
                self._legend.addItem(points, status)

    def _draw_dai_curves(self, full_reduct: Reduct) -> None:
        if not self._dai_curves:
            return
        for name, entropies in self._dai_curves.items():
            curve = pg.PlotDataItem(entropies, pen=pg.mkPen(DAI_CURVE_COLORS[name], width=1.5))
            self._dai_view.addItem(curve)
            self._legend.addItem(curve, name)
        self.plot.showAxis("right")
        self.plot.getAxis("right").setLabel("Dai's entropies, bits")
        max_entropy = max(map(max, self._dai_curves.values())) or 1
        self._dai_view.setYRange(0, max_entropy, padding=0.1)
        if _uses_conditional_entropy(full_reduct):
            # The trace is a term of the joint entropy, so both axes need the same range.
            for view in self.plot.vb, self._dai_view:
                view.setYRange(0, max(max_entropy, full_reduct.trace[0]), padding=0.1)

    def _draw_attribute_bars(self, results: ReductResults) -> None:
        gains = results.zero_tolerance_result.gains
        ranked_gains = {name: gains[name] for name in sorted(gains, key=lambda name: -gains[name])}
        self._bar_plot.draw_bars(ranked_gains, results.result.attributes, "Gain alone, bits")

    def _on_cutoff_dropped(self) -> None:
        if self._results is not None:
            full_reduct = self._results.zero_tolerance_result
            step = min(int(self.cutoff_line.value()), full_reduct.prefix_length)
            self.cutoff_line.setPos(step + 0.5)
            self.tolerance_changed.emit(compute_step_tolerance(full_reduct, step))

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        """Return the attribute and the values of the step or the bar at a scene position."""
        results, point = self._results, map_scene_to_plot(self.plot, position)
        if results is None or point is None:
            return self._bar_plot.get_tooltip_lines(position)
        full_reduct = results.zero_tolerance_result
        step = min(max(round(point.x()), 0), len(full_reduct.picks))
        title = "No attributes"
        if step:
            title = f"{full_reduct.picks[step - 1]} ({_get_step_status(results, step)})"
        candidates = _rank_other_candidates(full_reduct, step)[:_MAX_LISTED_CANDIDATE_COUNT]
        candidate_lines = [
            f"With {name} instead: {_format_scaled_entropy(full_reduct, value)}"
            for name, value in candidates
        ]
        if full_reduct.settings.is_predictive:
            percentage = _scale_entropies(full_reduct, full_reduct.trace)[step]
            return [title, f"Uncertainty left: {percentage:.1f}%", *candidate_lines]
        entropies = {
            full_reduct.entropy_name: full_reduct.trace[step],
            f"All {get_attribute_noun(full_reduct)}s": full_reduct.entropy_of_all,
        }
        entropies |= {f"Dai's {name}": curve[step] for name, curve in self._dai_curves.items()}
        return [
            title,
            *(f"{name}: {entropy:.4f}" for name, entropy in entropies.items()),
            *candidate_lines,
        ]
