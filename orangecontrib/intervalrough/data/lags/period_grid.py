"""The periods that can have a value, numbered so that every cycle has the same length."""

from dataclasses import dataclass

import numpy as np

from ...core.forecasting.seasonality import is_calendar_unit, list_candidate_periods
from ..parsing.dates import SECONDS_PER_DAY
from ..table.formatting import SECONDS_PER_UNIT
from .frequency import Frequency, infer_weekmask
from .panel_index import PanelIndex

_DAYS_PER_YEAR = 365.2425
_UNITS_PER_YEAR = {"day": _DAYS_PER_YEAR, "week": _DAYS_PER_YEAR / 7, "month": 12}
# Fewer periods in a year cannot resolve the annual harmonics.
_MIN_YEAR_LENGTH = 8
# A time of day is closed if no row has it in at least this many days.
_MIN_DAY_COUNT = 5
_EPOCH_WEEKDAY = 3  # 1970-01-01 was a Thursday
_CYCLE_NAMES = {seconds: unit for unit, seconds in SECONDS_PER_UNIT.items()}


@dataclass(frozen=True, eq=False)
class PeriodGrid:
    """A numbering of the periods that skips closed weekdays and closed times of day.

    Unlike in `PanelIndex`, a holiday is a gap, so that each weekday keeps its phase.
    """

    frequency: Frequency
    open_slots: np.ndarray | None
    """Ascending indices of the week's periods that are open, from Monday; None if all are."""
    cycle_names: dict[int, str]
    """For each candidate seasonal period, the calendar unit that it spans, or "" if unknown."""
    year_length: float
    """The number of periods in a year; 0 if no annual harmonics are fitted."""

    @classmethod
    def from_times(cls, frequency: Frequency, times: np.ndarray) -> "PeriodGrid":
        """Infer the grid from the local `times` of all rows."""
        unit, unit_count = frequency.unit, frequency.unit_count
        if frequency.weekmask:
            open_slots = np.flatnonzero(frequency.weekmask)
            periods = list_candidate_periods(unit, weekday_count=len(open_slots))
            year_length = _UNITS_PER_YEAR["week"] * len(open_slots)
            return cls(frequency, open_slots, dict.fromkeys(periods, "week"), year_length)
        names = {
            period: _get_cycle_name(unit, period * unit_count)
            for period in list_candidate_periods(unit, unit_count)
        }
        if frequency.is_datetime and "day" in names.values():
            return cls._from_intraday_times(frequency, times, names)
        year_length = _UNITS_PER_YEAR.get(unit, 0) / unit_count
        return cls(frequency, None, names, year_length if year_length >= _MIN_YEAR_LENGTH else 0)

    @classmethod
    def _from_intraday_times(
        cls, frequency: Frequency, times: np.ndarray, names: dict[int, str]
    ) -> "PeriodGrid":
        day_length = round(SECONDS_PER_DAY / frequency.length)
        days, slots = np.divmod(_compute_slots(times, frequency), day_length)
        is_open = np.bincount(slots, minlength=day_length) > 0
        is_open |= len(np.unique(days)) < _MIN_DAY_COUNT
        weekmask = np.array(infer_weekmask(times) or (True,) * 7)
        if is_open.all() and weekmask.all():
            return cls(frequency, None, names, 0)
        open_slots = np.flatnonzero(np.outer(weekmask, is_open))
        lengths = {len(open_slots): "week", int(is_open.sum()): "day"}
        names = {length: lengths[length] for length in sorted(lengths) if length > 1}
        return cls(frequency, open_slots, names, 0)

    @property
    def _week_length(self) -> int:
        return round(7 * SECONDS_PER_DAY / self.frequency.length)

    def index_periods(self, times: np.ndarray, panel: PanelIndex) -> tuple[np.ndarray, np.ndarray]:
        """Return the period of each position of `panel`, and the mask of those that are open.

        `times` is in position order. Subjects share the numbering, unless each row is a period.
        """
        if self.open_slots is not None:
            weeks, slots = np.divmod(_compute_slots(times, self.frequency), self._week_length)
            periods = weeks * len(self.open_slots) + self.open_slots.searchsorted(slots)
            return periods, np.isin(slots, self.open_slots)
        starts, subjects = panel.is_subject_start, panel.is_subject_start.cumsum() - 1
        first_periods = self.frequency.count_periods(times.min(keepdims=True), times[starts])
        offsets = first_periods - panel.period_indices[starts]
        return panel.period_indices + offsets[subjects], np.ones(len(times), dtype=bool)

    def compute_future_times(
        self, last_times: np.ndarray, last_periods: np.ndarray, horizon: int
    ) -> np.ndarray:
        """Return the (subject_count, horizon) local times that follow each subject's last one."""
        if self.open_slots is None:
            steps = range(1, horizon + 1)
            return np.column_stack([self.frequency.add_periods(last_times, step) for step in steps])
        weeks, ranks = np.divmod(
            last_periods[:, None] + np.arange(horizon + 1), len(self.open_slots)
        )
        slots = weeks * self._week_length + self.open_slots[ranks]
        return last_times[:, None] + (slots[:, 1:] - slots[:, :1]) * self.frequency.length


def _compute_slots(times: np.ndarray, frequency: Frequency) -> np.ndarray:
    """Return the number of whole periods since a Monday's midnight."""
    periods = (times + _EPOCH_WEEKDAY * SECONDS_PER_DAY) / frequency.length
    if frequency.weekmask:
        return np.floor(periods).astype(np.int64)
    # A reading may be early or late. The circular mean is the usual offset within the period.
    offset = np.angle(np.exp(2j * np.pi * (periods % 1)).mean()) / (2 * np.pi)
    return np.rint(periods - offset).astype(np.int64)


def _get_cycle_name(unit: str, unit_count: float) -> str:
    if not is_calendar_unit(unit):
        return ""
    if unit not in SECONDS_PER_UNIT:
        return "year"
    return _CYCLE_NAMES.get(round(unit_count * SECONDS_PER_UNIT[unit]), "week")
