"""The graphics items of each view."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtGui import QColor, QFont, QPainterPath
from AnyQt.QtWidgets import QGraphicsPathItem

from . import geometry
from .box_item import BoxItem
from .geometry import BoxGeometry, ProfileBounds
from .plot_spec import RANGES, RECTANGLES, TIMELINE, PlotSpec

# More labels or single-row profiles than this would hide each other.
MAX_LABEL_COUNT = 100
_MAX_ROW_PROFILE_COUNT = 30
# Up to this many boxes are drawn at full opacity.
_MAX_OPAQUE_BOX_COUNT = 40
# A higher luma, out of 255, has too little contrast with a light background.
_MAX_LUMA = 165
# With more rectangles than this, each group's mean rectangle is drawn over them.
_MAX_UNSUMMARIZED_BOX_COUNT = 100
_SELECTION_COLOR = np.array([255, 170, 0])
FORECAST_COLOR = np.array([225, 70, 100])
PREDICTION_INTERVAL_OPACITY = 0.2


@dataclass(frozen=True, eq=False)
class LayerBuilder:
    """A factory of the graphics items of one plot, for a given palette and font."""

    plot_spec: PlotSpec
    text_color: QColor
    background_color: QColor
    font: QFont

    @cached_property
    def colors(self) -> np.ndarray:
        """The groups' colors, darkened where a light background needs more contrast."""
        colors = self.plot_spec.colors
        if self.background_color.lightness() < 128:
            return colors
        luma = colors @ [0.3, 0.59, 0.11]  # Rec. 601 luma
        return (colors * (_MAX_LUMA / np.maximum(luma, _MAX_LUMA))[:, None]).astype(int)

    def build_box_items(self, boxes: BoxGeometry) -> list[Any]:
        """Return the items of the rectangles, ranges or timeline view."""
        plot_spec = self.plot_spec
        colors = self.colors[plot_spec.groups[boxes.row_indices]]
        # Opacity falls with the box count, so that overlaps show the density.
        opacity_factor = min(1, (_MAX_OPAQUE_BOX_COUNT / max(1, len(boxes.row_indices))) ** 0.8)
        fill, outline = plot_spec.opacity * opacity_factor, min(0.9, 4.5 * opacity_factor)
        if plot_spec.view == RANGES:
            fill, outline = min(1, 0.3 + plot_spec.opacity), 0.9
        if plot_spec.subset is None:
            items = [BoxItem(boxes.edges, colors, fill, outline)]
        else:
            is_in_subset = plot_spec.subset[boxes.row_indices]
            items = [
                BoxItem(boxes.edges[:, ~is_in_subset], colors[~is_in_subset], 0, outline / 2),
                BoxItem(boxes.edges[:, is_in_subset], colors[is_in_subset], min(1, 2 * fill), 0.9),
            ]
        if plot_spec.view == TIMELINE:
            # With many rows, only the envelopes are drawn.
            if len(boxes.row_indices) > _MAX_UNSUMMARIZED_BOX_COUNT:
                del items[0]
            items = self._build_envelope_items(boxes) + items
        if plot_spec.view == RECTANGLES and len(boxes.row_indices) > _MAX_UNSUMMARIZED_BOX_COUNT:
            groups, edges = boxes.compute_group_means(plot_spec.groups)
            halo = np.tile(self.background_color.getRgb()[:3], (len(groups), 1))
            items += [
                BoxItem(edges, halo, fill_opacity=0, outline_opacity=1, outline_width=5),
                BoxItem(
                    edges, self.colors[groups], fill_opacity=0, outline_opacity=1, outline_width=2.5
                ),
            ]
        return items

    def _build_envelope_items(self, boxes: BoxGeometry) -> list[Any]:
        groups, opacity = self.plot_spec.groups[boxes.row_indices], self.plot_spec.opacity
        return [
            create_envelope_item(boxes.edges[:, groups == group], self.colors[group], opacity, 1)
            for group in geometry.find_largest_groups(groups)
        ]

    def build_forecast_items(self) -> list[Any]:
        """Return an opaque box for each prediction, inside a translucent prediction interval."""
        forecast, groups, items = self.plot_spec.forecast, self.plot_spec.forecast_groups, []
        if forecast is None or groups is None:
            return []
        colors = np.vstack([self.colors, FORECAST_COLOR])
        for bounds, fill in (
            (forecast.prediction_interval, PREDICTION_INTERVAL_OPACITY),
            (forecast.predicted_bounds, 0.85),
        ):
            if bounds is not None:
                boxes = forecast.compute_boxes(bounds)
                items.append(
                    BoxItem(
                        boxes.edges, colors[groups[boxes.row_indices]], fill, outline_opacity=0.6
                    )
                )
        return items

    def build_selected_box_items(self, boxes: BoxGeometry, selection: np.ndarray) -> list[Any]:
        """Return selection frames, and labels of all rows if few, else of the highlighted ones."""
        plot_spec, is_selected = self.plot_spec, selection[boxes.row_indices]
        colors = np.tile(_SELECTION_COLOR, (is_selected.sum(), 1))
        items = [
            BoxItem(
                boxes.edges[:, is_selected],
                colors,
                fill_opacity=0,
                outline_opacity=1,
                outline_width=2.5,
            )
        ]
        if plot_spec.format_label is None:
            return items
        is_highlighted = self._include_subset(selection)[boxes.row_indices]
        if len(is_highlighted) <= MAX_LABEL_COUNT:
            labeled_indices = np.argsort(
                ~is_highlighted, kind="stable"
            )  # earlier labels win collisions
        else:
            labeled_indices = np.flatnonzero(is_highlighted)[:MAX_LABEL_COUNT]
        for index in labeled_indices:
            left, right, bottom, top = boxes.edges[:, index]
            text = plot_spec.format_label(boxes.row_indices[index])
            if plot_spec.view == RANGES:
                items.append(self._create_label(text, right, (bottom + top) / 2, (0, 0.5)))
            else:
                items.append(self._create_label(text, left, top, (0, 0.85)))
        return items

    def build_profile_items(self, profiles: dict[int, ProfileBounds]) -> list[Any]:
        """Return the axes and each group's mean profile."""
        axis_count, grid_color = self.plot_spec.axis_count, QColor(self.text_color)
        grid_color.setAlpha(50)
        x, y = np.repeat(np.arange(axis_count), 2), np.tile([0, 1], axis_count)
        items = [pg.PlotCurveItem(x, y, connect="pairs", pen=pg.mkPen(grid_color))]
        # Each group is offset from the axis, so that the solid bars do not overlap.
        step, fill = (
            min(0.06, 0.5 / len(profiles)),
            self.plot_spec.opacity * min(1, 2.5 / len(profiles)),
        )
        bars, colors = [], self.colors[list(profiles)]
        for index, profile in enumerate(profiles.values()):
            shift = step * (index - (len(profiles) - 1) / 2)
            items.append(self._create_profile_item(profile, colors[index], fill, 1))
            items[-1].setX(shift)
            positions = np.arange(axis_count) + shift
            bars.append(
                [
                    positions - 0.4 * step,
                    positions + 0.4 * step,
                    profile[0][:axis_count],
                    profile[1][:axis_count],
                ]
            )
        edges = np.hstack(bars)
        is_observed = ~np.isnan(edges[2])
        bar_colors = colors.repeat(axis_count, axis=0)[is_observed]
        return [
            *items,
            BoxItem(edges[:, is_observed], bar_colors, fill_opacity=0.95, outline_opacity=1),
        ]

    def build_selected_profile_items(self, selection: np.ndarray) -> list[Any]:
        """Return a profile for each selected row, or their mean profile if they are many."""
        plot_spec, rows = self.plot_spec, np.flatnonzero(self._include_subset(selection))
        if len(rows) > _MAX_ROW_PROFILE_COUNT:
            return [
                self._create_profile_item(
                    geometry.compute_mean_profile(plot_spec.data, rows), _SELECTION_COLOR, 0.4, 2.5
                )
            ]
        items = []
        for row in rows.tolist():
            lo, hi = profile = geometry.compute_mean_profile(plot_spec.data, np.array([row]))
            items.append(
                self._create_profile_item(profile, self.colors[plot_spec.groups[row]], 0.25, 1)
            )
            items[-1].setPen(pg.mkPen(self.text_color))
            axis_indices = np.flatnonzero(~np.isnan(lo[: plot_spec.axis_count])).tolist()
            if plot_spec.format_label and len(axis_indices):
                items.append(
                    self._create_label(
                        plot_spec.format_label(row), axis_indices[-1], hi[axis_indices[-1]], (1, 1)
                    )
                )
        return items

    def _include_subset(self, selection: np.ndarray) -> np.ndarray:
        return selection if self.plot_spec.subset is None else selection | self.plot_spec.subset

    def _create_label(
        self, text: str, x: float, y: float, anchor: tuple[float, float]
    ) -> pg.TextItem:
        label, font = pg.TextItem(text, self.text_color, anchor=anchor), QFont(self.font)
        font.setPointSizeF(0.85 * font.pointSizeF())
        label.setFont(font)
        label.setPos(x, y)
        return label

    def _create_profile_item(
        self, profile: ProfileBounds, rgb: np.ndarray, opacity: float, width: float
    ) -> QGraphicsPathItem:
        axis_indices = np.flatnonzero(~np.isnan(profile[0][: self.plot_spec.axis_count]))
        # A short horizontal segment at each axis keeps a single attribute visible.
        x = np.c_[axis_indices - 0.02, axis_indices + 0.02].ravel()
        lower, upper = (np.repeat(bound[axis_indices], 2) for bound in profile)
        return _create_filled_item(_build_outline_path(x, lower, upper), rgb, opacity, width)


def create_envelope_item(
    edges: np.ndarray, rgb: np.ndarray, opacity: float, width: float, padding: float = 0
) -> QGraphicsPathItem:
    """Return a band over time through the (4, row_count) `edges`, split at long gaps.

    Each segment extends by `padding` at both ends. An outline `width` of 0 draws none.
    """
    path = QPainterPath()
    for segment in geometry.compute_envelope_segments(edges):
        padded = np.pad(segment, ((0, 0), (1, 1)), mode="edge")
        padded[0, [0, -1]] += -padding, padding
        path.addPath(_build_outline_path(*padded))
    return _create_filled_item(path, rgb, opacity, width)


def _build_outline_path(x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> QPainterPath:
    return pg.arrayToQPath(np.r_[x, x[::-1], x[:1]], np.r_[lower, upper[::-1], lower[:1]])


def _create_filled_item(
    path: QPainterPath, rgb: np.ndarray, opacity: float, width: float
) -> QGraphicsPathItem:
    item = QGraphicsPathItem(path)
    item.setPen(pg.mkPen(QColor(*rgb.tolist()), width=width) if width else pg.mkPen(None))
    item.setBrush(QColor(*rgb.tolist(), int(255 * opacity)))
    return item
