"""Seasonal periods: those that a calendar proposes, their F test, and their seasonal indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import fdtrc

from .series import (
    RELATIVE_TOLERANCE,
    compute_observed_mean,
    divide_or_zero,
    fill_zeros,
    shift_series,
    split_cycles,
    stack_series,
)

SIGNIFICANCE_LEVEL = 0.01
# For each time unit, the lengths of the calendar's cycles in that unit.
_CYCLE_LENGTHS = {
    "second": (60, 3600),
    "minute": (60, 1440, 10080),
    "hour": (24, 168),
    "day": (7,),
    "week": (52,),
    "month": (12,),
    "quarter": (4,),
    "year": (1,),
}
# The candidates for a time column that has no calendar unit.
_COMMON_PERIODS = (4, 5, 7, 12, 24, 52)
_PERIOD_TOLERANCE = 0.06
MIN_CYCLE_COUNT = 2
# Older periods are ignored. The length covers four years of days.
_MAX_HISTORY_LENGTH, _MAX_HISTORY_CYCLE_COUNT = 1500, 6


def is_calendar_unit(unit: str) -> bool:
    """Return whether the cycles of `unit` are known, unlike those of a row or a visit."""
    return unit in _CYCLE_LENGTHS


def list_candidate_periods(unit: str, unit_count: float = 1, weekday_count: int = 0) -> list[int]:
    """Return the ascending seasonal periods that are possible for steps of `unit_count` `unit`s.

    `weekday_count` is the number of working days in a week, or 0 if every day is a period.
    """
    if weekday_count:
        return [weekday_count] if weekday_count > 1 else []
    if not is_calendar_unit(unit):
        return list(_COMMON_PERIODS)
    periods = (length / unit_count for length in _CYCLE_LENGTHS[unit])
    # The tolerance is for rounded steps, such as 0.083 years.
    return [round(p) for p in periods if p > 1.5 and abs(p - round(p)) < _PERIOD_TOLERANCE]


def get_max_history_length(periods: Sequence[int]) -> int:
    """Return how many recent periods are analyzed, for these seasonal periods."""
    return max(_MAX_HISTORY_LENGTH, _MAX_HISTORY_CYCLE_COUNT * max(periods, default=0))


@dataclass(frozen=True, eq=False)
class SeasonalFit:
    """The seasonal component of each series, for one seasonal period."""

    indices: np.ndarray
    """(..., period) additive indices, from the series' first period on. 0 if not significant."""
    p_values: np.ndarray

    def tile_indices(self, length: int) -> np.ndarray:
        """Return the seasonal component of the first `length` periods."""
        return self.indices[..., np.arange(length) % self.indices.shape[-1]]


def _subtract_moving_average(series: np.ndarray, period: int) -> np.ndarray:
    """Detrend by the centered moving average of one cycle, which is shorter at the ends."""
    weights = np.ones(period + 1 - period % 2)
    weights[[0, -1]] = 1 if period % 2 else 0.5
    sums, counts = (
        convolve1d(terms, weights, mode="constant")
        for terms in (fill_zeros(series), (~np.isnan(series)).astype(float))
    )
    return series - divide_or_zero(sums, counts)


def _compute_phase_means(series: np.ndarray, period: int) -> np.ndarray:
    """Return (..., period) means of the periods that have the same phase."""
    return compute_observed_mean(split_cycles(series, period), axis=-2)[..., 0, :]


def estimate_autocorrelation(residuals: np.ndarray) -> np.ndarray:
    """Return the (..., 1) lag-1 autocorrelation of zero-mean residuals."""
    products = residuals[..., 1:] * residuals[..., :-1]
    ratio = divide_or_zero(compute_observed_mean(products), compute_observed_mean(residuals**2))
    return ratio.clip(-1, 1)


