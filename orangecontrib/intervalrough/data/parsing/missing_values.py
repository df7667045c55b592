"""Detection of missing-value codes such as -999, and rejection of unitless outliers."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ...core.messages import conjugate_verb, format_count
from ..cells import ParsedCells
from .column_name_patterns import split_words
from .units import TEMPERATURE_SCALES, format_unit
from .vocabulary import SIGNED_QUANTITY_WORDS

# With more distinct unitless negative values than this, none is taken as a missing-value code.
_MAX_NEGATIVE_CODE_COUNT = 3
# A unitless value beyond the range of the values with a unit by this factor may be in another unit.
_UNITLESS_OUTLIER_FACTOR = 10
_MISSING_CODE = re.compile(r"-9+(\.9+)?|-[1-9]00+|-3276[78]|999+(\.9+)?")


def matches_missing_code_pattern(value: float) -> bool:
    """Return whether `value` is a conventional sentinel, such as -99, -200, -32768 or 9999."""
    return _MISSING_CODE.fullmatch(f"{value:.15g}") is not None


def _is_missing_code(extreme: float, values: np.ndarray) -> bool:
    """Return whether `extreme`, the minimum or maximum of `values`, is a repeated outlying code."""
    if not matches_missing_code_pattern(extreme) or np.count_nonzero(values == extreme) < 2:
        return False
    return _is_outlying(extreme, np.unique(values[np.isfinite(values) & (values != extreme)]))


def _is_outlying(extreme: float, others: np.ndarray) -> bool:
    """Return whether `extreme` is far from `others`, the sorted distinct other values."""
    if len(others) < 3:
        return False
    if extreme > 0:  # the threshold is higher, as 999 is a plausible price
        return bool(extreme - others[-1] > 10 * np.ptp(others))
    distance = others[0] - extreme
    # Among non-negative values, a distance that is large relative to the first decile suffices.
    is_below_first_decile = (
        others[0] >= 0
        and len(others) >= 20
        and distance > 3 * (others[len(others) // 10] - others[0])
    )
    return bool(distance > 2 * np.ptp(others) or is_below_first_decile)


def _detect_repeated_codes(cells: ParsedCells) -> tuple[float, ...]:
    """Remove the minimum, and then the maximum, for as long as it is a code; return the codes."""
    codes = []
    values = cells.lo if cells.lo is cells.hi else np.r_[cells.lo, cells.hi]
    for ufunc in np.fmin, np.fmax:
        candidates = values[np.isfinite(values)] if cells.range_count else values
        while _is_missing_code(code := float(ufunc.reduce(candidates, initial=np.nan)), candidates):
            codes.append(code)
            values = candidates = candidates[candidates != code]
    return tuple(codes)


def _find_unitless_negatives(cells: ParsedCells) -> np.ndarray:
    """Return the (row_count,) mask of cells such as -1 among non-negative values with a unit."""
    has_reference_values = (
        cells.units or cells.notation.magnitudes or cells.notation.typical is not None
    )
    if (
        cells.is_unitless is not None
        and has_reference_values
        and cells.notation.unit not in TEMPERATURE_SCALES
    ):
        is_negative = (cells.lo < 0) & np.isfinite(cells.lo)
        if not (is_negative & ~(cells.is_unitless & (cells.lo == cells.hi))).any():
            return is_negative
    return np.zeros(len(cells.lo), dtype=bool)


def _reject_cells(cells: ParsedCells, mask: np.ndarray, cause: str) -> ParsedCells:
    """Mark the cells in `mask` as unreadable, and record `cause` for them."""
    if not mask.any():
        return cells
    return replace(
        cells,
        lo=np.where(mask, np.nan, cells.lo),
        hi=np.where(mask, np.nan, cells.hi),
        is_unreadable=cells.is_unreadable | mask,
        rejection_masks={**cells.rejection_masks, cause: mask},
    )


def detect_missing_codes(cells: ParsedCells) -> tuple[float, ...]:
    """Return the codes that are evident from one column alone."""
    codes = () if cells.notation.dates or cells.notation.times else _detect_repeated_codes(cells)
    negative_codes = np.unique(cells.lo[_find_unitless_negatives(cells)])
    if len(negative_codes) > _MAX_NEGATIVE_CODE_COUNT:
        return codes
    return tuple(dict.fromkeys([*codes, *negative_codes.tolist()]))


def _find_impossible_extremes(
    cells: ParsedCells, known_codes: Collection[float], header: str
) -> list[float]:
    """Return the minimum and the maximum, if they are impossible as values of the column.

    That is a conventional sentinel far from the other values, or the only negative value of an
    unsigned quantity. -1 is possible in a column that has 0.
    """
    if cells.notation.dates or cells.notation.times:
        return []
    values = cells.lo if cells.lo is cells.hi else np.r_[cells.lo, cells.hi]
    is_valid = np.isfinite(values)
    for code in known_codes:
        is_valid &= values != code
    if not len(values := values[is_valid]):
        return []
    is_signed = cells.notation.unit in TEMPERATURE_SCALES or not SIGNED_QUANTITY_WORDS.isdisjoint(
        split_words(header)
    )
    extremes = []
    for extreme in float(values.min()), float(values.max()):
        is_sentinel = matches_missing_code_pattern(extreme)
        is_only_negative = extreme < 0 and not (values[values < 0] != extreme).any()
        if not (is_sentinel or is_only_negative):
            continue
        others = np.unique(values[values != extreme])
        has_wrong_sign = (
            is_only_negative and not is_signed and len(others) >= 3 and others[0] - extreme > 1
        )
        if has_wrong_sign or (is_sentinel and _is_outlying(extreme, others)):
            extremes.append(extreme)
    return extremes


def replace_missing_codes(
    cells: ParsedCells, header: str = "", get_table_codes: Callable[[], Collection[float]] = tuple
) -> ParsedCells:
    """Replace codes such as -999 with NaN, and store detected codes in the notation.

    `get_table_codes` returns the codes of the other columns, which apply where they are impossible
    as values. It scans the table, so it is called only for a column that has such a value.
    """
    notation = cells.notation
    if notation.codes is None:
        codes = detect_missing_codes(cells)
        extremes = _find_impossible_extremes(cells, codes, header)
        codes += tuple(extreme for extreme in extremes if extreme in get_table_codes())
        notation = replace(notation, codes=codes)
    cells = replace(cells, notation=notation)
    for code in notation.codes or ():
        has_code = (cells.lo == code) | (cells.hi == code)
        if has_code.any():
            cause = f"with the missing code {code:.15g}"
            cells = replace(
                cells,
                lo=np.where(has_code, np.nan, cells.lo),
                hi=np.where(has_code, np.nan, cells.hi),
                is_unreadable=cells.is_unreadable & ~has_code,
                rejection_masks={**cells.rejection_masks, cause: has_code},
            )
    is_negative = _find_unitless_negatives(cells)
    return _reject_cells(cells, is_negative, "with a negative code among amounts")


def reject_unitless_outliers(cells: ParsedCells) -> ParsedCells:
    """Reject the unitless cells that are too far from the others to be in the assumed unit.

    In a column with ``1-2 g``, ``3-4`` is in grams, but ``100-200`` may be in milligrams.
    """
    if cells.is_unitless is None or not cells.assumed_unit:
        return cells
    unit = format_unit(cells.assumed_unit)
    absolute_values = np.abs(np.where(np.isinf(cells.hi), cells.lo, cells.hi))
    is_nonzero = np.isfinite(absolute_values) & (absolute_values > 0)
    is_unitless = cells.is_unitless & is_nonzero
    references = absolute_values[~cells.is_unitless & is_nonzero]
    if cells.notation.typical:
        references = np.append(references, cells.notation.typical)
    min_value, max_value = (references.min(), references.max()) if len(references) else (0, np.inf)
    is_outlier = is_unitless & (
        (absolute_values < min_value / _UNITLESS_OUTLIER_FACTOR)
        | (absolute_values > max_value * _UNITLESS_OUTLIER_FACTOR)
    )
    cells = _reject_cells(cells, is_outlier, f"with no unit, and far from those in {unit}")
    if not (accepted_count := int((is_unitless & ~is_outlier).sum())):
        return cells
    subject, verb = format_count(accepted_count, "cell"), conjugate_verb("were", accepted_count)
    return replace(cells, info_message=f"{subject} with no unit {verb} read as {unit}.")
