"""The seasons of a panel's target, for the seasonal lag and the seasonal naive baseline."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.forecasting.seasonality import detect_seasonal_period
from ...core.messages import format_count
from ...core.model_selection.forecast_horizon import PanelPeriods
from ..parsing.dates import SECONDS_PER_DAY
from .frequency import Frequency
from .panel_index import MISSING_ROW_INDEX, PanelIndex
from .period_grid import PeriodGrid

# A categorical target is tested on the indicators of its most frequent classes.
_MAX_INDICATOR_COUNT = 5
_DAYS_PER_CYCLE = {"day": 1, "week": 7}


@dataclass(frozen=True)
class Season:
    """A seasonal cycle of `length` periods, of which `open_length` can have a value."""

    frequency: Frequency
    length: int
    open_length: int

    @property
    def is_working_week(self) -> bool:
        """Whether the cycle is a week of working days, whose phase a holiday must not shift."""
        return self.length == sum(self.frequency.weekmask)

    def count_cycles(self, horizon: int) -> int:
        """Return the fewest cycles that span `horizon` periods."""
        return math.ceil(horizon / self.length)

    def format_lag(self, horizon: int) -> str:
        """Return the duration of the seasonal lag, such as "7 days"."""
        if self.is_working_week:
            return format_count(self.count_cycles(horizon), "week")
        return self.frequency.format_periods(self.count_cycles(horizon) * self.length)


class SeasonalPanel:
    """A `PanelIndex` on its `PeriodGrid`. `times` has the local times, in position order."""

    def __init__(self, panel_index: PanelIndex, times: np.ndarray) -> None:
        self.panel_index, self.times = panel_index, times
        self.grid = PeriodGrid.from_times(panel_index.frequency, times)
        self.grid_periods, self.is_open = self.grid.index_periods(times, panel_index)
        self.subject_ids = panel_index.is_subject_start.cumsum(dtype=np.int64) - 1

    def detect_seasons(self, values: np.ndarray, *, is_categorical: bool) -> list[Season]:
        """Return the significant seasons of (position_count, column_count) `values`, ascending."""
        if is_categorical:
            codes = pd.Series(values[:, 0]).value_counts().index[:_MAX_INDICATOR_COUNT]
            values = np.where(np.isnan(values), np.nan, values == codes.to_numpy())
        values = np.where(self.is_open[:, None], values, np.nan)
        candidates, seasons = sorted(self.grid.cycle_names), []
        while values.size and (
            length := detect_seasonal_period(
                values, self.grid_periods, self.subject_ids, candidates
            )
        ):
            seasons.append(self._build_season(length))
            candidates = candidates[: candidates.index(length)]
        return seasons[::-1]

    def _build_season(self, open_length: int) -> Season:
        frequency, length = self.panel_index.frequency, open_length
        if self.grid.open_slots is not None and not frequency.weekmask:
            # Closed times of day are periods of the panel, but not of the grid.
            day_count = _DAYS_PER_CYCLE[self.grid.cycle_names[open_length]]
            length = round(day_count * SECONDS_PER_DAY / frequency.length)
        return Season(frequency, length, open_length)

    def find_lag_positions(
        self,
        season: Season,
        horizon: int,
        period_indices: np.ndarray,
        subject_positions: np.ndarray,
        times: np.ndarray,
    ) -> np.ndarray:
        """Return the position of each output row's seasonal lag, or `MISSING_ROW_INDEX`.

        The arrays have each row's period index, a position of its subject, and its local time.
        """
        panel_index, cycle_count = self.panel_index, season.count_cycles(horizon)
        subject_ids = self.subject_ids[subject_positions]
        if season.is_working_week:
            first_day = self.times.min() // SECONDS_PER_DAY
            days = self.times // SECONDS_PER_DAY - first_day
            lag_days = times // SECONDS_PER_DAY - first_day - 7 * cycle_count
            stride = max(days.max(), lag_days.max()) + 1
            keys, lag_keys = self.subject_ids * stride + days, subject_ids * stride + lag_days
            positions = keys.searchsorted(lag_keys, side="right") - 1
            positions[keys[positions] != lag_keys] = MISSING_ROW_INDEX
        else:
            lag = cycle_count * season.length
            positions = panel_index.find_period_positions(period_indices - lag)
        # A week with a holiday can be shorter than the horizon.
        is_known = panel_index.period_indices[positions] <= period_indices - horizon
        is_same_subject = self.subject_ids[positions] == subject_ids
        return np.where(is_known & is_same_subject, positions, MISSING_ROW_INDEX)

    def split_by_phase(self, season: Season, horizon: int, row_count: int) -> PanelPeriods:
        """Return a series for each subject and phase, whose naive forecast is the seasonal one."""
        cycles, phases = np.divmod(self.grid_periods[self.is_open], season.open_length)
        row_indices = self.panel_index.row_indices[self.is_open]
        times, subjects = np.full((2, row_count), np.nan)
        times[row_indices] = cycles
        subjects[row_indices] = self.subject_ids[self.is_open] * season.open_length + phases
        return PanelPeriods(times, subjects, season.count_cycles(horizon))
