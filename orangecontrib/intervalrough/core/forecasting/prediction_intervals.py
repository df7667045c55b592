"""Conformal prediction intervals for each step, from rolling-origin errors."""

import numpy as np
from scipy.special import stdtrit

from .model import compute_absolute_changes
from .seasonality import estimate_autocorrelation
from .series import (
    RELATIVE_TOLERANCE,
    compute_observed_mean,
    compute_observed_quantile,
    smooth_exponentially,
)

MIN_ERROR_COUNT = 3
_MIN_RELIABLE_COUNT = 15
_VOLATILITY_SMOOTHING_FACTOR = 0.05
# The weight of the long-run mean change in the volatility, beside 1 for the recent mean change.
_LONG_RUN_WEIGHT = 0.5
# One change counts as at most this multiple of their 90% quantile.
_MAX_RELATIVE_CHANGE = 3
_MAX_AUTOCORRELATION = 0.9


def estimate_volatility(adjusted: np.ndarray) -> np.ndarray:
    """Return the positive scale of the errors at each origin of a seasonally adjusted series."""
    changes = compute_absolute_changes(adjusted)
    limit = _MAX_RELATIVE_CHANGE * compute_observed_quantile(changes, 0.9)
    changes = np.minimum(changes, np.where(limit > RELATIVE_TOLERANCE, limit, np.inf))
    recent = smooth_exponentially(changes, _VOLATILITY_SMOOTHING_FACTOR)
    return recent + _LONG_RUN_WEIGHT * compute_observed_mean(changes) + RELATIVE_TOLERANCE


def compute_nonconformity(
    actual: np.ndarray, predicted: np.ndarray, volatility: np.ndarray
) -> np.ndarray:
    """Return how far the actual range extends beyond the predicted one, in volatilities.

    The arguments have the axes (subject, bound, step, origin), and the result has no bound axis.
    """
    errors = (actual - predicted) / volatility
    return np.maximum(-errors[:, 0], errors[:, -1]).clip(0)


def compute_critical_scores(scores: np.ndarray, level: float) -> np.ndarray:
    """Return the (subject, step) score that a new one stays below with probability `level`.

    `scores` is (subject, step, origin). The conformal rank counts the effective sample size, as
    the errors of adjacent origins are correlated. A rank beyond the largest score is extrapolated
    with Student's t. A step with too few scores grows from the last one as a random walk's would.
    The result never decreases with the step, and is NaN if step 1 has too few scores.
    """
    count = (~np.isnan(scores)).sum(axis=-1, keepdims=True)
    autocorrelation = estimate_autocorrelation(scores - compute_observed_mean(scores))
    autocorrelation = autocorrelation.clip(0, _MAX_AUTOCORRELATION)
    size = np.maximum(count * (1 - autocorrelation) / (1 + autocorrelation), MIN_ERROR_COUNT)
    attainable_level = np.minimum(level, size / (size + 1))
    rank = attainable_level * (size + 1) / size * count
    quantile = compute_observed_quantile(scores, (rank - 1) / np.maximum(count - 1, 1))
    quantile *= stdtrit(size, (1 + level) / 2) / stdtrit(size, (1 + attainable_level) / 2)
    is_calibrated = count[..., 0] >= MIN_ERROR_COUNT
    steps = np.arange(1, scores.shape[1] + 1)
    last_steps = np.maximum.accumulate(np.where(is_calibrated, steps, 1), axis=1)
    critical = np.where(is_calibrated, quantile[..., 0], np.nan)
    # A step with many errors may also lower the earlier ones: it gives a monotone minorant, which
    # is averaged with the monotone majorant.
    majorant = np.fmax.accumulate(critical, axis=1)
    reliable = np.where(count[..., 0] >= _MIN_RELIABLE_COUNT, critical, majorant)
    minorant = np.fmin.accumulate(reliable[:, ::-1], axis=1)[:, ::-1]
    critical = np.fmax.accumulate((majorant + minorant) / 2, axis=1)
    return critical * np.sqrt(steps / last_steps)
