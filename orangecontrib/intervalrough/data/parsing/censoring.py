"""Censored bounds: interpretation of blank bounds, and imputation of finite ones.

A cell such as ``<18`` or ``65+`` is censored (an "open end" in the user docs). It is parsed with an
infinite bound, which is then imputed from the widths of nearby ranges.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.preprocessing.sampling import sample_systematically
from ...core.preprocessing.scalers import round_significant
from ..cells import (
    LEFT_CENSORED,
    RIGHT_CENSORED,
    STRICT_BOUND,
    BlankBoundPolicy,
    Notation,
    ParsedCells,
)
from .column_name_patterns import split_words
from .vocabulary import CENSORED_COLUMN_WORDS

# Only medians and means are needed, so a sample of the rows suffices.
_MAX_SAMPLE_SIZE = 2000
# The median of five widths is robust to two outliers.
_MIN_WINDOW_SIZE = 5
# Enough interpolation knots to follow a width that grows with the center.
_MAX_WINDOW_COUNT = 20
# A data sheet leaves many upper bounds blank; a few blank ones are failed measurements.
_MIN_POINT_VALUE_FRACTION = 0.2


def _infer_blank_bound_policy(
    cells: ParsedCells, is_lower_blank: np.ndarray, column_names: Sequence[str]
) -> BlankBoundPolicy:
    """Return "point" for a data sheet, and otherwise "open".

    A data sheet gives a point value as a lower bound alone, and so never as two equal bounds.
    """
    has_limit_header = any(
        word in CENSORED_COLUMN_WORDS for name in column_names for word in split_words(name)
    )
    has_equal_bounds = (cells.lo == cells.hi).any()
    if has_limit_header or cells.notation.dates or is_lower_blank.any() or has_equal_bounds:
        return "open"
    has_lower = ~np.isnan(cells.lo)
    lower_only_count = np.count_nonzero(has_lower & np.isnan(cells.hi))
    is_data_sheet = lower_only_count > max(1, _MIN_POINT_VALUE_FRACTION * has_lower.sum())
    return "point" if is_data_sheet else "open"


def resolve_blank_bounds(cells: ParsedCells, column_names: Sequence[str]) -> ParsedCells:
    """Apply the blank-bound policy to the rows in which one of two bound columns is blank."""
    is_one_sided = (np.isnan(cells.lo) != np.isnan(cells.hi)) & ~cells.is_unreadable
    for is_rejected in cells.rejection_masks.values():
        is_one_sided &= ~is_rejected
    is_lower_blank = is_one_sided & np.isnan(cells.lo)
    is_upper_blank = is_one_sided & np.isnan(cells.hi)
    policy = cells.notation.blank or _infer_blank_bound_policy(cells, is_lower_blank, column_names)
    cells = replace(
        cells,
        notation=replace(cells.notation, blank=policy),
        one_sided_count=int(is_one_sided.sum()),
    )
    if not cells.one_sided_count or policy == "missing":
        return cells
    lower_fill, upper_fill = (-np.inf, np.inf) if policy == "open" else (cells.hi, cells.lo)
    return replace(
        cells,
        lo=np.where(is_lower_blank, lower_fill, cells.lo),
        hi=np.where(is_upper_blank, upper_fill, cells.hi),
    )


def restore_censored_bounds(cells: ParsedCells, censoring_flags: np.ndarray | None) -> ParsedCells:
    """Replace the imputed bounds that the (row_count,) `censoring_flags` mark with infinities."""
    if censoring_flags is None:
        return cells
    lo = np.where((censoring_flags & LEFT_CENSORED > 0) & cells.is_observed, -np.inf, cells.lo)
    hi = np.where((censoring_flags & RIGHT_CENSORED > 0) & cells.is_observed, np.inf, cells.hi)
    return replace(cells, lo=lo, hi=hi, is_strict=censoring_flags & STRICT_BOUND > 0)


def sample_nonzero_bounds(cells: ParsedCells) -> np.ndarray:
    """Return the finite, nonzero bounds of a systematic sample of the rows, as a flat array."""
    row_indices = sample_systematically(len(cells.lo), _MAX_SAMPLE_SIZE)
    bounds = np.r_[cells.lo[row_indices], cells.hi[row_indices]]
    return bounds[np.isfinite(bounds) & (bounds != 0)]


def _fit_width_curve(cells: ParsedCells) -> tuple[tuple[float, float], ...]:
    """Return (median center, median width) for windows of the ranges sorted by center.

    Point values are excluded, as they carry no information on the width of a range.
    """
    is_range = (cells.lo < cells.hi) & np.isfinite(cells.lo) & np.isfinite(cells.hi)
    if not len(row_indices := np.flatnonzero(is_range)):
        return ()
    row_indices = row_indices[sample_systematically(len(row_indices), _MAX_SAMPLE_SIZE)]
    range_count, lo, hi = len(row_indices), cells.lo[row_indices], cells.hi[row_indices]
    centers = lo / 2 + hi / 2
    window_size = min(range_count, max(_MIN_WINDOW_SIZE, -(-range_count // _MAX_WINDOW_COUNT)))
    window_count = -(-range_count // window_size)
    window_starts = np.linspace(0, range_count - window_size, window_count).astype(int)
    windows = np.lexsort((hi, centers))[window_starts[:, None] + np.arange(window_size)]
    median_centers, median_widths = (
        np.sort(values[windows])[:, (window_size - 1) // 2].tolist()
        for values in (centers, hi - lo)
    )
    return tuple(zip(median_centers, median_widths, strict=True))


def _fit_column_statistics(cells: ParsedCells) -> Notation:
    """Return the notation with `typical`, `widths` and `span`, unless training has set them."""
    notation = cells.notation
    if notation.typical is None and len(sample := sample_nonzero_bounds(cells)):
        median = float(np.median(sample if notation.dates else np.abs(sample)))
        notation = replace(notation, typical=median)
    if notation.widths is None and cells.lo is not cells.hi:
        bounds = np.r_[cells.lo, cells.hi]
        bounds = bounds[np.isfinite(bounds)]
        span = (float(bounds.min()), float(bounds.max())) if len(bounds) else notation.span
        notation = replace(notation, widths=_fit_width_curve(cells), span=span)
    return notation


def _extrapolate_bounds(thresholds: np.ndarray, direction: int, notation: Notation) -> np.ndarray:
    """Return bounds one interpolated width below (`direction` -1) or above (1) the `thresholds`.

    A bound does not cross 0, or 100 for percentages, unless the column's values do.
    """
    min_value, max_value = notation.span
    default_threshold = min_value if direction < 0 else max_value
    thresholds = np.where(np.isfinite(thresholds), thresholds, default_threshold)
    if notation.widths:
        widths = np.interp(thresholds, *np.transpose(notation.widths))
    else:
        widths = np.zeros(len(thresholds))
    magnitudes = np.maximum(np.abs(thresholds), widths)
    bounds = round_significant(thresholds + direction * widths, magnitudes)
    bounds = np.where(widths > 0, bounds, thresholds)
    if direction < 0:
        return np.where((thresholds > 0) & (min_value >= 0), np.fmax(bounds, 0), bounds)
    if notation.unit == "%" and max_value <= 100:
        return np.where(thresholds <= 100, np.fmin(bounds, 100), bounds)
    return np.where((thresholds < 0) & (max_value <= 0), np.fmin(bounds, 0), bounds)


def impute_censored_bounds(cells: ParsedCells) -> ParsedCells:
    """Replace infinite bounds with finite ones, and fit the notation's column statistics.

    An imputed bound is recorded in `censoring_flags`, unless it is the user's floor or ceiling.
    """
    notation, lo, hi = _fit_column_statistics(cells), cells.lo, cells.hi
    if not (np.isinf(lo).any() or np.isinf(hi).any()):
        return replace(cells, notation=notation)
    floor, ceiling = notation.floor, notation.ceiling
    is_invalid = (lo == np.inf) | (hi == -np.inf)
    lo, hi = np.where(is_invalid, np.nan, [lo, hi])
    is_left_censored = (lo == -np.inf) & cells.is_observed
    is_right_censored = (hi == np.inf) & cells.is_observed

    reason, (min_value, max_value) = cells.confirmation_reason, notation.span
    is_dichotomous = is_left_censored.any() and is_right_censored.any() and min_value == max_value
    if is_dichotomous and floor is None and ceiling is None:
        reason = (
            f"Its cells are only above or below {min_value:g}. Set the limits of the open ends."
        )

    left_thresholds, right_thresholds = hi, lo
    if cells.censoring_thresholds is not None:
        left_thresholds = np.fmin(hi, cells.censoring_thresholds[0])
        right_thresholds = np.fmax(lo, cells.censoring_thresholds[1])
    flags = np.zeros(len(lo), dtype=np.int8)
    if floor is None:
        imputed_lo = _extrapolate_bounds(left_thresholds, -1, notation)
        flags[is_left_censored] |= LEFT_CENSORED
    else:
        imputed_lo = np.fmin(floor, left_thresholds)
    if ceiling is None:
        imputed_hi = _extrapolate_bounds(right_thresholds, 1, notation)
        flags[is_right_censored] |= RIGHT_CENSORED
    else:
        imputed_hi = np.fmax(ceiling, right_thresholds)
    if cells.is_strict is not None:
        flags[cells.is_strict & np.isin(flags, (LEFT_CENSORED, RIGHT_CENSORED))] |= STRICT_BOUND
    lo, hi = np.where(is_left_censored, imputed_lo, lo), np.where(is_right_censored, imputed_hi, hi)
    lo[np.isinf(lo)] = hi[np.isinf(hi)] = np.nan

    censored_count = int(np.count_nonzero(is_left_censored | is_right_censored))
    return replace(
        cells,
        lo=lo,
        hi=hi,
        is_unreadable=cells.is_unreadable | is_invalid,
        notation=replace(notation, has_open_ends=bool(censored_count)),
        confirmation_reason=reason,
        censored_count=censored_count,
        censoring_flags=flags if flags.any() else None,
    )
