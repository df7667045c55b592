"""Detection of the header among a file's first rows, and merging of its rows into column names."""

import re
from collections.abc import Sequence

import numpy as np
from Orange.data.util import get_unique_names_duplicates

from ..cells import CellStyle, Notation
from .column_name_patterns import (
    is_bound_marker,
    is_placeholder_name,
    make_unique_names,
    match_column_names,
    strip_duplicate_suffix,
)
from .date_formats import WEEK_OR_QUARTER
from .dates import parse_date_cells
from .grammar import STORED_NUMBER_MARKER
from .numbers import detect_cell_patterns, parse_number_cells
from .units import is_unit
from .vocabulary import SURVEY_SUBHEADERS

# One row each for a group, a name, a bound marker and a unit.
_MAX_HEADER_ROW_COUNT = 4
# The test for numeric column names parses at most this many columns.
_MAX_PARSED_COLUMN_COUNT = 50
_QUALTRICS_ID_PREFIX = '{"ImportId"'
# A sum of cell types is the number of values minus the number of texts.
VALUE_CELL, TEXT_CELL, EMPTY_CELL = 1, -1, 0


def restore_header_text(name: str) -> str:
    """Undo a reader's renaming of a blank or duplicate header cell, as far as `name` allows."""
    if is_placeholder_name(name):
        return ""
    return strip_duplicate_suffix(name) if ")" in name else name


def make_column_names(header: Sequence[str]) -> list[str]:
    """Name the columns as Orange's readers do, so that saved edits apply with either reader."""
    placeholders = [f"Feature {i + 1}" for i in range(header.count(""))]
    unused_placeholders = iter(make_unique_names(placeholders, header))
    names = [
        " ".join(cell.replace(STORED_NUMBER_MARKER, "").split()) or next(unused_placeholders)
        for cell in header
    ]
    return get_unique_names_duplicates(names)


def classify_cells(row: Sequence[str]) -> np.ndarray:
    """Return each cell's type: `VALUE_CELL` (number, range or date), `TEXT_CELL`, `EMPTY_CELL`."""
    type_by_style = {CellStyle.UNREADABLE: TEXT_CELL, CellStyle.MISSING: EMPTY_CELL}
    cell_types = np.array(
        [type_by_style.get(pattern.style, VALUE_CELL) for pattern in detect_cell_patterns(row)],
        dtype=int,
    )
    date_indices = [
        index
        for index, cell in enumerate(row)
        if cell_types[index] == TEXT_CELL
        and re.search(r"\d[-./: ]\w", cell)
        and not WEEK_OR_QUARTER.fullmatch(cell)  # it names a column as often as it is a date
    ]
    if date_indices:
        dates = parse_date_cells(np.array([row[i] for i in date_indices], dtype=object), Notation())
        cell_types[date_indices] = np.where(dates.is_unreadable, TEXT_CELL, VALUE_CELL)
    return cell_types


