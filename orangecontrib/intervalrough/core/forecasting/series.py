"""Time series as dense arrays. The last axis is the time, and NaN is a missing period."""

import numpy as np
from scipy.signal import lfilter

# Differences below this fraction of a series' magnitude are rounding errors.
RELATIVE_TOLERANCE = 1e-9


def stack_series(
    values: np.ndarray, period_indices: np.ndarray, subject_indices: np.ndarray, max_length: int
) -> np.ndarray:
    """Convert long-format rows to a (subject_count, column_count, period_count) array.

    `values` is (row_count, column_count), with no NaN. The rows are sorted by subject and period,
    and `subject_indices` has every integer from 0 to its maximum. Each subject's last row is in
    the last period, and only its last `max_length` periods are kept. Of several rows in one
    period, the last is used.
    """
    is_last = np.diff(subject_indices, append=-1) != 0
    ages = period_indices[is_last][subject_indices] - period_indices
    is_kept = (ages < max_length) & (is_last | (np.diff(period_indices, append=0) != 0))
    length = int(ages[is_kept].max()) + 1
    series = np.full((int(is_last.sum()), values.shape[1], length), np.nan)
    series[subject_indices[is_kept], :, length - 1 - ages[is_kept]] = values[is_kept]
    return series


def divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the quotient where `denominator` is positive, and 0 elsewhere."""
    zeros = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    return np.divide(numerator, denominator, out=zeros, where=denominator > 0)


def fill_zeros(series: np.ndarray) -> np.ndarray:
    """Replace NaN by 0."""
    return np.where(np.isnan(series), 0.0, series)


def compute_observed_mean(series: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return the mean of the values that are not NaN, or 0 if all are. `axis` keeps length 1."""
    counts = (~np.isnan(series)).sum(axis=axis, keepdims=True)
    return fill_zeros(series).sum(axis=axis, keepdims=True) / np.maximum(counts, 1)


def fill_forward(series: np.ndarray) -> np.ndarray:
    """Replace each NaN by the last earlier value. Leading NaN stay."""
    is_missing = np.isnan(series)
    if not is_missing.any():
        return series
    indices = np.where(is_missing, 0, np.arange(series.shape[-1]))
    return np.take_along_axis(series, np.maximum.accumulate(indices, axis=-1), axis=-1)


def split_cycles(series: np.ndarray, period: int) -> np.ndarray:
    """Reshape the time axis to (cycle_count, period), padding its end with NaN."""
    *shape, length = series.shape
    padded = np.full((*shape, -(-length // period) * period), np.nan)
    padded[..., :length] = series
    return padded.reshape(*shape, -1, period)


def shift_series(series: np.ndarray, lag: int) -> np.ndarray:
    """Return at each period the value `lag` periods earlier; a negative `lag` gives later ones."""
    shifted, length = np.full(series.shape, np.nan), series.shape[-1]
    if 0 <= lag < length:
        shifted[..., lag:] = series[..., : length - lag]
    elif -length < lag < 0:
        shifted[..., :lag] = series[..., -lag:]
    return shifted


def compute_observed_quantile(series: np.ndarray, level: float | np.ndarray) -> np.ndarray:
    """Return the (..., 1) quantile of the values that are not NaN, or NaN if all are.

    `level` may differ between the series. `np.nanquantile` would loop over them in Python.
    """
    ordered = np.sort(series, axis=-1)
    last = np.maximum((~np.isnan(series)).sum(axis=-1, keepdims=True) - 1, 0)
    position = np.clip(level * last, 0, last)
    below, above = (
        np.take_along_axis(ordered, index.astype(np.intp), axis=-1)
        for index in (np.floor(position), np.ceil(position))
    )
    return below + (above - below) * (position % 1)


def smooth_exponentially(series: np.ndarray, factor: float) -> np.ndarray:
    """Return the exponentially weighted mean of the observations up to each period.

    The weights are normalized, so a gap needs no imputation and the first level is unbiased.
    """
    is_observed = ~np.isnan(series)
    weights = np.ones(series.shape[-1]) if is_observed.all() else is_observed.astype(float)
    sums, totals = (lfilter([1], [1, factor - 1], terms) for terms in (fill_zeros(series), weights))
    return fill_forward(sums / np.where(is_observed, totals, np.nan))
