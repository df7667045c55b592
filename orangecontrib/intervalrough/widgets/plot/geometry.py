"""Box geometry and hit testing for each view. It does not use Qt."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from .plot_data import PlotData

ViewRect = tuple[float, float, float, float]
"""left, right, bottom, top"""

ProfileBounds = tuple[np.ndarray, np.ndarray]
"""A lower and an upper value for each attribute."""
# More colors than this are not distinguishable.
MAX_GROUP_COUNT = 20
# About one point of an envelope for each pixel.
_MAX_ENVELOPE_POINT_COUNT = 800
# A fraction of the bar spacing in the ranges view.
_BAR_HALF_HEIGHT = 0.36
# An envelope is split where a time step exceeds this multiple of the median step.
_MAX_RELATIVE_TIME_STEP = 3.5


def find_largest_groups(groups: np.ndarray) -> list[int]:
    """Return the groups that get a legend entry, an envelope and a mean rectangle."""
    sizes = np.bincount(groups)
    return sorted(
        group
        for group in np.argsort(-sizes, kind="stable")[:MAX_GROUP_COUNT].tolist()
        if sizes[group]
    )


@dataclass(frozen=True, eq=False)
class BoxGeometry:
    """The plot coordinates of the rows that have values."""

    row_indices: np.ndarray
    edges: np.ndarray
    """(4, boxes): left, right, bottom, top."""
    group_ticks: dict[int, float] = field(default_factory=dict)
    """In the ranges view, the center of each group."""

    def compute_group_means(self, groups: np.ndarray) -> tuple[list[int], np.ndarray]:
        """Return the largest groups, and the (4, group_count) mean edges of their boxes."""
        box_groups = groups[self.row_indices]
        largest_groups = find_largest_groups(box_groups)
        return largest_groups, np.transpose(
            [self.edges[:, box_groups == group].mean(axis=1) for group in largest_groups]
        )

    def find_intersecting_rows(self, area: ViewRect) -> np.ndarray:
        """Return the rows whose boxes intersect `area`, smallest box first."""
        left, right, bottom, top = self.edges
        box_indices = np.flatnonzero(
            (left <= area[1]) & (right >= area[0]) & (bottom <= area[3]) & (top >= area[2])
        )
        width, height = area[1] - area[0], area[3] - area[2]
        sizes = (right[box_indices] - left[box_indices] + width) * (
            top[box_indices] - bottom[box_indices] + height
        )
        return self.row_indices[box_indices[sizes.argsort(kind="stable")]]


def _get_scaled_bounds(data: PlotData, name: str) -> np.ndarray:
    return np.array(data.get_bounds(name)) / 10.0 ** data.compute_scale_exponent(name)


def compute_rectangle_boxes(data: PlotData, x: str, y: str) -> BoxGeometry:
    """Return one box for each row, from the attributes `x` and `y`."""
    edges = np.vstack([_get_scaled_bounds(data, x), _get_scaled_bounds(data, y)])
    rows = np.flatnonzero(~np.isnan(edges).any(axis=0))
    return BoxGeometry(rows, edges[:, rows])


def compute_range_boxes(data: PlotData, x: str, groups: np.ndarray) -> BoxGeometry:
    """Return one bar for each row, sorted from the top by group and then by center."""
    lo, hi = _get_scaled_bounds(data, x)
    rows = np.flatnonzero(~np.isnan(lo))
    rows = rows[np.lexsort(((lo + hi)[rows], groups[rows]))]
    group_ids, group_indices, sizes = np.unique(
        groups[rows], return_inverse=True, return_counts=True
    )
    # The gaps between the groups take up to 15% of the height.
    gap = max(1, 0.15 * len(rows) / max(1, len(group_ids) + 4))
    y = -(np.arange(len(rows)) + gap * group_indices)
    centers = np.bincount(group_indices, y) / sizes
    ticks = dict(zip(group_ids.tolist(), centers.tolist(), strict=True))
    return BoxGeometry(
        rows, np.array([lo[rows], hi[rows], y - _BAR_HALF_HEIGHT, y + _BAR_HALF_HEIGHT]), ticks
    )


def compute_timeline_boxes(
    data: PlotData, time: str, y: str, start_time: float = -np.inf
) -> BoxGeometry:
    """Return a vertical line for each row from `start_time` on."""
    edges = np.vstack(
        [data.time_axes[time][0], data.time_axes[time][0], _get_scaled_bounds(data, y)]
    )
    rows = np.flatnonzero(~np.isnan(edges).any(axis=0) & (edges[0] >= start_time))
    return BoxGeometry(rows, edges[:, rows])


def compute_envelope_segments(edges: np.ndarray) -> list[np.ndarray]:
    """Return the (3, point_count) time, bottom and top of each segment of the envelope.

    Rows whose times fall in the same pixel bin are merged into their minimum and maximum.
    """
    times, _, bottom, top = edges[:, edges[0].argsort(kind="stable")]
    bins = np.floor((times - times[0]) / (times[-1] - times[0] or 1) * _MAX_ENVELOPE_POINT_COUNT)
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    points = np.array(
        [times[starts], np.minimum.reduceat(bottom, starts), np.maximum.reduceat(top, starts)]
    )
    time_steps = np.diff(points[0])
    if not len(time_steps):
        return [points]
    split_indices = np.flatnonzero(time_steps > _MAX_RELATIVE_TIME_STEP * np.median(time_steps)) + 1
    return np.split(points, split_indices, axis=1)


def compute_mean_profile(data: PlotData, rows: np.ndarray) -> ProfileBounds:
    """Return the mean normalized lower and upper bound of `rows` for each attribute."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # no values: NaN
        lo, hi = (np.nanmean(bound.take(rows, axis=1), axis=1) for bound in data.normalized_bounds)
    return lo, hi


def find_intersecting_profiles(data: PlotData, area: ViewRect) -> np.ndarray:
    """Return the rows whose intervals intersect `area` on every axis that it crosses."""
    axes = slice(max(0, int(np.ceil(area[0]))), max(0, int(np.floor(area[1])) + 1))
    lo, hi = (bound[axes] for bound in data.normalized_bounds)
    return np.flatnonzero(((lo <= area[3]) & (hi >= area[2])).all(axis=0) & (len(lo) > 0))