def fit_seasonal_indices(
    series: np.ndarray, period: int, significance_level: float = SIGNIFICANCE_LEVEL
) -> SeasonalFit:
    """Estimate the seasonal indices by classical decomposition, and test them by one-way ANOVA.

    The test is on values that are prewhitened by AR(1), as the autocorrelated residuals of a
    random walk would inflate F. Significant indices are shrunk by the James–Stein factor 1 - 1/F.
    """
    phases = np.arange(series.shape[-1]) % period
    # Without its linear trend, the series has no trend bias in the moving average at its ends.
    slope = compute_observed_mean(series - shift_series(series, period)) / period
    magnitude = np.nansum(series**2, axis=-1)
    series = series - slope * np.arange(series.shape[-1])
    series -= compute_observed_mean(series)
    # The second pass removes the seasonal bias that gaps and ends give the moving average.
    indices = np.zeros((*series.shape[:-1], period))
    for _ in range(2):
        seasonal = indices[..., phases]
        detrended = _subtract_moving_average(series - seasonal, period) + seasonal
        indices = _compute_phase_means(detrended, period)
        indices -= indices.mean(axis=-1, keepdims=True)
    autocorrelation = estimate_autocorrelation(detrended).clip(0)
    previous = shift_series(detrended, 1)
    whitened = detrended - autocorrelation * np.where(np.isnan(previous), detrended, previous)
    phase_counts = (~np.isnan(split_cycles(series, period))).sum(axis=-2)
    count, phase_count = phase_counts.sum(axis=-1), (phase_counts > 0).sum(axis=-1)
    between_dof, within_dof = np.maximum(phase_count - 1, 1), np.maximum(count - phase_count - 2, 1)

    def compute_f_statistic(values: np.ndarray) -> np.ndarray:
        residuals = values - _compute_phase_means(values, period)[..., phases]
        total = np.nansum((values - compute_observed_mean(values)) ** 2, axis=-1)
        within = np.nansum(residuals**2, axis=-1) + RELATIVE_TOLERANCE**2 * magnitude
        return divide_or_zero((total - within).clip(0) * within_dof, within * between_dof)

    is_testable = (count >= MIN_CYCLE_COUNT * phase_count) & (phase_count > 1)
    p_values = np.where(
        is_testable, fdtrc(between_dof, within_dof, compute_f_statistic(whitened)), 1
    )
    shrinkage = (p_values < significance_level) * (1 - 1 / compute_f_statistic(detrended).clip(1))
    return SeasonalFit(indices * shrinkage[..., None], p_values)


def select_seasonal_periods(series: np.ndarray, candidates: Sequence[int]) -> list[int]:
    """Return the `candidates` that are significant in at least half of the subjects.

    `series` is (subject_count, column_count, period_count). Each candidate is tested after the
    selected ones are removed, so a multiple of a seasonal period needs a pattern of its own.
    """
    selected, length = [], series.shape[-1]
    for period in candidates:
        if length < MIN_CYCLE_COUNT * period:
            continue
        level = SIGNIFICANCE_LEVEL / len(candidates) / series.shape[1]  # Bonferroni correction
        fit = fit_seasonal_indices(series, period, level)
        if (fit.p_values.min(axis=1) < level).mean() >= 0.5:
            selected.append(period)
            series = series - fit.tile_indices(length)
    return selected


def detect_seasonal_period(
    values: np.ndarray,
    period_indices: np.ndarray,
    subject_indices: np.ndarray,
    candidates: Sequence[int],
) -> int | None:
    """Return the longest significant seasonal period among `candidates`, or None.

    Parameters
    ----------
    values : ndarray of shape (row_count,) or (row_count, bound_count)
        Observations in any order. Rows that are not finite are ignored.
    period_indices : ndarray of shape (row_count,)
        Integer period of each row. Only differences within a subject are used.
    subject_indices : ndarray of shape (row_count,)
        Subject code of each row.
    candidates : sequence of int
        Ascending seasonal periods, from `list_candidate_periods`.
    """
    values = values[:, None] if values.ndim == 1 else values
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(rows) or not len(candidates):
        return None
    rows = rows[np.lexsort((period_indices[rows], subject_indices[rows]))]
    subjects = np.unique(subject_indices[rows], return_inverse=True)[1]
    scaled = values[rows] / (np.abs(values[rows]).max() or 1)  # prevents overflow in the squares
    series = stack_series(
        scaled, period_indices[rows], subjects, get_max_history_length(candidates)
    )
    return max(select_seasonal_periods(series, candidates), default=None)
