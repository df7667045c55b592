"""Selection of a readable threshold between two values: a round number, date or duration."""

import math
from typing import Final, Literal

import numpy as np

TemporalKind = Literal["", "timestamp", "duration"]
"""What a number of seconds denotes; empty for a number that is not a time."""

# The resolutions that a timestamp or a duration is rounded to, coarsest first.
_CALENDAR_UNITS: Final = ("Y", "M", "D", "h", "m", "s")
_DURATION_UNIT_SECONDS = (86400, 3600, 60)
_SECONDS_PER_LEAP_YEAR = 366 * 86400
# About 3,000 years from 1970. A larger number of seconds is not treated as a date.
_MAX_TIMESTAMP = 1e11
# A float has up to 17 significant digits, and none below this power of ten.
_MAX_SIGNIFICANT_DIGITS = 17
_MIN_EXPONENT = -320


def find_round_threshold(lo: float, hi: float, temporal_kind: TemporalKind = "") -> float:
    """Return the roundest number strictly between `lo` and `hi`, one of which may be infinite.

    A timestamp or a duration is rounded to calendar units where possible.
    """
    if lo == -math.inf:
        lo = hi - _compute_censoring_margin(hi, temporal_kind)
    if hi == math.inf:
        hi = lo + _compute_censoring_margin(lo, temporal_kind)
    threshold = None
    if temporal_kind == "timestamp":
        threshold = _find_round_timestamp(lo, hi)
    elif temporal_kind == "duration":
        threshold = _find_round_duration(lo, hi)
    return _find_round_decimal(lo, hi) if threshold is None else threshold


def _compute_censoring_margin(value: float, temporal_kind: TemporalKind) -> float:
    """Return how far from the finite `value` the threshold against a censored bound may be."""
    return _SECONDS_PER_LEAP_YEAR if temporal_kind == "timestamp" else (abs(value) / 2 or 1.0)


def _find_round_decimal(lo: float, hi: float) -> float:
    """Return a multiple of the largest step, 5 or 1 times a power of ten, that fits in between."""
    if lo < 0 < hi:
        return 0.0
    center = lo / 2 + hi / 2
    max_exponent = math.floor(math.log10(max(abs(lo), abs(hi))))
    stop_exponent = max(max_exponent - _MAX_SIGNIFICANT_DIGITS, _MIN_EXPONENT)
    for exponent in range(max_exponent, stop_exponent, -1):
        for step in 5, 1:
            step_count = round(center / 10.0**exponent / step)
            threshold = float(f"{step_count * step}e{exponent}")
            if lo < threshold < hi:
                return threshold
    return center


def _find_round_timestamp(lo: float, hi: float) -> float | None:
    center = lo / 2 + hi / 2
    if abs(center) >= _MAX_TIMESTAMP:
        return None
    for unit in _CALENDAR_UNITS:
        period_start = np.datetime64(int(center), "s").astype(f"datetime64[{unit}]")
        for timestamp in period_start, period_start + np.timedelta64(1, unit):
            seconds = float(timestamp.astype("datetime64[s]").astype(np.int64))
            if lo < seconds < hi:
                return seconds
    return None


def _find_round_duration(lo: float, hi: float) -> float | None:
    for unit_seconds in _DURATION_UNIT_SECONDS:
        unit_count = _find_round_decimal(lo / unit_seconds, hi / unit_seconds)
        if unit_count % 1 == 0 and lo < unit_count * unit_seconds < hi:
            return unit_count * unit_seconds
    return None
