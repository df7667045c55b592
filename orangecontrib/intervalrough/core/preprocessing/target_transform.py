"""The shifted-log transform of a regression target, and the limits on its predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..prediction import RegressionPrediction
from .scalers import MAX_SCALED_VALUE

# If the target has one sign, a trend may be extrapolated down to this fraction of its minimum
# magnitude.
_MIN_MAGNITUDE_FRACTION = 0.1
# An extreme is a hard limit (a score of 100, five stars) if the ties at it reach both of these.
_MIN_SATURATED_ROW_COUNT = 5
_MIN_SATURATED_FRACTION = 0.03
# A predicted interval is at least as wide as this quantile of the training widths.
_MIN_WIDTH_QUANTILE = 0.02


@dataclass(frozen=True)
class ShiftedLogTransform:
    """A logarithmic map from [min_value, max_value] to [0, 1], with linear extrapolation.

    With u = (x - min_value) / (max_value - min_value) and c = `log_strength`, it is
    log(1 + c u) / log(1 + c). The shift by `min_value` makes it invariant to the unit of
    measurement. The fields are scalars, or (attribute_count, 1) arrays for the rows of a matrix.
    """

    min_value: Any
    max_value: Any
    log_strength: Any
    """0 is linear, and c equals the logarithm of values that span a factor of 1 + c."""

    @classmethod
    def fit(cls, values: np.ndarray, min_value: Any, max_value: Any) -> "ShiftedLogTransform":
        """Return the transform that maps the median to 0.5; linear if the median is not below it.

        Ties at `min_value`, such as days without rain, are excluded from the median.
        """
        row_count = np.size(min_value)
        normalized = cls(min_value, max_value, 0.0)(values).reshape(
            row_count, -1 if row_count else 0
        )
        positive_rows = [row[row > 1e-9] for row in normalized]
        medians = np.array([np.median(row) if len(row) else 0.5 for row in positive_rows])
        medians = medians.clip(1e-3, 0.5)
        log_strength = ((1 - 2 * medians) / medians**2).round(6).reshape(np.shape(min_value))
        return cls(min_value, max_value, log_strength)

    @property
    def _half_range(self) -> Any:
        """Half of the range, because the full range may overflow; infinite if it is 0."""
        half_range = self.max_value / 2 - self.min_value / 2
        return np.where(half_range > 0, half_range, np.inf)

    def _compute_log_parameters(self) -> tuple[Any, Any]:
        """Return a positive c, and the normalizer log(1 + c)."""
        strength = np.maximum(self.log_strength, 1e-20)
        return strength, np.log1p(strength)

    def __call__(self, values: np.ndarray, *, extend_log: bool = False) -> np.ndarray:
        """Transform `values`. With `extend_log`, the logarithm also applies above `max_value`."""
        with np.errstate(over="ignore"):
            normalized = ((values / 2 - self.min_value / 2) / self._half_range).clip(
                -MAX_SCALED_VALUE, MAX_SCALED_VALUE
            )
        if not np.any(self.log_strength):
            return normalized
        strength, normalizer = self._compute_log_parameters()
        clipped = normalized.clip(0, np.inf if extend_log else 1)
        extrapolation = (normalized - clipped) * strength / (1 + strength * clipped)
        return (np.log1p(strength * clipped) + extrapolation) / normalizer

    def inverse_transform(self, transformed: np.ndarray) -> np.ndarray:
        """Map `transformed` values back to the original scale."""
        strength, normalizer = self._compute_log_parameters()
        clipped = transformed.clip(0, 1)
        exponential = np.expm1(clipped * normalizer)
        extrapolation = (transformed - clipped) * normalizer * (1 + exponential)
        normalized = (exponential + extrapolation) / strength
        return 2 * (self.min_value / 2 + normalized * (self.max_value / 2 - self.min_value / 2))


@dataclass(frozen=True)
class TargetTransform:
    """The scale on which a regressor is fitted, and limits on its predictions in original units."""

    log_transform: ShiftedLogTransform
    floor: float = -np.inf
    ceiling: float = np.inf
    min_width: float = 0.0

    @classmethod
    def fit(cls, values: np.ndarray, log_strength: float) -> "TargetTransform":
        """Estimate the range and limits from (row_count, 1) numbers or (row_count, 2) bounds."""
        min_value, max_value = float(values.min()), float(values.max())
        floor = _MIN_MAGNITUDE_FRACTION * min_value if min_value >= 0 else -np.inf
        ceiling = _MIN_MAGNITUDE_FRACTION * max_value if max_value <= 0 else np.inf
        min_tie_count = max(_MIN_SATURATED_ROW_COUNT, _MIN_SATURATED_FRACTION * len(values))
        return cls(
            ShiftedLogTransform(min_value, max_value, log_strength),
            floor=min_value if (values[:, 0] == min_value).sum() >= min_tie_count else floor,
            ceiling=max_value if (values[:, -1] == max_value).sum() >= min_tie_count else ceiling,
            min_width=float(np.quantile(values[:, -1] - values[:, 0], _MIN_WIDTH_QUANTILE)),
        )

    def clip_bounds(self, lo: np.ndarray, hi: np.ndarray) -> RegressionPrediction:
        """Widen the (row_count,) bounds to `min_width`, and clip them to `floor` and `ceiling`."""
        centers = lo / 2 + hi / 2
        lo = np.minimum(lo, centers - self.min_width / 2)
        hi = np.maximum(hi, centers + self.min_width / 2)
        return RegressionPrediction(
            lo.clip(self.floor, self.ceiling - self.min_width),
            hi.clip(self.floor + self.min_width, self.ceiling),
        )
