"""The deterministic components of a series: its seasons and its drift."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from .seasonality import estimate_autocorrelation, fit_seasonal_indices
from .series import (
    RELATIVE_TOLERANCE,
    compute_observed_mean,
    divide_or_zero,
    fill_zeros,
    split_cycles,
)

# In a shorter history, one rise and fall of a random walk cannot be told from an annual cycle.
MIN_YEAR_COUNT = 1.5
_HARMONIC_COUNT = 3
_ANNUAL_SIGNIFICANCE_LEVEL = 0.001
# The annual harmonics are fitted to block means, whose noise is close to AR(1).
_BLOCKS_PER_YEAR = 26
# The autocorrelation of regression residuals is biased by about this times columns over rows.
_AUTOCORRELATION_BIAS = 1.5
_DRIFT_BLOCK_COUNT = 8
# The squared t statistic at which half of the slope is extrapolated.
_HALF_DRIFT_STATISTIC = 10


@dataclass(frozen=True)
class SeasonalCycles:
    """The cycles that a series may have. Each is used only where it is significant."""

    periods: Sequence[int] = ()
    """Ascending seasonal periods, each with one index for each phase."""
    year_length: float = 0
    """The number of periods in a year, which is fitted by harmonics; 0 for none."""


def _solve_least_squares(design: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and the inverse Gram matrix. Rows with a NaN target are ignored."""
    observed = np.where(np.isnan(target)[..., None], 0, design)
    gram = observed.swapaxes(-1, -2) @ observed
    inverse = np.linalg.inv(gram + RELATIVE_TOLERANCE * np.eye(design.shape[-1]))
    moments = observed.swapaxes(-1, -2) @ fill_zeros(target)[..., None]
    return (inverse @ moments)[..., 0], inverse


def _compute_block_means(series: np.ndarray, block_length: int) -> np.ndarray:
    """Return the means of consecutive blocks, the last of which ends with the series."""
    blocks = split_cycles(series[..., series.shape[-1] % block_length :], block_length)
    return np.where(np.isnan(blocks).all(axis=-1), np.nan, compute_observed_mean(blocks)[..., 0])


def fit_annual_component(train: np.ndarray, year_length: float, length: int) -> np.ndarray:
    """Return `length` periods of the annual harmonics, or zeros where they are not significant.

    The harmonics and a linear trend are fitted by Cochrane–Orcutt regression. Each harmonic is
    shrunk by the James–Stein factor of its own F statistic.
    """
    train_length = train.shape[-1]
    if not year_length or train_length < MIN_YEAR_COUNT * year_length:
        return np.zeros((*train.shape[:-1], length))
    years = np.arange(length) / year_length
    angles = 2 * np.pi * np.outer(np.arange(1, _HARMONIC_COUNT + 1), years)
    harmonics = np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(-1, length)
    columns = np.vstack([harmonics, np.ones(length), years])[:, :train_length]
    block_length = max(1, round(year_length / _BLOCKS_PER_YEAR))
    design = _compute_block_means(columns, block_length).T
    target = _compute_block_means(train, block_length)
    coefficients, _ = _solve_least_squares(design, target)
    count = (~np.isnan(target)).sum(axis=-1, keepdims=True)
    bias = _AUTOCORRELATION_BIAS * len(columns) / np.maximum(count, 1)
    autocorrelation = (estimate_autocorrelation(target - coefficients @ design.T) + bias).clip(0, 1)
    is_testable = (count + 1) * block_length >= MIN_YEAR_COUNT * year_length
    target = target[..., 1:] - autocorrelation * target[..., :-1]
    design = design[1:] - autocorrelation[..., None] * design[:-1]
    coefficients, inverse = _solve_least_squares(design, target)
    residuals = target - (design @ coefficients[..., None])[..., 0]
    count = (~np.isnan(target)).sum(axis=-1, keepdims=True)
    dof = np.maximum(count - len(columns), 1)
    variance = np.nansum(residuals**2, axis=-1, keepdims=True) / dof + RELATIVE_TOLERANCE**2
    coefficients = coefficients[..., : len(harmonics)]
    variances = variance * np.diagonal(inverse, axis1=-2, axis2=-1)[..., : len(harmonics)]
    statistics = split_cycles(divide_or_zero(coefficients**2, variances), 2).mean(axis=-1)
    p_values = _HARMONIC_COUNT * fdtrc(2, dof, statistics.max(axis=-1, keepdims=True))
    is_significant = is_testable & (p_values < _ANNUAL_SIGNIFICANCE_LEVEL)
    shrinkage = is_significant * (1 - 1 / np.maximum(statistics, 1))
    return (coefficients * shrinkage.repeat(2, axis=-1)) @ harmonics


def estimate_drift(train: np.ndarray) -> np.ndarray:
    """Return the (..., 1) slope per period, shrunk unless it is consistent through the history.

    The slopes between consecutive block means are about independent for a random walk, so their
    t statistic measures the evidence for a drift.
    """
    block_length = max(1, train.shape[-1] // _DRIFT_BLOCK_COUNT)
    slopes = np.diff(_compute_block_means(train, block_length), axis=-1) / block_length
    mean, count = compute_observed_mean(slopes), (~np.isnan(slopes)).sum(axis=-1, keepdims=True)
    error_variance = compute_observed_mean((slopes - mean) ** 2) / np.maximum(count - 1, 1)
    shrinkage = divide_or_zero(mean**2, mean**2 + _HALF_DRIFT_STATISTIC * error_variance)
    return (count > 1) * shrinkage * mean


def fit_seasonal_component(
    train: np.ndarray, cycles: SeasonalCycles, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of the significant seasons, for `length` periods from the start of `train`.

    The second array is (subject_count, cycle_count): whether each of `cycles.periods`, and then
    the year, is significant in either bound.
    """
    train_length = train.shape[-1]
    seasonal = fit_annual_component(train, cycles.year_length, length)
    is_annual, is_significant = seasonal.any(axis=(1, 2)), []
    for period in cycles.periods:
        fit = fit_seasonal_indices(train - seasonal[..., :train_length], period)
        seasonal = seasonal + fit.tile_indices(length)
        is_significant.append(fit.indices.any(axis=(1, 2)))
    return seasonal, np.column_stack([*is_significant, is_annual])
