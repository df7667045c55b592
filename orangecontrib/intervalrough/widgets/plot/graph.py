"""The views of Interval Plot, with zooming and selection as in Orange's own plots."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QGraphicsItemGroup, QSizePolicy
from Orange.widgets.utils.plot import SELECT
from Orange.widgets.visualize.owscatterplotgraph import LegendItem
from Orange.widgets.visualize.utils.plotutils import InteractiveViewBox

from ..utils.chart import CategoryAxis, Chart, create_legend_square, elide_text, map_scene_to_plot
from . import geometry
from .geometry import MAX_GROUP_COUNT, ProfileBounds, find_largest_groups
from .layers import FORECAST_COLOR, PREDICTION_INTERVAL_OPACITY, LayerBuilder
from .plot_spec import PROFILES, RANGES, RECTANGLES, TIMELINE, PlotSpec

# The hit-test tolerance, without which a point could not be clicked.
_HIT_TOLERANCE_PIXELS = 3


class _SelectionViewBox(InteractiveViewBox):
    """A view box that passes clicks and drags to the graph, with the keyboard modifiers."""

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            event.accept()
            self.graph.select_at(event.scenePos(), event.modifiers())
        else:
            super().mouseClickEvent(event)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        self.graph.modifiers = event.modifiers()
        super().mouseDragEvent(event, axis)


class IntervalGraph(Chart):
    """The chart of Interval Plot."""

    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__("Click or drag to select. Ctrl or Shift adds, and Alt removes.")
        self.state = SELECT
        self.modifiers = Qt.NoModifier
        self.plot_spec: PlotSpec | None = None
        self.selection = np.zeros(0, dtype=bool)
        self.boxes: geometry.BoxGeometry | None = None
        self._profiles: dict[int, ProfileBounds] = {}
        self._selection_items: list[Any] = []
        self.view_box = _SelectionViewBox(self)
        self.plot = self.add_plot(self.view_box)
        # Orange's view box requires a drag tooltip item. An empty group draws nothing.
        self.view_box.setDragTooltip(QGraphicsItemGroup())
        self._numeric_axis, self._category_axis = self.plot.getAxis("bottom"), CategoryAxis()
        self.view_box.setMouseMode(pg.ViewBox.RectMode)
        self.view_box.disableAutoRange()
        self._legend = LegendItem()
        self._legend.layout.setVerticalSpacing(0)
        self._legend.setSizePolicy(QSizePolicy.Fixed, QSizePolicy.Fixed)
        self.grid.addItem(self._legend, 0, 1)
        self.grid.layout.setAlignment(self._legend, Qt.AlignTop)
        self.view_box.sigTransformChanged.connect(self._hide_colliding_labels)
        self.redraw()

    def set_plot_spec(self, plot_spec: PlotSpec | None, *, keep_zoom: bool = False) -> None:
        """Compute the geometry of `plot_spec`, and draw it."""
        self.plot_spec, self.boxes, self._profiles = plot_spec, None, {}
        if plot_spec and plot_spec.view == RECTANGLES:
            self.boxes = geometry.compute_rectangle_boxes(plot_spec.data, plot_spec.x, plot_spec.y)
        elif plot_spec and plot_spec.view == RANGES:
            self.boxes = geometry.compute_range_boxes(plot_spec.data, plot_spec.x, plot_spec.groups)
        elif plot_spec and plot_spec.view == TIMELINE:
            self.boxes = geometry.compute_timeline_boxes(
                plot_spec.data, plot_spec.x, plot_spec.y, plot_spec.start_time
            )
        elif plot_spec:
            for group in find_largest_groups(plot_spec.groups):
                rows = np.flatnonzero(plot_spec.groups == group)
                self._profiles[group] = geometry.compute_mean_profile(plot_spec.data, rows)
        self.redraw()
        if not keep_zoom:
            self.reset_button_clicked()

    def redraw(self) -> None:
        self.plot.clear()
        self._selection_items = []
        self._legend.clear()
        plot_spec = self.plot_spec
        self.plot.setVisible(plot_spec is not None)
        self._legend.hide()
        if plot_spec is None:
            return
        self._draw_axes(plot_spec)
        layers = self._create_layer_builder(plot_spec)
        items = (
            layers.build_profile_items(self._profiles)
            if self.boxes is None
            else layers.build_box_items(self.boxes)
        )
        for item in items + layers.build_forecast_items():
            self.plot.addItem(item)
        self._draw_legend(plot_spec, layers.colors)
        self._draw_selection()

    def _draw_axes(self, plot_spec: PlotSpec) -> None:
        data, is_profiles = plot_spec.data, plot_spec.view == PROFILES
        left = self.plot.getAxis("left")
        bottom = self._category_axis if is_profiles else self._numeric_axis
        if self.plot.getAxis("bottom") is not bottom:
            self.plot.setAxisItems({"bottom": bottom})
        left.use_time(False)
        left.setLabel("")
        left.setTicks(None)
        axes = {
            RECTANGLES: [(bottom, plot_spec.x), (left, plot_spec.y)],
            RANGES: [(bottom, plot_spec.x)],
        }
        if plot_spec.view == TIMELINE:
            axes[TIMELINE] = [(left, plot_spec.y)]
            bottom.use_time(data.time_axes[plot_spec.x][1])
            bottom.setLabel(escape(plot_spec.x))
        for axis, name in axes.get(plot_spec.view, []):
            exponent = data.compute_scale_exponent(name)
            axis.use_time(bool(data.variables[name].is_time))
            axis.setLabel(escape(name) + (f" (× 10<sup>{exponent}</sup>)" if exponent else ""))
        if is_profiles:
            bottom.set_names(data.dataset.names[: plot_spec.axis_count])
            left.setTicks([[(0, "min"), (0.5, ""), (1, "max")], []])
            left.setLabel("Position in the attribute's range")
        elif plot_spec.view == RANGES and self.boxes is not None:
            ticks = list(self.boxes.group_ticks.items())[: 2 * MAX_GROUP_COUNT]
            names = [
                (y, elide_text(plot_spec.group_names[group], self.fontMetrics()))
                for group, y in ticks
            ]
            left.setTicks([names, []])

    def _create_layer_builder(self, plot_spec: PlotSpec) -> LayerBuilder:
        return LayerBuilder(plot_spec, self.text_color, self.background_color, self.font())

    def _draw_legend(self, plot_spec: PlotSpec, colors: np.ndarray) -> None:
        has_legend = plot_spec.show_legend and plot_spec.view != RANGES
        named_groups = [
            group
            for group in find_largest_groups(plot_spec.groups)
            if has_legend and plot_spec.group_names[group]
        ]
        entries = [
            (plot_spec.group_names[group], QColor(*colors[group].tolist()))
            for group in named_groups
        ]
        if has_legend and plot_spec.forecast is not None:
            # With several colors, only opacity distinguishes a forecast from its interval.
            rgb = self.text_color.getRgb()[:3] if named_groups else FORECAST_COLOR.tolist()
            entries.append(("forecast", QColor(*rgb)))
            if plot_spec.forecast.prediction_interval is not None:
                entries.append(
                    ("likely band", QColor(*rgb, int(255 * PREDICTION_INTERVAL_OPACITY)))
                )
        for name, color in entries:
            symbol = create_legend_square(color)
            self._legend.addItem(symbol, escape(elide_text(name, self.fontMetrics())))
        self._legend.setVisible(bool(entries))

    def _draw_selection(self) -> None:
        for item in self._selection_items:
            self.plot.removeItem(item)
        plot_spec = self.plot_spec
        if plot_spec is None:
            return
        if self.boxes is None:
            self._selection_items = self._create_layer_builder(
                plot_spec
            ).build_selected_profile_items(self.selection)
        else:
            self._selection_items = self._create_layer_builder(plot_spec).build_selected_box_items(
                self.boxes, self.selection
            )
        for item in self._selection_items:
            self.plot.addItem(item)
        self._hide_colliding_labels()

    def _hide_colliding_labels(self) -> None:
        """Hide each label that overlaps an earlier one at the current zoom."""
        occupied_rects: list[QRectF] = []
        for label in (item for item in self._selection_items if isinstance(item, pg.TextItem)):
            position = self.view_box.mapViewToScene(label.pos())
            area = label.boundingRect().adjusted(3, 5, -3, -5).translated(position)
            is_free = not any(map(area.intersects, occupied_rects))
            label.setVisible(is_free)
            if is_free:
                occupied_rects.append(area)

    def _compute_hit_area(self, position: QPointF) -> geometry.ViewRect | None:
        if (point := map_scene_to_plot(self.plot, position)) is None:
            return None
        dx, dy = (_HIT_TOLERANCE_PIXELS * abs(size) for size in self.view_box.viewPixelSize())
        return point.x() - dx, point.x() + dx, point.y() - dy, point.y() + dy

    def _find_rows_at(self, position: QPointF) -> np.ndarray:
        """Return the rows at `position`: smallest box first, or the narrowest profile's group."""
        area, plot_spec = self._compute_hit_area(position), self.plot_spec
        if area is None or plot_spec is None:
            return np.zeros(0, dtype=int)
        if self.boxes is not None:
            return self.boxes.find_intersecting_rows(area)
        left, right, bottom, top = area
        x = (left + right) / 2
        widths = {}
        for group, profile in self._profiles.items():
            lo, hi = (np.interp(x, np.arange(len(bound)), bound) for bound in profile)
            if lo <= top and bottom <= hi:
                widths[group] = hi - lo
        narrowest = min(widths, key=lambda group: widths[group], default=-1)
        return np.flatnonzero(plot_spec.groups == narrowest)

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        rows, plot_spec = self._find_rows_at(position), self.plot_spec
        if plot_spec and plot_spec.forecast and (area := self._compute_hit_area(position)):
            forecast_rows = plot_spec.forecast.compute_outer_boxes().find_intersecting_rows(area)
            if len(forecast_rows):
                return [plot_spec.forecast.format_row_message(forecast_rows[0])]
        if plot_spec is None or not len(rows):
            return []
        if self.boxes is None:
            name = plot_spec.group_names[plot_spec.groups[rows[0]]] or "All rows"
            statistic_name = (
                "Mean centre" if plot_spec.centers_only else "Mean lower to mean upper bound"
            )
            return [name, f"{statistic_name} of {len(rows):,} rows"]
        lines = plot_spec.format_tooltip_lines(rows[0])
        if len(rows) > 1:
            lines.append(f"and {len(rows) - 1:,} more here")
        return lines

    def select_at(self, position: QPointF, modifiers: Any) -> None:
        """Select the row or the profile group at the scene `position`."""
        rows = self._find_rows_at(position)
        self._update_selection(rows if self.boxes is None else rows[:1], modifiers)

    def select_by_rectangle(self, rect: QRectF) -> None:
        rect = rect.normalized()
        area = rect.left(), rect.right(), rect.top(), rect.bottom()
        if self.boxes is not None:
            self._update_selection(self.boxes.find_intersecting_rows(area), self.modifiers)
        elif self.plot_spec is not None:
            self._update_selection(
                geometry.find_intersecting_profiles(self.plot_spec.data, area), self.modifiers
            )

    def unselect_all(self) -> None:
        """Clear the selection. Orange's view box calls this on a middle click."""
        self._update_selection(np.arange(0), Qt.NoModifier)

    def _update_selection(self, rows: np.ndarray, modifiers: Any) -> None:
        previous_selection = self.selection.copy()
        if not modifiers & (Qt.ControlModifier | Qt.ShiftModifier | Qt.AltModifier):
            self.selection[:] = False
        self.selection[rows] = not modifiers & Qt.AltModifier
        if (previous_selection != self.selection).any():
            self._draw_selection()
            self.selection_changed.emit()

    # Orange's Zoom/Select box calls these four.
    def select_button_clicked(self) -> None:
        self.view_box.setMouseMode(pg.ViewBox.RectMode)

    zoom_button_clicked = select_button_clicked

    def pan_button_clicked(self) -> None:
        self.view_box.setMouseMode(pg.ViewBox.PanMode)

    @staticmethod
    def _concatenate_edges(boxes: geometry.BoxGeometry, plot_spec: PlotSpec) -> np.ndarray:
        if plot_spec.forecast is None:
            return boxes.edges
        return np.hstack([boxes.edges, plot_spec.forecast.compute_outer_boxes().edges])

    def reset_button_clicked(self) -> None:
        plot_spec = self.plot_spec
        if plot_spec is None:
            return
        x, y = (0.0, 1.0), (0.0, 1.0)
        if self.boxes is None:
            x = (-0.3, plot_spec.axis_count - 0.7)
        elif (edges := self._concatenate_edges(self.boxes, plot_spec)).size:
            left, right, bottom, top = edges
            label_margin = 0.12 * (right.max() - left.min()) if plot_spec.format_label else 0
            x, y = (left.min(), right.max() + label_margin), (bottom.min(), top.max())
        x, y = ((a, b) if a < b else (a - 1, b + 1) for a, b in (x, y))
        self.view_box.setRange(xRange=x, yRange=y, padding=0.04)
        self.view_box.init_history()
        self.view_box.tag_history()
