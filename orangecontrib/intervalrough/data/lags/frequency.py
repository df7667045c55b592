"""Inference of the sampling frequency of a time column, and date arithmetic in its periods."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from ...core.errors import IntervalDataError
from ...core.messages import format_count
from ..aggregation.groups import EPOCH_WEEKDAY
from ..parsing.dates import SECONDS_PER_DAY
from ..table.formatting import SECONDS_PER_UNIT

LagPeriod = Literal["auto", "hour", "day", "working day", "week", "month", "quarter", "year", "row"]
MONDAY_TO_FRIDAY = (True,) * 5 + (False,) * 2

_SECONDS_PER_MONTH = 365.2425 * SECONDS_PER_DAY / 12
# From the longest to the shortest, which is the order in which they are matched.
_UNIT_LENGTHS = {
    "year": 12 * _SECONDS_PER_MONTH,
    "quarter": 3 * _SECONDS_PER_MONTH,
    "month": _SECONDS_PER_MONTH,
    "week": 7 * SECONDS_PER_DAY,
    **SECONDS_PER_UNIT,
}
_MONTH_BASED_UNITS = ("year", "quarter", "month")
_WORKING_DAY = "working day"

# Months of 30 and 31 days are within this fraction of the mean month, and four weeks are not.
_UNIT_LENGTH_TOLERANCE = 0.04
# A time difference is regular if it is within this fraction of a period of a multiple of it.
_MAX_JITTER = 0.25
_MIN_REGULAR_FRACTION = 0.8
# A weekday is a working day if it has more than this fraction of the top weekday's dates.
_MIN_WORKING_DAY_FRACTION = 0.05
# In a shorter history, the absence of a weekday is not evidence.
_MIN_WEEKMASK_SPAN_DAYS = 10
# Exchanges close on about 4% of the weekdays. If far more are absent, they are not holidays.
_MAX_HOLIDAY_FRACTION = 0.08
# Easter and Christmas close two successive working days. A longer absence is a gap.
_MAX_HOLIDAY_LENGTH = 2


@dataclass(frozen=True, eq=False)
class Frequency:
    """The length of a period. Dates are in local seconds since 1970."""

    unit: str
    """A calendar unit, the name of a counter such as "visit", "period", or "row"."""
    unit_count: float
    """The number of units in a period."""
    length: float
    """The mean length of a period, in seconds or on the scale of a numeric time column."""
    is_datetime: bool = False
    weekmask: tuple[bool, ...] = ()
    """Which of Monday to Sunday are working days; empty unless the unit is the working day."""
    holidays: np.ndarray = field(default_factory=lambda: np.array([], dtype="datetime64[D]"))

    def format_periods(self, period_count: int) -> str:
        """Return the duration of `period_count` periods as text, such as "2 days"."""
        unit_count = period_count * self.unit_count
        if unit_count % 1 == 0:
            return format_count(int(unit_count), self.unit)
        return f"{unit_count:g} {self.unit}s"

    def count_periods(self, start_times: np.ndarray, end_times: np.ndarray) -> np.ndarray:
        """Return the integer number of periods from each start time to its end time."""
        if self.unit == "row":
            return (end_times > start_times).astype(np.int64)
        if self.weekmask:
            start_days, end_days = _to_days(start_times), _to_days(end_times)
            working_day_counts = np.busday_count(start_days, end_days, self.weekmask, self.holidays)
            # A row on a non-working day, such as a single Saturday, is a period too.
            return np.maximum(working_day_counts, end_days > start_days)
        # Rounding allows for unequal months and for daylight saving time.
        return np.rint(np.minimum((end_times - start_times) / self.length, 1e9)).astype(np.int64)

    def add_periods(self, times: np.ndarray, period_count: int) -> np.ndarray:
        """Return `times` advanced by `period_count` periods. A month end remains a month end."""
        if self.weekmask:
            days = _to_days(times)
            new_days = np.busday_offset(days, period_count, "backward", self.weekmask)
            return times + SECONDS_PER_DAY * (new_days - days).astype(float)
        if not (self.is_datetime and self.unit in _MONTH_BASED_UNITS):
            return times + period_count * self.length
        days = _to_days(times)
        months = days.astype("datetime64[M]")
        month_count = round(period_count * self.length / _SECONDS_PER_MONTH)
        new_months = months + np.timedelta64(month_count, "M")
        new_month_ends = new_months + np.timedelta64(1, "M") - np.timedelta64(1, "D")
        is_month_end = _to_days(times + SECONDS_PER_DAY).astype("datetime64[M]") > months
        new_days = np.where(
            is_month_end, new_month_ends, np.minimum(new_months + (days - months), new_month_ends)
        )
        return times + SECONDS_PER_DAY * (new_days - days).astype(float)


def _to_days(seconds: np.ndarray) -> np.ndarray:
    return (seconds // SECONDS_PER_DAY).astype(np.int64).astype("datetime64[D]")


def infer_frequency(
    time_name: str,
    times: np.ndarray,
    differences: np.ndarray,
    period: LagPeriod,
    *,
    is_datetime: bool,
) -> Frequency:
    """Return the frequency that `period` names, or infer it for "auto".

    `times` has all rows' times, with dates in local seconds. `differences` has the positive
    differences between successive times of the same subject.
    """
    if not len(differences):
        raise IntervalDataError(
            f"No row has an earlier '{time_name}' to look back on, within its own subject."
        )
    if period == "row":
        return Frequency("row", 1, float(np.median(differences)))
    if period != "auto" and not is_datetime:
        raise IntervalDataError(f"'{time_name}' is not dates, so a period cannot be one {period}.")
    if period == _WORKING_DAY:
        return _build_working_day_frequency(times, infer_weekmask(times) or MONDAY_TO_FRIDAY)
    if period != "auto":
        return Frequency(period, 1, _UNIT_LENGTHS[period], is_datetime=True)

    # Missing periods only lengthen differences, so the period is estimated from the short ones.
    lower_quartile = np.quantile(differences, 0.25, method="lower")
    single_period_differences = differences[
        (differences >= lower_quartile * (1 - _MAX_JITTER)) & (differences < 1.5 * lower_quartile)
    ]
    length = float(np.median(single_period_differences))
    if is_datetime:
        frequency = _match_calendar_unit(length, single_period_differences)
    else:
        frequency = _match_counter_unit(time_name, length)
    period_counts = differences / frequency.length
    is_regular = np.abs(period_counts - period_counts.round()) <= _MAX_JITTER
    if is_regular.mean() < _MIN_REGULAR_FRACTION:
        raise IntervalDataError(
            f"The times in '{time_name}' are not evenly spaced. Make periods of them in Aggregate "
            "to Intervals, or set the period to 'row' to look back on the row before."
        )
    if is_datetime and frequency.length == SECONDS_PER_DAY and (weekmask := infer_weekmask(times)):
        return _build_working_day_frequency(times, weekmask)
    return frequency


def _match_calendar_unit(length: float, differences: np.ndarray) -> Frequency:
    """Return `length` seconds as a multiple of the longest unit that fits it."""
    # Months differ in length, so many equal differences of 30 days are 30 days, and not a month.
    is_constant = len(differences) >= 4 and np.ptp(differences) == 0
    is_exact = is_constant and length < _UNIT_LENGTHS["year"]
    for unit, unit_length in _UNIT_LENGTHS.items():
        unit_count = round(length / unit_length)
        tolerance = 0 if is_exact else _UNIT_LENGTH_TOLERANCE * unit_length
        if unit_count and abs(length - unit_count * unit_length) <= tolerance:
            return Frequency(unit, unit_count, unit_count * unit_length, is_datetime=True)
    return Frequency("period", 1, length, is_datetime=True)


def _match_counter_unit(time_name: str, length: float) -> Frequency:
    """Return the frequency of a numeric time column, whose name may be its unit."""
    unit = time_name.casefold().removesuffix("s")
    if unit in (*_UNIT_LENGTHS, "visit", "wave", "cycle", "step"):
        return Frequency(unit, length, length)
    return Frequency("period", 1, length)


def infer_weekmask(times: np.ndarray) -> tuple[bool, ...]:
    """Return which weekdays are working days; () if all are, or if the history is too short."""
    days = pd.unique(times // SECONDS_PER_DAY).astype(np.int64)
    weekday_counts = np.bincount((days + EPOCH_WEEKDAY) % 7, minlength=7)
    is_working_day = weekday_counts > _MIN_WORKING_DAY_FRACTION * weekday_counts.max()
    if is_working_day.all() or np.ptp(days) < _MIN_WEEKMASK_SPAN_DAYS:
        return ()
    return tuple(is_working_day.tolist())


def _build_working_day_frequency(times: np.ndarray, weekmask: tuple[bool, ...]) -> Frequency:
    """Return working days, with each short run on which no subject has a row as holidays."""
    frequency = Frequency(_WORKING_DAY, 1, SECONDS_PER_DAY, is_datetime=True, weekmask=weekmask)
    days = np.unique(_to_days(times))
    days = days[np.is_busday(days, weekmask)]
    run_lengths = np.busday_count(days[:-1], days[1:], weekmask) - 1
    run_lengths[run_lengths > _MAX_HOLIDAY_LENGTH] = 0
    if run_lengths.sum() > max(1, _MAX_HOLIDAY_FRACTION * len(days)):
        return frequency
    holidays = [
        np.busday_offset(days[:-1][run_lengths >= offset], offset, "raise", weekmask)
        for offset in range(1, _MAX_HOLIDAY_LENGTH + 1)
    ]
    return replace(frequency, holidays=np.sort(np.concatenate(holidays)))
