"""The Box–Cox transform of each subject's series, and the limits on its forecasts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, inv_boxcox

from .decomposition import SeasonalCycles, fit_seasonal_component
from .model import mask_outliers
from .series import RELATIVE_TOLERANCE, compute_observed_mean

_POWERS = np.array([1, 0.5, 0])
# In log-likelihood. The square root is the compromise, which a short history cannot reject.
_POWER_PENALTIES = np.array([2, 0, 2])
# A positive series is forecast down to this fraction of its minimum.
_MIN_VALUE_FRACTION = 0.1
# Keeps the inverse of a logarithm finite: no forecast exceeds this multiple of the maximum.
_MAX_VALUE_FACTOR = 1000


@dataclass(frozen=True, eq=False)
class PowerTransform:
    """Division by the largest magnitude, then a Box–Cox transform. Fields are (subject_count,)."""

    scale: np.ndarray
    power: np.ndarray
    floor: np.ndarray
    ceiling: float

    @classmethod
    def fit(cls, series: np.ndarray, cycles: SeasonalCycles, ceiling: float) -> "PowerTransform":
        """Select the power by the Laplace likelihood of the seasonally adjusted changes.

        `series` is (subject_count, bound_count, period_count). The power is 1 for a subject that
        has a value of 0 or less.
        """
        minimum, scale = np.nanmin(series, axis=(1, 2)), np.nanmax(np.abs(series), axis=(1, 2))
        scale[scale == 0] = 1
        power, is_positive = np.ones(len(series)), minimum / scale > 0
        if is_positive.any():
            positive = series[is_positive] / scale[is_positive, None, None]
            positive = mask_outliers(positive, cycles.periods)
            losses = [_compute_power_loss(positive, candidate, cycles) for candidate in _POWERS]
            power[is_positive] = _POWERS[(np.transpose(losses) + _POWER_PENALTIES).argmin(axis=1)]
        floor = np.where(minimum >= 0, _MIN_VALUE_FRACTION * minimum, -np.inf)
        return cls(scale, power, floor, ceiling)

    def _broadcast_fields(self, values: np.ndarray) -> list[np.ndarray]:
        shape = (-1, *[1] * (values.ndim - 1))
        return [field.reshape(shape) for field in (self.scale, self.power, self.floor)]

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Transform an array whose first axis is the subject."""
        scale, power, _ = self._broadcast_fields(values)
        return np.where(power == 1, values / scale, boxcox(values / scale, power))

    def inverse_transform(self, values: np.ndarray) -> np.ndarray:
        """Return values on the original scale, between `floor` and `ceiling`."""
        scale, power, floor = self._broadcast_fields(values)
        # The inverse is NaN below the transform of 0.
        scaled = np.where(power == 1, values, np.fmax(inv_boxcox(values, power), 0))
        restored = scale * scaled.clip(-_MAX_VALUE_FACTOR, _MAX_VALUE_FACTOR)
        return np.where(np.isnan(values), np.nan, restored.clip(floor, self.ceiling))


def _compute_power_loss(series: np.ndarray, power: float, cycles: SeasonalCycles) -> np.ndarray:
    """Return each subject's negative log-likelihood, up to a constant."""
    transformed = boxcox(series, power)
    seasonal, _ = fit_seasonal_component(transformed, cycles, series.shape[-1])
    changes = np.diff(transformed - seasonal, axis=-1)
    spread = compute_observed_mean(np.abs(changes - compute_observed_mean(changes)))
    log_jacobian = (power - 1) * compute_observed_mean(np.log(series))
    count = (~np.isnan(changes)).sum(axis=-1, keepdims=True)
    return (count * (np.log(spread + RELATIVE_TOLERANCE) - log_jacobian)).sum(axis=(1, 2))
