"""Point forecasts, by exponential smoothing and ridge regression of the adjusted series.

Arrays start with the axes (subject, bound) and end with the time. doc/method.md has the steps.
"""

from collections.abc import Sequence

import numpy as np

from ..progress import iter_with_progress
from .decomposition import SeasonalCycles, estimate_drift, fit_seasonal_component
from .seasonality import MIN_CYCLE_COUNT
from .series import (
    RELATIVE_TOLERANCE,
    compute_observed_mean,
    compute_observed_quantile,
    divide_or_zero,
    fill_forward,
    fill_zeros,
    shift_series,
    smooth_exponentially,
    split_cycles,
)

_SMOOTHING_FACTORS = (0.99, 0.75, 0.5, 0.3, 0.15, 0.06, 0.02, 0.004)
# Indices into `_SMOOTHING_FACTORS`: the features are these levels less the reference level.
_FEATURE_LEVELS, _REFERENCE_LEVEL = [0, 2, 4, 6], 3
_SEASONAL_SMOOTHING_FACTORS = (0.5, 0.1)
# The weight of a training origin halves over this fraction of the history.
_HALF_LIFE_FRACTION = 0.5
# Caps the likelihood's exponent, so that smoothing factors with near-equal errors are averaged.
_MAX_LIKELIHOOD_EXPONENT = 200
# For each step, in units of the squared mean absolute residual.
_RIDGE_PENALTY = 8
_HUBER_ITERATION_COUNT = 2
# About the chi-squared statistic that the regression reaches on noise, at step 1.
_NULL_STATISTIC = 6
# Outliers are clipped at this multiple of a robust spread.
_OUTLIER_FACTOR = 4


def mask_outliers(series: np.ndarray, periods: Sequence[int]) -> np.ndarray:
    """Replace by NaN the values far outside the central 90%, such as a misplaced decimal point.

    A value stays if the one a seasonal period earlier or later is as far out.
    """
    low, high = (compute_observed_quantile(series, level) for level in (0.05, 0.95))
    margin = np.where(high > low, _OUTLIER_FACTOR * (high - low), np.inf)
    is_extreme = (series < low - margin) | (series > high + margin)
    is_outlier = is_extreme.copy()
    for period in periods:
        is_outlier[..., period:] &= ~is_extreme[..., :-period]
        is_outlier[..., :-period] &= ~is_extreme[..., period:]
    return np.where(is_outlier, np.nan, series)


def compute_absolute_changes(series: np.ndarray) -> np.ndarray:
    """Return each value's distance from the previous observation."""
    return np.abs(series - shift_series(fill_forward(series), 1))


def _clip_spikes(series: np.ndarray, train_length: int) -> np.ndarray:
    """Clip values around the running median of three. A level shift passes one period later."""
    changes = compute_absolute_changes(series[..., :train_length])
    margin = _OUTLIER_FACTOR * compute_observed_quantile(changes, 0.9)
    filled = fill_forward(series)
    first, second = shift_series(filled, 1), shift_series(filled, 2)
    median = filled.clip(np.minimum(first, second), np.maximum(first, second))
    is_clipped = (margin > RELATIVE_TOLERANCE) & ~np.isnan(median)
    return np.where(is_clipped, series.clip(median - margin, median + margin), series)


def _build_level_features(levels: np.ndarray) -> np.ndarray:
    """Return differences between the smoothed levels, first of the same bound, then the other."""
    selected = np.concatenate([levels[:, :, _FEATURE_LEVELS], shift_series(levels[:, :, :1], 1)], 2)
    features = fill_zeros(selected - levels[:, :, [_REFERENCE_LEVEL]])
    return features if levels.shape[1] == 1 else np.concatenate([features, features[:, ::-1]], 2)


def _smooth_seasonal_deviations(series: np.ndarray, period: int) -> np.ndarray:
    """Return the recent deviations from the level in each period's phase, one row per factor.

    They track a seasonal pattern that has moved away from the fixed indices.
    """
    deviations = series - smooth_exponentially(series, 1 / period)
    by_phase = split_cycles(deviations, period).swapaxes(-1, -2)
    smoothed = [smooth_exponentially(by_phase, factor) for factor in _SEASONAL_SMOOTHING_FACTORS]
    by_time = np.stack(smoothed, axis=2).swapaxes(-1, -2)
    return by_time.reshape(*by_time.shape[:3], -1)[..., : series.shape[-1]]


def _average_levels(
    levels: np.ndarray, target: np.ndarray, recency: np.ndarray, step: int, loss_power: int
) -> np.ndarray:
    """Average the smoothed levels, weighted by their likelihood as forecasts of `target`."""
    errors = np.abs(fill_zeros(target[:, :, None] - levels[..., : len(recency)]))
    losses = (errors**loss_power @ recency) ** (1 / loss_power) + RELATIVE_TOLERANCE
    # The errors of overlapping origins are correlated, so later steps have less evidence.
    exponent = (~np.isnan(target)).sum(axis=-1, keepdims=True) / np.sqrt(step)
    relative_losses = losses.min(axis=-1, keepdims=True) / losses
    weights = relative_losses ** np.minimum(exponent, _MAX_LIKELIHOOD_EXPONENT)
    weights /= weights.sum(axis=-1, keepdims=True)
    return (weights[:, :, None] @ levels)[:, :, 0]


