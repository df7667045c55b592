"""The specification of what Interval Plot draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .forecast_overlay import ForecastOverlay
from .plot_data import PlotData

RECTANGLES, RANGES, PROFILES, TIMELINE = "rectangles", "ranges", "profiles", "timeline"
# With more, adjacent axes would be only a few pixels apart.
MAX_PROFILE_AXIS_COUNT = 200


@dataclass(frozen=True, eq=False)
class PlotSpec:
    """The data, view and style of one plot."""

    data: PlotData
    view: str
    x: str
    y: str
    """In the timeline view, `x` is a key of `data.time_axes`."""
    groups: np.ndarray
    """(row_count,) indices into `group_names` and `colors`."""
    group_names: Sequence[str]
    colors: np.ndarray
    format_label: Callable[[int], str] | None
    format_tooltip_lines: Callable[[int], list[str]]
    subset: np.ndarray | None
    opacity: float
    show_legend: bool
    color_attribute: str = ""
    centers_only: bool = False
    forecast: ForecastOverlay | None = None
    forecast_groups: np.ndarray | None = None
    """Indices into `colors`; -1 selects the default forecast color."""
    start_time: float = -np.inf
    """The timeline view omits earlier rows."""

    @property
    def axis_count(self) -> int:
        """The number of attributes in the profiles view."""
        return min(len(self.data.dataset.names), MAX_PROFILE_AXIS_COUNT)
