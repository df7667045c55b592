"""The geometry of a forecast that is drawn after its history. It does not use Qt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core.errors import IntervalDataError
from ...data.parsing.columns import SourceColumn, get_cell_text
from ...data.table.formatting import format_interval
from ...data.table.panel_roles import find_panel_variables
from ...data.table.tags import find_bound_variables
from ...explanation.tables import PREDICTED_SUFFIX, PREDICTION_INTERVAL_SUFFIX
from .geometry import BoxGeometry
from .plot_data import PlotData

# A fraction of the period length.
_BOX_HALF_WIDTH = 0.4


@dataclass(frozen=True, eq=False)
class ForecastOverlay:
    """The output of Interval Predictions, aligned with the history's time axis."""

    table: Table
    history: PlotData
    attribute_name: str
    time_name: str
    predicted_bounds: np.ndarray
    prediction_interval: np.ndarray | None
    """Both arrays have the shape (2, row_count)."""

    @classmethod
    def from_predictions(cls, table: Table, history: PlotData) -> "ForecastOverlay":
        """Find the predicted attribute and the time axis that `table` shares with `history`."""
        domain = table.domain
        names = [
            name
            for name in history.dataset.names
            if _find_meta_bounds(table, f"{name} {PREDICTED_SUFFIX}") is not None
        ]
        if not names:
            raise IntervalDataError(
                "The forecast has no predicted number or range of a column of the data. Link "
                "Interval Predictions to Forecast, and the table that the model learned from to "
                "Data."
            )
        times = [
            name for name in history.time_axes if name in domain and domain[name].is_continuous
        ]
        time_variable = find_panel_variables(history.table.domain).time
        times = [
            name for name in times if history.time_axes[name][1] or domain[name] == time_variable
        ]
        if not times:
            raise IntervalDataError(
                "The forecast and the data have no time in common. Make both in Interval Lags."
            )
        name = names[0]
        predicted = _find_meta_bounds(table, f"{name} {PREDICTED_SUFFIX}")
        assert predicted is not None
        return cls(
            table,
            history,
            name,
            times[0],
            predicted,
            _find_meta_bounds(table, f"{name} {PREDICTION_INTERVAL_SUFFIX}"),
        )

    @cached_property
    def times(self) -> np.ndarray:
        return self.table.get_column(self.time_name)

    @cached_property
    def row_indices(self) -> np.ndarray:
        """The indices of the rows that have a time and a prediction."""
        return np.flatnonzero(np.isfinite(self.times + self.predicted_bounds[0]))

    @cached_property
    def earlier_times(self) -> np.ndarray:
        """The history's sorted distinct times before the last forecast time."""
        times = np.unique(self.history.time_axes[self.time_name][0])
        return times[times < self.times[self.row_indices].max(initial=-np.inf)]

    def find_start_time(self, period_count: int) -> float:
        """Return the time that lies `period_count` periods before the forecast."""
        times = self.earlier_times
        times = times[times < self.times[self.row_indices].min(initial=np.inf)]
        return float(times[-period_count:][0]) if len(times) else -np.inf

    def compute_boxes(self, bounds: np.ndarray) -> BoxGeometry:
        """Return one box for each forecast row, from (2, row_count) `bounds`."""
        time_steps = np.diff(self.earlier_times)
        half_width, rows = (
            _BOX_HALF_WIDTH * (np.median(time_steps) if len(time_steps) else 1),
            self.row_indices,
        )
        scaled_bounds = bounds[:, rows] / 10.0 ** self.history.compute_scale_exponent(
            self.attribute_name
        )
        # The subjects of one period are drawn side by side.
        times = self.times[rows]
        by_time = pd.Series(times).groupby(times)
        width = 2 * half_width / by_time.transform("size").to_numpy()
        left = times - half_width + width * by_time.cumcount().to_numpy()
        edges = np.vstack([left, left + width, scaled_bounds])
        is_finite = np.isfinite(edges).all(axis=0)
        return BoxGeometry(rows[is_finite], edges[:, is_finite])

    def compute_outer_boxes(self) -> BoxGeometry:
        """Return the boxes of the prediction intervals, or of the predictions that have none."""
        if self.prediction_interval is None:
            return self.compute_boxes(self.predicted_bounds)
        return self.compute_boxes(
            np.where(
                np.isnan(self.prediction_interval), self.predicted_bounds, self.prediction_interval
            )
        )

    def assign_color_groups(self, color_attribute: str, group_names: list[str]) -> np.ndarray:
        """Return each row's index in `group_names`, or -1 if its value is not there."""
        if (
            color_attribute not in self.table.domain
            or not self.table.domain[color_attribute].is_discrete
        ):
            return np.full(len(self.table), -1)
        group_indices = {name: index for index, name in enumerate(group_names)}
        texts = SourceColumn(self.table, self.table.domain[color_attribute]).get_texts()
        return np.array([group_indices.get(text, -1) for text in texts], dtype=int)

    def format_row_message(self, row: int) -> str:
        """Return a message with the row's forecast and prediction interval."""
        domain, variable = self.table.domain, self.history.variables[self.attribute_name]
        keys = filter(None, [find_panel_variables(domain).subject, domain[self.time_name]])
        row_label = ", ".join(get_cell_text(self.table, key, row) for key in keys)

        def format_bounds(bounds: np.ndarray) -> str:
            return format_interval(variable, bounds[0, row], bounds[1, row], rounded=True)

        predicted = format_bounds(self.predicted_bounds)
        text = f"For {row_label}, the forecast of '{self.attribute_name}' is {predicted}"
        if self.prediction_interval is None or np.isnan(self.prediction_interval[:, row]).any():
            return f"{text}."
        return f"{text}, and it will likely stay within {format_bounds(self.prediction_interval)}."


def _find_meta_bounds(table: Table, name: str) -> np.ndarray | None:
    """Return the (2, row_count) bounds of the meta interval or number `name`, if it exists."""
    metas = [variable for variable in table.domain.metas if variable.is_continuous]
    number_variables = [variable for variable in metas if variable.name == name]
    lower, upper = find_bound_variables(metas).get(name, (number_variables, number_variables))
    if not lower or not upper:
        return None
    return np.array([table.get_column(lower[0]), table.get_column(upper[0])])
