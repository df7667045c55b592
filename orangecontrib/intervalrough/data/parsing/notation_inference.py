"""Locale inference for ambiguous columns: the decimal separator, and the order of day and month."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..cells import Notation, ParsedCells
from .censoring import sample_nonzero_bounds
from .columns import SourceColumns, parse_cells

# Dates are evenly spaced if steps within the tolerance of the median step make up this fraction of
# their span. The tolerance allows for months of 28 and 31 days.
_MIN_EVEN_SPAN_FRACTION = 2 / 3
_STEP_TOLERANCE = 0.12
_MIN_EVEN_STEP_COUNT = 4


def resolve_notation(
    parse: Callable[[Notation], ParsedCells], notation: Notation, table_columns: SourceColumns
) -> ParsedCells:
    """Call `parse`, and infer `Notation.european` if the cells are ambiguous.

    In new numeric data, the magnitude of the training values decides. Otherwise the evidence is,
    from strongest to weakest: the number of inverted intervals, the other columns (for new data,
    the training notation; for dates, even steps), and `ParsedCells.european_hint`.
    """
    is_fitted = notation.typical is not None
    cells = parse(notation)
    if not cells.ambiguous_text or (notation.european is not None and not is_fitted):
        return cells
    # Indexed by the value of `european`.
    candidates = [parse(replace(notation, european=european)) for european in (False, True)]
    if is_fitted and not cells.notation.dates:
        return min(candidates, key=lambda parsed: compute_magnitude_distance(parsed, notation))
    default_count, european_count = (candidate.inverted_count for candidate in candidates)
    order_evidence = None if default_count == european_count else european_count < default_count
    file_evidence = notation.european if is_fitted else table_columns.has_decimal_comma
    if cells.notation.dates and not is_fitted:
        # The decimal separator does not imply the order of day and month.
        is_default_even, is_european_even = (_has_even_steps(parsed.lo) for parsed in candidates)
        file_evidence = None if is_default_even == is_european_even else is_european_even
    has_conflict = None not in (order_evidence, file_evidence) and order_evidence != file_evidence
    for european in order_evidence, file_evidence, cells.european_hint:
        if european is not None and not has_conflict:
            return candidates[european]
    return _select_default_candidate(candidates, table_columns.separator, file_evidence)


def _has_even_steps(timestamps: np.ndarray) -> bool:
    """Return whether the distinct `timestamps` are evenly spaced, apart from a few gaps."""
    steps = np.diff(np.unique(timestamps[np.isfinite(timestamps)]))
    if len(steps) < _MIN_EVEN_STEP_COUNT:
        return False
    is_even = np.abs(steps / np.median(steps) - 1) <= _STEP_TOLERANCE
    return bool(steps[is_even].sum() >= _MIN_EVEN_SPAN_FRACTION * steps.sum())


def _select_default_candidate(
    candidates: list[ParsedCells], separator: str, file_evidence: bool | None
) -> ParsedCells:
    """Choose without conclusive evidence. Require confirmation if the choice changes any rank."""
    text, is_date = candidates[0].ambiguous_text, candidates[0].notation.dates
    european = separator == ";" if file_evidence is None else file_evidence
    cells = candidates[european]
    if separator == "," and file_evidence is None and not is_date and "," not in text:
        return cells  # in a comma-separated file, a dot is a decimal point
    cells = replace(cells, notation=replace(cells.notation, guessed=True))
    selected_value = _format_parsed_cell(text, european)
    alternative_value = _format_parsed_cell(text, not european)
    message = f"'{text}' is ambiguous: it is {selected_value} or {alternative_value}."
    default_order, european_order = (
        np.r_[candidate.lo, candidate.hi].argsort(kind="stable") for candidate in candidates
    )
    if (default_order == european_order).all():
        message += f" It was read as {selected_value}; set the notation if not."
        return replace(cells, info_message=message)
    return replace(cells, confirmation_reason=f"{message} Set the notation.")


def _format_parsed_cell(text: str, european: bool) -> str:
    cells = parse_cells(np.array([text], dtype=object), Notation(european=european))
    bounds = [bound for bound in dict.fromkeys([cells.lo[0], cells.hi[0]]) if np.isfinite(bound)]
    if cells.notation.dates:
        return " to ".join(str(np.datetime64(int(bound), "s"))[:10] for bound in bounds)
    return " to ".join(f"{bound:.15g}" for bound in bounds)


def compute_magnitude_distance(
    cells: ParsedCells, training_notation: Notation, factor: float = 1
) -> float:
    """Return the mean absolute log10 ratio of `factor` * bound to the training median."""
    absolute_values = np.abs(sample_nonzero_bounds(cells)) * factor
    if not len(absolute_values):
        return 0
    return float(np.abs(np.log10(absolute_values / (training_notation.typical or 1))).mean())