class HeaderDetector:
    """Classifier of a file's first rows as titles, header rows or data.

    A header is the half-open range of rows [start, end).

    Attributes
    ----------
    rows : ndarray of shape (row_count, column_count)
        The stripped cells, with each row padded or truncated to `column_count`.
    row_lengths : list of int
        Number of cells in each input row.
    cell_types : ndarray of shape (row_count, column_count)
        The result of `classify_cells` for each row.
    non_empty_counts : ndarray of shape (row_count,)
        Number of non-empty cells in each row.
    is_value_column : ndarray of shape (column_count,)
        Whether values outnumber texts in the second half of the rows. The last row breaks a tie.
    """

    def __init__(self, rows: Sequence[Sequence[str]], column_count: int) -> None:
        self._column_count = column_count
        self.row_lengths = [len(row) for row in rows]
        padding = [""] * column_count
        padded_rows = [[cell.strip() for cell in [*row, *padding][:column_count]] for row in rows]
        self.rows = np.array(padded_rows, dtype=object)
        self.cell_types = np.array([classify_cells(row) for row in padded_rows])
        self.non_empty_counts = (self.rows != "").sum(axis=1)
        type_sums = self.cell_types[len(rows) // 2 :].sum(axis=0)
        is_last_cell_value = self.cell_types[-1] == VALUE_CELL
        self.is_value_column = (type_sums > 0) | (is_last_cell_value & (type_sums == 0))

    def find_header_span(self) -> tuple[int, int]:
        """Return the start and end of the header. Without a header, both are the first data row."""
        start = self._find_first_table_row()
        if self._is_data_row(start):
            while start and self._is_data_row(start - 1):
                start -= 1
            return start, start
        if (
            self._is_marker_row(start + 1)
            and self._is_complete_header(start + 1)
            and (self.non_empty_counts[start] <= 1 or self._is_title_above_pairs(start))
        ):
            start += 1  # a title above "date, Low, High"
        end = self.find_header_end(start)
        # Extend a multi-row header upward while that resolves duplicate names.
        while (
            start
            and end - start > 1
            and self._count_duplicate_names(start, end)
            > self._count_duplicate_names(start - 1, end)
        ):
            start -= 1
        return start, end

    def find_header_end(self, start: int) -> int:
        """Return the end of the header that begins at row `start`."""
        end, max_end = start + 1, min(start + _MAX_HEADER_ROW_COUNT, len(self.rows) - 1)
        while end < max_end and self._is_header_continuation(start, end):
            end += 1
        return end

    def find_header_start(self, end: int) -> int:
        """Return the start of the header with a user-specified `end`, skipping title rows."""
        start = 0
        while (
            start < end - 1
            and self.non_empty_counts[start] <= 1
            and self._is_complete_header(end - 1)
        ):
            start += 1
        return start

    def has_title_row(self) -> bool:
        """Return whether the first row is a title above a one-row header."""
        return bool(self.find_header_start(2)) and not self._is_marker_row(1)

    def merge_header_cells(self, start: int, end: int) -> list[str]:
        """Join each column's header cells. A blank cell continues the merged cell on its left."""
        header = self.rows[start:end].copy()
        if not len(header):
            return [""] * self._column_count
        for level, column in np.argwhere(self.rows[start : end - 1] == "").tolist():
            has_name_below = self.rows[start + level + 1 : end, column].any()
            is_same_group = column and (header[:level, column] == header[:level, column - 1]).all()
            if (
                has_name_below
                and is_same_group
                and self.is_value_column[column]
                and self.is_value_column[column - 1]
            ):
                header[level, column] = header[level, column - 1]
        for level in range(1, len(header)):
            if self._is_survey_row(start + level):
                header[level] = [
                    "" if _is_survey_subheader(cell) else cell for cell in header[level]
                ]
            is_above_markers = level + 1 < len(header) and self._is_marker_row(start + level + 1)
            if self._is_unit_row(start + level) and not is_above_markers:
                header[level] = [cell and f"({cell.strip('()[]')})" for cell in header[level]]
        return [" ".join(filter(None, dict.fromkeys(cells))) for cells in header.T]

    def build_column_names(self, start: int, end: int) -> list[str]:
        """Return unique, non-empty column names for the header [start, end)."""
        return make_column_names(self.merge_header_cells(start, end))

    def has_numeric_names(self, row_index: int) -> bool:
        """Return whether a row's numbers are names: years, wavelengths, ``2020 min`` and so on."""
        is_value = self.is_value_column & (self.cell_types[row_index] == VALUE_CELL)
        if not is_value.any() or row_index + 1 >= len(self.rows):
            return False
        cells, body = self.rows[row_index, is_value], self.rows[row_index + 1 :, is_value]
        patterns = detect_cell_patterns(cells)
        # The grammar takes the "min" of "2020 min" for a unit, which the data then lacks.
        has_different_units = all(
            pattern.unit and pattern.unit != body_pattern.unit
            for pattern, body_pattern in zip(patterns, detect_cell_patterns(body[-1]), strict=True)
        )
        if has_different_units and len(cells) > 1 and match_column_names(tuple(cells)):
            return True
        if any(pattern.style is not CellStyle.NUMBER for pattern in patterns):
            return False
        limit = _MAX_PARSED_COLUMN_COUNT
        return _is_header_sequence(cells[:limit], body[:, :limit])

    def _count_duplicate_names(self, start: int, end: int) -> int:
        """Count the value columns whose merged name is blank or repeats an earlier one."""
        names = np.array(self.merge_header_cells(start, end), dtype=object)[self.is_value_column]
        return len(names) - len(set(names) - {""})

    def _is_title_above_pairs(self, row_index: int) -> bool:
        """Return whether the next row's names form pairs, but not if merged with this row."""
        next_names = tuple(self.rows[row_index + 1])
        merged_names = tuple(self.merge_header_cells(row_index, row_index + 2))
        return bool(match_column_names(next_names)) and not match_column_names(merged_names)

    def _is_complete_header(self, row_index: int) -> bool:
        """Return whether all cells are distinct names: ``date, Low, High``, not ``min, min``."""
        return len({cell.casefold() for cell in self.rows[row_index]} - {""}) == self._column_count

    def _is_header_continuation(self, start: int, row_index: int) -> bool:
        """Return whether the row belongs to the header [start, row_index) above it."""
        if self._is_subheader_row(row_index):
            return True
        next_index = row_index + 1
        if next_index < len(self.rows) and self.rows[next_index, 0].startswith(
            _QUALTRICS_ID_PREFIX
        ):
            return True  # the question texts, which Qualtrics writes above its row of IDs
        cells = self.rows[row_index, self.is_value_column]
        cell_types = self.cell_types[row_index, self.is_value_column]
        if len(cells) and not cells.any():
            # Under a multi-row header, pandas writes the name of the index in a separate row.
            return row_index - start > 1 and not self.rows[row_index - 1, 0]
        has_names = (cell_types[cells != ""] == TEXT_CELL).all() or self.has_numeric_names(
            row_index
        )
        duplicate_count = self._count_duplicate_names(start, row_index)
        has_fewer_duplicates = self._count_duplicate_names(start, next_index) < duplicate_count
        return bool(has_names and has_fewer_duplicates and len(set(cells) - {""}) > 1)

    def _is_subheader_row(self, row_index: int) -> bool:
        return (
            self._is_marker_row(row_index)
            or self._is_unit_row(row_index)
            or self._is_survey_row(row_index)
        )

    def _is_survey_row(self, row_index: int) -> bool:
        """Return whether the row is a survey tool's subheader. A text that recurs below is data."""
        return (
            any(map(_is_survey_subheader, self.rows[row_index]))
            and VALUE_CELL not in self.cell_types[row_index, self.is_value_column]
            and not any(map(_is_survey_subheader, self.rows[row_index + 1 :].ravel()))
        )

    def _is_marker_row(self, row_index: int) -> bool:
        """Return whether the row holds bound markers, as ``min, max, min, max`` does."""
        if row_index >= len(self.rows) - 1:
            return False
        cells = self.rows[row_index, self.is_value_column]
        is_marker = np.array([is_bound_marker(cell) for cell in cells], dtype=bool)
        if VALUE_CELL in self.cell_types[row_index, self.is_value_column][~is_marker]:
            return False
        # A cell such as 5% may be a percentile or a value, so it needs more evidence than a word.
        word_marker_count = sum("%" not in cell for cell in cells[is_marker])
        return word_marker_count >= 2 or (
            int(np.count_nonzero(is_marker)) >= 2 and self.has_numeric_names(row_index)
        )

    def _is_unit_row(self, row_index: int) -> bool:
        cell_types = self.cell_types[row_index, self.is_value_column]
        cells = self.rows[row_index, self.is_value_column][cell_types != EMPTY_CELL]
        unit_count = sum(
            is_unit(cell) or bool(re.fullmatch(r"[(\[]\D+[)\]]", cell)) for cell in cells
        )
        # One unit suffices if it is the row's only cell, as the row then cannot be data.
        min_unit_count = 1 if np.count_nonzero(self.cell_types[row_index] != EMPTY_CELL) == 1 else 2
        return (
            VALUE_CELL not in cell_types
            and not any(re.fullmatch(r"\d+/\d+", cell) for cell in cells)  # fractions are data
            and unit_count >= max(min_unit_count, len(cells) / 2)
            and not all(map(is_bound_marker, cells))
        )

    def _is_data_row(self, row_index: int) -> bool:
        cell_types = self.cell_types[row_index, self.is_value_column]
        is_mostly_values = bool(VALUE_CELL in cell_types and cell_types.sum() >= 0)
        return is_mostly_values and not self.has_numeric_names(row_index)

    def _is_free_text_row(self, row_index: int) -> bool:
        """Return whether the row is free text above the table, which spaces split into cells."""
        next_index = row_index + 1
        full_row_offsets = np.flatnonzero(
            np.array(self.row_lengths[next_index:]) == self._column_count
        ).tolist()
        if not full_row_offsets or self._is_data_row(next_index + full_row_offsets[0]):
            return False  # no other row can be the header
        is_too_long = self.row_lengths[row_index] > self._column_count
        if self._is_subheader_row(next_index):
            return (
                is_too_long
                and self._is_marker_row(next_index)
                and self._is_complete_header(next_index)
            )
        return is_too_long or (full_row_offsets[0] > 0 and not self._is_data_row(next_index))

    def _find_first_table_row(self) -> int:
        """Skip titles and notes, which have few non-empty cells, or fewer than the header."""
        counts, column_count = self.non_empty_counts, self._column_count
        min_count = max(min(2, column_count), np.median(counts[len(counts) // 2 :]) / 2)

        def is_table_row(row_index: int) -> bool:
            length = self.row_lengths[row_index]
            is_full = counts[row_index] >= min_count and length >= column_count - 1
            if not (is_full or self._is_marker_row(row_index + 1)):
                return False
            is_comment = self.rows[row_index, 0].startswith("#") and length != column_count
            return not is_comment and not self._is_free_text_row(row_index)

        row_index = next(filter(is_table_row, range(len(counts))), 0)
        while (
            row_index + 2 < len(counts)
            and counts[row_index + 1] > counts[row_index]
            and self._is_complete_header(row_index + 1)
            and not self._is_data_row(row_index + 1)
            and self.cell_types[row_index + 1, self.is_value_column].any()
            and not self._is_marker_row(row_index + 1)
        ):
            row_index += 1
        return row_index


def _is_survey_subheader(cell: str) -> bool:
    return cell.casefold() in SURVEY_SUBHEADERS or cell.startswith(_QUALTRICS_ID_PREFIX)


def _is_header_sequence(cells: np.ndarray, body: np.ndarray) -> bool:
    """Return whether the (column_count,) numbers are the header of the 2-D texts in `body`."""
    values = np.array([parse_number_cells(cells[[i]], Notation()).lo[0] for i in range(len(cells))])
    columns = [parse_number_cells(texts, Notation()) for texts in body.T]
    differences = np.diff(values)
    is_above_ranges = len(body) > 1 and all(
        column.range_count == column.style_counts.total() > 0 for column in columns
    )
    if is_above_ranges and len(differences) and (differences > 0).all():
        return True

    is_unlike_body = all(
        column.range_count == column.style_counts.total() or _is_outside_range(value, column.lo)
        for value, column in zip(values, columns, strict=True)
    )
    last_row_differences = np.diff([column.lo[-1] for column in columns])
    # Even spacing is evidence only if the data is not evenly spaced too.
    is_evenly_spaced = (
        len(differences) > 1
        and differences[0]
        and np.allclose(differences, differences[0])
        and np.ptp(last_row_differences) > 0
    )
    if ((values % 1 == 0) & (values >= 1800) & (values <= 2200)).all():  # years
        return bool(is_unlike_body or is_evenly_spaced)

    has_enough_rows = len(body) >= (5 if (values % 1).any() else 2)
    is_monotonic = len(differences) > 1 and abs(np.sign(differences).sum()) == len(differences)
    is_pandas_range_index = len(differences) > 2 and (values == np.arange(len(values))).all()
    return bool(
        is_pandas_range_index
        or (has_enough_rows and is_monotonic and is_unlike_body)
        or (is_evenly_spaced and len(differences) > 4)
    )


def _is_outside_range(value: float, column: np.ndarray) -> bool:
    """Return whether `value` is outside `column` by more than its range and 20% of `value`."""
    finite_values = column[np.isfinite(column)]
    if not len(finite_values):
        return True
    margin = max(np.ptp(finite_values), 0.2 * abs(value))
    return not finite_values.min() - margin <= value <= finite_values.max() + margin
