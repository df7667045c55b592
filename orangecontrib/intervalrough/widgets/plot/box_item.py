"""A graphics item that draws many translucent boxes."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QColor, QImage, QPainter, QPen, QTransform

# Up to this many boxes are drawn as shapes, which export as vectors. More are rasterized, at a
# cost that does not depend on their size.
_MAX_SHAPE_COUNT = 600
# The raster's resolution is capped, so that zooming stays smooth.
_MAX_PIXEL_COUNT = 600_000
# The thickness of a zero-width box; a point gets twice as much.
_MIN_THICKNESS_PIXELS = 3
# Boxes are clipped this far outside the view, so that the clipped edge has no visible outline.
_CLIP_MARGIN_PIXELS = 5
# The minimum opacity of a box that is too thin for an outline.
_MIN_THIN_OPACITY = 0.6


class BoxItem(pg.GraphicsObject):
    """Translucent boxes, drawn as shapes if they are few and as one raster image otherwise."""

    def __init__(
        self,
        edges: np.ndarray,
        colors: np.ndarray,
        fill_opacity: float,
        outline_opacity: float,
        outline_width: float = 1,
    ) -> None:
        """`edges` is (4, box_count): left, right, bottom, top. `colors` is (box_count, 3)."""
        super().__init__()
        self._edges, self._colors = edges, colors
        self._fill_opacity, self._outline_opacity, self._outline_width = (
            fill_opacity,
            outline_opacity,
            outline_width,
        )
        self._image: tuple[object, QImage] | None = None

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        transform = painter.worldTransform()
        window = transform.mapRect(self.boundingRect())
        if window.width() < 1 or window.height() < 1:
            return
        painter.save()
        painter.setWorldTransform(QTransform.fromTranslate(window.x(), window.y()))
        size = window.width(), window.height()
        key = (transform.m11(), transform.m22(), transform.dx(), transform.dy(), *size)
        if self._image is None or self._image[0] != key:
            edges, colors = self._map_to_pixels(transform, window)
            if len(colors) <= _MAX_SHAPE_COUNT:
                self._draw_shapes(painter, edges, colors)
                painter.restore()
                return
            self._image = key, self._rasterize_boxes(edges, colors, *size)
        painter.drawImage(QRectF(0, 0, *size), self._image[1])
        painter.restore()

    def _map_to_pixels(
        self, transform: QTransform, window: QRectF
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixel edges and colors of the visible boxes, widened to a minimum size."""
        x = self._edges[:2] * transform.m11() + transform.dx() - window.x()
        y = self._edges[2:] * transform.m22() + transform.dy() - window.y()
        is_point = (x[0] == x[1]) & (y[0] == y[1])
        pixel_edges, is_visible = [], np.ones(len(is_point), dtype=bool)
        for (a, b), length in (x, window.width()), (y, window.height()):
            min_size = np.where(a == b, _MIN_THICKNESS_PIXELS, 1)
            min_size[is_point] *= 2
            center, half_size = (a + b) / 2, np.maximum(np.abs(a - b), min_size) / 2
            is_visible &= (center + half_size >= 0) & (center - half_size <= length)
            limits = -_CLIP_MARGIN_PIXELS, length + _CLIP_MARGIN_PIXELS
            pixel_edges += [(center - half_size).clip(*limits), (center + half_size).clip(*limits)]
        return np.array(pixel_edges)[:, is_visible], self._colors[is_visible]

    def _draw_shapes(self, painter: QPainter, edges: np.ndarray, colors: np.ndarray) -> None:
        painter.setRenderHint(QPainter.Antialiasing, False)
        left, right, top, bottom = edges
        rects = np.c_[left, top, right - left, bottom - top]
        sizes = rects[:, 2:].round(3)
        is_thin = (sizes.min(axis=1) <= _MIN_THICKNESS_PIXELS) | (
            sizes.max(axis=1) <= 2 * _MIN_THICKNESS_PIXELS
        )
        # Large boxes are drawn first, so that they do not hide small ones.
        order = np.argsort(-sizes.prod(axis=1), kind="stable")
        styles: dict[tuple[int, ...], tuple[QPen, QColor]] = {}
        for rect, style in zip(
            rects[order].tolist(), np.c_[is_thin, colors][order].tolist(), strict=True
        ):
            key = tuple(style)
            if key not in styles:
                styles[key] = self._create_pen_and_brush(*key)
            painter.setPen(styles[key][0])
            painter.setBrush(styles[key][1])
            painter.drawRect(QRectF(*rect))

    def _create_pen_and_brush(self, is_thin: int, *rgb: int) -> tuple[QPen, QColor]:
        if is_thin and self._fill_opacity:
            return QPen(Qt.NoPen), QColor(
                *rgb, int(255 * max(self._fill_opacity, self._outline_opacity, _MIN_THIN_OPACITY))
            )
        pen = QPen(
            QColor(*rgb, int(255 * self._outline_opacity)), self._outline_width, join=Qt.MiterJoin
        )
        return pen, QColor(*rgb, int(255 * self._fill_opacity))

    def _rasterize_boxes(
        self, edges: np.ndarray, colors: np.ndarray, width: float, height: float
    ) -> QImage:
        """Accumulate the boxes with a summed-area table: add the corners, then integrate twice."""
        scale = min(1, (_MAX_PIXEL_COUNT / (width * height)) ** 0.5)
        column_count, row_count = int(width * scale) + 1, int(height * scale) + 1
        left, right, top, bottom = np.rint(edges * scale).astype(int)
        right, bottom = np.maximum(right, left + 1), np.maximum(bottom, top + 1)
        inner = left + 1, np.maximum(right - 1, left + 1), top + 1, np.maximum(bottom - 1, top + 1)
        # Optical densities are additive, unlike opacities.
        fill_density, outline_density = -np.log1p(
            -np.minimum([self._fill_opacity, self._outline_opacity], 0.99)
        )
        pixel_indices, signs = [], []
        for (x0, x1, y0, y1), layer_density in (
            ((left, right, top, bottom), outline_density),
            (inner, fill_density - outline_density),
        ):
            for x, y, sign in (x0, y0, 1), (x1, y0, -1), (x0, y1, -1), (x1, y1, 1):
                pixel_indices.append(
                    y.clip(0, row_count) * (column_count + 1) + x.clip(0, column_count)
                )
                signs.append(sign * layer_density)
        corners = np.concatenate(pixel_indices)

        def integrate_corners(values: np.ndarray) -> np.ndarray:
            flat = np.bincount(
                corners, np.outer(signs, values).ravel(), (row_count + 1) * (column_count + 1)
            )
            grid = flat.reshape(row_count + 1, column_count + 1).cumsum(axis=1)
            for row in range(1, row_count):  # far faster than cumsum down the columns
                grid[row] += grid[row - 1]
            return grid[:row_count, :column_count].astype(np.float32)

        density = np.maximum(integrate_corners(np.ones(len(colors))), 1e-4)
        pixels = np.empty((row_count, column_count, 4), dtype=np.uint8)
        for channel in range(3):
            pixels[..., channel] = (integrate_corners(colors[:, channel]) / density).clip(0, 255)
        pixels[..., 3] = 255 * (1 - np.exp(-np.minimum(density, 20)))
        return QImage(
            pixels.data, column_count, row_count, 4 * column_count, QImage.Format_RGBA8888
        ).copy()
