"""Min-max normalization of plot coordinates, because Qt cannot draw at extreme magnitudes."""

from dataclasses import dataclass

import numpy as np

# Positive values with a larger max / min ratio would cluster at one end of a linear axis.
_MAX_LINEAR_RATIO = 100
# Few enough that labels as wide as "1,000,000" do not overlap.
_DEFAULT_MAX_TICK_COUNT = 4


@dataclass(frozen=True)
class AxisNormalizer:
    """A linear or logarithmic map from [`min_value`, `max_value`] to [0, 1]."""

    min_value: float
    max_value: float
    is_logarithmic: bool = False

    @classmethod
    def from_values(cls, values: np.ndarray) -> "AxisNormalizer":
        """Return a normalizer that spans `values`, with a margin if they are all equal."""
        lo, hi = float(values.min()), float(values.max())
        if lo == hi:
            margin = abs(lo) / 2 or 1
            return cls(lo - margin, hi + margin)
        return cls(lo, hi, is_logarithmic=0 < lo < hi / _MAX_LINEAR_RATIO)

    def transform(self, values: np.ndarray | float) -> np.ndarray:
        """Return the normalized coordinates of `values`, in the same shape."""
        if self.is_logarithmic:
            lo, hi = np.log([self.min_value, self.max_value])
            return np.asarray((np.log(values) - lo) / (hi - lo))
        return (np.asarray(values) - self.min_value) / (self.max_value - self.min_value)

    def compute_tick_values(self, max_tick_count: int = _DEFAULT_MAX_TICK_COUNT) -> list[float]:
        """Return round tick values in data units.

        A linear axis can have one tick more than `max_tick_count`, if both limits are ticks.
        """
        if self.is_logarithmic:
            exponents = np.arange(
                np.ceil(np.log10(self.min_value)), np.floor(np.log10(self.max_value)) + 1
            )
            stride = int(np.ceil(len(exponents) / max_tick_count))
            return (10.0 ** exponents[::stride]).tolist()
        min_step = (self.max_value - self.min_value) / max_tick_count
        power = 10.0 ** np.floor(np.log10(min_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)
        multiples = np.arange(np.ceil(self.min_value / step), np.floor(self.max_value / step) + 1)
        return (multiples * step + 0.0).tolist()  # adding 0.0 turns -0.0 into 0.0
