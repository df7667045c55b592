"""Detection of the rows of totals and averages, which are not observations."""

import re

import numpy as np

from ..cells import Notation
from ..parsing.columns import SourceColumn, SourceColumns, parse_columns
from ..parsing.vocabulary import AVERAGE_WORDS, TOTAL_WORDS, build_alternation, strip_accents

# Agreement in this many columns is sufficient evidence, so no more are parsed.
_MAX_COLUMN_COUNT = 20
# If more labeled rows summarize nothing, the labels are values, such as a rating of "Average".
_MAX_MISMATCH_COUNT = 50
# One column in four may hold another statistic, such as a rate or the last year.
_MIN_AGREEING_FRACTION = 0.75
_SUMMARY_PATTERN = re.compile(rf"(?<!\w){build_alternation(TOTAL_WORDS + AVERAGE_WORDS)}(?!\w)")
_TOTAL_PATTERN = re.compile(rf"(?<!\w){build_alternation(TOTAL_WORDS)}(?!\w)")


def detect_summary_rows(columns: SourceColumns) -> tuple[dict[int, str], dict[int, str]]:
    """Return row index -> label for the certain summary rows, and for the suspected ones.

    A row is certain if its whole label is a word for a total or an average, and its values are
    that statistic of other rows. With only one of the two, it is at most suspected.
    """
    row_count = len(columns.table)
    label_by_row: dict[int, str] = {}
    for column in columns.values():
        if 2 * len(column_labels := _find_summary_labels(column)) <= row_count:
            label_by_row |= column_labels
    if not label_by_row or row_count < 3:
        return {}, {}
    values = _parse_numeric_columns(columns)
    data_rows = np.delete(np.arange(row_count), list(label_by_row))
    mismatched_labels = []
    for row, label in sorted(label_by_row.items()):
        # A subtotal covers the data rows since the previous summary row, and a total covers all.
        rows_above = data_rows[data_rows < row]
        previous_summary_row = max(
            (other for other in label_by_row if other < rows_above.max(initial=0)), default=-1
        )
        section_rows = rows_above[rows_above > previous_summary_row]
        sections = (values[:, rows] for rows in (section_rows, data_rows) if len(rows))
        if not any(_is_summary_of(values[:, row], section, label) for section in sections):
            mismatched_labels.append(label)
        if len(mismatched_labels) > _MAX_MISMATCH_COUNT:
            return {}, {}
    certain_rows, suspected_rows = {}, {}
    for row, label in sorted(label_by_row.items()):
        is_exact_label = _SUMMARY_PATTERN.fullmatch(strip_accents(label).strip(" :*.")) is not None
        has_matching_values = label not in mismatched_labels
        if is_exact_label and has_matching_values:
            certain_rows[row] = label
        elif has_matching_values or (
            is_exact_label and list(label_by_row.values()).count(label) == 1
        ):
            suspected_rows[row] = label
    return certain_rows, suspected_rows


def _find_summary_labels(column: SourceColumn) -> dict[int, str]:
    """Return row index -> text for the cells that contain a word for a total or an average."""
    if not column.is_text:
        return {}
    rows = range(len(column.values))
    if column.sample_cells.readable_fraction > 0.9:  # A numeric column has labels only at its end.
        rows = rows[-5:]
    row_slice = slice(rows.start, rows.stop)
    variable = column.variable
    unique_texts = variable.values if variable.is_discrete else set(column.get_texts(row_slice))
    labels = {
        text
        for text in unique_texts
        if len(text) < 60 and _SUMMARY_PATTERN.search(strip_accents(text))
    }
    if not labels:
        return {}
    texts = column.get_texts(row_slice).tolist()
    return {row: text for row, text in zip(rows, texts, strict=True) if text in labels}


def _parse_numeric_columns(columns: SourceColumns) -> np.ndarray:
    """Return the (bound_count, row_count) lower and upper bounds of the first numeric columns."""
    numeric_columns = [
        column for column in columns.values() if column.sample_cells.readable_fraction >= 0.5
    ]
    parsed_columns = [
        parse_columns([column], Notation(european=columns.has_decimal_comma))
        for column in numeric_columns[:_MAX_COLUMN_COUNT]
    ]
    bounds = [bound for cells in parsed_columns for bound in (cells.lo, cells.hi)]
    return np.reshape(bounds, (-1, len(columns.table)))


def _is_summary_of(summary: np.ndarray, section: np.ndarray, label: str) -> bool:
    """Return whether `summary` has the sums, means or medians of the rows in `section`.

    `summary` has shape (bound_count,), and `section` has shape (bound_count, section_row_count).
    """
    is_comparable = np.isfinite(summary) & (summary != 0) & np.isfinite(section).any(axis=1)
    if not is_comparable.any():
        return False
    summary = summary[is_comparable]
    section = np.where(np.isfinite(section), section, np.nan)[is_comparable]
    # The tolerance allows for the rounding of a summary value to its last digit.
    decimal_counts = sum(summary.round(decimals) != summary for decimals in range(6))
    magnitudes = np.abs(summary)
    tolerances = np.minimum(0.51 * 10.0**-decimal_counts, 0.05 * magnitudes) + 1e-3 * magnitudes
    is_sum, is_mean, is_median = (
        np.abs(statistic(section, axis=1) - summary) <= tolerances
        for statistic in (np.nansum, np.nanmean, np.nanmedian)
    )
    is_total_label = _TOTAL_PATTERN.search(strip_accents(label))
    agreement_masks = [is_sum | is_mean] if is_total_label else [is_mean, is_median]
    return any(mask.mean() >= _MIN_AGREEING_FRACTION for mask in agreement_masks)
