"""Detection of gross outliers, such as 1055 among values near 1.05, for the user to review.

The statistic is Dixon's gap-to-range ratio, so the tail of a skewed column, which has no such gap,
is not reported.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from ...core.preprocessing.sampling import sample_systematically
from ..cells import LEFT_CENSORED, RIGHT_CENSORED, ParsedCells

OutlierPolicy = Literal["keep", "missing"]
CAUSE_OUTLIER = "far from all other values"

_MIN_ROW_COUNT = 6
# Up to one row in this many, and at least one, may be an outlier on each side.
_ROWS_PER_OUTLIER = 20
_MIN_GAP_RATIO = 5
# Below `_ROWS_PER_OUTLIER` rows, the range underestimates the spread.
_MIN_SMALL_SAMPLE_GAP_RATIO = 20
_SAMPLE_SIZE = 2000


def _find_upper_fence(sorted_values: np.ndarray, trim_count: int, min_ratio: float) -> float:
    """Return the value below the first large gap among the last `trim_count`, or the maximum."""
    tail = sorted_values[-1 - trim_count :]
    is_large_gap = np.diff(tail) > min_ratio * (tail[:-1] - sorted_values[trim_count])
    return float(tail[is_large_gap.argmax() if is_large_gap.any() else -1])


def may_have_gross_outliers(bounds: np.ndarray, extremes: np.ndarray) -> bool:
    """Screen (bound_count, row_count) values by a sample and `extremes`, which avoids a sort.

    `extremes` is any array that includes their minimum and maximum.
    """
    if bounds.shape[1] <= _SAMPLE_SIZE:
        return True
    sample = bounds[:, sample_systematically(bounds.shape[1], _SAMPLE_SIZE)]
    if len(sample := sample[np.isfinite(sample)]) < _MIN_ROW_COUNT:
        return True
    low, high = np.quantile(sample, [0.1, 0.9])
    return bool(np.nanmax(extremes) - np.nanmin(extremes) >= _MIN_GAP_RATIO * (high - low))


def detect_gross_outliers(bounds: np.ndarray) -> np.ndarray:
    """Return the (row_count,) mask of outliers in (bound_count, row_count) values with NaN."""
    no_outliers = np.zeros(bounds.shape[1], dtype=bool)
    if not may_have_gross_outliers(bounds, bounds):
        return no_outliers
    values = bounds[np.isfinite(bounds)]
    if (row_count := len(values) // len(bounds)) < _MIN_ROW_COUNT:
        return no_outliers
    values.sort()
    trim_count = len(bounds) * max(1, row_count // _ROWS_PER_OUTLIER)
    if np.count_nonzero(np.diff(values[trim_count:-trim_count])) < 2:
        return no_outliers  # a nearly constant or binary column has no scale
    ratio = _MIN_GAP_RATIO if row_count >= _ROWS_PER_OUTLIER else _MIN_SMALL_SAMPLE_GAP_RATIO
    lower_fence = -_find_upper_fence(-values[::-1], trim_count, ratio)
    upper_fence = _find_upper_fence(values, trim_count, ratio)
    return np.any((bounds < lower_fence) | (bounds > upper_fence), axis=0)


def apply_outlier_policy(
    cells: ParsedCells, policy: OutlierPolicy, group_codes: np.ndarray | None = None
) -> ParsedCells:
    """Record the outliers of `cells` in `is_outlier`, or reject them if `policy` is "missing".

    With (row_count,) `group_codes`, a cell is compared only with those of its group.
    """
    if cells.notation.dates or cells.notation.times:
        return cells
    bounds, flags = (
        cells.lo[None] if cells.lo is cells.hi else np.array([cells.lo, cells.hi]),
        cells.censoring_flags,
    )
    if flags is not None and len(bounds) == 2:  # an imputed bound is not in the file
        bounds = np.where(
            [flags & LEFT_CENSORED > 0, flags & RIGHT_CENSORED > 0], bounds[::-1], bounds
        )
    if group_codes is None:
        is_outlier = detect_gross_outliers(bounds)
    else:
        is_outlier, order = np.zeros(len(cells.lo), dtype=bool), group_codes.argsort(kind="stable")
        for row_indices in np.split(order, np.flatnonzero(np.diff(group_codes[order])) + 1):
            is_outlier[row_indices] = detect_gross_outliers(bounds[:, row_indices])
    if not is_outlier.any():
        return cells
    if policy == "keep":
        return replace(cells, is_outlier=is_outlier)
    lo = np.where(is_outlier, np.nan, cells.lo)
    return replace(
        cells,
        lo=lo,
        hi=lo if cells.lo is cells.hi else np.where(is_outlier, np.nan, cells.hi),
        censoring_flags=None if flags is None else flags * ~is_outlier,
        rejection_masks={**cells.rejection_masks, CAUSE_OUTLIER: is_outlier},
    )
