"""Extremes of a column that are robust to a few gross outliers, such as typing errors."""

import numpy as np

# An outlier lies beyond the trimmed extremes by more than this multiple of the trimmed range.
_OUTLIER_RANGE_MULTIPLE = 3


def get_max_outlier_count(value_count: int) -> int:
    """Return how many values may be outliers: 1 in 200, at least 1, but 0 below 20 values."""
    return max(value_count // 200, int(value_count >= 20))


def find_inlier_extremes(lo: np.ndarray, hi: np.ndarray) -> tuple[float, float]:
    """Return the minimum of `lo` and the maximum of `hi`, ignoring outliers and missing values.

    Both arrays have shape (row_count,). The result is NaN if all values are missing.
    """
    lo, hi = np.sort(lo[~np.isnan(lo)]), np.sort(hi[~np.isnan(hi)])
    if not len(lo):
        return np.nan, np.nan
    trim_count = get_max_outlier_count(len(lo))
    trimmed_min, trimmed_max = lo[trim_count], hi[-1 - trim_count]
    with np.errstate(over="ignore"):
        margin = (
            _OUTLIER_RANGE_MULTIPLE * (trimmed_max - trimmed_min)
            if trimmed_max > trimmed_min
            else np.inf
        )
        return (
            lo[lo.searchsorted(trimmed_min - margin)],
            hi[hi.searchsorted(trimmed_max + margin, "right") - 1],
        )