def _predict_residuals(
    features: np.ndarray, residuals: np.ndarray, recency: np.ndarray, step: int, is_robust: bool
) -> np.ndarray:
    """Fit a ridge regression to the training `residuals`, and predict them at every origin.

    If `is_robust`, it minimizes the Huber loss. The prediction is shrunk by a James–Stein factor.
    """
    train, is_observed = features[..., : len(recency)], ~np.isnan(residuals)
    count = np.maximum(is_observed.sum(axis=-1, keepdims=True), 1)
    errors = residuals = fill_zeros(residuals)
    for _ in range(_HUBER_ITERATION_COUNT if is_robust else 1):
        scale = (np.abs(errors) * is_observed).sum(axis=-1, keepdims=True) / count
        scale += RELATIVE_TOLERANCE
        weights = is_observed * recency
        if is_robust:
            weights *= scale / np.maximum(np.abs(errors), scale)
        weighted = train * weights[:, :, None]
        gram = weighted @ train.swapaxes(-1, -2)
        # The second term keeps the matrix regular if the residuals are 0.
        trace = np.trace(gram, axis1=-2, axis2=-1)[..., None]
        penalty = _RIDGE_PENALTY * step * scale**2 + RELATIVE_TOLERANCE * trace
        gram += penalty[..., None] * np.eye(gram.shape[-1])
        coefficients = np.linalg.solve(gram, weighted @ residuals[..., None])
        predicted = (coefficients.swapaxes(-1, -2) @ features)[:, :, 0]
        errors = residuals - predicted[..., : len(recency)]
    total, unexplained = ((weights * x**2).sum(axis=-1, keepdims=True) for x in (residuals, errors))
    explained = total - unexplained
    expected = _NULL_STATISTIC * np.sqrt(step) * unexplained / count
    return predicted * divide_or_zero((explained - expected).clip(0), explained)


def _predict_adjusted(
    series: np.ndarray, train_length: int, horizon: int, periods: Sequence[int], is_robust: bool
) -> np.ndarray:
    """Like `predict_from_origins`, for a series that has no season and no drift left."""
    levels = np.stack([smooth_exponentially(series, factor) for factor in _SMOOTHING_FACTORS], 2)
    deviations = {
        period: fill_zeros(_smooth_seasonal_deviations(series, period))
        for period in periods
        if train_length >= MIN_CYCLE_COUNT * period
    }
    intercept = np.ones_like(levels[:, :, :1])
    shared_features = [intercept, _build_level_features(levels), *deviations.values()]
    recency = 0.5 ** (np.arange(train_length)[::-1] / (_HALF_LIFE_FRACTION * train_length))
    train, forecasts = series[..., :train_length], []
    for step in iter_with_progress(range(1, horizon + 1)):
        target = np.where(np.isnan(train), np.nan, shift_series(train, -step))
        level = _average_levels(levels, target, recency, step, 1 if is_robust else 2)
        # The latest deviations in the phase of the target.
        lagged = [fill_zeros(shift_series(x, -step % period)) for period, x in deviations.items()]
        features = np.concatenate([*shared_features, *lagged], axis=2)
        residuals = target - level[..., :train_length]
        forecast = level + _predict_residuals(features, residuals, recency, step, is_robust)
        forecasts.append(forecast[..., train_length - 1 :].copy())
    return np.stack(forecasts, axis=2)


def predict_from_origins(
    series: np.ndarray, train_length: int, horizon: int, cycles: SeasonalCycles, *, is_robust: bool
) -> np.ndarray:
    """Forecast from the last training period and from each later one.

    Parameters
    ----------
    series : ndarray of shape (subject_count, bound_count, period_count)
        Transformed values with a magnitude of about 1. A forecast uses none after its origin.
    train_length : int
        All parameters are estimated from this many initial periods.
    horizon : int
        Number of steps.
    cycles : SeasonalCycles
        The seasons to test for.
    is_robust : bool
        Whether to discount outliers. Otherwise the forecast is of the mean, as sparse counts need.

    Returns
    -------
    ndarray of shape (subject_count, bound_count, horizon, period_count - train_length + 1)
    """
    length, train = series.shape[-1], series[..., :train_length]
    if is_robust:
        train = mask_outliers(train, cycles.periods)
    seasonal, _ = fit_seasonal_component(train, cycles, length + horizon)
    drift = estimate_drift(train - seasonal[..., :train_length])
    deterministic = seasonal + drift * np.arange(length + horizon)
    adjusted = series - deterministic[..., :length]
    if is_robust:
        adjusted = _clip_spikes(adjusted, train_length)
    scale = compute_observed_mean(compute_absolute_changes(adjusted[..., :train_length]))
    scale = np.where(scale > RELATIVE_TOLERANCE, scale, 1)
    forecasts = _predict_adjusted(
        adjusted / scale, train_length, horizon, cycles.periods, is_robust
    )
    targets = np.add.outer(np.arange(1, horizon + 1), np.arange(train_length - 1, length))
    return forecasts * scale[..., None] + deterministic[..., targets]
