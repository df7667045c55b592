"""Extraction of the header and the data from rows of cells, without titles and footnotes."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...core.errors import IntervalDataError
from ..parsing.grammar import STORED_NUMBER_MARKER
from ..parsing.headers import TEXT_CELL, VALUE_CELL, HeaderDetector, classify_cells
from .delimited_text import TextRow, TextRows, compute_modal_width

# `HeaderDetector` takes the second half of these rows as data, which allows for a long title.
_SAMPLE_ROW_COUNT = 60
OVERFLOW_COLUMN_NAME = "Remark"
"""Name of the column for text after the last column of a row."""
# Causes of dropped lines. Each is a phrase that can follow "2 lines".
CAUSE_ABOVE_HEADER = "of numbers above the header"
CAUSE_USED_AS_HEADER = "of numbers taken for the header"
CAUSE_FOOTNOTE = "of text under the table"
CAUSE_REPEATED_HEADER = "repeating the header"
NumberedRows = list[tuple[int, TextRow]]
"""Rows with their 1-based numbers in the file."""


@dataclass(frozen=True, eq=False)
class RawCellTable:
    """A rectangular table of cell texts, before type inference."""

    column_names: list[str]
    """The merged header cells; "" for an unnamed column."""
    cells: np.ndarray
    """(row_count, column_count) object array of strings."""
    leading_rows: np.ndarray
    """(leading_row_count, column_count) cells above the data, including titles."""
    has_row_names: bool = False
    """Whether the first column is row names without a header cell, as R writes them."""
    dropped_lines: tuple[tuple[str, str], ...] = ()
    """The cause and the text of each line that was dropped and must be reported."""


def detect_table(rows: TextRows) -> RawCellTable:
    """Locate the header and the data in `rows`, and drop the empty rows and columns."""
    numbered_rows = [
        (number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row))
    ]
    if len(numbered_rows) < 2:
        raise IntervalDataError("It is not a table: it has no rows of data under a header.")
    sample_rows = [row for _, row in numbered_rows[:_SAMPLE_ROW_COUNT]]
    column_count = _infer_column_count(sample_rows)
    detector = HeaderDetector(sample_rows, column_count)
    start, end = detector.find_header_span()
    names, leading_rows = detector.merge_header_cells(start, end), detector.rows[:end].copy()
    # The header is also one cell short if each data row ends in a separator, but then the last
    # column is empty.
    has_row_names = bool(
        start < end
        and detector.row_lengths[end - 1] == column_count - 1
        and detector.rows[end:, -1].any()
    )
    if has_row_names:
        names = ["", *names[:-1]]
        leading_rows[start:] = np.roll(leading_rows[start:], 1, axis=1)

    header_rows = {tuple(row) for row in sample_rows[start:end]}
    data_rows, dropped_lines = _select_data_rows(numbered_rows[end:], column_count, header_rows)
    cells = _build_cell_array(data_rows, detector.is_value_column)
    if cells.shape[1] > column_count:
        names = [*names, OVERFLOW_COLUMN_NAME]
        leading_rows = np.c_[leading_rows, np.full(end, OVERFLOW_COLUMN_NAME, dtype=object)]

    # A title is reported only if it may be a data row.
    is_value_column = detector.is_value_column
    dropped_lines += [
        (CAUSE_ABOVE_HEADER, _join_cells(row))
        for row, cell_types in zip(sample_rows[:start], detector.cell_types, strict=False)
        if 2 * (cell_types[is_value_column] == VALUE_CELL).sum() > is_value_column.sum()
    ]
    if start < end and _is_suspect_header(detector, end - 1):
        dropped_lines.append((CAUSE_USED_AS_HEADER, _join_cells(sample_rows[end - 1])))
    is_non_empty = [bool(name) or (cells[:, i] != "").any() for i, name in enumerate(names)]
    return RawCellTable(
        list(compress(names, is_non_empty)),
        cells[:, is_non_empty],
        leading_rows[:, is_non_empty],
        has_row_names,
        tuple(dropped_lines),
    )


def _count_non_empty_cells(row: TextRow) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _join_cells(row: TextRow) -> str:
    return " ".join(cell.strip().rstrip(STORED_NUMBER_MARKER) for cell in row if cell.strip())


def _is_suspect_header(detector: HeaderDetector, row_index: int) -> bool:
    """Return whether a header row of mostly numbers may be data.

    Years are accepted as names, and so are numbers after the empty first cell that pandas writes.
    """
    cells = detector.rows[row_index, detector.is_value_column]
    numbers = [cell for cell in cells if re.fullmatch(rf"-?[\d.,]+{STORED_NUMBER_MARKER}?", cell)]
    is_year_row = all(re.fullmatch(r"(1[89]|2[01])\d\d", number) for number in numbers)
    return bool(detector.rows[row_index, 0]) and 2 * len(numbers) > len(cells) and not is_year_row


def _infer_column_count(rows: TextRows) -> int:
    """Return the modal row length, or the first row's length if that is larger and recurs.

    Some programs omit trailing empty cells, so the header may be longer than most rows.
    """
    rows = [row for row in rows if len(row) > 1] or rows
    modal_width, first_width = compute_modal_width(rows), len(rows[0])
    if first_width > modal_width and any(len(row) == first_width for row in rows[1:]):
        return first_width
    return modal_width


def _select_data_rows(
    numbered_rows: NumberedRows, column_count: int, header_rows: set[tuple[str, ...]]
) -> tuple[NumberedRows, list[tuple[str, str]]]:
    """Return the data rows, and the (cause, text) of each footnote and repeated header row."""
    end = len(numbered_rows)
    while column_count > 2 and end and _is_footnote(numbered_rows[end - 1][1], column_count):
        end -= 1
    dropped_lines = [(CAUSE_FOOTNOTE, _join_cells(row)) for _, row in numbered_rows[end:]]
    data_rows = []
    for row_number, row in numbered_rows[:end]:
        if tuple(row) in header_rows:  # a paginated export repeats the header
            dropped_lines.append((CAUSE_REPEATED_HEADER, _join_cells(row)))
        else:
            data_rows.append((row_number, row))
    if not data_rows:
        raise IntervalDataError("It has a header, but no rows of data.")
    return data_rows, dropped_lines


def _is_footnote(row: TextRow, column_count: int) -> bool:
    starts_with_text = bool(classify_cells(row[:1])[0] == TEXT_CELL)
    is_single_text = starts_with_text and _count_non_empty_cells(row) == 1
    return is_single_text and (len(row) < column_count or " " in row[0].strip())


def _build_cell_array(numbered_rows: NumberedRows, is_value_column: np.ndarray) -> np.ndarray:
    """Pad the rows to one length. Text after a final value column goes to an overflow column."""
    column_count = len(is_value_column)
    padded_rows: list[TextRow] = []
    overflow_texts = {}
    for row_index, (row_number, row) in enumerate(numbered_rows):
        if len(row) != column_count:
            if _count_non_empty_cells(row[column_count:]):
                if not _has_trailing_text(row, is_value_column):
                    raise IntervalDataError(
                        f"Row {row_number} has {len(row)} cells, and the table has {column_count} "
                        "columns. Put quotes around any cell that holds the separator."
                    )
                overflow_texts[row_index] = _join_cells(row[column_count:])
            row = [*row, *[""] * column_count][:column_count]
        padded_rows.append(row)
    cells = np.array(padded_rows, dtype=object)
    if not overflow_texts:
        return cells
    overflow_column = [overflow_texts.get(row_index, "") for row_index in range(len(cells))]
    return np.c_[cells, np.array(overflow_column, dtype=object)]


def _has_trailing_text(row: TextRow, is_value_column: np.ndarray) -> bool:
    """Return whether an overlong row is valid data followed by text, and is not shifted."""
    column_count, cell_types = len(is_value_column), classify_cells(row)
    return bool(
        is_value_column[-1]
        and cell_types[column_count] == TEXT_CELL
        and TEXT_CELL not in cell_types[:column_count][is_value_column]
    )
